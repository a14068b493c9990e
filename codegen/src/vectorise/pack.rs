//! Computes on work-items' vectors as they lie in memory, wherever all their components go through the same operations.
//!
//! It runs on what the widener has made, which has a vector for each component and no two edges between the same blocks.
//! From each place where components are joined for a store, it follows them back for as long as they are alike, at best
//! to the loads that were parted. Afterwards neither is transposed. Nothing changes unless that saves much of the work.
//!
//! ```text
//! all: f32x16 = load p                 all: f32x16 = load p
//! x, y = the even and the odd lanes    scaled = fmul all, k
//! a = fmul x, k;  b = fmul y, k        store q, scaled
//! store q, a and b in turns
//! ```

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use ferrocl_ir::{Args, Block, Builder, Function, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cost::weight;
use super::transpose::interleave;
use crate::analysis::loops::Nest;
use crate::analysis::{homes, incoming};
use crate::edit::{Rewrite, rewrite};
use crate::target::Registers;

/// How many operations back components are followed.
const REACH: u32 = 200;
const MAX_NODES: usize = 2_000;
/// Packed values fill more registers, so one instruction in this many must be saved.
const LEAST_GAIN: f64 = 10.0;

/// Where the widener went from work-items' vectors to their components, and back.
#[derive(Default)]
pub struct Transpositions {
    /// The vector that these components were taken from.
    pub parted: FxHashMap<Args, Value>,
    pub joined: Vec<Joined>,
}

pub struct Joined {
    pub components: Args,
    pub whole: Value,
    /// The numbers of the values that were made on the way.
    pub steps: Range<usize>,
}

/// Says whether anything changed. What is no longer needed is left for `dead`.
pub fn run(function: &mut Function, transpositions: &Transpositions, registers: Registers) -> bool {
    let nest = Nest::new(function);
    let mut positions = SecondaryMap::new();
    function.instructions().zip(0..).for_each(|(instruction, position)| positions[instruction] = position);
    let (homes, parted) = (homes(function, &nest.flow), &transpositions.parted);
    let mut graph = Graph { nest, homes, positions, parted, nodes: Vec::new(), known: FxHashMap::default() };
    let grown =
        transpositions.joined.iter().filter_map(|root| match graph.operand(function, root.components.clone(), REACH) {
            Operand::Node(node) => Some((root, node)),
            Operand::Loose(_) => None,
        });
    let roots = Vec::from_iter(grown);
    let pays = !roots.is_empty() && graph.pays(function, &roots);
    if pays {
        graph.emit(function, &roots, registers);
    }
    pays
}

/// Components that have a packed form.
struct Node {
    members: Args,
    /// The vector that they were parted from. Without one they are like instructions, or one block's parameters.
    whole: Option<Value>,
    /// One for each of an instruction's operands, or for each edge that passes parameters.
    operands: Vec<Operand>,
}

enum Operand {
    Node(usize),
    /// Components that have to be joined where they are needed.
    Loose(Args),
}

struct Graph<'a> {
    nest: Nest,
    homes: SecondaryMap<Value, Block>,
    positions: SecondaryMap<Value, u32>,
    parted: &'a FxHashMap<Args, Value>,
    nodes: Vec<Node>,
    known: FxHashMap<Args, usize>,
}

