//! Declarators, which derive pointer, array and function types from what the specifiers say.

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::{Prototype, Qualified, Space, Type};

use super::attribute::Attributes;
use super::optional::DEVICE_ENQUEUE;
use super::specifiers::{Alias, Specified};
use super::{Checker, Result};
use crate::syntax::tree::{Declarator, Derivation, ExpressionId, Name, Specifier, SpecifierKind, TokenId, TypeName};
use crate::token::Symbol;

pub struct Declared {
    pub ty: Qualified,
    /// Those of the specifiers and of the declarator.
    pub attributes: Attributes,
    /// The alignment that a typedef gave the type.
    pub type_alignment: Option<u32>,
    /// If a function is declared.
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: Option<Symbol>,
    pub at: TokenId,
    /// An array has become a pointer.
    pub ty: Qualified,
    /// What the specifiers called their type.
    pub alias: Option<(Alias, Type)>,
}

impl Checker<'_> {
    pub(super) fn required_name(&mut self, declarator: &Declarator) -> Result<Name> {
        match declarator.name {
            Some(symbol) => Ok(Name { symbol, at: declarator.at }),
            None => self.fail_at(declarator.at, "expected a name in this declaration"),
        }
    }

    pub(super) fn reject_storage(&mut self, specified: &Specified, what: &str) -> Result<()> {
        if specified.storage.is_some() || specified.is_inline || specified.is_kernel {
            return self.fail(format!("{what} cannot have a storage class, 'inline' or 'kernel'"));
        }
        Ok(())
    }

    /// The type in a cast, `sizeof` or the like.
    pub(super) fn type_name(&mut self, type_name: &TypeName) -> Result<Qualified> {
        Ok(self.declared_type(type_name)?.ty)
    }

    pub(super) fn declared_type(&mut self, type_name: &TypeName) -> Result<Declared> {
        let specified = self.specifiers(&type_name.specifiers, false)?;
        self.reject_storage(&specified, "a type name")?;
        if let Some(name) = type_name.declarator.name {
            return self.fail_at(type_name.declarator.at, format!("expected ')' before '{}'", self.name(name)));
        }
        self.declarator(&specified, &type_name.declarator)
    }

    /// Leaves the focus on the declared name.
    pub(super) fn declarator(&mut self, specified: &Specified, declarator: &Declarator) -> Result<Declared> {
        self.spend(1)?;
        if specified.is_inferred {
            return self.fail_at(declarator.at, "'__auto_type' needs the plain name of a variable, and an initializer");
        }
        let mut declared = Declared {
            ty: specified.ty,
            attributes: specified.attributes.clone(),
            type_alignment: specified.type_alignment,
            parameters: Vec::new(),
        };
        for (at, derivation) in declarator.derivations.iter().rev() {
            self.focus(*at);
            if let Derivation::Attributes(list) = derivation {
                self.read_attributes(list, &mut declared.attributes);
                self.move_space(&mut declared.attributes, &mut declared.ty.qualifiers)?;
                continue;
            }
            self.apply_vector_size(&mut declared)?;
            self.bound(Limit::DERIVATIONS, self.types.derivations(declared.ty.ty) + 1)?;
            match derivation {
                Derivation::Pointer(modifiers) => self.derive_pointer(&mut declared, modifiers)?,
                Derivation::Block(modifiers) => self.derive_block(&mut declared, modifiers)?,
                Derivation::Array(length) => declared.ty.ty = self.derive_array(declared.ty.ty, *length, *at)?,
                Derivation::Function(parameters) => self.derive_function(&mut declared, parameters, *at)?,
                _ => return self.fail("OpenCL C has no variadic functions but printf"),
            }
        }
        self.focus(declarator.at);
        self.apply_vector_size(&mut declared)?;
        if declared.ty.qualifiers.is_restrict && !self.types.innermost(declared.ty.ty).is_pointer() {
            return self.fail_with("'restrict' applies only to pointers, not to {}", declared.ty.ty);
        }
        Ok(declared)
    }

    fn apply_vector_size(&mut self, declared: &mut Declared) -> Result<()> {
        if let Some(size) = declared.attributes.vector_size.take() {
            declared.ty.ty = self.vector_of(declared.ty.ty, size)?;
        }
        Ok(())
    }

    fn derive_pointer(&mut self, declared: &mut Declared, modifiers: &[Specifier]) -> Result<()> {
        match declared.ty.ty {
            Type::Function(_) => return self.fail("OpenCL C has no pointers to functions"),
            ty @ (Type::Image(..) | Type::Sampler | Type::Pipe(..) | Type::Block(_)) => {
                return self.fail_with("there can be no pointer to {}", ty);
            }
            _ => {}
        }
        (declared.ty, declared.type_alignment) = (self.declared_pointer_to(declared.ty).into(), None);
        self.qualify_derived(declared, modifiers)
    }

    fn derive_block(&mut self, declared: &mut Declared, modifiers: &[Specifier]) -> Result<()> {
        self.require_since_2_0(DEVICE_ENQUEUE, "a block")?;
        let Type::Function(prototype) = declared.ty.ty else {
            return self.fail("the type of a block needs a list of parameters, as in 'int (^name)(void)'");
        };
        (declared.ty, declared.type_alignment) = (Type::Block(prototype).into(), None);
        self.qualify_derived(declared, modifiers)
    }

    fn qualify_derived(&mut self, declared: &mut Declared, modifiers: &[Specifier]) -> Result<()> {
        for modifier in modifiers {
            self.focus(modifier.at);
            match &modifier.kind {
                SpecifierKind::Modifier(modifier) => self.qualify(&mut declared.ty.qualifiers, *modifier)?,
                SpecifierKind::Attributes(list) => self.read_attributes(list, &mut declared.attributes),
                _ => return self.fail("only qualifiers can follow '*'"),
            }
        }
        self.move_space(&mut declared.attributes, &mut declared.ty.qualifiers)
    }

    fn declared_pointer_to(&mut self, mut target: Qualified) -> Type {
        target.qualifiers.space.get_or_insert(self.features.default_pointee);
        self.types.pointer_to(target)
    }

    fn derive_array(&mut self, element: Type, length: Option<ExpressionId>, at: TokenId) -> Result<Type> {
        if let Type::Image(..) | Type::Sampler | Type::Pipe(..) | Type::Function(_) | Type::Block(_) = element {
            return self.fail_with("there can be no array of {}", element);
        }
        self.layout(element)?;
        let Some(length) = length else { return Ok(self.types.array_of(element, None)) };
        let length = self.integer_constant(length, "OpenCL C has no variable-length arrays: an array's length")?;
        self.focus(at);
        match u64::try_from(length) {
            Ok(length) => self.array_of(element, length),
            Err(_) => self.fail(format!("an array's length cannot be negative, but this is {length}")),
        }
    }

    pub(super) fn array_of(&mut self, element: Type, length: u64) -> Result<Type> {
        self.bound(Limit::OBJECT_SIZE, self.types.size(element).max(1).saturating_mul(length))?;
        Ok(self.types.array_of(element, Some(length)))
    }

    pub(super) fn derive_function(&mut self, declared: &mut Declared, list: &[TypeName], at: TokenId) -> Result<()> {
        let result = declared.ty.ty;
        if let Type::Array(_) | Type::Function(_) | Type::Image(..) | Type::Pipe(..) | Type::Block(_) = result {
            return self.fail_with("a function cannot return {}", result);
        }
        if declared.ty.space() != Space::Private {
            return self.fail("a function's result cannot have an address space");
        }
        let parameter = |parameter| self.nested(at, |checker| checker.parameter(parameter));
        let mut parameters = list.iter().map(parameter).collect::<Result<Vec<_>>>()?;
        if let [Parameter { name: None, ty: Qualified { ty: Type::Void, .. }, .. }] = parameters[..] {
            parameters.clear();
        }
        if let Some(parameter) = parameters.iter().find(|parameter| parameter.ty.ty == Type::Void) {
            return self.fail_at(parameter.at, "a parameter cannot have the type 'void'");
        }
        let prototype = Prototype { result, parameters: parameters.iter().map(|parameter| parameter.ty.ty).collect() };
        (declared.ty, declared.parameters) = (Type::Function(self.types.prototype(prototype)).into(), parameters);
        Ok(())
    }

    fn parameter(&mut self, parameter: &TypeName) -> Result<Parameter> {
        let specified = self.specifiers(&parameter.specifiers, false)?;
        self.reject_storage(&specified, "a parameter")?;
        let ty = self.declarator(&specified, &parameter.declarator)?.ty;
        let ty = match ty.ty {
            Type::Array(id) => self.declared_pointer_to(ty.with_type(self.types[id].element)).into(),
            Type::Function(_) => return self.fail("OpenCL C has no pointers to functions"),
            Type::Block(_) => return self.fail("a parameter cannot be a block"),
            _ if ty.space() == Space::Private => ty,
            Type::Image(..) | Type::Sampler | Type::Pipe(..) => ty.ty.into(),
            _ => return self.fail_with("a parameter is private and cannot have the type {}; was a '*' meant?", ty),
        };
        let alias = specified.alias.map(|alias| (alias, specified.ty.ty));
        Ok(Parameter { name: parameter.declarator.name, at: parameter.declarator.at, ty, alias })
    }
}
