//! Makes a kernel one function, in which a debugger can find each call, scope and variable.
//!
//! Each instruction's line becomes the number of a [`Position`]. A work-item has a table with its ids and the address of
//! each variable, and puts that table's address in a fixed place whenever it starts or resumes.

use ferrocl_ir::{
    Args, Builder, Condition, Function, FunctionId, Kernel, Module, Op, Query, Scopes, Space, Span, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::edit::clone::splice;
use crate::edit::{Rewrite, add_parameter, rewrite};

/// The table starts with three words for each of these.
pub const IDS: [(&str, Query); 3] =
    [("__global_id", Query::GlobalId), ("__local_id", Query::LocalId), ("__group_id", Query::GroupId)];
pub const WORD_BYTES: u64 = 8;
/// It is no position, and unlike line 0 it does not take on that of a call.
const NOWHERE: Span = Span { file: 0, line: u32::MAX, column: 0 };

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub scope: usize,
}

/// One copy of a function, or of a block within one.
pub struct Scope {
    pub parent: Option<usize>,
    pub function: FunctionId,
    /// Unless this is only a block, where the function was called.
    pub call: Option<Span>,
    /// Indices into the function's variables, each with the offset of its address in the table.
    pub variables: Vec<(usize, u64)>,
}

pub struct SourceMap {
    /// A scope comes after the one around it, and the kernel's first.
    pub scopes: Vec<Scope>,
    positions: Vec<Position>,
    /// The address of the word that has that of the running work-item's table.
    pub current: usize,
}

impl SourceMap {
    pub fn position(&self, span: Span) -> Option<Position> {
        self.positions.get(span.line.checked_sub(1)? as usize).copied()
    }
}

pub struct Flattened {
    /// It still has the original functions.
    pub module: Module,
    pub kernel: Kernel,
    pub map: SourceMap,
}

pub fn scopes_of(function: &Function) -> Option<&Scopes> {
    function.notes.description.as_ref().map(|description| &description.scopes)
}

impl Flattened {
    /// `current` is the address of two words.
    pub fn new(module: &Module, kernel: usize, current: usize, favourite: Option<[u64; 3]>) -> Self {
        let mut module = module.extract_kernel(kernel);
        let kernel = module.kernels.remove(0);
        let mut flattener = Flattener {
            module: &module,
            favourite,
            map: SourceMap { scopes: Vec::new(), positions: Vec::new(), current },
            numbers: FxHashMap::default(),
            table_bytes: IDS.len() as u64 * 3 * WORD_BYTES,
        };
        let (function, map) = (flattener.entry(&kernel), flattener.map);
        Self { kernel: Kernel { function: module.functions.push(function), ..kernel }, module, map }
    }
}

struct Flattener<'a> {
    module: &'a Module,
    /// The global id of a work-item that is shown in place of the others that run with it.
    favourite: Option<[u64; 3]>,
    map: SourceMap,
    numbers: FxHashMap<Position, u32>,
    table_bytes: u64,
}

