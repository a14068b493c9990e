//! Files that are written under another name and then renamed, so that no reader sees part of one.
//!
//! A process that has the old driver mapped keeps it, which would not hold if the file were overwritten.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

const PROGRAM_MODE: u32 = 0o755;
const DATA_MODE: u32 = 0o644;

pub enum Contents {
    Program(PathBuf),
    Library(PathBuf),
    Text(Vec<u8>),
}

/// Writes the contents beside their destination. The file is removed again unless it is persisted.
pub fn stage(destination: &Path, contents: &Contents) -> io::Result<TempPath> {
    let folder = destination.parent().expect("a destination is in a folder");
    create_folder(folder)?;
    if destination.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    let mut file = tempfile::Builder::new().prefix(".ferrocl-").tempfile_in(folder)?;
    match contents {
        Contents::Program(path) | Contents::Library(path) => io::copy(&mut File::open(path)?, file.as_file_mut())?,
        Contents::Text(text) => io::copy(&mut text.as_slice(), &mut file)?,
    };
    let mode = if matches!(contents, Contents::Program(_)) { PROGRAM_MODE } else { DATA_MODE };
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

/// Every user can enter the folders that this makes, whatever the umask.
fn create_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|ancestor| !ancestor.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.iter().try_for_each(|made| fs::set_permissions(made, Permissions::from_mode(PROGRAM_MODE)))
}
