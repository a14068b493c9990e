//! Gives a kernel that cuts a flat id into a row and a column the two ids of a [reshaped](Reshape) launch.
//!
//! It needs the kernel with its calls inlined and its divisions still there. Afterwards the plan sees two dimensions: no
//! bundle straddles the end of a row, a bundle may span rows, and its lanes may follow either.
//!
//! ```text
//! id = globalid.0        column = globalid.0;  row = globalid.1
//! column = urem id, n    id = column + row * n
//! row = udiv id, n       if (id >= work_items) return
//! ```

use ferrocl_ir::{BinaryOp, Builder, Condition, Function, Op, Query, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use crate::abi::{Length, Reshape, Variant};
use crate::analysis::flat_ids::{Division, StrideLoop, resized};
use crate::edit::clone::Cloner;
use crate::edit::loops::{always_take, canonicalise};
use crate::edit::variables::demote;
use crate::edit::{Rewrite, redirect, rewrite};

/// Makes a grid-stride loop end after its first trip, if the launch covers its bound. Says whether there was one.
pub fn drop_later_trips(kernel: &mut Function, reshape: Reshape, variant: &Variant) -> bool {
    let nest = canonicalise(kernel);
    let is_covered = |found: &StrideLoop| reshape.bound.is_some_and(|bound| variant.known(bound) == found.bound);
    let Some(StrideLoop { this, .. }) = StrideLoop::find(kernel, &nest).filter(is_covered) else { return false };
    let header = nest.loops[this].header;
    demote(kernel, |_, home, user| home == header && !nest.contains(this, user));
    let original = kernel.clone();
    let mut cloner = Cloner::within(&original);
    cloner.copy(kernel, &[header]);
    redirect(kernel, nest.latch(this), header, cloner.block(header));
    always_take(kernel, cloner.block(header), 1);
    true
}

pub fn run(kernel: &mut Function, reshape: Reshape, variant: &Variant) {
    let length = variant.known(reshape.length);
    let body = kernel.add_block();
    kernel.blocks[body].instructions = std::mem::take(&mut kernel.blocks[Function::ENTRY].instructions);
    kernel.blocks[body].terminator = std::mem::take(&mut kernel.blocks[Function::ENTRY].terminator);

    let builder = &mut Builder::at(kernel, Function::ENTRY);
    let [column, row] = [0, 1].map(|axis| builder.emit(Op::WorkItem(Query::GlobalId, axis), &[], Type::I64));
    let columns = match length {
        Length::Constant(length) => builder.constant(Type::I64, length),
        Length::Argument(position) => builder.resize(builder.param(position), Scalar::I64, true),
    };
    let mut grid = Grid { length, column, columns, rows: FxHashMap::default() };
    let id = grid.in_row(builder, row, Scalar::I64);
    let work_items = builder.emit(Op::WorkItem(Query::GlobalOffset, 2), &[], Type::I64);
    if reshape.is_exact {
        builder.jump(body);
    } else {
        let [id, work_items] = [id, work_items].map(|it| builder.resize(it, Scalar::I32, false));
        let (exists, beyond) = (builder.compare(Condition::SLt, id, work_items), builder.add_block());
        builder.branch(exists, body, beyond);
        builder.switch_to(beyond);
        builder.ret(None);
    }

    rewrite(kernel, |builder, instruction| match builder.function.op(instruction) {
        Op::WorkItem(Query::GlobalId, 0) if instruction != column => Rewrite::Replace(id),
        Op::WorkItem(Query::GlobalSize, 0) => Rewrite::Replace(work_items),
        _ => grid.follow(builder, instruction).map_or(Rewrite::Keep, Rewrite::Replace),
    });
}

struct Grid {
    length: Length,
    column: Value,
    columns: Value,
    /// For each value that is the column plus a row times the length, that row. All are below 2³¹.
    rows: FxHashMap<Value, Value>,
}

impl Grid {
    fn in_row(&mut self, builder: &mut Builder, row: Value, scalar: Scalar) -> Value {
        let [column, columns, narrow] = [self.column, self.columns, row].map(|it| builder.resize(it, scalar, false));
        let before = builder.binary(BinaryOp::Mul, narrow, columns);
        let value = builder.binary(BinaryOp::Add, before, column);
        self.rows.insert(value, row);
        value
    }

    /// What an instruction comes to, if it divides such a value by a multiple of the length.
    fn follow(&mut self, builder: &mut Builder, instruction: Value) -> Option<Value> {
        if let Some(operand) = resized(builder.function, instruction) {
            self.rows.insert(instruction, *self.rows.get(&operand)?);
            return None;
        }
        let Division { dividend, divisor, is_remainder } = Division::of(builder.function, instruction)?;
        let (row, scalar) = (*self.rows.get(&dividend)?, builder.ty(instruction).scalar);
        let rows = self.length.rows_in(divisor?)?;
        let part = builder.binary_with(if is_remainder { BinaryOp::URem } else { BinaryOp::UDiv }, row, rows as i64);
        Some(match (is_remainder, rows) {
            (true, 1) => builder.resize(self.column, scalar, false),
            (true, _) => self.in_row(builder, part, scalar),
            (false, _) => builder.resize(part, scalar, false),
        })
    }
}
