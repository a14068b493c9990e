//! The ICD loader of Windows, and what keeps it from listing FerroCL.

use super::{PLATFORM, Problem};
use crate::layout;
use crate::os::LOADER;
use crate::os::registry::{self, Entry, KEY};
use crate::probe::{self, Answer};

pub struct Loader;

impl Loader {
    pub fn all() -> Result<Vec<Self>, String> {
        Ok(vec![Self])
    }

    pub fn name(&self) -> &'static str {
        "the system's loader"
    }

    /// The platforms that it lists, if FerroCL is among them.
    pub fn examine(&self) -> Result<Result<Vec<String>, Problem>, String> {
        let name = self.name();
        Ok(Err(match probe::ask(LOADER.as_ref(), &[])? {
            Answer::Platforms(names) if names.iter().any(|name| name == PLATFORM) => return Ok(Ok(names)),
            Answer::Platforms(_) => Problem::new(
                format!("{name} does not list FerroCL: {}", fault_in_registry()?),
                format!("run `\"{}\" install` as an administrator", layout::own_path()?.display()),
            ),
            Answer::Unusable(reason) => Problem::new(
                format!("{name}, {LOADER}, cannot be used: {reason}"),
                "install one from Khronos's OpenCL SDK, or start the application with `ferrocl run`",
            ),
            Answer::Crashed(status) => Problem::new(
                format!("{name} crashed while it loaded the drivers, with {status}"),
                "find the driver at fault by setting OCL_ICD_ENABLE_TRACE=1",
            ),
        }))
    }
}

fn fault_in_registry() -> Result<String, String> {
    let Some(Entry { library, is_enabled }) = registry::entries().into_iter().max_by_key(|it| it.is_enabled) else {
        return Ok(format!("{KEY} has no value for it"));
    };
    if !is_enabled {
        return Ok(format!("{KEY} disables {library}"));
    }
    Ok(match probe::ask(library.as_ref(), &[])? {
        Answer::Unusable(reason) => format!("{KEY} is stale: {library}: {reason}"),
        Answer::Crashed(status) => format!("{KEY} names {library}, which crashes with {status}"),
        Answer::Platforms(_) => format!("{KEY} names {library}, which the loader passes over"),
    })
}
