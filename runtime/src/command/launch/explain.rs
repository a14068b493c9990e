//! What a large launch of a kernel would be compiled to.

use ferrocl_codegen::{self as codegen, Explanation, Length, Variant};
use ferrocl_ir::Span;

use super::NdRange;
use super::setup::Grouping;
use crate::error::{Result, error};
use crate::object::Kernel;

/// The launch has this many work-groups along its first dimension, and along any other that its groups have.
const GROUPS: usize = 1024;
const TYPICAL_LOCAL_SIZE: [usize; 3] = [256, 1, 1];
static TYPICAL_ROW: [u8; 4] = 1024u32.to_le_bytes();

impl Kernel {
    /// The compiler runs on the caller's stack. `ir_after` names a pass whose results are to be kept.
    pub fn explain(&self, local: Option<[usize; 3]>, ir_after: Option<&str>) -> Result<Explanation> {
        let device = self.program.device();
        let typical = TYPICAL_LOCAL_SIZE.map(|size| size.min(self.max_work_group_size()));
        let local = local.or(self.implied_local_size()).unwrap_or(typical);
        let global = std::array::from_fn(|axis| {
            local[axis].saturating_mul(if axis == 0 || local[axis] > 1 { GROUPS } else { 1 })
        });
        let range = NdRange { dimensions: 3, offset: [0; 3], global, local: Some(local) };
        self.check_local_size(&range, local)?;
        let (tier, mut arguments) =
            (self.backend_tier(device.config().tier), codegen::Argument::typical(self.signature()));
        let cuts = self.cuts();
        for &length in cuts.lengths.iter().chain(&cuts.bound) {
            if let Length::Argument(position) = length {
                arguments[position] = codegen::Argument::Bytes(&TYPICAL_ROW);
            }
        }
        let Grouping { range, reshape, .. } = self.grouping(device, &range, Some(local), &arguments)?;
        let variant = Variant::new(tier, &self.entry().footprint, &range, &arguments).reshaped(reshape.unzip().0);
        codegen::explain(
            self.program.module(),
            self.signature(),
            &variant,
            device.cpu(),
            device.config().plan.forced(),
            ir_after,
        )
        .map_err(|cause| error!(OutOfResources, "kernel `{}` cannot be compiled: {cause}", self.name()))
    }

    /// The names of the files that an explanation's places refer to.
    pub fn source_files(&self) -> &[String] {
        &self.program.module().files
    }

    /// The text of the line at such a place, from its start.
    pub fn source_line(&self, place: Span) -> Option<String> {
        self.program.excerpt(Span { column: 0, ..place }).map(|excerpt| excerpt.text)
    }
}
