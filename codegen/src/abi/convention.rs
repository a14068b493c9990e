//! The calling convention of generated code: that of C on Linux, on every system.

/// Defines a function that generated code calls.
macro_rules! called_by_kernels {
    (fn $($function:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        extern "sysv64" fn $($function)*
        #[cfg(not(target_arch = "x86_64"))]
        extern "C" fn $($function)*
    };
}
pub(crate) use called_by_kernels;
