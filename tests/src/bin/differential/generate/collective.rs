//! Sub-group and work-group functions.
//!
//! Lanes that leave a loop on different trips may or may not be together on their way out, and a jump whose condition
//! turns out to be constant moves code onto that way. So no sub-group function comes before a jump out of a loop,
//! unless all the lanes that are still in the loop reach it.

use super::random::Random;
use super::{Generator, Type};
use crate::draft::sealed;

#[derive(Clone, Copy)]
pub(super) struct SubGroups {
    required_size: Option<usize>,
    /// Whether the program's loops have `break` and `return`. Otherwise they have `continue`.
    pub leave_loops: bool,
}

impl SubGroups {
    pub fn draw(random: &mut Random) -> Self {
        Self {
            required_size: random.percent(60).then(|| random.pick(&[4, 4, 8, 8, 32, 64])),
            leave_loops: random.percent(50),
        }
    }

    pub fn attribute(self) -> String {
        self.required_size.map_or(String::new(), |size| format!("__attribute__((intel_reqd_sub_group_size({size}))) "))
    }
}

const SCANS: [&str; 3] = ["reduce", "scan_inclusive", "scan_exclusive"];

impl Generator {
    /// Gives a construct within a loop either the jumps that leave it or the sub-group functions.
    pub(super) fn arrange_meetings(&mut self) {
        if self.features.sub_groups.is_some_and(|sub_groups| sub_groups.leave_loops) && self.scope.loops > 0 {
            match self.random.percent(50) {
                true => self.scope.jumps.clear(),
                false => self.scope.scattered = true,
            }
        }
    }

    fn observed(&mut self, ty: Type, call: &str) -> String {
        let name = self.name("together");
        sealed(&format!("{ty} {name} = {call};\n{}", self.observe(&name, ty)))
    }

    pub(super) fn sub_group_function(&mut self, (): ()) -> Option<String> {
        self.features.sub_groups.filter(|_| !self.scope.scattered)?;
        let ty = self.scalar_type();
        let (value, condition) = (format!("({ty})({})", self.value(ty)), self.condition(0));
        let operations = ["add", "mul", "min", "max", "and", "or", "xor"];
        let operation = self.random.pick(&operations[..if ty.is_float() { 4 } else { 7 }]);
        let (ty, call) = match self.random.below(10) {
            0..=2 => (ty, format!("sub_group_non_uniform_{}_{operation}({value})", self.random.pick(&SCANS))),
            3 => (ty, format!("sub_group_clustered_reduce_{operation}({value}, {})", 1 << self.random.below(3))),
            4 | 5 => {
                let name = self.random.pick(&["shuffle", "shuffle_xor", "shuffle_up", "shuffle_down", "rotate"]);
                (ty, format!("sub_group_{name}({value}, {})", self.index(8)))
            }
            6 => {
                let ty = self.any_type();
                (ty, format!("sub_group_broadcast_first(({ty})({}))", self.value(ty)))
            }
            7 => (Type::UINT.with_lanes(2), format!("sub_group_ballot({condition}).xy")),
            8 => (Type::INT, format!("sub_group_non_uniform_{}({condition})", self.random.pick(&["any", "all"]))),
            _ => {
                let questions = ["get_sub_group_id", "get_sub_group_size", "get_num_sub_groups", "sub_group_elect"];
                (Type::UINT, format!("{}()", self.random.pick(&questions)))
            }
        };
        // A result that is kept can steer later branches.
        let kept = self.random.find(&self.scope.variables, |place| place.ty == ty && place.writable && !place.uniform);
        Some(match kept.filter(|_| self.random.percent(40)) {
            Some(place) => sealed(&format!("{} = {call};", self.element(&place))),
            None => self.observed(ty, &call),
        })
    }

    pub(super) fn work_group_function(&mut self, (): ()) -> Option<String> {
        (self.features.work_group_functions && self.may_wait()).then_some(())?;
        let ty = Some(self.scalar_type()).filter(|ty| ty.bits >= 32 || ty.is_float()).unwrap_or(Type::INT);
        let value = format!("({ty})({})", self.value(ty));
        let (ty, call) = match self.random.below(6) {
            0 => (Type::INT, format!("work_group_{}({})", self.random.pick(&["any", "all"]), self.condition(0))),
            1 => (ty, format!("work_group_broadcast({value}, get_local_size(0) / 2)")),
            _ => {
                let (scan, operation) = (self.random.pick(&SCANS), self.random.pick(&["add", "min", "max"]));
                (ty, format!("work_group_{scan}_{operation}({value})"))
            }
        };
        Some(self.observed(ty, &call))
    }
}
