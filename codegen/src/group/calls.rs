//! Lets a bundle call a function once for all of its lanes.
//!
//! It needs a plan that gives each work-item a lane. Each such function has its variables, its arguments and its result
//! in the bundle's private block, in *rows* with a place for each lane. It is vectorised once, for what all of its
//! callers have in common: an argument that is regular in every call stays so within it. Regions that run one work-item
//! at a time call a second version. Afterwards no `Call` of those functions is left.
//!
//! ```text
//! y = call f, x    store argument[lane], x
//!                  store active, zeros;  store active[lane], true
//!                  calladdress f_for_bundles, block
//!                  y = load result[lane]
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Args, BinaryOp, Builder, Function, FunctionId, Op, Space, Span, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use super::grains::Grains;
use super::private::PrivateBlock;
use crate::abi::{Form, Plan};
use crate::edit::clone::splice;
use crate::edit::memory::{in_memory, load_any, store_any};
use crate::edit::{Rewrite, add_parameter, rewrite};
use crate::error::Error;
use crate::optimise::{ADDRESSES, CORRELATE, FORWARD, LICM, Runner, SIMPLIFY};
use crate::target::Registers;
use crate::vectorise::control::Control;
use crate::vectorise::shape::Divergence;
use crate::vectorise::{self, Shape, Sources};

const BLOCK: Type = Type::pointer(Space::Private);

/// The functions that a kernel calls through its private block.
pub struct Callees {
    /// Callers before their callees.
    all: Vec<Callee>,
    indices: SecondaryMap<FunctionId, Option<usize>>,
    width: u16,
    table: Table,
}

/// Where the code will find the addresses of the versions that it calls.
struct Table {
    address: usize,
    taken: usize,
}

struct Callee {
    /// Once its slots have their places, it takes the block and the lane after its own parameters.
    body: Function,
    rows: Offsets,
    /// The table's entry for each version that is called.
    for_one: Option<usize>,
    for_bundles: Option<(usize, Demand)>,
}

/// Where a function's rows start. A vector has one for each component.
#[derive(Default)]
struct Offsets {
    arguments: Vec<u64>,
    result: u64,
    active: u64,
}

/// What the calls of bundles have in common.
#[derive(Clone)]
struct Demand {
    /// Each argument's stride, if it is regular.
    strides: Vec<Option<i64>>,
    is_masked: bool,
}

/// The bundle that runs a function.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub sources: &'a Sources,
    /// Some of its lanes may be inactive throughout.
    pub is_masked: bool,
}

impl Callees {
    /// How many entries of the table one function may take.
    pub const VERSIONS: usize = 2;

    /// None so far.
    pub fn new(table: usize) -> Self {
        Self { all: Vec::new(), indices: SecondaryMap::new(), width: 1, table: Table { address: table, taken: 0 } }
    }

    /// Adds those that the kernel reaches and that `body_of` gives. `order` has callees before their callers.
    pub fn gather(
        &mut self,
        kernel: &Function,
        order: &[FunctionId],
        body_of: impl Fn(FunctionId) -> Result<Option<Function>, Error>,
    ) -> Result<(), Error> {
        let mut reached = EntitySet::new();
        reached.extend(kernel.callees());
        for &id in order.iter().rev() {
            if reached.contains(id)
                && let Some(body) = body_of(id)?
            {
                reached.extend(body.callees());
                self.indices[id] = Some(self.all.len());
                self.all.push(Callee { body, rows: Offsets::default(), for_one: None, for_bundles: None });
            }
        }
        Ok(())
    }

    pub fn are_called_by(&self, function: &Function) -> bool {
        !self.all.is_empty() && function.callees().any(|id| self.indices[id].is_some())
    }

    /// Gives the kernel's slots and theirs their places, and reserves the rows.
    pub fn place_slots(&mut self, kernel: &mut Function, plan: Plan) -> PrivateBlock {
        let functions = Vec::from_iter([&*kernel].into_iter().chain(self.all.iter().map(|callee| &callee.body)));
        let grains = match plan.form == Form::Lanes && functions.iter().any(|function| !function.slots.is_empty()) {
            true => Grains::find(&functions, |id| Some(1 + self.indices[id]?)),
            false => Vec::new(),
        };
        self.width = plan.width();
        let mut private = PrivateBlock::place_slots(kernel, plan.width(), grains.first());
        for (Callee { body, rows, .. }, index) in self.all.iter_mut().zip(1..) {
            let mut reserve = |ty: Type| private.reserve(in_memory(ty).bytes().into(), 1);
            let arguments = body.params.iter().map(|&ty| reserve(ty)).collect();
            *rows = Offsets { arguments, result: reserve(body.result), active: reserve(Type::BOOL) };
            private.add_slots_of(body, grains.get(index));
        }
        private
    }

