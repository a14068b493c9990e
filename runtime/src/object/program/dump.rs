//! The folder that sources are written to. Files are named after their contents, so processes can share it.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::os::{self, OnceBox};

#[derive(Clone, Copy)]
pub(crate) struct Dump<'a>(pub &'a Path);

impl Dump<'_> {
    /// For a tool that needs files where no folder has been named. It outlasts the process, as that tool may.
    pub fn temporary() -> Option<Self> {
        static FOLDER: OnceBox<Option<PathBuf>> = OnceBox::new();
        FOLDER.get_or_init(|| Box::new(os::make_private_folder("ferrocl-sources").ok())).as_deref().map(Dump)
    }

    /// `ending` follows the hash of the contents in the file's name.
    pub fn add(self, contents: &[u8], ending: &str) -> Option<PathBuf> {
        self.add_as(&format!("{}{ending}", digest(contents)), &[contents])
    }

    /// What a call to the compiler was given.
    pub fn add_unit(self, source: &[u8], ending: &str, options: &str) {
        self.add(source, ending);
        self.add_as(&format!("{}-{}.options", digest(source), digest(options.as_bytes())), &[options.as_bytes()]);
    }

    /// The application's work does not depend on the files, so a failure is only told, and that once.
    pub fn add_as(self, name: &str, parts: &[&[u8]]) -> Option<PathBuf> {
        static HAS_FAILED: AtomicBool = AtomicBool::new(false);
        let is_harmless = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
        let path = self.0.join(name.replace(|character| !is_harmless(character), "_"));
        if !path.exists()
            && let Err(cause) = self.write_whole(&path, parts)
        {
            if !HAS_FAILED.swap(true, Ordering::Relaxed) {
                os::print_error(&format!("cannot write {path:?}: {cause}"));
            }
            return None;
        }
        Some(path)
    }

    /// Nobody may see a part of the file.
    fn write_whole(self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        fs::create_dir_all(self.0)?;
        let draft = self.0.join(format!(".draft-{}-{}", os::thread_id(), os::now()));
        let mut file = File::create_new(&draft)?;
        let outcome = parts.iter().try_for_each(|part| file.write_all(part)).and_then(|()| fs::rename(&draft, path));
        outcome.inspect_err(|_| _ = fs::remove_file(&draft))
    }
}

fn digest(contents: &[u8]) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(contents))
}
