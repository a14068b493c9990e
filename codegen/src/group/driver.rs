//! Builds the function that the runtime calls: a loop over work-groups, in which each region is a loop over bundles.
//!
//! It needs the regions as their plan left them. Afterwards nothing asks about the launch: ids are the loops' counters,
//! and sizes and arguments are loads from the launch's words.
//!
//! ```text
//! region 0    for (group = first; group < end; group++) {
//! region 1        for (x = 0; x < local_size; x += width) region 0;
//!                 for (x = 0; x < local_size; x += width) region 1;
//!             }
//! ```

use ferrocl_ir::{
    BinaryOp, Block, Builder, Condition, Edge, Function, Kernel, Module, ParameterKind, Query, Scalar, Space, Type,
    Value,
};

use super::private::PrivateMemory;
use super::region::{Input, Region};
use super::sum_table::SumTable;
use super::sums::Sums;
use super::{Bundles, FINISHED};
use crate::abi::{Globals, Launch};
use crate::edit::clone::splice;
use crate::edit::loops::repeat;
use crate::edit::memory::{in_memory, load_any};
use crate::edit::variables::Variable;

/// Those of the work-group function's parameters that its kernel's own instructions need.
#[derive(Clone, Copy)]
pub struct Context {
    pub local_memory: Value,
    /// It follows the local memory.
    pub private_memory: Value,
    pub host: Value,
}

/// The function takes the launch's words, local memory, private memory, the host, and a range of groups that is not
/// empty.
pub fn build(
    kernel: &Kernel,
    module: &Module,
    mut regions: Vec<Region>,
    bundles: Bundles,
    private: PrivateMemory,
    sums: Option<Sums>,
    globals: &Globals,
) -> (Function, Context) {
    regions.iter_mut().for_each(Region::take_queries_as_inputs);
    let pointers = [Space::Constant, Space::Local, Space::Private, Space::Global].map(Type::pointer);
    let mut function = Function::declare(kernel.name.clone(), [&pointers[..], &[Type::I64; 2]].concat(), Type::VOID);
    let builder = &mut Builder::define(&mut function);
    let [launch, local_memory, private_memory, host, first, end] = std::array::from_fn(|index| builder.param(index));

    let locals = builder.offset(local_memory, globals.local_bytes as i64);
    let types = &module.functions[kernel.function].params;
    let argument = |((kind, word), &ty)| load_argument(builder, launch, locals, kind, word, ty);
    let arguments = Launch::argument_words(kernel).zip(types).map(argument).collect();
    let shared = builder.function.add_slot(regions[0].shared_bytes.max(1), 8);
    let shared = builder.slot_address(shared);
    let (group_start, group_end, done) = (builder.add_block(), builder.add_block(), builder.add_block());
    let [group, group_id @ ..] = [(); 4].map(|()| builder.function.add_param(group_start, Type::I64));
    let sum_table = sums.as_ref().map(|sums| SumTable::empty(builder, private_memory, sums.ty));
    let first_block = builder.offset(private_memory, private.leading_bytes as i64);
    let driver = Driver { launch, arguments, shared, sum_table, first_block, private, bundles, group_id };

    let counts = [0, 1].map(|dimension| driver.size(builder, Query::NumGroups, dimension));
    let [x, row] = [BinaryOp::URem, BinaryOp::UDiv].map(|op| builder.binary(op, first, counts[0]));
    let [y, z] = [BinaryOp::URem, BinaryOp::UDiv].map(|op| builder.binary(op, row, counts[1]));
    builder.jump(Edge::new(group_start, &[first, x, y, z]));

    let starts: Vec<Block> = regions.iter().map(|_| builder.add_block()).collect();
    builder.switch_to(group_start);
    let extent = driver.extent(builder);
    builder.jump(starts[0]);
    for (index, (region, &start)) in regions.iter().zip(&starts).enumerate() {
        builder.switch_to(start);
        if let Some((table, sums)) = sum_table.zip(sums.as_ref())
            && sums.are_due_before[index]
        {
            table.apply(builder);
        }
        driver.run_region(builder, region, extent, &starts, group_end);
    }

    builder.switch_to(group_end);
    let next = builder.binary_with(BinaryOp::Add, group, 1);
    let [x, y, z] = next_group(builder, group_id, counts);
    let more = builder.compare(Condition::ULt, next, end);
    builder.branch(more, Edge::new(group_start, &[next, x, y, z]), done);
    builder.switch_to(done);
    if let Some(table) = sum_table {
        table.apply(builder);
    }
    builder.ret(None);
    (function, Context { local_memory, private_memory, host })
}

