//! Intel's block reads and writes. A block has a row for each component of the value, and a column for each lane.

use ferrocl_ir::BinaryOp::{Add, Mul};
use ferrocl_ir::{self as ir, Access, ImageKind, Note, TexelAccess, Value};

use super::intel_sub_group::EXTENSION;
use super::signature::Pattern::{self, Element, Fixed, Generic, In, Out};
use super::signature::{self, VOID, over};
use super::sub_group::{lane_count, own_lane};
use super::suffix::Suffixes;
use super::{Builtin, Call, Lowering, Overload, Row, Typing};
use crate::types::{Scalar, Space, Type, Types};

const SPACES: &[Space] = &[Space::Global, Space::Local];
const COORDINATES: Pattern = Fixed(Type::Vector(Scalar::Int, 2));
const READ_ONLY: Pattern = Fixed(Type::Image(ImageKind::Image2d, Access::ReadOnly));
const WRITE_ONLY: Pattern = Fixed(Type::Image(ImageKind::Image2d, Access::WriteOnly));
const READ_WRITE: Pattern = Fixed(Type::Image(ImageKind::Image2d, Access::ReadWrite));

const READS: [&[Pattern]; 3] = [&[In(&Element, SPACES)], &[READ_ONLY, COORDINATES], &[READ_WRITE, COORDINATES]];
const WRITES: [&[Pattern]; 3] =
    [&[Out(&Element, SPACES), Generic], &[WRITE_ONLY, COORDINATES, Generic], &[READ_WRITE, COORDINATES, Generic]];

pub(super) const ROWS: &[Row] = &[
    reads(&["intel_sub_group_block_read", "intel_sub_group_block_read_ui"]).needing(EXTENSION),
    reads(&["intel_sub_group_block_read_uc"]).needing("cl_intel_subgroups_char"),
    reads(&["intel_sub_group_block_read_us"]).needing("cl_intel_subgroups_short"),
    reads(&["intel_sub_group_block_read_ul"]).needing("cl_intel_subgroups_long"),
    writes(&["intel_sub_group_block_write", "intel_sub_group_block_write_ui"]).needing(EXTENSION),
    writes(&["intel_sub_group_block_write_uc"]).needing("cl_intel_subgroups_char"),
    writes(&["intel_sub_group_block_write_us"]).needing("cl_intel_subgroups_short"),
    writes(&["intel_sub_group_block_write_ul"]).needing("cl_intel_subgroups_long"),
];

const fn reads(names: &'static [&'static str]) -> Row {
    let typing = Typing::Rule(|builtin, arguments, types| resolve(builtin, READS, Generic, arguments, types));
    Row::new(names, typing, Lowering::Value(read)).with_suffixes(Suffixes::Lanes)
}

const fn writes(names: &'static [&'static str]) -> Row {
    let typing = Typing::Rule(|builtin, arguments, types| resolve(builtin, WRITES, VOID, arguments, types));
    Row::new(names, typing, Lowering::Effect(write)).with_suffixes(Suffixes::Lanes)
}

/// The name alone decides the type of the value.
fn resolve(
    builtin: Builtin,
    forms: [&'static [Pattern]; 3],
    result: Pattern,
    arguments: &[Type],
    types: &mut Types,
) -> Result<Overload, String> {
    let (element, lanes): (&'static [Scalar], &'static [u8]) = match builtin.stem.rsplit('_').next() {
        Some("uc") => (&[Scalar::UChar], &[1, 2, 4, 8, 16]),
        Some("us") => (&[Scalar::UShort], &[1, 2, 4, 8, 16]),
        Some("ul") => (&[Scalar::ULong], &[1, 2, 4, 8]),
        _ => (&[Scalar::UInt], &[1, 2, 4, 8]),
    };
    let signatures = forms.map(|parameters| over(element, parameters, result).with_lanes(lanes));
    signature::resolve(builtin, &signatures, arguments, types)
}

fn is_on_image(call: &Call) -> bool {
    matches!(call.overload.parameters[0], Type::Image(..))
}

fn read(call: &mut Call) -> Value {
    let ty = call.result_type();
    let component = |row| match is_on_image(call) {
        true => {
            let bits = access_image(call, "__read_image_block", row, None, ir::Type::I64);
            call.resize(bits, ty.scalar, false)
        }
        false => {
            let address = address(call, row);
            call.load(ty.lane(), address)
        }
    };
    let components: Vec<Value> = (0..i64::from(ty.lanes)).map(component).collect();
    call.build(&components)
}

fn write(call: &mut Call) {
    let data = *call.values.last().expect("each form ends with the data");
    for (row, component) in (0..).zip(call.lanes_of(data)) {
        if is_on_image(call) {
            let bits = call.resize(component, ir::Scalar::I64, false);
            access_image(call, "__write_image_block", row, Some(bits), ir::Type::VOID);
        } else {
            let address = address(call, row);
            call.store(address, component);
        }
    }
}

fn element_bytes(call: &Call) -> u32 {
    call.element().bits() / 8
}

/// That of the work-item's own element in a row of a block in memory.
fn address(call: &mut Call, row: i64) -> Value {
    let ([start], own, lanes, size) = (call.arguments(), own_lane(call), lane_count(call), element_bytes(call));
    let row_start = call.binary_with(Mul, lanes, row);
    let index = call.binary(Add, row_start, own);
    let index = call.resize(index, ir::Scalar::I64, false);
    call.index(start, index, size)
}

/// Calls the library for the work-item's own element in a row of a block in an image.
fn access_image(call: &mut Call, name: &str, row: i64, bits: Option<Value>, result: ir::Type) -> Value {
    let ([image, corner], own, size) = (call.arguments(), own_lane(call), element_bytes(call));
    let offsets = [call.binary_with(Mul, own, size.into()), call.int(ir::Type::I32, row)];
    let offset = call.build(&offsets);
    let (size, at) = (call.int(ir::Type::I32, size.into()), call.binary(Add, corner, offset));
    let arguments = Vec::from_iter([image, size, at].into_iter().chain(bits));
    let value = call.emitter.call_library_exactly(name, &arguments, result);
    call.note(Note::Texel { kind: ImageKind::Image2d, access: TexelAccess::Block });
    value
}
