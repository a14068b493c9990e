//! `ferrocl install` and `uninstall`: FerroCL's files in a prefix, and the `.icd` file that leads a loader to them.

mod staging;

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use crate::Failure;
use crate::layout::{self, ARCHIVE, DRIVER, REGISTRATION, VENDORS};
use crate::terminal::{print, quoted, with_progress};
use staging::{Contents, stage};

const SYSTEM_PREFIX: &str = "/usr/local";

#[derive(clap::Args)]
pub struct Options {
    /// A folder or conda environment to use in place of /usr/local and /etc
    #[arg(long, value_name = "FOLDER")]
    prefix: Option<PathBuf>,
}

/// Where each file goes.
struct Destinations {
    prefix: PathBuf,
    command: PathBuf,
    driver: PathBuf,
    archive: PathBuf,
    shared_package: PathBuf,
    static_package: PathBuf,
    vendors: PathBuf,
    registration: PathBuf,
}

impl Destinations {
    fn new(options: &Options) -> Result<Self, String> {
        let (prefix, vendors) = match &options.prefix {
            None => (PathBuf::from(SYSTEM_PREFIX), Path::new("/").join(VENDORS)),
            Some(given) => {
                let prefix = resolve(given).map_err(|cause| format!("--prefix is {given:?}: {cause}"))?;
                if prefix.to_str().is_none_or(|text| text.contains('\n')) {
                    return Err(format!("--prefix is {given:?}: an .icd file needs UTF-8 with no line break"));
                }
                (prefix.clone(), prefix.join(VENDORS))
            }
        };
        Ok(Self {
            command: prefix.join("bin/ferrocl"),
            driver: prefix.join("lib").join(DRIVER),
            archive: prefix.join("lib").join(ARCHIVE),
            shared_package: prefix.join("lib/pkgconfig/ferrocl.pc"),
            static_package: prefix.join("lib/pkgconfig/ferrocl-static.pc"),
            registration: vendors.join(REGISTRATION),
            prefix,
            vendors,
        })
    }

    /// The command in a Python environment that has the wheel is pip's to replace or remove.
    fn own_command(&self) -> Option<&PathBuf> {
        layout::wheel_driver(&self.prefix).is_none().then_some(&self.command)
    }
}

/// An absolute path that does not depend on a folder which it only passes through, as in `build/../prefix`.
fn resolve(folder: &Path) -> io::Result<PathBuf> {
    let folder = path::absolute(folder)?;
    match folder.ancestors().find(|ancestor| ancestor.ends_with("..")) {
        Some(detour) => Ok(detour.canonicalize()?.join(folder.strip_prefix(detour).expect("it is an ancestor"))),
        None => Ok(folder),
    }
}

pub fn install(options: &Options) -> Result<(), Failure> {
    let to = Destinations::new(options)?;
    let (command, driver) = (layout::own_path()?, layout::find_driver()?);
    let archive = Some(driver.with_file_name(ARCHIVE)).filter(|archive| archive.exists());
    let has_archive = archive.is_some();

    let mut files =
        vec![(&to.driver, Contents::Library(driver)), (&to.shared_package, package_file(include_str!("shared.pc")))];
    files.extend(to.own_command().map(|destination| (destination, Contents::Program(command))));
    if let Some(archive) = archive {
        files.push((&to.archive, Contents::Library(archive)));
        files.push((&to.static_package, package_file(include_str!("static.pc"))));
    }
    // Last, so that a loader is never led to a driver that is not there yet.
    files.push((&to.registration, Contents::Text([to.driver.as_os_str().as_bytes(), b"\n"].concat())));

    // Nothing is replaced until everything has been written.
    let write =
        |(path, contents): &(&PathBuf, _)| stage(path, contents).map_err(|cause| refusal("write", path, &cause));
    let staged = with_progress("copying", || files.iter().map(write).collect::<Result<Vec<_>, _>>())?;
    let mut report = String::new();
    for (file, (path, _)) in staged.into_iter().zip(&files) {
        file.persist(path).map_err(|cause| refusal("write", path, &cause.error))?;
        report += &format!("installed {}\n", path.display());
    }
    if !has_archive {
        // One that is there belongs to another version.
        report += &remove([&to.static_package, &to.archive])?;
    }

    let is_conda = to.prefix.join("conda-meta").is_dir();
    if options.prefix.is_some() && !is_conda {
        report += &format!("Applications find it after: export OCL_ICD_VENDORS={}\n", quoted(&to.vendors));
    }
    Ok(print(&report)?)
}

pub fn uninstall(options: &Options) -> Result<(), Failure> {
    let to = Destinations::new(options)?;
    // One that names another copy of the driver, such as the Debian package's, is not ours to remove.
    let names_another =
        |library: PathBuf| library.exists() && library.canonicalize().ok() != to.driver.canonicalize().ok();
    let registration = Some(&to.registration).filter(|file| !layout::registered_library(file).is_ok_and(names_another));
    let libraries = [&to.static_package, &to.shared_package, &to.archive, &to.driver];
    let report = remove(registration.into_iter().chain(libraries).chain(to.own_command()))?;
    if report.is_empty() {
        return Ok(print(&format!("nothing is installed in {}\n", to.prefix.display()))?);
    }
    Ok(print(&report)?)
}

fn package_file(template: &str) -> Contents {
    Contents::Text(template.replace("@VERSION@", env!("CARGO_PKG_VERSION")).into())
}

/// Returns a line for each file that was there.
fn remove<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Result<String, String> {
    let remove_one = |path: &PathBuf| match fs::remove_file(path) {
        Ok(()) => Ok(format!("removed {}\n", path.display())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(cause) => Err(refusal("remove", path, &cause)),
    };
    files.into_iter().map(remove_one).collect()
}

fn refusal(action: &str, path: &Path, cause: &io::Error) -> String {
    let path = path.display();
    match cause.kind() {
        ErrorKind::PermissionDenied => format!("no permission to {action} {path}: use sudo, or another --prefix"),
        _ => format!("cannot {action} {path}: {cause}"),
    }
}
