//! The launch builder, and what it takes as arguments.
#![allow(unsafe_code)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use ferrocl_runtime::{self as runtime, Arguments, Command, Memory, NdRange, Parameter, Result, Rights, ensure};

use crate::buffer::{Buffer, Element};
use crate::program::Kernel;
use crate::queue::{Event, Queue};
use crate::scope::Scope;

/// A launch that is being put together, in `N` dimensions. [`Queue::launch`] begins one.
///
/// A mistake in it is returned by [`run`](Self::run) or [`enqueue`](Self::enqueue), as an error that names the
/// parameter.
///
/// ```
/// use ferrocl::{Config, Device, Local, Program, Queue};
///
/// let source = "kernel void reverse(global int *values, local int *scratch, int bias) {
///     scratch[get_local_id(0)] = values[get_global_id(0)];
///     barrier(CLK_LOCAL_MEM_FENCE);
///     values[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)] + bias;
/// }";
/// let device = Device::new(Config::default());
/// let (queue, reverse) = (Queue::new(&device), Program::build(&device, source, "")?.kernel("reverse")?);
/// let mut values = [1, 2, 3, 4, 5, 6];
/// let launch = queue.launch(&reverse, [6]).local_size([3]).arg(&mut values[..]).arg(Local::<i32>::new(3)).arg(10);
/// // SAFETY: the kernel stays within both arrays, and its barrier parts the reads from the writes.
/// unsafe { launch.run() }?;
/// assert_eq!(values, [13, 12, 11, 16, 15, 14]);
/// # Ok::<(), ferrocl::Error>(())
/// ```
#[must_use = "a launch does nothing until it is run or enqueued"]
pub struct Launch<'a, const N: usize> {
    queue: &'a Queue,
    kernel: &'a Kernel,
    range: NdRange,
    arguments: Vec<Given>,
    wait_list: Vec<runtime::Event>,
}

impl Queue {
    /// Begins a launch of `kernel` over `global_size` work-items, in one, two or three dimensions.
    pub fn launch<'a, const N: usize>(&'a self, kernel: &'a Kernel, global_size: [usize; N]) -> Launch<'a, N> {
        const { assert!(1 <= N && N <= 3, "a launch has 1, 2 or 3 dimensions") };
        let range = NdRange { dimensions: N, offset: [0; 3], global: NdRange::pad(&global_size, 1), local: None };
        Launch { queue: self, kernel, range, arguments: Vec::new(), wait_list: Vec::new() }
    }
}

impl<'a, const N: usize> Launch<'a, N> {
    /// Passes the next argument.
    pub fn arg(mut self, argument: impl Argument + 'a) -> Self {
        self.arguments.push(argument.give());
        self
    }

    /// Sets the size of work-groups. Without this, the device chooses.
    ///
    /// It must divide the global size, unless the program was built with `-cl-std=CL3.0` or later.
    pub fn local_size(mut self, size: [usize; N]) -> Self {
        self.range.local = Some(NdRange::pad(&size, 1));
        self
    }

    /// Sets the first global id in each dimension.
    pub fn offset(mut self, offset: [usize; N]) -> Self {
        self.range.offset = NdRange::pad(&offset, 0);
        self
    }

    /// Makes the launch wait for another, usually on another queue, and fail if that one does.
    pub fn after(mut self, event: &Event) -> Self {
        self.wait_list.push(event.0.clone());
        self
    }

    /// Runs the kernel after the commands in the queue, and waits for it.
    ///
    /// # Errors
    ///
    /// If an argument is missing or does not suit its parameter, if the kernel or a buffer is another device's, if the
    /// local size is not valid, or if memory runs out.
    ///
    /// # Safety
    ///
    /// The kernel must stay within the bounds of its memory and not write to a shared slice. Its work-items must not
    /// race with each other, nor with any other use of its buffers. If it came from a binary, you must trust that
    /// binary.
    pub unsafe fn run(self) -> Result<()> {
        // SAFETY: the caller answers for the kernel, and the slices are borrowed until it has finished.
        self.queue.0.run(unsafe { self.command() }?, &self.wait_list).map(drop)
    }

    /// Enqueues the kernel, which starts as soon as it can.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run). Also, slices that were passed must be treated as borrowed until the kernel finishes.
    /// [`enqueue_in`](Self::enqueue_in) has the compiler see to that.
    pub unsafe fn enqueue(self) -> Result<Event> {
        // SAFETY: the caller answers for the kernel and the slices.
        Ok(Event(self.queue.0.enqueue(unsafe { self.command() }?, &self.wait_list)))
    }

    /// Enqueues the kernel, and keeps all that the launch has borrowed until the end of the [`scope`](crate::scope()).
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    pub unsafe fn enqueue_in<'scope>(self, scope: &'scope Scope<'scope, '_>) -> Result<Event>
    where
        'a: 'scope,
    {
        // SAFETY: the caller answers for the kernel. The slices outlive the scope, which waits for the event.
        let event = unsafe { self.enqueue() }?;
        scope.add(event.clone());
        Ok(event)
    }

    unsafe fn command(&self) -> Result<Command> {
        let (kernel, device) = (&self.kernel.0, self.queue.0.device());
        device.require_kin(kernel.device(), format_args!("kernel `{}`", kernel.name()))?;
        let mut arguments = Arguments::new(kernel);
        for (index, given) in self.arguments.iter().enumerate() {
            arguments.set(kernel, index, given.argument.clone())?;
            let parameter = kernel.parameter(index)?;
            given.check_type(parameter)?;
            if let Some(owner) = &given.owner {
                device.require_kin(owner, format_args!("the buffer for `{}`", parameter.name))?;
            }
        }
        // SAFETY: the caller's contract is the same.
        unsafe { kernel.launch(device, &arguments, &self.range) }
    }
}

