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

fn ir_with_avx512(source: &str) -> String {
    explain_for(&benchmarks()[0], &build_source(source.as_bytes()), Tier::Wide, Cpu::X86_64_V4).ir()
}

#[test]
fn only_small_tables_and_gentle_slopes_are_looked_up_in_registers() {
    for (index, permutes, gathers) in [
        ("k[i] & 255", true, false),
        ("i / 2", true, true),
        ("(int)(i * scale)", true, true),
        ("k[i] & 511", false, true),
        ("k[i] / 2", false, true),
        ("(int)(i * scale) * k[0]", false, true),
    ] {
        let ir = ir_with_avx512(&format!(
            "kernel void run(global float *out, global const float *table, global const int *k, float scale) {{
                int i = get_global_id(0);
                out[i] = exp(table[{index}]);
            }}"
        ));
        assert_eq!([" permute ", " gather."].map(|it| ir.contains(it)), [permutes, gathers], "{index}");
    }
}

#[test]
fn each_spelling_of_a_walk_along_a_row_gets_the_same_plan() {
    let text = fs::read_to_string("../kernels/spellings/row_sums.cl").unwrap();
    let (shared, spellings) = text.split_once("// spelling: ").unwrap();
    let plans = Vec::from_iter(spellings.split("// spelling: ").map(|spelling| {
        let module = build_source(format!("{shared}// {spelling}").as_bytes());
        explain_for(&benchmarks()[0], &module, Tier::Wide, Cpu::X86_64_V4).plan.to_string()
    }));
    assert_eq!(plans, vec!["x16"; plans.len()]);
}

/// Where an A64 instruction may branch to, counted in instructions from itself.
fn branch_offset(word: u32) -> Option<isize> {
    let field = |shift: u32, bits: u32| ((word << (32 - shift - bits)) as i32 >> (32 - bits)) as isize;
    match word >> 24 {
        0x14..=0x17 => Some(field(0, 26)),
        0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => Some(field(5, 19)),
        0x36 | 0x37 | 0xb6 | 0xb7 => Some(field(5, 14)),
        _ => None,
    }
}

fn longest_innermost_loop(words: &[u32]) -> &[u32] {
    let repeated = |(at, &word)| Some((usize::checked_add_signed(at, branch_offset(word).filter(|&it| it < 0)?)?, at));
    let loops = Vec::from_iter(words.iter().enumerate().filter_map(repeated));
    let is_innermost = |&&(start, end): &&(usize, usize)| !loops.iter().any(|it| start < it.0 && it.1 < end);
    loops.iter().filter(is_innermost).map(|&(start, end)| &words[start..=end]).max_by_key(|it| it.len()).unwrap()
}

/// Time under an emulator means nothing, so a change in the code for AArch64 shows as a change in these counts.
#[test]
fn instructions_and_stack_accesses_in_loops_with_neon() {
    const STACK_POINTER: u32 = 31;
    let is_on_stack = |&&word: &&u32| word & 0x0a00_0000 == 0x0800_0000 && word >> 5 & 31 == STACK_POINTER;
    let row = |path: PathBuf| {
        let explanation = explain_for(&path, &build(&path), Tier::Vector, Cpu::AARCH64);
        let code = explanation.native_code().unwrap().remove(0);
        let words = Vec::from_iter(code.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        let (name, body) = (path.file_stem().unwrap().display().to_string(), longest_innermost_loop(&words));
        let (plan, on_stack) = (explanation.plan.to_string(), body.iter().filter(is_on_stack).count());
        format!("{name:16}{plan:16}{:13}{on_stack:10}\n", body.len())
    };
    let heading = "kernel          plan             instructions  on stack\n".to_owned();
    let table = heading + &String::from_iter(benchmarks().into_iter().map(row));
    insta::with_settings!({ snapshot_path => ".", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("neon", table);
    });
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
