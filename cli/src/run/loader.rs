//! The variables that make an ICD loader list the driver, and nothing else.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::layout::LOADER;
use crate::probe::{self, Answer};

/// ocl-icd takes a library here, in place of its folder of vendors. The Khronos loader then finds no vendors.
const VENDORS: &str = "OCL_ICD_VENDORS";
/// The Khronos loader needs this. Recent versions of ocl-icd read it too, and would list the driver twice.
const FILENAMES: &str = "OCL_ICD_FILENAMES";

pub fn point_at(driver: &Path, command: &mut Command) -> Result<(), String> {
    command.env(VENDORS, driver).env_remove(FILENAMES);
    if needs_filenames(driver) {
        let list = env::join_paths([driver]).map_err(|error| format!("cannot use {}: {error}", driver.display()))?;
        command.env(FILENAMES, list);
    }
    Ok(())
}

fn needs_filenames(driver: &Path) -> bool {
    // With the user's settings, the driver would write the run's trace and report.
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let unset = Vec::from_iter(names.filter(|name| name.starts_with("FERROCL_") || name == FILENAMES));
    let environment = unset.iter().map(|name| (name.as_str(), Path::new(""))).chain([(VENDORS, driver)]);
    let answer = probe::ask(LOADER.as_ref(), &Vec::from_iter(environment));
    matches!(answer, Ok(Answer::Platforms(names)) if names.is_empty())
}
