//! What has to happen before a kernel's own code: the module's initialisers run once, and the `Workgroup` variables
//! with a null initialiser are cleared for each work-group. The group's first work-item does it while the others wait.
//!
//! ```c
//! if (get_local_linear_id() == 0) {
//!     int seen = state;
//!     while (seen != DONE && (seen = atomic_cmpxchg(&state, FRESH, RUNNING)) == RUNNING) {}
//!     if (seen == FRESH) initialise(), atomic_xchg(&state, DONE);
//!     clear(variables);
//! }
//! barrier();
//! kernel();
//! ```

use ferrocl_ir::{
    self as ir, AtomicOp, BinaryOp, Builder, Condition, FunctionId, GlobalId, Op, Order, Query, Space, Type,
};
use rustc_hash::FxHashSet;

use crate::error::{Result, ensure};
use crate::unit::Unit;

const FRESH: i64 = 0;
const RUNNING: i64 = 1;
const DONE: i64 = 2;

impl Unit<'_> {
    /// Gives each kernel that needs a prologue a new function, which has it and then calls the old one.
    pub fn add_prologues(&mut self, initialisers: &[FunctionId]) -> Result<()> {
        if initialisers.is_empty() && self.zeroed.is_empty() {
            return Ok(());
        }
        let takes_nothing = initialisers.iter().all(|&id| self.module().functions[id].params.is_empty());
        ensure!(takes_nothing, "an entry point that is an Initializer can have no parameters");
        let initialise = (!initialisers.is_empty()).then(|| self.initialise_once(initialisers));
        for index in 0..self.module().kernels.len() {
            let body = self.module().kernels[index].function;
            let zeroed = self.zeroed_variables_of(body)?;
            if initialise.is_none() && zeroed.is_empty() {
                continue;
            }
            let ir::Function { name, params, span, .. } = &self.builtins.module().functions[body];
            let (mut function, span) = (internal(name, params.clone()), *span);
            let mut builder = Builder { span, ..Builder::define(&mut function) };
            prepare(&mut builder, self.module(), initialise, &zeroed);
            // A host that launches an initialiser itself, as some drivers ask, must not make it run twice.
            if !initialisers.contains(&body) {
                let arguments = Vec::from_iter((0..builder.function.params.len()).map(|index| builder.param(index)));
                builder.emit(Op::Call(body), &arguments, Type::VOID);
            }
            builder.ret(None);
            function.span = span;
            self.instructions.spend((function.values.len() + initialisers.len()) as u64)?;
            self.module().kernels[index].function = self.module().functions.push(function);
        }
        Ok(())
    }

    fn zeroed_variables_of(&mut self, kernel: FunctionId) -> Result<Vec<GlobalId>> {
        let (mut waiting, mut seen, mut variables) = (vec![kernel], FxHashSet::default(), Vec::new());
        while let Some(id) = waiting.pop().filter(|_| !self.zeroed.is_empty()) {
            let function = &self.builtins.module().functions[id];
            self.visits.spend(function.values.len() as u64)?;
            for value in function.instructions() {
                match *function.op(value) {
                    Op::Call(callee) if seen.insert(callee) => waiting.push(callee),
                    Op::GlobalAddress(variable) if self.zeroed.contains(&variable) => variables.push(variable),
                    _ => {}
                }
            }
        }
        variables.sort_unstable();
        variables.dedup();
        Ok(variables)
    }

    /// A function that returns once the initialisers have run, in it or in another work-group.
    fn initialise_once(&mut self, initialisers: &[FunctionId]) -> FunctionId {
        let state = ir::Global::declare("(state of the initialisers)", Space::Global, 4, 4);
        let state = self.module().globals.push(ir::Global { data: Some(Vec::new()), ..state });
        let mut function = internal("(initialisers)", Vec::new());
        let mut builder = Builder::define(&mut function);
        let [claim, claimed, run, ready] = [(); 4].map(|()| builder.add_block());
        let state = builder.emit(Op::GlobalAddress(state), &[], Type::pointer(Space::Global));
        let [fresh, running, done] = [FRESH, RUNNING, DONE].map(|number| builder.int(Type::I32, number));
        let seen = builder.emit(Op::Load { volatile: true }, &[state], Type::I32);
        let is_done = builder.compare(Condition::Eq, seen, done);
        builder.branch(is_done, ready, claim);

        builder.switch_to(claim);
        let seen = builder.emit(Op::CompareExchange, &[state, fresh, running], Type::I32);
        let [is_running, is_fresh] = [running, fresh].map(|number| builder.compare(Condition::Eq, seen, number));
        builder.branch(is_running, claim, claimed);

        builder.switch_to(claimed);
        builder.branch(is_fresh, run, ready);

        builder.switch_to(run);
        for &initialiser in initialisers {
            builder.emit(Op::Call(initialiser), &[], Type::VOID);
        }
        builder.emit(Op::Atomic(AtomicOp::Exchange, Order::Total), &[state, done], Type::I32);
        builder.jump(ready);

        builder.switch_to(ready);
        builder.emit(Op::Fence, &[], Type::VOID);
        builder.ret(None);
        self.module().functions.push(function)
    }
}

fn internal(name: &str, parameters: Vec<Type>) -> ir::Function {
    let mut function = ir::Function::declare(name, parameters, Type::VOID);
    function.linkage = ir::Linkage::Internal;
    function
}

/// Leaves the builder after the barrier.
fn prepare(builder: &mut Builder, module: &ir::Module, initialise: Option<FunctionId>, zeroed: &[GlobalId]) {
    let [x, y, z] = [0, 1, 2].map(|dimension| builder.emit(Op::WorkItem(Query::LocalId, dimension), &[], Type::I64));
    let others = builder.binary(BinaryOp::Or, y, z);
    let [starts_row, is_first_row] = [x, others].map(|id| builder.compare_with(Condition::Eq, id, 0));
    let [row, first, ready] = [(); 3].map(|()| builder.add_block());
    builder.branch(starts_row, row, ready);

    builder.switch_to(row);
    builder.branch(is_first_row, first, ready);

    builder.switch_to(first);
    if let Some(initialise) = initialise {
        builder.emit(Op::Call(initialise), &[], Type::VOID);
    }
    for &variable in zeroed {
        let address = builder.emit(Op::GlobalAddress(variable), &[], Type::pointer(Space::Local));
        builder.emit(Op::Zero { bytes: module.globals[variable].bytes }, &[address], Type::VOID);
    }
    builder.jump(ready);

    builder.switch_to(ready);
    builder.emit(Op::Barrier, &[], Type::VOID);
}
