//! Makes a region's function: a copy of its part of the kernel that starts by restoring what was kept, and that saves
//! it and returns at each barrier.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Args, Block, Builder, Condition, Flow, Function, Slot, Space, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::FINISHED;
use super::barriers::{Barrier, Cohesion};
use super::kept::{Keeping, Kept};
use super::private::PrivateBlock;
use super::region::{Input, Region};
use crate::abi::Layout;
use crate::analysis::{homes, reach, size};
use crate::edit::add_parameter;
use crate::edit::clone::{Cloner, compact};
use crate::edit::memory::{in_memory, load_any, store_any};
use crate::edit::variables::{Variable, assign, reroute_uses};
use crate::error::Error;
use crate::optimise::{REDUCIBLE, Runner, SIMPLIFY, promote};
use crate::vectorise::likely::{KeptStrides, LikelyStrides};

pub struct Splitter {
    /// The kernel as it was analysed, for recomputing values.
    original: Function,
    flow: Flow,
    homes: SecondaryMap<Value, Block>,
    /// The kernel with each kept value passed through its variable. Its parameters are in no block.
    template: Function,
    params: Vec<Value>,
    variables: FxHashMap<Value, Variable>,
    /// The kept value in each of those variables.
    held: FxHashMap<Slot, Value>,
    barriers: Vec<Barrier>,
    /// The blocks that end at a barrier, and the index of each one's.
    stops: FxHashSet<Block>,
    indices: SecondaryMap<Block, Option<usize>>,
    kept: Kept,
    cohesion: Cohesion,
    memory: Memory,
    shared_bytes: u64,
    /// Each kept value's offset, in the shared memory or in the private block.
    offsets: FxHashMap<Value, u64>,
    /// The offset of the work-item's own resume point, which is the number of its barrier, from 1.
    resume_point: Option<u64>,
}

/// How one function finds what outlasts a region.
struct Memory {
    private: PrivateBlock,
    shared: Value,
}

impl Memory {
    fn per_item(&self, builder: &mut Builder, offset: u64, ty: Type) -> Value {
        self.private.address(builder, offset, in_memory(ty).bytes().into())
    }

    fn store(&self, builder: &mut Builder, keeping: Keeping, offset: u64, value: Value) {
        let place = match keeping {
            Keeping::Once => builder.offset(self.shared, offset as i64),
            _ => self.per_item(builder, offset, builder.ty(value)),
        };
        store_any(builder, place, value);
    }
}

impl Splitter {
    pub fn new(
        original: Function,
        barriers: Vec<Barrier>,
        kept: Kept,
        cohesion: Cohesion,
        private: &mut PrivateBlock,
    ) -> Self {
        let flow = Flow::new(&original);
        let (mut template, homes) = (original.clone(), homes(&original, &flow));
        let shared = add_parameter(&mut template, Type::pointer(Space::Private));
        let params = std::mem::take(&mut template.blocks[Function::ENTRY].params);
        let memory = Memory { private: private.clone(), shared };
        let mut variables = reroute_uses(&mut template, &flow, |value, _, _| kept.how.contains_key(&value));
        let mut once = Layout { bytes: Type::I32.bytes().into(), align: 8 };
        let (mut offsets, hosts) = (FxHashMap::default(), kept.hosts(&original, &flow, &homes));
        for (&value, &keeping) in &kept.how {
            let ty = original.ty(value);
            variables.entry(value).or_insert_with(|| Variable::new(&mut template, ty));
            let bytes = in_memory(ty).bytes().into();
            let offset = match keeping {
                Keeping::Recomputed => continue,
                _ if hosts.contains_key(&value) => continue,
                Keeping::Once => once.reserve(bytes, 8),
                Keeping::PerItem | Keeping::PerBundle(_) => private.reserve(bytes, 1),
            };
            offsets.insert(value, offset);
            if kept.lasting.contains(&value) {
                memory.store(&mut Builder::at(&mut template, homes[value]), keeping, offset, value);
            }
        }
        for (guest, host) in hosts {
            offsets.insert(guest, offsets[&host]);
        }
        assign(&mut template, &flow.order, &variables);
        let mut indices = SecondaryMap::new();
        barriers.iter().enumerate().for_each(|(index, barrier)| indices[barrier.before] = Some(index));
        Self {
            resume_point: (cohesion != Cohesion::Together).then(|| private.reserve(Type::I32.bytes().into(), 1)),
            held: variables.iter().map(|(&value, variable)| (variable.slot, value)).collect(),
            stops: barriers.iter().map(|barrier| barrier.before).collect(),
            shared_bytes: once.bytes,
            original,
            flow,
            homes,
            template,
            params,
            variables,
            barriers,
            indices,
            kept,
            cohesion,
            memory,
            offsets,
        }
    }

