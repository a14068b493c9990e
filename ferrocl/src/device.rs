//! Devices.

use std::fmt;

use ferrocl_runtime::{self as runtime, Config};

/// The processors of this machine, with a pool of threads that starts on first use. Clones share the pool.
#[derive(Clone)]
pub struct Device(pub(crate) runtime::Device);

impl Device {
    /// A device with the given settings. It reads no environment variable: for that, pass [`Config::from_env`].
    pub fn new(config: Config) -> Self {
        Self(runtime::Device::new(config))
    }

    /// As many devices as [`Config::devices`] says, up to 64. They share one pool of threads and one global memory.
    pub fn all(config: Config) -> Vec<Self> {
        runtime::Device::new(config).with_siblings().map(Self).collect()
    }

    /// The settings that the device was made with.
    pub fn config(&self) -> &Config {
        self.0.config()
    }

    /// A name for people to read, which includes the processor's model.
    pub fn name(&self) -> String {
        self.0.name()
    }

    /// How many threads work on a launch.
    pub fn compute_units(&self) -> usize {
        self.0.compute_units()
    }

    /// How many bytes all buffers together may take. One buffer may take half of that, unless the profile says
    /// otherwise.
    pub fn memory_size(&self) -> usize {
        self.0.global_memory_size()
    }

    /// The OpenCL extensions that kernels can use.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.0.limits().extensions.iter().map(String::as_str)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Device").field(self.config()).finish()
    }
}
