//! Variables that a pass may assign anywhere while it reshapes control flow. Promotion then restores SSA form.

use ferrocl_ir::{Block, Builder, Flow, Function, Slot, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::{homes, uses};

#[derive(Clone, Copy)]
pub struct Variable {
    pub slot: Slot,
    pub ty: Type,
}

impl Variable {
    pub fn new(function: &mut Function, ty: Type) -> Self {
        Self { slot: function.add_slot(ty.bytes().max(1).into(), 8), ty }
    }

    /// A new one, which is written where the builder is.
    pub fn holding(builder: &mut Builder, value: Value) -> Self {
        let variable = Self::new(builder.function, builder.ty(value));
        variable.write(builder, value);
        variable
    }

    pub fn read(self, builder: &mut Builder) -> Value {
        let address = builder.slot_address(self.slot);
        builder.load(self.ty, address)
    }

    pub fn write(self, builder: &mut Builder, value: Value) {
        let address = builder.slot_address(self.slot);
        builder.store(address, value);
    }
}

/// Passes values through variables wherever `crosses(value, its block, the using block)` holds,
/// so that those uses need no longer be dominated by the definition.
pub fn demote(function: &mut Function, crosses: impl FnMut(Value, Block, Block) -> bool) {
    let flow = Flow::new(function);
    let variables = reroute_uses(function, &flow, crosses);
    assign(function, &flow.order, &variables);
}

/// The half of [`demote`] that reads the variables. The caller writes them.
pub fn reroute_uses(
    function: &mut Function,
    flow: &Flow,
    mut crosses: impl FnMut(Value, Block, Block) -> bool,
) -> FxHashMap<Value, Variable> {
    let homes = homes(function, flow);
    let mut variables = FxHashMap::default();
    for &block in &flow.order {
        let crossing = |&value: &Value| {
            homes[value] != block && !function.op(value).is_constant() && crosses(value, homes[value], block)
        };
        let used: Vec<Value> = uses(function, block).filter(crossing).collect();
        if used.is_empty() {
            continue;
        }
        let mut reads = FxHashMap::default();
        super::prepend(function, block, |builder| {
            for value in used {
                let ty = builder.ty(value);
                let variable = *variables.entry(value).or_insert_with(|| Variable::new(builder.function, ty));
                reads.entry(value).or_insert_with(|| variable.read(builder));
            }
        });
        replace_in_block(function, block, &reads);
    }
    variables
}

/// Writes each listed value to its variable, at the end of the block that defines it.
pub fn assign(function: &mut Function, blocks: &[Block], variables: &FxHashMap<Value, Variable>) {
    for &block in blocks {
        let defined = crate::analysis::definitions(function, block).filter(|value| variables.contains_key(value));
        for value in defined.collect::<Vec<_>>() {
            variables[&value].write(&mut Builder::at(function, block), value);
        }
    }
}

pub fn replace_in_block(function: &mut Function, block: Block, replacements: &FxHashMap<Value, Value>) {
    let replace = |value| replacements.get(&value).copied().unwrap_or(value);
    let data = &mut function.blocks[block];
    for &instruction in &data.instructions {
        for arg in &mut function.values[instruction].args {
            *arg = replace(*arg);
        }
    }
    data.terminator.map_uses(replace);
}
