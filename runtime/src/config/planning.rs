//! The setting for how a kernel's work-items are put side by side.

use std::fmt;
use std::str::FromStr;

use ferrocl_codegen::Plan;

use crate::error::{Error, Result, error};

/// How the plans of hot kernels are chosen. A kernel that is free of races gives the same bits under every plan.
///
/// It is parsed from `auto`, which is the default, from `each`, or from a plan as `ferrocl explain` prints it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Planning(pub(crate) PlanChoice);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PlanChoice {
    #[default]
    Auto,
    /// Work-groups take all the plans of the short list in turn.
    Each,
    Forced(Plan),
}

impl Planning {
    pub(crate) fn forced(self) -> Option<Plan> {
        if let PlanChoice::Forced(plan) = self.0 { Some(plan) } else { None }
    }
}

impl FromStr for Planning {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self(match text {
            "auto" => PlanChoice::Auto,
            "each" => PlanChoice::Each,
            _ => PlanChoice::Forced(
                text.parse().map_err(|cause| error!(InvalidValue, "expected auto, each or a plan: {cause}"))?,
            ),
        }))
    }
}

impl fmt::Display for Planning {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            PlanChoice::Auto => formatter.write_str("auto"),
            PlanChoice::Each => formatter.write_str("each"),
            PlanChoice::Forced(plan) => plan.fmt(formatter),
        }
    }
}
