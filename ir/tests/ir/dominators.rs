//! The dominator tree against its definition, on graphs of every kind.

use ferrocl_ir::{Block, Builder, Dominators, Flow, Function, Type};

fn graph(seed: u64) -> Function {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let mut function = Function::declare("graph", vec![Type::BOOL], Type::VOID);
    let mut builder = Builder::define(&mut function);
    let blocks = Vec::from_iter((0..=below(24)).map(|_| builder.add_block()));
    for (index, &block) in [Function::ENTRY].iter().chain(&blocks).enumerate() {
        let [near, anywhere] = [index + below(2), below(blocks.len())].map(|target| blocks[target % blocks.len()]);
        builder.switch_to(block);
        match below(8) {
            0 => builder.ret(None),
            1..4 => builder.jump(near),
            4..6 => builder.branch(builder.param(0), near, anywhere),
            _ => builder.branch(builder.param(0), anywhere, near),
        }
    }
    function
}

fn reachable_without(function: &Function, avoided: Block) -> Vec<Block> {
    let (mut seen, mut pending) = (Vec::new(), vec![Function::ENTRY]);
    while let Some(block) = pending.pop() {
        if block != avoided && !seen.contains(&block) {
            seen.push(block);
            pending.extend(function.blocks[block].terminator.edges().iter().map(|edge| edge.block));
        }
    }
    seen
}

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    for seed in 0..2_000 {
        let function = graph(seed);
        let flow = Flow::new(&function);
        let dominators = Dominators::new(&flow);
        for (index, &a) in dominators.preorder.iter().enumerate() {
            let others = reachable_without(&function, a);
            for &b in &flow.order {
                assert_eq!(dominators.dominates(a, b), !others.contains(&b), "{a} and {b} in\n{function}");
            }
            let earlier = dominators.preorder[..index].iter().copied();
            assert_eq!(dominators.parent(a), earlier.rev().find(|&above| dominators.dominates(above, a)));
        }
    }
}
