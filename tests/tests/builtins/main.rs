//! The built-in functions, and the images and samplers that some of them work on.

mod images;
mod math;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

/// The same `count` draws on every run.
fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).expect("the strategy rejects nothing").current()).collect()
}
