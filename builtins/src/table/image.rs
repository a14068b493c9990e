//! Image reads, writes and queries. Each is a call into the library's `image/image.cl`.

use ferrocl_ir::{self as ir, Access, CastOp, ImageKind, Note, TexelAccess, Value};

use super::{Builtin, Call, Lowering, Overload, Row, Typing, no_overload};
use crate::types::{Scalar, Type, Types};

const READS: &[&str] = &["read_imagef", "read_imageh", "read_imagei", "read_imageui"];
const WRITES: &[&str] = &["write_imagef", "write_imageh", "write_imagei", "write_imageui"];
const QUERIES: &[&str] = &[
    "get_image_array_size",
    "get_image_channel_data_type",
    "get_image_channel_order",
    "get_image_depth",
    "get_image_dim",
    "get_image_height",
    "get_image_width",
];

pub(super) const ROWS: &[Row] = &[
    Row::new(READS, Typing::Rule(resolve_read), Lowering::Value(read)),
    Row::new(WRITES, Typing::Rule(resolve_write), Lowering::Effect(write)),
    Row::new(QUERIES, Typing::Rule(resolve_query), Lowering::Value(query)),
];

/// `CLK_ADDRESS_CLAMP`, with which a read that has no sampler stays within the image.
const IMPLIED_SAMPLER: i64 = 4;

fn color_element(builtin: Builtin) -> Scalar {
    match builtin.stem.split_once("image") {
        Some((_, "f")) => Scalar::Float,
        Some((_, "h")) => Scalar::Half,
        Some((_, "i")) => Scalar::Int,
        _ => Scalar::UInt,
    }
}

/// The library's name for a kind of image, and the number of lanes in its coordinates.
fn shape(kind: ImageKind) -> (&'static str, u8) {
    match kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => ("1d", 1),
        ImageKind::Image1dArray => ("1d_array", 2),
        ImageKind::Image2d | ImageKind::Image2dDepth => ("2d", 2),
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => ("2d_array", 4),
        ImageKind::Image3d => ("3d", 4),
    }
}

/// What a read gives and a write takes. A depth is only ever a `float`.
fn texel_type(image: Type, element: Scalar) -> Option<Type> {
    match image {
        Type::Image(kind, _) if kind.is_depth() => (element == Scalar::Float).then_some(Type::Scalar(element)),
        _ => Some(Type::Vector(element, 4)),
    }
}

/// Whether an argument converts implicitly to a scalar or vector parameter.
fn converts(argument: Type, parameter: Type) -> bool {
    argument == parameter || matches!(argument, Type::Scalar(_))
}

fn resolve_read(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    let element = color_element(builtin);
    let parameters = match *arguments {
        [Type::Image(_, Access::WriteOnly), ..] => return Err("a `write_only` image cannot be read".into()),
        [Type::Image(_, Access::ReadWrite), _, _] => {
            return Err("a `read_write` image cannot be read with a sampler".into());
        }
        [image @ Type::Image(kind, _), at] => {
            let coordinates = Type::numeric(Scalar::Int, shape(kind).1);
            converts(at, coordinates).then(|| vec![image, coordinates])
        }
        [image @ Type::Image(kind, _), sampler, at] if kind != ImageKind::Image1dBuffer => {
            let axis = if at.element().is_some_and(Scalar::is_float) { Scalar::Float } else { Scalar::Int };
            let coordinates = Type::numeric(axis, shape(kind).1);
            let fits = (sampler == Type::Sampler || sampler.is_integer()) && converts(at, coordinates);
            fits.then(|| vec![image, Type::Sampler, coordinates])
        }
        _ => None,
    };
    let result = arguments.first().and_then(|&image| texel_type(image, element));
    let (parameters, result) = parameters.zip(result).ok_or_else(|| no_overload(builtin, arguments, types))?;
    Ok(Overload { builtin, element, parameters, result })
}

fn resolve_write(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    let element = color_element(builtin);
    if let [image @ Type::Image(kind, access), at, given_color] = *arguments {
        if access == Access::ReadOnly {
            return Err("a `read_only` image cannot be written".into());
        }
        let coordinates = Type::numeric(Scalar::Int, shape(kind).1);
        if let Some(color) = texel_type(image, element)
            && converts(at, coordinates)
            && converts(given_color, color)
        {
            return Ok(Overload { builtin, element, parameters: vec![image, coordinates, color], result: Type::Void });
        }
    }
    Err(no_overload(builtin, arguments, types))
}

fn resolve_query(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    use ImageKind::{Image1dArray, Image2d, Image2dArray, Image3d};
    let [Type::Image(kind, _)] = *arguments else { return Err(no_overload(builtin, arguments, types)) };
    let result = match (builtin.stem, kind.of_colors()) {
        ("get_image_width" | "get_image_channel_data_type" | "get_image_channel_order", _)
        | ("get_image_height", Image2d | Image2dArray | Image3d)
        | ("get_image_depth", Image3d) => Type::INT,
        ("get_image_dim", Image2d | Image2dArray) => Type::Vector(Scalar::Int, 2),
        ("get_image_dim", Image3d) => Type::Vector(Scalar::Int, 4),
        ("get_image_array_size", Image1dArray | Image2dArray) => Type::SIZE,
        _ => return Err(no_overload(builtin, arguments, types)),
    };
    Ok(Overload { builtin, element: Scalar::Int, parameters: arguments.to_vec(), result })
}

/// Calls the library's form of `verb` for the call's kind of image and of color.
fn access(call: &mut Call, verb: &str, arguments: &[Value], result: ir::Type) -> Value {
    let Type::Image(kind, _) = call.overload.parameters[0] else { unreachable!("the first parameter is the image") };
    let color = if call.element().is_float() { "float" } else { "integer" };
    let name = format!("__{verb}_image_{}_{color}", shape(kind).0);
    let value = call.emitter.call_library_exactly(&name, arguments, result);
    let access = match call.overload.parameters[1] {
        _ if result == ir::Type::VOID => TexelAccess::Write,
        Type::Sampler => TexelAccess::Sample,
        _ => TexelAccess::Read,
    };
    call.note(Note::Texel { kind, access });
    value
}

fn read(call: &mut Call) -> Value {
    let arguments = match *call.values {
        [image, at] => [image, call.int(ir::Type::I32, IMPLIED_SAMPLER), at],
        _ => call.arguments(),
    };
    let verb = if call.ty(arguments[2]).scalar.is_float() { "sample" } else { "read" };
    let result = call.result_type();
    if result.lanes == 1 {
        let color = access(call, verb, &arguments, result.with_lanes(4));
        return call.extract(color, 0);
    }
    if call.element() != Scalar::Half {
        return access(call, verb, &arguments, result);
    }
    let color = access(call, verb, &arguments, result.with_scalar(ir::Scalar::F32));
    call.cast(CastOp::FloatConvert, color, ir::Scalar::F16)
}

fn write(call: &mut Call) {
    let [image, at, color] = call.arguments();
    let color = if call.ty(color).lanes == 1 { call.splat(color, 4) } else { call.widen_half(color) };
    access(call, "write", &[image, at, color], ir::Type::VOID);
}

fn query(call: &mut Call) -> Value {
    let result = call.result_type();
    let dimensions = match result.lanes {
        1 => "",
        2 => "_2d",
        _ => "_3d",
    };
    call.emitter.call_library_exactly(&format!("__{}{dimensions}", call.name()), call.values, result)
}
