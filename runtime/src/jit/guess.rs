//! Whether a launch will be long, going only by its kernel's text and its size.

use ferrocl_codegen::Footprint;

/// The fastest tier's compile time in nanoseconds: a fixed part, and a part for each instruction.
const COMPILE_BASE: u64 = 400_000;
const COMPILE_PER_INSTRUCTION: u64 = 3_000;
/// What counts of that where the kernel's work is certain. The next launches, which most kernels have, pay the rest.
const FIRST_SHARE_PER_INSTRUCTION: u64 = 750;
/// Instructions of unoptimised IR that the quick tier gets through in a nanosecond.
const INSTRUCTIONS_PER_NANOSECOND: u64 = 8;
/// How often a kernel runs each instruction, by the depth of its loops.
const TRIPS: [u64; 3] = [1, 8, 256];
const BYTES_PER_NANOSECOND: u64 = 1;
const FEW_GROUPS: u64 = 4;

/// One thread's part of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub work_items: u64,
    pub groups: u64,
    pub buffer_bytes: u64,
}

impl Share {
    /// A work-group cannot change its code, so with this few a launch cannot move up in time.
    pub(super) fn is_stuck_with_its_code(self) -> bool {
        self.groups <= FEW_GROUPS
    }

    /// Whether its time on the quick tier would pay for compiling the fastest.
    pub(super) fn looks_long(self, footprint: &Footprint) -> bool {
        let depth = u64::from(footprint.loop_depth);
        let straight = footprint.instructions.saturating_mul(self.work_items) / INSTRUCTIONS_PER_NANOSECOND;
        let looping = straight.saturating_mul(TRIPS[depth.min(2) as usize]);
        // Loops are likely to go through the buffers, and the nested ones of a few groups more than once.
        let walked = self.buffer_bytes.saturating_mul(if self.is_stuck_with_its_code() { depth } else { depth.min(1) });
        let price = |each: u64| COMPILE_BASE.saturating_add(footprint.instructions.saturating_mul(each));
        straight > price(FIRST_SHARE_PER_INSTRUCTION)
            || looping.max(walked / BYTES_PER_NANOSECOND) > price(COMPILE_PER_INSTRUCTION)
    }
}
