//! The variables that make an ICD loader list the driver, once, and nothing else.
//!
//! | Loader | A folder in `OCL_ICD_VENDORS` | A library there | A library in `OCL_ICD_FILENAMES` |
//! |---|---|---|---|
//! | Khronos | yes | no | yes |
//! | ocl-icd | yes | yes | in recent versions, besides the other |
//! | PyOpenCL's ocl-icd | yes, besides its own folder | yes | as ocl-icd |

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tempfile::TempDir;

use crate::layout;
use crate::os::{self, LOADER, REGISTRATION};
use crate::probe::{self, Answer};

const VENDORS: &str = "OCL_ICD_VENDORS";
const FILENAMES: &str = "OCL_ICD_FILENAMES";

type Settings<'a> = Vec<(&'static str, &'a Path)>;

/// Gives the folder of vendors, if it has made one.
pub fn point_at(driver: &Path, command: &mut Command) -> Result<Option<TempDir>, String> {
    command.env_remove(FILENAMES);
    let pyopencl = pyopencl_loader_with_drivers(command.get_program());
    if pyopencl.is_none()
        && let Ok(vendors) = folder_of_vendors(driver)
    {
        // Older Khronos loaders put no slash between the folder and a file's name.
        command.env(VENDORS, vendors.path().join(""));
        return Ok(Some(vendors));
    }
    let settings = without_folder(driver, pyopencl.as_deref());
    if settings.iter().any(|&(name, _)| name == FILENAMES) {
        env::join_paths([driver]).map_err(|error| format!("cannot use {}: {error}", driver.display()))?;
    }
    command.envs(settings);
    Ok(None)
}

/// Anyone may read it, since the program may change its user.
fn folder_of_vendors(driver: &Path) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("ferrocl-vendors-").tempdir()?;
    let registration = folder.path().join(REGISTRATION);
    fs::write(&registration, [driver.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
    os::make_public(&registration, false)?;
    os::make_public(folder.path(), true)?;
    Ok(folder)
}

/// The loader of a PyOpenCL that the program may use, if that has drivers beside it, such as our wheel's.
fn pyopencl_loader_with_drivers(program: &OsStr) -> Option<PathBuf> {
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| env::var_os(name).map(PathBuf::from));
    let others = [Path::new(program).ancestors().nth(2).map(PathBuf::from), layout::own_prefix().ok()];
    let has_drivers =
        |folder: &PathBuf| layout::entries(folder).iter().any(|file| file.extension() == Some(OsStr::new("icd")));
    let prefixes = others.into_iter().chain(active).flatten();
    let mut folders = prefixes.flat_map(|prefix| layout::pyopencl_folders(&prefix)).filter(has_drivers);
    folders.find_map(|folder| layout::loader_in(&folder))
}

/// No choice suits every loader, so those at hand are asked.
fn without_folder<'a>(driver: &'a Path, pyopencl: Option<&Path>) -> Settings<'a> {
    let system = Path::new(LOADER);
    let by_list = vec![(VENDORS, Path::new("/dev/null")), (FILENAMES, driver)];
    if pyopencl.is_some_and(|loader| !lists_nothing(loader, &by_list) && !lists_nothing(system, &by_list)) {
        return by_list;
    }
    let mut settings = vec![(VENDORS, driver)];
    if lists_nothing(system, &settings) {
        settings.push((FILENAMES, driver));
    }
    settings
}

fn lists_nothing(loader: &Path, settings: &Settings) -> bool {
    // With the user's settings, the driver would write the run's trace and report.
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let unset = Vec::from_iter(names.filter(|name| name.starts_with("FERROCL_") || name == FILENAMES));
    let environment = unset.iter().map(|name| (name.as_str(), Path::new(""))).chain(settings.iter().copied());
    matches!(probe::ask(loader, &Vec::from_iter(environment)), Ok(Answer::Platforms(names)) if names.is_empty())
}
