//! Specialisation constants, and operations on them.
//!
//! An operation on numbers and pointers is translated as it would be in a function, and its IR is then evaluated.

use std::collections::BTreeMap;

use ferrocl_ir::{self as ir, BinaryOp, CastOp, Function, GlobalId, Value, eval};
use rustc_hash::FxHashMap;
use spirv::Op;

use crate::annotations::Annotations;
use crate::binary::{Binary, Id, Instruction, Operands};
use crate::constant::{Constant, Contents};
use crate::error::{Result, bail, ensure, error};
use crate::function;
use crate::types::{Kind, Type};
use crate::unit::Unit;

impl Binary {
    /// The bytes that the host gives for each specialisation constant, by its `SpecId`.
    pub fn specialisation_sizes(&self) -> Result<BTreeMap<u32, usize>> {
        let annotations = Annotations::read(self)?;
        let (mut of_types, mut sizes) = (FxHashMap::default(), BTreeMap::new());
        for Instruction { op, mut operands, .. } in self.instructions() {
            match op {
                Op::TypeBool => drop(of_types.insert(operands.word()?, 1)),
                Op::TypeInt | Op::TypeFloat => drop(of_types.insert(operands.word()?, operands.word()? as usize / 8)),
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                    let size = of_types.get(&operands.word()?).copied().filter(|size| (1..=8).contains(size));
                    sizes.extend(annotations.of(operands.word()?).specialisation.zip(size));
                }
                _ => {}
            }
        }
        Ok(sizes)
    }
}

#[rustfmt::skip]
const FOLDED: &[Op] = {
    use Op::*;
    &[
        SConvert, UConvert, FConvert, ConvertFToS, ConvertSToF, ConvertFToU, ConvertUToF, ConvertPtrToU, ConvertUToPtr,
        GenericCastToPtr, PtrCastToGeneric, Bitcast, SNegate, Not, IAdd, ISub, IMul, UDiv, SDiv, UMod, SRem, SMod,
        ShiftRightLogical, ShiftRightArithmetic, ShiftLeftLogical, BitwiseOr, BitwiseXor, BitwiseAnd, FNegate, FAdd,
        FSub, FMul, FDiv, FRem, FMod, VectorShuffle, LogicalOr, LogicalAnd, LogicalNot, LogicalEqual, LogicalNotEqual,
        Select, IEqual, INotEqual, ULessThan, SLessThan, UGreaterThan, SGreaterThan, ULessThanEqual, SLessThanEqual,
        UGreaterThanEqual, SGreaterThanEqual, AccessChain, InBoundsAccessChain, PtrAccessChain, InBoundsPtrAccessChain,
    ]
};

impl Unit<'_> {
    /// The value of an `OpSpecConstantOp`.
    pub fn fold(&mut self, ty: &Type, id: Id, mut operands: Operands) -> Result<Contents> {
        let result = match operands.enumerant(Op::from_u32)? {
            Op::CompositeExtract => {
                let whole = self.constant(operands.word()?)?;
                operands.rest().iter().try_fold(whole, |whole, &index| whole.member(index.into()))?
            }
            Op::CompositeInsert => {
                let (part, whole) = (self.constant(operands.word()?)?, self.constant(operands.word()?)?);
                self.replace(&whole, operands.rest(), part)?
            }
            Op::Select if ty.is_aggregate() => {
                let (condition, if_true, if_false) = (operands.word()?, operands.word()?, operands.word()?);
                self.constant(if self.constant(condition)?.bits() == Some(0) { if_false } else { if_true })?
            }
            op if FOLDED.contains(&op) && !ty.is_aggregate() => {
                let function = function::of_one_instruction(self, op, ty, id, operands)?;
                ir::verify_function(&function, self.module()).map_err(|fault| error!("{}", fault.cause))?;
                return contents(ty, &evaluate(&function)?);
            }
            op => bail!("Op{op:?} cannot make this constant"),
        };
        ty.accept(&result.ty).map(|()| result.contents)
    }

    fn replace(&mut self, whole: &Constant, path: &[u32], part: Constant) -> Result<Constant> {
        let Some((&index, path)) = path.split_first() else { return whole.ty.accept(&part.ty).map(|()| part) };
        let (replaced, count) = (self.replace(&whole.member(index.into())?, path, part)?, whole.ty.member_count()?);
        self.data.spend(count * size_of::<Constant>() as u64)?;
        let member = |other| if other == u64::from(index) { Ok(replaced.clone()) } else { whole.member(other) };
        let contents = Contents::Members((0..count).map(member).collect::<Result<_>>()?);
        Ok(Constant { ty: whole.ty.clone(), contents })
    }
}

/// A number, or so many bytes past a variable.
#[derive(Clone, Copy)]
struct Lane {
    base: Option<GlobalId>,
    bits: u64,
}

