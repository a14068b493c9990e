//! Decides how many work-items share a bundle.

use std::fmt;

use ferrocl_ir::Function;

use crate::abi::Variant;
use crate::analysis::spin::may_spin;
use crate::error::Error;
use crate::optimise::{Runner, SCALARISE};
use crate::target::Registers;
use crate::vectorise::width;

/// Why a kernel runs one work-item at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unbundled {
    Tier,
    TooLarge,
    MayWait,
    WideVectors,
    Slower,
}

impl fmt::Display for Unbundled {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tier => "this tier does not vectorise",
            Self::TooLarge => "the kernel is too large to inline completely",
            Self::MayWait => "a loop depends on an atomic or volatile read, and could hang in lockstep",
            Self::WideVectors => "the kernel's own vectors fill the registers",
            Self::Slower => "gathers, atomics or idle lanes would cost more than vectors save",
        })
    }
}

/// What rules bundles out, before any cost is weighed.
pub fn obstacle(item: &Function, variant: &Variant, is_flat: bool, registers: Registers) -> Option<Unbundled> {
    match () {
        () if variant.sub_groups.is_some() => None,
        () if !variant.is_hot() => Some(Unbundled::Tier),
        () if !is_flat => Some(Unbundled::TooLarge),
        () if may_spin(item) => Some(Unbundled::MayWait),
        () => width::has_wide_vectors(item, registers).then_some(Unbundled::WideVectors),
    }
}

/// Also leaves the kernel with its own vectors split or whole, to suit the width.
pub fn choose(item: &mut Function, variant: &Variant, registers: Registers, passes: Runner) -> Result<u16, Error> {
    passes.make_room(item.values.len())?;
    let mut split = item.clone();
    passes.run(&mut split, &[SCALARISE])?;
    let width =
        variant.sub_groups.map_or_else(|| width::choose(&split, variant, registers, passes.facts), |it| it.size);
    if width > 1 {
        *item = split;
    }
    Ok(width)
}
