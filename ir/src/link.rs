//! Joins modules by name, keeping what some roots reach.
//!
//! Each symbol is resolved to its definition, which is copied into the output on first use. A module's names are
//! looked for in the modules and then in the archive. The archive's own references never leave it, so a program
//! cannot change what a built-in does by defining one of its helpers.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::module::Symbol;
use crate::text::commas;
use crate::{Archive, Flow, Function, FunctionId, GlobalId, Kernel, Linkage, Module, Op, Span};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("`{0}` is defined more than once")]
    Duplicate(String),
    #[error("`{name}` is declared as {declared}, but elsewhere it is {found}")]
    Mismatch { name: String, declared: String, found: String },
    #[error("`{0}` is used but not defined")]
    Unresolved(String),
    #[error("`{0}` calls itself, directly or through other functions, and OpenCL does not allow recursion")]
    Recursion(String),
}

/// Joins modules, keeping all that other modules can see. What none of them defines stays declared.
pub fn link_library(modules: &[&Module]) -> Result<Module, LinkError> {
    let mut linker = Linker::new(modules, &Archive::EMPTY)?;
    linker.import_kernels()?;
    for (index, module) in modules.iter().enumerate() {
        for (symbol, _, linkage) in module.symbols() {
            if linkage != Linkage::Internal && module.defines(symbol) {
                linker.import((Unit::Module(index), symbol))?;
            }
        }
    }
    linker.finish()
}

/// Joins modules, keeping what their kernels reach. All of that is defined, by them or by the archive.
pub fn link_executable(modules: &[&Module], archive: &Archive) -> Result<Module, LinkError> {
    let mut linker = Linker::new(modules, archive)?;
    linker.import_kernels()?;
    let module = linker.finish()?;
    let unresolved = module.symbols().find(|&(symbol, ..)| !module.defines(symbol)).map(|(_, name, _)| name.into());
    unresolved.map_or(Ok(module), |name| Err(LinkError::Unresolved(name)))
}

impl Archive<'_> {
    /// A module of the named functions and globals, which come first and in order, and all that they reach.
    pub fn extract(&self, names: &[&str]) -> Result<Module, LinkError> {
        let mut linker = Linker::new(&[], self)?;
        for &name in names {
            linker.import((Unit::Archive, self.find(name).ok_or_else(|| LinkError::Unresolved(name.into()))?))?;
        }
        linker.finish()
    }
}

impl Module {
    /// A linked module cut down to one of its kernels, and all that it reaches.
    pub fn extract_kernel(&self, index: usize) -> Module {
        let modules = [self];
        let extracted = Linker::new(&modules, &Archive::EMPTY).and_then(|mut linker| {
            linker.import_kernel(0, &self.kernels[index])?;
            linker.finish()
        });
        extracted.expect("the module has been linked")
    }

    /// The functions that the roots reach, each after all that it calls.
    pub fn callees_first(&self, roots: impl IntoIterator<Item = FunctionId>) -> Result<Vec<FunctionId>, LinkError> {
        #[derive(Clone, Copy, Default)]
        enum Visit {
            #[default]
            Never,
            Open,
            Closed,
        }
        let mut visits = SecondaryMap::<FunctionId, Visit>::new();
        let mut order = Vec::new();
        for root in roots {
            let mut stack = vec![(root, Visit::Open)];
            while let Some((id, next)) = stack.pop() {
                match (visits[id], next) {
                    (Visit::Never, _) => {
                        stack.push((id, Visit::Closed));
                        stack.extend(self.functions[id].callees().map(|callee| (callee, Visit::Open)));
                    }
                    (Visit::Open, Visit::Closed) => order.push(id),
                    (Visit::Open, _) => return Err(LinkError::Recursion(self.functions[id].name.clone())),
                    (Visit::Closed, _) => continue,
                }
                visits[id] = next;
            }
        }
        Ok(order)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unit {
    Module(usize),
    Archive,
}

/// A symbol of one of the inputs.
type Origin = (Unit, Symbol);

struct Linker<'a> {
    modules: &'a [&'a Module],
    archive: &'a Archive<'a>,
    /// The modules' winning definition of each name or, if they have none, its first declaration.
    names: FxHashMap<&'a str, (usize, Symbol)>,
    /// Where each module's files begin among the output's.
    first_files: Vec<u32>,
    imported: FxHashMap<Origin, Symbol>,
    /// Symbols of the output that still refer to the symbols of their unit.
    unfinished: Vec<(Unit, Symbol)>,
    output: Module,
}

