//! An installation on Linux: a prefix such as `/usr/local`, and an `.icd` file.

use std::path::{Path, PathBuf};

use super::staging::{Contents, Root};
use crate::layout;
use crate::os::{self, DRIVER, REGISTRATION, VENDORS, quoted};

const SYSTEM_PREFIX: &str = "/usr/local";
const ARCHIVE: &str = "libferrocl_icd.a";

/// Where each file goes.
pub struct Destinations {
    pub prefix: PathBuf,
    is_system_wide: bool,
    command: PathBuf,
    driver: PathBuf,
    archive: PathBuf,
    shared_package: PathBuf,
    static_package: PathBuf,
    vendors: PathBuf,
    registration: PathBuf,
}

impl Destinations {
    pub fn new(prefix: Option<PathBuf>) -> Result<Self, String> {
        let vendors = prefix.as_deref().unwrap_or(Path::new("/")).join(VENDORS);
        let (is_system_wide, prefix) = (prefix.is_none(), prefix.unwrap_or_else(|| SYSTEM_PREFIX.into()));
        Ok(Self {
            is_system_wide,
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
    fn own_command(&self, root: &Root) -> Option<&PathBuf> {
        layout::wheel_driver(&root.place(&self.prefix)).is_none().then_some(&self.command)
    }

    /// Gives a line for each change.
    pub fn install(&self, root: &Root) -> Result<String, String> {
        let (command, driver) = (layout::own_path()?, layout::find_driver()?);
        let archive = Some(driver.with_file_name(ARCHIVE)).filter(|archive| archive.exists());
        let has_archive = archive.is_some();

        let mut files = vec![
            (&self.driver, Contents::Library(driver)),
            (&self.shared_package, package_file(include_str!("shared.pc"))),
        ];
        files.extend(self.own_command(root).map(|destination| (destination, Contents::Program(command))));
        if let Some(archive) = archive {
            files.push((&self.archive, Contents::Library(archive)));
            files.push((&self.static_package, package_file(include_str!("static.pc"))));
        }
        // Last, so that a loader is never led to a driver that is not there yet.
        files.push((&self.registration, Contents::Text(format!("{}\n", self.driver.display()))));

        let mut report = root.put(&files)?;
        if !has_archive {
            // One that is there belongs to another version.
            report += &root.remove([&self.static_package, &self.archive])?;
        }
        if !self.is_system_wide && !self.prefix.join("conda-meta").is_dir() {
            report += &format!("Applications find it after: export OCL_ICD_VENDORS={}\n", quoted(&self.vendors));
        }
        Ok(report)
    }

    /// Gives a line for each change.
    pub fn uninstall(&self, root: &Root) -> Result<String, String> {
        // One that names another copy of the driver, such as the Debian package's, is not ours to remove.
        let real = |library: &Path| root.place(library).canonicalize().ok();
        let names_another = |library: PathBuf| real(&library).is_some_and(|it| Some(it) != real(&self.driver));
        let is_ours = !os::registered_library(&root.place(&self.registration)).is_ok_and(names_another);
        let libraries = [&self.static_package, &self.shared_package, &self.archive, &self.driver];
        root.remove(is_ours.then_some(&self.registration).into_iter().chain(libraries).chain(self.own_command(root)))
    }
}

fn package_file(template: &str) -> Contents {
    Contents::Text(template.replace("@VERSION@", env!("CARGO_PKG_VERSION")))
}
