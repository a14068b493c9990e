//! A kernel's buffers and work-item ids, and the statements that share memory: atomics and barriers.

use super::random::Random;
use super::{Dialect, Generator, Kind, Type};
use crate::case::{Argument, Launch};
use crate::draft::{removable, replaceable, sealed};

/// The size of each input, which has room for every index that [`Generator::input_index`] makes.
const INPUT_BYTES: usize = 1 << 15;
/// How many elements of `cells` each work-item owns.
const OWN_CELLS: usize = 3;
/// The operation on each group of four counters.
const ATOMICS: [&str; 6] = ["add", "max", "min", "or", "xor", "and"];

/// Which of `cells` a work-item owns.
#[derive(Clone, Copy)]
enum Layout {
    Planes,
    Interleaved,
    Reversed,
    Scattered,
}

#[derive(Clone)]
pub(super) struct Memory {
    launch: Launch,
    cell: Type,
    layout: Layout,
    /// The type of indices into `cells` and `shared`.
    index: &'static str,
    /// The type of `shared`, in local memory, of which each work-item owns one element.
    shared: Type,
    shared_is_argument: bool,
    counter: Type,
    /// The argument `first`, if it is not just any number.
    first: Option<i32>,
}

impl Memory {
    pub(super) fn new(generator: &mut Generator, launch: &Launch) -> Self {
        let rows = generator.features.rows;
        let (cell, shared, random) = (generator.any_type(), generator.any_type(), &mut generator.random);
        Self {
            launch: launch.clone(),
            // A store may write a fourth lane with anything.
            cell: if cell.lanes == 3 { cell.with_lanes(4) } else { cell },
            layout: random.pick(&[
                Layout::Planes,
                Layout::Planes,
                Layout::Interleaved,
                Layout::Reversed,
                Layout::Scattered,
            ]),
            index: random.pick(&["int", "uint", "size_t"]),
            shared,
            shared_is_argument: random.percent(40) && rows.is_none(),
            first: rows.filter(|rows| rows.is_argument).map(|rows| rows.length as i32),
            counter: Type::scalar(random.pick(&[Kind::Signed, Kind::Unsigned]), random.pick(&[32, 32, 64])),
        }
    }

    fn work_items(&self) -> usize {
        self.launch.global.iter().product()
    }

    fn group_size(&self) -> usize {
        self.launch.local.iter().product()
    }

    fn buffers(&self) -> String {
        let Self { cell, counter, .. } = self;
        format!("global {cell} *cells, global {counter} *counters, global const uchar *bytes, constant float *reals")
    }

    pub(super) fn macros(&self) -> String {
        let linear = |id: &dyn Fn(usize) -> String, size: &str| {
            let terms = (0..self.launch.local.len()).rev().map(|dimension| (id(dimension), dimension));
            let sum =
                terms.reduce(|(outer, _), (id, dimension)| (format!("{id} + {size}({dimension}) * ({outer})"), 0));
            format!("(({})({}))", self.index, sum.unwrap_or_default().0)
        };
        let global_id = |dimension| match self.launch.offset[dimension] {
            0 => format!("get_global_id({dimension})"),
            _ => format!("get_global_id({dimension}) - get_global_offset({dimension})"),
        };
        let macros = [
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable".into(),
            format!("#define ID {}", linear(&global_id, "get_global_size")),
            format!("#define LOCAL_ID {}", linear(&|dimension| format!("get_local_id({dimension})"), "get_local_size")),
            format!("#define MEMORY_PARAMETERS {}, local {} *shared", self.buffers(), self.shared),
            "#define MEMORY_ARGUMENTS cells, counters, bytes, reals, shared".into(),
        ];
        macros.iter().map(|line| sealed(line)).collect()
    }

