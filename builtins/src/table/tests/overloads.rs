//! Which calls the table accepts, and which overload each gets.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use ferrocl_ir::{Archive, link_executable, link_library};

use super::super::signature::{Instance, Pattern, READABLE, Signature};
use super::super::suffix::{ROUNDINGS, Suffix};
use super::super::{Row, Typing};
use super::{build, compile, holds, rows};
use crate::types::{Keyword, Scalar, Type, Types};

const LANES: [u8; 6] = [1, 2, 3, 4, 8, 16];

fn numeric_types() -> impl Iterator<Item = Type> + Clone {
    Scalar::ELEMENTS.into_iter().flat_map(|element| LANES.map(|lanes| Type::numeric(element, lanes)))
}

/// Every ending that the row's names take.
fn suffixes(row: &Row) -> Vec<(String, Suffix)> {
    let types = Types::default();
    let lanes = LANES.map(|lanes| if lanes == 1 { String::new() } else { lanes.to_string() });
    let stems = lanes.into_iter().chain(numeric_types().map(|ty| types.spell(ty)));
    let saturated = stems.flat_map(|stem| [format!("{stem}_sat"), stem]);
    let rounded =
        saturated.flat_map(|stem| ROUNDINGS.map(|(mode, _)| format!("{stem}{mode}")).into_iter().chain([stem]));
    let operations = ["add", "mul", "min", "max", "and", "or", "xor"].map(String::from);
    rounded.chain(operations).filter_map(|text| row.suffixes.parse(&text).map(|suffix| (text, suffix))).collect()
}

fn instances(signature: &Signature, suffix: Suffix) -> Vec<Instance> {
    let masks: &[u8] = if matches!(signature.result, Pattern::Shuffled) { signature.lanes } else { &[1] };
    let mut instances = Vec::new();
    for &element in signature.elements {
        for &lanes in signature.lanes.iter().filter(|&&lanes| suffix.lanes.is_none_or(|named| named == lanes)) {
            instances.extend(masks.iter().map(|&mask_lanes| Instance {
                element,
                lanes,
                named: suffix.element,
                mask_lanes,
            }));
        }
    }
    instances
}

/// A statement for each address space that the overload takes. A result of the wrong size or lane count is an error.
fn write_calls(source: &mut String, name: &str, signature: &Signature, instance: Instance) {
    let types = Types::default();
    for space in 0..READABLE.len() {
        let mut is_new = space == 0;
        let mut argument = |&pattern: &Pattern| match (pattern, types.spell(instance.apply(pattern))) {
            (Pattern::In(_, spaces) | Pattern::Out(_, spaces), target) => {
                is_new |= space < spaces.len();
                format!("({} {target} *)address", spaces[space % spaces.len()].name())
            }
            (Pattern::Fixed(Type::Event), _) => "0".into(),
            (_, ty) => format!("*(global {ty} *)address"),
        };
        let call = format!("{name}({})", signature.parameters.iter().map(&mut argument).collect::<Vec<_>>().join(", "));
        match instance.apply(signature.result) {
            _ if !is_new => Ok(()),
            Type::Void | Type::Event | Type::BOOL => writeln!(source, "{call};"),
            result => writeln!(source, "*(global {0} *)address = as_{0}({call});", types.spell(result)),
        }
        .unwrap();
    }
}

#[test]
fn every_overload_compiles_and_links() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../kernels/library/math");
    let options = format!("-I {}", shlex::try_quote(folder.to_str().unwrap()).unwrap());
    let units = ["float.cl", "double.cl", "half.cl"]
        .map(|name| compile(&fs::read_to_string(folder.join(name)).unwrap(), &options).unwrap());
    let library = Archive::pack(&link_library(&units.each_ref()).unwrap());

    for row in rows() {
        let (Typing::Signatures(signatures) | Typing::Unpunned(signatures)) = row.typing else { continue };
        let mut source = String::from("kernel void test(ulong address) {\n");
        for (ending, suffix) in suffixes(row) {
            for (name, signature) in row.names.iter().flat_map(|name| signatures.iter().map(move |each| (name, each))) {
                for instance in instances(signature, suffix) {
                    write_calls(&mut source, &format!("{name}{ending}"), signature, instance);
                }
            }
        }
        assert!(source.lines().count() > 1, "{:?} has no overloads", row.names);
        link_executable(&[&build(&(source + "}"))], &Archive::new(&library)).unwrap();
    }
}

#[test]
fn every_type_reinterprets_as_those_of_its_size() {
    let types = Types::default();
    let mut source = String::from("kernel void test(global char *p) {\n");
    for from in numeric_types() {
        for to in numeric_types().filter(|&to| types.size(to) == types.size(from)) {
            writeln!(source, "*(global {0} *)p = as_{0}(*(global {1} *)p);", types.spell(to), types.spell(from))
                .unwrap();
        }
    }
    build(&(source + "}"));
}

#[test]
fn mixed_arguments_lose_nothing() {
    holds(
        "uint big = 0x80000000u; float x = 0.5f; char small = 1;",
        &[
            "clamp(x, 0, 1) == 0.5f",
            "clamp(big, 0, 10) == 10",
            "sizeof(sqrt(4)) == 4 && sizeof(sqrt(4.0)) == 8",
            "sizeof(max(small, small)) == 1 && sizeof(max(small, 1L)) == 8",
            "all(max((float2)(0, 2), 1) == (float2)(1, 2))",
            "all(step(0.5, (float2)(0, 1)) == (float2)(0, 1))",
            "select(x, 2.0f, x > 0) == 2",
            "mad24(2, 3, x) == 6",
        ],
    );
}

#[test]
fn a_call_that_fits_nothing_names_its_arguments() {
    for (call, message) in [
        ("max((int2)0, (float2)0)", "no overload of `max` takes (int2, float2)"),
        ("convert_int4_sat_rte((float2)0)", "`convert_int4_sat_rte` takes (float2)"),
        ("atomic_add(p, 1.0f)", "`atomic_add` takes (global float *, float)"),
        ("vstore2((float2)0, 0, c)", "constant float *"),
        ("abs(-0.5f)", "no overload of `abs` takes (float)"),
        ("mul24(*p, *p)", "no overload of `mul24` takes (float, float)"),
        ("as_int(1.0)", "of 4 bytes, not (double)"),
        ("printf(1)", "format string"),
    ] {
        let log = compile(&format!("kernel void f(global float *p, constant float *c) {{ {call}; }}"), "").unwrap_err();
        assert!(log.contains(message), "{log}");
    }
}
