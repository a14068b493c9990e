//! FerroCL's SSA intermediate representation.
//!
//! A [`Module`] holds [`Function`]s made of [`Block`]s with parameters. Every instruction is a [`Value`] with one
//! [`Op`], and is defined for every input: [`eval`] gives that definition for arithmetic.
#![forbid(unsafe_code)]

mod archive;
mod builder;
pub mod eval;
mod flow;
mod function;
mod headroom;
pub mod interpret;
mod link;
mod module;
mod notes;
mod op;
pub mod printf;
mod sub_group;
pub mod text;
mod types;
mod verify;

pub use archive::{Archive, DecodeError};
pub use builder::Builder;
pub use flow::{Dominators, Flow};
pub use function::{
    Args, Block, BlockData, Edge, Function, Inlining, Slot, SlotData, Span, Terminator, Unroll, Value, ValueData,
};
pub use headroom::{Headroom, OutOfMemory};
pub use link::{LinkError, link_executable, link_library};
pub use module::{
    Access, FunctionId, Global, GlobalId, ImageKind, Kernel, Linkage, MAX_WORK_GROUP_SIZE, Module, Parameter,
    ParameterKind, Qualifiers, Relocation,
};
pub use notes::{Fences, Note, Notes, TexelAccess};
pub use op::{AtomicOp, BinaryOp, CastOp, Condition, HostCall, Op, Query, UnaryOp};
pub use sub_group::{Combiner, MAX_SUB_GROUP_SIZE, SubGroupOp};
pub use types::{Scalar, Space, Type};
pub use verify::{VerifyError, verify, verify_function};

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");