    pub(super) fn arguments(&self, random: &mut Random) -> Vec<Argument> {
        let bytes =
            (0..INPUT_BYTES / 8).flat_map(|_| (random.bits() & random.pick(&[!0, 0x7_0000_0007])).to_le_bytes());
        let bytes = bytes.collect();
        let real = |_| if random.percent(2) { random.pick(&[f32::NAN, f32::INFINITY]) } else { random.real() as f32 };
        let reals = (0..INPUT_BYTES / 4).map(real).flat_map(f32::to_le_bytes).collect();
        let mut arguments = vec![
            Argument::Output("out".into(), Type::UINT, self.work_items()),
            Argument::Output("cells".into(), self.cell.lane(), self.cell.lanes * OWN_CELLS * self.work_items()),
            Argument::Output("counters".into(), self.counter, 4 * ATOMICS.len()),
            Argument::Input(bytes),
            Argument::Input(reals),
            Argument::Int(self.first.unwrap_or(random.integer() as i32)),
            Argument::Float(random.real() as f32),
        ];
        arguments.extend(self.shared_is_argument.then_some(Argument::Local(self.shared.bytes() * self.group_size())));
        arguments
    }

    /// One of a work-item's cells.
    fn cell(&self, id: &str, which: &str) -> String {
        let count = self.work_items();
        match self.layout {
            Layout::Planes => format!("cells[{id} + {which} * {count}]"),
            Layout::Interleaved => format!("cells[{id} * {OWN_CELLS} + {which}]"),
            Layout::Reversed => format!("cells[{} - {id} + {which} * {count}]", count - 1),
            // The factor is a prime above any count.
            Layout::Scattered => format!("cells[{id} * 257 % {count} + {which} * {count}]"),
        }
    }
}

impl Generator {
    pub(super) fn memory(&self) -> Option<Memory> {
        self.memory.clone().filter(|_| self.scope.has_memory)
    }

    /// The kernel's parameters, and what gives `shared` its first contents.
    pub(super) fn kernel_start(&mut self) -> (String, String) {
        let memory = self.memory().expect("a kernel has memory");
        let (shared, size) = (memory.shared, memory.group_size());
        let parameters = format!("global uint *out, {}, int first, float second", memory.buffers());
        let (parameters, declaration) = match memory.shared_is_argument {
            true => (format!("{parameters}, local {shared} *shared"), String::new()),
            false => (parameters, format!("local {shared} shared[{size}];\n")),
        };
        let start = if self.features.barriers {
            format!("shared[LOCAL_ID] = ({shared})(({})ID);\n", shared.lane())
        } else {
            String::new()
        };
        (parameters, declaration + &start)
    }

    /// An id below 256, as one of the types that programs index with.
    pub(super) fn id(&mut self) -> String {
        let cast = self.random.pick(&["(int)", "(int)", "(uint)", ""]);
        if let Some(rows) = self.features.rows {
            return rows.part(&mut self.random, cast, self.scope.is_in_kernel);
        }
        let dimension = self.random.pick(&[0, 0, 0, 0, 1, 2]);
        match self.random.below(5) {
            0 => self.random.pick(&["ID", "LOCAL_ID"]).into(),
            1 => format!("{cast}get_local_id({dimension})"),
            _ => format!("{cast}get_global_id({dimension})"),
        }
    }

    pub(super) fn work_item(&mut self, ty: Type) -> Option<String> {
        (self.dialect == Dialect::OpenCl).then(|| {
            let queries = ["group_id", "group_id", "local_size", "global_size", "num_groups", "global_offset"];
            let query = match self.scope.uniform || self.random.percent(20) {
                true if self.features.rows.is_some() => self.random.below(9).to_string(),
                true => format!("get_{}({})", self.random.pick(&queries), self.random.pick(&[0, 0, 1, 2])),
                false => self.id(),
            };
            let lane = format!("({}){query}", ty.lane());
            if ty.is_vector() { format!("({ty})({lane})") } else { lane }
        })
    }