    /// The function's parameter at `position` is the block, and the next is the lane. If it is for a bundle, it must be
    /// vectorised before it is simplified, which could hide that the new calls are uniform.
    pub fn replace_calls(
        &mut self,
        function: &mut Function,
        position: usize,
        bundle: Option<Caller>,
        passes: Runner,
    ) -> Result<(), Error> {
        if !self.are_called_by(function) {
            return Ok(());
        }
        let rows = Rows::of(function, position, self.width);
        passes.step("calls", function, |function| {
            let mut demands = bundle.map(|caller| Demand::of_each_call(function, caller)).unwrap_or_default();
            rewrite(function, |builder, call| match *builder.function.op(call) {
                Op::Call(id) if let Some(index) = self.indices[id] => {
                    self.all[index].call(builder, call, rows, demands.remove(&call), &mut self.table)
                }
                _ => Rewrite::Keep,
            });
        })
    }

    /// The versions that are called, in the table's order. All regions have had their calls replaced.
    pub fn finish(mut self, registers: Registers, passes: Runner) -> Result<Vec<Function>, Error> {
        let mut versions = Vec::new();
        for index in 0..self.all.len() {
            if let Some(entry) = self.all[index].for_one {
                let mut function = self.all[index].for_work_item(&[], self.width, passes)?;
                self.replace_calls(&mut function, 0, None, passes)?;
                versions.push((entry, function));
            }
            if let Some((entry, demand)) = self.all[index].for_bundles.take() {
                versions.push((entry, self.for_bundles(index, &demand, registers, passes)?));
            }
        }
        versions.sort_by_key(|&(entry, _)| entry);
        Ok(versions.into_iter().map(|(_, function)| function).collect())
    }

    fn for_bundles(
        &mut self,
        index: usize,
        demand: &Demand,
        registers: Registers,
        passes: Runner,
    ) -> Result<Function, Error> {
        let mut function = self.all[index].for_work_item(&demand.strides, self.width, passes)?;
        let shape = |&stride: &i64| if stride == 0 { Shape::Uniform } else { Shape::Strided(stride) };
        let regular = [0, 1].iter().chain(demand.strides.iter().flatten()).map(shape);
        let sources = Sources::of_lanes(regular.chain([Shape::Varying]).collect(), self.width, passes.facts.bounds);
        let active = demand.is_masked.then(|| add_parameter(&mut function, Type::BOOL));
        self.replace_calls(&mut function, 0, Some(Caller { sources: &sources, is_masked: demand.is_masked }), passes)?;
        vectorise::run(&mut function, &sources, active, Form::Lanes, registers, passes)?;
        Ok(self.all[index].entrance(&function, demand, self.width))
    }
}

impl Table {
    fn take(&mut self) -> usize {
        self.taken += 1;
        self.taken - 1
    }

    fn call(&self, builder: &mut Builder, entry: usize, args: &[Value]) {
        let place =
            builder.constant(Type::pointer(Space::Constant), (self.address + entry * size_of::<usize>()) as u64);
        let address = builder.load(Type::I64, place);
        builder.emit(Op::CallAddress, &[&[address], args].concat(), Type::VOID);
    }
}

impl Demand {
    fn of_each_call(function: &mut Function, caller: Caller) -> FxHashMap<Value, Self> {
        let control = Control::analyse(function, caller.sources);
        let demand = |call: Value| {
            let block = control.homes[call];
            let is_plain = |arg| !function.ty(arg).is_vector() && !control.is_left_behind(arg, block);
            let strides = function.args(call).iter().map(|&arg| control.shapes[arg].stride().filter(|_| is_plain(arg)));
            let is_masked = caller.is_masked || !control.waiting_at(block).is_empty();
            (call, Self { strides: strides.collect(), is_masked })
        };
        function.instructions().filter(|&value| matches!(function.op(value), Op::Call(_))).map(demand).collect()
    }

    fn meet(&mut self, other: Self) {
        self.is_masked |= other.is_masked;
        for (stride, other) in self.strides.iter_mut().zip(other.strides) {
            *stride = stride.filter(|_| *stride == other);
        }
    }
}

impl Callee {
    /// Without a demand, the call is that of one work-item.
    fn call(
        &mut self,
        builder: &mut Builder,
        call: Value,
        rows: Rows,
        demand: Option<Demand>,
        table: &mut Table,
    ) -> Rewrite {
        // These accesses are none of the source's.
        builder.span = Span::default();
        for (arg, &offset) in Args::from(builder.function.args(call)).into_iter().zip(&self.rows.arguments) {
            rows.store(builder, offset, arg);
        }
        if let Some(demand) = demand {
            let (entry, known) = self.for_bundles.get_or_insert_with(|| (table.take(), demand.clone()));
            known.meet(demand);
            rows.mark_active(builder, self.rows.active);
            table.call(builder, *entry, &[rows.block]);
        } else {
            let entry = *self.for_one.get_or_insert_with(|| table.take());
            table.call(builder, entry, &[rows.block, rows.lane]);
        }
        match self.body.result {
            Type::VOID => Rewrite::Remove,
            ty => Rewrite::Replace(rows.load(builder, self.rows.result, ty)),
        }
    }

