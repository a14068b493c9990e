//! The ICD loaders that applications here may use, and what keeps one from listing FerroCL.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{PLATFORM, Problem};
use crate::layout;
use crate::os::{self, LOADER, REGISTRATION, VENDORS, quoted};
use crate::probe::{self, Answer};

/// Each replaces the folder of vendors. The first that is set holds.
const OVERRIDES: [&str; 2] = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"];

pub enum Loader {
    System,
    Conda {
        prefix: PathBuf,
    },
    /// The one in PyOpenCL's wheel, which also looks in its own folder.
    PyOpenCl {
        folder: PathBuf,
    },
}

impl Loader {
    pub fn all() -> Result<Vec<Self>, String> {
        let conda = env::var_os("CONDA_PREFIX").map(PathBuf::from).filter(|at| at.join("lib").join(LOADER).exists());
        let wheel = layout::wheel_driver(&layout::own_prefix()?).and_then(|driver| Some(driver.parent()?.into()));
        let others = [conda.map(|prefix| Self::Conda { prefix }), wheel.map(|folder| Self::PyOpenCl { folder })];
        Ok([Self::System].into_iter().chain(others.into_iter().flatten()).collect())
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::System => "the system's loader",
            Self::Conda { .. } => "the conda environment's loader",
            Self::PyOpenCl { .. } => "PyOpenCL's loader",
        }
    }

    /// The platforms that it lists, if FerroCL is among them.
    pub fn examine(&self) -> Result<Result<Vec<String>, Problem>, String> {
        let (name, vendors) = (self.name(), self.vendors());
        Ok(Err(match self.ask()? {
            Answer::Platforms(names) if names.iter().any(|name| name == PLATFORM) => return Ok(Ok(names)),
            Answer::Platforms(_) => self.why_unlisted()?,
            Answer::Unusable(reason) => Problem::new(format!("{name} cannot be used: {reason}"), self.how_to_get_it()),
            Answer::Crashed(signal) => Problem::new(
                format!("{name} crashed while it loaded the drivers, with {signal}"),
                format!("find the driver at fault by naming each file of {} in OCL_ICD_VENDORS", vendors.display()),
            ),
        }))
    }

    fn ask(&self) -> Result<Answer, String> {
        match self {
            Self::System => probe::ask(LOADER.as_ref(), &[]),
            Self::Conda { prefix } => probe::ask(&prefix.join("lib").join(LOADER), &[]),
            Self::PyOpenCl { folder } => match layout::loader_in(folder) {
                Some(library) => probe::ask(&library, &[("PYOPENCL_HOME", &folder.join(".."))]),
                None => Ok(Answer::Unusable(format!("it is not in {}", folder.display()))),
            },
        }
    }

    fn vendors(&self) -> PathBuf {
        match self {
            Self::System => Path::new("/").join(VENDORS),
            Self::Conda { prefix } => prefix.join(VENDORS),
            Self::PyOpenCl { folder } => folder.clone(),
        }
    }

    fn how_to_get_it(&self) -> &'static str {
        match self {
            Self::System => "install one: Debian and Ubuntu have ocl-icd-libopencl1, and Fedora has ocl-icd",
            Self::Conda { .. } => "run `conda install --force-reinstall ocl-icd`",
            Self::PyOpenCl { .. } => "run `pip install pyopencl`",
        }
    }

    fn how_to_register(&self) -> Result<String, String> {
        let own_vendors = layout::own_prefix()?.join(VENDORS);
        Ok(match self {
            Self::System if own_vendors.join(REGISTRATION).exists() && own_vendors != self.vendors() => {
                format!("run `export OCL_ICD_VENDORS={}`", quoted(&own_vendors))
            }
            // The command is seldom on the superuser's path.
            Self::System => format!("run `sudo {} install`", quoted(&layout::own_path()?)),
            Self::Conda { .. } => "run `ferrocl install --prefix \"$CONDA_PREFIX\"`".into(),
            Self::PyOpenCl { .. } => "install FerroCL's wheel again, with `pip install --force-reinstall`".into(),
        })
    }

    fn why_unlisted(&self) -> Result<Problem, String> {
        let (name, vendors) = (self.name(), self.vendors());
        let is_set =
            |variable| Some((variable, PathBuf::from(env::var_os(variable).filter(|value| !value.is_empty())?)));
        let Some((variable, place)) = OVERRIDES.into_iter().find_map(is_set) else {
            let registration = vendors.join(REGISTRATION);
            let absent = || format!("there is no {}", registration.display());
            let fault = fault_in(&registration)?.unwrap_or_else(absent);
            return Ok(Problem::new(format!("{name} does not list FerroCL: {fault}"), self.how_to_register()?));
        };
        let registration = if place.is_dir() { place.join(REGISTRATION) } else { place.clone() };
        let fault = if registration.ends_with(REGISTRATION) { fault_in(&registration)? } else { None };
        Ok(match fault {
            Some(fault) => Problem::new(
                format!("{name} does not list FerroCL: it follows {variable}, and {fault}"),
                format!("run `ferrocl install --prefix` for that folder again, or unset {variable}"),
            ),
            None => Problem::new(
                format!("{name} does not list FerroCL: {variable} sends it to {place:?}, in place of {vendors:?}"),
                format!("unset {variable}, or start the application with `ferrocl run`"),
            ),
        })
    }
}

/// What is wrong with an `.icd` file that has brought no platform, unless there is no such file.
fn fault_in(registration: &Path) -> Result<Option<String>, String> {
    let file = registration.display();
    let library = match os::registered_library(registration) {
        Ok(library) if library.as_os_str().is_empty() => return Ok(Some(format!("{file} is empty"))),
        Ok(library) => library,
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(cause) => return Ok(Some(format!("{file} cannot be read: {cause}"))),
    };
    Ok(Some(match probe::ask(&library, &[])? {
        Answer::Unusable(reason) => format!("{file} is stale: {reason}"),
        Answer::Crashed(signal) => format!("{file} names {library:?}, which crashes with {signal}"),
        Answer::Platforms(_) => format!("{file} names {library:?}, which the loader passes over"),
    }))
}