impl Flattener<'_> {
    fn entry(&mut self, kernel: &Kernel) -> Function {
        let original = &self.module.functions[kernel.function];
        let body = self.instance(kernel.function, None, original.span);
        let mut function = Function::declare(&kernel.name, original.params.clone(), Type::VOID);
        let slot = function.add_slot(self.table_bytes, WORD_BYTES as u32);
        let mut builder = Builder::define(&mut function);
        let table = builder.slot_address(slot);
        let ids = IDS.iter().flat_map(|&(_, query)| (0..3).map(move |dimension| Op::WorkItem(query, dimension)));
        for (word, op) in (0..).zip(ids) {
            let id = builder.emit(op, &[], Type::I64);
            keep(&mut builder, table, word * WORD_BYTES, id);
        }
        self.make_current(&mut builder, table);
        let arguments = Args::from_iter((0..original.params.len()).map(|index| builder.param(index)).chain([table]));
        splice(&mut builder, &body, &arguments);
        builder.ret(None);
        function
    }

    fn make_current(&self, builder: &mut Builder, table: Value) {
        let current = builder.constant(Type::pointer(Space::Global), self.map.current as u64);
        keep(builder, current, 0, table);
        let Some(favourite) = self.favourite else { return };
        // Of lanes in lockstep the last would stay. So the favourite stores again, and the others store beside it.
        let mut place = current;
        for (dimension, wanted) in (0..).zip(favourite) {
            let id = builder.emit(Op::WorkItem(Query::GlobalId, dimension), &[], Type::I64);
            let is_wanted = builder.compare_with(Condition::Eq, id, wanted as i64);
            let beside = builder.offset(current, WORD_BYTES as i64);
            place = builder.select(is_wanted, place, beside);
        }
        keep(builder, place, 0, table);
    }

    /// A copy of a function with no calls but to the library. It takes the table as one more parameter.
    fn instance(&mut self, id: FunctionId, caller: Option<usize>, call: Span) -> Function {
        let module = self.module;
        let (mut function, described) = (module.functions[id].clone(), scopes_of(&module.functions[id]));
        let first_scope = self.map.scopes.len();
        let markers = self.add_scopes(id, caller, call);
        let scope_of = |value| first_scope + described.map_or(0, |scopes| scopes.of_instructions.at(value)) as usize;
        for (value, data) in function.values.iter_mut().filter(|(_, data)| data.span.line > 0) {
            let position = Position { file: data.span.file, line: data.span.line, scope: scope_of(value) };
            data.span = Span { file: 0, line: self.number(position), column: 0 };
        }
        let table = add_parameter(&mut function, Type::pointer(Space::Private));
        rewrite(&mut function, |builder, instruction| {
            let args = Args::from(builder.function.args(instruction));
            if let Some(&offset) = markers.get(&instruction) {
                keep(builder, table, offset, args[0]);
                return Rewrite::Remove;
            }
            let may_be_private =
                args.first().and_then(|&it| builder.ty(it).space()).is_some_and(|it| it.includes(Space::Private));
            match &mut builder.function.values[instruction].op {
                Op::Load { volatile } | Op::Store { volatile } => *volatile |= may_be_private,
                Op::Barrier => {
                    // A barrier has no code of its own at which to stop.
                    self.make_current(builder, table);
                    builder.emit(Op::Barrier, &[], Type::VOID);
                    builder.span = NOWHERE;
                    self.make_current(builder, table);
                    return Rewrite::Remove;
                }
                &mut Op::Call(callee) if module.functions[callee].span.line > 0 => {
                    let call = module.functions[id].values[instruction].span;
                    let body = self.instance(callee, Some(scope_of(instruction)), call);
                    let args = Args::from_iter(args.into_iter().chain([table]));
                    return splice(builder, &body, &args).map_or(Rewrite::Remove, Rewrite::Replace);
                }
                _ => {}
            }
            Rewrite::Keep
        });
        function
    }

    /// Gives the place in the table of each variable, by its marker.
    fn add_scopes(&mut self, function: FunctionId, caller: Option<usize>, call: Span) -> FxHashMap<Value, u64> {
        let (first, scopes) = (self.map.scopes.len(), &mut self.map.scopes);
        scopes.push(Scope { parent: caller, function, call: Some(call), variables: Vec::new() });
        let mut markers = FxHashMap::default();
        let Some(described) = scopes_of(&self.module.functions[function]) else { return markers };
        let block = |&parent: &u32| Scope {
            parent: Some(first + parent as usize),
            function,
            call: None,
            variables: Vec::new(),
        };
        scopes.extend(described.parents.iter().skip(1).map(block));
        for (index, variable) in described.variables.iter().enumerate() {
            scopes[first + variable.scope as usize].variables.push((index, self.table_bytes));
            markers.insert(variable.marker, self.table_bytes);
            self.table_bytes += WORD_BYTES;
        }
        markers
    }

    fn number(&mut self, position: Position) -> u32 {
        *self.numbers.entry(position).or_insert_with(|| {
            self.map.positions.push(position);
            self.map.positions.len() as u32
        })
    }
}

/// Stores a word that only a debugger reads.
fn keep(builder: &mut Builder, base: Value, offset: u64, word: Value) {
    let (place, word) = (builder.offset(base, offset as i64), builder.bitcast(word, Type::I64));
    builder.emit(Op::Store { volatile: true }, &[place, word], Type::VOID);
}