    /// An index below a limit of at least 256.
    fn input_index(&mut self, limit: usize) -> String {
        if self.scope.uniform {
            return self.index(limit);
        }
        let (id, stride) = (self.id(), self.random.pick(&[2, 3, 4, 5, 8]));
        let counter = self.random.find(&self.scope.counters, |_| true).map_or("1".into(), |(name, _)| name);
        let text = match self.random.below(if limit < 4096 { 8 } else { 13 }) {
            0 => id,
            1 => format!("255 - {id}"),
            2 => format!("(uchar)({id} + {})", 255 - self.random.below(40)),
            3 => format!("clamp((int){id} - {stride}, 0, 20)"),
            4 => self.index(limit),
            5 => {
                let entries = self.random.pick(&[5, 16, 32, 48, 128, 256]);
                self.index(entries)
            }
            6 => format!("{id} / {stride} + {}", self.random.below(100)),
            7 => format!("(int)(255 - {id} * 0.{stride}f)"),
            8 => format!("{id} * {stride} + {}", self.random.below(stride)),
            9 => format!("{id} + {counter} * 64"),
            10 => format!("{id} * 8 + {counter}"),
            11 => format!("((uint){id} + {}u) % 1024", u32::MAX - self.random.below(20) as u32),
            _ => format!("{id} + {}", self.uniform_if(true, |this| this.index(64))),
        };
        replaceable("0", &format!("({text})"))
    }

    pub(super) fn load(&mut self, ty: Type) -> Option<String> {
        let memory = self.memory()?;
        let (text, from) = match self.random.below(5) {
            0 if !self.scope.uniform && memory.cell.lanes == ty.lanes => {
                (memory.cell("ID", &self.index(OWN_CELLS)), memory.cell)
            }
            1..=3 if self.features.barriers && memory.shared.lanes == ty.lanes && self.scope.reading => {
                (self.shared_read(&memory), memory.shared)
            }
            _ => self.input(ty),
        };
        Some(self.convert(text, from, ty))
    }

    fn input(&mut self, ty: Type) -> (String, Type) {
        let (from, pointer) = match ty.kind {
            Kind::Float => (Type::FLOAT.with_lanes(ty.lanes), "reals".into()),
            _ => (ty, format!("((global const {} *)bytes)", ty.lane())),
        };
        let limit = INPUT_BYTES / from.bytes();
        let text = if ty.is_vector() {
            format!("vload{}({}, {pointer})", ty.lanes, self.input_index(limit))
        } else if self.random.percent(20) {
            // Only the guard keeps this index in range.
            let (ty, name) = (self.random.pick(&["int", "uint", "long"]), self.name("index"));
            let (any, offset) = (self.expression(Type::INT, 0), self.random.below(3));
            let guarded = format!("{name} >= 0 && {name} < {limit} ? {pointer}[{name}] : 0");
            format!("({from})({{ {ty} {name} = ({ty}){any} * 0x40001 - {offset}; {guarded}; }})")
        } else {
            format!("{pointer}[{}]", self.input_index(limit))
        };
        (text, from)
    }

    fn shared_read(&mut self, memory: &Memory) -> String {
        let size = memory.group_size();
        let index = match self.random.below(4) {
            0 if !self.scope.uniform => format!("(LOCAL_ID + 1) % {size}"),
            1 if !self.scope.uniform => format!("{} - LOCAL_ID", size - 1),
            _ => self.index(size),
        };
        format!("shared[{index}]")
    }

    pub(super) fn store(&mut self, (): ()) -> Option<String> {
        let memory = self.memory().filter(|_| !self.scope.reading)?;
        let text = if self.features.barriers && self.random.percent(30) {
            self.update("shared[LOCAL_ID]".into(), memory.shared)
        } else {
            let target = memory.cell("ID", &self.index(OWN_CELLS));
            self.update(target, memory.cell)
        };
        Some(removable(&format!("{text};")))
    }

    pub(super) fn atomic(&mut self, (): ()) -> Option<String> {
        let memory = self.memory().filter(|_| self.features.atomics)?;
        let prefix = |ty: Type| if ty.bits == 64 { "atom" } else { "atomic" };
        if self.features.only_counts {
            let (name, index) = (self.random.pick(&["add", "sub"]), self.index(16));
            let call = format!("{}_{name}", prefix(memory.counter));
            return Some(removable(&format!("{call}(&counters[{index}], {});", self.value(memory.counter))));
        }
        let (operation, cell) = (self.random.below(ATOMICS.len()), memory.cell);
        if !cell.is_float() && !cell.is_vector() && cell.bits >= 32 && !self.scope.reading && self.random.percent(40) {
            let (name, own) = (self.random.pick(&["add", "sub", "xchg", "min", "cmpxchg"]), memory.cell("ID", "0"));
            let expected = if name == "cmpxchg" { format!("{}, ", self.value(cell)) } else { String::new() };
            return Some(removable(&format!(
                "hash ^= {}_{name}(&{own}, {expected}{});",
                prefix(cell),
                self.value(cell)
            )));
        }
        let (index, value) = (self.index(4), self.value(memory.counter));
        let call = format!("{}_{}", prefix(memory.counter), ATOMICS[operation]);
        Some(removable(&format!("{call}(&counters[{} + {index}], {value});", 4 * operation)))
    }

