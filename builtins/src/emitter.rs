//! What the lowering of built-ins emits its instructions with.

use ferrocl_ir::{self as ir, Builder, Op, Value};
use rustc_hash::FxHashMap;

use crate::types::{Type, Types};

/// The functions of the module that is being built, by name.
#[derive(Default)]
pub struct Linker {
    pub module: ir::Module,
    functions: FxHashMap<String, ir::FunctionId>,
    scratch: Option<ir::GlobalId>,
}

impl Linker {
    /// The function of this name, which is declared at its first use.
    pub fn function(&mut self, name: &str, declare: impl FnOnce() -> ir::Function) -> ir::FunctionId {
        if let Some(&id) = self.functions.get(name) {
            return id;
        }
        let id = self.module.functions.push(declare());
        self.functions.insert(name.to_owned(), id);
        id
    }
}

pub struct Emitter<'a> {
    pub builder: Builder<'a>,
    pub types: &'a Types,
    pub linker: &'a mut Linker,
}

impl Emitter<'_> {
    pub fn ir_type(&self, ty: Type) -> ir::Type {
        self.types.ir_type(ty)
    }

    /// The address of the [work-group's scratch memory](ir::Global::scratch).
    pub fn scratch(&mut self) -> Value {
        let Linker { module, scratch, .. } = self.linker;
        let scratch = *scratch.get_or_insert_with(|| module.globals.push(ir::Global::scratch()));
        self.builder.emit(Op::GlobalAddress(scratch), &[], ir::Type::pointer(ir::Space::Local))
    }

    /// Calls a function of the built-in library, whose parameters and result are scalars or pointers. Given vectors,
    /// it is applied to each lane, and `result` is a vector too.
    pub fn call_library(&mut self, name: &str, arguments: &[Value], result: ir::Type) -> Value {
        let parameters = arguments.iter().map(|&argument| self.builder.ty(argument).lane()).collect();
        self.call(name, parameters, result.lane(), arguments, result)
    }

    /// Calls a function of the built-in library whose parameters have exactly the arguments' types.
    pub fn call_library_exactly(&mut self, name: &str, arguments: &[Value], result: ir::Type) -> Value {
        let parameters = arguments.iter().map(|&argument| self.builder.ty(argument)).collect();
        self.call(name, parameters, result, arguments, result)
    }

    fn call(
        &mut self,
        name: &str,
        parameters: Vec<ir::Type>,
        declared_result: ir::Type,
        arguments: &[Value],
        result: ir::Type,
    ) -> Value {
        let function = self.linker.function(name, || ir::Function::declare(name, parameters, declared_result));
        self.builder.emit(Op::Call(function), arguments, result)
    }
}
