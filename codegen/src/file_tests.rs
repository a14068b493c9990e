//! Each folder of `tests/passes/` is named after a pass, and each file in it is a module with one kernel, `@run`.
//!
//! What the pass makes of the kernel is compared with the snapshot beside the file, and the kernel is interpreted
//! before and after, as one work-group. A pass that needs only a function runs alone. Any other runs within the
//! pipeline, and then "after" is the finished work-group function, unless that calls native code. A pass that
//! runs alone must change the kernel,
//! unless the file's name starts with `leaves_`, in which case it must not.
//!
//! Buffers and `local` arguments hold small numbers, and every integer argument is 3. Comments may set the rest:
//!
//! ```text
//! // plan: x4*2          for the pipeline; the default is x4, and `auto` lets the planner choose
//! // local size: 4 2     the default is 8
//! // overlap             all buffers are one
//! ```

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use ferrocl_ir::interpret::Sandbox;
use ferrocl_ir::{BinaryOp, Function, Kernel, Module, Op, ParameterKind, Query, Space, Type, verify};

use crate::abi::{Argument, Extent, Footprint, Launch, NdRange, Plan, Variant};
use crate::analysis::points_to::Pointee;
use crate::edit::clone::compact;
use crate::edit::{Rewrite, rewrite};
use crate::group::GRID_STRIDE;
use crate::group::sum_table::SumTable;
use crate::jit::pipeline::Job;
use crate::optimise::{self, Pass, SIMPLIFY};
use crate::target::{Cpu, CpuLevel, Tier};

/// Those that run only within the pipeline.
const STEPS: [&str; 24] = [
    "barriers",
    "branchless",
    "calls",
    "driver",
    "full_trips",
    "inline",
    "interleave",
    "linearise",
    "load_pre",
    "mask_versioning",
    "pack",
    "plan",
    "private",
    "quotients",
    "records",
    "skip_idle_trips",
    "specialise",
    "sub_groups",
    "sums",
    "turns",
    "unroll_partly",
    "unroll_rows",
    "vectorise_loops",
    "widen",
];
const BUFFER_BYTES: usize = 1 << 15;

fn passes() -> impl Iterator<Item = Pass> {
    optimise::ALL.into_iter().chain([GRID_STRIDE])
}

struct Case {
    module: Module,
    range: NdRange,
    plan: Option<Plan>,
    buffers_overlap: bool,
}

