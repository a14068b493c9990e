//! Makes a kernel that runs in lockstep into a function of one sub-group, before it is split at its barriers.
//!
//! Splitting reshapes loops, and so would change which lanes are together. In this order the source's control flow
//! decides that, and to the splitter a sub-group is just a work-item with wide values. Where a sub-group may span the
//! end of a row, ids are first worked out from its number and the lane:
//!
//! ```text
//! x = workitem.localid.0    linear = sub_group * lanes + lane
//! y = workitem.localid.1    x = urem linear, row;  y = udiv linear, row
//! ```

use ferrocl_ir::BinaryOp::{Add, Mul, UDiv, URem};
use ferrocl_ir::{Builder, Function, Op, Query, Scalar, Type, Value};

use super::calls::Callees;
use super::private::PrivateBlock;
use super::region::Region;
use super::{Bundles, barriers, turns};
use crate::abi::{Form, Plan, SubGroups};
use crate::edit::{Rewrite, rewrite};
use crate::error::Error;
use crate::optimise::{LICM, Runner, SIMPLIFY};
use crate::target::Registers;

pub fn regions(
    mut kernel: Region,
    private: &mut PrivateBlock,
    callees: &mut Callees,
    bundles: Bundles,
    registers: Registers,
    passes: Runner,
) -> Result<Vec<Region>, Error> {
    passes.run(&mut kernel.function, &[LICM])?;
    turns::mark(&mut kernel.function, bundles, passes)?;
    kernel.vectorise(bundles, Form::Lanes, callees, registers, passes)?;
    passes.run(&mut kernel.function, &[SIMPLIFY])?;
    private.take_as_one_lane(&kernel.function, kernel.position_of_block());
    let mut regions = barriers::split(kernel, Plan::SCALAR.tile, private, passes)?;
    regions.iter_mut().for_each(|region| region.is_scalar = false);
    Ok(regions)
}

/// Works out each work-item's ids from its sub-group and lane, for sub-groups that do not lie along one row.
pub fn derive_ids(
    function: &mut Function,
    lockstep: Option<SubGroups>,
    local_size: Option<[u64; 3]>,
    passes: Runner,
) -> Result<(), Error> {
    if let Some(SubGroups { size, straddle_rows: true }) = lockstep {
        passes.step("sub_groups", function, |function| replace_ids(function, size, local_size))?;
        passes.run(function, &[SIMPLIFY])?;
    }
    Ok(())
}

fn replace_ids(function: &mut Function, lanes: u16, local_size: Option<[u64; 3]>) {
    rewrite(function, |builder, instruction| match *builder.function.op(instruction) {
        Op::WorkItem(Query::LocalId, dimension) => Rewrite::Replace(local_id(builder, lanes, local_size, dimension)),
        Op::WorkItem(Query::GlobalId, dimension) => {
            let facts = [Query::GroupId, Query::EnqueuedLocalSize, Query::GlobalOffset];
            let [group, size, offset] = facts.map(|fact| builder.emit(Op::WorkItem(fact, dimension), &[], Type::I64));
            let (before, local_id) =
                (builder.binary(Mul, group, size), local_id(builder, lanes, local_size, dimension));
            let first = builder.binary(Add, before, offset);
            Rewrite::Replace(builder.binary(Add, first, local_id))
        }
        _ => Rewrite::Keep,
    });
}

fn local_id(builder: &mut Builder, lanes: u16, local_size: Option<[u64; 3]>, dimension: u8) -> Value {
    let ask = |builder: &mut Builder, query, dimension: u8| {
        let answer = match local_size.filter(|_| query == Query::LocalSize) {
            Some(sizes) => builder.constant(Type::I64, sizes[usize::from(dimension)]),
            None => builder.emit(Op::WorkItem(query, dimension), &[], Type::I64),
        };
        builder.resize(answer, Scalar::I32, false)
    };
    let [sub_group, lane] = [Query::SubGroupId, Query::SubGroupLocalId].map(|query| ask(builder, query, 0));
    let first = builder.binary_with(Mul, sub_group, lanes.into());
    let mut id = builder.binary(Add, first, lane);
    for inner in 0..=dimension {
        let size = ask(builder, Query::LocalSize, inner);
        id = builder.binary(if inner < dimension { UDiv } else { URem }, id, size);
    }
    builder.resize(id, Scalar::I64, false)
}
