//! The host's side of a case, which is written in comments: `// host: STEP; STEP…`. With `faulty:` or `repaired:` in
//! place of `host:`, only that twin takes the steps. The kernels see the macro `FAULTY` as 1 or 0, and are
//! built with what follows `// options:`.
//!
//! | Step | Does |
//! |---|---|
//! | `buffer NAME BYTES [unset\|read_only\|write_only\|host]` | A buffer, which unless `unset` holds the `int`s 0, 1, 2… |
//! | `part NAME BUFFER OFFSET BYTES` | A sub-buffer |
//! | `svm NAME BYTES [atomic\|unset]` | Fine-grained shared memory with those `int`s, or coarse-grained without |
//! | `system NAME [none\|read_only]` | The host's memory with those `int`s, or a page of zeros before a page with that access |
//! | `lend NAME SYSTEM BYTES` | A buffer with a device address, over the start of such memory |
//! | `point NAME TARGET`, `free NAME` | Stores an address at the start of shared memory, or frees that |
//! | `download BUFFER SHARED` | Reads all of a buffer into shared memory |
//! | `image NAME WIDTH HEIGHT [unset]` | A 2D image of `float4` |
//! | `launch KERNEL GLOBAL LOCAL ARGUMENT…` | Sizes are as `8x2`. An argument is a name, `SHARED+BYTES`, `null`, `local:BYTES` or a number |
//! | `read\|write\|fill NAME OFFSET BYTES`, `copy FROM TO` | A transfer that does not block |
//! | `map NAME read\|write`, `unmap NAME` | Maps all of a buffer, without blocking |
//! | `queue NAME` | Changes to this queue, which is out of order if it is called `unordered` |
//! | `barrier`, `finish` | On the present queue |
//! | `after`, `wait` | The next command, or the host, waits for the latest command |
//! | `gate`, `open` | The next command waits for a user event, and the host sets that |

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use ferrocl_tests::opencl_sys::*;
use ferrocl_tests::os::{self, Protection};
use ferrocl_tests::{Argument, Client, Event, Local, Memory, Owned, Program, Queue, cl, info, made};

/// More than any case's largest buffer holds.
const HOST_INTS: i32 = 1 << 14;

pub fn run(source: &str, is_faulty: bool) {
    let client = Client::new();
    let options = source.lines().find_map(|line| line.strip_prefix("// options:")).unwrap_or_default();
    let program = client.build(source, &format!("-D FAULTY={} {options}", u8::from(is_faulty)));
    let mut host = Host { client: &client, program, state: State::default() };
    let twin = if is_faulty { "// faulty:" } else { "// repaired:" };
    let lines = source.lines().filter_map(|line| line.strip_prefix("// host:").or(line.strip_prefix(twin)));
    for step in lines.flat_map(|line| line.split("//").next()).flat_map(|steps| steps.split(';')) {
        host.step(&Vec::from_iter(step.split_whitespace()));
    }
    host.state.queues.values().for_each(|queue| _ = cl!(clFinish(**queue)));
}

struct Host<'a> {
    client: &'a Client,
    program: Program,
    state: State<'a>,
}

#[derive(Default)]
struct State<'a> {
    memory: BTreeMap<&'a str, Memory>,
    shared: BTreeMap<&'a str, *mut c_void>,
    mapped: BTreeMap<&'a str, *mut c_void>,
    queues: BTreeMap<&'a str, Queue>,
    queue: &'a str,
    events: Vec<Event>,
    gate: Option<Event>,
    wait_list: Vec<cl_event>,
}

/// Enqueues on the host's present queue, with its wait list.
macro_rules! enqueue {
    ($host:ident, $name:ident($($argument:expr),*) $(, $last:expr)?) => {{
        let (queue, wait_list, mut event) = ($host.queue(), std::mem::take(&mut $host.state.wait_list), null_mut());
        let start = if wait_list.is_empty() { null() } else { wait_list.as_ptr() };
        let result = cl!($name(queue, $($argument,)* wait_list.len() as cl_uint, start, &mut event $(, $last)?));
        assert!(!event.is_null(), "{} failed", stringify!($name));
        $host.state.events.push(Owned::event(event));
        result
    }};
}

