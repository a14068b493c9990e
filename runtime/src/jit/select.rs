//! The code that a launch starts with. It waits for the fastest tier only where that is the quicker way to its end.

use std::sync::Arc;

use ferrocl_codegen::{self as codegen, Argument, Variant};

use super::Share;
use super::upgrade::{Upgrade, is_worth_waiting};
use crate::config::{Config, Tier};
use crate::error::Result;
use crate::object::{Kernel, Plans};

/// A kernel with more instructions gets plain quick code, as unrolling could make its compile several times as long.
const LARGEST_LIGHT: u64 = 64_000;

pub(crate) struct Selection {
    pub plans: Arc<Plans>,
    /// What to move up to, if the launch could have better code.
    pub upgrade: Option<Upgrade>,
}

impl Kernel {
    /// `group_time` says what one of the launch's groups has been measured to take on some code, and `specialise` gives
    /// its own variant on a tier.
    pub(crate) fn select(
        &self,
        share: Share,
        group_time: impl Fn(&Plans) -> Option<u64>,
        specialise: impl Fn(codegen::Tier) -> Variant,
    ) -> Result<Selection> {
        let Config { tier, shuffle, .. } = *self.program.device().config();
        let fastest = specialise(self.backend_tier(tier));
        // Tiers order the work-items of a group differently, so on a shuffled device timing must not choose among them.
        if tier != Tier::Auto || shuffle.is_some() || self.program.is_debugged() {
            return Ok(Selection { plans: self.code(&fastest)?, upgrade: None });
        }
        let known = self.variants().count();
        if self.find(&fastest).is_none() {
            if let Some(plans) = self.stand_in(&fastest) {
                return Ok(Selection { plans: plans.clone(), upgrade: Some(Upgrade::new(self, fastest, known)) });
            }
            let plain = specialise(codegen::Tier::Quick);
            let light = self.light_variant(&plain, &fastest);
            if !self.should_wait(share, group_time, light.as_ref().unwrap_or(&plain)) {
                let plans = light.and_then(|light| self.code(&light).ok()).map_or_else(|| self.code(&plain), Ok)?;
                return Ok(Selection { plans, upgrade: Some(Upgrade::new(self, fastest, known)) });
            }
            // A kernel whose launches have differed will meet yet others, which should not have to wait again.
            let common = self.siblings(&fastest).fold(fastest.clone(), |common, other| common.meet(&other.variant));
            if common != fastest
                && let Ok(plans) = self.code(&common)
            {
                return Ok(Selection { plans, upgrade: Some(Upgrade::new(self, fastest, known)) });
            }
        }
        let on_quick = |cause| {
            self.code(&specialise(codegen::Tier::Quick)).inspect(|_| self.warn_of_slower_tier(Tier::Quick, &cause))
        };
        Ok(Selection { plans: self.code(&fastest).or_else(on_quick)?, upgrade: None })
    }

    /// The `int`s that a launch's fast code may take for constants. Like trials, that is only for the `auto` tier.
    pub(crate) fn steady_ints<'a>(
        &self,
        bound: &'a [Argument],
    ) -> impl Iterator<Item = (usize, u32)> + Clone + use<'a> {
        let device = self.device();
        let adapts = device.config().tier == Tier::Auto && !device.is_shuffled() && device.hooks().sanitizer.is_none();
        let footprint = &self.entry().footprint;
        self.variants().steady_ints.among(footprint.ints(if adapts { bound } else { &[] }), footprint.instructions)
    }

    /// Nested loops get a few more passes. That is only for the kernel's first quick code, so that launches with other
    /// buffers cost one more compile at most.
    fn light_variant(&self, plain: &Variant, fastest: &Variant) -> Option<Variant> {
        let footprint = &self.entry().footprint;
        if footprint.loop_depth < 2 || footprint.instructions > LARGEST_LIGHT || self.device().is_watched() {
            return None;
        }
        let light = plain.lightly_optimised(fastest);
        let Some(first) = self.siblings(&light).next() else { return Some(light) };
        (first.code.is_ok() && first.variant.serves(&light)).then(|| first.variant.clone())
    }

    /// For a launch that has no fast code.
    fn should_wait(&self, share: Share, group_time: impl Fn(&Plans) -> Option<u64>, quick: &Variant) -> bool {
        let looks_long = || share.looks_long(&self.entry().footprint);
        // Making quick code first would take a good part of the time that the fastest does.
        let Some(Ok(plans)) = self.find(quick).map(|compiled| &compiled.code) else { return looks_long() };
        match group_time(plans) {
            Some(time) => is_worth_waiting(plans, time),
            None => share.is_stuck_with_its_code() && looks_long(),
        }
    }

    /// Fast code that is right for a variant, though it assumes less. That which suits its shape comes first.
    pub(super) fn stand_in(&self, variant: &Variant) -> Option<&Arc<Plans>> {
        let right = self.siblings(variant).filter(|compiled| compiled.variant.meet(variant) == compiled.variant);
        let made = right.filter_map(|compiled| Some((compiled.variant.serves(variant), compiled.code.as_ref().ok()?)));
        made.min_by_key(|&(suits, _)| !suits).map(|(_, plans)| plans)
    }
}
