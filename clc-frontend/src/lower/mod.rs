//! From the checked program to IR. Only what another module or the host can reach is lowered.

mod body;
mod describe;
mod source_types;
mod trap;

use std::collections::VecDeque;

use ferrocl_builtins::{Emitter, Linker};
use ferrocl_ir::{self as ir, Builder, Linkage};

use crate::diagnostics::Diagnostics;
use crate::options::{Options, Stage};
use crate::program::{Function, FunctionId, GlobalId, Program};
use crate::source::{Location, SourceMap};
use crate::syntax::tree::TokenId;
use crate::token::{Symbols, Token};

/// Lowers the kernels and all that they use. Unless the unit is the whole program, whatever has external linkage is
/// lowered too.
pub fn lower(
    program: &Program,
    tokens: &[Token],
    sources: &SourceMap,
    symbols: &Symbols,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<ir::Module> {
    let mut linker = Linker::default();
    let mut unit = Unit {
        program,
        tokens,
        sources,
        symbols,
        diagnostics,
        detail: options.detail,
        functions: vec![None; program.functions.len()],
        globals: vec![None; program.globals.len()],
        waiting_functions: VecDeque::new(),
        waiting_globals: Vec::new(),
        values: vec![None; program.nodes.count()],
        size: 0,
    };
    let is_exported = |linkage| options.stage != Stage::Build && linkage != Linkage::Internal;
    for (index, function) in program.functions.iter().enumerate().filter(|(_, function)| function.body.is_some()) {
        if function.kernel.is_some() || is_exported(function.linkage) {
            let id = unit.entry(FunctionId(index), &mut linker);
            linker.module.kernels.extend(function.kernel.as_ref().map(|kernel| ir::Kernel {
                name: function.name.clone(),
                function: id,
                parameters: kernel.parameters.clone(),
                required_local_size: kernel.required_local_size,
                required_sub_group_size: kernel.required_sub_group_size,
                required_sub_group_count: None,
                attributes: kernel.attributes.spell(),
                block: kernel.block,
            }));
        }
    }
    for (index, global) in program.globals.iter().enumerate() {
        if global.data.is_some() && is_exported(global.linkage) {
            unit.global(GlobalId(index as u32), &mut linker);
        }
    }
    // The first functions are taken first, so that warnings come in the order of the source.
    while let Some((function, id)) = unit.waiting_functions.pop_front() {
        unit.define(function, id, &mut linker).ok()?;
    }
    while let Some(id) = unit.waiting_globals.pop() {
        for index in 0..linker.module.globals[id].relocations.len() {
            let target = GlobalId(linker.module.globals[id].relocations[index].target.as_u32());
            linker.module.globals[id].relocations[index].target = unit.global(target, &mut linker);
        }
    }
    Some(ir::Module { files: sources.file_names().to_vec(), ..linker.module })
}

/// Proof that the log says which limit was passed.
struct Exceeded;

type Result<T> = std::result::Result<T, Exceeded>;

/// What a function counts towards the limit on instructions.
fn size(function: &ir::Function) -> usize {
    // A block takes the memory of two instructions.
    function.values.len() + 2 * function.blocks.len()
}

struct Unit<'a> {
    program: &'a Program,
    tokens: &'a [Token],
    sources: &'a SourceMap,
    symbols: &'a Symbols,
    diagnostics: &'a mut Diagnostics,
    detail: ir::Detail,
    /// What each function and global has become in the module.
    functions: Vec<Option<ir::FunctionId>>,
    globals: Vec<Option<ir::GlobalId>>,
    /// Functions whose bodies, and globals whose relocations, are still to be lowered.
    waiting_functions: VecDeque<(&'a Function, ir::FunctionId)>,
    waiting_globals: Vec<ir::GlobalId>,
    /// The value of each node that has been evaluated. A node belongs to one function.
    values: Vec<Option<ir::Value>>,
    /// The instructions and blocks of the functions that are complete.
    size: usize,
}

impl Unit<'_> {
    fn location(&self, at: TokenId) -> Location {
        self.tokens[at.0 as usize].location
    }

    fn span(&self, at: TokenId) -> ir::Span {
        self.sources.span(self.location(at))
    }

    /// As the host and other units see the function.
    fn outer_declaration(&self, function: &Function) -> ir::Function {
        let mut declaration = ir::Function::declare(&function.name, function.parameters.clone(), function.result);
        declaration.linkage = if function.body.is_some() { function.linkage } else { Linkage::External };
        declaration.inlining = function.inlining;
        declaration.span = self.span(function.at);
        declaration
    }

    fn declaration(&self, function: &Function) -> ir::Function {
        let mut declaration = self.outer_declaration(function);
        if function.may_trap {
            trap::take_flag(&mut declaration);
        }
        declaration
    }

    /// What the host and other units call.
    fn entry(&mut self, id: FunctionId, linker: &mut Linker) -> ir::FunctionId {
        let (function, lowered) = (&self.program.functions[id.0], self.function(id, linker));
        if !function.may_trap {
            return lowered;
        }
        let mut entry = self.outer_declaration(function);
        trap::define_entry(&mut entry, lowered);
        let id = linker.function(&function.name, || self.outer_declaration(function));
        linker.module.functions[id] = entry;
        id
    }

    /// What the unit itself calls.
    fn function(&mut self, id: FunctionId, linker: &mut Linker) -> ir::FunctionId {
        if let Some(lowered) = self.functions[id.0] {
            return lowered;
        }
        let function = &self.program.functions[id.0];
        let lowered = match function.may_trap {
            true => linker.module.functions.push(self.declaration(function)),
            false => linker.function(&function.name, || self.declaration(function)),
        };
        self.functions[id.0] = Some(lowered);
        self.waiting_functions.push_back((function, lowered));
        lowered
    }

    fn global(&mut self, id: GlobalId, linker: &mut Linker) -> ir::GlobalId {
        *self.globals[id.0 as usize].get_or_insert_with(|| {
            let lowered = linker.module.globals.push(self.program.globals[id.0 as usize].clone());
            self.waiting_globals.push(lowered);
            lowered
        })
    }

    fn define(&mut self, function: &Function, id: ir::FunctionId, linker: &mut Linker) -> Result<()> {
        let Some(body) = &function.body else { return Ok(()) };
        let mut definition = self.declaration(function);
        let emitter = Emitter { builder: Builder::define(&mut definition), types: &self.program.types, linker };
        body::lower(self, emitter, body)?;
        self.size += size(&definition);
        linker.module.functions[id] = definition;
        Ok(())
    }
}
