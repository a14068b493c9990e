//! Numbers a kernel's objects, and chooses the functions to rewrite.
//!
//! Variables that can be SSA values become them. All other private objects of a work-item lie in one frame, where a
//! function's come after those of all its callers.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use ferrocl_ir::{
    Args, Block, Flow, Function, FunctionId, Global, GlobalId, Kernel, Module, Op, ParameterKind, Slot, Space, Span,
    Value, ValueData,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Probes;
use super::calls::Contexts;
use super::monitor::{FIRST_TAG, OFFSET_BITS, pointer_to};
use crate::abi::LOCAL_ALIGNMENT;
use crate::abi::Layout;
use crate::analysis::slots::Slots;
use crate::edit::prepend;
use crate::error::Error;
use crate::optimise::promote;

/// The start of the frame holds the poison of the value that a function has just returned.
const RETURN_BYTES: u64 = 128;
/// After that comes what the monitor is shown: the value that is about to be stored, or an image's coordinates.
pub(super) const STAGE: Range<u64> = RETURN_BYTES..RETURN_BYTES + 128;

#[derive(Clone, Debug)]
pub struct Object {
    /// Empty for a temporary.
    pub name: String,
    pub space: Space,
    pub home: Home,
    pub usage: Usage,
    /// Only the work-group functions use it, and their barriers order it without being fences for the kernel.
    pub is_scratch: bool,
    pub(super) is_const: bool,
    pub(super) is_image: bool,
}

#[derive(Clone, Debug)]
pub enum Home {
    Nowhere,
    /// What the argument of this index gives.
    Argument(usize),
    Constant(Vec<u8>),
    /// Memory that lives with the program. The kernel's pointers to it are addresses.
    Program {
        address: u64,
        bytes: u64,
    },
    Local {
        bytes: u64,
    },
    Frame {
        offset: u64,
        bytes: u64,
    },
}

/// What the kernel's text may do to an object.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub may_be_written: bool,
    /// A power of two. Accesses start and end on multiples of it, unless the source plays with alignment.
    pub grain: u32,
}

impl Usage {
    pub const NONE: Self = Self { may_be_written: false, grain: 128 };

    pub fn and(self, other: Self) -> Self {
        Self { may_be_written: self.may_be_written || other.may_be_written, grain: self.grain.min(other.grain) }
    }
}

impl Object {
    fn new(name: &str, space: Space, home: Home) -> Self {
        Self { name: name.into(), space, home, usage: Usage::NONE, is_scratch: false, is_const: false, is_image: false }
    }
}

/// A function that is to be rewritten.
pub(super) struct Body {
    pub original: FunctionId,
    pub copy: FunctionId,
    /// With its variables promoted.
    pub source: Function,
    pub slots: FxHashMap<Slot, usize>,
    /// The part of the frame that its slots take.
    pub frame: Range<u64>,
    /// What each variable holds until it is set.
    pub unset: FxHashMap<Value, Box<str>>,
}

pub(super) struct Plan {
    pub probes: Probes,
    /// Null, the parameters, the globals, and from `first_private` on the frame's objects.
    pub objects: Vec<Object>,
    pub first_private: usize,
    /// The object of each of the kernel's parameters.
    pub parameters: Vec<usize>,
    pub frame_bytes: u64,
    /// Callers before their callees.
    pub bodies: Vec<Body>,
    pub copies: FxHashMap<FunctionId, FunctionId>,
    pub contexts: Contexts,
    /// The original functions that have a barrier, or call one that has.
    pub with_barriers: EntitySet<FunctionId>,
}

impl Plan {
    /// Declares the copies in the module.
    pub fn new(module: &mut Module, kernel: &Kernel, probes: Probes) -> Result<Self, Error> {
        let mut plan = Self {
            probes,
            objects: vec![Object::new("", Space::Global, Home::Nowhere)],
            first_private: 0,
            parameters: (1..=kernel.parameters.len()).collect(),
            frame_bytes: 0,
            bodies: Vec::new(),
            copies: FxHashMap::default(),
            contexts: Contexts::default(),
            with_barriers: EntitySet::new(),
        };
        plan.add_shared_objects(module, kernel)?;
        let mut whole = plan.add_aggregates(kernel);

        let mut starts = SecondaryMap::<FunctionId, Option<Layout>>::new();
        starts[kernel.function] = Some(whole);
        for id in module.callees_first([kernel.function])?.into_iter().rev() {
            let Some(mut layout) = starts[id] else { continue };
            let body = plan.add_body(module, id, &mut layout);
            for callee in body.source.callees().filter(|&callee| !is_trusted(&module.functions[callee])) {
                starts[callee] = starts[callee].filter(|start| start.bytes > layout.bytes).or(Some(layout));
            }
            whole.bytes = whole.bytes.max(layout.bytes);
            plan.copies.insert(id, body.copy);
            plan.contexts.add_calls_of(id, &body.source);
            plan.bodies.push(body);
        }
        for Body { original, source, .. } in plan.bodies.iter().rev() {
            if source.blocks.keys().any(|block| has_barrier(source, block, &plan.with_barriers)) {
                plan.with_barriers.insert(*original);
            }
        }
        plan.frame_bytes = whole.check("private")? as u64;
        if (plan.objects.len() as u64 + FIRST_TAG) >> (u64::BITS - OFFSET_BITS) > 0 {
            return Err(Error::Memory("private"));
        }
        Ok(plan)
    }

    pub fn global(&self, id: GlobalId) -> usize {
        1 + self.parameters.len() + id.index()
    }

    pub fn pointer_to(&self, object: usize) -> u64 {
        if let Home::Program { address, .. } = self.objects[object].home { address } else { pointer_to(object) }
    }

