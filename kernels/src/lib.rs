//! Everything in FerroCL that is written in OpenCL C.

use ferrocl_ir::Archive;

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

static LIBRARY: Archive = Archive::new(include_bytes!(concat!(env!("OUT_DIR"), "/library.archive")));

/// The math and image functions that built-ins call, compiled from `library/`.
pub fn library() -> &'static Archive<'static> {
    &LIBRARY
}
