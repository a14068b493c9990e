//! Containing panics, each of which is a bug in FerroCL.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result};
use crate::os;

/// Runs `action`, and turns a panic into an error. That is printed too, since most programs show only its code.
pub fn contain_panic<T>(action: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        let error = Error::bug(text.unwrap_or("a panic"));
        os::print_error(&format!("{error}. The program is not at fault; please report this."));
        Err(error)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorCode;

    #[test]
    fn a_panic_is_a_bug_and_not_a_shortage() {
        let error = contain_panic::<()>(|| panic!("lane {} is lost", 3)).unwrap_err();
        assert_eq!(
            (error.code(), &*error.to_string()),
            (ErrorCode::InvalidOperation, "a bug in FerroCL: lane 3 is lost")
        );
    }
}