    fn add_shared_objects(&mut self, module: &Module, kernel: &Kernel) -> Result<(), Error> {
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            let (space, home) = match parameter.kind {
                ParameterKind::Pointer(space) => (space, Home::Argument(index)),
                ParameterKind::Image(..) => (Space::Global, Home::Argument(index)),
                _ => (Space::Global, Home::Nowhere),
            };
            let (is_image, is_const) = match parameter.kind {
                ParameterKind::Image(_, access) => (true, access == ferrocl_ir::Access::ReadOnly),
                _ => (false, parameter.qualifiers.is_const),
            };
            self.objects.push(Object { is_const, is_image, ..Object::new(&parameter.name, space, home) });
        }
        for global in module.globals.values() {
            let home = match (global.space, global.address) {
                (_, Some(address)) => Home::Program { address, bytes: global.bytes },
                (Space::Local, _) => Home::Local { bytes: global.bytes },
                _ => Home::Constant(self.contents(module, global)?),
            };
            self.objects
                .push(Object { is_scratch: global.is_scratch(), ..Object::new(&global.name, global.space, home) });
        }
        self.first_private = self.objects.len();
        Ok(())
    }

    fn contents(&self, module: &Module, global: &Global) -> Result<Vec<u8>, Error> {
        let mut bytes = global.data.clone().unwrap_or_default();
        bytes.try_reserve_exact(global.bytes as usize - bytes.len()).map_err(|_| Error::Memory("constant"))?;
        bytes.resize(global.bytes as usize, 0);
        for relocation in &global.relocations {
            let target = module.globals[relocation.target].address;
            let pointer =
                target.unwrap_or(pointer_to(self.global(relocation.target))).wrapping_add_signed(relocation.addend);
            bytes[relocation.offset as usize..][..size_of::<u64>()].copy_from_slice(&pointer.to_le_bytes());
        }
        Ok(bytes)
    }

    /// Each work-item gets its own copy of a structure that is passed by value.
    fn add_aggregates(&mut self, kernel: &Kernel) -> Layout {
        let mut layout = Layout { bytes: STAGE.end, align: LOCAL_ALIGNMENT as u64 };
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            if let ParameterKind::Aggregate { bytes, align } = parameter.kind {
                self.parameters[index] = self.add_private(&parameter.name, bytes.into(), align, &mut layout);
            }
        }
        layout
    }

    fn add_private(&mut self, name: &str, bytes: u64, align: u32, layout: &mut Layout) -> usize {
        let offset = layout.reserve(bytes, align.into());
        self.objects.push(Object::new(name, Space::Private, Home::Frame { offset, bytes }));
        self.objects.len() - 1
    }

    fn add_body(&mut self, module: &mut Module, original: FunctionId, layout: &mut Layout) -> Body {
        let mut source = module.functions[original].clone();
        let variables: FxHashMap<Slot, Box<str>> = std::mem::take(&mut source.notes.variables).into_iter().collect();
        let unset = if self.probes.unwritten { mark_unset(&mut source, &variables) } else { FxHashMap::default() };
        // Promotion renumbers the slots that stay, but not the instructions that take their addresses.
        let names: FxHashMap<Value, &str> =
            slot_addresses(&source).filter_map(|(value, slot)| Some((value, &**variables.get(&slot)?))).collect();
        while promote::run(&mut source) {}

        let (start, mut slots) = (layout.bytes, FxHashMap::default());
        for (value, slot) in slot_addresses(&source) {
            let (name, data) = (names.get(&value).copied().unwrap_or_default(), source.slots[slot]);
            slots.entry(slot).or_insert_with(|| self.add_private(name, data.bytes, data.align, layout));
        }
        let copy = module.functions.push(Function::declare(&source.name, Vec::new(), source.result));
        Body { original, copy, source, slots, frame: start..layout.bytes, unset }
    }
}

/// The built-in library has no place in the source, and stays within the images that it is given.
fn is_trusted(function: &Function) -> bool {
    function.span.line == 0 && function.params.iter().all(|ty| matches!(ty.space(), None | Some(Space::Constant)))
}

fn slot_addresses(function: &Function) -> impl Iterator<Item = (Value, Slot)> {
    function.instructions().filter_map(|value| match *function.op(value) {
        Op::SlotAddress(slot) => Some((value, slot)),
        _ => None,
    })
}

/// Starts each variable that will be promoted with undefined values of its own, by which it can be named afterwards.
fn mark_unset(function: &mut Function, variables: &FxHashMap<Slot, Box<str>>) -> FxHashMap<Value, Box<str>> {
    let slots = Slots::find(function, &Flow::new(function));
    let mut unset = FxHashMap::default();
    prepend(function, Function::ENTRY, |builder| {
        for (&slot, name) in variables.iter().filter(|&(&slot, _)| !slots.usage[slot].pinned) {
            let (address, mut seen) = (builder.slot_address(slot), FxHashSet::default());
            for &(offset, ty) in slots.usage[slot].accesses.iter().filter(|&&access| seen.insert(access)) {
                let undefined = ValueData { op: Op::Undef, args: Args::new(), ty, span: Span::default() };
                let (place, undefined) =
                    (builder.offset(address, offset as i64), builder.function.values.push(undefined));
                builder.store(place, undefined);
                unset.insert(undefined, name.clone());
            }
        }
    });
    unset
}

/// `with_barriers` are the functions that have one, or call one that has.
pub(super) fn has_barrier(function: &Function, block: Block, with_barriers: &EntitySet<FunctionId>) -> bool {
    function.blocks[block].instructions.iter().any(|&instruction| match *function.op(instruction) {
        Op::Call(callee) => with_barriers.contains(callee),
        ref op => *op == Op::Barrier,
    })
}
