//! Faults that are confined to a function. They cost the module that function, its callers and their kernels.

use std::collections::VecDeque;

use ferrocl_ir::{self as ir, FunctionId, LinkError, Linkage, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result, error};

/// How many kernels and functions that are left out get a warning each.
const SHOWN: usize = 20;

#[derive(Default)]
pub struct Faults {
    /// Those whose functions have yet to be discarded.
    waiting: Vec<(FunctionId, Error)>,
    /// Why the module is refused if it ends up without a kernel.
    first: Option<Error>,
    left_out: usize,
    warnings: Vec<String>,
}

/// For each function, those that call it, once for each call.
fn callers(module: &ir::Module) -> FxHashMap<FunctionId, Vec<FunctionId>> {
    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for (caller, function) in module.functions.iter() {
        function.callees().for_each(|callee| callers.entry(callee).or_default().push(caller));
    }
    callers
}

impl Faults {
    pub fn add(&mut self, function: FunctionId, cause: Error) {
        self.first.get_or_insert_with(|| cause.clone());
        self.waiting.push((function, cause));
    }

    /// `what` is such as `the kernel "name"`.
    pub fn leave_out(&mut self, what: impl FnOnce() -> String, cause: &Error) {
        self.first.get_or_insert_with(|| cause.clone());
        self.left_out += 1;
        if self.left_out <= SHOWN {
            self.warnings.push(format!("{} is left out: {cause}", what()));
        }
    }

    /// Finds what would fail the link, given that there is no other unit. It is no fault where no kernel uses it.
    pub fn foresee_link(&mut self, module: &ir::Module, imports: &FxHashSet<FunctionId>) {
        let unresolved = |name: &str| error!("{}", LinkError::Unresolved(name.into()));
        for (id, function) in module.functions.iter() {
            let imported_variable = function.instructions().find_map(|value| match *function.op(value) {
                Op::GlobalAddress(global) => Some(&module.globals[global]).filter(|global| global.data.is_none()),
                _ => None,
            });
            let missing = imports.contains(&id).then_some(&function.name).or(imported_variable.map(|it| &it.name));
            self.waiting.extend(missing.map(|name| (id, unresolved(name))));
        }
        // Taking away the functions that call no others, again and again, leaves those that lead to recursion.
        let callers = callers(module);
        let mut calls = Vec::from_iter(module.functions.values().map(|function| function.callees().count()));
        let mut leaves = Vec::from_iter(module.functions.keys().filter(|id| calls[id.as_u32() as usize] == 0));
        while let Some(leaf) = leaves.pop() {
            for &caller in callers.get(&leaf).into_iter().flatten() {
                let calls = &mut calls[caller.as_u32() as usize];
                *calls -= 1;
                leaves.extend((*calls == 0).then_some(caller));
            }
        }
        for ((id, function), _) in module.functions.iter().zip(calls).filter(|&(_, calls)| calls > 0) {
            let cause = error!("{:?} calls itself or a function that does, and OpenCL has no recursion", function.name);
            self.waiting.push((id, cause));
        }
    }

    /// Finds the functions that are no valid IR.
    pub fn verify_each(&mut self, module: &ir::Module) {
        for (id, function) in module.functions.iter() {
            if let Err(cause) = ir::verify_function(function, module) {
                self.add(id, error!("the module is not valid {cause}"));
            }
        }
    }

    /// Makes declarations of the faulty functions and their callers, and drops their kernels.
    pub fn discard(&mut self, module: &mut ir::Module, has_exports: bool) {
        let faults = std::mem::take(&mut self.waiting);
        if faults.is_empty() {
            return;
        }
        let (callers, mut causes) = (callers(module), FxHashMap::default());
        let mut waiting = VecDeque::from_iter(faults.iter().map(|(function, cause)| (*function, cause)));
        while let Some((function, cause)) = waiting.pop_front() {
            if causes.contains_key(&function) {
                continue;
            }
            causes.insert(function, cause);
            waiting.extend(callers.get(&function).into_iter().flatten().map(|&caller| (caller, cause)));
        }
        let of_kernels = FxHashSet::from_iter(module.kernels.iter().map(|kernel| kernel.function));
        module.kernels.retain(|kernel| {
            let cause = causes.get(&kernel.function);
            cause.inspect(|cause| self.leave_out(|| format!("the kernel {:?}", kernel.name), cause)).is_none()
        });
        for (id, function) in module.functions.iter_mut() {
            let Some(cause) = causes.get(&id) else { continue };
            let is_visible = function.linkage != Linkage::Internal;
            if has_exports && is_visible && !of_kernels.contains(&id) {
                self.leave_out(|| format!("the function {:?}", function.name), cause);
            }
            let mut declaration = ir::Function::declare(&function.name, function.params.clone(), function.result);
            declaration.linkage = if is_visible { Linkage::External } else { Linkage::Internal };
            *function = declaration;
        }
    }

    /// The warnings for what was left out, or the first fault if that has left no kernel.
    pub fn outcome(mut self, module: &ir::Module) -> Result<Vec<String>> {
        if self.left_out > SHOWN {
            self.warnings.push(format!("{} more are left out", self.left_out - SHOWN));
        }
        self.first.filter(|_| module.kernels.iter().all(|kernel| kernel.block.is_some())).map_or(Ok(self.warnings), Err)
    }
}