impl<'a> Host<'a> {
    fn step(&mut self, words: &[&'a str]) {
        match *words {
            ["buffer", name, bytes, ref kind @ ..] => self.buffer(name, number(bytes), kind),
            ["part", name, buffer, origin, size] => {
                let region = cl_buffer_region { origin: number(origin), size: number(size) };
                let (buffer, kind, region) = (self.memory(buffer), CL_BUFFER_CREATE_TYPE_REGION, &raw const region);
                self.keep(name, made(|code| cl!(clCreateSubBuffer(buffer, 0, kind, region.cast(), code))));
            }
            ["svm", name, bytes, ref kind @ ..] => self.svm(name, number(bytes), kind),
            ["system", name] => _ = self.state.shared.insert(name, host_memory()),
            ["system", name, "none"] => _ = self.state.shared.insert(name, page_before(Protection::None)),
            ["system", name, "read_only"] => _ = self.state.shared.insert(name, page_before(Protection::ReadOnly)),
            ["lend", name, system, bytes] => {
                let (context, flags, host) = (*self.client.context, CL_MEM_USE_HOST_PTR, self.state.shared[system]);
                let properties = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into(), 0];
                let (properties, size) = (properties.as_ptr(), number(bytes));
                self.keep(
                    name,
                    made(|code| cl!(clCreateBufferWithProperties(context, properties, flags, size, host, code))),
                );
            }
            ["free", name] => cl!(clSVMFree(*self.client.context, self.state.shared[name])),
            ["download", from, to] => {
                enqueue!(
                    self,
                    clEnqueueReadBuffer(self.memory(from), CL_FALSE, 0, self.size(from), self.state.shared[to])
                );
            }
            ["point", name, target] => {
                let [place, target] = [name, target].map(|word| self.address(word).expect("shared memory"));
                self.copy_now(place, (&raw const target).cast(), size_of_val(&target));
            }
            ["image", name, width, height, ref unset @ ..] => {
                self.image(name, number(width), number(height), unset.is_empty())
            }
            ["launch", kernel, global, local, ref arguments @ ..] => self.launch(kernel, [global, local], arguments),
            [verb @ ("read" | "write" | "fill"), name, offset, bytes] => {
                let (buffer, offset, bytes, data) = (self.memory(name), number(offset), number(bytes), host_memory());
                match verb {
                    "read" => enqueue!(self, clEnqueueReadBuffer(buffer, CL_FALSE, offset, bytes, data)),
                    "write" => enqueue!(self, clEnqueueWriteBuffer(buffer, CL_FALSE, offset, bytes, data)),
                    _ => enqueue!(self, clEnqueueFillBuffer(buffer, data, size_of::<i32>(), offset, bytes)),
                };
            }
            ["copy", from, to] => {
                enqueue!(self, clEnqueueCopyBuffer(self.memory(from), self.memory(to), 0, 0, self.size(from)));
            }
            ["map", name, access] => {
                let flags = if access == "read" { CL_MAP_READ } else { CL_MAP_WRITE };
                let (buffer, size) = (self.memory(name), self.size(name));
                let pointer = enqueue!(self, clEnqueueMapBuffer(buffer, CL_FALSE, flags, 0, size), null_mut());
                self.state.mapped.insert(name, pointer);
            }
            ["unmap", name] => _ = enqueue!(self, clEnqueueUnmapMemObject(self.memory(name), self.state.mapped[name])),
            ["queue", name] => self.state.queue = name,
            ["barrier"] => _ = enqueue!(self, clEnqueueBarrierWithWaitList()),
            ["finish"] => assert_eq!(cl!(clFinish(self.queue())), CL_SUCCESS),
            ["after"] => self.state.wait_list.push(self.latest()),
            ["wait"] => assert_eq!(cl!(clWaitForEvents(1, &self.latest())), CL_SUCCESS),
            ["gate"] => self.state.wait_list.push(**self.state.gate.insert(self.client.user_event())),
            ["open"] => _ = cl!(clSetUserEventStatus(**self.state.gate.as_ref().expect("a gate"), CL_COMPLETE)),
            _ => panic!("there is no such step: {words:?}"),
        }
    }

    fn buffer(&mut self, name: &'a str, size: usize, kind: &[&str]) {
        let (flags, data) = match kind {
            [] => (CL_MEM_COPY_HOST_PTR, host_memory()),
            ["unset"] => (0, null_mut()),
            ["read_only"] => (CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, host_memory()),
            ["write_only"] => (CL_MEM_COPY_HOST_PTR | CL_MEM_WRITE_ONLY, host_memory()),
            ["host"] => (CL_MEM_USE_HOST_PTR, host_memory()),
            _ => panic!("there is no such buffer: {kind:?}"),
        };
        self.keep(name, made(|code| cl!(clCreateBuffer(*self.client.context, flags, size, data, code))));
    }

