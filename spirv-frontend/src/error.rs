//! Why a module is refused.

use ferrocl_builtins::Limit;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! error {
    ($($message:tt)+) => { $crate::Error(format!($($message)+)) };
}

macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::error::error!($($message)+)) };
}

macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {{
        let holds: bool = $holds;
        if !holds {
            $crate::error::bail!($($message)+);
        }
    }};
}

pub(crate) use {bail, ensure, error};

pub fn bound(limit: Limit, amount: impl TryInto<usize>) -> Result<()> {
    ensure!(limit.allows(amount), "{limit}");
    Ok(())
}

/// A running total that a limit bounds.
pub struct Budget {
    limit: Limit,
    spent: u64,
}

impl Budget {
    pub fn new(limit: Limit) -> Self {
        Self { limit, spent: 0 }
    }

    pub fn spend(&mut self, amount: u64) -> Result<()> {
        self.spent = self.spent.saturating_add(amount);
        bound(self.limit, self.spent)
    }
}