impl Graph<'_> {
    fn operand(&mut self, function: &Function, members: Args, reach: u32) -> Operand {
        if let Some(&node) = self.known.get(&members) {
            return Operand::Node(node);
        }
        let whole = self.parted.get(&members).copied();
        if whole.is_none() && (reach == 0 || self.nodes.len() >= MAX_NODES || !self.are_alike(function, &members)) {
            return Operand::Loose(members);
        }
        let node = self.nodes.len();
        let sources = if whole.is_some() { Vec::new() } else { self.sources(function, &members) };
        self.known.insert(members.clone(), node);
        self.nodes.push(Node { members, whole, operands: Vec::new() });
        self.nodes[node].operands = sources.into_iter().map(|it| self.operand(function, it, reach - 1)).collect();
        Operand::Node(node)
    }

    fn are_alike(&self, function: &Function, members: &[Value]) -> bool {
        let (first, ty, op) = (members[0], function.ty(members[0]), function.op(members[0]));
        let types = |member: Value| function.args(member).iter().map(|&arg| function.ty(arg));
        let is_like_first = |&member: &Value| {
            (function.op(member), function.ty(member), self.homes[member]) == (op, ty, self.homes[first])
                && types(member).eq(types(first))
        };
        (op.is_lanewise() || *op == Op::Param && self.homes[first] != Function::ENTRY)
            && types(first).chain([ty]).all(|other| other.lanes == ty.lanes && !other.scalar.is_pointer())
            && members[1..].iter().all(|member| *member != first && is_like_first(member))
    }

    /// What the members have for each operand, or are given along each edge.
    fn sources(&self, function: &Function, members: &[Value]) -> Vec<Args> {
        let home = self.homes[members[0]];
        let inputs = |&member: &Value| match function.blocks[home].params.iter().position(|&it| it == member) {
            Some(index) => incoming(function, &self.nest.flow, home, index).map(|(_, arg)| arg).collect(),
            None => operands_like(function, member, members[0]),
        };
        let inputs: Vec<Args> = members.iter().map(inputs).collect();
        (0..inputs[0].len()).map(|index| inputs.iter().map(|it| it[index]).collect()).collect()
    }

    /// The block in which each of a node's operands is needed.
    fn places(&self, function: &Function, node: &Node) -> Vec<Block> {
        let home = self.homes[node.members[0]];
        match function.op(node.members[0]) {
            Op::Param if node.whole.is_none() => {
                incoming(function, &self.nest.flow, home, 0).map(|(from, _)| from).collect()
            }
            _ => vec![home; node.operands.len()],
        }
    }

    /// Counts in operations on one component.
    fn pays(&self, function: &Function, roots: &[(&Joined, usize)]) -> bool {
        let (surviving, how_often) = (self.surviving(function, roots), |value| weight(&self.nest, self.homes[value]));
        let mut saved =
            roots.iter().map(|(root, _)| how_often(root.whole) * transposing(&root.components)).sum::<f64>();
        let mut packed = 0.0;
        for node @ Node { members, .. } in &self.nodes {
            let (times, kept) = (how_often(members[0]), members.iter().filter(|&&it| surviving.contains(it)).count());
            if node.whole.is_some() {
                saved += times * transposing(members) * (members.len() - kept) as f64 / members.len() as f64;
                continue;
            }
            (saved, packed) = (saved - times * kept as f64, packed + times * members.len() as f64);
            for (operand, block) in node.operands.iter().zip(self.places(function, node)) {
                if let Operand::Loose(components) = operand {
                    saved -= weight(&self.nest, block) * joining(function, components);
                }
            }
        }
        saved * LEAST_GAIN > packed
    }

    /// The members that something would still use.
    fn surviving(&self, function: &Function, roots: &[(&Joined, usize)]) -> EntitySet<Value> {
        let mut replaced = EntitySet::<Value>::new();
        replaced.extend(roots.iter().flat_map(|(root, _)| root.steps.clone().map(Value::new)));
        replaced.extend(self.nodes.iter().flat_map(|node| node.members.iter().copied()));
        let mut pending = Vec::new();
        for data in self.nest.flow.order.iter().map(|&block| &function.blocks[block]) {
            let others = data.instructions.iter().filter(|&&it| !replaced.contains(it));
            pending.extend(others.flat_map(|&it| function.args(it)).copied().chain(data.terminator.operand()));
            for edge in data.terminator.edges() {
                let passed = edge.args.iter().zip(&function.blocks[edge.block].params);
                pending.extend(passed.filter(|&(_, &param)| !replaced.contains(param)).map(|(&arg, _)| arg));
            }
        }
        for operand in self.nodes.iter().flat_map(|node| &node.operands) {
            pending.extend(if let Operand::Loose(components) = operand { &components[..] } else { &[] });
        }
        let wholes = FxHashSet::from_iter(roots.iter().map(|(root, _)| root.whole));
        let mut surviving = EntitySet::new();
        while let Some(value) = pending.pop() {
            if replaced.contains(value) && !wholes.contains(&value) && surviving.insert(value) {
                pending.extend(self.sources(function, &[value]).into_iter().flatten());
            }
        }
        surviving
    }

    fn emit(&self, function: &mut Function, roots: &[(&Joined, usize)], registers: Registers) {
        let mut packed = Vec::from_iter(self.nodes.iter().map(|node| node.whole));
        // An instruction goes ahead of its last member, where all its operands are there.
        let (mut ahead_of, mut params) = (FxHashMap::<Value, Vec<usize>>::default(), Vec::new());
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.whole.is_none()) {
            let last = *node.members.iter().max_by_key(|&&member| self.positions[member]).expect("it has members");
            if *function.op(last) == Op::Param {
                params.push((node, self.places(function, node)));
                packed[index] = Some(function.add_param(self.homes[last], packed_type(function, &node.members)));
            } else {
                ahead_of.entry(last).or_default().push(index);
            }
        }
        let value_of = |builder: &mut Builder, packed: &[Option<Value>], operand: &Operand| match operand {
            &Operand::Node(node) => packed[node].expect("operands come first"),
            Operand::Loose(components) => join(builder, components, registers),
        };

        let roots = FxHashMap::from_iter(roots.iter().map(|&(root, node)| (root.whole, node)));
        rewrite(function, |builder, instruction| {
            for &index in ahead_of.get(&instruction).into_iter().flatten() {
                let Node { members, operands, .. } = &self.nodes[index];
                let args: Args = operands.iter().map(|operand| value_of(builder, &packed, operand)).collect();
                let (op, ty) = (builder.function.op(instruction).clone(), packed_type(builder.function, members));
                packed[index] = Some(builder.emit(op, &args, ty));
            }
            roots.get(&instruction).and_then(|&node| packed[node]).map_or(Rewrite::Keep, Rewrite::Replace)
        });

        for (node, places) in params {
            let home = self.homes[node.members[0]];
            for (operand, from) in node.operands.iter().zip(places) {
                let arg = value_of(&mut Builder::at(function, from), &packed, operand);
                let mut edges = function.blocks[from].terminator.edges_mut().iter_mut();
                edges.find(|edge| edge.block == home).expect("it is a predecessor").args.push(arg);
            }
        }
    }
}

