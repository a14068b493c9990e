//! Scopes, which keep slices borrowed while their kernels run.

use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use ferrocl_runtime::{Result, lock};

use crate::queue::Event;

/// Runs `body`, and then waits for every launch that it gave to [`Launch::enqueue_in`](crate::Launch::enqueue_in), even
/// if it fails or panics. So kernels can use slices in place while the host does other work.
///
/// ```
/// # use ferrocl::{Config, Device, Program, Queue};
/// # let device = Device::new(Config::default());
/// # let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
/// # let (queue, twice) = (Queue::new(&device), Program::build(&device, source, "")?.kernel("twice")?);
/// let mut values = [1, 2, 3, 4];
/// let (for_kernel, for_host) = values.split_at_mut(2);
/// ferrocl::scope(|scope| {
///     // SAFETY: each of the two work-items touches only its own element.
///     unsafe { queue.launch(&twice, [2]).arg(for_kernel).enqueue_in(scope) }?;
///     for_host.reverse();
///     Ok(())
/// })?;
/// assert_eq!(values, [2, 4, 4, 3]);
/// # Ok::<(), ferrocl::Error>(())
/// ```
///
/// The host cannot touch a slice that a kernel may be using:
///
/// ```compile_fail,E0506
/// # fn race(queue: &ferrocl::Queue, twice: &ferrocl::Kernel, values: &mut [i32]) -> ferrocl::Result<()> {
/// ferrocl::scope(|scope| {
///     unsafe { queue.launch(twice, [2]).arg(&mut values[..]).enqueue_in(scope) }?;
///     values[0] = 7;
///     Ok(())
/// })
/// # }
/// ```
///
/// Nor can a slice be freed too soon:
///
/// ```compile_fail,E0597
/// # fn dangle(queue: &ferrocl::Queue, twice: &ferrocl::Kernel) -> ferrocl::Result<ferrocl::Event> {
/// ferrocl::scope(|scope| {
///     let mut values = vec![1, 2];
///     unsafe { queue.launch(twice, [2]).arg(&mut values[..]).enqueue_in(scope) }
/// })
/// # }
/// ```
///
/// # Errors
///
/// That of `body`, or else that of the first launch that could not run.
pub fn scope<'env, T>(body: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> Result<T>) -> Result<T> {
    let scope = Scope { launches: Mutex::default(), lifetimes: PhantomData };
    let outcome = catch_unwind(AssertUnwindSafe(|| body(&scope)));
    // One failure does not cut the wait for the others short.
    let launched = lock(&scope.launches).iter().map(Event::wait).fold(Ok(()), Result::and);
    let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
    launched.map(|()| value)
}

/// The launches that a call of [`scope`] will wait for. It is only ever lent, so it cannot be forgotten.
pub struct Scope<'scope, 'env: 'scope> {
    launches: Mutex<Vec<Event>>,
    /// Neither may shrink, or a launch could borrow for less than the whole scope.
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

impl Scope<'_, '_> {
    pub(crate) fn add(&self, launch: Event) {
        lock(&self.launches).push(launch);
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scope").finish_non_exhaustive()
    }
}
