//! Programs and their kernels.

use std::fmt;
use std::sync::Arc;

use ferrocl_runtime::{self as runtime, Error, Result, Tier};

use crate::device::Device;

/// A built OpenCL C program. Clones are cheap, and share their native code.
#[derive(Clone)]
pub struct Program {
    inner: runtime::Program,
    log: Arc<str>,
}

impl Program {
    /// Builds OpenCL C source. `options` are those of `clBuildProgram`, such as `-D SIZE=16 -cl-std=CL3.0`.
    ///
    /// # Errors
    ///
    /// If the options or the source are not valid. The error displays as the whole build log.
    pub fn build(device: &Device, source: impl AsRef<[u8]>, options: &str) -> Result<Self> {
        Self::from_build(runtime::Program::build(&device.0, source.as_ref(), options))
    }

    /// Loads what [`binary`](Self::binary) or `CL_PROGRAM_BINARIES` gave, in this release or an earlier one.
    ///
    /// A binary is code: like source, it must come from someone whom you trust before you launch its kernels.
    ///
    /// # Errors
    ///
    /// If the binary is truncated, altered or not FerroCL's, or was built under a profile with other extensions or
    /// features.
    pub fn from_binary(device: &Device, binary: &[u8]) -> Result<Self> {
        Self::from_build(runtime::Program::from_binary(&device.0, binary)?.make_executable(""))
    }

    fn from_build(runtime::Built { program, log }: runtime::Built) -> Result<Self> {
        let inner = program.map_err(|error| Error::new(error.code(), log.trim_end()))?;
        Ok(Self { inner, log: log.into() })
    }

    /// The program in a form to store. It contains the preprocessed source.
    pub fn binary(&self) -> Vec<u8> {
        self.inner.binary().to_vec()
    }

    /// The build's warnings, if it had any.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The kernel of the given name.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.inner.kernel(name).map(Kernel)
    }

    /// All the kernels.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        self.inner.kernels().map(Kernel)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Program").field(&self.kernels().collect::<Vec<_>>()).finish()
    }
}

/// A kernel of a program, which it keeps alive. It holds no arguments, so threads can launch it at the same time.
#[derive(Clone)]
pub struct Kernel(pub(crate) runtime::Kernel);

impl Kernel {
    /// The kernel's name in the source.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The tier that the kernel was last compiled for, which is never [`Tier::Auto`]. `None` until its first launch.
    ///
    /// Equal programs of one device share their code, so a launch of any of them counts.
    pub fn tier(&self) -> Option<Tier> {
        self.0.tier()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