/// An instruction's operands. Those that may change places do, if they are then more like the model's.
fn operands_like(function: &Function, instruction: Value, model: Value) -> Args {
    let (mut args, models) = (Args::from(function.args(instruction)), function.args(model));
    let likeness = |x: Value, y: Value| u8::from(x == y) + u8::from(function.op(x) == function.op(y));
    let is_symmetric = match function.op(instruction) {
        Op::Binary(op) => op.is_commutative(),
        op => matches!(op, Op::Fma | Op::MulAdd),
    };
    if is_symmetric
        && likeness(args[0], models[1]) + likeness(args[1], models[0])
            > likeness(args[0], models[0]) + likeness(args[1], models[1])
    {
        args.swap(0, 1);
    }
    args
}

fn packed_type(function: &Function, components: &[Value]) -> Type {
    let ty = function.ty(components[0]);
    ty.with_lanes(ty.lanes * components.len() as u16)
}

fn are_uniform(function: &Function, components: &[Value]) -> bool {
    components.iter().all(|&component| matches!(function.op(component), Op::Const(_) | Op::Undef | Op::Splat))
}

fn transposing(components: &[Value]) -> f64 {
    1.25 * (components.len() * components.len().ilog2() as usize) as f64
}

fn joining(function: &Function, components: &[Value]) -> f64 {
    match components {
        _ if are_uniform(function, components) => 0.0,
        [first, rest @ ..] if rest.iter().all(|other| other == first) => components.len() as f64,
        _ => transposing(components),
    }
}

fn join(builder: &mut Builder, components: &[Value], registers: Registers) -> Value {
    let (first, ty, count) = (components[0], packed_type(builder.function, components), components.len() as u16);
    let are_equal = components.iter().all(|&component| component == first);
    if are_uniform(builder.function, components) {
        let scalars: Args = components.iter().map(|&component| builder.extract(component, 0)).collect();
        if are_equal {
            return builder.splat(scalars[0], ty.lanes);
        }
        let own = builder.build(&scalars);
        return builder.shuffle(own, own, &Vec::from_iter((0..ty.lanes).map(|lane| lane % count)));
    }
    if are_equal {
        return builder.shuffle(first, first, &Vec::from_iter((0..ty.lanes).map(|lane| lane / count)));
    }
    interleave(builder, components, registers)
}
