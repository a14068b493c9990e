//! The built-ins that take a block, and the kernels that blocks are launched as.

use std::hash::{DefaultHasher, Hash, Hasher};

use ferrocl_builtins::types::{Handle, Layout, Prototype, Qualified, Space, Type};
use ferrocl_ir::enqueue::Failure;
use ferrocl_ir::{self as ir, Condition, Op, ParameterKind};

use super::block::{Closure, Literal, PRIVATE_POINTER};
use super::{Checker, Operand, Result};
use crate::program::{Action, Body, Kernel, Step};
use crate::syntax::tree::{ExpressionId, Name};

/// Where `enqueue_kernel` has its block, without and with the arguments about events.
const BLOCK_POSITIONS: [usize; 2] = [3, 6];

impl Checker<'_> {
    /// Checks a call, if the function needs more than the table of built-ins knows.
    pub(super) fn enqueue_function(&mut self, name: &str, arguments: &[ExpressionId]) -> Option<Result<Operand>> {
        Some(match name {
            "enqueue_kernel" => self.enqueue_kernel(arguments).map(|status| self.enqueue_status(status)),
            "enqueue_marker" => {
                let status = self.arguments(arguments).and_then(|arguments| self.call_named(name, &arguments));
                status.map(|status| self.enqueue_status(status))
            }
            "get_kernel_work_group_size" | "get_kernel_preferred_work_group_size_multiple" => {
                self.kernel_query(name, arguments, 0)
            }
            "get_kernel_sub_group_count_for_ndrange" | "get_kernel_max_sub_group_size_for_ndrange" => {
                self.kernel_query(name, arguments, 1)
            }
            _ => return None,
        })
    }

    /// Only under `-g` may a failure say why.
    fn enqueue_status(&mut self, status: Operand) -> Operand {
        if self.unit.input.options.debug_information {
            return status;
        }
        let has_failed = self.nodes.compare_with(Condition::Ne, status.node, 0);
        let failure = self.constant(Type::INT, (Failure::Unspecified as u32).into());
        Operand {
            node: self.nodes.apply(Op::Select, &[has_failed, failure.node, status.node], ir::Type::I32),
            ..status
        }
    }

    fn enqueue_kernel(&mut self, arguments: &[ExpressionId]) -> Result<Operand> {
        let (at, [short, long]) = (self.nodes.at, BLOCK_POSITIONS);
        let position = if arguments.len() > long && !self.is_block(arguments[short]) { long } else { short };
        let Some((before, [block, sizes @ ..])) = arguments.split_at_checked(position) else {
            return self.fail("'enqueue_kernel' takes a queue, flags, a range and a block");
        };
        let mut operands = self.arguments(before)?;
        operands.resize(long, (self.constant(Type::INT, 0), at));
        let closure = self.closure(*block, None)?;
        self.focus(self.unit.tree[*block].at);
        if let Some(array) = self.blocks.literals[closure.literal].borrowed_array {
            let name = self.name(array);
            return self.fail(format!("an enqueued block cannot use '{name}': a private array is not copied"));
        }
        operands.extend(self.as_kernel(closure)?.map(|operand| (operand, at)));
        let (wanted, given) = (self.types[self.prototype_of(closure)].parameters.len(), sizes.len());
        if wanted != given {
            return self.fail(format!("this block needs a size for each parameter: {wanted}, and not {given}"));
        }
        self.focus(at);
        operands.extend(self.arguments(sizes)?);
        self.call_named("enqueue_kernel", &operands)
    }

    /// `position` is that of the block, which is the last argument.
    fn kernel_query(&mut self, name: &str, arguments: &[ExpressionId], position: usize) -> Result<Operand> {
        let Some((before, &[block])) = arguments.split_at_checked(position) else {
            return self.fail(format!("'{name}' takes {}a block", if position > 0 { "a range and " } else { "" }));
        };
        let (at, mut operands) = (self.nodes.at, self.arguments(before)?);
        let closure = self.closure(block, None)?;
        self.focus(self.unit.tree[block].at);
        operands.extend(self.as_kernel(closure)?.map(|operand| (operand, at)));
        self.focus(at);
        self.call_named(name, &operands)
    }

    /// The two operands that stand for a block in the table of built-ins.
    fn as_kernel(&mut self, closure: Closure) -> Result<[Operand; 2]> {
        let id = self.prototype_of(closure);
        let Prototype { result, parameters } = &self.types[id];
        let is_local = |&ty: &Type| self.types.pointee(ty).is_some_and(|target| target.space() == Space::Local);
        if *result != Type::Void || !parameters.iter().all(is_local) {
            let message = "to be a kernel, a block must return 'void' and take only 'local void *', unlike {}";
            return self.fail_with(message, Type::Block(id));
        }
        let number = self.unit_hash().wrapping_add(closure.literal as u64);
        if !std::mem::replace(&mut self.blocks.literals[closure.literal].has_kernel, true) {
            self.add_block_kernel(closure, number)?;
        }
        let ty = self.types.pointer_to(Qualified::in_space(Type::Void, Space::Private));
        Ok([self.constant(Type::Handle(Handle::Kernel), number), Operand { node: self.closure_address(closure), ty }])
    }

    /// Keeps the numbers of this unit's blocks apart from those of the units that it is linked with.
    fn unit_hash(&mut self) -> u64 {
        *self.blocks.unit_hash.get_or_insert_with(|| {
            let mut hasher = DefaultHasher::new();
            self.unit.tokens.iter().for_each(|token| token.kind.spelling(self.unit.symbols).hash(&mut hasher));
            hasher.finish()
        })
    }

    fn add_block_kernel(&mut self, closure: Closure, number: u64) -> Result<()> {
        let Literal { ref name, function: body, closure: Layout { size, alignment }, .. } =
            self.blocks.literals[closure.literal];
        let (name, prototype) = (name.clone(), self.prototype_of(closure));
        let Ok(bytes) = u32::try_from(size) else { return self.fail("this block captures too much to be a kernel") };
        let (captured, local_count) =
            ((bytes > 0).then_some((bytes, alignment)), self.types[prototype].parameters.len());
        let parameters = ir::Parameter::of_block(captured, local_count);
        let ir_type = |parameter: &ir::Parameter| match parameter.kind {
            ParameterKind::Pointer(space) => ir::Type::pointer(space),
            _ => PRIVATE_POINTER,
        };
        let types = Vec::from_iter(parameters.iter().map(ir_type));
        let mut operands = vec![self.nodes.constant(PRIVATE_POINTER, 0); if captured.is_some() { 1 } else { 2 }];
        operands.extend((0..).zip(&types).map(|(index, &ty)| self.nodes.add(Action::Parameter(index), &[], ty)));
        let steps =
            vec![Step::Evaluate(self.nodes.add(Action::Call(body), &operands, ir::Type::VOID)), Step::Return(None)];

        let owner = Name { symbol: self.signatures[body.0].name, at: self.functions[body.0].at };
        let id = self.add_hidden_function(name, owner, prototype);
        let function = &mut self.functions[id.0];
        (function.parameters, function.body) = (types, Some(Body { steps, ..Body::default() }));
        function.kernel = Some(Kernel { parameters, block: Some(number), ..Kernel::default() });
        self.signatures[id.0].calls.push((body, owner.at));
        Ok(())
    }
}
