//! Where each value is defined, used and live, and how many are live at once.

use regalloc2::{Operand, OperandConstraint, OperandKind, VReg};

use crate::backend::wide::program::{BlockData, Kind, Program};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Register,
    /// The instruction can read it from the stack.
    Anywhere,
    /// A jump passes it on.
    Argument,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub at: u32,
    pub block: u32,
    pub need: Need,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub value: VReg,
    pub block: u32,
    /// The first instruction that finds it defined.
    pub before: u32,
}

/// A number of values for each class of registers.
pub type Pressure = [u32; 3];

pub struct Lives {
    /// For each virtual register, if it is defined.
    definitions: Vec<Option<Definition>>,
    /// Sorted by value and then by position. `first_uses` says where each value's start.
    uses: Vec<Use>,
    first_uses: Vec<u32>,
    /// For each block, sorted, and without its parameters.
    live_in: Vec<Vec<VReg>>,
    /// For each instruction, a bit for each operand whose value is dead afterwards.
    last_operands: Vec<u16>,
    /// The most in each block.
    pub pressures: Vec<Pressure>,
    /// Whether each block has a call.
    pub calls: Vec<bool>,
}

impl Lives {
    pub fn new(program: &Program) -> Self {
        let (uses, first_uses) = sorted_uses(program);
        let calls = |block: &BlockData| program.insts[block.insts.clone()].iter().any(|inst| inst.kind == Kind::Call);
        let mut lives = Self {
            definitions: definitions(program),
            uses,
            first_uses,
            live_in: vec![Vec::new(); program.blocks.len()],
            last_operands: vec![0; program.insts.len()],
            pressures: Vec::with_capacity(program.blocks.len()),
            calls: program.blocks.iter().map(calls).collect(),
        };
        lives.find_live_in(program);
        lives.find_last_operands(program);
        lives
    }

    pub fn definition(&self, value: VReg) -> Definition {
        self.definitions[value.vreg()].expect("a value that is used has been defined")
    }

    pub fn uses(&self, value: VReg) -> &[Use] {
        &self.uses[self.first_uses[value.vreg()] as usize..self.first_uses[value.vreg() + 1] as usize]
    }

    pub fn live_in(&self, block: usize) -> &[VReg] {
        &self.live_in[block]
    }

    pub fn is_live_in(&self, value: VReg, block: usize) -> bool {
        self.live_in[block].binary_search_by_key(&value.vreg(), |it| it.vreg()).is_ok()
    }

    pub fn is_last(&self, at: usize, operand: usize) -> bool {
        self.last_operands[at] >> operand & 1 == 1
    }

    /// Goes back from each use to the definition.
    fn find_live_in(&mut self, program: &Program) {
        let (mut live_in, mut pending) = (std::mem::take(&mut self.live_in), Vec::new());
        for &Definition { value, block: home, .. } in self.definitions.iter().flatten() {
            pending.extend(self.uses(value).iter().map(|it| it.block).filter(|&block| block != home));
            while let Some(block) = pending.pop() {
                let live = &mut live_in[block as usize];
                if block != home && live.last() != Some(&value) {
                    live.push(value);
                    pending.extend(program.blocks[block as usize].predecessors.iter().map(|it| it.raw_u32()));
                }
            }
        }
        self.live_in = live_in;
    }

    fn find_last_operands(&mut self, program: &Program) {
        let mut live = LiveSet { marks: vec![0; program.register_count], mark: 0, counts: [0; 3], most: [0; 3] };
        for block in &program.blocks {
            live.clear();
            let passed_on = block.successors.iter().flat_map(|successor| &self.live_in[successor.index()]);
            passed_on.chain(&block.arguments).for_each(|&value| live.insert(value));
            for at in block.insts.clone().rev() {
                let operands = &program.insts[at].operands;
                let bit = |(index, operand): (usize, &Operand)| u16::from(!live.contains(operand.vreg())) << index;
                self.last_operands[at] = operands.iter().enumerate().map(bit).sum();
                of_kind(operands, OperandKind::Def).for_each(|value| live.remove(value));
                of_kind(operands, OperandKind::Use).for_each(|value| live.insert(value));
            }
            self.pressures.push(live.most);
        }
    }
}

pub fn of_kind(operands: &[Operand], kind: OperandKind) -> impl Iterator<Item = VReg> {
    operands.iter().filter(move |operand| operand.kind() == kind).map(|operand| operand.vreg())
}

/// The index of the operand whose register an instruction's result takes.
pub fn overwritten_operand(operands: &[Operand]) -> Option<usize> {
    if let OperandConstraint::Reuse(index) = operands.first()?.constraint() { Some(index) } else { None }
}

struct LiveSet {
    /// A value is in the set if it has the current mark.
    marks: Vec<u32>,
    mark: u32,
    counts: Pressure,
    most: Pressure,
}

impl LiveSet {
    fn clear(&mut self) {
        (self.mark, self.counts, self.most) = (self.mark + 1, [0; 3], [0; 3]);
    }

    fn contains(&self, value: VReg) -> bool {
        self.marks[value.vreg()] == self.mark
    }

    fn insert(&mut self, value: VReg) {
        let class = value.class() as usize;
        self.counts[class] += u32::from(!self.contains(value));
        self.most[class] = self.most[class].max(self.counts[class]);
        self.marks[value.vreg()] = self.mark;
    }

    fn remove(&mut self, value: VReg) {
        self.counts[value.class() as usize] -= u32::from(self.contains(value));
        self.marks[value.vreg()] = 0;
    }
}

fn definitions(program: &Program) -> Vec<Option<Definition>> {
    let mut definitions = vec![None; program.register_count];
    for (data, block) in program.blocks.iter().zip(0..) {
        let mut note =
            |value: VReg, before| definitions[value.vreg()] = Some(Definition { value, block, before: before as u32 });
        data.params.iter().for_each(|&param| note(param, data.insts.start));
        for at in data.insts.clone() {
            of_kind(&program.insts[at].operands, OperandKind::Def).for_each(|value| note(value, at + 1));
        }
    }
    definitions
}

/// By a counting sort.
fn sorted_uses(program: &Program) -> (Vec<Use>, Vec<u32>) {
    let mut starts = vec![0; program.register_count + 1];
    each_use_backward(program, |value, _| starts[value.vreg()] += 1);
    let mut total = 0;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    let mut uses = vec![Use { at: 0, block: 0, need: Need::Register }; total as usize];
    each_use_backward(program, |value, found| {
        starts[value.vreg()] -= 1;
        uses[starts[value.vreg()] as usize] = found;
    });
    (uses, starts)
}

fn each_use_backward(program: &Program, mut visit: impl FnMut(VReg, Use)) {
    for (block, data) in program.blocks.iter().enumerate().rev() {
        let found = |at: usize, need| Use { at: at as u32, block: block as u32, need };
        data.arguments.iter().for_each(|&argument| visit(argument, found(data.insts.end - 1, Need::Argument)));
        for at in data.insts.clone().rev() {
            for operand in program.insts[at].operands.iter().filter(|operand| operand.kind() == OperandKind::Use) {
                let need = if operand.constraint() == OperandConstraint::Any { Need::Anywhere } else { Need::Register };
                visit(operand.vreg(), found(at, need));
            }
        }
    }
}
