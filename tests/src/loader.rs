//! The system's ICD loader, opened at run time and pointed at the driver that was built with the tests.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs};

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::os;

/// Calls an OpenCL function by its C name, as in `cl!(clFinish(queue))`. The arguments are as they would be in C.
///
/// `cl!(library => clFinish(queue))` calls into another [`Library`] than the loader.
#[macro_export]
macro_rules! cl {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::cl!($crate::Library::loader() => $name($($argument),*))
    };
    ($library:expr => $name:ident($($argument:expr),* $(,)?)) => {{
        let function = $library.symbol(stringify!($name), |table| table.$name);
        // SAFETY: a test keeps the application's side of the specification, or breaks it in ways the driver must catch.
        #[allow(unsafe_code, clippy::macro_metavars_in_unsafe, clippy::not_unsafe_ptr_arg_deref)]
        let result = unsafe { function($($argument),*) };
        result
    }};
}

/// Cargo puts the library beside test programs, and one folder below other programs.
pub fn driver_path() -> PathBuf {
    let program = env::current_exe().expect("the program has a path");
    let folder = program.parent().expect("the program is in a folder");
    folder.join(if folder.ends_with("deps") { "" } else { "deps" }).join(os::DRIVER)
}

/// Makes the loader see this driver alone, in this process and its children. The first OpenCL call does this itself.
pub fn use_driver() {
    static DONE: OnceLock<()> = OnceLock::new();
    DONE.get_or_init(|| {
        // A folder is the one form that every loader takes.
        let vendors = driver_path().with_file_name("vendors");
        fs::create_dir_all(&vendors).expect("the target folder is writable");
        let entry = tempfile::NamedTempFile::new_in(&vendors).expect("the target folder is writable");
        fs::write(&entry, format!("{}\n", driver_path().display())).expect("the target folder is writable");
        entry.persist(vendors.join("ferrocl.icd")).expect("the target folder is writable");
        // SAFETY: the only C code in a test that reads the environment is the loader, which is opened after this.
        unsafe { env::set_var("OCL_ICD_VENDORS", vendors) };
    });
}

/// A shared library that has the OpenCL API: a loader, or the driver itself.
pub struct Library(libloading::Library);

impl Library {
    pub fn open(path: PathBuf) -> Self {
        // SAFETY: neither a loader nor the driver does harm as it is loaded.
        Self(
            unsafe { libloading::Library::new(&path) }
                .unwrap_or_else(|error| panic!("cannot open {path:?}: {error:?}")),
        )
    }

    pub fn loader() -> &'static Self {
        static LOADER: OnceLock<Library> = OnceLock::new();
        LOADER.get_or_init(|| {
            use_driver();
            Self::open(os::loader(driver_path()))
        })
    }

    /// The function of the given name, with the type that its slot in a dispatch table has.
    pub fn symbol<F: Copy>(&self, name: &str, _slot: fn(&cl_icd_dispatch) -> Option<F>) -> F {
        // SAFETY: `F` is the type of the function pointer that has this name, and `cl!` does not keep it.
        *unsafe { self.0.get(name) }.unwrap_or_else(|_| panic!("the library has no {name:?}"))
    }
}