    pub fn kept_strides(&self, likely: &LikelyStrides) -> KeptStrides {
        let own = self.kept.how.iter().filter(|&(_, &keeping)| keeping == Keeping::PerItem);
        KeptStrides::new(own.filter_map(|(&value, _)| Some((self.offsets[&value] as i64, likely[value]?))).collect())
    }

    /// The region that resumes at these blocks, or that starts the kernel if there are none.
    pub fn region(&self, entries: &[Block], mut inputs: Vec<Input>, passes: Runner) -> Result<Region, Error> {
        let starts = if entries.is_empty() { &[Function::ENTRY] } else { entries };
        let mut blocks = reach(&self.template, starts, &self.stops);
        blocks.sort_unstable_by_key(|&block| self.flow.position(block));
        let values = 2 * size(&self.template, blocks.iter().copied());
        let (mut function, (successors, may_finish)) =
            passes.build("barriers", values, || self.copy(&blocks, entries, &mut inputs))?;
        passes.run(&mut function, &[REDUCIBLE, SIMPLIFY])?;
        let (entries, shared_bytes) = (starts.len(), self.shared_bytes);
        Ok(Region {
            function,
            inputs,
            kept_strides: KeptStrides::default(),
            entries,
            successors,
            may_finish,
            shared_bytes,
            is_scalar: true,
            resumption: None,
        })
    }

    /// A region's function, the regions that may follow it, and whether the kernel may end in it.
    fn copy(&self, blocks: &[Block], entries: &[Block], inputs: &mut Vec<Input>) -> (Function, (Vec<usize>, bool)) {
        let mut function = Function::declare(self.template.name.clone(), self.template.params.clone(), Type::VOID);
        function.span = self.template.span;
        inputs.push(Input::Shared);
        let mut copier = Copier::new(self, &mut function, inputs, blocks);

        let exit = blocks.iter().find(|&&block| self.template.blocks[block].terminator == Terminator::Return(None));
        if let Some(&exit) = exit {
            copier.builder.switch_to(copier.cloner.block(exit));
            copier.set_resume_point(FINISHED);
        }
        let inside: FxHashSet<Block> = blocks.iter().copied().collect();
        let reached = blocks.iter().filter_map(|&block| self.indices[block]);
        let mut successors = Vec::from_iter(reached.map(|index| copier.stop_at(index, &inside)));
        successors.sort_unstable();
        successors.dedup();
        copier.start_at(entries);

        promote::run(&mut function);
        compact(&mut function);
        (function, (successors, exit.is_some()))
    }
}

/// One region while it is being made.
struct Copier<'a> {
    splitter: &'a Splitter,
    builder: Builder<'a>,
    cloner: Cloner<'a>,
    memory: Memory,
    inputs: &'a mut Vec<Input>,
}

impl<'a> Copier<'a> {
    fn new(splitter: &'a Splitter, function: &'a mut Function, inputs: &'a mut Vec<Input>, blocks: &[Block]) -> Self {
        let (builder, mut cloner) = (Builder::define(function), Cloner::across(&splitter.template));
        splitter.params.iter().enumerate().for_each(|(index, &param)| cloner.substitute(param, builder.param(index)));
        cloner.copy(builder.function, blocks);
        let private = splitter.memory.private.in_copy(|param| cloner.value(builder.function, param));
        let memory = Memory { private, shared: cloner.value(builder.function, splitter.memory.shared) };
        Self { splitter, builder, cloner, memory, inputs }
    }

    fn variable(&mut self, value: Value) -> Variable {
        let Variable { slot, ty } = self.splitter.variables[&value];
        Variable { slot: self.cloner.slot(self.builder.function, slot), ty }
    }

    fn set_resume_point(&mut self, number: u64) {
        if let Some(offset) = self.splitter.resume_point {
            let number = self.builder.constant(Type::I32, number);
            self.memory.store(&mut self.builder, Keeping::PerItem, offset, number);
        }
    }