    /// An update through a pointer that may be into several address spaces, and a question about which.
    pub(super) fn generic_access(&mut self, (): ()) -> Option<String> {
        let memory = self.memory().filter(|_| self.features.modern && !self.scope.reading)?;
        let (name, ty, cell) = (self.name("g"), memory.cell, format!("&{}", memory.cell("ID", "0")));
        let shared = (self.features.barriers && memory.shared == ty).then(|| "&shared[LOCAL_ID]".into());
        let targets = Vec::from_iter([Some(cell), shared, self.address(ty)].into_iter().flatten());
        let [first, second] = [(); 2].map(|()| self.random.pick(&targets));
        let (condition, update) = (self.condition(0), self.update(format!("(*{name})"), ty));
        let question = self.random.pick(&["to_global", "to_local", "to_private", "", ""]);
        Some(sealed(&format!(
            "{ty} *{name} = {condition} ? ({ty} *){first} : {second};
{update};
hash += {question}({name}) != NULL;"
        )))
    }

    /// Reads what the next lane has left in local memory.
    pub(super) fn sub_group_exchange(&mut self, (): ()) -> Option<String> {
        let memory = self.memory().filter(|_| self.may_wait() && self.features.sub_groups.is_some())?;
        let write = self.update("shared[LOCAL_ID]".into(), memory.shared);
        let next =
            "shared[LOCAL_ID - get_sub_group_local_id() + (get_sub_group_local_id() + 1) % get_sub_group_size()]";
        let (barrier, read) = ("sub_group_barrier(CLK_LOCAL_MEM_FENCE);", self.observe(next, memory.shared));
        Some(sealed(&format!(
            "{write};
{barrier}
{read}{barrier}"
        )))
    }

    pub(super) fn may_wait(&self) -> bool {
        self.scope.may_wait && (self.scope.convergent || self.features.divergent_barriers)
    }

    /// A pair of barriers, between which others' elements are read.
    pub(super) fn exchange(&mut self, (): ()) -> Option<String> {
        let memory = self.memory().filter(|_| self.may_wait())?;
        let write = removable(&format!("{};", self.update("shared[LOCAL_ID]".into(), memory.shared)));
        let reads = self.nested(|this| {
            (this.scope.reading, this.scope.may_wait) = (true, false);
            this.scope.jumps.clear();
            let shared = this.shared_read(&memory);
            let mut reads = this.observe(&shared, memory.shared);
            if this.random.percent(30) {
                let first_in_row = memory.cell(&format!("({})(ID - get_local_id(0))", memory.index), "0");
                reads += &this.observe(&first_in_row, memory.cell);
            }
            if this.random.percent(40) { reads + &this.statements() } else { reads }
        });
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
        Some(sealed(&format!("{write}{barrier}\n{reads}{barrier}")))
    }

    /// An odd number of barriers, which only a group that is always in step can afford.
    pub(super) fn lone_barrier(&mut self, (): ()) -> Option<String> {
        let memory = self.memory().filter(|_| self.may_wait() && !self.features.divergent_barriers)?;
        let (barrier, size) = ("barrier(CLK_LOCAL_MEM_FENCE);", memory.group_size());
        Some(sealed(&match self.random.percent(30) && self.scope.loops < 2 {
            true => format!(
                "for (uint step = {}; step > 0; step /= 2) {{\n{barrier}\n\
                 if (LOCAL_ID < step && LOCAL_ID + step < {size}) shared[LOCAL_ID] += shared[LOCAL_ID + step];\n}}\n{barrier}",
                size.next_power_of_two() / 2
            ),
            false => barrier.into(),
        }))
    }
}