fn load_argument(
    builder: &mut Builder,
    launch: Value,
    locals: Value,
    kind: ParameterKind,
    word: usize,
    ty: Type,
) -> Value {
    let place = builder.offset(launch, 8 * word as i64);
    match kind {
        ParameterKind::Aggregate { .. } => builder.bitcast(place, ty),
        ParameterKind::Pointer(Space::Local) => {
            let offset = builder.load(Type::I64, place);
            builder.ptr_add(locals, offset)
        }
        _ => builder.load(ty, place),
    }
}

fn next_group(builder: &mut Builder, mut id: [Value; 3], counts: [Value; 2]) -> [Value; 3] {
    let (zero, mut carry) = (builder.int(Type::I64, 0), builder.int(Type::I64, 1));
    for (id, count) in id.iter_mut().zip(counts) {
        let next = builder.binary(BinaryOp::Add, *id, carry);
        let wraps = builder.compare(Condition::Eq, next, count);
        (*id, carry) = (builder.select(wraps, zero, next), builder.resize(wraps, Scalar::I64, false));
    }
    id[2] = builder.binary(BinaryOp::Add, id[2], carry);
    id
}

/// A work-item, or a bundle by its first one.
#[derive(Clone, Copy)]
struct Item {
    local_id: [Value; 3],
    lane: Value,
    /// The bundle's private memory.
    block: Value,
    sub_group: Value,
}

struct Driver {
    launch: Value,
    arguments: Vec<Value>,
    shared: Value,
    sum_table: Option<SumTable>,
    first_block: Value,
    private: PrivateMemory,
    bundles: Bundles,
    group_id: [Value; 3],
}

impl Driver {
    /// Runs a region for the whole group, then goes to the start of the next or to `group_end`.
    fn run_region(
        &self,
        builder: &mut Builder,
        region: &Region,
        extent: [Value; 3],
        starts: &[Block],
        group_end: Block,
    ) {
        let has_yielded = Variable::new(builder.function, Type::I32);
        // What does not differ between bundles is read once, before any of them changes it.
        let fixed = self.group_inputs(builder, region, has_yielded);
        let resumption = region.resumption.as_ref().map(|it| (it, self.group_inputs(builder, it, has_yielded)));
        let is_choice = region.successors.len() + usize::from(region.may_finish) > 1;
        if is_choice {
            let finished = builder.constant(Type::I32, FINISHED);
            builder.store(self.shared, finished);
        }

        match resumption {
            None => self.run_bundles(builder, region, extent, &fixed),
            Some((resumption, fixed_again)) => {
                let (again, done) = (builder.add_block(), builder.add_block());
                for (part, fixed, next) in [(region, fixed, again), (&**resumption, fixed_again, done)] {
                    let no = builder.int(Type::I32, 0);
                    has_yielded.write(builder, no);
                    self.run_bundles(builder, part, extent, &fixed);
                    let flag = has_yielded.read(builder);
                    let is_unfinished = builder.compare(Condition::Ne, flag, no);
                    builder.branch(is_unfinished, again, done);
                    builder.switch_to(next);
                }
            }
        }

        let mut cases: Vec<(u64, Block)> = region.successors.iter().map(|&next| (next as u64, starts[next])).collect();
        let otherwise = cases.pop_if(|_| !region.may_finish).map_or(group_end, |(_, last)| last);
        let next = if is_choice { builder.load(Type::I32, self.shared) } else { builder.int(Type::I32, 0) };
        builder.switch(next, &cases, otherwise);
    }

    /// `fixed` is what [`Self::group_inputs`] gave.
    fn run_bundles(&self, builder: &mut Builder, region: &Region, extent: [Value; 3], fixed: &[Option<Value>]) {
        let block = Variable::new(builder.function, builder.ty(self.first_block));
        block.write(builder, self.first_block);
        let sub_group = Variable::new(builder.function, Type::I64);
        let zero = builder.int(Type::I64, 0);
        sub_group.write(builder, zero);
        self.for_each_bundle(builder, extent, |builder, local_id| {
            let (this_block, this_sub_group) = (block.read(builder), sub_group.read(builder));
            let bundle = Item { local_id, lane: zero, block: this_block, sub_group: this_sub_group };
            let run = |builder: &mut Builder, item| {
                let inputs = region.inputs.iter().zip(&region.function.params).zip(fixed);
                let input = |((&input, &ty), &fixed)| self.item_input(builder, input, ty, fixed, item, extent);
                let args: Vec<Value> = inputs.map(input).collect();
                splice(builder, &region.function, &args);
            };
            if region.is_scalar {
                self.for_each_lane(builder, extent, bundle, run)
            } else {
                run(builder, bundle)
            }
            let next_sub_group = builder.binary_with(BinaryOp::Add, this_sub_group, 1);
            sub_group.write(builder, next_sub_group);
            if self.private.per_bundle {
                let next_block = builder.offset(this_block, self.private.block_bytes as i64);
                block.write(builder, next_block);
            }
        });
    }

