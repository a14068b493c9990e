//! Keeps an access to an array within a structure inside that array. The rest of the object would hide the fault.

use ferrocl_ir::{BinaryOp, Condition, Type, Value};

use super::monitor::Hook;
use super::site::{Access, SiteKind};
use super::translate::Translator;

impl Translator<'_> {
    /// The access is the instruction in hand, and is made whatever is found here.
    pub fn check_members(&mut self, pointer: Value, access: Access) {
        let source = self.source;
        let description = source.notes.description.as_ref().filter(|_| self.probe.plan.probes.bounds);
        let Some((description, instruction)) = description.zip(self.probe.origin.instruction) else { return };
        let first = description.members.partition_point(|bound| bound.access < instruction);
        for bound in description.members[first..].iter().take_while(|bound| bound.access == instruction) {
            if source.args(instruction).get(bound.operand) != Some(&pointer) || !self.is_translated(bound.start) {
                continue;
            }
            let [address, start] = [pointer, bound.start].map(|original| {
                let copy = self.get(original).value;
                self.probe.bitcast(copy, Type::I64)
            });
            let offset = self.probe.binary(BinaryOp::Sub, address, start);
            let last = self.probe.word(bound.bytes.saturating_sub(access.bytes));
            let is_outside = self.probe.compare(Condition::ULt, last, offset);
            self.probe.when(is_outside, |probe| {
                let site = probe.site(SiteKind::Member { access, name: bound.name.clone(), bytes: bound.bytes });
                probe.notify(Hook::Fault, &[site, offset]);
            });
        }
    }
}
