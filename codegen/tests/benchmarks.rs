//! What becomes of the benchmark kernels on processors that the host need not be.

use std::fs;
use std::path::{Path, PathBuf};

use ferrocl_clc::{Device, Input, Options, Stage};
use ferrocl_codegen::check::{Instrumented, Probes};
use ferrocl_codegen::{Argument, Cpu, Explanation, Footprint, NdRange, Tier, Variant, explain};
use ferrocl_ir::Module;

const RETURN: [u8; 4] = 0xd65f_03c0_u32.to_le_bytes();

fn build(path: &Path) -> Module {
    build_source(&fs::read(path).unwrap())
}

fn build_source(source: &[u8]) -> Module {
    let device = Device {
        extensions: &["cl_khr_fp64"],
        features: &["__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64"],
        ..Device::MINIMAL
    };
    let options = Options::parse("", Stage::Build).unwrap();
    let compilation = ferrocl_clc::compile(&Input { source, headers: &[], options: &options, device: &device });
    let module = compilation.module.unwrap_or_else(|| panic!("{}", compilation.log));
    ferrocl_ir::link_executable(&[&module], ferrocl_kernels::library()).unwrap()
}

/// Each file's path, in order.
fn benchmarks() -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir("../kernels/benchmarks").unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

/// A large launch with the local size that a file states, or else with one that the runtime would choose.
fn range(path: &Path) -> NdRange {
    let text = fs::read_to_string(path).unwrap();
    let (global, local) = text.lines().find_map(|line| line.strip_prefix("// launch: ")?.split_once("), ")).unwrap();
    let mut local_size = if global.ends_with(',') { [1024, 1, 1] } else { [256, 4, 1] };
    if local != "None" {
        let mut given = local.split(|letter: char| !letter.is_ascii_digit()).filter_map(|size| size.parse().ok());
        local_size = std::array::from_fn(|_| given.next().unwrap_or(1));
    }
    NdRange {
        work_dim: 2,
        global_offset: [0; 3],
        global_size: local_size.map(|size| 4 * size),
        local_size,
        sub_group_size: 16,
    }
}

fn explain_for(path: &Path, module: &Module, tier: Tier, cpu: Cpu) -> Explanation {
    let kernel = &module.kernels[0];
    let variant = Variant::new(tier, &Footprint::of(module, kernel).unwrap(), &range(path), &Argument::typical(kernel));
    explain(module, kernel, &variant, cpu, None, None).unwrap()
}

#[test]
fn each_compiles_for_aarch64_on_every_tier() {
    let mut vectorised = 0;
    for path in benchmarks() {
        let module = build(&path);
        for tier in [Tier::Quick, Tier::Vector, Tier::Wide] {
            let explanation = explain_for(&path, &module, tier, Cpu::AARCH64);
            let functions = explanation.native_code().unwrap_or_else(|error| panic!("{path:?}, {tier:?}: {error}"));
            let (instructions, rest) = functions[0].as_chunks();
            assert!(instructions.contains(&RETURN) && rest.is_empty(), "{path:?}, {tier:?}: not AArch64 code");
            vectorised += usize::from(explanation.width.is_ok());
        }
    }
    assert!(vectorised > 0);
}

#[test]
fn a_checked_kernel_has_only_the_code_for_its_images_format() {
    const RGBA_BYTES: u32 = 8;
    let path = Path::new("../kernels/benchmarks/image_rotate.cl");
    let module = build(path);
    let (kernel, checked) = (&module.kernels[0], Instrumented::new(&module, 0, Probes::default()).unwrap());
    let unknown = Argument::typical(kernel);
    let mut known = unknown.clone();
    known[1] = Argument::Image { descriptor: 0, format: RGBA_BYTES, extent: unknown[1].extent().unwrap() };
    let [known, unknown] = [known, unknown].map(|arguments| {
        let variant = Variant::new(Tier::Vector, &Footprint::of(&module, kernel).unwrap(), &range(path), &arguments);
        checked.compile(&variant, Cpu::host()).unwrap().addresses().unwrap().len()
    });
    assert!(3 * known < unknown, "{known} bytes with the format, and {unknown} without");
}

/// No emulator reorders accesses, so this looks at the code.
#[test]
fn no_load_overtakes_an_atomic_on_aarch64() {
    const BARRIER: u32 = 0xd503_3bbf;
    let is_exclusive_store = |word: &u32| word & 0x3fe0_fc00 == 0x0800_fc00;
    for atomic in ["atomic_xchg(x, 1)", "atomic_inc(x)", "atomic_cmpxchg(x, 0, 1)"] {
        let source = format!("kernel void k(volatile global int *x) {{ {atomic}; x[2] = x[1]; }}");
        let (module, any_launch) = (build_source(source.as_bytes()), &benchmarks()[0]);
        let code = explain_for(any_launch, &module, Tier::Quick, Cpu::AARCH64).native_code().unwrap().remove(0);
        let words = Vec::from_iter(code.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        let store = words.iter().position(is_exclusive_store).expect("without LSE an atomic is a loop");
        assert!(words[store..].contains(&BARRIER), "{atomic}");
    }
}

/// A change in how a kernel is vectorised shows as a change to this snapshot.
#[test]
fn plans_gathers_and_spills_with_avx512() {
    let row = |path: PathBuf| {
        let explanation = explain_for(&path, &build(&path), Tier::Wide, Cpu::X86_64_V4);
        let (ir, spills) = (explanation.ir(), explanation.spills().unwrap().unwrap());
        let [gathers, scatters] = [" gather.", " scatter."].map(|mnemonic| ir.matches(mnemonic).count());
        let (name, plan) = (path.file_stem().unwrap().display().to_string(), explanation.plan);
        format!("{name:16}{:16}{:6}{gathers:9}{scatters:9}{spills:8}\n", plan.to_string(), plan.width())
    };
    let heading = "kernel          plan             width  gathers scatters  spills\n".to_owned();
    let table = heading + &String::from_iter(benchmarks().into_iter().map(row));
    insta::with_settings!({ snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("benchmarks", table);
    });
}
