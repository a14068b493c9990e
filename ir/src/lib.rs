//! FerroCL's SSA intermediate representation.
