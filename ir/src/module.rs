//! Modules: functions, variables outside functions, and what the host needs to know of each kernel.

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

use crate::{Detail, Function, FunctionId, GlobalId, ImageKind, Linkage, Space};

/// No launch has more work-items in a work-group.
pub const MAX_WORK_GROUP_SIZE: usize = 4096;

/// The name of each unit's first file.
pub const MAIN_FILE: &str = "<source>";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub kernels: Vec<Kernel>,
    /// The names of the source files that spans refer to.
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
}

impl Module {
    /// That of its best described function.
    pub fn detail(&self) -> Detail {
        let descriptions = self.functions.values().filter_map(|function| function.notes.description.as_ref());
        descriptions.map(|description| description.detail).max().unwrap_or_default()
    }

    /// Each function and global, with its name and linkage.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = (Symbol, &str, Linkage)> {
        let symbols = self.functions.keys().map(Symbol::Function).chain(self.globals.keys().map(Symbol::Global));
        symbols.map(|symbol| {
            let (name, linkage) = self.symbol(symbol);
            (symbol, name, linkage)
        })
    }

    pub(crate) fn symbol(&self, symbol: Symbol) -> (&str, Linkage) {
        match symbol {
            Symbol::Function(id) => (&self.functions[id].name, self.functions[id].linkage),
            Symbol::Global(id) => (&self.globals[id].name, self.globals[id].linkage),
        }
    }

    pub(crate) fn defines(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Function(id) => self.functions[id].is_defined(),
            Symbol::Global(id) => self.globals[id].data.is_some(),
        }
    }
}

/// A variable in `constant` or `global` memory, or in `local` memory, of which each work-group has its own copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub bytes: u64,
    pub align: u32,
    /// The first bytes; the rest are zero. `None` declares a variable that another module defines.
    pub data: Option<Vec<u8>>,
    pub relocations: Vec<Relocation>,
    /// Where it is, once its program has given it memory that all kernels share.
    #[serde(skip)]
    pub address: Option<u64>,
}

impl Global {
    const SCRATCH: &str = "(work-group scratch)";

    /// A variable with internal linkage and no data yet.
    pub fn declare(name: impl Into<String>, space: Space, bytes: u64, align: u32) -> Self {
        let (name, linkage) = (name.into(), Linkage::Internal);
        Self { name, linkage, space, bytes, align, data: None, relocations: Vec::new(), address: None }
    }

    /// Eight bytes for each work-item of a group, through which work-group functions pass their operands.
    pub fn scratch() -> Self {
        let declared = Self::declare(Self::SCRATCH, Space::Local, 8 * MAX_WORK_GROUP_SIZE as u64, 8);
        Self { linkage: Linkage::Weak, data: Some(Vec::new()), ..declared }
    }

    /// Such memory is the implementation's, and does not count against the kernel.
    pub fn is_scratch(&self) -> bool {
        self.name == Self::SCRATCH
    }
}

/// A pointer within a global's data: the eight bytes at `offset` hold `target`'s address plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub function: FunctionId,
    /// One for each of the function's parameters.
    pub parameters: Vec<Parameter>,
    pub required_local_size: Option<[u64; 3]>,
    /// One of [`Self::SUB_GROUP_SIZES`].
    pub required_sub_group_size: Option<u16>,
    /// In each work-group.
    pub required_sub_group_count: Option<u64>,
    /// As `CL_KERNEL_ATTRIBUTES` reports them.
    pub attributes: String,
    /// Present if only other kernels launch this one: the number by which they know it, which no other unit uses. Its
    /// parameters are what the block has captured, if anything, and then pointers to `local` memory.
    pub block: Option<u64>,
}

impl Kernel {
    pub const SUB_GROUP_SIZES: [u16; 5] = [4, 8, 16, 32, crate::MAX_SUB_GROUP_SIZE];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// As `CL_KERNEL_ARG_TYPE_NAME` reports it.
    pub type_name: String,
    pub kind: ParameterKind,
    pub qualifiers: Qualifiers,
}

impl Parameter {
    /// Those of a block's kernel. `captured` has the size and the alignment of what the block captures, if anything.
    pub fn of_block(captured: Option<(u32, u32)>, local_count: usize) -> Vec<Self> {
        let new = |name: String, type_name: &str, kind| Self {
            name,
            type_name: type_name.into(),
            kind,
            qualifiers: Qualifiers::default(),
        };
        let captured = captured
            .map(|(bytes, align)| new("(captured)".into(), "struct", ParameterKind::Aggregate { bytes, align }));
        let local = |index| new(format!("(local argument {index})"), "void*", ParameterKind::Pointer(Space::Local));
        captured.into_iter().chain((0..local_count).map(local)).collect()
    }

    /// That of an image or a pipe.
    pub fn access(&self) -> Option<Access> {
        match self.kind {
            ParameterKind::Image(_, access) => Some(access),
            _ => self.qualifiers.pipe.map(|end| end.access),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// A scalar or vector, for which the host gives this many bytes.
    Value { bytes: u32 },
    /// A structure or union. The function gets a `Ptr(Private)` to bytes that it shares, and must not write.
    Aggregate { bytes: u32, align: u32 },
    /// A pointer to `global`, `constant` or `local` memory.
    Pointer(Space),
    /// A `Ptr(Constant)` to a descriptor, whose first `I32` is the code of its format.
    Image(ImageKind, Access),
    /// An `I32`.
    Sampler,
    /// An `I64` that stands for a queue on the device.
    Queue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// As `CL_KERNEL_ARG_TYPE_QUALIFIER` reports them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    /// Present if the parameter, a pointer to `global` memory, stands for a pipe.
    pub pipe: Option<PipeEnd>,
}

/// How a kernel uses a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PipeEnd {
    pub access: Access,
    /// The size of the packets' type. SPIR-V does not declare one.
    pub packet_bytes: Option<u64>,
}
