//! Locks, flags and counters that a kernel's work-items update and read with plain loads of one address.
//!
//! What such a load gives depends on the order of the work-items, so each is logged through the macro `SEEN`, and
//! [`crate::replay`] judges the kernel by that log. The value is then a variable like any other.

use super::{Generator, Type, Variable};
use crate::case::{Argument, Log, Reading};
use crate::draft::{removable, sealed};
use crate::replay::{MAX_SITES, TRIPS};

/// `flag` has a flag and a counter, which are read with no lock. `tally` has a lock and the counter that it guards.
const OBJECTS: [&str; 2] = ["flag", "tally"];

#[derive(Clone)]
pub(super) struct Cooperation {
    is_local: bool,
    /// A lock makes the whole kernel run one work-item at a time, so many kernels must do without.
    has_locks: bool,
    sites: Vec<Reading>,
}

impl Cooperation {
    pub fn draw(generator: &mut Generator) -> Self {
        let is_local = generator.features.barriers && generator.random.percent(50);
        Self { is_local, has_locks: generator.random.percent(40), sites: Vec::new() }
    }

    fn space(&self) -> &'static str {
        if self.is_local { "local" } else { "global" }
    }

    pub fn definitions(&self, work_items: usize) -> String {
        let space = self.space();
        format!(
            "#define AT(slot) [(slot) * {work_items} + ID]
#ifdef REPLAY
#define SEEN(slot, value) ((void)(value), (seen AT(slot) = given AT(slot)) - 1)
#else
#define SEEN(slot, value) ((seen AT(slot) = (value) + 1) - 1)
#endif
__attribute__((noinline)) int peek({space} const int *word) {{ return *word; }}
static void poke({space} int *word, int value) {{ *word = value; }}
"
        )
    }

    /// What follows the kernel's other parameters, and what precedes its statements.
    pub fn kernel_start(&self) -> (String, String) {
        let (mut parameters, mut start) = (", global int *seen, global const int *given".to_owned(), String::new());
        for name in OBJECTS {
            if self.is_local {
                // No launch has so large an offset, which the compiler cannot know.
                start += &format!(
                    "local int {name}[2];\nlocal const int *{name}_alias = {name} + get_global_offset(0) / 64;\n\
                     if (LOCAL_ID == 0) {name}[0] = {name}[1] = 0;\n"
                );
            } else {
                parameters += &format!(", global int *{name}, global const int *{name}_alias");
            }
        }
        (parameters, start + if self.is_local { "barrier(CLK_LOCAL_MEM_FENCE);\n" } else { "" })
    }

    /// Adds the arguments for those parameters.
    pub fn finish(self, arguments: &mut Vec<Argument>, work_items: usize) -> Log {
        let (argument, words) = (arguments.len(), MAX_SITES * TRIPS * work_items);
        arguments.extend([Argument::Output("seen".into(), Type::INT, words), Argument::Input(vec![0; 4])]);
        for name in OBJECTS.into_iter().filter(|_| !self.is_local) {
            arguments.extend([Argument::Output(name.into(), Type::INT, 2), Argument::Alias(arguments.len())]);
        }
        Log { argument, sites: self.sites, is_local: self.is_local }
    }
}

impl Generator {
    /// Only the kernel's own body can name the objects.
    fn cooperation(&self) -> Option<&Cooperation> {
        self.cooperation.as_ref().filter(|_| self.scope.is_in_kernel)
    }

    /// Where the next reading is logged. No work-item comes to a slot twice.
    fn slot(&mut self, reading: Reading) -> Option<String> {
        let site = Some(self.cooperation()?.sites.len()).filter(|&site| site < MAX_SITES)?;
        let trip = match (self.scope.loops, &self.scope.counters[..]) {
            (0, _) => "0",
            (1, [(counter, _)]) => counter,
            _ => return None,
        };
        self.cooperation.as_mut()?.sites.push(reading);
        Some(format!("{} + {trip}", site * TRIPS))
    }

    fn plain_load(&mut self, object: &str, word: usize) -> String {
        let object = format!("{object}{}", self.random.pick(&["", "", "_alias"]));
        if self.random.percent(30) { format!("peek({object} + {word})") } else { format!("{object}[{word}]") }
    }

    /// Raises the flag or adds to its counter, if a condition holds.
    fn signal(&mut self, word: usize, condition: &str) -> String {
        let updates = [
            &["atomic_xchg(flag, 1)", "atomic_or(flag, 1)", "*flag = 1", "poke(flag, 1)"][..],
            &["atomic_inc(flag + 1)", "atomic_add(flag + 1, 3)"],
        ];
        sealed(&format!("if ({condition}) {};", self.random.pick(updates[word])))
    }

    /// The loop that the compiler keeps a group in step through, by adding a barrier.
    fn grid_stride_loop(&mut self, word: usize) -> String {
        let (i, ty) = (self.name("i"), self.random.pick(&["int", "uint", "size_t"]));
        let (step, bound) = match self.random.percent(50) {
            true => ("get_global_size(0)", format!("3 * ({ty})get_global_size(0) + {}", self.random.below(50))),
            false => ("512", (1000 + self.random.below(1000)).to_string()),
        };
        let is_found = format!("{i} % 16 == {}", self.random.below(16));
        let signal = self.signal(word, &is_found);
        sealed(&format!(
            "for ({ty} {i} = get_global_id(0); {i} < {bound}; {i} += {step}) {{\nhash = hash * 31 + {i};\n{signal}}}"
        ))
    }

