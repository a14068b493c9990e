//! The types of OpenCL C. A [`Type`] is a small value, and two types are the same exactly when they compare equal;
//! what does not fit in one is interned in [`Types`].

mod record;
mod scalar;
mod spelling;

use std::hash::Hash;
use std::ops::Index;

use ferrocl_ir as ir;
pub use ferrocl_ir::{Access, ImageKind, Space};
use rustc_hash::FxHashMap;

pub use record::{Field, Layout, Record, RecordKind, Symbol};
pub use scalar::Scalar;
pub use spelling::{IMAGE_KINDS, Keyword};

/// The lane counts that a vector type can have.
pub const VECTOR_LANES: [u8; 5] = [2, 3, 4, 8, 16];

/// A type without its qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Pointer(PointerId),
    Array(ArrayId),
    Record(RecordId),
    Function(PrototypeId),
    Image(ImageKind, Access),
    Sampler,
    Event,
    /// The id is that of a private pointer to a packet.
    Pipe(PointerId, Access),
    Handle(Handle),
    /// It has no objects: a variable of this type is another name for a block literal.
    Block(PrototypeId),
}

/// A type whose values are 64 bits that only built-ins can make sense of. Zero stands for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Reservation,
    Queue,
    DeviceEvent,
    /// The kernel that a block is launched as. Programs cannot name this type.
    Kernel,
}

impl Type {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const INT: Self = Self::Scalar(Scalar::Int);
    pub const UINT: Self = Self::Scalar(Scalar::UInt);
    pub const LONG: Self = Self::Scalar(Scalar::Long);
    pub const SIZE: Self = Self::Scalar(Scalar::ULong);

    /// A scalar for one lane, and a vector for more.
    pub fn numeric(element: Scalar, lanes: u8) -> Self {
        if lanes == 1 { Self::Scalar(element) } else { Self::Vector(element, lanes) }
    }

    /// The scalar itself, or a vector's element type.
    pub fn element(self) -> Option<Scalar> {
        match self {
            Self::Scalar(element) | Self::Vector(element, _) => Some(element),
            _ => None,
        }
    }

    /// A vector's lane count, and 1 for any other type.
    pub fn lanes(self) -> u8 {
        match self {
            Self::Vector(_, lanes) => lanes,
            _ => 1,
        }
    }

    /// The type of one component of a vector, and any other type itself.
    #[inline]
    pub fn lane(self) -> Self {
        self.element().map_or(self, Self::Scalar)
    }

    /// Whether this is an integer scalar.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Scalar(scalar) if scalar.is_integer())
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    /// Whether a value of this type lives in memory, and is handled through its address.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// The address space, if one was written. A pointer's target always has one.
    pub space: Option<Space>,
}

/// A type with its qualifiers. Those of an array stand for those of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

impl Qualified {
    pub fn in_space(ty: Type, space: Space) -> Self {
        Self { ty, qualifiers: Qualifiers { space: Some(space), ..Qualifiers::default() } }
    }

    pub fn space(self) -> Space {
        self.qualifiers.space.unwrap_or(Space::Private)
    }

