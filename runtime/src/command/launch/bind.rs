//! A launch's arguments, as compiled code takes them.

use ferrocl_codegen as codegen;
use smallvec::SmallVec;

use crate::config::SvmCapability;
use crate::error::{Result, ensure, error};
use crate::object::{AddressKind, Argument, Arguments, Kernel, Memory, WeakMemory};

pub(super) type Buffers = SmallVec<[Memory; 4]>;
pub(super) type Bound<'a> = SmallVec<[codegen::Argument<'a>; 8]>;

fn extent_of(memory: &Memory) -> codegen::Extent {
    let (start, is_padded) = (memory.address().expose_provenance(), memory.allocation().is_some());
    codegen::Extent { start, bytes: memory.size(), is_shared: memory.is_fine_grained(), is_padded }
}

impl Kernel {
    /// Adds them to `bound`, which is too large to return cheaply. `buffers` keeps alive all that they point to.
    pub(super) fn bind<'a>(
        &self,
        arguments: &'a Arguments,
        bound: &mut Bound<'a>,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let (kernel, book) = (self.name(), self.program.device().address_book());
        buffers.extend(arguments.indirect.iter().filter_map(|&(address, kind)| book.find(address, kind)));
        let mut bind = |(argument, parameter): (&'a Option<Argument>, &ferrocl_ir::Parameter)| {
            let name = &parameter.name;
            let mut hold = |memory: &WeakMemory| -> Result<_> {
                let released = || error!(InvalidMemObject, "argument `{name}` of kernel `{kernel}` has been released");
                let memory = memory.upgrade().ok_or_else(released)?;
                let extent = extent_of(&memory);
                buffers.push(memory);
                Ok(extent)
            };
            Ok(match argument {
                None => {
                    return Err(error!(InvalidKernelArgs, "argument `{name}` of kernel `{kernel}` has not been set"));
                }
                Some(Argument::Bytes(bytes)) => codegen::Argument::Bytes(bytes),
                Some(Argument::Image(image)) => {
                    let extent = hold(&image.memory)?;
                    codegen::Argument::Image { descriptor: image.descriptor, format: image.format, extent }
                }
                Some(Argument::Queue(queue)) => codegen::Argument::Bytes(queue.as_argument()),
                Some(Argument::Sampler(sampler)) => codegen::Argument::Sampler(sampler.bits()),
                Some(Argument::NullPointer | Argument::Address(0, _)) => {
                    codegen::Argument::Buffer { address: 0, extent: None }
                }
                &Some(Argument::Address(address, kind)) => {
                    let memory = book.find(address, kind);
                    ensure!(
                        memory.is_some()
                            || kind != AddressKind::Shared
                            || self.limits().has_svm(SvmCapability::FineGrainSystem),
                        InvalidOperation,
                        "argument `{name}` of kernel `{kernel}` points to memory that the device does not share"
                    );
                    let extent = memory.as_ref().map(|memory| codegen::Extent { is_shared: true, ..extent_of(memory) });
                    buffers.extend(memory);
                    codegen::Argument::Buffer { address, extent }
                }
                Some(Argument::Local(bytes)) => codegen::Argument::Local { bytes: *bytes },
                Some(Argument::Buffer(buffer)) => {
                    let extent = hold(buffer)?;
                    codegen::Argument::Buffer { address: extent.start, extent: Some(extent) }
                }
            })
        };
        arguments
            .values
            .iter()
            .zip(&self.signature().parameters)
            .try_for_each(|pair| bind(pair).map(|it| bound.push(it)))
    }
}
