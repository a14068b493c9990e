//! The settings of this process.

use ferrocl_runtime::{self as runtime, Config, OnceBox, Result};

/// Reads the environment once. A bad setting is printed whatever the others say, since it leaves us with no device.
pub(crate) fn config() -> Result<&'static Config> {
    static CONFIG: OnceBox<Result<Config>> = OnceBox::new();
    let is_first = CONFIG.get().is_none() && CONFIG.set(Box::new(Config::from_env())).is_ok();
    let config = CONFIG.get().expect("some thread has set it");
    if is_first && let Err(error) = config {
        runtime::print_error(&error.to_string());
    }
    config.as_ref().map_err(Clone::clone)
}
