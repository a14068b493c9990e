//! Walks the calls from each function that the host or another unit can reach, to find recursion, missing bodies
//! and the callers of what may trap.

use ferrocl_ir::Linkage;

use super::Checker;
use crate::program::FunctionId;
use crate::syntax::tree::TokenId;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Pending,
    Active,
    Done,
}

impl Checker<'_> {
    pub(super) fn check_calls(&mut self) {
        let mut visits = vec![Visit::Pending; self.functions.len()];
        for root in 0..self.functions.len() {
            let is_reachable =
                self.functions[root].linkage != Linkage::Internal || self.functions[root].kernel.is_some();
            if visits[root] == Visit::Pending && is_reachable {
                self.walk_calls(FunctionId(root), &mut visits);
            }
        }
    }

    fn walk_calls(&mut self, root: FunctionId, visits: &mut [Visit]) {
        // The active functions, each with the number of its calls that have been followed.
        let mut path = vec![(root, 0)];
        visits[root.0] = Visit::Active;
        while let Some((caller, followed)) = path.last_mut() {
            let Some(&(callee, at)) = self.signatures[caller.0].calls.get(*followed) else {
                visits[caller.0] = Visit::Done;
                let calls = &self.signatures[caller.0].calls;
                self.functions[caller.0].may_trap |= calls.iter().any(|(callee, _)| self.functions[callee.0].may_trap);
                path.pop();
                continue;
            };
            *followed += 1;
            match visits[callee.0] {
                Visit::Done => {}
                Visit::Active if self.diagnostics.is_full() => {}
                Visit::Active => {
                    let cycle = path.iter().map(|&(function, _)| function).skip_while(|&function| function != callee);
                    let names: Vec<_> = cycle.chain([callee]).map(|id| self.functions[id.0].name.as_str()).collect();
                    _ = self.fail_at::<()>(at, format!("OpenCL C does not allow recursion: {}", names.join(" calls ")));
                }
                Visit::Pending => {
                    self.require_body(callee, at);
                    visits[callee.0] = Visit::Active;
                    path.push((callee, 0));
                }
            }
        }
    }

    fn require_body(&mut self, id: FunctionId, call: TokenId) {
        let function = &self.functions[id.0];
        if function.linkage == Linkage::Internal && function.body.is_none() && !self.diagnostics.has_errors() {
            _ = self.fail_at::<()>(call, format!("the static function '{}' is never defined", function.name));
        }
    }
}
