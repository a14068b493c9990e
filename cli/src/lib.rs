//! The ferrocl command.
