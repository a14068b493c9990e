//! Files that are written under another name and then renamed, so that no reader sees part of one.
//!
//! A process that has the old driver mapped keeps it, which would not hold if the file were overwritten.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use tempfile::TempPath;

use crate::os;
use crate::terminal::with_progress;

pub enum Contents {
    Program(PathBuf),
    Library(PathBuf),
    #[cfg(target_os = "linux")]
    Text(String),
}

/// The folder of `DESTDIR`, in which a package's files are gathered under the paths that they will have.
pub struct Root(Option<PathBuf>);

impl Root {
    pub fn from_env() -> Self {
        Self(env::var_os("DESTDIR").filter(|folder| !folder.is_empty()).map(PathBuf::from))
    }

    #[cfg(windows)]
    pub fn is_staging(&self) -> bool {
        self.0.is_some()
    }

    /// Where the file of this absolute path is for now.
    pub fn place(&self, path: &Path) -> PathBuf {
        let Some(root) = &self.0 else { return path.into() };
        root.join(PathBuf::from_iter(path.components().filter(|part| matches!(part, Component::Normal(_)))))
    }

    /// Replaces nothing until everything has been written, and then each file in turn. Gives a line for each.
    pub fn put(&self, files: &[(&PathBuf, Contents)]) -> Result<String, String> {
        let write = |(path, contents): &(&PathBuf, _)| {
            let path = self.place(path);
            stage(&path, contents).map_err(|cause| refusal("write", &path, &cause)).map(|draft| (draft, path))
        };
        let rename = |(draft, path): (TempPath, PathBuf)| match os::replace_file(&draft, &path) {
            Ok(()) => Ok(format!("installed {}\n", path.display())),
            Err(cause) => Err(refusal("write", &path, &cause)),
        };
        let drafts = with_progress("copying", || files.iter().map(write).collect::<Result<Vec<_>, _>>())?;
        drafts.into_iter().map(rename).collect()
    }

    /// Gives a line for each file that was there.
    pub fn remove<'a>(&self, files: impl IntoIterator<Item = &'a PathBuf>) -> Result<String, String> {
        let remove_one = |path: PathBuf| match os::remove_file(&path) {
            Ok(()) => Ok(format!("removed {}\n", path.display())),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(String::new()),
            Err(cause) => Err(refusal("remove", &path, &cause)),
        };
        files.into_iter().map(|path| self.place(path)).map(remove_one).collect()
    }
}

/// Writes the contents beside their destination. The file is removed again unless it has been renamed.
fn stage(destination: &Path, contents: &Contents) -> io::Result<TempPath> {
    let folder = destination.parent().expect("a destination is in a folder");
    create_folder(folder)?;
    if destination.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    // A plain file, since Windows would go on taking one of `tempfile`'s own making for temporary.
    let mut file = tempfile::Builder::new().prefix(".ferrocl-").make_in(folder, |path| File::create_new(path))?;
    os::make_public(file.path(), matches!(contents, Contents::Program(_)))?;
    match contents {
        Contents::Program(path) | Contents::Library(path) => io::copy(&mut File::open(path)?, file.as_file_mut())?,
        #[cfg(target_os = "linux")]
        Contents::Text(text) => io::copy(&mut text.as_bytes(), &mut file)?,
    };
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

/// Every user can enter the folders that this makes.
fn create_folder(folder: &Path) -> io::Result<()> {
    let is_missing = |ancestor: &&Path| !ancestor.as_os_str().is_empty() && !ancestor.exists();
    let missing: Vec<_> = folder.ancestors().take_while(is_missing).collect();
    fs::create_dir_all(folder)?;
    missing.iter().try_for_each(|made| os::make_public(made, true))
}

pub fn refusal(action: &str, path: &Path, cause: &io::Error) -> String {
    let path = path.display();
    match cause.kind() {
        ErrorKind::PermissionDenied => format!("no permission to {action} {path}: {}", os::HOW_TO_GET_PERMISSION),
        _ => format!("cannot {action} {path}: {cause}"),
    }
}
