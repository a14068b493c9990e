//! Keeps a function's scopes and the names of its variables, which only a debugger needs.

use ferrocl_ir::Detail;

use super::Checker;
use super::scope::Binding;
use crate::program::NamedVariable;
use crate::token::Symbol;

impl Checker<'_> {
    pub(super) fn open_noted_scope(&mut self) -> Option<u32> {
        self.frame.function.filter(|_| self.unit.input.options.detail == Detail::Debugging)?;
        let (parent, scopes) = (self.innermost_noted_scope(), &mut self.frame.body.scopes);
        let scope = scopes.parents.len() as u32;
        scopes.parents.push(parent);
        scopes.changes.push((self.nodes.count(), scope));
        self.frame.noted_scopes.push((scope, Vec::new()));
        Some(scope)
    }

    fn innermost_noted_scope(&self) -> u32 {
        self.frame.noted_scopes.last().map_or(0, |&(scope, _)| scope)
    }

    pub(super) fn note_variable(&mut self, name: Symbol) {
        self.frame.noted_scopes.last_mut().into_iter().for_each(|(_, names)| names.push(name));
    }

    /// Only now are the variables' types complete.
    pub(super) fn close_noted_scope(&mut self, scope: u32) {
        for name in self.frame.noted_scopes.pop().into_iter().flat_map(|(_, names)| names) {
            let Some(Binding::Variable(home, ty)) = self.names.get(name) else { continue };
            let is_parameter = self.frame.parameters.iter().any(|&(_, parameter, _)| parameter == home);
            self.frame.body.scopes.variables.push(NamedVariable { name, home, ty: ty.ty, scope, is_parameter });
        }
        let change = (self.nodes.count(), self.innermost_noted_scope());
        self.frame.body.scopes.changes.push(change);
    }
}
