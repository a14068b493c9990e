//! Changes to a function that several passes need.

pub mod clone;
pub mod difference;
pub mod loops;
pub mod memory;
pub mod strip;
pub mod trip_count;
pub mod variables;

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Builder, Edge, Flow, Function, Terminator, Type, Value};

/// Values that stand for other values.
#[derive(Default)]
pub struct Aliases(SecondaryMap<Value, Option<Value>>);

impl Aliases {
    pub fn set(&mut self, old: Value, new: Value) {
        // A chain of stand-ins would be walked again for each use.
        self.0[old] = Some(self.resolve(new));
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(new) = self.0[value] {
            value = new;
        }
        value
    }

    pub fn resolve_args(&self, function: &mut Function, instruction: Value) {
        for arg in &mut function.values[instruction].args {
            *arg = self.resolve(*arg);
        }
    }
}

pub enum Rewrite {
    Keep,
    Replace(Value),
    Remove,
}

/// Offers each instruction to `visit`, definitions before uses. What `visit` builds goes ahead of the instruction;
/// if it moves on to a new block, the rest of the old one follows it there.
pub fn rewrite(function: &mut Function, mut visit: impl FnMut(&mut Builder, Value) -> Rewrite) {
    let mut aliases = Aliases::default();
    for block in reachable_blocks(function) {
        let instructions = std::mem::take(&mut function.blocks[block].instructions);
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut builder = Builder::at(function, block);
        for instruction in instructions {
            aliases.resolve_args(builder.function, instruction);
            builder.span = builder.function.values[instruction].span;
            match visit(&mut builder, instruction) {
                Rewrite::Keep => builder.function.blocks[builder.block].instructions.push(instruction),
                Rewrite::Replace(value) => aliases.set(instruction, value),
                Rewrite::Remove => {}
            }
        }
        terminator.map_uses(|value| aliases.resolve(value));
        builder.function.blocks[builder.block].terminator = terminator;
    }
}

/// Empties the blocks that cannot be reached, and lists the others in reverse postorder.
pub fn reachable_blocks(function: &mut Function) -> Vec<Block> {
    let flow = Flow::new(function);
    for (block, data) in function.blocks.iter_mut() {
        if !flow.is_reachable(block) {
            *data = Default::default();
        }
    }
    flow.order
}

/// Builds at the start of a block.
pub fn prepend<T>(function: &mut Function, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
    let rest = std::mem::take(&mut function.blocks[block].instructions);
    let built = build(&mut Builder::at(function, block));
    function.blocks[block].instructions.extend(rest);
    built
}

/// Gives the function one more parameter.
pub fn add_parameter(function: &mut Function, ty: Type) -> Value {
    function.params.push(ty);
    function.add_param(Function::ENTRY, ty)
}

/// Adds a block with parameters like `target`'s, which passes them on to it.
pub fn add_forwarder(function: &mut Function, target: Block) -> Block {
    let forwarder = function.add_block();
    let params = function.blocks[target].params.clone();
    let args: Vec<Value> = params.iter().map(|&param| function.add_param(forwarder, function.ty(param))).collect();
    Builder::at(function, forwarder).jump(Edge::new(target, &args));
    forwarder
}

/// Sends `from`'s edges to `old` to `new` instead, with the same arguments.
pub fn redirect(function: &mut Function, from: Block, old: Block, new: Block) {
    for edge in function.blocks[from].terminator.edges_mut().iter_mut().filter(|edge| edge.block == old) {
        edge.block = new;
    }
}

/// Makes one empty block the only one that returns.
pub fn merge_returns(function: &mut Function) -> Block {
    let blocks = reachable_blocks(function);
    let exit = function.add_block();
    let result = (function.result != Type::VOID).then(|| function.add_param(exit, function.result));
    Builder::at(function, exit).ret(result);
    for block in blocks {
        if let Terminator::Return(value) = function.blocks[block].terminator {
            Builder::at(function, block).jump(Edge::new(exit, value.as_slice()));
        }
    }
    exit
}
