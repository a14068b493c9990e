//! GNU C's `asm` statement with no instructions, which programs use to hide a value or to order memory.

use ferrocl_ir::{self as ir, Op};

use super::{Checker, Result};
use crate::program::{Action, Step};
use crate::syntax::tree::{Assembly, AssemblyOperand, ExpressionId};

impl Checker<'_> {
    pub(super) fn assembly(&mut self, Assembly { template, sections }: &Assembly) -> Result<()> {
        if !self.join_strings(template)?.trim_ascii().is_empty() {
            return self.fail("the device takes no instructions in 'asm': its text must be empty");
        }
        if sections.len() > 3 {
            return self.fail("'asm' has at most three lists: outputs, inputs and what is clobbered");
        }
        let [outputs, inputs, clobbered] = [0, 1, 2].map(|index| sections.get(index).map_or(&[][..], Vec::as_slice));
        let mut targets = Vec::new();
        for output in outputs {
            let target = self.operand_of(output).and_then(|value| self.term(value))?;
            let address = self.assignable(target)?.address;
            self.step(Step::Evaluate(address));
            targets.push(target);
        }
        // An input whose constraint is a number shares the register of that output, and so arrives there.
        let mut moves = Vec::new();
        for input in inputs {
            let value = self.operand_of(input).and_then(|value| self.value(value))?;
            self.step(Step::Evaluate(value.node));
            if let Ok(index) = String::from_utf8_lossy(&self.join_strings(&input.constraint)?).parse::<usize>() {
                let Some(&target) = targets.get(index) else { return self.fail(format!("there is no output {index}")) };
                moves.push(self.assign(target, None, value)?.node);
            }
        }
        for item in clobbered {
            if self.join_strings(&item.constraint)? == b"memory" {
                moves.push(self.nodes.add(Action::Op(Op::Fence), &[], ir::Type::VOID));
            }
        }
        moves.into_iter().for_each(|node| self.step(Step::Evaluate(node)));
        Ok(())
    }

    fn operand_of(&mut self, operand: &AssemblyOperand) -> Result<ExpressionId> {
        self.focus(operand.constraint[0]);
        operand.value.ok_or_else(|| self.error("this constraint needs an operand in parentheses"))
    }
}
