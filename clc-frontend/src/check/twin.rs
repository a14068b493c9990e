//! Overloads that differ only in `long` and `long long`. Those are two types only where a unit has such twins, so that
//! a program may also take them for one.

use ferrocl_builtins::types::{PrototypeId, Type};
use ferrocl_ir::{self as ir, Linkage};

use super::Checker;
use crate::program::{Action, Body, FunctionId, Step};

impl Checker<'_> {
    /// The name by which an overload without a twin links.
    pub(super) fn overload_name(&mut self, name: &str, prototype: PrototypeId) -> String {
        let mut parameters = self.types[prototype].parameters.clone();
        parameters.iter_mut().for_each(|ty| *ty = self.types.standard(*ty));
        format!("{name}({})", self.types.spell_list(&parameters))
    }

    /// Pairs a new function with an earlier overload, if that is its twin, and gives each a name of its own.
    pub(super) fn find_twin(&mut self, new: FunctionId) {
        let symbol = self.signatures[new.0].name;
        let parameters = |id: FunctionId| &self.types[self.signatures[id.0].prototype].parameters;
        let mut earlier = self.overloads.get(&symbol).into_iter().flatten().copied();
        let Some(twin) = earlier.find(|&id| self.types.are_all_alike(parameters(id), parameters(new))) else { return };
        for id in [new, twin] {
            self.functions[id.0].name = format!("{}({})", self.name(symbol), self.types.spell_list(parameters(id)));
        }
        (self.signatures[new.0].twin, self.signatures[twin.0].twin) = (Some(twin), Some(new));
    }

    /// Where only one of two twins is defined, the other calls it, unless another unit has a definition.
    pub(super) fn join_twins(&mut self) {
        for id in 0..self.functions.len() {
            let Some(twin) = self.signatures[id].twin.filter(|_| self.functions[id].body.is_none()) else { continue };
            let [own, other] = [id, twin.0].map(|id| Type::Function(self.signatures[id].prototype));
            let is_called_back = self.signatures[twin.0].calls.iter().any(|&(callee, _)| callee.0 == id);
            if self.functions[twin.0].body.is_some() && self.types.are_alike(own, other) && !is_called_back {
                self.forward(FunctionId(id), twin);
            }
        }
    }

    fn forward(&mut self, from: FunctionId, to: FunctionId) {
        let is_internal = self.functions[to.0].linkage == Linkage::Internal;
        let function = &mut self.functions[from.0];
        self.nodes.at = function.at;
        let argument = |(index, &ty)| self.nodes.add(Action::Parameter(index), &[], ty);
        let arguments = Vec::from_iter((0..).zip(&function.parameters).map(argument));
        let call = self.nodes.add(Action::Call(to), &arguments, function.result);
        let steps = vec![Step::Evaluate(call), Step::Return((function.result != ir::Type::VOID).then_some(call))];
        function.body = Some(Body { steps, ..Body::default() });
        if function.linkage != Linkage::Internal {
            function.linkage = if is_internal { Linkage::Internal } else { Linkage::Weak };
        }
        self.signatures[from.0].calls.push((to, function.at));
    }
}
