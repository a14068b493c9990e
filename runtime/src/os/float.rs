//! The floating-point environment: rounding mode, flushing of subnormals, traps and sticky flags.

/// Runs `action` in the IEEE 754 default environment, and then restores the caller's, flags included.
pub fn with_default_float_environment<T>(action: impl FnOnce() -> T) -> T {
    with_float_environment(Subnormals::Kept, action)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subnormals {
    Kept,
    /// Operands and results of `float` and `double` that are subnormal become zero.
    Flushed,
}

/// The same, for a kernel.
pub(crate) fn with_float_environment<T>(subnormals: Subnormals, action: impl FnOnce() -> T) -> T {
    struct Restore(Environment);
    impl Drop for Restore {
        fn drop(&mut self) {
            if Environment::current() != self.0 {
                self.0.install();
            }
        }
    }

    /// Keeps the optimiser, which does not know that arithmetic depends on the environment, from moving any out.
    #[inline(never)]
    fn call<T>(action: impl FnOnce() -> T) -> T {
        action()
    }

    let caller = Restore(Environment::current());
    let wanted = if subnormals == Subnormals::Flushed { Environment::FLUSHING } else { Environment::DEFAULT };
    if !caller.0.has_controls_of(&wanted) {
        wanted.install();
    }
    call(action)
}

/// The MXCSR register. Neither kernels nor the compiler use the x87 unit.
#[cfg(target_arch = "x86_64")]
#[derive(PartialEq)]
struct Environment(u32);

#[cfg(target_arch = "x86_64")]
impl Environment {
    const DEFAULT: Self = Self(0x1f80);
    /// With the bits "flush to zero" and "denormals are zero".
    const FLUSHING: Self = Self(Self::DEFAULT.0 | 1 << 15 | 1 << 6);
    const FLAGS: u32 = 0x3f;

    fn has_controls_of(&self, other: &Self) -> bool {
        self.0 & !Self::FLAGS == other.0
    }

    fn current() -> Self {
        let mut register = 0;
        // SAFETY: this writes four bytes, to `register`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack)) };
        Self(register)
    }

    fn install(&self) {
        // SAFETY: the value is the default, which Rust assumes, the one that the caller had set, or one for a kernel.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const self.0, options(nostack)) };
    }
}

/// The FPCR and FPSR registers.
#[cfg(target_arch = "aarch64")]
#[derive(PartialEq)]
struct Environment {
    control: u64,
    status: u64,
}

#[cfg(target_arch = "aarch64")]
impl Environment {
    const DEFAULT: Self = Self { control: 0, status: 0 };
    const FLUSHING: Self = Self { control: 1 << 24, status: 0 };

    fn has_controls_of(&self, other: &Self) -> bool {
        self.control == other.control
    }

    fn current() -> Self {
        let (control, status);
        // SAFETY: this only reads two registers.
        unsafe { std::arch::asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
        Self { control, status }
    }

    fn install(&self) {
        let Self { control, status } = *self;
        // SAFETY: the values are the defaults, which Rust assumes, those that the caller had set, or those for a kernel.
        unsafe { std::arch::asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack)) };
    }
}
