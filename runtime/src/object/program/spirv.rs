//! Programs in SPIR-V.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use ferrocl_clc::{Options, Stage};
use ferrocl_ir::Module;
use ferrocl_spirv::{Binary, Environment, Specialisation};

use super::{Built, Input, Program, ProgramKind, Session, Unit, UnitSource, as_front_ends_see};
use crate::config::Limits;
use crate::error::{Result, ensure, error};
use crate::object::Device;

/// A module, with the values that have been given to its specialisation constants.
#[derive(Clone)]
pub struct Spirv {
    contents: Arc<Contents>,
    pub(super) specialisation: Specialisation,
}

struct Contents {
    bytes: Vec<u8>,
    binary: Binary,
    sizes: OnceLock<Result<BTreeMap<u32, usize>>>,
}

impl Spirv {
    /// Checks only that the bytes are instructions. A build finds all other faults, and has a log for them.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let binary = Binary::read(bytes).map_err(|cause| error!(InvalidValue, "{cause}"))?;
        let contents = Arc::new(Contents { bytes: bytes.into(), binary, sizes: OnceLock::new() });
        Ok(Self { contents, specialisation: Specialisation::new() })
    }

    /// Whether the bytes begin as a module does, and not as source.
    pub fn is_meant(bytes: &[u8]) -> bool {
        Binary::has_magic_number(bytes)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.contents.bytes
    }

    pub fn specialise(&mut self, id: u32, value: &[u8]) -> Result<()> {
        let find_sizes =
            || self.contents.binary.specialisation_sizes().map_err(|cause| error!(InvalidSpecId, "{cause}"));
        let sizes = self.contents.sizes.get_or_init(find_sizes).as_ref().map_err(Clone::clone)?;
        let &size =
            sizes.get(&id).ok_or_else(|| error!(InvalidSpecId, "the module has no constant with SpecId {id}"))?;
        ensure!(
            value.len() == size,
            InvalidValue,
            "the constant with SpecId {id} has {size} bytes, not {}",
            value.len()
        );
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(value);
        self.specialisation.insert(id, u64::from_le_bytes(bits));
        Ok(())
    }

    fn unit(&self, options: &str) -> Vec<Arc<Unit>> {
        vec![Arc::new(Unit { source: UnitSource::Spirv(self.clone()), options: options.into() })]
    }
}

impl Limits {
    /// As major and minor numbers. There are none if the device takes no SPIR-V.
    pub fn spirv_versions(&self) -> &'static [(u8, u8)] {
        if self.has_extension("cl_khr_il_program") { &ferrocl_spirv::VERSIONS } else { &[] }
    }

    pub fn spirv_environment(&self) -> Environment {
        if self.spirv_versions().is_empty() { Environment::default() } else { as_front_ends_see(self, Environment::of) }
    }
}

impl Session<'_> {
    pub(super) fn translate(&mut self, spirv: &Spirv, options: &Options, is_whole_program: bool) -> Result<Module> {
        super::ensure_memory(spirv.bytes().len() * super::BYTES_PER_ENCODED_BYTE)?;
        let (binary, specialisation) = (&spirv.contents.binary, &spirv.specialisation);
        let compilation = as_front_ends_see(self.device.limits(), |device| {
            ferrocl_spirv::compile(&ferrocl_spirv::Input {
                binary,
                specialisation,
                relaxed_math: options.fast_relaxed_math,
                device,
                is_whole_program,
            })
        });
        let ferrocl_spirv::Compilation { module, warnings } = compilation.map_err(|cause| self.fail(cause))?;
        self.log.extend(warnings.iter().map(|warning| format!("warning: {warning}\n")));
        Ok(super::with_liberties(module, options))
    }
}

impl Program {
    pub fn build_spirv(device: &Device, spirv: &Spirv, options: &str) -> Built {
        device.dump().inspect(|dump| dump.add_unit(spirv.bytes(), ".spv", options));
        Session::run(device, (Stage::Build, Input::Compiled), options, |session, parsed| {
            let module = session.translate(spirv, &parsed, true)?;
            session.link(ProgramKind::Executable, &[&module], spirv.unit(options))
        })
    }

    pub fn compile_spirv(device: &Device, spirv: &Spirv, options: &str) -> Built {
        device.dump().inspect(|dump| dump.add_unit(spirv.bytes(), ".spv", options));
        Session::run(device, (Stage::Compile, Input::Compiled), options, |session, parsed| {
            let module = session.translate(spirv, &parsed, false)?;
            session.finish(ProgramKind::Object, module, spirv.unit(options))
        })
    }
}
