//! Expressions. Each has exactly the type that is asked for, and no effects.

use super::{Dialect, Generator, Kind, Rule, Type, Variable};
use crate::draft::replaceable;

/// A type, and how many more levels of operators it may have.
type Wanted = (Type, usize);

const LEAVES: &[Rule<Type>] =
    &[(10, Generator::read), (3, Generator::constant), (3, Generator::work_item), (3, Generator::load)];

const OPERATIONS: &[Rule<Wanted>] = &[
    (10, Generator::arithmetic),
    (2, Generator::division),
    (2, Generator::shift),
    (2, Generator::unary),
    (2, Generator::truth),
    (3, Generator::choice),
    (4, Generator::conversion),
    (3, Generator::built_in),
    (3, Generator::swizzle),
    (2, Generator::vector_literal),
    (1, Generator::reinterpretation),
];

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    pub(super) fn value(&mut self, ty: Type) -> String {
        let depth = self.random.pick(&[0, 1, 1, 2, 2, 3]);
        self.expression(ty, depth)
    }

    pub(super) fn expression(&mut self, ty: Type, depth: usize) -> String {
        let text = match depth.checked_sub(1) {
            Some(rest) if self.random.percent(80) => self.apply(OPERATIONS, (ty, rest)),
            _ => self.apply(LEAVES, ty),
        };
        replaceable(&if ty == Type::INT { "1".into() } else { format!("({ty})1") }, &text)
    }

    /// A scalar to branch on, which is seldom always true or always false.
    pub(super) fn condition(&mut self, depth: usize) -> String {
        let (ty, comparison) = (self.any_type(), self.random.pick(&COMPARISONS));
        let text = match self.random.below(8) {
            0 if depth > 0 => {
                let operator = self.random.pick(&["&&", "||"]);
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            1 if depth > 0 => format!("!{}", self.condition(depth - 1)),
            2 | 3 => {
                let ty = self.integer_type();
                format!("(({} & {}) != 0)", self.expression(ty, depth), self.random.pick(&[1, 2, 3, 4, 7]))
            }
            4 if !self.scope.uniform && self.dialect == Dialect::OpenCl => {
                let (id, shift) = (self.id(), self.random.below(4));
                format!("({id} - {shift} {comparison} {})", self.random.below(20))
            }
            _ => {
                let reduction = if ty.is_vector() { self.random.pick(&["any", "all"]) } else { "" };
                let other = self.operand_type(ty);
                format!("{reduction}({} {comparison} {})", self.expression(ty, depth), self.expression(other, 0))
            }
        };
        replaceable("1", &text)
    }

    /// An integer from zero to below a limit.
    pub(super) fn index(&mut self, limit: usize) -> String {
        if self.random.percent(30) {
            return self.random.below(limit).to_string();
        }
        let (ty, depth) = (self.integer_type(), self.random.below(2));
        let any = self.expression(ty, depth);
        replaceable(
            "0",
            &if limit.is_power_of_two() {
                format!("({any} & {})", limit - 1)
            } else {
                format!("((uint){any} % {limit})")
            },
        )
    }

    pub(super) fn element(&mut self, place: &Variable) -> String {
        place.length.map_or_else(|| place.text.clone(), |length| format!("{}[{}]", place.text, self.index(length)))
    }

    /// Converts between types with equal numbers of lanes.
    pub(super) fn convert(&mut self, text: String, from: Type, to: Type) -> String {
        let is_whole = from.is_float() && !to.is_float();
        match self.dialect {
            _ if from == to => text,
            Dialect::C if is_whole => format!("({to})whole_{}({text})", self.seed),
            Dialect::OpenCl if to.is_vector() || self.random.percent(15) => {
                let saturation = if !to.is_float() && self.random.percent(30) { "_sat" } else { "" };
                let rounding = if is_whole { self.random.pick(&["", "", "_rte", "_rtn", "_rtp"]) } else { "" };
                format!("convert_{to}{saturation}{rounding}({text})")
            }
            _ => format!("({to}){text}"),
        }
    }

    /// The type of a second operand: now and then one that is converted implicitly.
    pub(super) fn operand_type(&mut self, ty: Type) -> Type {
        match self.random.percent(if self.dialect == Dialect::C { 60 } else { 20 }) {
            true if ty.is_vector() => ty.lane(),
            true if ty.is_float() => self.scalar_type(),
            true => self.integer_type(),
            false => ty,
        }
    }

    /// Undoes C's promotions.
    fn exactly(ty: Type, other: Type, text: String) -> String {
        if ty.is_vector() || (ty == other && ty.bits >= 32) { format!("({text})") } else { format!("({ty})({text})") }
    }

    fn read(&mut self, ty: Type) -> Option<String> {
        let (uniform, exact) = (self.scope.uniform, self.random.percent(70));
        let fits = |place: &Variable| if exact { place.ty == ty } else { place.ty.lanes == ty.lanes };
        let place = self.random.find(&self.scope.variables, |place| fits(place) && (place.uniform || !uniform))?;
        let element = self.element(&place);
        Some(self.convert(element, place.ty, ty))
    }

    pub(super) fn constant(&mut self, ty: Type) -> Option<String> {
        if ty.is_vector() {
            let count = self.random.pick(&[1, ty.lanes]);
            let lanes: Option<Vec<_>> = (0..count).map(|_| self.constant(ty.lane())).collect();
            return Some(format!("({ty})({})", lanes?.join(", ")));
        }
        let unused = 64 - ty.bits;
        let (integer, real) = (self.random.integer() << unused, self.random.real());
        Some(match (ty.kind, ty.bits) {
            (Kind::Float, 64) => format!("({real:?})"),
            (Kind::Float, 32) => format!("({:?}f)", real as f32),
            (Kind::Float, _) => format!("({ty}){:?}f", real as f32),
            (Kind::Unsigned, 32) => format!("{}u", integer >> unused),
            (Kind::Signed, 32) if (integer as i64) >= 0 => format!("{}", integer >> unused),
            (_, 64) => format!("({ty}){integer:#x}"),
            _ => format!("({ty}){}", integer as i64 >> unused),
        })
    }

    fn arithmetic(&mut self, (ty, depth): Wanted) -> Option<String> {
        let operators: &[_] =
            if ty.is_float() { &["+", "-", "*", "*", "/"] } else { &["+", "+", "-", "*", "&", "|", "^"] };
        let (operator, other) = (self.random.pick(operators), self.operand_type(ty));
        let mut operands = [self.expression(ty, depth), self.expression(other, depth)];
        operands.rotate_left(self.random.below(2));
        Some(Self::exactly(ty, other, operands.join(&format!(" {operator} "))))
    }

    fn division(&mut self, (ty, depth): Wanted) -> Option<String> {
        (!ty.is_float()).then(|| {
            let (operator, other) = (self.random.pick(&["/", "%"]), self.operand_type(ty));
            let divisor = match (self.random.below(3), self.dialect) {
                (0, _) => format!("({other}){}", self.random.pick(&[1, 2, 3, 7, 8, 10, 100, -2, -7, -16])),
                (_, Dialect::OpenCl) => self.expression(other, depth),
                (1, Dialect::C) => format!("(({} & 63) + 1)", self.expression(other, depth)),
                (_, Dialect::C) => format!("(-2 - ({} & 63))", self.expression(other, depth)),
            };
            Self::exactly(ty, other, format!("{} {operator} {divisor}", self.expression(ty, depth)))
        })
    }

    fn shift(&mut self, (ty, depth): Wanted) -> Option<String> {
        (!ty.is_float()).then(|| {
            let count = if self.dialect == Dialect::C || self.random.percent(50) {
                self.index(ty.bits.max(32))
            } else {
                self.expression(ty, depth)
            };
            let operator = self.random.pick(&["<<", ">>"]);
            Self::exactly(ty, ty, format!("{} {operator} {count}", self.expression(ty, depth)))
        })
    }

    fn unary(&mut self, (ty, depth): Wanted) -> Option<String> {
        let operator = if ty.is_float() { "-" } else { self.random.pick(&["-", "~"]) };
        Some(Self::exactly(ty, ty, format!("{operator}{}", self.expression(ty, depth))))
    }

    /// The result of a comparison, as a number.
    fn truth(&mut self, (ty, depth): Wanted) -> Option<String> {
        if !ty.is_vector() {
            return Some(format!("({ty}){}", self.condition(depth)));
        }
        let comparison = self.random.pick(&COMPARISONS);
        let mask = format!("({} {comparison} {})", self.expression(ty, depth), self.expression(ty, 0));
        Some(self.convert(mask, ty.with_kind(Kind::Signed), ty))
    }

    fn choice(&mut self, (ty, depth): Wanted) -> Option<String> {
        let each_lane = ty.is_vector() && self.random.percent(50);
        let condition =
            if each_lane { self.expression(ty.with_kind(Kind::Signed), depth) } else { self.condition(depth) };
        let other = if ty.is_vector() { ty } else { self.operand_type(ty) };
        let text = format!("{condition} ? {} : {}", self.expression(ty, depth), self.expression(other, depth));
        Some(Self::exactly(ty, other, text))
    }

    fn conversion(&mut self, (ty, depth): Wanted) -> Option<String> {
        let from = self.any_type().with_lanes(ty.lanes);
        let text = self.expression(from, depth);
        Some(self.convert(text, from, ty))
    }

    fn built_in(&mut self, (ty, depth): Wanted) -> Option<String> {
        let functions: &[&[&str]] = match ty.kind {
            _ if self.dialect == Dialect::C => return None,
            Kind::Float if self.features.library => &[&["sin", "exp", "log", "round", "tanh"], &["fmod", "hypot"]],
            Kind::Float => &[&["fabs", "sqrt", "floor", "ceil", "trunc", "rint"], &["fmin", "fmax"], &["fma", "mad"]],
            _ => &[
                &["abs", "clz", "popcount"],
                &["min", "max", "min", "max", "rotate", "mul_hi", "add_sat", "sub_sat", "hadd", "rhadd", "abs_diff"],
                &["clamp", "bitselect", "select", "mad_hi"],
            ],
        };
        let last = self.random.below(functions.len());
        let name = self.random.pick(functions[last]);
        let arguments: Vec<_> = (0..=last).map(|_| self.expression(ty, depth)).collect();
        let call = format!("{name}({})", arguments.join(", "));
        Some(if name.starts_with("abs") { format!("as_{ty}({call})") } else { call })
    }

    fn swizzle(&mut self, (ty, depth): Wanted) -> Option<String> {
        let from = self.random.find(&self.palette, |from| from.is_vector() && from.lane() == ty.lane())?;
        let vector = self.expression(from, depth);
        let components = if from.lanes == 2 * ty.lanes && self.random.percent(50) {
            self.random.pick(&["lo", "hi", "even", "odd"]).into()
        } else if ty.is_vector() && ty.lanes != 3 && from.lanes != 3 && self.random.percent(15) {
            return Some(format!("shuffle({vector}, {})", self.expression(ty.with_kind(Kind::Unsigned), 0)));
        } else {
            let lanes: Vec<_> = (0..ty.lanes).map(|_| self.random.below(from.lanes)).collect();
            Self::components(&lanes)
        };
        Some(format!("({vector}).{components}"))
    }

    pub(super) fn components(lanes: &[usize]) -> String {
        match lanes.iter().map(|&lane| "xyzw".chars().nth(lane)).collect::<Option<String>>() {
            Some(letters) if lanes.len() <= 4 => letters,
            _ => lanes.iter().fold("s".into(), |text, lane| format!("{text}{lane:x}")),
        }
    }

    fn vector_literal(&mut self, (ty, depth): Wanted) -> Option<String> {
        let widths = match ty.lanes {
            1 => return None,
            _ if self.random.percent(30) => vec![1],
            3 => vec![2, 1],
            lanes => vec![lanes / 2; 2],
        };
        let parts: Vec<_> = widths.into_iter().map(|lanes| self.expression(ty.with_lanes(lanes), depth)).collect();
        Some(format!("({ty})({})", parts.join(", ")))
    }

    fn reinterpretation(&mut self, (ty, depth): Wanted) -> Option<String> {
        let lane = self.integer_type();
        let from = lane.with_lanes(ty.bytes() / lane.bytes());
        let has_vectors = self.palette.iter().any(|ty| ty.is_vector());
        let fits = ty.lanes != 3 && (1..=if has_vectors { 16 } else { 1 }).contains(&from.lanes);
        (self.dialect == Dialect::OpenCl && fits).then(|| format!("as_{ty}({})", self.expression(from, depth)))
    }
}
