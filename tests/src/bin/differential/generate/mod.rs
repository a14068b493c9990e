//! Seeded random programs: kernels, and scalar functions that are also C.
//!
//! Why a kernel's results are determined:
//! - Expressions have no effects, each variable is initialised, each index is in range and each loop is bounded.
//! - A work-item writes only its own cells of a buffer, apart from commutative atomics whose results it ignores.
//! - It reads others' cells only between a pair of barriers, where nothing shared is written and nothing jumps out.
//!   Pairs keep a group in step even when its work-items reach different ones, as they do in a few kernels.
//! - Work-group functions are reached by the whole group, and sub-group functions only where [`collective`] says.
//! - The bits of a NaN are never looked at.
//! - What it reads from the locks and flags of [`cooperation`] is logged, and counts as an input.
//!
//! Each seed draws a few types and features, so that programs are small and unlike one another.

mod collective;
mod control;
mod cooperation;
mod expression;
mod function;
mod memory;
mod random;
mod rows;
mod statement;

use collective::SubGroups;
use cooperation::Cooperation;
use function::Helper;
use memory::Memory;
use random::Random;
use rows::Rows;

use crate::case::{Argument, Case, Launch};
use crate::types::{Kind, Type};

/// One kernel in this many has locks and flags. The number shares no factor with that of the levels of processor.
const COOPERATIVE_PERIOD: u64 = 5;

/// A kernel named `run`, and its launch.
pub fn kernel(seed: u64) -> Case {
    let mut generator = Generator::new(seed, Dialect::OpenCl);
    let launch = generator.launch();
    let memory = Memory::new(&mut generator, &launch);
    let (mut macros, mut arguments) = (memory.macros(), memory.arguments(&mut generator.random));
    generator.memory = Some(memory);
    let work_items = launch.global.iter().product();
    if generator.features.cooperation {
        let cooperation = Cooperation::draw(&mut generator);
        macros += &cooperation.definitions(work_items);
        generator.cooperation = Some(cooperation);
    }
    let draft = [macros, generator.record(), generator.helpers(), generator.kernel()].concat();
    let options = if generator.features.modern { "-cl-std=CL3.0" } else { "" };
    let log = generator.cooperation.map(|cooperation| cooperation.finish(&mut arguments, work_items));
    Case { draft, options: options.into(), launch, arguments, log }
}

/// How many times a scalar function is called.
pub const CALLS: usize = 8;

/// `uint function_SEED(ulong, ulong)` and what it needs, all named after the seed so that many fit in one C file.
/// A kernel named `run` calls it on each pair of numbers in its second argument.
pub fn scalar_function(seed: u64) -> Case {
    let mut generator = Generator::new(seed, Dialect::C);
    let kernel = format!(
        "#ifdef __OPENCL_VERSION__\nkernel void run(global uint *out, global const ulong *in) {{\n\
         size_t i = get_global_id(0);\nout[i] = function_{seed}(in[2 * i], in[2 * i + 1]);\n}}\n#endif\n"
    );
    let contraction = "#pragma OPENCL FP_CONTRACT OFF\n".into();
    let draft = [contraction, generator.record(), generator.helpers(), generator.scalar_function(), kernel].concat();
    let inputs = (0..2 * CALLS).flat_map(|_| generator.random.integer().to_le_bytes()).collect();
    let arguments = vec![Argument::Output("out".into(), Type::UINT, CALLS), Argument::Input(inputs)];
    let launch = Launch { offset: vec![0], global: vec![CALLS], local: vec![1] };
    Case { draft, options: String::new(), launch, arguments, log: None }
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    OpenCl,
    /// What OpenCL C shares with C, and with nothing that C leaves undefined but signed overflow.
    C,
}

#[derive(Clone, Copy)]
struct Features {
    arrays: bool,
    records: bool,
    pointers: bool,
    gotos: bool,
    atomics: bool,
    /// Its only atomics are additions whose results it ignores.
    only_counts: bool,
    barriers: bool,
    divergent_barriers: bool,
    library: bool,
    cooperation: bool,
    /// OpenCL C 3.0, with its generic pointers and work-groups of unequal sizes.
    modern: bool,
    work_group_functions: bool,
    sub_groups: Option<SubGroups>,
    /// It knows only a flat id, which it cuts into rows of this length.
    rows: Option<Rows>,
}

/// Something that can be read: a variable, a member, what a pointer points to, or an array of such.
#[derive(Clone)]
struct Variable {
    text: String,
    ty: Type,
    length: Option<usize>,
    /// Whether all the work-items of a group have the same value.
    uniform: bool,
    writable: bool,
}

impl Variable {
    fn new(text: impl Into<String>, ty: Type) -> Self {
        Self { text: text.into(), ty, length: None, uniform: false, writable: true }
    }

    fn read_only(text: impl Into<String>, ty: Type, uniform: bool) -> Self {
        Self { uniform, writable: false, ..Self::new(text, ty) }
    }
}

/// A statement that leaves the current one.
#[derive(Clone)]
struct Jump {
    text: String,
    /// Whether the whole group must take it, or none of it.
    together: bool,
}

/// What is true, and what can be named, at a point of the program.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    records: Vec<String>,
    pointers: Vec<(String, Type)>,
    /// Loop counters that stay within 0 to 7, and whether each is uniform.
    counters: Vec<(String, bool)>,
    jumps: Vec<Jump>,
    /// Whether the kernel's buffers can be named.
    has_memory: bool,
    is_in_kernel: bool,
    /// Whether the work-items of a group get here all together.
    convergent: bool,
    may_wait: bool,
    /// Whether it is open which lanes of a sub-group get here together.
    scattered: bool,
    /// Whether this is between a pair of barriers.
    reading: bool,
    /// Whether expressions must be uniform.
    uniform: bool,
    loops: usize,
    depth: usize,
}

