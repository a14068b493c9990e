//! Types, laid out and represented as in OpenCL C, so that units of the two languages link.

use std::rc::Rc;

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::Handle;
use ferrocl_ir::{self as ir, Access, ImageKind, Scalar, Space};
use rustc_hash::FxHashMap;

use crate::binary::Id;
use crate::error::{Result, bail, bound, ensure, error};

pub type Type = Rc<TypeData>;

pub struct TypeData {
    pub id: Id,
    pub kind: Kind,
    /// That of a value, or `VOID` if there are none. An array or a structure is represented by its address.
    pub ir: ir::Type,
    pub layout: Option<Layout>,
    pub depth: usize,
    /// Whether it is or holds a packed structure.
    pub has_packing: bool,
}

pub enum Kind {
    /// `void`, and a structure without a body.
    Incomplete,
    /// A Boolean, an integer or a float.
    Scalar,
    Vector(Type),
    /// Its target may be declared later, so only [`Types::target`] knows that.
    Pointer,
    Array(Type, u64),
    /// Each member with its offset.
    Structure(Vec<(Type, u64)>),
    Function {
        result: Type,
        parameters: Vec<Type>,
    },
    Image(ImageKind, Access),
    Sampler,
    SampledImage,
    Event,
    Pipe(Access),
    Handle(Handle),
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    pub alignment: u32,
}

/// What memory holds for a value: a Boolean takes a byte.
pub fn stored(ty: ir::Type) -> ir::Type {
    if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I8) } else { ty }
}

impl TypeData {
    pub fn plain(id: Id, kind: Kind, ir: ir::Type) -> Self {
        let size = (ir != ir::Type::VOID).then(|| stored(ir).bytes().next_power_of_two());
        let layout = size.map(|size| Layout { size: size.into(), alignment: size });
        Self { id, kind, ir, layout, depth: 0, has_packing: false }
    }

    pub fn array(id: Id, element: Type, length: u64) -> Result<Self> {
        let Layout { size, alignment } = element.layout()?;
        bound(Limit::OBJECT_SIZE, size.max(1).saturating_mul(length))?;
        let (depth, has_packing) = (element.depth + 1, element.has_packing);
        let (ir, layout) = (ir::Type::pointer(Space::Private), Some(Layout { size: size * length, alignment }));
        Ok(Self { id, kind: Kind::Array(element, length), ir, layout, depth, has_packing })
    }

    pub fn structure(id: Id, types: Vec<Type>, is_packed: bool) -> Result<Self> {
        let depth = types.iter().map(|member| member.depth).max().unwrap_or(0) + 1;
        let has_packing = is_packed || types.iter().any(|member| member.has_packing);
        let (mut members, mut size, mut alignment) = (Vec::new(), 0u64, 1);
        for member in types {
            let layout = member.layout()?;
            let own_alignment = if is_packed { 1 } else { layout.alignment };
            let offset = size.next_multiple_of(own_alignment.into());
            (size, alignment) = (offset + layout.size, alignment.max(own_alignment));
            bound(Limit::OBJECT_SIZE, size)?;
            members.push((member, offset));
        }
        let layout = Some(Layout { size: size.next_multiple_of(alignment.into()), alignment });
        Ok(Self {
            id,
            kind: Kind::Structure(members),
            ir: ir::Type::pointer(Space::Private),
            layout,
            depth,
            has_packing,
        })
    }

    pub fn layout(&self) -> Result<Layout> {
        self.layout.ok_or_else(|| error!("the type %{} has no size", self.id))
    }

    pub fn size(&self) -> Result<u64> {
        Ok(self.layout()?.size)
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Structure(_))
    }

    /// Whether its values are addresses, though it is no pointer.
    pub fn is_indirect(&self) -> bool {
        self.is_aggregate() || matches!(self.kind, Kind::Image(..))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Scalar | Kind::Vector(_))
    }

    /// Fails unless a value of the other type can stand for one of this.
    pub fn accept(&self, other: &Self) -> Result<()> {
        let is_alike = match (&self.kind, &other.kind) {
            (Kind::Image(kind, access), Kind::Image(other_kind, other_access)) => {
                (kind, access) == (other_kind, other_access)
            }
            _ => self.ir == other.ir && !self.is_indirect() && !other.is_indirect(),
        };
        ensure!(self.id == other.id || is_alike, "an operand has the type %{}, not %{}", other.id, self.id);
        Ok(())
    }

    pub fn member_count(&self) -> Result<u64> {
        Ok(match &self.kind {
            Kind::Vector(_) => self.ir.lanes.into(),
            Kind::Array(_, length) => *length,
            Kind::Structure(members) => members.len() as u64,
            _ => bail!("the type %{} is not a composite", self.id),
        })
    }

    /// The type and the offset of a component, an element or a member.
    pub fn member(&self, index: u64) -> Result<(Type, u64)> {
        ensure!(index < self.member_count()?, "the type %{} has no member {index}", self.id);
        match &self.kind {
            Kind::Vector(element) | Kind::Array(element, _) => Ok((element.clone(), index * element.size()?)),
            Kind::Structure(members) => Ok(members[index as usize].clone()),
            _ => unreachable!("only composites have members"),
        }
    }
}

#[derive(Default)]
pub struct Types {
    pub types: FxHashMap<Id, Type>,
    pub targets: FxHashMap<Id, Type>,
}

impl Types {
    pub fn get(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| error!("%{id} is not a type"))
    }

    pub fn target(&self, pointer: &TypeData) -> Result<Type> {
        self.targets.get(&pointer.id).cloned().ok_or_else(|| error!("the type %{} is not a pointer", pointer.id))
    }

    pub fn list(&self, ids: &[Id]) -> Result<Vec<Type>> {
        ids.iter().map(|&id| self.get(id)).collect()
    }
}
