//! FerroCL's SSA intermediate representation.
//!
//! A [`Module`] holds [`Function`]s made of [`Block`]s with parameters. Every instruction is a [`Value`] with one
//! [`Op`], and is defined for every input: [`eval`] gives that definition for arithmetic.
#![forbid(unsafe_code)]

mod archive;
mod builder;
mod description;
mod dominators;
pub mod enqueue;
mod entities;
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
mod runs;
mod scopes;
mod sub_group;
pub mod text;
mod types;
mod verify;

pub use archive::{Archive, DecodeError};
pub use builder::Builder;
pub use description::{Description, Detail, MacroStep, MemberBound};
pub use dominators::Dominators;
pub use entities::{Block, FunctionId, GlobalId, Slot, Span, Value};
pub use flow::Flow;
pub use function::{Args, BlockData, Edge, Function, Inlining, Linkage, SlotData, Terminator, Unroll, ValueData};
pub use headroom::{Headroom, OutOfMemory};
pub use link::{LinkError, link_executable, link_library};
pub use module::{
    Access, Global, Kernel, MAIN_FILE, MAX_WORK_GROUP_SIZE, Module, Parameter, ParameterKind, PipeEnd, Qualifiers,
    Relocation,
};
pub use notes::{Fences, Note, Notes, TexelAccess};
pub use op::{AtomicOp, BinaryOp, CastOp, Combiner, Condition, HostCall, Op, Order, Query, SubGroupOp, UnaryOp};
pub use runs::Runs;
pub use scopes::{Encoding, Member, Scopes, SourceType, Variable};
pub use sub_group::MAX_SUB_GROUP_SIZE;
pub use types::{ImageKind, Scalar, Space, Type};
pub use verify::{VerifyError, verify, verify_function};

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");
