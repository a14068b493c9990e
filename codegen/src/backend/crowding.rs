//! Moves values to the stack where very many are live across very many blocks.
//!
//! Both register allocators take a step for each value in each block that it is live in, only to spill most of them. It
//! takes any function. Afterwards the number of those steps is in proportion to its size. The values that go are those
//! with the fewest uses for the length of their lives.
//!
//! ```text
//! x = mul a, b    x = mul a, b;  store slot, x
//! …               …
//! y = add x, c    again = load slot;  y = add again, c
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Builder, Function, Op, Slot, Value};
use rustc_hash::FxHashMap;

use crate::analysis::loops::Nest;
use crate::analysis::{homes, size, uses};
use crate::edit::memory::{in_memory, load_any, store_any};
use crate::edit::prepend;
use crate::edit::variables::replace_in_block;

/// How many values may be live in a block on average, and how many more for each of its instructions.
const LIVE_PER_BLOCK: usize = 32;
const LIVE_PER_INSTRUCTION: usize = 4;
/// What a loop of up to this many blocks uses is loaded ahead of it.
const SHORT_LOOP: usize = 16;

/// `alignment` is the most that a slot can have at no cost. Says whether any value was moved.
pub fn relieve(function: &mut Function, alignment: u32) -> bool {
    if function.blocks.len() <= LIVE_PER_BLOCK {
        return false;
    }
    let nest = Nest::new(function);
    let homes = homes(function, &nest.flow);
    let chosen = choose(function, &nest, &homes);
    if chosen.is_empty() {
        return false;
    }

    let mut slots = SecondaryMap::<Value, Option<Slot>>::new();
    for value in chosen {
        let bytes = in_memory(function.ty(value)).bytes();
        let slot = *slots[value].insert(function.add_slot(bytes.into(), bytes.next_power_of_two().min(alignment)));
        let builder = &mut Builder::at(function, homes[value]);
        let place = builder.slot_address(slot);
        store_any(builder, place, value);
    }
    let mut ahead_of_loops = FxHashMap::default();
    for &block in &nest.flow.order {
        let distant = uses(function, block).filter(|&value| homes[value] != block);
        let wanted = Vec::from_iter(distant.filter_map(|value| Some((value, slots[value]?))));
        let mut loaded = FxHashMap::default();
        prepend(function, block, |builder| {
            for (value, slot) in wanted {
                loaded.entry(value).or_insert_with(|| match ahead_of_loop(&nest, homes[value], block) {
                    Some(ahead) => *ahead_of_loops
                        .entry((ahead, value))
                        .or_insert_with(|| load(&mut Builder::at(builder.function, ahead), slot, value)),
                    None => load(builder, slot, value),
                });
            }
        });
        replace_in_block(function, block, &loaded);
    }
    true
}

fn load(builder: &mut Builder, slot: Slot, value: Value) -> Value {
    let place = builder.slot_address(slot);
    load_any(builder, builder.ty(value), place)
}

/// The block before the short loops that hold a value's user but not its home.
fn ahead_of_loop(nest: &Nest, home: Block, user: Block) -> Option<Block> {
    let outermost = nest.left(user, home).take_while(|&this| nest.loops[this].blocks.len() <= SHORT_LOOP).last()?;
    nest.dominators.parent(nest.loops[outermost].header)
}

#[derive(Clone, Copy, Default)]
struct Life {
    /// From its home to the last block that needs it, in reverse postorder.
    blocks: usize,
    uses: usize,
}

fn choose(function: &Function, nest: &Nest, homes: &SecondaryMap<Value, Block>) -> Vec<Value> {
    let (flow, mut lives) = (&nest.flow, SecondaryMap::<Value, Life>::new());
    let is_made_anew = |value| function.op(value).is_constant() || matches!(function.op(value), Op::SlotAddress(_));
    for &block in &flow.order {
        for value in uses(function, block).filter(|&value| homes[value] != block && !is_made_anew(value)) {
            let repeating = nest.left(block, homes[value]).last().and_then(|this| nest.loops[this].blocks.last());
            let blocks = flow.position(*repeating.unwrap_or(&block)) - flow.position(homes[value]);
            lives[value] = Life { blocks: lives[value].blocks.max(blocks as usize), uses: lives[value].uses + 1 };
        }
    }
    let budget = LIVE_PER_BLOCK * flow.order.len() + LIVE_PER_INSTRUCTION * size(function, flow.order.iter().copied());
    let mut excess = lives.values().map(|life| life.blocks).sum::<usize>().saturating_sub(budget);
    if excess == 0 {
        return Vec::new();
    }
    let mut values = Vec::from_iter(lives.keys().filter(|&value| lives[value].uses > 0));
    values.sort_by_cached_key(|&value| std::cmp::Reverse(lives[value].blocks / lives[value].uses));
    let is_needed = |&value: &Value| {
        let is_crowded = excess > 0;
        excess = excess.saturating_sub(lives[value].blocks);
        is_crowded
    };
    values.into_iter().take_while(is_needed).collect()
}
