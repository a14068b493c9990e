//! Program binaries. Applications store them, so every later release must load what this one writes.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 8 | `FERROCL` and a NUL |
//! | 4 | the version of the format, little-endian |
//! | 4 | the CRC-32 of all that follows, little-endian |
//! | any | a [`Container`] in postcard's wire format |
//! | the rest | from version 2 on, the [`Dialect`], in the same format |
//!
//! The container's preprocessed sources and SPIR-V are durable. Its IR is a short cut, taken only by the build that
//! wrote it.

use std::borrow::Cow;
use std::sync::Arc;

use ferrocl_clc::Options;
use ferrocl_ir::{Detail, Module};
use serde::{Deserialize, Serialize};

use super::{Dump, Program, ProgramKind, Session, Spirv, Unit, UnitSource};
use crate::error::{ErrorCode, Result, ensure, error};
use crate::object::{Device, on_compiler_stack};

const MAGIC: &[u8; 8] = b"FERROCL\0";
const VERSION: u32 = 2;
/// A binary stores its kind as an index into this.
const KINDS: [ProgramKind; 3] = [ProgramKind::Object, ProgramKind::Library, ProgramKind::Executable];

/// Every extension and feature that the writer knew of, and whether its device had it. The sources were preprocessed
/// with those macros, so on a device that differs they are not what the application would have built.
type Dialect<'a> = Vec<(&'a str, bool)>;

/// Its fields are frozen, and its enum may only gain variants at the end.
#[derive(Serialize, Deserialize)]
struct Container<'a> {
    kind: u8,
    #[serde(borrow)]
    units: Vec<StoredUnit<'a>>,
    build: &'a str,
    ir: &'a [u8],
}

#[derive(Serialize, Deserialize)]
enum StoredUnit<'a> {
    OpenClC {
        #[serde(borrow)]
        source: Cow<'a, [u8]>,
        options: String,
    },
    Spirv {
        module: &'a [u8],
        options: String,
        /// The `SpecId` and the bits of each constant that was given a value.
        specialisation: Vec<(u32, u64)>,
    },
}

/// The same for two builds of FerroCL only if they make the same IR of every source.
pub(crate) fn build_fingerprint() -> String {
    [
        ferrocl_ir::FINGERPRINT,
        ferrocl_builtins::FINGERPRINT,
        ferrocl_clc::FINGERPRINT,
        ferrocl_spirv::FINGERPRINT,
        ferrocl_kernels::FINGERPRINT,
        env!("FINGERPRINT"),
    ]
    .concat()
}

impl Unit {
    fn store(&self) -> StoredUnit<'_> {
        let options = Options::to_stored(&self.options);
        let source = match &self.source {
            UnitSource::Tokens(tokens) => tokens.to_bytes().into(),
            UnitSource::Text(text) => text.into(),
            UnitSource::Spirv(spirv) => {
                let specialisation = spirv.specialisation.clone().into_iter().collect();
                return StoredUnit::Spirv { module: spirv.bytes(), options, specialisation };
            }
        };
        StoredUnit::OpenClC { source, options }
    }

    fn copy_to(&self, dump: Dump) {
        match &self.source {
            UnitSource::Tokens(_) => unreachable!("a binary holds text"),
            UnitSource::Text(text) => dump.add_unit(text, ".cl", &self.options),
            UnitSource::Spirv(spirv) => dump.add_unit(spirv.bytes(), ".spv", &self.options),
        }
    }

    fn load(stored: &StoredUnit) -> Result<Arc<Self>> {
        let (source, options) = match *stored {
            StoredUnit::OpenClC { ref source, ref options } => (UnitSource::Text(source.to_vec()), options),
            StoredUnit::Spirv { module, ref options, ref specialisation } => {
                let mut spirv = Spirv::read(module).map_err(malformed)?;
                spirv.specialisation.extend(specialisation.iter().copied());
                (UnitSource::Spirv(spirv), options)
            }
        };
        Ok(Arc::new(Self { source, options: Options::from_stored(options).map_err(malformed)? }))
    }
}

impl Program {
    pub fn binary(&self) -> Arc<[u8]> {
        self.0.binary.get_or_init(|| self.encode().into()).clone()
    }

