//! The form of an extension's functions. They have no slot in the dispatch table, and are found only by name.

/// Defines the functions, and `find` for their addresses. An error is told to the context of the first argument, or of
/// what follows `for`. One that is marked `create` returns a pointer, and takes a place for its code as a further argument.
macro_rules! extension_functions {
    (
        create { $($c:ident($c0:ident: $ct0:ty $(, $ca:ident: $ct:ty)*) $(for $cs:expr)? => $cb:expr;)* }
        status { $($s:ident($s0:ident: $st0:ty $(, $sa:ident: $st:ty)*) $(for $ss:expr)? => $sb:expr;)* }
    ) => {
        $(
            #[allow(non_snake_case)]
            unsafe extern "C" fn $c($c0: $ct0, $($ca: $ct,)* code: *mut cl_int) -> *mut c_void {
                // SAFETY: the application keeps its side of the specification, which is all that the conversions ask.
                unsafe { super::create(stringify!($c), [$($cs,)? $c0 as usize][0], out(code), || $cb) }
            }
        )*
        $(
            #[allow(non_snake_case, unused_unsafe, unused_variables)]
            unsafe extern "C" fn $s($s0: $st0 $(, $sa: $st)*) -> cl_int {
                // SAFETY: as above.
                unsafe { super::status(stringify!($s), [$($ss,)? $s0 as usize][0], || $sb) }
            }
        )*

        pub(super) fn find(name: &[u8]) -> Option<*mut c_void> {
            match str::from_utf8(name).ok()? {
                $(stringify!($c) => Some($c as *mut c_void),)*
                $(stringify!($s) => Some($s as *mut c_void),)*
                _ => None,
            }
        }
    };
}
pub(super) use extension_functions;
