//! One launch's sizes and arguments, laid out as the block of words that every tier's code reads.

use ferrocl_ir::{Kernel, Parameter, ParameterKind, Query, Space};
use smallvec::SmallVec;

/// The alignment of the widest vector, which `local` arguments get.
pub const LOCAL_ALIGNMENT: usize = 128;

/// A launch with no more words than this allocates nothing for them.
const INLINE_WORDS: usize = 24;

/// Unused dimensions have offset 0 and size 1, and no local size is zero. Where one does not divide its global size,
/// the last work-group along that dimension is short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub work_dim: u32,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    pub local_size: [u64; 3],
    pub sub_group_size: u16,
}

impl NdRange {
    #[inline]
    pub fn num_groups(&self) -> [u64; 3] {
        std::array::from_fn(|dimension| self.global_size[dimension].div_ceil(self.local_size[dimension]))
    }

    #[inline]
    pub fn group_count(&self) -> u64 {
        self.num_groups().into_iter().fold(1, u64::saturating_mul)
    }

    pub(crate) fn is_uniform(&self) -> bool {
        self.global_size.into_iter().zip(self.local_size).all(|(global, local)| global.is_multiple_of(local))
    }

    /// Groups are numbered with the first dimension changing fastest.
    pub fn group(&self, number: u64) -> WorkGroup {
        let id = coordinates(number, self.num_groups());
        let before: [u64; 3] = std::array::from_fn(|axis| id[axis] * self.local_size[axis]);
        let size = std::array::from_fn(|axis| self.local_size[axis].min(self.global_size[axis] - before[axis]));
        WorkGroup { id, size, first: std::array::from_fn(|axis| self.global_offset[axis] + before[axis]) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WorkGroup {
    pub(crate) id: [u64; 3],
    pub(crate) size: [u64; 3],
    /// The global id of its first work-item.
    first: [u64; 3],
}

impl WorkGroup {
    pub fn work_items(&self) -> u64 {
        self.size.iter().product()
    }

    pub(crate) fn local_id(&self, linear_id: u64) -> [u64; 3] {
        coordinates(linear_id, self.size)
    }

    pub fn global_id(&self, linear_id: u64) -> [u64; 3] {
        let local_id = self.local_id(linear_id);
        std::array::from_fn(|axis| self.first[axis] + local_id[axis])
    }
}

fn coordinates(index: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [index % x, index / x % y, index / x / y]
}

/// The memory of a buffer, an image or a shared allocation.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub start: usize,
    pub bytes: usize,
    /// It is shared virtual memory, which the host may write at any time.
    pub is_shared: bool,
    /// [`PADDING`](super::PADDING) can be read before it, and [`TABLE_BYTES`](super::TABLE_BYTES) after it.
    pub is_padded: bool,
}

impl Extent {
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.start < other.start + other.bytes && other.start < self.start + self.bytes
    }
}

/// A kernel's argument, of the kind and size that its parameter asks for.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    /// A pointer into this extent, if one is known.
    Buffer {
        address: usize,
        extent: Option<Extent>,
    },
    Local {
        bytes: usize,
    },
    Image {
        descriptor: usize,
        format: u32,
        extent: Extent,
    },
    Sampler(u32),
}

impl Argument<'_> {
    /// Stand-ins for the arguments of most launches: small numbers, and small buffers that do not overlap.
    pub fn typical(kernel: &Kernel) -> Vec<Self> {
        let argument = |(start, parameter): (usize, &Parameter)| match parameter.kind {
            ParameterKind::Pointer(Space::Global | Space::Constant) | ParameterKind::Image(..) => Self::Buffer {
                address: start,
                extent: Some(Extent { start, bytes: 1, is_shared: false, is_padded: true }),
            },
            _ => Self::Bytes(&[]),
        };
        kernel.parameters.iter().enumerate().map(argument).collect()
    }

    pub fn extent(&self) -> Option<Extent> {
        match *self {
            Self::Buffer { extent, .. } => extent,
            Self::Image { extent, .. } => Some(extent),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) range: NdRange,
    words: SmallVec<[u64; INLINE_WORDS]>,
    local_bytes: usize,
}

impl Launch {
    const FIRST_ARGUMENT: usize = 13;

    #[inline]
    pub fn new(range: &NdRange, arguments: &[Argument]) -> Self {
        let mut start = [u64::from(range.work_dim); INLINE_WORDS];
        let sizes = [range.global_offset, range.global_size, range.local_size, range.num_groups()];
        start[1..Self::FIRST_ARGUMENT].copy_from_slice(sizes.as_flattened());
        let mut words = SmallVec::from_buf_and_len(start, Self::FIRST_ARGUMENT);
        let mut local_bytes = 0usize;
        for argument in arguments {
            match *argument {
                Argument::Bytes(bytes) => words.extend(bytes.chunks(8).map(little_endian)),
                Argument::Buffer { address, .. } | Argument::Image { descriptor: address, .. } => {
                    words.push(address as u64);
                }
                Argument::Sampler(bits) => words.push(bits.into()),
                Argument::Local { bytes } => {
                    words.push(local_bytes as u64);
                    let padded = bytes.checked_next_multiple_of(LOCAL_ALIGNMENT).unwrap_or(usize::MAX);
                    local_bytes = local_bytes.saturating_add(padded);
                }
            }
        }
        Self { range: *range, words, local_bytes }
    }

    /// The memory that the `local` arguments take, padding included.
    pub fn local_bytes(&self) -> usize {
        self.local_bytes
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }

    /// The word that answers a query, if the answer is the same throughout the launch and not fixed by its variant.
    pub(crate) fn word_of(query: Query, dimension: u8) -> Option<usize> {
        let first = match query {
            Query::WorkDim => return Some(0),
            Query::GlobalOffset => 1,
            Query::GlobalSize => 4,
            Query::EnqueuedLocalSize => 7,
            Query::NumGroups => 10,
            _ => return None,
        };
        Some(first + usize::from(dimension))
    }

    /// Each parameter's kind and first word. A `local` pointer's word is its offset among the `local` arguments.
    pub(crate) fn argument_words(kernel: &Kernel) -> impl Iterator<Item = (ParameterKind, usize)> + '_ {
        kernel.parameters.iter().scan(Self::FIRST_ARGUMENT, |next, parameter| {
            let first = *next;
            *next += match parameter.kind {
                ParameterKind::Value { bytes } | ParameterKind::Aggregate { bytes, .. } => bytes.div_ceil(8) as usize,
                _ => 1,
            };
            Some((parameter.kind, first))
        })
    }
}

/// The number in up to eight bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
