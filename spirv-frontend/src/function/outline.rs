//! A first look at a function, which declares it and finds its blocks. A call may come before its callee.

use std::rc::Rc;

use ferrocl_ir as ir;
use rustc_hash::FxHashMap;
use spirv::{LinkageType, Op};

use crate::binary::{Id, Instruction, Instructions};
use crate::error::{Result, bail, ensure};
use crate::types::Kind;
use crate::unit::{Declared, Signature, Unit};

pub struct Outline<'m> {
    pub(super) id: Id,
    pub(super) signature: Rc<Signature>,
    /// Absent if the function is imported.
    pub(super) entry: Option<Id>,
    /// What follows each label.
    pub(super) blocks: FxHashMap<Id, Instructions<'m>>,
}

impl<'m> Outline<'m> {
    /// Reads from an `OpFunction` to its end.
    pub fn read(unit: &mut Unit, mut start: Instruction, rest: &mut Instructions<'m>) -> Result<Self> {
        // The control is passed over: producers forbid all inlining unless they optimise, and bundles need it.
        let (_result, id, _control) = (start.operands.word()?, start.operands.word()?, start.operands.word()?);
        let ty = unit.types.get(start.operands.word()?)?;
        let Kind::Function { result, parameters: types } = &ty.kind else { bail!("%{} is no function type", ty.id) };

        let (mut parameters, mut entry, mut blocks) = (Vec::new(), None, FxHashMap::default());
        loop {
            let Some(Instruction { op, mut operands, .. }) = rest.next() else { bail!("the function has no end") };
            match op {
                Op::FunctionEnd => break,
                Op::Label => {
                    let label = operands.word()?;
                    entry.get_or_insert(label);
                    ensure!(blocks.insert(label, rest.clone()).is_none(), "%{label} is defined twice");
                }
                Op::Nop | Op::Line | Op::NoLine => {}
                _ if entry.is_some() => {}
                Op::FunctionParameter => {
                    let ty = unit.types.get(operands.word()?)?;
                    parameters.push((operands.word()?, ty));
                }
                _ => bail!("Op{op:?} comes before the function's first block"),
            }
        }
        ensure!(parameters.len() == types.len(), "the type has {} parameters, not {}", types.len(), parameters.len());
        types.iter().zip(&parameters).try_for_each(|(wanted, (_, found))| wanted.accept(found))?;
        let is_imported = matches!(unit.annotations.of(id).linkage, Some((_, LinkageType::Import)));
        ensure!(is_imported == entry.is_none(), "a function must either have a body or be imported");

        let passed = result.is_aggregate().then_some(result).into_iter().chain(types).map(|ty| ty.ir).collect();
        let returned = if result.is_aggregate() { ir::Type::VOID } else { result.ir };
        let (name, linkage) = unit.symbol(id)?;
        let mut declaration = ir::Function::declare(name, passed, returned);
        declaration.linkage = linkage;
        let function = unit.module().functions.push(declaration);
        let signature = Rc::new(Signature { function, result: result.clone(), parameters });
        unit.declare(id, Declared::Function(signature.clone()))?;
        Ok(Self { id, signature, entry, blocks })
    }
}
