//! Built-ins of OpenCL C that a module imports by their mangled names, in place of using their instructions.

use ferrocl_builtins::Sign;
use ferrocl_ir::{self as ir, Inlining, Linkage};

use super::{Body, Graph, Operand, Signature};
use crate::error::{Result, ensure};
use crate::mangling::Mangled;
use crate::types::Type;
use crate::unit::Unit;

/// The definition is weak, since another unit may have a function of its own with the same name.
pub(super) fn define_if_built_in(unit: &mut Unit, signature: &Signature) {
    let declaration = unit.module().functions[signature.function].clone();
    if let Some(Mangled { name, signs }) = Mangled::read(&declaration.name) {
        let mut function = declaration.clone();
        if Body::new(unit, &mut function, Graph::default(), &signature.result).forward(name, &signs, signature).is_ok()
        {
            (function.linkage, function.inlining) = (Linkage::Weak, Inlining::Always);
            unit.module().functions[signature.function] = function;
            return;
        }
    }
    unit.imports.insert(signature.function);
}

impl Body<'_, '_> {
    fn forward(&mut self, name: &str, signs: &[Sign], Signature { result, parameters, .. }: &Signature) -> Result<()> {
        ensure!(signs.len() == parameters.len() && !result.is_indirect(), "the type does not suit the name");
        let argument = |(index, ((_, ty), &sign)): (usize, (&(_, Type), _))| {
            self.pass(&Operand { value: self.builder.param(index), ty: ty.clone() }, sign)
        };
        let arguments = parameters.iter().zip(signs).enumerate().map(argument).collect::<Result<Vec<_>>>()?;
        let value = self.builtin(name, &arguments)?;
        ensure!(self.builder.ty(value) == result.ir, "the built-in has another result");
        self.builder.ret((result.ir != ir::Type::VOID).then_some(value));
        self.charge()
    }
}
