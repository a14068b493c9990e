//! Makes a region's function: a copy of the kernel that starts by restoring what was kept, and that saves it and
//! returns at each barrier.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Args, Block, Builder, Condition, Flow, Function, Space, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::FINISHED;
use super::barriers::{Barrier, Cohesion};
use super::kept::{Keeping, Kept};
use super::private::PrivateBlock;
use super::region::{Input, Region};
use crate::abi::Layout;
use crate::analysis::{homes, reach};
use crate::edit::add_parameter;
use crate::edit::clone::compact;
use crate::edit::memory::{in_memory, load_any, store_any};
use crate::edit::variables::{Variable, assign, reroute_uses};
use crate::error::Error;
use crate::optimise::{REDUCIBLE, Runner, SIMPLIFY, promote};

pub struct Splitter<'a> {
    /// The kernel as it was analysed, for recomputing values.
    original: Function,
    homes: SecondaryMap<Value, Block>,
    /// The kernel with each kept value passed through its variable.
    template: Function,
    variables: FxHashMap<Value, Variable>,
    barriers: Vec<Barrier>,
    kept: Kept,
    cohesion: Cohesion,
    private: &'a PrivateBlock,
    shared: Value,
    shared_bytes: u64,
    /// Each kept value's offset, in the shared memory or in the private block.
    offsets: FxHashMap<Value, u64>,
    /// The offset of the work-item's own resume point, which is the number of its barrier, from 1.
    resume_point: Option<u64>,
}

impl<'a> Splitter<'a> {
    pub fn new(
        original: Function,
        barriers: Vec<Barrier>,
        kept: Kept,
        cohesion: Cohesion,
        private: &'a mut PrivateBlock,
    ) -> Self {
        let flow = Flow::new(&original);
        let mut template = original.clone();
        let shared = add_parameter(&mut template, Type::pointer(Space::Private));
        let mut variables = reroute_uses(&mut template, &flow, |value, _, _| kept.how.contains_key(&value));
        let mut once = Layout { bytes: Type::I32.bytes().into(), align: 8 };
        let mut offsets = FxHashMap::default();
        for (&value, keeping) in &kept.how {
            let ty = original.ty(value);
            variables.entry(value).or_insert_with(|| Variable::new(&mut template, ty));
            let bytes = in_memory(ty).bytes().into();
            match keeping {
                Keeping::Recomputed => None,
                Keeping::Once => offsets.insert(value, once.reserve(bytes, 8)),
                Keeping::PerItem | Keeping::PerBundle(_) => offsets.insert(value, private.reserve(bytes, 1)),
            };
        }
        assign(&mut template, &flow.order, &variables);
        Self {
            resume_point: (cohesion != Cohesion::Together).then(|| private.reserve(Type::I32.bytes().into(), 1)),
            homes: homes(&original, &flow),
            shared_bytes: once.bytes,
            original,
            template,
            variables,
            barriers,
            kept,
            cohesion,
            private,
            shared,
            offsets,
        }
    }

    /// The region that resumes at these blocks, or that starts the kernel if there are none.
    pub fn region(&self, entries: &[Block], mut inputs: Vec<Input>, passes: Runner) -> Result<Region, Error> {
        let (mut function, (successors, may_finish)) =
            passes.build("barriers", self.template.values.len(), || self.copy(entries, &mut inputs))?;
        passes.run(&mut function, &[REDUCIBLE, SIMPLIFY])?;
        Ok(Region { function, inputs, successors, may_finish, shared_bytes: self.shared_bytes, is_scalar: true })
    }

