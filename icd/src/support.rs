//! Refusing what the device does not support.

use crate::prelude::*;

pub(crate) fn unsupported(feature: &str) -> ferrocl_runtime::Error {
    error!(InvalidOperation, "the device does not support {feature}")
}

/// For a feature that the profile may leave out.
pub(crate) fn require(is_present: bool, feature: &str) -> Result<()> {
    if is_present { Ok(()) } else { Err(unsupported(feature)) }
}
