//! A small OpenCL client for FerroCL's tests, which reach the driver as applications do: through the system's loader.
//!
//! [`Client`] does the common things in a line each, [`cl!`] calls any function of the API, and [`in_own_process`] gives
//! a test an environment of its own, such as another `FERROCL_TIER`.
//!
//! ```no_run
//! use ferrocl_tests::Client;
//!
//! let client = Client::new();
//! let kernel = client.kernel("kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }");
//! let values = client.buffer(&[1, 2, 3]);
//! client.launch(&kernel, &[&values, &10], &[3], None);
//! assert_eq!(client.read(&values), [10, 20, 30]);
//! ```

mod client;
mod loader;
mod objects;
pub mod os;
mod process;
pub mod soak;

pub use client::{BuildFailure, Client};
pub use loader::{Library, driver_path, use_driver};
pub use objects::{Argument, Buffer, Bytes, Event, Kernel, Local, Memory, Owned, Plain, Program, Queue, ask, made};
pub use opencl_sys;
pub use process::{in_own_process, own_program, try_in_own_process};
