//! Finds the private arrays that can be interleaved: those that are only ever accessed in elements of one size.
//!
//! A pointer that is passed to a function ties its array to the parameter, and through that to all that other calls
//! pass there. So one function serves all of its callers.

use cranelift_entity::EntityRef;
use ferrocl_ir::{Flow, Function, FunctionId, Op, Slot, Space, Terminator, Value};

use crate::analysis::bounds::trailing_zeros;
use crate::analysis::trace::{Sources, origins};

/// What was found for one function.
pub struct Grains {
    objects: Objects,
    /// The size of each object's elements, if it has one.
    sizes: Vec<Option<u32>>,
}

impl Grains {
    /// One for the kernel, which comes first, and one for each function that will share its layout. `index_of` finds
    /// those.
    pub fn find(functions: &[&Function], index_of: impl Fn(FunctionId) -> Option<usize>) -> Vec<Self> {
        let mut count = 0;
        let number = |function: &&Function| {
            let (first, flow) = (count, Flow::new(function));
            count += function.slots.len() + function.params.len();
            Objects { origins: origins(function, &flow), flow, first, first_param: first + function.slots.len() }
        };
        let all: Vec<Objects> = functions.iter().map(number).collect();
        let mut classes = Classes(Vec::from_iter((0..count).map(|root| Class { root, ..Class::default() })));
        (0..functions[0].params.len()).for_each(|index| classes.note(all[0].first_param + index, Grain::Mixed));
        for (function, objects) in functions.iter().zip(&all) {
            objects.note_uses(function, &mut classes, |callee| Some(all[index_of(callee)?].first_param));
        }
        let finish = |(function, objects): (&&Function, Objects)| {
            let numbers = objects.first..objects.first_param + function.params.len();
            Self { sizes: numbers.map(|object| classes.size(object)).collect(), objects }
        };
        functions.iter().zip(all).map(finish).collect()
    }

    pub fn of_slot(&self, slot: Slot) -> Option<u32> {
        self.sizes[slot.index()]
    }

    pub fn of_pointer(&self, function: &Function, pointer: Value) -> Option<u32> {
        self.sizes[self.objects.of(function, pointer)? - self.objects.first]
    }
}

/// Numbers a function's slots, and then its parameters.
struct Objects {
    flow: Flow,
    origins: Sources,
    first: usize,
    first_param: usize,
}

impl Objects {
    fn of(&self, function: &Function, pointer: Value) -> Option<usize> {
        let origin = self.origins.of(pointer);
        match *function.op(origin) {
            Op::SlotAddress(slot) => Some(self.first + slot.index()),
            Op::Param if function.ty(origin).space() == Some(Space::Private) => {
                let index = function.blocks[Function::ENTRY].params.iter().position(|&param| param == origin);
                index.map(|index| self.first_param + index)
            }
            _ => None,
        }
    }

    fn note_uses(
        &self,
        function: &Function,
        classes: &mut Classes,
        first_param_of: impl Fn(FunctionId) -> Option<usize>,
    ) {
        let object_of = |pointer| self.of(function, pointer);
        for data in self.flow.order.iter().map(|&block| &function.blocks[block]) {
            for &instruction in &data.instructions {
                let callee = if let Op::Call(id) = *function.op(instruction) { first_param_of(id) } else { None };
                for (index, &arg) in function.args(instruction).iter().enumerate() {
                    match (callee, object_of(arg)) {
                        (Some(first_param), Some(object)) => classes.tie(object, first_param + index),
                        (Some(first_param), None) => classes.note(first_param + index, Grain::Mixed),
                        (None, Some(object)) => self.note_use(function, classes, instruction, index, object),
                        (None, None) => {}
                    }
                }
            }
            for edge in data.terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.block].params) {
                    if let Some(object) = object_of(arg).filter(|&object| object_of(param) != Some(object)) {
                        classes.note(object, Grain::Mixed);
                    }
                }
            }
            if let Terminator::Return(Some(result)) = data.terminator
                && let Some(object) = object_of(result)
            {
                classes.note(object, Grain::Mixed);
            }
        }
    }

    /// The instruction's operand at `index` points into the object.
    fn note_use(&self, function: &Function, classes: &mut Classes, instruction: Value, index: usize, object: usize) {
        let args = function.args(instruction);
        let is_within = |pointer| self.of(function, pointer) == Some(object);
        match (function.op(instruction), index) {
            (Op::Load { .. }, 0) => classes.note(object, Grain::Even(function.ty(instruction).scalar.bytes())),
            (Op::Store { .. }, 0) => classes.note(object, Grain::Even(function.ty(args[1]).scalar.bytes())),
            (Op::PtrAdd, 0) if is_within(instruction) => classes.note_step(object, trailing_zeros(function, args[1])),
            (Op::Select, _) if is_within(instruction) => {}
            (Op::Compare(_), _) if is_within(args[1 - index]) => {}
            _ => classes.note(object, Grain::Mixed),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Grain {
    #[default]
    Unused,
    /// Every component that is accessed has this many bytes.
    Even(u32),
    Mixed,
}

/// Only that of the object at the root counts.
#[derive(Clone, Copy, Default)]
struct Class {
    root: usize,
    grain: Grain,
    /// The low bits that may be set in a step of a pointer.
    step_bits: u64,
}

/// For each object, the way to the one that stands for all which are tied to it.
struct Classes(Vec<Class>);

impl Classes {
    fn of(&mut self, mut object: usize) -> &mut Class {
        while self.0[object].root != object {
            self.0[object].root = self.0[self.0[object].root].root;
            object = self.0[object].root;
        }
        &mut self.0[object]
    }

    fn note(&mut self, object: usize, grain: Grain) {
        let known = &mut self.of(object).grain;
        *known = match (*known, grain) {
            (Grain::Unused, only) | (only, Grain::Unused) => only,
            (one, other) if one == other => one,
            _ => Grain::Mixed,
        };
    }

    fn note_step(&mut self, object: usize, zeros: u32) {
        self.of(object).step_bits |= 1u64.unbounded_shl(zeros);
    }

    fn tie(&mut self, one: usize, other: usize) {
        let (root, absorbed) = (self.of(one).root, *self.of(other));
        self.0[absorbed.root].root = root;
        self.0[root].step_bits |= absorbed.step_bits;
        self.note(root, absorbed.grain);
    }

    fn size(&mut self, object: usize) -> Option<u32> {
        match *self.of(object) {
            Class { grain: Grain::Even(bytes), step_bits, .. } if step_bits.is_multiple_of(bytes.into()) => Some(bytes),
            _ => None,
        }
    }
}
