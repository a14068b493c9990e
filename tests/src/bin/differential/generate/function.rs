//! Helpers and calls to them, and the function that a program starts in.

use super::cooperation::Cooperation;
use super::{Dialect, Generator, Jump, Scope, Type, Variable};
use crate::draft::{removable, sealed};

#[derive(Clone, Copy)]
enum Parameter {
    Value(Type),
    Uniform(Type),
    Pointer(Type),
    Record,
    RecordPointer,
}

#[derive(Clone)]
pub(super) struct Helper {
    name: String,
    parameters: Vec<Parameter>,
    /// `None` for the structure.
    result: Option<Type>,
    has_memory: bool,
    waits: bool,
    /// Whether it may call sub-group functions.
    meets: bool,
}

impl Generator {
    /// The declarations and statements of a function, from the current scope.
    fn body(&mut self, declarations: usize, budget: usize) -> String {
        self.budget = budget;
        let mut text: String = (0..declarations).map(|_| self.declaration()).collect();
        text += &self.opening();
        while self.budget > 0 {
            text += &self.statement();
        }
        format!("uint hash = 0;\n{text}{}", self.observe_all())
    }

    pub(super) fn helpers(&mut self) -> String {
        let seed = self.seed;
        let mut text = sealed("#define FOLD(x) ((uint)(x) + 7 * (uint)((x) >> 32))");
        let support = match self.dialect {
            Dialect::OpenCl => [
                "#define FLOAT_BITS(x) ((x) == (x) ? as_uint((float)(x)) : 0)".into(),
                "#define DOUBLE_BITS(x) ((x) == (x) ? FOLD(as_ulong(x)) : 0)".into(),
            ],
            Dialect::C => [
                format!("static long whole_{seed}(double x) {{ return x > -9e18 && x < 9e18 ? x : 0; }}"),
                format!(
                    "static uint bits_{seed}(double x) {{\nunion {{ double real; ulong bits; }} pun = {{x}};\n\
                     return x == x ? FOLD(pun.bits) : 0;\n}}"
                ),
            ],
        };
        text.extend(support.iter().map(|definition| sealed(definition)));
        for _ in 0..self.random.pick(&[0, 0, 0, 1, 1, 2]) {
            text += &self.nested(Self::helper);
        }
        text
    }

    fn helper(&mut self) -> String {
        let waits = self.features.barriers && self.random.percent(60);
        let has_memory = waits || (self.dialect == Dialect::OpenCl && self.random.percent(40));
        let scattered = self.random.percent(30);
        self.scope =
            Scope { has_memory, scattered, convergent: waits, may_wait: waits, loops: 1, depth: 2, ..Scope::default() };
        let (parameters, mut declared): (Vec<_>, Vec<_>) = (0..=self.random.below(3)).map(|_| self.parameter()).unzip();
        if has_memory {
            declared.push("MEMORY_PARAMETERS".into());
        }

        let (result, spelt, returned) = match self.scope.records.first().cloned() {
            Some(record) if self.random.percent(50) => (None, self.record_name(), record),
            _ => {
                let ty = self.any_type();
                (Some(ty), ty.to_string(), format!("({ty})(({})(hash >> 3 ^ hash)) + {}", ty.lane(), self.value(ty)))
            }
        };
        let returned = format!("return {returned};");
        self.scope.jumps.push(Jump { text: returned.clone(), together: waits });
        let budget = 1 + self.random.below(4);
        let body = self.body(1, budget);

        let name = self.name(&format!("helper_{}_", self.seed));
        let attribute = self.random.pick(&["static", "static inline", "__attribute__((noinline))"]);
        let text = sealed(&format!("{attribute} {spelt} {name}({}) {{\n{body}{returned}\n}}", declared.join(", ")));
        self.helpers.push(Helper { name, parameters, result, has_memory, waits, meets: !scattered });
        text
    }

