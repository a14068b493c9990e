//! Built-ins are compiled from source and run in the interpreter.

mod arithmetic;
mod behaviour;
mod overloads;

use ferrocl_clc::{Device, Input, Options, Stage, Version};
use ferrocl_ir::interpret::Sandbox;
use ferrocl_ir::{Module, verify};

use super::{Row, TABLE, clang};
use crate::types::Scalar;

/// What the arguments of built-ins need of the device.
const OPTIONAL_TYPES: [&str; 11] = [
    "cl_ext_float_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_read_write_images",
];

fn rows() -> impl Iterator<Item = &'static Row> {
    TABLE.iter().chain(clang::TABLE).copied().flatten()
}

/// The verified module, or the log if it is not empty.
fn compile(source: &str, options: &str) -> Result<Module, String> {
    let options = Options::parse(&format!("-cl-std=CL3.0 {options}"), Stage::Compile).unwrap();
    let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}");
    let needs = rows().filter_map(|row| row.needs);
    let names = Vec::from_iter(needs.chain(OPTIONAL_TYPES));
    let device = Device { version: Version::V3_1, extensions: &names, features: &names };
    let compilation =
        ferrocl_clc::compile(&Input { source: source.as_bytes(), headers: &[], options: &options, device: &device });
    let module = compilation.module.filter(|_| compilation.log.is_empty()).ok_or(compilation.log)?;
    verify(&module).unwrap();
    Ok(module)
}

fn build(source: &str) -> Module {
    compile(source, "").unwrap_or_else(|log| panic!("{log}"))
}

/// Runs `kernel void test(global T *)` as one work-group over these bytes.
fn run(module: &Module, memory: &[u8], work_items: usize) -> Vec<u8> {
    let mut sandbox = Sandbox::new(module);
    let address = sandbox.allocate(memory);
    sandbox.run_group("test", &[address], work_items);
    sandbox.bytes(address, memory.len()).to_vec()
}

/// The bits that a function gives for each list of scalar arguments, which are given as bits too.
fn evaluate<const N: usize>(name: &str, parameters: [Scalar; N], result: Scalar, cases: &[[u64; N]]) -> Vec<u64> {
    let arguments: Vec<_> =
        (0..N).map(|index| format!("*(global {} *)(row + {index})", parameters[index].name())).collect();
    let module = build(&format!(
        "kernel void test(global ulong *row) {{ row += get_global_id(0) * {N}; *row = as_{}({name}({})); }}",
        result.to_unsigned().name(),
        arguments.join(", "),
    ));
    let memory: Vec<u8> = cases.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
    let memory = run(&module, &memory, cases.len());
    memory.as_chunks().0.iter().step_by(N).map(|&word| u64::from_le_bytes(word)).collect()
}

/// Runs `setup`, and then checks that each condition holds.
#[track_caller]
fn holds(setup: &str, conditions: &[&str]) {
    let checks: String = conditions.iter().map(|condition| format!("*held++ = {condition};\n")).collect();
    let module = build(&format!("kernel void test(global uchar *held) {{\n{setup}\n{checks}}}"));
    for (condition, held) in conditions.iter().zip(run(&module, &vec![0; conditions.len()], 1)) {
        assert_eq!(held, 1, "{condition}");
    }
}
