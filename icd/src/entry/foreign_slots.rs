//! What fills the dispatch slots of extensions that the driver does not have. A loader calls a slot without looking.

use crate::abi::arguments::out;
use crate::prelude::*;

/// A type of slot, and the function of that type which refuses every call.
pub(super) trait Refusing {
    const SLOT: Self;
}

macro_rules! refusing {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Refusing for Option<unsafe extern "C" fn($first, $($rest),*) -> cl_int> {
            const SLOT: Self = {
                extern "C" fn refuse<$first, $($rest),*>(_: $first, $(_: $rest),*) -> cl_int {
                    super::status(FUNCTION, 0, refusal)
                }
                Some(refuse)
            };
        }

        impl<$first, $($rest),*> Refusing for Option<unsafe extern "C" fn($first, $($rest,)* *mut cl_int) -> *mut c_void> {
            const SLOT: Self = {
                unsafe extern "C" fn refuse<$first, $($rest),*>(_: $first, $(_: $rest,)* code: *mut cl_int) -> *mut c_void {
                    // SAFETY: the application passes null or a place for the code.
                    super::create(FUNCTION, 0, unsafe { out(code) }, refusal::<*mut c_void>)
                }
                Some(refuse)
            };
        }

        refusing!($($rest)*);
    };
}

refusing!(A B C D E F G H);

const FUNCTION: &str = "an extension function";

fn refusal<T>() -> Result<T> {
    Err(error!(InvalidOperation, "the platform does not have this function's extension"))
}
