//! `__attribute__`. Those that mean nothing here are ignored, wherever they stand.

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::{Qualifiers, Space, Type, VECTOR_LANES};
use ferrocl_ir::{Inlining, Kernel, Unroll};

use super::{Checker, Result};
use crate::dialect;
use crate::program::KernelAttributes;
use crate::syntax::tree::{Attribute, ExpressionId, ExpressionKind, Modifier, TokenId};

/// What `aligned` without an argument means: the alignment of `long16`.
const WIDEST_ALIGNMENT: u32 = 128;

#[derive(Clone, Copy)]
pub enum VectorSize {
    Lanes(u64),
    Bytes(u64),
}

/// The spaces that `address_space` numbers from 1 on, as SPIR does. Other numbers are those of some vendor's hardware.
const NUMBERED_SPACES: [Space; 4] = [Space::Global, Space::Constant, Space::Local, Space::Generic];

/// What has come of the attributes that name an address space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpaceAttributes {
    Unused,
    FirstAt(TokenId),
    Ignored,
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub alignment: Option<u32>,
    /// Until it is moved to the type.
    space: Option<Space>,
    pub is_packed: bool,
    pub is_overloadable: bool,
    pub is_weak: bool,
    pub inlining: Inlining,
    pub unroll: Option<Unroll>,
    pub vector_size: Option<VectorSize>,
    pub required_local_size: Option<[u64; 3]>,
    pub required_sub_group_size: Option<u16>,
    pub of_kernel: KernelAttributes,
}

