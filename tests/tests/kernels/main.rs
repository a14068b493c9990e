//! Kernels give the right results on every tier: generated ones, and those that have tripped other CPU drivers.
#![allow(unsafe_code)]

mod generated;
mod pitfalls;
