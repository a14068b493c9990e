//! Runs one kernel on one tier, through the `ferrocl` crate.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::num::NonZeroUsize;

use ferrocl::{Buffer, Checks, Config, Device, Element, Kernel, Local, Program, Queue, Result, Tier};
use serde::{Deserialize, Serialize};

use crate::case::{Argument, Launch, Outputs};

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub source: String,
    pub options: String,
    pub launch: Launch,
    pub arguments: Vec<Argument>,
    pub tier: String,
    pub cpu: String,
    pub plan: String,
}

/// Stands for any type, so that a launch does not hold it against the parameter's.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Byte(u8);

// SAFETY: it is a `u8`.
unsafe impl Element for Byte {}

/// One device for each tier, level of processor and plan.
#[derive(Default)]
pub struct Devices(HashMap<[String; 3], Device>);

impl Devices {
    pub fn execute(&mut self, request: &Request) -> Result<Outputs> {
        let mut config = Config::from_env()?;
        (config.tier, config.cpu, config.plan) = (request.tier.parse()?, request.cpu.parse()?, request.plan.parse()?);
        // There are many devices, and each has threads of its own.
        config.threads = config.threads.or(NonZeroUsize::new(2));
        // A checked kernel is compiled, and the interpreter is there to judge that.
        if config.tier == Tier::Interpret {
            (config.checks, config.timeout) = (Checks::NONE, None);
        }
        let device = self
            .0
            .entry([&request.tier, &request.cpu, &request.plan].map(String::clone))
            .or_insert_with(|| Device::new(config));
        let kernel = Program::build(device, &request.source, &request.options)?.kernel("run")?;
        match request.launch.global.len() {
            1 => launch::<1>(device, &kernel, request),
            2 => launch::<2>(device, &kernel, request),
            _ => launch::<3>(device, &kernel, request),
        }
    }
}

fn launch<const N: usize>(device: &Device, kernel: &Kernel, request: &Request) -> Result<Outputs> {
    let allocate = |argument: &Argument| match argument {
        Argument::Output(_, ty, count) => Buffer::zeroed(device, ty.bytes() * count).map(Some),
        Argument::Input(bytes) => {
            Buffer::from_slice(device, &Vec::from_iter(bytes.iter().copied().map(Byte))).map(Some)
        }
        _ => Ok(None),
    };
    let buffers = request.arguments.iter().map(allocate).collect::<Result<Vec<_>>>()?;
    let arguments = || request.arguments.iter().zip(&buffers);

    let Launch { offset, global, local } = &request.launch;
    let [offset, global, local] = [offset, global, local].map(|sizes| std::array::from_fn::<_, N, _>(|i| sizes[i]));
    let queue = Queue::new(device);
    let launch = queue.launch(kernel, global).local_size(local).offset(offset);
    let launch = arguments().fold(launch, |launch, argument| match argument {
        (_, Some(buffer)) => launch.arg(buffer),
        (&Argument::Alias(index), _) => launch.arg(buffers[index].as_ref().expect("only buffers have aliases")),
        (&Argument::Local(bytes), _) => launch.arg(Local::<Byte>::new(bytes)),
        (&Argument::Int(number), _) => launch.arg(number),
        (&Argument::Float(number), _) => launch.arg(number),
        (Argument::Output(..) | Argument::Input(_), None) => unreachable!("these have buffers"),
    });
    // SAFETY: a generated kernel stays within its arguments, and races only on flags whose values index nothing.
    unsafe { launch.run() }?;

    let outputs = arguments().filter(|(argument, _)| matches!(argument, Argument::Output(..)));
    let read = |buffer| Ok(queue.read::<Byte>(buffer)?.iter().map(|byte| byte.0).collect());
    outputs.flat_map(|(_, buffer)| buffer).map(read).collect()
}