impl Checker<'_> {
    pub(super) fn read_attributes(&mut self, list: &[Attribute], attributes: &mut Attributes) {
        for attribute in list {
            // A bad attribute is left out, and what it stands on is declared all the same.
            _ = self.read_attribute(attribute, attributes);
        }
    }

    fn read_attribute(&mut self, attribute: &Attribute, attributes: &mut Attributes) -> Result<()> {
        let name = dialect::without_underscores(self.name(attribute.name.symbol));
        match (name, &attribute.arguments[..]) {
            ("packed", _) => attributes.is_packed = true,
            ("overloadable", _) => attributes.is_overloadable = true,
            ("weak", _) => attributes.is_weak = true,
            ("always_inline", _) => attributes.inlining = Inlining::Always,
            ("noinline", _) => attributes.inlining = Inlining::Never,
            ("aligned", []) => attributes.alignment = attributes.alignment.max(Some(WIDEST_ALIGNMENT)),
            ("aligned", &[bytes]) => self.align_as(bytes, attributes)?,
            ("opencl_unroll_hint", []) => attributes.unroll = Some(Unroll::Wanted),
            ("opencl_unroll_hint", &[count]) => {
                let is_one = self.positive(count, "an unroll factor")? == 1;
                attributes.unroll = Some(if is_one { Unroll::Never } else { Unroll::Wanted });
            }
            ("ext_vector_type", &[lanes]) => {
                attributes.vector_size = Some(VectorSize::Lanes(self.positive(lanes, "a vector's size")?));
            }
            ("vector_size", &[bytes]) => {
                attributes.vector_size = Some(VectorSize::Bytes(self.positive(bytes, "a vector's size")?));
            }
            ("reqd_work_group_size" | "work_group_size_hint", &[x, y, z]) => {
                let [x, y, z] = [x, y, z].map(|size| self.positive(size, "a work-group size"));
                let [x, y, z] = [x?, y?, z?];
                if name == "reqd_work_group_size" {
                    attributes.required_local_size = Some([x, y, z]);
                }
                attributes.of_kernel.set(name, format!("{x},{y},{z}"));
            }
            ("intel_reqd_sub_group_size", &[size]) => {
                let size = self.positive(size, "a sub-group size")?;
                let Some(size) = Kernel::SUB_GROUP_SIZES.into_iter().find(|&known| size == known.into()) else {
                    return self
                        .fail(format!("a sub-group size must be one of {:?}, not {size}", Kernel::SUB_GROUP_SIZES));
                };
                attributes.required_sub_group_size = Some(size);
                attributes.of_kernel.set(name, size.to_string());
            }
            ("vec_type_hint", &[hint]) => {
                let ExpressionKind::Type(hint) = &self.unit.tree[hint].kind else {
                    return self.fail_at(attribute.name.at, "'vec_type_hint' takes a type");
                };
                let hint = self.type_name(hint)?.ty;
                if hint.element().is_none() || hint == Type::BOOL {
                    return self.fail_with("'vec_type_hint' takes a scalar or vector type, not {}", hint);
                }
                attributes.of_kernel.set(name, self.types.spell(hint));
            }
            (
                "aligned"
                | "opencl_unroll_hint"
                | "ext_vector_type"
                | "vector_size"
                | "reqd_work_group_size"
                | "work_group_size_hint"
                | "intel_reqd_sub_group_size"
                | "vec_type_hint",
                _,
            ) => {
                return self
                    .fail_at(attribute.name.at, format!("wrong number of arguments for the attribute '{name}'"));
            }
            // To ignore these would change what the program computes.
            ("mode" | "cleanup", _) => {
                return self.fail_at(attribute.name.at, format!("OpenCL C does not have the attribute '{name}'"));
            }
            _ if self.space_attributes == SpaceAttributes::Ignored => {}
            _ => attributes.space = self.space_named(name, attribute)?.or(attributes.space),
        }
        Ok(())
    }

    fn space_named(&mut self, name: &str, attribute: &Attribute) -> Result<Option<Space>> {
        let space = match name {
            "opencl_global" | "opencl_global_device" | "opencl_global_host" => Some(Space::Global),
            "opencl_constant" => Some(Space::Constant),
            "opencl_local" => Some(Space::Local),
            "opencl_private" => Some(Space::Private),
            "opencl_generic" => Some(Space::Generic),
            "address_space" => None,
            _ => return Ok(None),
        };
        if self.space_attributes == SpaceAttributes::Unused {
            self.space_attributes = SpaceAttributes::FirstAt(attribute.name.at);
        }
        let (None, &[number]) = (space, &attribute.arguments[..]) else { return Ok(space) };
        let number = self.integer_constant(number, "the number of an address space")?;
        Ok((1..).zip(NUMBERED_SPACES).find(|&(known, _)| known == number).map(|(_, space)| space))
    }

    /// Makes a qualifier of an address space that was given as an attribute.
    pub(super) fn move_space(&mut self, attributes: &mut Attributes, qualifiers: &mut Qualifiers) -> Result<()> {
        attributes.space.take().map_or(Ok(()), |space| self.qualify(qualifiers, Modifier::Space(space)))
    }

    /// The operand is a number of bytes or a type.
    pub(super) fn align_as(&mut self, operand: ExpressionId, attributes: &mut Attributes) -> Result<()> {
        let bytes = match self.unit.tree[operand].kind {
            ExpressionKind::Type(_) => self.alignment_of(operand)?.into(),
            _ => self.positive(operand, "an alignment")?,
        };
        if !bytes.is_power_of_two() {
            return self.fail("an alignment must be a power of two");
        }
        self.bound(Limit::ALIGNMENT, bytes)?;
        attributes.alignment = attributes.alignment.max(Some(bytes as u32));
        Ok(())
    }

    fn positive(&mut self, expression: ExpressionId, what: &str) -> Result<u64> {
        match u64::try_from(self.integer_constant(expression, what)?) {
            Ok(number @ 1..) => Ok(number),
            _ => self.fail(format!("{what} must be greater than zero")),
        }
    }

    /// The type that `ext_vector_type` or `vector_size` makes of `element`.
    pub(super) fn vector_of(&mut self, element: Type, size: VectorSize) -> Result<Type> {
        let (Type::Scalar(scalar), false) = (element, element == Type::BOOL) else {
            return self.fail_with("a vector cannot have components of type {}", element);
        };
        let fits = |&lanes: &u8| match size {
            VectorSize::Lanes(wanted) => u64::from(lanes) == wanted,
            VectorSize::Bytes(wanted) => u64::from(u32::from(lanes) * scalar.size()) == wanted,
        };
        match VECTOR_LANES.into_iter().find(fits) {
            Some(lanes) => Ok(Type::Vector(scalar.standard(), lanes)),
            None => self.fail("a vector must have 2, 3, 4, 8 or 16 components"),
        }
    }
}