impl Case {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let setting = |name: &str| text.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(name));
        let mut local_size = [1; 3];
        for (size, given) in local_size.iter_mut().zip(setting("local size:").unwrap_or("8").split_whitespace()) {
            *size = given.parse().unwrap();
        }
        let mut module: Module = text.parse().unwrap_or_else(|error| panic!("{error}"));
        // A function without a line would be taken for the library's.
        module.functions.values_mut().for_each(|function| function.span.line = 1);
        verify(&module).unwrap_or_else(|error| panic!("{error}"));
        let sub_group_size = Sandbox::SUB_GROUP_SIZE as u16;
        Self {
            module,
            range: NdRange { work_dim: 3, global_offset: [0; 3], global_size: local_size, local_size, sub_group_size },
            plan: Some(setting("plan:").unwrap_or("x4").trim())
                .filter(|&it| it != "auto")
                .map(|it| it.parse().unwrap()),
            buffers_overlap: setting("overlap").is_some(),
        }
    }

    fn kernel(&self) -> &Kernel {
        &self.module.kernels[0]
    }

    /// `allocate` gives the address of a new buffer.
    fn arguments(&self, mut allocate: impl FnMut() -> usize) -> Vec<Argument<'static>> {
        const THREE: [u8; 8] = 3u64.to_le_bytes();
        let mut shared = None;
        let argument = |parameter: &ferrocl_ir::Parameter| match parameter.kind {
            ParameterKind::Pointer(Space::Local) => Argument::Local { bytes: BUFFER_BYTES },
            ParameterKind::Pointer(_) => {
                let start = if self.buffers_overlap { *shared.get_or_insert_with(&mut allocate) } else { allocate() };
                Argument::Buffer {
                    address: start,
                    extent: Some(Extent { start, bytes: BUFFER_BYTES, is_shared: false, is_padded: true }),
                }
            }
            _ => Argument::Bytes(&THREE),
        };
        self.kernel().parameters.iter().map(argument).collect()
    }

    fn variant(&self) -> Variant {
        let mut starts = (1..).map(|index| index * BUFFER_BYTES);
        let arguments = self.arguments(|| starts.next().unwrap());
        Variant::new(Tier::Vector, &Footprint::of(&self.module, self.kernel()).unwrap(), &self.range, &arguments)
    }

    /// The sandbox has one dimension, so ids and sizes are worked out from that.
    fn fold_dimensions(&self, function: &mut Function) {
        rewrite(function, |builder, instruction| {
            let Op::WorkItem(query, dimension) = *builder.function.op(instruction) else { return Rewrite::Keep };
            let (before, rest) = self.range.local_size.split_at(dimension.into());
            Rewrite::Replace(match query {
                Query::LocalSize | Query::EnqueuedLocalSize | Query::GlobalSize => builder.constant(Type::I64, rest[0]),
                Query::LocalId | Query::GlobalId => {
                    let linear = builder.emit(Op::WorkItem(query, 0), &[], Type::I64);
                    let row = builder.binary_with(BinaryOp::UDiv, linear, before.iter().product::<u64>() as i64);
                    builder.binary_with(BinaryOp::URem, row, rest[0] as i64)
                }
                _ => return Rewrite::Keep,
            })
        });
    }

    /// The buffers after a work-group has run `function`: the kernel in another form, or its work-group function.
    fn interpret(&self, mut function: Function, runs_whole_groups: bool) -> Vec<Vec<u8>> {
        let mut module = self.module.clone();
        function.name = "tested".into();
        self.fold_dimensions(&mut function);
        module.functions.push(function);
        let contents = Vec::from_iter((0..BUFFER_BYTES as u32 / 4).flat_map(|index| (index * 7 % 13).to_le_bytes()));
        let (mut sandbox, mut buffers) = (Sandbox::new(&module), Vec::new());
        let arguments = self.arguments(|| {
            buffers.push(sandbox.allocate(&contents));
            buffers[buffers.len() - 1] as usize
        });
        let local = sandbox.allocate(&contents.repeat(arguments.len() + 1));
        let launch = Launch::new(&self.range, &arguments);
        if runs_whole_groups {
            let words = sandbox.allocate(&Vec::from_iter(launch.words().iter().flat_map(|word| word.to_le_bytes())));
            let private = sandbox.allocate(&contents.repeat(1 + SumTable::BYTES.div_ceil(BUFFER_BYTES)));
            sandbox.call("tested", &[words, local, private, 0, 0, 1]);
        } else {
            let lane = |(kind, word): (ParameterKind, usize)| match kind {
                ParameterKind::Pointer(Space::Local) => local + launch.words()[word],
                _ => launch.words()[word],
            };
            let lanes = Vec::from_iter(Launch::argument_words(self.kernel()).map(lane));
            sandbox.run_group("tested", &lanes, self.range.group(0).work_items() as usize);
        }
        let results = Vec::from_iter(buffers.iter().map(|&buffer| sandbox.bytes(buffer, BUFFER_BYTES).to_vec()));
        assert!(results.iter().any(|result| *result != contents), "the kernel leaves no result to compare");
        results
    }

    /// What the pass leaves, as text, and the results of the kernel after it.
    fn apply(&self, name: &str, is_to_change: bool) -> (String, Option<Vec<Vec<u8>>>) {
        let (variant, cpu) = (self.variant(), Cpu::host().capped(CpuLevel::Baseline));
        let job = Job::new(&self.module, self.kernel(), &variant, cpu, self.plan).unwrap();
        let Some(pass) = passes().find(|pass| pass.name == name) else {
            let (left, mut work_group) = (RefCell::new(Vec::new()), None);
            let observer =
                |step, _, function: &Function| left.borrow_mut().extend((step == name).then(|| function.to_string()));
            let lowered = job.run(Some(&observer), |function, _| work_group = Some(function.clone())).unwrap();
            let mut left = left.into_inner();
            assert!(!left.is_empty(), "the pipeline did not run `{name}`");
            left.dedup();
            left.extend(self.plan.is_none().then(|| format!("// chosen: {}", lowered.schedule.choice.plan)));
            let is_alone = lowered.functions.len() == 1;
            let text = left.join("\n").replace(&format!("{:p}", lowered.table.as_ptr()), "table");
            return (text, is_alone.then(|| self.interpret(work_group.unwrap(), true)));
        };

        let pointees = Pointee::of(self.kernel(), &variant);
        let after = |passes: &[Pass]| {
            let mut function = self.module.functions[self.kernel().function].clone();
            job.runner(None).with_pointees(Some(&pointees)).run(&mut function, passes).unwrap();
            function
        };
        let is_cleanup = ["simplify", "dead", "reducible"].contains(&name);
        let (with, without) =
            if is_cleanup { (after(&[pass]), after(&[])) } else { (after(&[pass, SIMPLIFY]), after(&[SIMPLIFY])) };
        let [text, unchanged] = [&with, &without].map(numbered_afresh);
        assert_eq!(text != unchanged, is_to_change, "whether `{name}` changed the kernel, to:\n{text}");
        (text, Some(self.interpret(with, false)))
    }
}

