//! The specifiers at the start of a declaration.

use ferrocl_builtins::Version;
use ferrocl_builtins::types::{Access, Keyword, Qualified, Qualifiers, Scalar, Space, Type};
use smallvec::SmallVec;

use super::attribute::Attributes;
use super::scope::Binding;
use super::{Checker, Reported, Result};
use crate::syntax::tree::{Modifier, Specifier, SpecifierKind, Storage, TypeWord};
use crate::token::Symbol;

/// What a declaration's specifiers say.
#[derive(Clone)]
pub struct Specified {
    pub ty: Qualified,
    /// The name that the type was given by, if it is not the type's own.
    pub alias: Option<Alias>,
    pub storage: Option<Storage>,
    pub is_inline: bool,
    pub is_kernel: bool,
    /// Whether the type is `__auto_type`, and so has only its qualifiers yet.
    pub is_inferred: bool,
    pub attributes: Attributes,
    /// The alignment that a typedef gave the type.
    pub type_alignment: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Alias {
    Typedef(Symbol),
    Enum(Symbol),
}

fn type_of_words(words: &[TypeWord]) -> Option<Type> {
    use TypeWord::*;
    let (sign, rest) = match words {
        [sign @ (Signed | Unsigned), rest @ ..] => (Some(*sign), rest),
        _ => (None, words),
    };
    let scalar = match (sign, rest) {
        (None, [Void]) => return Some(Type::Void),
        (None, [Bool]) => Scalar::Bool,
        (None, [Half]) => Scalar::Half,
        (None, [Float]) => Scalar::Float,
        (None, [Double]) => Scalar::Double,
        (_, [Char]) => Scalar::Char,
        (_, [Short] | [Short, Int]) => Scalar::Short,
        (_, [] | [Int]) => Scalar::Int,
        (_, [Long] | [Long, Int]) => Scalar::Long,
        (Some(Unsigned), [Long, Long] | [Long, Long, Int]) => return Some(Type::Scalar(Scalar::ULongLong)),
        (_, [Long, Long] | [Long, Long, Int]) => Scalar::LongLong,
        _ => return None,
    };
    Some(Type::Scalar(if sign == Some(Unsigned) { scalar.to_unsigned() } else { scalar }))
}

impl Checker<'_> {
    /// `stands_alone` says that no declarator follows, in which case `struct S` declares a new `S`.
    pub(super) fn specifiers(&mut self, list: &[Specifier], stands_alone: bool) -> Result<Specified> {
        let mut specified = Specified {
            ty: Type::Void.into(),
            alias: None,
            storage: None,
            is_inline: false,
            is_kernel: false,
            is_inferred: false,
            attributes: Attributes::default(),
            type_alignment: None,
        };
        let mut words = SmallVec::<[TypeWord; 4]>::new();
        let (mut named, mut access, mut pipe) = (None, None, None);
        let mut rest = list;
        while let Some(specifier) = rest.split_off_first() {
            self.focus(specifier.at);
            match specifier.kind {
                SpecifierKind::Word(word) => words.push(word),
                SpecifierKind::Attributes(ref list) => self.read_attributes(list, &mut specified.attributes),
                SpecifierKind::Alignment(operand) => self.align_as(operand, &mut specified.attributes)?,
                SpecifierKind::Modifier(Modifier::Inline) => specified.is_inline = true,
                SpecifierKind::Modifier(Modifier::Kernel) => specified.is_kernel = true,
                SpecifierKind::Modifier(Modifier::Pipe) => pipe = Some(specifier.at),
                SpecifierKind::Modifier(Modifier::Storage(storage)) => self.set_storage(&mut specified, storage),
                SpecifierKind::Modifier(Modifier::Access(new)) => {
                    if access.replace(new).is_some_and(|old| old != new) {
                        self.error("an image or a pipe can have only one access qualifier");
                    }
                }
                SpecifierKind::Modifier(qualifier) => self.qualify(&mut specified.ty.qualifiers, qualifier)?,
                SpecifierKind::Typedef(symbol) if self.names.get(symbol) == Some(Binding::AutoType) => {
                    (named, specified.is_inferred) = (Some(Type::Void.into()), true);
                }
                SpecifierKind::Typedef(symbol) => {
                    let Some(Binding::Typedef { ty, alignment }) = self.names.get(symbol) else {
                        return Err(self.not_a_type(symbol));
                    };
                    (named, specified.type_alignment) = (Some(ty), alignment);
                    specified.alias = Some(Alias::Typedef(symbol));
                }
                SpecifierKind::Typeof(operand) => named = Some(self.type_of(operand)?),
                SpecifierKind::Record(kind, ref tagged) => {
                    let attributes = self.definition_attributes(tagged, &mut rest);
                    named = Some(self.record(kind, tagged, &attributes, specifier.at, stands_alone)?.into());
                }
                SpecifierKind::Enum(ref tagged) => {
                    let attributes = self.definition_attributes(tagged, &mut rest);
                    named = Some(self.enumeration(tagged, attributes.is_packed)?.into());
                    specified.alias = tagged.tag.map(|tag| Alias::Enum(tag.symbol));
                }
            }
        }
        self.focus(list[0].at);
        self.move_space(&mut specified.attributes, &mut specified.ty.qualifiers)?;
        words.sort_unstable();
        match (named, type_of_words(&words)) {
            (Some(named), _) if words.is_empty() => specified.ty = self.merge(named, specified.ty.qualifiers)?,
            (None, Some(ty)) => specified.ty.ty = ty,
            _ if words[..] == [TypeWord::Long, TypeWord::Double] => {
                return self.fail("'long double' is reserved in OpenCL C");
            }
            _ => return self.fail("these type specifiers do not go together"),
        }
        if let Some(at) = pipe {
            self.focus(at);
            specified.ty.ty = self.pipe_of(specified.ty.ty)?;
        }
        if let Some(access) = access {
            specified.ty.ty = self.with_access(specified.ty.ty, access)?;
        }
        self.require_named_type(specified.ty.ty)?;
        Ok(specified)
    }

