//! Branches, loops and jumps. A construct is convergent only if all that steers it is uniform.

use super::{Generator, Jump, Type, Variable};
use crate::draft::{removable, sealed};

const MAX_DEPTH: usize = 4;
const MAX_LOOPS: usize = 3;

impl Generator {
    /// A compound statement, if there is room for one. `within` is told whether to steer by uniform values.
    fn construct(&mut self, loops: usize, within: impl FnOnce(&mut Self, bool) -> String) -> Option<String> {
        if self.budget == 0 || self.scope.depth >= MAX_DEPTH || self.scope.loops + loops > MAX_LOOPS {
            return None;
        }
        let uniform = self.random.percent(if self.scope.may_wait && self.scope.convergent { 65 } else { 30 });
        Some(self.nested(|this| {
            this.arrange_meetings();
            this.scope.loops += loops;
            // A loop with a uniform bound may still be left at different times.
            this.scope.convergent &= uniform && (loops == 0 || this.random.percent(80));
            removable(&within(this, uniform))
        }))
    }

    fn allow_jump(&mut self, text: &str) {
        self.scope.jumps.retain(|jump| jump.text != text);
        self.scope.jumps.push(Jump { text: text.into(), together: self.scope.convergent });
    }

    fn steer(&mut self, uniform: bool) -> String {
        let depth = self.random.below(2);
        self.uniform_if(uniform, |this| this.condition(depth))
    }

    pub(super) fn jump(&mut self, (): ()) -> Option<String> {
        let convergent = self.scope.convergent;
        let jump = self.random.find(&self.scope.jumps, |jump| convergent || !jump.together)?;
        // Returns are always on offer, and too many would leave little to run.
        if jump.text.contains("return") && self.random.percent(60) {
            return None;
        }
        let uniform = jump.together || self.random.percent(15);
        let condition = self.steer(uniform);
        let mark = removable(&format!("hash += {};", self.names));
        Some(sealed(&format!("if ({condition}) {{\n{mark}{}\n}}", jump.text)))
    }

    pub(super) fn conditional(&mut self, (): ()) -> Option<String> {
        self.construct(0, |this, uniform| {
            let text = format!("if ({}) {}", this.steer(uniform), this.block());
            if this.random.percent(40) { format!("{text} else {}", this.block()) } else { text }
        })
    }

    /// At most five.
    fn trips(&mut self, uniform: bool) -> String {
        format!("{} + {}", self.uniform_if(uniform, |this| this.index(4)), self.random.below(3))
    }

    fn enter_loop(&mut self, counter: &str, ty: Type, uniform: bool) {
        self.scope.variables.push(Variable::read_only(counter, ty, uniform));
        self.scope.counters.push((counter.into(), uniform));
        if self.features.sub_groups.is_none_or(|sub_groups| sub_groups.leave_loops) {
            self.allow_jump("break;");
        } else {
            self.scope.jumps.clear();
        }
        if self.features.sub_groups.is_none_or(|sub_groups| !sub_groups.leave_loops) {
            self.allow_jump("continue;");
        }
    }

    pub(super) fn repetition(&mut self, (): ()) -> Option<String> {
        self.construct(1, |this, uniform| {
            let (i, ty, trips) = (this.name("i"), this.integer_type(), this.trips(uniform));
            let start = this.uniform_if(uniform, |this| this.index(2));
            this.enter_loop(&i, ty, this.scope.convergent);
            let body = this.block();
            match this.random.below(13) {
                0 => format!("{ty} {i} = 0;\nwhile ({i}++ < {trips}) {body}"),
                1 => format!("{ty} {i} = 0;\ndo {body} while (++{i} < {trips});"),
                2 => format!("for ({ty} {i} = {trips}; {i} > 0; {i}--) {body}"),
                3 => format!(
                    "for ({ty} {i} = 0;; {i}++) {{\n{}if ({i} >= {trips}) break;\n{body}\n}}",
                    removable("hash++;")
                ),
                4 => format!("#pragma unroll\nfor ({ty} {i} = 0; {i} < {trips}; {i}++) {body}"),
                5 => format!("{ty} {i} = {start};\nif ({i} < {trips}) do {body} while (++{i} < {trips});"),
                6 => format!("for ({ty} {i} = 0, {i}_end = {trips}; {i} != {i}_end; {i}++) {body}"),
                7 => format!("{ty} {i} = {trips};\nwhile ({i}--) {body}"),
                8 => format!("for ({ty} {i} = {trips}; {i} >= 2; {i} -= 2) {body}"),
                9 => format!("for ({ty} {i} = {start}, {i}_end = {trips}; {i} < {i}_end && {i} + 1 < 5; {i}++) {body}"),
                10 => format!("{ty} {i} = {trips} + 1;\ndo {body} while (--{i});"),
                _ => format!("for ({ty} {i} = 0; {i} < {trips}; {i}++) {body}"),
            }
        })
    }

