//! The `switch` statement.

use std::collections::BTreeMap;

use ferrocl_builtins::types::{Scalar, Type};
use ferrocl_ir::{BinaryOp, Condition};

use super::{Checker, Operand, Result};
use crate::program::{LabelId, Step};
use crate::syntax::tree::{ExpressionId, Range, StatementId};
use crate::warning::Warning;

/// The labels of a `switch` that have been seen so far.
pub struct Switch {
    ty: Scalar,
    /// By the first value of each case: its last value and its label.
    cases: BTreeMap<i128, (i128, LabelId)>,
    default: Option<LabelId>,
}

impl Checker<'_> {
    pub(super) fn switch(&mut self, value: ExpressionId, body: StatementId) {
        let value = self.switch_value(value).unwrap_or_else(|_| self.constant(Type::LONG, 0));
        let ty = value.ty.element().unwrap_or(Scalar::Long);
        let (dispatch, end) = (self.new_label(), self.new_label());
        self.step(Step::Evaluate(value.node));
        self.step(Step::Goto(dispatch));
        let outer_switch = self.frame.switch.replace(Switch { ty, cases: BTreeMap::new(), default: None });
        let outer_target = self.frame.break_target.replace(end);
        let at = self.nodes.at;
        self.substatement(body);
        self.focus(at);
        self.frame.break_target = outer_target;
        let Some(switch) = std::mem::replace(&mut self.frame.switch, outer_switch) else { return };
        self.frame.has_doubtful_paths |= switch.default.is_none();
        self.step(Step::Goto(end));
        self.step(Step::Label(dispatch));
        let mut singles = Vec::new();
        for (first, (last, label)) in switch.cases {
            if first == last {
                singles.push((first as u64 & ty.ir().ones(), label));
                continue;
            }
            let above_first = self.nodes.binary_with(BinaryOp::Sub, value.node, first as u64);
            let is_within = self.nodes.compare_with(Condition::ULe, above_first, (last - first) as u64);
            let otherwise = self.new_label();
            self.step(Step::Branch(is_within, label, otherwise));
            self.step(Step::Label(otherwise));
        }
        self.step(Step::Switch(value.node, singles.into(), switch.default.unwrap_or(end)));
        self.step(Step::Label(end));
    }

    fn switch_value(&mut self, value: ExpressionId) -> Result<Operand> {
        let value = self.value(value)?;
        if !value.ty.is_integer() {
            return self.fail_with("'switch' needs an integer, not {}", value.ty);
        }
        Ok(self.promote(value))
    }

    /// A `case` label or, without values, a `default` label.
    pub(super) fn case(&mut self, values: Option<Range>) -> Result<LabelId> {
        let label = self.new_label();
        let values = values.map(|values| self.constant_range(values, "a case")).transpose()?;
        let Some(switch) = &mut self.frame.switch else { return self.fail("'case' and 'default' must be in a switch") };
        let Some((first, last)) = values else {
            return match switch.default.replace(label) {
                None => Ok(label),
                Some(_) => self.fail("this switch has a 'default' already"),
            };
        };
        let [first, last] = [first, last].map(|value| switch.ty.number(value as u64));
        if first > last {
            self.warn(Warning::EmptyRange, |_| "this range of cases is empty".into());
        } else if let Some((&start, _)) = switch.cases.range(..=last).next_back().filter(|(_, (end, _))| *end >= first)
        {
            return self.fail(format!("duplicate case {}", start.max(first)));
        } else {
            switch.cases.insert(first, (last, label));
        }
        Ok(label)
    }
}