    fn not_a_type(&mut self, symbol: Symbol) -> Reported {
        if self.names.get(symbol) == Some(Binding::Invalid) || self.skipped_names.contains(&symbol) {
            return Reported;
        }
        self.error(format!("'{}' does not name a type here", self.name(symbol)))
    }

    fn set_storage(&mut self, specified: &mut Specified, storage: Storage) {
        if let Storage::Auto | Storage::Register = storage {
            self.error("OpenCL C has no 'auto' or 'register' storage class");
        } else if specified.storage.replace(storage).is_some_and(|old| old != storage) {
            self.error("a declaration can have only one storage class");
        } else if storage != Storage::Typedef && self.unit.input.options.version < Version::V1_2 {
            self.error("'static' and 'extern' need -cl-std=CL1.2 or later");
        }
    }

    fn with_access(&mut self, ty: Type, access: Access) -> Result<Type> {
        match ty {
            Type::Image(..) if access == Access::ReadWrite && self.unit.input.options.version < Version::V2_0 => {
                self.fail("'read_write' images need -cl-std=CL2.0 or later")
            }
            Type::Image(kind, _) => Ok(Type::Image(kind, access)),
            Type::Pipe(..) if access == Access::ReadWrite => self.fail("a pipe cannot be 'read_write'"),
            Type::Pipe(packet, _) => Ok(Type::Pipe(packet, access)),
            _ => self.fail_with(&format!("'{}' applies only to images and pipes, not to {{}}", access.name()), ty),
        }
    }

    /// Adds a qualifier.
    pub(super) fn qualify(&mut self, qualifiers: &mut Qualifiers, modifier: Modifier) -> Result<()> {
        match modifier {
            Modifier::Const => qualifiers.is_const = true,
            Modifier::Volatile => qualifiers.is_volatile = true,
            Modifier::Restrict => qualifiers.is_restrict = true,
            Modifier::Space(Space::Generic) if self.features.default_pointee != Space::Generic => {
                return self.fail("the 'generic' address space needs -cl-std=CL2.0 or later, and a device that has it");
            }
            Modifier::Space(new) => {
                if let Some(old) = qualifiers.space.replace(new).filter(|&old| old != new) {
                    return self.fail(format!("a type cannot be in both '{}' and '{}' memory", old.name(), new.name()));
                }
            }
            _ => return self.fail("only qualifiers can follow '*'"),
        }
        Ok(())
    }

    fn merge(&mut self, mut ty: Qualified, more: Qualifiers) -> Result<Qualified> {
        ty.qualifiers.is_const |= more.is_const;
        ty.qualifiers.is_volatile |= more.is_volatile;
        ty.qualifiers.is_restrict |= more.is_restrict;
        if let Some(space) = more.space {
            self.qualify(&mut ty.qualifiers, Modifier::Space(space))?;
        }
        Ok(ty)
    }
}
