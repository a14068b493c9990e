//! The file of a capture.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 16 | `FERROCL CAPTURE` and a NUL |
//! | 4 | the version of the format, little-endian |
//! | 4 | the CRC-32 of all that follows, little-endian |
//! | any | a [`StoredLaunch`] in postcard's wire format |
//! | the rest | the bytes of each block, each followed by as many marks if it has any |
//!
//! A change to any of these types needs a new version, but an enum may gain variants at its end.

use ferrocl_ir::ImageKind;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, ensure, error};
use crate::object::SourceFile;

const MAGIC: &[u8; 16] = b"FERROCL CAPTURE\0";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLaunch {
    /// The profile's keys as JSON, unless it is the default.
    pub profile: Option<String>,
    pub binary: Vec<u8>,
    pub files: Vec<SourceFile>,
    pub kernel: String,
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
    pub arguments: Vec<StoredArgument>,
    pub blocks: Vec<StoredBlock>,
    pub fault: Option<StoredFault>,
}

/// The part of one allocation that arguments point into.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredBlock {
    pub size: usize,
    /// Marks say which bits had been written.
    pub has_marks: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum StoredArgument {
    Bytes(Vec<u8>),
    Null,
    Local(usize),
    Buffer(View),
    /// A pointer this many bytes into shared virtual memory.
    Address(View, usize),
    Image {
        view: View,
        kind: ImageKind,
        format: [u32; 2],
        extent: [usize; 3],
        pitches: [usize; 2],
    },
    Sampler(u32),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct View {
    pub block: usize,
    pub offset: usize,
    pub size: usize,
    pub may_be_read: bool,
    pub may_be_written: bool,
}

/// The finding for which the launch was captured.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredFault {
    /// An index into the launch's files.
    pub file: u32,
    pub line: u32,
    pub work_item: [u64; 3],
    pub text: String,
}

impl StoredLaunch {
    /// The checksum, and all that comes before `memory`.
    pub fn encode(&self, memory: &[&[u8]]) -> (u32, Vec<u8>) {
        let (body, mut hasher) = (postcard::to_stdvec(self).expect("every length is known"), crc32fast::Hasher::new());
        hasher.update(&body);
        memory.iter().for_each(|bytes| hasher.update(bytes));
        let checksum = hasher.finalize();
        (checksum, [&MAGIC[..], &VERSION.to_le_bytes(), &checksum.to_le_bytes(), &body].concat())
    }
}

pub struct Capture<'a> {
    pub(super) launch: StoredLaunch,
    /// The bytes and the marks of each block.
    pub(super) memory: Vec<(&'a [u8], Option<&'a [u8]>)>,
}

impl<'a> Capture<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self> {
        let mut rest =
            file.strip_prefix(MAGIC).ok_or_else(|| error!(InvalidValue, "it is not a capture of FerroCL's"))?;
        let (version, checksum) = (take(&mut rest, 4)?, take(&mut rest, 4)?);
        let version = u32::from_le_bytes(version.as_chunks().0[0]);
        ensure!(version == VERSION, InvalidValue, "it has format {version}, and this release knows only {VERSION}");
        ensure!(checksum == crc32fast::hash(rest).to_le_bytes(), InvalidValue, "it has been truncated or altered");
        let (launch, mut rest): (StoredLaunch, _) = postcard::take_from_bytes(rest).map_err(malformed)?;
        let block = |&StoredBlock { size, has_marks }: &StoredBlock| {
            Ok((take(&mut rest, size)?, has_marks.then(|| take(&mut rest, size)).transpose()?))
        };
        Ok(Self { memory: launch.blocks.iter().map(block).collect::<Result<_>>()?, launch })
    }
}

fn take<'a>(rest: &mut &'a [u8], bytes: usize) -> Result<&'a [u8]> {
    rest.split_off(..bytes).ok_or_else(|| error!(InvalidValue, "it has been truncated"))
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> Error {
    error!(InvalidValue, "the capture is malformed: {cause}")
}
