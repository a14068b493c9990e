//! Declarations, and the statements that hold no others.

use super::{Dialect, Generator, Kind, Rule, Type, Variable};
use crate::draft::{removable, sealed};

const STATEMENTS: &[Rule<()>] = &[
    (14, Generator::assignment),
    (3, Generator::observation),
    (1, Generator::short_circuit),
    (2, Generator::record_copy),
    (3, Generator::pointer_assignment),
    (5, Generator::store),
    (3, Generator::atomic),
    (5, Generator::call),
    (7, Generator::jump),
    (7, Generator::conditional),
    (7, Generator::repetition),
    (1, Generator::window),
    (2, Generator::search),
    (2, Generator::switch),
    (3, Generator::goto_region),
    (1, Generator::entry_into_loop),
    (8, Generator::exchange),
    (3, Generator::lone_barrier),
    (16, Generator::sub_group_function),
    (3, Generator::sub_group_exchange),
    (8, Generator::work_group_function),
    (3, Generator::generic_access),
];

const COOPERATION: &[Rule<()>] = &[(12, Generator::poll), (12, Generator::take_ticket)];

const DECLARATIONS: &[Rule<()>] =
    &[(5, Generator::variable), (2, Generator::array), (2, Generator::record_variable), (3, Generator::pointer)];

impl Generator {
    /// A few statements, or one if the budget has run out.
    pub(super) fn statements(&mut self) -> String {
        let count = (1 + self.random.below(3)).min(self.budget.max(1));
        (0..count).map(|_| self.statement()).collect()
    }

    pub(super) fn statement(&mut self) -> String {
        self.budget = self.budget.saturating_sub(1);
        match self.features.cooperation {
            true => self.apply(&[STATEMENTS, COOPERATION].concat(), ()),
            false => self.apply(STATEMENTS, ()),
        }
    }

    pub(super) fn declaration(&mut self) -> String {
        removable(&self.apply(DECLARATIONS, ()))
    }

    /// Braces around statements, with no line break after them.
    pub(super) fn block(&mut self) -> String {
        self.nested(|this| {
            this.scope.depth += 1;
            let declaration = if this.random.percent(20) { this.declaration() } else { String::new() };
            format!("{{\n{declaration}{}}}", this.statements())
        })
    }

    fn variable(&mut self, (): ()) -> Option<String> {
        let (name, ty, uniform) = (self.name("v"), self.any_type(), self.random.percent(25));
        let value = self.uniform_if(uniform, |this| this.value(ty));
        self.scope.variables.push(Variable { uniform, ..Variable::new(&name, ty) });
        let qualifier = if self.random.percent(1) { "volatile " } else { "" };
        Some(format!("{qualifier}{ty} {name} = {value};"))
    }

    fn array(&mut self, (): ()) -> Option<String> {
        self.features.arrays.then(|| {
            let (name, ty, length) = (self.name("a"), self.any_type(), self.random.pick(&[2, 3, 4, 5, 8, 19]));
            let place = Variable { length: Some(length), ..Variable::new(&name, ty) };
            let text = format!("{ty} {name}[{length}] = {};", self.initialiser(&place));
            self.scope.variables.push(place);
            text
        })
    }

    fn initialiser(&mut self, place: &Variable) -> String {
        let Some(length) = place.length else { return self.expression(place.ty, 0) };
        let given = 1 + self.random.below(length.min(4));
        let designator = if self.random.percent(15) { format!("[{}] = ", length - given) } else { String::new() };
        let elements: Vec<_> = (0..given).map(|_| self.expression(place.ty, 0)).collect();
        format!("{{{designator}{}}}", elements.join(", "))
    }

    /// The definition of the program's structure. Its union has no float, whose bits might be a NaN's.
    pub(super) fn record(&mut self) -> String {
        if !self.features.records {
            return String::new();
        }
        let mut text = String::from("typedef struct {\n");
        for index in 0..=self.random.below(3) {
            let (ty, length) = (self.any_type(), self.random.percent(30).then(|| 2 + self.random.below(3)));
            text += &format!("{ty} m{index}{};\n", length.map_or(String::new(), |length| format!("[{length}]")));
            self.members.push(Variable { length, ..Variable::new(format!(".m{index}"), ty) });
        }
        if self.random.percent(50) {
            let part = Type::scalar(self.random.pick(&[Kind::Signed, Kind::Unsigned]), self.random.pick(&[8, 16, 32]));
            let length = 8 / part.bytes();
            text += &format!("union {{ ulong whole; {part} parts[{length}]; }} u;\n");
            self.members.push(Variable::new(".u.whole", Type::ULONG));
            self.members.push(Variable { length: Some(length), ..Variable::new(".u.parts", part) });
        }
        format!("{text}}} {};\n", self.record_name())
    }

    pub(super) fn record_name(&self) -> String {
        format!("record_{}", self.seed)
    }

    pub(super) fn declare_record(&mut self, name: &str) {
        let members =
            self.members.iter().map(|member| Variable { text: format!("{name}{}", member.text), ..member.clone() });
        self.scope.variables.extend(members);
        self.scope.records.push(name.into());
    }

