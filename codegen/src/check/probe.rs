//! A builder for rewritten functions, which can reach the monitor, the table of objects and the frame.

use std::mem::offset_of;
use std::ops::{Deref, DerefMut};

use ferrocl_ir::{Args, BinaryOp, Builder, Condition, Op, Scalar, Space, Type, Value};

use super::calls::Origin;
use super::monitor::{Hook, State, Watch};
use super::plan::{Plan, STAGE};
use super::site::{Site, SiteKind, Sites};

/// The parameters that follow a rewritten function's own: the watch, the table, the frame, the caller and the path of
/// calls.
pub const CONTEXT: [Type; 5] = [
    Type::pointer(Space::Private),
    Type::pointer(Space::Constant),
    Type::pointer(Space::Private),
    Type::I64,
    Type::I64,
];

pub struct Probe<'a> {
    pub builder: Builder<'a>,
    pub plan: &'a Plan,
    pub sites: &'a mut Sites,
    pub watch: Value,
    pub table: Value,
    pub frame: Value,
    /// The work-item and its context, as they are added to a site.
    pub caller: Value,
    /// What new sites belong to.
    pub origin: Origin,
}

impl<'a> Deref for Probe<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<'a> DerefMut for Probe<'a> {
    fn deref_mut(&mut self) -> &mut Builder<'a> {
        &mut self.builder
    }
}

impl Probe<'_> {
    pub fn word(&mut self, number: u64) -> Value {
        self.constant(Type::I64, number)
    }

    /// The number of a new site, at the builder's place in the source.
    pub fn site(&mut self, kind: SiteKind) -> Value {
        self.sites.list.push(Site { span: self.builder.span, kind, origin: self.origin });
        self.word(self.sites.list.len() as u64 - 1)
    }

    pub fn notify(&mut self, hook: Hook, arguments: &[Value]) {
        self.ask(hook, arguments, Type::VOID);
    }

    /// The first argument is the site.
    pub fn ask(&mut self, hook: Hook, arguments: &[Value], result: Type) -> Value {
        let entry = self.in_watch(offset_of!(Watch<()>, hooks) + hook as usize * size_of::<usize>());
        let visit = self.builder.binary(BinaryOp::Or, arguments[0], self.caller);
        let mut operands = Args::from_slice(&[self.load(Type::I64, entry), self.watch, visit]);
        operands.extend_from_slice(&arguments[1..]);
        self.emit(Op::CallAddress, &operands, result)
    }

    fn in_watch(&mut self, offset: usize) -> Value {
        self.builder.offset(self.watch, offset as i64)
    }

    /// Other work-items change the state, so no pass may take a field to be the same for all of them.
    pub fn read_state(&mut self, offset: usize) -> Value {
        let field = self.in_watch(offset);
        self.emit(Op::Load { volatile: true }, &[field], Type::I64)
    }

    /// Puts a value where the monitor can read it, and gives that address.
    pub fn stage(&mut self, value: Value) -> Value {
        let staged = self.in_frame(STAGE.start);
        self.store(staged, value);
        staged
    }

    pub fn in_frame(&mut self, offset: u64) -> Value {
        self.builder.offset(self.frame, offset as i64)
    }

    /// Builds code that runs only if the scalar `Bool` is true.
    pub fn when(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        let (then, after) = (self.add_block(), self.add_block());
        self.branch(condition, then, after);
        self.switch_to(then);
        build(self);
        if !self.is_terminated() {
            self.jump(after);
        }
        self.switch_to(after);
    }

    /// Whether each lane of an integer or a `Bool` has a bit set.
    pub fn nonzero_lanes(&mut self, x: Value) -> Value {
        if self.ty(x).scalar == Scalar::Bool { x } else { self.compare_with(Condition::Ne, x, 0) }
    }

    /// Whether any bit of any lane is set.
    pub fn any_set(&mut self, x: Value) -> Value {
        let lanes = self.nonzero_lanes(x);
        if self.ty(x).is_vector() { self.emit(Op::Any, &[lanes], Type::BOOL) } else { lanes }
    }

    /// Burns fuel, and asks the monitor whether to go on when there is none.
    pub fn poll(&mut self, kind: SiteKind) {
        if !self.plan.probes.polls {
            return;
        }
        let (fuel, field) = (self.read_state(offset_of!(State, fuel)), self.in_watch(offset_of!(State, fuel)));
        let left = self.binary_with(BinaryOp::Sub, fuel, 1);
        self.store(field, left);
        let is_empty = self.compare_with(Condition::SLt, left, 0);
        self.when(is_empty, |probe| {
            let site = probe.site(kind);
            probe.notify(Hook::Poll, &[site]);
            probe.return_if_stopped();
        });
    }

    pub fn return_if_stopped(&mut self) {
        if self.plan.probes.polls {
            let flag = self.read_state(offset_of!(State, is_stopped));
            let is_stopped = self.any_set(flag);
            self.when(is_stopped, |probe| {
                let ty = probe.function.result;
                let result = (ty != Type::VOID).then(|| probe.constant(ty, 0));
                probe.ret(result);
            });
        }
    }
}
