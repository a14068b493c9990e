//! The threads that the compiler runs on.

use std::cell::Cell;
use std::thread;

use crate::error::{Error, Result, error};
use crate::os;
use crate::sched::contain_panic;

thread_local! {
    static IS_COMPILER: Cell<bool> = const { Cell::new(false) };
}

fn builder() -> thread::Builder {
    // Cranelift's first hash table would otherwise seed this, behind a spin lock that a forked child could inherit.
    os::delaying_forks(hashbrown::DefaultHashBuilder::default);
    thread::Builder::new().name("ferrocl-compile".into()).stack_size(ferrocl_clc::STACK_SIZE)
}

fn cannot_start(cause: std::io::Error) -> Error {
    error!(OutOfHostMemory, "cannot start the compiler's thread: {cause}")
}

/// Runs a stage of the compiler on a stack of its own, since the caller's may be tiny.
pub fn on_compiler_stack<T: Send>(compile: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let run = || contain_panic(|| os::with_default_float_environment(compile));
    if IS_COMPILER.get() {
        return run();
    }
    thread::scope(|scope| {
        let thread = os::starting_threads(|| builder().spawn_scoped(scope, run)).map_err(cannot_start)?;
        thread.join().expect("panics are contained")
    })
}

/// Starts a thread that nobody waits for, on which stages of the compiler need no other.
pub(crate) fn spawn_compiler(body: impl FnOnce() + Send + 'static) -> Result<()> {
    let run = || {
        IS_COMPILER.set(true);
        body();
    };
    os::with_neutral_thread_state(|| os::spawn_elsewhere(builder(), run)).map_err(cannot_start)
}