    /// Lets a reading decide an early return, bound a loop or just be kept, and makes it a variable.
    fn act_on(&mut self, name: &str) -> String {
        let early_return = self.random.find(&self.scope.jumps, |jump| jump.text.contains("return") && !jump.together);
        self.scope.variables.push(Variable::read_only(name, Type::INT, false));
        match (self.random.below(4), early_return) {
            (0 | 1, Some(jump)) => {
                let condition = self.random.pick(&["", "", " % 3 == 1", " > 5"]);
                sealed(&format!("if ({name}{condition}) {{\n{}\n}}", jump.text))
            }
            (2, _) => {
                let barrier = if self.may_wait() && self.features.divergent_barriers { PAIR_OF_BARRIERS } else { "" };
                sealed(&format!(
                    "for (int trip = 0; trip < ({name} & 3); trip++) {{\nhash = hash * 5 + 1;\n{barrier}}}"
                ))
            }
            _ => String::new(),
        }
    }

    /// What makes the compiler keep a reading for later.
    fn wait_and_observe(&mut self, name: &str) -> String {
        let wait = if self.may_wait() && self.random.percent(60) { sealed(PAIR_OF_BARRIERS) } else { String::new() };
        wait + &removable(&format!("hash = hash * 7 + {name};"))
    }

    /// Reads the flag or its counter with no lock, and may then change it.
    pub(super) fn poll(&mut self, (): ()) -> Option<String> {
        let word = self.random.pick(&[0, 0, 1]);
        let slot = self.slot([Reading::Flag, Reading::Count][word])?;
        let (name, load) = (self.name("polled"), self.plain_load("flag", word));
        let reading = sealed(&format!("int {name} = SEEN({slot}, {load});"));
        let action = self.act_on(&name);
        let update = match self.random.below(4) {
            0 => self.grid_stride_loop(word),
            1 => {
                let condition = self.condition(0);
                self.signal(word, &condition)
            }
            _ => {
                let condition = format!("LOCAL_ID % {} == {}", self.random.pick(&[2, 5, 32]), self.random.below(2));
                self.signal(word, &condition)
            }
        };
        Some([reading, action, update, self.wait_and_observe(&name)].concat())
    }

    /// Takes the next number from the counter, under its lock.
    pub(super) fn take_ticket(&mut self, (): ()) -> Option<String> {
        let space = self.cooperation().filter(|cooperation| cooperation.has_locks)?.space();
        let slot = self.slot(Reading::Ticket)?;
        let fence = format!("mem_fence(CLK_{}_MEM_FENCE);\n", space.to_uppercase());
        let (is_taken, fence, release) = match self.random.below(3) {
            0 if self.features.modern => {
                let lock = format!("({space} atomic_int *)tally");
                let scope = if space == "local" { "memory_scope_work_group" } else { "memory_scope_device" };
                (
                    format!("atomic_exchange_explicit({lock}, 1, memory_order_acquire, {scope})"),
                    String::new(),
                    format!("atomic_store_explicit({lock}, 0, memory_order_release, {scope})"),
                )
            }
            1 => ("atomic_cmpxchg(tally, 0, 1)".into(), fence, "atomic_xchg(tally, 0)".into()),
            _ => ("atomic_xchg(tally, 1)".into(), fence, "atomic_xchg(tally, 0)".into()),
        };
        let (name, load) = (self.name("ticket"), self.plain_load("tally", 1));
        let store = self.random.pick(&["tally[1] = next + 1", "poke(tally + 1, next + 1)"]);
        let section = format!("{fence}int next = {load};\n{store};\n{name} = SEEN({slot}, next);\n{fence}{release};\n");
        let locked = match self.random.percent(60) {
            true => format!("while ({is_taken});\n{{\n{section}}}"),
            false => format!("for (bool done = false; !done;) if (!{is_taken}) {{\n{section}done = true;\n}}"),
        };
        let reading = sealed(&format!("int {name} = 0;\n{locked}"));
        let action = self.act_on(&name);
        let sweep = if self.random.percent(20) { self.grid_stride_loop(1) } else { String::new() };
        Some([reading, action, sweep, self.wait_and_observe(&name)].concat())
    }

    /// Returns that depend on a work-item hide a reading's false uniformity, so most kernels begin with a reading.
    pub(super) fn opening(&mut self) -> String {
        if self.cooperation().is_none() || self.random.percent(25) {
            return String::new();
        }
        self.take_ticket(()).or_else(|| self.poll(())).unwrap_or_default()
    }
}

/// Two keep a group in step even where its work-items reach different ones.
const PAIR_OF_BARRIERS: &str = "barrier(CLK_LOCAL_MEM_FENCE);\nbarrier(CLK_GLOBAL_MEM_FENCE);\n";