impl<'a> Linker<'a> {
    fn new(modules: &'a [&'a Module], archive: &'a Archive) -> Result<Self, LinkError> {
        #[derive(PartialEq, PartialOrd)]
        enum Claim {
            Declared,
            Weak,
            Strong,
        }
        let claim = |(index, symbol): (usize, Symbol)| match modules[index].symbol(symbol).1 {
            _ if !modules[index].defines(symbol) => Claim::Declared,
            Linkage::Weak => Claim::Weak,
            _ => Claim::Strong,
        };
        let (mut names, mut first_files, mut output) = (FxHashMap::default(), Vec::new(), Module::default());
        for (index, module) in modules.iter().enumerate() {
            first_files.push(output.files.len() as u32);
            output.files.extend_from_slice(&module.files);
            for (symbol, name, _) in module.symbols().filter(|&(.., linkage)| linkage != Linkage::Internal) {
                let candidate = (index, symbol);
                let winner = names.entry(name).or_insert(candidate);
                if claim(candidate) > claim(*winner) {
                    *winner = candidate;
                } else if *winner != candidate && claim(candidate) == Claim::Strong {
                    return Err(LinkError::Duplicate(name.into()));
                }
            }
        }
        Ok(Self {
            modules,
            archive,
            names,
            first_files,
            imported: FxHashMap::default(),
            unfinished: Vec::new(),
            output,
        })
    }

    fn import_kernels(&mut self) -> Result<(), LinkError> {
        for (index, module) in self.modules.iter().enumerate() {
            module.kernels.iter().try_for_each(|kernel| self.import_kernel(index, kernel))?;
        }
        // Each SPIR-V module that defines a weak kernel wraps it in an entry point of its own.
        let mut names = FxHashSet::default();
        self.output.kernels.retain(|kernel| names.insert((kernel.name.clone(), kernel.block)));
        Ok(())
    }

    /// Passes over a kernel whose definition is elsewhere.
    fn import_kernel(&mut self, index: usize, kernel: &Kernel) -> Result<(), LinkError> {
        let (unit, symbol) = (Unit::Module(index), Symbol::Function(kernel.function));
        if self.modules[index].defines(symbol) && self.resolve((unit, symbol)) == (unit, symbol) {
            let function = self.import_function(unit, kernel.function)?;
            self.output.kernels.push(Kernel { function, ..kernel.clone() });
        }
        Ok(())
    }

    fn resolve(&self, origin: Origin) -> Origin {
        let (Unit::Module(index), symbol) = origin else { return origin };
        let (name, linkage) = self.modules[index].symbol(symbol);
        if linkage == Linkage::Internal {
            return origin;
        }
        let (index, symbol) = self.names[name];
        let from_archive = if self.modules[index].defines(symbol) { None } else { self.archive.find(name) };
        from_archive.map_or((Unit::Module(index), symbol), |symbol| (Unit::Archive, symbol))
    }

    /// The output's symbol for one of an input.
    fn import(&mut self, origin: Origin) -> Result<Symbol, LinkError> {
        if let Some(&symbol) = self.imported.get(&origin) {
            return Ok(symbol);
        }
        let definition = self.resolve(origin);
        let symbol = match origin {
            (Unit::Module(index), declared) if definition != origin => {
                let symbol = self.import(definition)?;
                check_agreement(self.modules[index], declared, &self.output, symbol)?;
                symbol
            }
            _ => self.copy(origin),
        };
        self.imported.insert(origin, symbol);
        Ok(symbol)
    }

    fn import_function(&mut self, unit: Unit, id: FunctionId) -> Result<FunctionId, LinkError> {
        match self.import((unit, Symbol::Function(id)))? {
            Symbol::Function(id) => Ok(id),
            Symbol::Global(_) => unreachable!("a function does not agree with a variable"),
        }
    }

    fn import_global(&mut self, unit: Unit, id: GlobalId) -> Result<GlobalId, LinkError> {
        match self.import((unit, Symbol::Global(id)))? {
            Symbol::Global(id) => Ok(id),
            Symbol::Function(_) => unreachable!("a variable does not agree with a function"),
        }
    }

    /// What comes from the archive becomes internal, since a module may have the same name.
    fn copy(&mut self, (unit, symbol): Origin) -> Symbol {
        let Module { functions, globals, .. } = &mut self.output;
        let copy = match (unit, symbol) {
            (Unit::Module(index), Symbol::Function(id)) => {
                let mut function = self.modules[index].functions[id].clone();
                function.map_spans(|span| Span { file: span.file + self.first_files[index], ..span });
                Symbol::Function(functions.push(function))
            }
            (Unit::Module(index), Symbol::Global(id)) => {
                Symbol::Global(globals.push(self.modules[index].globals[id].clone()))
            }
            (Unit::Archive, Symbol::Function(id)) => {
                let mut function = self.archive.function(id);
                function.linkage = Linkage::Internal;
                Symbol::Function(functions.push(function))
            }
            (Unit::Archive, Symbol::Global(id)) => {
                let mut global = self.archive.global(id);
                global.linkage = Linkage::Internal;
                Symbol::Global(globals.push(global))
            }
        };
        self.unfinished.push((unit, copy));
        copy
    }

    fn finish(mut self) -> Result<Module, LinkError> {
        while let Some((unit, symbol)) = self.unfinished.pop() {
            match symbol {
                Symbol::Function(id) => self.finish_function(unit, id)?,
                Symbol::Global(id) => {
                    let mut relocations = std::mem::take(&mut self.output.globals[id].relocations);
                    for relocation in &mut relocations {
                        relocation.target = self.import_global(unit, relocation.target)?;
                    }
                    self.output.globals[id].relocations = relocations;
                }
            }
        }
        self.output.callees_first(self.output.functions.keys())?;
        Ok(self.output)
    }

    fn finish_function(&mut self, unit: Unit, id: FunctionId) -> Result<(), LinkError> {
        let function = &mut self.output.functions[id];
        clear_unreachable_blocks(function);
        let refers = |&value: &_| matches!(function.op(value), Op::Call(_) | Op::GlobalAddress(_));
        for value in function.instructions().filter(refers).collect::<Vec<_>>() {
            self.output.functions[id].values[value].op = match *self.output.functions[id].op(value) {
                Op::Call(callee) => Op::Call(self.import_function(unit, callee)?),
                Op::GlobalAddress(global) => Op::GlobalAddress(self.import_global(unit, global)?),
                _ => continue,
            };
        }
        Ok(())
    }
}

/// What they name need not exist.
fn clear_unreachable_blocks(function: &mut Function) {
    if function.is_defined() {
        let flow = Flow::new(function);
        for (_, data) in function.blocks.iter_mut().filter(|&(block, _)| !flow.is_reachable(block)) {
            *data = Default::default();
        }
    }
}

/// A variable's size may differ, since an array can be declared without one.
fn check_agreement(module: &Module, declared: Symbol, output: &Module, found: Symbol) -> Result<(), LinkError> {
    let describe = |module: &Module, symbol| match symbol {
        Symbol::Function(id) => {
            let function = &module.functions[id];
            format!("a function ({}) -> {}", commas(&function.params), function.result)
        }
        Symbol::Global(id) => format!("a {} variable", module.globals[id].space),
    };
    let (name, declared, found) = (module.symbol(declared).0, describe(module, declared), describe(output, found));
    if declared == found { Ok(()) } else { Err(LinkError::Mismatch { name: name.into(), declared, found }) }
}