    /// It takes the block, the lane, and the arguments that have a stride. It finds the others in their rows.
    fn for_work_item(&self, strides: &[Option<i64>], width: u16, passes: Runner) -> Result<Function, Error> {
        passes.make_room(self.body.values.len())?;
        let mut function = Function::declare(self.body.name.clone(), vec![BLOCK, Type::I64], Type::VOID);
        let builder = &mut Builder::define(&mut function);
        let rows = Rows::of(builder.function, 0, width);
        let argument = |(index, (&ty, &offset)): (usize, (&Type, &u64))| match strides.get(index) {
            Some(Some(_)) => add_parameter(builder.function, ty),
            _ => rows.load(builder, offset, ty),
        };
        let mut args: Vec<Value> =
            self.body.params.iter().zip(&self.rows.arguments).enumerate().map(argument).collect();
        args.extend([rows.block, rows.lane]);
        if let Some(result) = splice(builder, &self.body, &args) {
            rows.store(builder, self.rows.result, result);
        }
        builder.ret(None);
        passes.run(&mut function, &[SIMPLIFY, ADDRESSES, CORRELATE, FORWARD, LICM])?;
        Ok(function)
    }

    /// Wraps the function of a bundle in one that takes only the block.
    fn entrance(&self, bundle: &Function, demand: &Demand, width: u16) -> Function {
        let mut function = Function::declare(bundle.name.clone(), vec![BLOCK], Type::VOID);
        let builder = &mut Builder::define(&mut function);
        let (block, zero) = (builder.param(0), builder.int(Type::I64, 0));
        let (mut first_active, mut mask) = (Rows { block, lane: zero, width }, None);
        if demand.is_masked {
            let row = builder.offset(block, self.rows.active as i64);
            let active = *mask.insert(load_any(builder, Type::BOOL.with_lanes(width), row));
            let bits = builder.emit(Op::MaskBits, &[active], Type::I64);
            first_active.lane = builder.unary(UnaryOp::Ctz, bits);
        }
        let mut args = vec![block, zero];
        for ((&ty, &offset), stride) in self.body.params.iter().zip(&self.rows.arguments).zip(&demand.strides) {
            args.extend(stride.map(|stride| first_active.in_first_lane(builder, offset, ty, stride)));
        }
        args.extend(mask);
        splice(builder, bundle, &args);
        builder.ret(None);
        function
    }
}

/// One work-item's way to the rows.
#[derive(Clone, Copy)]
struct Rows {
    block: Value,
    lane: Value,
    width: u16,
}

impl Rows {
    fn of(function: &Function, position: usize, width: u16) -> Self {
        let params = &function.blocks[Function::ENTRY].params;
        Self { block: params[position], lane: params[position + 1], width }
    }

    fn place(self, builder: &mut Builder, offset: u64, ty: Type, component: u16) -> Value {
        let bytes = i64::from(in_memory(ty.lane()).bytes());
        let within = builder.binary_with(BinaryOp::Mul, self.lane, bytes);
        let first = builder.ptr_add(self.block, within);
        builder.offset(first, offset as i64 + bytes * i64::from(component) * i64::from(self.width))
    }

    fn store(self, builder: &mut Builder, offset: u64, value: Value) {
        let ty = builder.ty(value);
        for component in 0..ty.lanes {
            let (place, part) = (self.place(builder, offset, ty, component), builder.extract(value, component));
            store_any(builder, place, part);
        }
    }

    fn load(self, builder: &mut Builder, offset: u64, ty: Type) -> Value {
        let load = |component| {
            let place = self.place(builder, offset, ty, component);
            load_any(builder, ty.lane(), place)
        };
        let components: Vec<Value> = (0..ty.lanes).map(load).collect();
        builder.build(&components)
    }

    /// The whole row is cleared once, and then each active lane sets its own place.
    fn mark_active(self, builder: &mut Builder, offset: u64) {
        let (row, nobody) = (builder.offset(self.block, offset as i64), in_memory(Type::BOOL).with_lanes(self.width));
        let (nobody, yes) = (builder.constant(nobody, 0), builder.constant(Type::BOOL, 1));
        builder.store(row, nobody);
        self.store(builder, offset, yes);
    }

    /// What a regular value would be in the first lane, which may have stored none.
    fn in_first_lane(self, builder: &mut Builder, offset: u64, ty: Type, stride: i64) -> Value {
        let own = self.load(builder, offset, ty);
        if stride == 0 {
            return own;
        }
        let distance = builder.binary_with(BinaryOp::Mul, self.lane, stride.wrapping_neg());
        if ty.scalar.is_pointer() {
            return builder.ptr_add(own, distance);
        }
        let distance = builder.resize(distance, ty.scalar, true);
        builder.binary(BinaryOp::Add, own, distance)
    }
}