struct Generator {
    seed: u64,
    random: Random,
    dialect: Dialect,
    features: Features,
    palette: Vec<Type>,
    memory: Option<Memory>,
    cooperation: Option<Cooperation>,
    /// The members of the program's one structure, each spelt as it follows a variable.
    members: Vec<Variable>,
    helpers: Vec<Helper>,
    scope: Scope,
    names: usize,
    /// How many more statements the current function gets.
    budget: usize,
}

/// One way to write something, with its weight. It declines where it does not apply.
type Rule<Input> = (usize, fn(&mut Generator, Input) -> Option<String>);

impl Generator {
    fn new(seed: u64, dialect: Dialect) -> Self {
        let mut random = Random(Random(seed).bits());
        let is_kernel = dialect == Dialect::OpenCl;
        let cooperation = is_kernel && seed % COOPERATIVE_PERIOD == COOPERATIVE_PERIOD - 1;
        let rows = (is_kernel && !cooperation && random.percent(12)).then(|| Rows::draw(&mut random));
        let has_groups = is_kernel && rows.is_none();
        let modern = has_groups && random.percent(45);
        // A lock would hang a sub-group, and work-group functions rule out early returns.
        let has_collectives = modern && !cooperation;
        let sub_groups = (has_collectives && random.percent(65)).then(|| SubGroups::draw(&mut random));
        let work_group_functions = has_collectives && random.percent(30);
        let features = Features {
            modern,
            cooperation,
            work_group_functions,
            sub_groups,
            rows,
            arrays: random.percent(45),
            records: random.percent(30),
            pointers: random.percent(30),
            gotos: random.percent(25) && sub_groups.is_none(),
            atomics: has_groups && random.percent(25),
            only_counts: random.percent(40),
            barriers: has_groups && random.percent(if cooperation { 70 } else { 45 }) || work_group_functions,
            divergent_barriers: random.percent(15) && sub_groups.is_none() && !work_group_functions,
            library: is_kernel && random.percent(5),
        };
        let has_vectors = is_kernel && random.percent(30);
        let mut palette = vec![Type::INT];
        for _ in 0..=random.below(if is_kernel { 3 } else { 6 }) {
            let ty = match random.pick(&[Kind::Signed, Kind::Unsigned, Kind::Float]) {
                Kind::Float if is_kernel && random.percent(8) => Type::scalar(Kind::Float, 16),
                Kind::Float => random.pick(&[Type::FLOAT, Type::FLOAT, Type::DOUBLE]),
                kind => Type::scalar(kind, random.pick(&[8, 16, 32, 64])),
            };
            palette.push(ty);
            if has_vectors && random.percent(60) {
                palette.push(ty.with_lanes(random.pick(&[2, 2, 3, 3, 4, 4, 4, 8, 16])));
            }
        }
        let (members, helpers, scope) = Default::default();
        Self {
            seed,
            random,
            dialect,
            features,
            palette,
            memory: None,
            cooperation: None,
            members,
            helpers,
            scope,
            names: 0,
            budget: 0,
        }
    }

    fn launch(&mut self) -> Launch {
        let random = &mut self.random;
        if let Some(rows) = self.features.rows {
            return rows.launch(random);
        }
        let local = match random.below(4) {
            0 | 1 => vec![random.pick(&[1, 2, 3, 5, 7, 8, 13, 16, 17, 27, 30, 32, 33, 64, 67])],
            2 => vec![random.pick(&[1, 2, 3, 4, 8, 9, 16, 19]), 1 + random.below(3)],
            _ => vec![random.pick(&[1, 2, 4, 5, 8]), 1 + random.below(3), 1 + random.below(2)],
        };
        let mut global = local.clone();
        while global.iter().product::<usize>() <= 64 && random.percent(70) {
            global[random.below(local.len())] *= 2 + random.below(2);
        }
        // What work-items exchange is laid out for whole groups.
        if self.features.modern && !self.features.barriers && random.percent(50) {
            global.iter_mut().zip(&local).for_each(|(global, &local)| *global -= random.below(local));
        }
        let has_offset = random.percent(30);
        Launch { offset: local.iter().map(|_| if has_offset { random.below(40) } else { 0 }).collect(), global, local }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// What is declared or assumed within is forgotten afterwards.
    fn nested<T>(&mut self, within: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = within(self);
        self.scope = outer;
        result
    }

    fn uniform_if<T>(&mut self, uniform: bool, within: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.uniform;
        self.scope.uniform |= uniform;
        let result = within(self);
        self.scope.uniform = outer;
        result
    }

    /// Draws rules until one applies.
    fn apply<Input: Copy>(&mut self, rules: &[Rule<Input>], input: Input) -> String {
        loop {
            let mut ticket = self.random.below(rules.iter().map(|(weight, _)| weight).sum());
            let drawn =
                rules.iter().find(|(weight, _)| ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none());
            if let Some(text) = drawn.and_then(|(_, rule)| rule(self, input)) {
                return text;
            }
        }
    }

    fn any_type(&mut self) -> Type {
        self.random.pick(&self.palette)
    }

    fn scalar_type(&mut self) -> Type {
        self.any_type().lane()
    }

    fn integer_type(&mut self) -> Type {
        self.random.find(&self.palette, |ty| !ty.is_float()).unwrap_or(Type::INT).lane()
    }
}