/// Text that does not depend on how many values earlier passes have made and dropped.
fn numbered_afresh(function: &Function) -> String {
    let mut function = function.clone();
    compact(&mut function);
    function.to_string()
}

fn name_of(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

#[test]
fn each_file_gives_its_snapshot_and_keeps_its_results() {
    insta::glob!("../tests/passes", "*/*.ir", |path| {
        let (case, folder) = (Case::read(path), path.parent().unwrap());
        let (text, results) = case.apply(name_of(folder), !name_of(path).starts_with("leaves_"));
        let expected = case.interpret(case.module.functions[case.kernel().function].clone(), false);
        assert!(
            results.is_none_or(|it| it == expected),
            "{} gives other results after the pass:\n{text}",
            path.display()
        );
        insta::with_settings!({ snapshot_path => folder, snapshot_suffix => "", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name_of(path), text);
        });
    });
}

#[test]
fn each_pass_has_files() {
    let folders = fs::read_dir("tests/passes").unwrap().map(|entry| name_of(&entry.unwrap().path()).to_owned());
    let names = passes().map(|pass| pass.name).chain(STEPS).map(str::to_owned);
    assert_eq!(BTreeSet::from_iter(folders), BTreeSet::from_iter(names));
}

/// A pass that is dropped from the pipeline still passes its own files.
#[test]
fn the_pipeline_runs_its_passes_in_order() {
    let (case, order) =
        (Case::read(Path::new("tests/passes/barriers/loop_with_a_barrier.ir")), RefCell::new(Vec::new()));
    let variant = case.variant();
    let job =
        Job::new(&case.module, case.kernel(), &variant, Cpu::host().capped(CpuLevel::Baseline), case.plan).unwrap();
    job.run(Some(&|name, _, _| order.borrow_mut().push(name)), |_, _| {}).unwrap();
    let order = order.into_inner();
    assert_eq!(Vec::from_iter(passes().map(|pass| pass.name).filter(|name| !order.contains(name))), [""; 0]);
    insta::with_settings!({ snapshot_path => "../tests", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("pipeline", order.join("\n"));
    });
}
