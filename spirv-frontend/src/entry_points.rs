//! Entry points and their execution modes.

use std::rc::Rc;

use ferrocl_ir as ir;
use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, ExecutionModel};

use crate::annotations::Number;
use crate::binary::{Id, Operands};
use crate::error::{Result, bail, ensure, error};

#[derive(Default)]
pub struct EntryPoints {
    pub names: Vec<(Id, Rc<str>)>,
    pub modes: FxHashMap<Id, Modes>,
}

#[derive(Clone, Copy, Default)]
pub struct Modes {
    pub local_size: Option<[Number; 3]>,
    pub sub_group_size: Option<u16>,
    pub sub_group_count: Option<Number>,
    pub is_initialiser: bool,
}

impl EntryPoints {
    pub fn add(&mut self, mut operands: Operands) -> Result<()> {
        let model = operands.enumerant(ExecutionModel::from_u32)?;
        ensure!(model == ExecutionModel::Kernel, "the execution model is {model:?}, not Kernel");
        let function = operands.word()?;
        self.names.push((function, operands.string()?));
        self.modes.entry(function).or_default();
        Ok(())
    }

    pub fn add_mode(&mut self, mut operands: Operands) -> Result<()> {
        use ExecutionMode::*;
        let function = operands.word()?;
        let modes = self.modes.get_mut(&function).ok_or_else(|| error!("%{function} is not an entry point"))?;
        match operands.enumerant(ExecutionMode::from_u32)? {
            mode @ (LocalSize | LocalSizeId) => {
                let number = if mode == LocalSize { Number::Literal } else { Number::Constant };
                modes.local_size = Some([operands.word()?, operands.word()?, operands.word()?].map(number));
            }
            SubgroupSize => {
                let (size, sizes) = (operands.word()?, ir::Kernel::SUB_GROUP_SIZES);
                modes.sub_group_size = sizes.into_iter().find(|&known| u32::from(known) == size);
                ensure!(modes.sub_group_size.is_some(), "a sub-group size must be one of {sizes:?}, not {size}");
            }
            SubgroupsPerWorkgroup => modes.sub_group_count = Some(Number::Literal(operands.word()?)),
            SubgroupsPerWorkgroupId => modes.sub_group_count = Some(Number::Constant(operands.word()?)),
            Initializer => modes.is_initialiser = true,
            // A program's end has no queue to run it on, so it is a kernel like any other.
            Finalizer => {}
            // Nothing is contracted but `mad`, so `ContractionOff` always holds.
            ContractionOff | LocalSizeHint | LocalSizeHintId | VecTypeHint => {}
            other => bail!("the device does not support the execution mode {other:?}"),
        }
        Ok(())
    }

    pub fn contains(&self, function: Id) -> bool {
        self.modes.contains_key(&function)
    }
}