impl<const N: usize> fmt::Debug for Launch<'_, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Launch")
            .field("kernel", self.kernel)
            .field("range", &self.range)
            .finish_non_exhaustive()
    }
}

/// What [`Launch::arg`] takes.
///
/// | Parameter | Argument |
/// |---|---|
/// | a scalar, vector or structure | an [`Element`] |
/// | a `global` or `constant` pointer | `&Buffer<T>`, or `&[T]` or `&mut [T]`, which the kernel uses in place |
/// | a `local` pointer | [`Local<T>`] |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's argument",
    note = "pass an `Element`, `&Buffer<T>`, `&[T]`, `&mut [T]` or `Local<T>`; a `Vec` or an array needs `[..]`"
)]
pub trait Argument: Sealed {}

#[diagnostic::do_not_recommend]
impl<A: Sealed> Argument for A {}

/// Local memory, of which each work-group gets its own.
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    length: usize,
    element: PhantomData<T>,
}

impl<T: Element> Local<T> {
    /// Room for `length` elements.
    pub fn new(length: usize) -> Self {
        Self { length, element: PhantomData }
    }
}

pub trait Sealed {
    fn give(self) -> Given;
}

pub struct Given {
    argument: runtime::Argument,
    /// The Rust name of the element's type.
    element: &'static str,
    element_size: usize,
    owner: Option<runtime::Device>,
    /// The argument holds its memory only weakly.
    _memory: Option<Memory>,
}

/// OpenCL C's scalar types, and Rust's.
const SCALARS: [(&str, &str); 11] = [
    ("char", "i8"),
    ("uchar", "u8"),
    ("short", "i16"),
    ("ushort", "u16"),
    ("int", "i32"),
    ("uint", "u32"),
    ("long", "i64"),
    ("ulong", "u64"),
    ("half", "u16"),
    ("float", "f32"),
    ("double", "f64"),
];

impl Given {
    fn of<T>(argument: runtime::Argument) -> Self {
        Self { argument, element: type_name::<T>(), element_size: size_of::<T>(), owner: None, _memory: None }
    }

    fn pointer_to<T>(memory: Memory) -> Self {
        let given = Self::of::<T>(runtime::Argument::Buffer(memory.downgrade()));
        Self { _memory: Some(memory), ..given }
    }

    /// Compares the scalars that the two types are made of. Structures and typedefs have only their size to go by.
    fn check_type(&self, parameter: &Parameter) -> Result<()> {
        let Parameter { name, type_name, .. } = parameter;
        let declared = type_name.trim_end_matches(|c: char| c == '*' || c.is_ascii_digit());
        let given = self.element.trim_start_matches('[').split(';').next();
        if let Some(declared) = SCALARS.iter().find(|&&(c, _)| c == declared)
            && let Some(given) = SCALARS.iter().find(|&&(_, rust)| Some(rust) == given)
        {
            let (wanted, given) = (declared.1, given.1);
            ensure!(wanted == given, InvalidArgValue, "`{type_name} {name}` takes {wanted}, not {given}");
            let is_packed = type_name.ends_with("3*") && !self.element_size.is_power_of_two();
            ensure!(!is_packed, InvalidArgValue, "`{type_name} {name}` takes [{wanted}; 4], not {}", self.element);
        }
        Ok(())
    }
}

impl<T: Element> Sealed for T {
    fn give(self) -> Given {
        // SAFETY: an element has no padding, so all its bytes are initialised.
        let bytes = unsafe { std::slice::from_raw_parts((&raw const self).cast::<u8>(), size_of::<T>()) };
        Given::of::<T>(runtime::Argument::Bytes(bytes.into()))
    }
}

impl<T: Element> Sealed for &Buffer<T> {
    fn give(self) -> Given {
        Given { owner: Some(self.device.clone()), ..Given::pointer_to::<T>(self.memory.clone()) }
    }
}

impl<T: Element> Sealed for &[T] {
    fn give(self) -> Given {
        // SAFETY: the contract of a launch keeps the slice borrowed, and forbids writing to it.
        let memory = unsafe { Memory::borrowed(self.as_ptr().cast_mut().cast(), size_of_val(self)) };
        memory.restrict_kernels(Rights::READ);
        Given::pointer_to::<T>(memory)
    }
}

impl<T: Element> Sealed for &mut [T] {
    fn give(self) -> Given {
        let size = size_of_val(self);
        // SAFETY: the contract of a launch keeps the slice borrowed.
        Given::pointer_to::<T>(unsafe { Memory::borrowed(self.as_mut_ptr().cast(), size) })
    }
}

impl<T: Element> Sealed for Local<T> {
    fn give(self) -> Given {
        Given::of::<T>(runtime::Argument::Local(self.length.saturating_mul(size_of::<T>())))
    }
}