    /// Another type with the same qualifiers.
    pub fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        Self { ty, qualifiers: Qualifiers::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Type,
    /// Absent while the array is incomplete.
    pub length: Option<u64>,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prototype {
    pub result: Type,
    pub parameters: Vec<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointerId(u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PrototypeId(u32);

struct Interner<T> {
    items: Vec<T>,
    indices: FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), indices: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn intern(&mut self, item: T) -> u32 {
        *self.indices.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

/// The derived types of one translation unit.
#[derive(Default)]
pub struct Types {
    pointers: Interner<Qualified>,
    arrays: Interner<Array>,
    prototypes: Interner<Prototype>,
    records: Vec<Record>,
    ndrange: Option<RecordId>,
}

impl Types {
    pub fn pointer_to(&mut self, mut target: Qualified) -> Type {
        target.qualifiers.space = Some(target.space());
        Type::Pointer(PointerId(self.pointers.intern(target)))
    }

    pub fn pipe_of(&mut self, packet: Type, access: Access) -> Type {
        Type::Pipe(PointerId(self.pointers.intern(Qualified::in_space(packet, Space::Private))), access)
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        Type::Array(ArrayId(self.arrays.intern(Array { element, length })))
    }

    pub fn prototype(&mut self, prototype: Prototype) -> PrototypeId {
        PrototypeId(self.prototypes.intern(prototype))
    }

    pub fn add_record(&mut self, record: Record) -> RecordId {
        self.records.push(record);
        RecordId(self.records.len() as u32 - 1)
    }

    /// `ndrange_t`, a structure whose members programs cannot name.
    pub fn ndrange(&mut self) -> Type {
        let id = self.ndrange.unwrap_or_else(|| {
            let (name, layout) = ("ndrange_t".into(), Some(Layout { size: ir::enqueue::RANGE_BYTES, alignment: 8 }));
            self.add_record(Record { name, layout, ..Record::incomplete(RecordKind::Struct, None) })
        });
        Type::Record(*self.ndrange.insert(id))
    }

    pub fn record_mut(&mut self, id: RecordId) -> &mut Record {
        &mut self.records[id.0 as usize]
    }

    /// What `ty` points to, if it is a pointer.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Qualified> {
        match ty {
            Type::Pointer(id) => Some(self[id]),
            _ => None,
        }
    }

    /// The element type of an array of any number of dimensions, and any other type itself.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Type::Array(id) = ty {
            ty = self[id].element;
        }
        ty
    }

    /// How many pointer and array types lie between this type and one that is not derived.
    pub fn derivations(&self, ty: Type) -> usize {
        let inner = |&ty: &Type| match ty {
            Type::Pointer(id) => Some(self[id].ty),
            Type::Array(id) => Some(self[id].element),
            _ => None,
        };
        std::iter::successors(inner(&ty), inner).count()
    }

    /// Whether two types are the same, but for `long long` in place of `long`.
    pub fn are_alike(&self, first: Type, second: Type) -> bool {
        match (first, second) {
            _ if first == second => true,
            (Type::Scalar(x), Type::Scalar(y)) => x.standard() == y.standard(),
            (Type::Pointer(x), Type::Pointer(y)) => {
                self[x].qualifiers == self[y].qualifiers && self.are_alike(self[x].ty, self[y].ty)
            }
            (Type::Array(x), Type::Array(y)) => {
                self[x].length == self[y].length && self.are_alike(self[x].element, self[y].element)
            }
            (Type::Function(x), Type::Function(y)) | (Type::Block(x), Type::Block(y)) => {
                self.are_alike(self[x].result, self[y].result)
                    && self.are_all_alike(&self[x].parameters, &self[y].parameters)
            }
            _ => false,
        }
    }

    pub fn are_all_alike(&self, first: &[Type], second: &[Type]) -> bool {
        first.len() == second.len() && first.iter().zip(second).all(|(&x, &y)| self.are_alike(x, y))
    }

    /// Whether this is `long long`, signed or not, or a pointer or an array that leads to one.
    pub fn has_long_long(&self, ty: Type) -> bool {
        match ty {
            Type::Scalar(scalar) => scalar != scalar.standard(),
            Type::Pointer(id) => self.has_long_long(self[id].ty),
            Type::Array(id) => self.has_long_long(self[id].element),
            _ => false,
        }
    }

    /// The same type with `long` in place of `long long`.
    pub fn standard(&mut self, ty: Type) -> Type {
        match ty {
            Type::Scalar(scalar) => Type::Scalar(scalar.standard()),
            Type::Pointer(id) if self.has_long_long(ty) => {
                let target = self.standard(self[id].ty);
                self.pointer_to(self[id].with_type(target))
            }
            Type::Array(id) if self.has_long_long(ty) => {
                let element = self.standard(self[id].element);
                self.array_of(element, self[id].length)
            }
            _ => ty,
        }
    }

    /// The more complete of two types, if they are compatible.
    pub fn composite(&self, first: Type, second: Type) -> Option<Type> {
        match (first, second) {
            _ if self.are_alike(first, second) => Some(first),
            (Type::Array(x), Type::Array(y)) if self.are_alike(self[x].element, self[y].element) => {
                match (self[x].length, self[y].length) {
                    (None, _) => Some(second),
                    (_, None) => Some(first),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The size and alignment of an object of this type, unless the type is incomplete or has no objects.
    #[inline]
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let natural = |size: u32| Some(Layout { size: size.into(), alignment: size });
        match ty {
            Type::Void | Type::Function(_) | Type::Block(_) => None,
            Type::Scalar(scalar) => natural(scalar.size()),
            Type::Vector(element, lanes) => natural(element.size() * u32::from(lanes).next_power_of_two()),
            Type::Pointer(_) | Type::Image(..) | Type::Event => natural(8),
            Type::Pipe(..) | Type::Handle(_) => natural(8),
            Type::Sampler => natural(4),
            Type::Record(id) => self[id].layout,
            Type::Array(id) => {
                let element = self.layout(self[id].element)?;
                Some(Layout { size: element.size.saturating_mul(self[id].length?), ..element })
            }
        }
    }

    /// The IR type of a value of this type. An aggregate is represented by its address.
    #[inline]
    pub fn ir_type(&self, ty: Type) -> ir::Type {
        match ty {
            Type::Void | Type::Function(_) | Type::Block(_) => ir::Type::VOID,
            Type::Scalar(scalar) => scalar.ir().into(),
            Type::Vector(element, lanes) => ir::Type::new(element.ir(), lanes.into()),
            Type::Pointer(id) => ir::Type::pointer(self[id].space()),
            Type::Array(_) | Type::Record(_) => ir::Type::pointer(Space::Private),
            Type::Image(..) => ir::Type::pointer(Space::Constant),
            Type::Sampler => ir::Type::I32,
            Type::Event | Type::Handle(_) => ir::Type::I64,
            Type::Pipe(..) => ir::Type::pointer(Space::Global),
        }
    }

    /// The size of an object of this type. As in GNU C, `void` counts as one byte.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(1, |layout| layout.size)
    }
}

impl Index<PointerId> for Types {
    type Output = Qualified;
    #[inline]
    fn index(&self, id: PointerId) -> &Qualified {
        &self.pointers.items[id.0 as usize]
    }
}

impl Index<ArrayId> for Types {
    type Output = Array;
    #[inline]
    fn index(&self, id: ArrayId) -> &Array {
        &self.arrays.items[id.0 as usize]
    }
}

impl Index<RecordId> for Types {
    type Output = Record;
    #[inline]
    fn index(&self, id: RecordId) -> &Record {
        &self.records[id.0 as usize]
    }
}

impl Index<PrototypeId> for Types {
    type Output = Prototype;
    #[inline]
    fn index(&self, id: PrototypeId) -> &Prototype {
        &self.prototypes.items[id.0 as usize]
    }
}
