//! The C side of a call: the application's pointers and functions as Rust values, and answers as bytes.
#![allow(unsafe_code)]

mod answer;
pub(crate) mod arguments;
pub(crate) mod callback;
pub(crate) mod update;

pub(crate) use answer::{Answer, unknown_query};
pub(crate) use arguments::{HostPointer, List, Out, OutList};
pub(crate) use callback::{ErrorCallback, EventCallback, FreeCallback, NativeKernel, ObjectCallback};