    /// Stores what is needed after a barrier and may have changed in this region, and returns. Gives the next region.
    fn stop_at(&mut self, index: usize, inside: &FxHashSet<Block>) -> usize {
        let Splitter { barriers, kept, homes, offsets, cohesion, .. } = self.splitter;
        self.builder.switch_to(self.cloner.block(barriers[index].before));
        for value in kept.at[&barriers[index].after].iter().filter(|&&value| inside.contains(&homes[value])) {
            if let Some(&offset) = offsets.get(value) {
                let current = self.variable(*value).read(&mut self.builder);
                self.memory.store(&mut self.builder, kept.how[value], offset, current);
            }
        }
        self.set_resume_point(index as u64 + 1);
        let successor = if *cohesion == Cohesion::Apart { 1 } else { index + 1 };
        let next = self.builder.constant(Type::I32, successor as u64);
        self.builder.store(self.memory.shared, next);
        self.builder.ret(None);
        successor
    }

    /// Builds the way to each of `entries`, or to the kernel's start if there are none.
    fn start_at(&mut self, entries: &[Block]) {
        let Splitter { kept, held, .. } = self.splitter;
        self.builder.switch_to(Function::ENTRY);
        if entries.is_empty() {
            return self.builder.jump(self.cloner.block(Function::ENTRY));
        }
        let doors: Vec<(u64, Block)> = (1..).zip(entries.iter().map(|_| self.builder.add_block())).collect();
        self.choose_door(&doors);

        let used: FxHashSet<Value> = self.cloner.copied_slots().filter_map(|slot| held.get(&slot)).copied().collect();
        let mut lasting = Vec::from_iter(used.iter().filter(|value| kept.lasting.contains(value)));
        lasting.sort_unstable();
        for (entry, &(_, door)) in entries.iter().zip(&doors) {
            self.builder.switch_to(door);
            let mut restored = FxHashMap::default();
            for &value in kept.at[entry].iter().filter(|value| used.contains(value)).chain(lasting.iter().copied()) {
                let copy = self.restore(value, &mut restored);
                self.variable(value).write(&mut self.builder, copy);
            }
            self.builder.jump(self.cloner.block(*entry));
        }
    }

    fn choose_door(&mut self, doors: &[(u64, Block)]) {
        let builder = &mut self.builder;
        let Some(offset) = self.splitter.resume_point else { return builder.jump(doors[0].1) };
        let (place, finished) = (self.memory.per_item(builder, offset, Type::I32), builder.add_block());
        let resume_point = builder.load(Type::I32, place);
        if self.splitter.cohesion == Cohesion::Apart {
            builder.switch(resume_point, doors, finished);
        } else {
            let is_finished = builder.compare_with(Condition::Eq, resume_point, FINISHED as i64);
            builder.branch(is_finished, finished, doors[0].1);
        }
        Builder::at(builder.function, finished).ret(None);
    }

    fn restore(&mut self, value: Value, restored: &mut FxHashMap<Value, Value>) -> Value {
        let Splitter { original, kept, offsets, .. } = self.splitter;
        let Some(&keeping) = kept.how.get(&value) else { return self.cloner.value(self.builder.function, value) };
        if let Some(&copy) = restored.get(&value) {
            return copy;
        }
        let data = &original.values[value];
        let operands = data.args.iter().filter(|_| keeping == Keeping::Recomputed);
        let args: Args = operands.map(|&arg| self.restore(arg, restored)).collect();
        self.builder.span = data.span;
        let copy = match keeping {
            Keeping::Recomputed => {
                let op = self.cloner.op(self.builder.function, &data.op);
                self.builder.emit(op, &args, data.ty)
            }
            Keeping::Once => self.input(Input::Kept(offsets[&value]), data.ty),
            Keeping::PerBundle(shape) => self.input(Input::KeptByBundle(offsets[&value], shape), data.ty),
            Keeping::PerItem => {
                let place = self.memory.per_item(&mut self.builder, offsets[&value], data.ty);
                load_any(&mut self.builder, data.ty, place)
            }
        };
        restored.insert(value, copy);
        copy
    }

    fn input(&mut self, input: Input, ty: Type) -> Value {
        self.inputs.push(input);
        add_parameter(self.builder.function, ty)
    }
}