    /// A loop around a centre, which may be so near an end of its type that the start or the bound wraps.
    pub(super) fn window(&mut self, (): ()) -> Option<String> {
        self.construct(1, |this, uniform| {
            let (i, centre, ty) = (this.name("i"), this.name("centre"), this.random.pick(&[Type::INT, Type::UINT]));
            let (near, radius) =
                (this.uniform_if(uniform, |this| this.index(8)), this.uniform_if(true, |this| this.index(2)));
            let radius = if this.random.percent(50) { radius } else { "1".into() };
            let (shift, test) = this.random.pick(&[("+ 2", "<="), ("- 2", "<"), ("+ 0x7ffffffau", "<")]);
            this.enter_loop(&i, ty, this.scope.convergent);
            this.scope.counters.last_mut().expect("the loop has one").0 = format!("({i} & 7)");
            let body = this.block();
            format!(
                "{ty} {centre} = (uint)({near}) {shift}, {centre}_radius = {radius};\n\
                 for ({ty} {i} = {centre} - {centre}_radius; {i} {test} {centre} + {centre}_radius; {i}++) {body}"
            )
        })
    }

    /// A long loop through an input, which seldom finds anything to do.
    pub(super) fn search(&mut self, (): ()) -> Option<String> {
        self.memory().filter(|_| self.scope.loops == 0)?;
        self.construct(2, |this, uniform| {
            let (i, ty, element) = (this.name("i"), this.random.pick(&[Type::INT, Type::UINT]), this.integer_type());
            let [start, length] = [2048, 64].map(|limit| this.uniform_if(uniform, |this| this.index(limit)));
            let (step, mask) = (this.random.pick(&["+ ", "+ ", "- ", "+ 2 * "]), this.random.pick(&[3, 15, 15, 63]));
            this.enter_loop(&i, ty, this.scope.convergent);
            this.scope.counters.last_mut().expect("the loop has one").0 = format!("({i} & 7)");
            let found = if this.random.percent(25) { format!("hash += {i};") } else { this.block() };
            format!(
                "for ({ty} {i} = 0; {i} < (int)({length}); {i}++)\n\
                 if ((((global const {element} *)bytes)[64 + (int)({start}) {step}{i}] & {mask}) == 3) {found}"
            )
        })
    }

    pub(super) fn switch(&mut self, (): ()) -> Option<String> {
        self.construct(0, |this, uniform| {
            let selector = this.uniform_if(uniform, |this| this.index(8));
            this.allow_jump("break;");
            let mut labels: Vec<_> = (0..8).map(|case| format!("case {case}")).chain(["default".into()]).collect();
            let mut cases = String::new();
            for _ in 0..2 + this.random.below(3) {
                let label = labels.swap_remove(this.random.below(labels.len()));
                let end = if this.random.percent(65) { " break;" } else { "" };
                cases += &sealed(&format!("{label}: {}{end}", this.block()));
            }
            format!("switch ({selector}) {{\n{cases}}}")
        })
    }

    /// Labelled blocks that jump among each other, which often makes loops with several entries.
    pub(super) fn goto_region(&mut self, (): ()) -> Option<String> {
        self.features.gotos.then_some(())?;
        self.construct(1, |this, _| {
            let fuel = this.name("fuel");
            let labels: Vec<_> = (0..2 + this.random.below(2)).map(|_| this.name("label")).collect();
            let gotos: Vec<_> = labels.iter().map(|label| format!("if ({fuel}++ < 4) goto {label};")).collect();
            gotos.iter().for_each(|goto| this.allow_jump(goto));
            let mut text = format!("int {fuel} = 0;\n");
            for label in labels.iter().map(Some).chain([None]) {
                let (condition, goto) = (this.steer(this.scope.convergent), this.random.pick(&gotos));
                text += &sealed(&format!("if ({condition}) {goto}"));
                text += &label.map_or(String::new(), |label| format!("{label}: {}\n", this.block()));
            }
            text
        })
    }

    /// A `goto` or a `switch` into the middle of a loop.
    pub(super) fn entry_into_loop(&mut self, (): ()) -> Option<String> {
        self.features.gotos.then_some(())?;
        self.construct(1, |this, uniform| {
            let (i, label, trips, condition) =
                (this.name("i"), this.name("label"), this.trips(uniform), this.steer(uniform));
            this.enter_loop(&i, Type::INT, this.scope.convergent);
            let (first, second) = (this.block(), this.block());
            let repeat = |label: &str| format!("for (; {i} < {trips}; {i}++) {{\n{first}\n{label}: {second}\n}}");
            match this.random.percent(50) {
                true => format!("int {i} = 0;\nif ({condition}) goto {label};\n{}", repeat(&label)),
                false => format!("int {i} = 0;\nswitch ({condition}) {{\ndefault: {}\n}}", repeat("case 1")),
            }
        })
    }
}