impl Lane {
    fn number(bits: u64) -> Self {
        Self { base: None, bits }
    }

    fn as_number(self) -> Result<u64> {
        ensure!(self.base.is_none(), "a constant can only add to a variable's address, and not compute with it");
        Ok(self.bits)
    }
}

fn contents(ty: &Type, lanes: &[Lane]) -> Result<Contents> {
    let scalar =
        |lane: &Lane| lane.base.map_or(Contents::Bits(lane.bits), |it| Contents::Address(it, lane.bits as i64));
    Ok(match &ty.kind {
        Kind::Vector(element) => Contents::Members(
            lanes.iter().map(|lane| Constant { ty: element.clone(), contents: scalar(lane) }).collect(),
        ),
        _ => scalar(&lanes[0]),
    })
}

/// What a valid function of one block returns.
fn evaluate(function: &Function) -> Result<Vec<Lane>> {
    let mut results = FxHashMap::<Value, Vec<Lane>>::default();
    let lanes_of = |results: &FxHashMap<Value, Vec<Lane>>, value| match results.get(&value) {
        Some(lanes) => lanes.clone(),
        None => vec![Lane::number(function.as_constant(value).unwrap_or(0)); function.ty(value).lanes.into()],
    };
    let block = &function.blocks[Function::ENTRY];
    for &instruction in &block.instructions {
        let args: Vec<_> = function.args(instruction).iter().map(|&arg| lanes_of(&results, arg)).collect();
        results.insert(instruction, evaluate_instruction(function, instruction, &args)?);
    }
    Ok(lanes_of(&results, block.terminator.operand().expect("a constant has a value")))
}

fn evaluate_instruction(function: &Function, instruction: Value, args: &[Vec<Lane>]) -> Result<Vec<Lane>> {
    let (op, ty) = (function.op(instruction), function.ty(instruction));
    let operand = function.args(instruction).first().map_or(ty, |&arg| function.ty(arg));
    Ok(match *op {
        ir::Op::GlobalAddress(global) => vec![Lane { base: Some(global), bits: 0 }],
        ir::Op::Splat => args[0].repeat(ty.lanes.into()),
        ir::Op::Build => args.concat(),
        ir::Op::Extract(lane) => vec![args[0][usize::from(lane)]],
        ir::Op::Shuffle(ref lanes) => lanes.iter().map(|&lane| args.concat()[usize::from(lane)]).collect(),
        ir::Op::Cast(CastOp::Bitcast) if operand.lanes != ty.lanes => {
            let numbers = args[0].iter().map(|lane| lane.as_number()).collect::<Result<Vec<_>>>()?;
            let bytes = |bits: &u64| bits.to_le_bytes().into_iter().take(operand.scalar.bytes() as usize);
            let join = |bytes: &[u8]| Lane::number(bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low)));
            Vec::from_iter(numbers.iter().flat_map(bytes)).chunks(ty.scalar.bytes() as usize).map(join).collect()
        }
        _ => {
            let lane = |index: usize| {
                let args: Vec<Lane> = args.iter().map(|lanes| lanes[index % lanes.len()]).collect();
                evaluate_lane(op, operand.scalar, ty.scalar, &args)
            };
            (0..ty.lanes.into()).map(lane).collect::<Result<_>>()?
        }
    })
}

fn evaluate_lane(op: &ir::Op, operand: ir::Scalar, result: ir::Scalar, args: &[Lane]) -> Result<Lane> {
    Ok(match (op, args) {
        (ir::Op::Cast(CastOp::Bitcast), &[x]) => x,
        (ir::Op::Select, &[condition, x, y]) => [x, y][usize::from(condition.bits == 0)],
        (ir::Op::Binary(BinaryOp::Add), &[x @ Lane { base: None, .. }, y]) => {
            Lane { bits: eval::lane(op, operand, result, &[x.bits, y.bits]), ..y }
        }
        (ir::Op::PtrAdd | ir::Op::Binary(BinaryOp::Add | BinaryOp::Sub), &[x, y]) => {
            Lane { bits: eval::lane(op, operand, result, &[x.bits, y.as_number()?]), ..x }
        }
        // Of these operations, only a remainder of floats calls the library.
        (ir::Op::Call(_), &[x, y]) => {
            let [x, y] = [x, y].map(|lane| eval::float_value(result, lane.bits));
            Lane::number(eval::float_bits(result, x % y))
        }
        _ => {
            ensure!(op.is_lanewise(), "an operand is not a constant number or pointer");
            let numbers = args.iter().map(|lane| lane.as_number()).collect::<Result<Vec<_>>>()?;
            Lane::number(eval::lane(op, operand, result, &numbers))
        }
    })
}