    fn group_inputs(&self, builder: &mut Builder, region: &Region, has_yielded: Variable) -> Vec<Option<Value>> {
        let inputs = region.inputs.iter().zip(&region.function.params);
        inputs.map(|(&input, &ty)| self.group_input(builder, input, ty, has_yielded)).collect()
    }

    /// An input that is the same for all bundles. For a global id, that of the group's first work-item.
    fn group_input(&self, builder: &mut Builder, input: Input, ty: Type, has_yielded: Variable) -> Option<Value> {
        Some(match input {
            Input::PrivateBlock | Input::Lane | Input::Active | Input::IsFull | Input::KeptByBundle(..) => return None,
            Input::Query(Query::LocalId | Query::SubGroupId, _) => return None,
            Input::Argument(index) => self.arguments[index],
            Input::Query(Query::SubGroupLocalId, _) => builder.int(Type::I64, 0),
            Input::Shared => self.shared,
            Input::Sums => self.sum_table?.address,
            Input::HasYielded => builder.slot_address(has_yielded.slot),
            Input::Kept(offset) => {
                let place = builder.offset(self.shared, offset as i64);
                load_any(builder, ty, place)
            }
            Input::Query(Query::GroupId, dimension) => self.group_id[usize::from(dimension)],
            Input::Query(Query::GlobalId, dimension) => {
                let before = self.items_before(builder, dimension);
                let offset = self.size(builder, Query::GlobalOffset, dimension);
                builder.binary(BinaryOp::Add, before, offset)
            }
            Input::Query(Query::LocalSize, dimension) => self.local_size(builder, dimension),
            Input::Query(query, dimension) => self.size(builder, query, dimension),
        })
    }

    /// `fixed` is what [`Self::group_input`] gave.
    fn item_input(
        &self,
        builder: &mut Builder,
        input: Input,
        ty: Type,
        fixed: Option<Value>,
        item: Item,
        extent: [Value; 3],
    ) -> Value {
        match (input, fixed) {
            (Input::Query(Query::GlobalId, dimension), Some(first)) => {
                builder.binary(BinaryOp::Add, first, item.local_id[usize::from(dimension)])
            }
            (_, Some(fixed)) => fixed,
            (Input::Query(Query::SubGroupId, _), None) => item.sub_group,
            (Input::Query(_, dimension), None) => item.local_id[usize::from(dimension)],
            (Input::Active, None) => self.active_lanes(builder, extent, item),
            (Input::IsFull, None) => {
                let (columns, left) =
                    (builder.int(Type::I64, self.bundles.tile.columns.into()), self.left_in_row(builder, extent, item));
                builder.compare(Condition::ULe, columns, left)
            }
            (Input::Lane, None) => item.lane,
            (Input::KeptByBundle(offset, _), None) => self.kept_by_bundle(builder, item, offset, ty),
            (_, None) => item.block,
        }
    }

    /// The answer to a query that is the same throughout the launch.
    fn size(&self, builder: &mut Builder, query: Query, dimension: u8) -> Value {
        if let (Query::EnqueuedLocalSize, Some(sizes)) = (query, self.bundles.local_size) {
            return builder.constant(Type::I64, sizes[usize::from(dimension)]);
        }
        let word = Launch::word_of(query, dimension).expect("ids are worked out by the driver");
        let place = builder.offset(self.launch, 8 * word as i64);
        builder.load(Type::I64, place)
    }

    fn items_before(&self, builder: &mut Builder, dimension: u8) -> Value {
        let size = self.size(builder, Query::EnqueuedLocalSize, dimension);
        builder.binary(BinaryOp::Mul, self.group_id[usize::from(dimension)], size)
    }

