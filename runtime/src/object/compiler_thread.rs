//! The thread that a stage of the compiler runs on.

use std::thread;

use crate::error::{Result, error};
use crate::os;
use crate::sched::contain_panic;

/// Runs a stage of the compiler on a stack of its own, since the caller's may be tiny.
pub fn on_compiler_stack<T: Send>(compile: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // Cranelift's first hash table would otherwise seed this, behind a spin lock that a forked child could inherit.
    os::delaying_forks(hashbrown::DefaultHashBuilder::default);
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("ferrocl-compile".into()).stack_size(ferrocl_clc::STACK_SIZE);
        let run = || contain_panic(|| os::with_default_float_environment(compile));
        let thread = os::with_signals_blocked(|| builder.spawn_scoped(scope, run))
            .map_err(|cause| error!(OutOfHostMemory, "cannot start the compiler's thread: {cause}"))?;
        thread.join().expect("panics are contained")
    })
}