    fn parameter(&mut self) -> (Parameter, String) {
        let (name, ty) = (self.name("x"), self.any_type());
        match self.random.below(6) {
            0 if self.features.records => {
                self.declare_record(&name);
                (Parameter::Record, format!("{} {name}", self.record_name()))
            }
            1 if self.features.records => {
                self.declare_record(&format!("(*{name})"));
                (Parameter::RecordPointer, format!("{} *{name}", self.record_name()))
            }
            2 if self.features.pointers => {
                self.scope.variables.push(Variable::new(format!("(*{name})"), ty));
                (Parameter::Pointer(ty), format!("{ty} *{name}"))
            }
            choice => {
                let uniform = choice == 3;
                self.scope.variables.push(Variable { uniform, ..Variable::new(&name, ty) });
                (if uniform { Parameter::Uniform(ty) } else { Parameter::Value(ty) }, format!("{ty} {name}"))
            }
        }
    }

    pub(super) fn call(&mut self, (): ()) -> Option<String> {
        let may_wait = self.may_wait();
        let may_meet = self.features.sub_groups.is_none() || !self.scope.scattered;
        let may_use_memory = self.scope.has_memory && !self.scope.reading;
        let fits = |helper: &Helper| {
            (may_wait || !helper.waits) && (may_use_memory || !helper.has_memory) && (may_meet || !helper.meets)
        };
        let helper = self.random.find(&self.helpers, fits).filter(|_| self.scope.loops < 3)?;
        let argument = |parameter: &Parameter| match *parameter {
            Parameter::Value(ty) => Some(self.value(ty)),
            Parameter::Uniform(ty) => Some(self.uniform_if(true, |this| this.value(ty))),
            Parameter::Pointer(ty) => self.address(ty),
            Parameter::Record => self.random.find(&self.scope.records, |_| true),
            Parameter::RecordPointer => self.random.find(&self.scope.records, |_| true).map(|name| format!("&{name}")),
        };
        let mut arguments = helper.parameters.iter().map(argument).collect::<Option<Vec<_>>>()?;
        arguments.extend(helper.has_memory.then(|| "MEMORY_ARGUMENTS".into()));
        let call = format!("{}({})", helper.name, arguments.join(", "));
        Some(sealed(&match helper.result {
            Some(ty) => {
                let name = self.name("result");
                format!("{ty} {name} = {call};\n{}", self.observe(&name, ty))
            }
            None => format!("{} = {call};", self.random.pick(&self.scope.records)),
        }))
    }

    fn entry_body(&mut self) -> String {
        let record = self.record_variable(()).map_or(String::new(), |text| removable(&text));
        let (declarations, budget) = (2 + self.random.below(3), 4 + self.random.below(10));
        record + &self.body(declarations, budget)
    }

    pub(super) fn kernel(&mut self) -> String {
        self.scope = Scope {
            has_memory: true,
            is_in_kernel: true,
            convergent: true,
            may_wait: self.features.barriers,
            ..Scope::default()
        };
        self.scope.variables.push(Variable::read_only("first", Type::INT, true));
        self.scope.variables.push(Variable::read_only("second", Type::FLOAT, true));
        let end = "out[ID] = hash;";
        self.scope.jumps.push(Jump { text: format!("{end}\nreturn;"), together: self.features.work_group_functions });
        let (mut parameters, mut start) = self.kernel_start();
        if let Some((more_parameters, preparation)) = self.cooperation.as_ref().map(Cooperation::kernel_start) {
            parameters += &more_parameters;
            start += &preparation;
        }
        let attribute = self.features.sub_groups.map_or(String::new(), |sub_groups| sub_groups.attribute());
        format!("{attribute}kernel void run({parameters}) {{\n{start}{}{end}\n}}\n", self.entry_body())
    }

    pub(super) fn scalar_function(&mut self) -> String {
        self.scope.variables = vec![Variable::new("first", Type::ULONG), Variable::new("second", Type::ULONG)];
        self.scope.jumps.push(Jump { text: "return hash;".into(), together: false });
        let body = self.entry_body();
        format!("uint function_{}(ulong first, ulong second) {{\n{body}return hash;\n}}\n", self.seed)
    }
}
