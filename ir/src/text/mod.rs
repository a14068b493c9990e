//! The text form, for tests and for people: `Display` writes it and `str::parse` reads a module back.
//!
//! ```
//! # use ferrocl_ir::{Module, verify};
//! let module: Module = r#"
//!     global @table internal constant 16 align 8 = 0x01020304 (8: @table 2)  // data, and a relocation
//!     function @sine(f32) -> f32
//!     kernel @apply(ptr.global) internal noinline {
//!       slot0 = 16 align 4
//!     block0(out: ptr.global):
//!       id: i64 = workitem.globalid.0
//!       first: bool = eq id, 0:i64
//!       branch first, block1(1.5:f32x4), done
//!     block1(x: f32x4) nounroll:
//!       y: f32x4 = call @sine x
//!       z: f32x2 = shuffle.0.5 x, y
//!       store.volatile out, z
//!       jump done
//!     done:
//!       return
//!     }"#
//! .parse()?;
//! verify(&module)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An operation is its name in lower case, with its immediates after dots. Values, blocks and slots take any name.
//! The text leaves out spans, unreachable blocks, and what only the host needs to know of a kernel.

mod mnemonic;
mod parse;
mod print;
mod tokens;

pub(crate) use print::commas;
pub use tokens::ParseError;