    pub(super) fn record_variable(&mut self, (): ()) -> Option<String> {
        self.features.records.then(|| {
            let (name, given) = (self.name("r"), 1 + self.random.below(self.members.len()));
            let mut designated = self.members[..given].to_vec();
            designated.retain(|member| member.text != ".u.parts");
            let members: Vec<_> =
                designated.iter().map(|member| format!("{} = {}", member.text, self.initialiser(member))).collect();
            self.declare_record(&name);
            format!("{} {name} = {{{}}};", self.record_name(), members.join(", "))
        })
    }

    fn record_copy(&mut self, (): ()) -> Option<String> {
        self.scope.records.get(1)?;
        let [to, first, second] = [(); 3].map(|()| self.random.pick(&self.scope.records));
        Some(removable(&format!("{to} = {} ? {first} : {second};", self.condition(0))))
    }

    /// The address of a private variable, member or element that is not uniform.
    pub(super) fn address(&mut self, ty: Type) -> Option<String> {
        let fits = |place: &Variable| place.ty == ty && place.writable && !place.uniform;
        let place = self.random.find(&self.scope.variables, fits)?;
        Some(format!("&{}", self.element(&place)))
    }

    fn pointer(&mut self, (): ()) -> Option<String> {
        let ty = self.any_type();
        let [first, second] = [self.features.pointers.then(|| self.address(ty))??, self.address(ty)?];
        let (name, condition) = (self.name("p"), self.condition(0));
        self.scope.variables.push(Variable::new(format!("(*{name})"), ty));
        self.scope.pointers.push((name.clone(), ty));
        Some(format!("{ty} *{name} = {condition} ? {first} : {second};"))
    }

    /// The new target was declared before the pointer, and so outlives it.
    fn pointer_assignment(&mut self, (): ()) -> Option<String> {
        let (name, ty) = self.random.find(&self.scope.pointers, |_| true)?;
        let declared = self.scope.variables.iter().position(|place| place.text == format!("(*{name})"))?;
        let target = self.nested(|this| {
            this.scope.variables.truncate(declared);
            this.address(ty)
        })?;
        Some(removable(&format!("{name} = {target};")))
    }

    fn assignment(&mut self, (): ()) -> Option<String> {
        Some(removable(&format!("{};", self.effect()?)))
    }

    fn effect(&mut self) -> Option<String> {
        let convergent = self.scope.convergent;
        let place =
            self.random.find(&self.scope.variables, |place| place.writable && (convergent || !place.uniform))?;
        Some(self.uniform_if(place.uniform, |this| {
            let target = this.element(&place);
            this.update(target, place.ty)
        }))
    }

    /// An expression that changes an object, or some of its lanes.
    pub(super) fn update(&mut self, mut target: String, mut ty: Type) -> String {
        if ty.is_vector() && self.random.percent(40) {
            let (first, count) = (self.random.below(ty.lanes), 1 + self.random.below(2));
            let lanes: Vec<_> = (0..count).map(|step| (first + step * (ty.lanes - 1)) % ty.lanes).collect();
            (target, ty) = (format!("{target}.{}", Self::components(&lanes)), ty.with_lanes(count));
        }
        if !ty.is_float() && self.random.percent(10) {
            return format!("{target}{}", self.random.pick(&["++", "--"]));
        }
        let operators: &[_] =
            if ty.is_float() { &["", "+", "-", "*"] } else { &["", "", "+", "+", "-", "*", "^", "|"] };
        let other = self.operand_type(ty);
        format!("{target} {}= {}", self.random.pick(operators), self.value(other))
    }

    fn short_circuit(&mut self, (): ()) -> Option<String> {
        let (condition, operator) = (self.condition(0), self.random.pick(&["&&", "||"]));
        let effect = self.nested(|this| {
            this.scope.convergent = false;
            this.effect()
        })?;
        Some(sealed(&format!("hash += {condition} {operator} ({effect}, {});", self.condition(0))))
    }

    fn observation(&mut self, (): ()) -> Option<String> {
        let ty = self.any_type();
        let value = self.value(ty);
        Some(self.observe(&value, ty))
    }

    /// Mixes a value into the function's `hash`.
    pub(super) fn observe(&mut self, value: &str, ty: Type) -> String {
        let lane_bits = |lane: &str| match (ty.kind, ty.bits, self.dialect) {
            (Kind::Float, _, Dialect::C) => format!("bits_{}({lane})", self.seed),
            (Kind::Float, 64, _) => format!("DOUBLE_BITS({lane})"),
            (Kind::Float, ..) => format!("FLOAT_BITS({lane})"),
            (_, 64, _) => format!("FOLD({lane})"),
            _ => lane.into(),
        };
        let lanes = match ty.lanes {
            1 => vec![lane_bits(value)],
            lanes => {
                let mut chosen = vec![0, self.random.below(lanes), lanes - 1];
                chosen.dedup();
                chosen.iter().map(|&lane| lane_bits(&format!("({value}).{}", Self::components(&[lane])))).collect()
            }
        };
        lanes.iter().map(|lane| removable(&format!("hash = hash * 31 + {lane};"))).collect()
    }

    /// Mixes in all that the function could have changed, with a few elements of each array.
    pub(super) fn observe_all(&mut self) -> String {
        let mut text = String::new();
        for place in self.scope.variables.clone().into_iter().filter(|place| place.writable) {
            for index in 0..place.length.map_or(1, |length| length.min(3)) {
                let subscript = place.length.map_or(String::new(), |length| format!("[{}]", index * 7 % length));
                text += &self.observe(&format!("{}{subscript}", place.text), place.ty);
            }
        }
        text
    }
}
