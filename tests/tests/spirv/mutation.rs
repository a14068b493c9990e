//! An altered module is refused with a log, or else compiles. `PROPTEST_CASES` makes the search longer.

use std::fs;
use std::sync::LazyLock;

use ferrocl::{Config, ErrorCode};
use ferrocl_runtime::{Device, Kernel, Program, Spirv, on_compiler_stack};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::assembly::frame;
use crate::compiled::{PRINTF, source_of};
use crate::images::{FLOAT_COORDINATES, QUERIES};
use crate::tools::{assemble, files, translate};

const HEADER_WORDS: usize = 5;

/// A module's header, and then each of its instructions.
type Pieces = Vec<Vec<u32>>;

fn split(module: Vec<u8>) -> Pieces {
    let words = Vec::from_iter(module.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let (mut rest, mut pieces) = (&words[HEADER_WORDS..], vec![words[..HEADER_WORDS].to_vec()]);
    while let Some(&first) = rest.first() {
        pieces.push(rest.split_off(..first as usize >> 16).unwrap().to_vec());
    }
    pieces
}

static SEEDS: LazyLock<Vec<Pieces>> = LazyLock::new(|| {
    let assembled = files("assembly", "spvasm").into_iter();
    let assembled = assembled.map(|path| assemble(&frame(&fs::read_to_string(path).unwrap()).0));
    let compiled = files("kernels", "cl").into_iter().map(|path| translate(&source_of(&path), "-cl-std=CL2.0 -O2"));
    let unoptimised = [PRINTF, QUERIES].map(|source| translate(source, "-cl-std=CL2.0 -O0 -g"));
    assembled.chain([assemble(FLOAT_COORDINATES)]).chain(compiled).chain(unoptimised).map(split).collect()
});

static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::new(Config::default()));

#[derive(Clone, Debug)]
enum Change {
    Remove,
    Shorten,
    MoveTo(Index),
    TakeOpcodeOf(Index),
    /// Which operand, and from which instruction.
    TakeOperandOf(Index, Index),
    AddToOperand(Index, i32),
    SetOperand(Index, u32),
}

fn changes() -> impl Strategy<Value = Change> {
    prop_oneof![
        1 => Just(Change::Remove),
        1 => Just(Change::Shorten),
        1 => any::<Index>().prop_map(Change::MoveTo),
        3 => any::<Index>().prop_map(Change::TakeOpcodeOf),
        4 => any::<(Index, Index)>().prop_map(|(operand, other)| Change::TakeOperandOf(operand, other)),
        4 => (any::<Index>(), -4..5).prop_map(|(operand, step)| Change::AddToOperand(operand, step)),
        1 => (any::<Index>(), 0..33u32).prop_map(|(operand, bits)| Change::SetOperand(operand, u32::MAX.unbounded_shr(bits))),
    ]
}

fn apply(instructions: &mut Pieces, at: Index, change: Change) {
    let at = at.index(instructions.len());
    let mut words = instructions.remove(at);
    let length = words.len();
    let place = |operand: Index| (1 + operand.index(length.max(2) - 1)) % length;
    match change {
        Change::Remove => return,
        Change::MoveTo(other) => return instructions.insert(other.index(instructions.len()), words),
        Change::Shorten => words.truncate(length.max(2) - 1),
        Change::TakeOpcodeOf(other) => words[0] = other.get(instructions)[0],
        Change::TakeOperandOf(operand, other) => {
            let other = other.get(instructions);
            words[place(operand)] = other[place(operand).min(other.len() - 1)];
        }
        Change::AddToOperand(operand, step) => words[place(operand)] = words[place(operand)].wrapping_add_signed(step),
        Change::SetOperand(operand, word) => words[place(operand)] = word,
    }
    words[0] = (words.len() as u32) << 16 | words[0] & 0xffff;
    instructions.insert(at, words);
}

/// A kernel may be refused for its size, but a back end must take all other IR.
fn back_end_fault(kernel: Kernel) -> Option<String> {
    let fault = kernel.explain(None, None).ok()?.native_code().err()?;
    (!fault.is_out_of_resources()).then(|| fault.to_string())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_altered_module_makes_the_compiler_panic(seed: Index, changes in prop::collection::vec((any::<Index>(), changes()), 1..4)) {
        let (header, instructions) = seed.get(&SEEDS).split_first().unwrap();
        let mut instructions = instructions.to_vec();
        changes.into_iter().for_each(|(at, change)| apply(&mut instructions, at, change));
        let bytes = Vec::from_iter(header.iter().chain(instructions.iter().flatten()).flat_map(|word| word.to_le_bytes()));
        let Ok(spirv) = Spirv::read(&bytes) else { return Ok(()) };
        let built = Program::build_spirv(&DEVICE, &spirv, "");
        match built.program {
            Ok(program) => {
                let faults = on_compiler_stack(|| Ok(Vec::from_iter(program.kernels().filter_map(back_end_fault))));
                prop_assert!(faults.as_ref().is_ok_and(Vec::is_empty), "{faults:?}");
            }
            Err(error) => {
                prop_assert_eq!(error.code(), ErrorCode::BuildProgramFailure, "{}", error);
                prop_assert!(built.log.starts_with("error: "));
            }
        }
    }
}
