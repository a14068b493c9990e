//! The one platform.

use ferrocl_runtime::Version;

use crate::handle::Header;
use crate::prelude::*;
use crate::settings::config;

pub(crate) const NAME: &str = "FerroCL";
pub(crate) const PROFILE: &str = "FULL_PROFILE";

static PLATFORM: Header = Header::new();

pub(crate) fn handle() -> cl_platform_id {
    (&raw const PLATFORM).cast_mut().cast()
}

pub(crate) fn check(platform: cl_platform_id) -> Result<()> {
    ensure!(platform == handle(), InvalidPlatform, "{platform:p} is not FerroCL's platform");
    Ok(())
}

pub(crate) fn set_dispatch_data(platform: cl_platform_id, data: *mut c_void) -> Result<()> {
    check(platform).map(|()| PLATFORM.set_dispatch_data(data))
}

/// The protocol of `clGetPlatformIDs` and `clGetDeviceIDs`.
pub(crate) fn list(
    find: impl FnOnce() -> Result<Vec<*mut c_void>>,
    list: OutList<*mut c_void>,
    count: Out<cl_uint>,
) -> Result<()> {
    list.require_room(1)?;
    ensure!(list.is_wanted() || count.is_wanted(), InvalidValue, "both the list and its count are null");
    let found = find();
    count.set(found.as_ref().map_or(0, Vec::len) as cl_uint);
    list.fill(found?);
    Ok(())
}

pub(crate) fn get_ids(platforms: OutList<cl_platform_id>, count: Out<cl_uint>) -> Result<()> {
    list(|| Ok(vec![handle()]), platforms, count)
}

/// A loader may be led to two copies of the driver, such as the system's and a wheel's. The first one is the platform.
pub(crate) fn is_listed_already() -> bool {
    runtime::is_shadowed_by(env!("CARGO_CRATE_NAME"))
}

/// The platform has the version of its devices.
pub(crate) fn version() -> cl_version {
    let is_3_1 = config().is_ok_and(|config| runtime::limits_of(config).version() >= Version::V3_1);
    make_version(3, is_3_1.into(), 0)
}

pub(crate) fn version_text() -> Answer {
    let (major, minor) = (version_major(version()), version_minor(version()));
    Answer::text(format!("OpenCL {major}.{minor} {NAME} {}", driver_version()))
}

/// The release, with the profile's tag as its build metadata.
pub(crate) fn driver_version() -> String {
    let release = env!("CARGO_PKG_VERSION");
    match config().ok().and_then(|config| runtime::limits_of(config).tag()) {
        Some(tag) => format!("{release}+{tag}"),
        None => release.into(),
    }
}

/// The platform and its devices have the same extensions.
fn extensions() -> impl Iterator<Item = &'static str> {
    runtime::reported_extensions(config().ok().map(runtime::limits_of))
}

fn extension_version(name: &str) -> cl_version {
    match name {
        "cl_ext_buffer_device_address" => make_version(1, 0, 2),
        "cl_intel_subgroups_short" => make_version(1, 1, 0),
        "cl_intel_unified_shared_memory" => make_version(1, 2, 0),
        "cl_khr_command_buffer" => make_version(0, 9, 8),
        "cl_khr_command_buffer_mutable_dispatch" => make_version(0, 9, 5),
        "cl_khr_icd" | "cl_khr_integer_dot_product" => make_version(2, 0, 0),
        _ => make_version(1, 0, 0),
    }
}

pub(crate) fn extension_names() -> Answer {
    Answer::text(extensions().collect::<Vec<_>>().join(" "))
}

pub(crate) fn extension_versions() -> Answer {
    Answer::names_and_versions(extensions().map(|name| (name, extension_version(name))))
}

pub(crate) fn info(platform: cl_platform_id, name: cl_platform_info) -> Result<Answer> {
    check(platform)?;
    Ok(match name {
        CL_PLATFORM_PROFILE => Answer::text(PROFILE),
        CL_PLATFORM_VERSION => version_text(),
        CL_PLATFORM_NUMERIC_VERSION => Answer::uint(version()),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => Answer::text(NAME),
        CL_PLATFORM_EXTENSIONS => extension_names(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => extension_versions(),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => Answer::ulong(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => Answer::text("FERRO"),
        _ => return Err(unknown_query(name)),
    })
}
