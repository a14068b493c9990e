//! Races between commands. As a command ends, the bytes that it touched are compared with those of recent commands that
//! nothing orders it with. So a race is found whether or not the two happened to overlap in time.

mod clock;
mod footprint;
mod history;
mod order;

pub(super) use footprint::{Footprint, Use};
pub(crate) use history::Touch;
pub(super) use history::{Actor, History, Reach};
pub(crate) use order::Moment;
