//! A table by value that is small if neighbours agree.

use serde::{Deserialize, Serialize};

use crate::Value;

/// Something that is the same for long runs of values, by the first of each run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Runs<T>(Vec<(Value, T)>);

impl<T: Copy + Default + PartialEq> Runs<T> {
    /// Values must come in ascending order.
    pub fn start(&mut self, first: Value, item: T) {
        if self.0.last().is_none_or(|&(_, latest)| latest != item) {
            self.0.push((first, item));
        }
    }

    pub fn at(&self, value: Value) -> T {
        self.0[..self.0.partition_point(|&(first, _)| first <= value)].last().map_or_else(T::default, |&(_, item)| item)
    }
}