    fn encode(&self) -> Vec<u8> {
        let kind = KINDS.iter().position(|&kind| kind == self.kind()).expect("every kind is listed") as u8;
        let units = self.0.units.iter().map(|unit| unit.store()).collect();
        let container = Container { kind, units, build: &build_fingerprint(), ir: &self.module().to_bytes() };
        let dialect: Dialect = self.device().limits().language_options().collect();
        let body = postcard::to_stdvec(&(container, dialect)).expect("every length is known");
        [&MAGIC[..], &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    pub fn from_binary(device: &Device, binary: &[u8]) -> Result<Self> {
        let decode = || Self::decode(device, binary).map_err(|error| error.with_code_for_bug(ErrorCode::InvalidBinary));
        device.traced(decode, |program| super::label("load binary", "", program))
    }

    fn decode(device: &Device, binary: &[u8]) -> Result<Self> {
        super::ensure_memory(binary.len().saturating_mul(super::BYTES_PER_ENCODED_BYTE))?;
        let (container, dialect) = open(binary)?;
        dialect.iter().flatten().try_for_each(|&(name, was_present)| require_same(device, name, was_present))?;
        let kind = *KINDS.get(usize::from(container.kind)).ok_or_else(|| malformed("its kind is unknown"))?;
        let units = container.units.iter().map(Unit::load).collect::<Result<Vec<_>>>()?;
        device.dump().inspect(|&dump| units.iter().for_each(|unit| unit.copy_to(dump)));
        let mut session = Session::new(device, ErrorCode::InvalidBinary);
        on_compiler_stack(|| {
            if container.build == build_fingerprint()
                && dialect.is_some()
                && let module = Module::from_bytes(container.ir).map_err(malformed)?
                && [Detail::None, module.detail()].contains(&session.detail_of_all(&units))
            {
                ferrocl_ir::verify(&module).map_err(malformed)?;
                let program = session.finish(kind, module, units)?;
                program.0.binary.get_or_init(|| binary.into());
                return Ok(program);
            }
            let is_whole_program = kind == ProgramKind::Executable && units.len() == 1;
            let modules = units.iter().map(|unit| recompile(&mut session, unit, is_whole_program));
            let modules = modules.collect::<Result<Vec<_>>>()?;
            let program = session.link(kind, &modules.iter().collect::<Vec<_>>(), units)?;
            // Nothing tells which profile such a binary was preprocessed for, so it is not stamped with this one.
            if dialect.is_none() {
                program.0.binary.get_or_init(|| binary.into());
            }
            Ok(program)
        })
    }
}

fn require_same(device: &Device, name: &str, was_present: bool) -> Result<()> {
    let (theirs, ours) = if was_present { ("with", "lacks") } else { ("without", "has") };
    let is_same = device.limits().has(name) == was_present;
    ensure!(is_same, InvalidBinary, "the binary was built for a device {theirs} {name:?}, which this one {ours}");
    Ok(())
}

fn recompile(session: &mut Session, unit: &Unit, is_whole_program: bool) -> Result<Module> {
    let options = unit.options().map_err(malformed)?;
    // A warning that is new in this release must not fail a binary that was made with `-Werror`.
    let options = Options { warnings: ferrocl_clc::Warnings::Ignore, ..options };
    match &unit.source {
        UnitSource::Tokens(_) => unreachable!("a binary holds text"),
        UnitSource::Text(source) => Ok(session.compile(source, &[], &options)?.0),
        UnitSource::Spirv(spirv) => session.translate(spirv, &options, is_whole_program),
    }
}

fn malformed(cause: impl std::fmt::Display) -> crate::error::Error {
    error!(InvalidBinary, "the binary is malformed: {cause}")
}

fn open(binary: &[u8]) -> Result<(Container<'_>, Option<Dialect<'_>>)> {
    fn word(bytes: &[u8]) -> Result<(u32, &[u8])> {
        let (word, rest) = bytes.split_first_chunk().ok_or_else(|| malformed("it ends within its header"))?;
        Ok((u32::from_le_bytes(*word), rest))
    }
    let rest = binary.strip_prefix(MAGIC).ok_or_else(|| error!(InvalidBinary, "the binary was not made by FerroCL"))?;
    let (version, rest) = word(rest)?;
    ensure!(
        (1..=VERSION).contains(&version),
        InvalidBinary,
        "the binary has format {version}, and this release knows only 1 to {VERSION}"
    );
    let (checksum, body) = word(rest)?;
    ensure!(checksum == crc32fast::hash(body), InvalidBinary, "the binary has been truncated or altered");
    let (container, rest) = postcard::take_from_bytes(body).map_err(malformed)?;
    let dialect = (version >= 2).then(|| postcard::from_bytes(rest)).transpose().map_err(malformed)?;
    Ok((container, dialect))
}