    /// This group's size, which the end of the range may cut short.
    fn local_size(&self, builder: &mut Builder, dimension: u8) -> Value {
        let enqueued = self.size(builder, Query::EnqueuedLocalSize, dimension);
        if self.bundles.local_size.is_some() {
            return enqueued;
        }
        let (all, before) = (self.size(builder, Query::GlobalSize, dimension), self.items_before(builder, dimension));
        let left = builder.binary(BinaryOp::Sub, all, before);
        builder.binary(BinaryOp::UMin, enqueued, left)
    }

    /// The lengths of the loops over the group.
    fn extent(&self, builder: &mut Builder) -> [Value; 3] {
        let [x, y, z] = [0, 1, 2].map(|dimension| self.local_size(builder, dimension));
        if !self.bundles.is_flat {
            return [x, y, z];
        }
        let (area, one) = (builder.binary(BinaryOp::Mul, x, y), builder.int(Type::I64, 1));
        [builder.binary(BinaryOp::Mul, area, z), one, one]
    }

    /// Gives `body` the local id of each bundle's first work-item. The lanes' own dimension changes fastest.
    fn for_each_bundle(&self, builder: &mut Builder, extent: [Value; 3], body: impl FnOnce(&mut Builder, [Value; 3])) {
        let tile = self.bundles.tile;
        let (steps, inner, middle) = (tile.extent(), usize::from(tile.dimension), usize::from(tile.row_dimension()));
        let outer = 3 - inner - middle;
        repeat(builder, extent[outer], steps[outer], |builder, z| {
            repeat(builder, extent[middle], steps[middle], |builder, y| {
                repeat(builder, extent[inner], steps[inner], |builder, x| {
                    let mut local_id = [x; 3];
                    (local_id[middle], local_id[outer]) = (y, z);
                    body(builder, local_id);
                });
            });
        });
    }

    /// Gives `body` each work-item of a bundle in turn.
    fn for_each_lane(
        &self,
        builder: &mut Builder,
        extent: [Value; 3],
        first: Item,
        body: impl FnOnce(&mut Builder, Item),
    ) {
        let tile = self.bundles.tile;
        let [rows, mut columns] = [tile.rows, tile.columns].map(|count| builder.int(Type::I64, count.into()));
        if self.bundles.ragged {
            let left = self.left_in_row(builder, extent, first);
            columns = builder.binary(BinaryOp::UMin, columns, left);
        }
        repeat(builder, rows, 1, |builder, row| {
            repeat(builder, columns, 1, |builder, column| {
                let (mut local_id, before) =
                    (first.local_id, builder.binary_with(BinaryOp::Mul, row, tile.columns.into()));
                for (dimension, distance) in [(tile.dimension, column), (tile.row_dimension(), row)] {
                    let id = &mut local_id[usize::from(dimension)];
                    *id = builder.binary(BinaryOp::Add, *id, distance);
                }
                let lane = builder.binary(BinaryOp::Add, before, column);
                body(builder, Item { local_id, lane, ..first });
            });
        });
    }

    fn left_in_row(&self, builder: &mut Builder, extent: [Value; 3], first: Item) -> Value {
        let dimension = usize::from(self.bundles.tile.dimension);
        builder.binary(BinaryOp::Sub, extent[dimension], first.local_id[dimension])
    }

    fn active_lanes(&self, builder: &mut Builder, extent: [Value; 3], first: Item) -> Value {
        let (tile, left) = (self.bundles.tile, self.left_in_row(builder, extent, first));
        let left = builder.resize(left, Scalar::I32, false);
        let columns =
            Vec::from_iter((0..tile.width()).map(|lane| builder.int(Type::I32, (lane % tile.columns).into())));
        let (columns, left) = (builder.build(&columns), builder.splat(left, tile.width()));
        builder.compare(Condition::SLt, columns, left)
    }

    /// What a work-item kept, or what each row's first did if `ty` has a lane for each.
    fn kept_by_bundle(&self, builder: &mut Builder, item: Item, offset: u64, ty: Type) -> Value {
        let bytes = i64::from(in_memory(ty.lane()).bytes());
        let within = builder.binary_with(BinaryOp::Mul, item.lane, bytes);
        let first = builder.ptr_add(item.block, within);
        let load = |row: u16| {
            let place = builder.offset(first, offset as i64 + bytes * i64::from(row * self.bundles.tile.columns));
            load_any(builder, ty.lane(), place)
        };
        let rows: Vec<Value> = (0..ty.lanes).map(load).collect();
        builder.build(&rows)
    }
}
