//! A device, as a front end sees it.

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1_0 = 100,
    V1_1 = 110,
    #[default]
    V1_2 = 120,
    /// With only the features that the device has. A device lists it if those are all of them.
    V2_0 = 200,
    V3_0 = 300,
    V3_1 = 310,
}

/// What the device supports, as the names of the macros that say so.
#[derive(Clone, Copy, Debug)]
pub struct Device<'a> {
    /// That of OpenCL, which is also the newest of OpenCL C.
    pub version: Version,
    /// Such as `cl_khr_fp64`.
    pub extensions: &'a [&'a str],
    /// Such as `__opencl_c_images`.
    pub features: &'a [&'a str],
}

impl Device<'_> {
    /// One with nothing optional.
    pub const MINIMAL: Self = Self { version: Version::V3_0, extensions: &[], features: &[] };

    pub fn has(&self, name: &str) -> bool {
        self.extensions.contains(&name) || self.features.contains(&name)
    }
}