    fn svm(&mut self, name: &'a str, size: usize, kind: &[&str]) {
        let flags = match kind {
            [] => CL_MEM_SVM_FINE_GRAIN_BUFFER,
            ["atomic"] => CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
            ["unset"] => 0,
            _ => panic!("there is no such shared memory: {kind:?}"),
        };
        let address = cl!(clSVMAlloc(*self.client.context, flags, size, 0));
        if flags != 0 {
            self.copy_now(address, host_memory(), size);
        }
        self.state.shared.insert(name, address);
    }

    fn copy_now(&mut self, to: *mut c_void, from: *const c_void, size: usize) {
        assert_eq!(cl!(clEnqueueSVMMemcpy(self.queue(), CL_TRUE, to, from, size, 0, null(), null_mut())), CL_SUCCESS);
    }

    fn address(&self, word: &str) -> Option<*mut c_void> {
        let (name, offset) = word.split_once('+').unwrap_or((word, "0"));
        Some(self.state.shared.get(name)?.wrapping_byte_add(number(offset)))
    }

    fn image(&mut self, name: &'a str, width: usize, height: usize, is_set: bool) {
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
        let context = *self.client.context;
        let (flags, data) = if is_set { (CL_MEM_COPY_HOST_PTR, host_memory()) } else { (0, null_mut()) };
        self.keep(name, made(|code| cl!(clCreateImage2D(context, flags, &format, width, height, 0, data, code))));
    }

    fn launch(&mut self, name: &str, sizes: [&str; 2], arguments: &[&str]) {
        let argument = |&word: &&str| -> Box<dyn Argument> {
            match word {
                "null" => Box::new(null_mut::<c_void>()),
                _ if let Some(bytes) = word.strip_prefix("local:") => Box::new(Local(number(bytes))),
                _ if let Ok(integer) = word.parse::<i32>() => Box::new(integer),
                _ if let Ok(float) = word.parse::<f32>() => Box::new(float),
                _ if self.address(word).is_some() => Box::new(null_mut::<c_void>()),
                _ => Box::new(self.memory(word)),
            }
        };
        let (kernel, values) =
            (self.client.kernel_named(&self.program, name), Vec::from_iter(arguments.iter().map(argument)));
        self.client.set_arguments(&kernel, &Vec::from_iter(values.iter().map(Box::as_ref)));
        for (index, address) in (0..).zip(arguments).filter_map(|(index, word)| Some((index, self.address(word)?))) {
            assert_eq!(cl!(clSetKernelArgSVMPointer(*kernel, index, address)), CL_SUCCESS);
        }
        let [global, local] = sizes.map(|size| Vec::from_iter(size.split('x').map(number)));
        enqueue!(
            self,
            clEnqueueNDRangeKernel(*kernel, global.len() as cl_uint, null(), global.as_ptr(), local.as_ptr())
        );
    }

    fn keep(&mut self, name: &'a str, memory: Result<cl_mem, cl_int>) {
        self.state.memory.insert(name, Owned::memory(memory.expect("the memory object is valid")));
    }

    fn memory(&self, name: &str) -> cl_mem {
        *self.state.memory[name]
    }

    fn size(&self, name: &str) -> usize {
        info!(usize, clGetMemObjectInfo(self.memory(name), CL_MEM_SIZE))
    }

    fn queue(&mut self) -> cl_command_queue {
        let name = self.state.queue;
        let properties = if name == "unordered" { CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE } else { 0 };
        **self.state.queues.entry(name).or_insert_with(|| self.client.queue_with(properties))
    }

    fn latest(&self) -> cl_event {
        **self.state.events.last().expect("a command has been enqueued")
    }
}

fn number(word: &str) -> usize {
    word.parse().expect("a whole number")
}

/// Ascending `int`s that outlive every command.
fn host_memory() -> *mut c_void {
    Vec::from_iter(0..HOST_INTS).leak().as_mut_ptr().cast()
}

/// The last 4096 bytes before memory that has this protection.
fn page_before(protection: Protection) -> *mut c_void {
    os::boundary(protection).wrapping_sub(4096).cast()
}
