//! Constants.

use std::rc::Rc;

use ferrocl_ir::GlobalId;

use crate::error::Result;
use crate::types::Type;

#[derive(Clone)]
pub struct Constant {
    pub ty: Type,
    pub contents: Contents,
}

#[derive(Clone)]
pub enum Contents {
    Undefined,
    /// Of any type.
    Zero,
    Bits(u64),
    /// So many bytes past a variable.
    Address(GlobalId, i64),
    /// One of the right type for each member of a composite.
    Members(Rc<[Constant]>),
}

impl Constant {
    /// The bits of a scalar that is no address.
    pub fn bits(&self) -> Option<u64> {
        match self.contents {
            Contents::Undefined | Contents::Zero => Some(0),
            Contents::Bits(bits) => Some(bits),
            Contents::Address(..) | Contents::Members(_) => None,
        }
    }

    pub fn member(&self, index: u64) -> Result<Self> {
        let (ty, _) = self.ty.member(index)?;
        Ok(match &self.contents {
            Contents::Members(members) => members[index as usize].clone(),
            uniform => Self { ty, contents: uniform.clone() },
        })
    }
}