    /// A region's function, the regions that may follow it, and whether the kernel may end in it.
    fn copy(&self, entries: &[Block], inputs: &mut Vec<Input>) -> (Function, (Vec<usize>, bool)) {
        let mut function = self.template.clone();
        inputs.push(Input::Shared);
        let stops = self.barriers.iter().map(|barrier| barrier.before).collect();
        let blocks = reach(&function, if entries.is_empty() { &[Function::ENTRY] } else { entries }, &stops);
        let inside: FxHashSet<Block> = blocks.iter().copied().collect();

        let exit = blocks.iter().find(|&&block| function.blocks[block].terminator == Terminator::Return(None));
        if let Some(&exit) = exit {
            self.set_resume_point(&mut Builder::at(&mut function, exit), FINISHED);
        }
        let mut successors = Vec::new();
        for (barrier, number) in self.barriers.iter().zip(1..).filter(|(barrier, _)| inside.contains(&barrier.before)) {
            let successor = if self.cohesion == Cohesion::Apart { 1 } else { number };
            let mut builder = Builder::at(&mut function, barrier.before);
            self.save(&mut builder, barrier.after, &inside);
            self.set_resume_point(&mut builder, number);
            let next = builder.constant(Type::I32, successor);
            builder.store(self.shared, next);
            builder.ret(None);
            successors.push(successor as usize);
        }
        successors.dedup();
        if !entries.is_empty() {
            self.resume(&mut function, inputs, entries);
        }

        promote::run(&mut function);
        compact(&mut function);
        (function, (successors, exit.is_some()))
    }

    fn set_resume_point(&self, builder: &mut Builder, number: u64) {
        if let Some(offset) = self.resume_point {
            let (place, number) = (self.per_item(builder, offset, Type::I32), builder.constant(Type::I32, number));
            builder.store(place, number);
        }
    }

    fn per_item(&self, builder: &mut Builder, offset: u64, ty: Type) -> Value {
        self.private.address(builder, offset, in_memory(ty).bytes().into())
    }

    /// Stores what is needed after a barrier and may have changed in this region.
    fn save(&self, builder: &mut Builder, after: Block, inside: &FxHashSet<Block>) {
        for value in self.kept.at[&after].iter().filter(|&&value| inside.contains(&self.homes[value])) {
            let variable = self.variables[value];
            let place = match self.kept.how[value] {
                Keeping::Recomputed => continue,
                Keeping::Once => builder.offset(self.shared, self.offsets[value] as i64),
                Keeping::PerItem | Keeping::PerBundle(_) => self.per_item(builder, self.offsets[value], variable.ty),
            };
            let current = variable.read(builder);
            store_any(builder, place, current);
        }
    }

    /// Replaces the kernel's start by a way to each of `entries`.
    fn resume(&self, function: &mut Function, inputs: &mut Vec<Input>, entries: &[Block]) {
        function.blocks[Function::ENTRY].instructions.clear();
        let mut builder = Builder::at(function, Function::ENTRY);
        let doors: Vec<(u64, Block)> = (1..).zip(entries.iter().map(|_| builder.add_block())).collect();
        match self.resume_point {
            None => builder.jump(doors[0].1),
            Some(offset) => {
                let (place, finished) = (self.per_item(&mut builder, offset, Type::I32), builder.add_block());
                let resume_point = builder.load(Type::I32, place);
                if self.cohesion == Cohesion::Apart {
                    builder.switch(resume_point, &doors, finished);
                } else {
                    let is_finished = builder.compare_with(Condition::Eq, resume_point, FINISHED as i64);
                    builder.branch(is_finished, finished, doors[0].1);
                }
                Builder::at(builder.function, finished).ret(None);
            }
        }
        for (&entry, &(_, door)) in entries.iter().zip(&doors) {
            builder.switch_to(door);
            self.restore(&mut builder, inputs, entry);
            builder.jump(entry);
        }
    }

    fn restore(&self, builder: &mut Builder, inputs: &mut Vec<Input>, entry: Block) {
        let mut restored = FxHashMap::default();
        for value in &self.kept.at[&entry] {
            let data = &self.original.values[*value];
            builder.span = data.span;
            let copy = match self.kept.how[value] {
                Keeping::Recomputed => {
                    let args: Args = data.args.iter().map(|arg| *restored.get(arg).unwrap_or(arg)).collect();
                    builder.emit(data.op.clone(), &args, data.ty)
                }
                Keeping::Once => {
                    inputs.push(Input::Kept(self.offsets[value]));
                    add_parameter(builder.function, data.ty)
                }
                Keeping::PerBundle(shape) => {
                    inputs.push(Input::KeptByBundle(self.offsets[value], shape));
                    add_parameter(builder.function, data.ty)
                }
                Keeping::PerItem => {
                    let place = self.per_item(builder, self.offsets[value], data.ty);
                    load_any(builder, data.ty, place)
                }
            };
            self.variables[value].write(builder, copy);
            restored.insert(*value, copy);
        }
    }
}
