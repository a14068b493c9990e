//! Declarations, and the variables that they define in each address space.

use ferrocl_builtins::types::{Keyword, Layout, Qualified, Space, Type};
use ferrocl_ir::{self as ir, Linkage};

use super::declarator::Declared;
use super::initializer::Given;
use super::optional::GLOBAL_VARIABLES;
use super::scope::Binding;
use super::specifiers::Specified;
use super::{Checker, Result};
use crate::program::{GlobalId, Home, Local, LocalId, Step};
use crate::syntax::tree::{Declaration, Declarator, Derivation, ExpressionId, Name, Specifier, SpecifierKind, Storage};

/// What a variable outside functions or a string counts as, by the memory that it takes.
const GLOBAL_OPERATIONS: u64 = 2;
/// Stands in until the type is complete.
const NO_LAYOUT: Layout = Layout { size: 0, alignment: 1 };

impl Declared {
    /// The layout of the variable, whose type has the layout `natural`.
    fn layout(&self, natural: Layout) -> Layout {
        let asked = self.attributes.alignment.max(self.type_alignment).unwrap_or(1);
        Layout { alignment: natural.alignment.max(asked), ..natural }
    }
}

impl Checker<'_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        if let [Specifier { kind: SpecifierKind::Typedef(keyword), .. }] = declaration.specifiers[..]
            && self.names.get(keyword) == Some(Binding::LabelKeyword)
        {
            return self.declare_labels(declaration);
        }
        let specified = self.specifiers(&declaration.specifiers, declaration.declarators.is_empty());
        for (declarator, initializer) in &declaration.declarators {
            let outcome = specified.as_ref().map_err(|&reported| reported);
            if outcome.and_then(|specified| self.declare(specified, declarator, *initializer)).is_err()
                && let Some(symbol) = declarator.name
            {
                self.names.set(symbol, Binding::Invalid);
            }
        }
    }

    fn declare(&mut self, specified: &Specified, declarator: &Declarator, value: Option<ExpressionId>) -> Result<()> {
        let name = self.required_name(declarator)?;
        let is_variadic = declarator.derivations.iter().any(|(_, derived)| matches!(derived, Derivation::Variadic));
        if is_variadic && self.name(name.symbol) == "printf" {
            return Ok(());
        }
        let is_plain =
            || declarator.derivations.iter().all(|(_, derived)| matches!(derived, Derivation::Attributes(_)));
        let (declared, value) = match value {
            Some(value) if specified.is_inferred && is_plain() => {
                let value = self.value(value)?;
                let specified =
                    Specified { ty: specified.ty.with_type(value.ty), is_inferred: false, ..specified.clone() };
                (self.declarator(&specified, declarator)?, Some(Given::Checked(value)))
            }
            _ => (self.declarator(specified, declarator)?, value.map(Given::Written)),
        };
        let is_function = matches!(declared.ty.ty, Type::Function(_));
        let is_typedef = specified.storage == Some(Storage::Typedef);
        if value.is_some() && (is_function || is_typedef) {
            return self.fail("only a variable can have an initializer");
        }
        if is_typedef {
            if let Type::Record(id) = declared.ty.ty {
                let alias = self.name(name.symbol);
                self.types.record_mut(id).name_after_typedef(alias);
            }
            let alignment = declared.attributes.alignment.or(declared.type_alignment);
            if alignment.is_some_and(|asked| u64::from(asked) < self.types.size(declared.ty.ty)) {
                self.nodes.loosely_aligned.insert(self.types.ir_type(declared.ty.ty));
            }
            return self.bind(name, Binding::Typedef { ty: declared.ty, alignment });
        }
        if is_function {
            return self.declare_function(name, specified, &declared).map(drop);
        }
        if specified.is_kernel || specified.is_inline {
            return self.fail("only a function can be 'kernel' or 'inline'");
        }
        self.variable(name, specified.storage, &declared, value)
    }

    fn variable(
        &mut self,
        name: Name,
        storage: Option<Storage>,
        declared: &Declared,
        value: Option<Given>,
    ) -> Result<()> {
        let ty = declared.ty;
        self.require_type(self.types.innermost(ty.ty))?;
        let at_program_scope = self.frame.function.is_none();
        let is_static = at_program_scope || storage.is_some();
        match (self.types.innermost(ty.ty), ty.space()) {
            (Type::Image(..), _) => self.fail("an image can only be a function's parameter"),
            (Type::Pipe(..), _) => self.fail("a pipe can only be a function's parameter"),
            (Type::Block(_), _) => match value {
                Some(Given::Written(value)) if storage != Some(Storage::Extern) => self.name_block(name, ty.ty, value),
                _ => self.fail("a block variable needs an initializer, and cannot be 'extern'"),
            },
            (Type::Sampler, Space::Global | Space::Local) => self.fail("a sampler cannot be 'global' or 'local'"),
            (Type::Sampler, space) if is_static || space == Space::Constant => self.constant_sampler(name, ty, value),
            (Type::Event, space) if is_static || space != Space::Private => {
                self.fail("an event can only be a private variable in a function")
            }
            (_, Space::Constant) => self.static_variable(name, storage, declared, Space::Constant, value),
            _ if is_static
                && matches!(ty.qualifiers.space, None | Some(Space::Global))
                && self.features.global_variables =>
            {
                self.static_variable(name, storage, declared, Space::Global, value)
            }
            _ if is_static => {
                let what =
                    if at_program_scope { "a variable at program scope" } else { "a 'static' or 'extern' variable" };
                let spaces = if self.features.global_variables { "'global' or 'constant'" } else { "'constant'" };
                let remedy = match ty.qualifiers.space {
                    None | Some(Space::Global) => self.with_later_version(GLOBAL_VARIABLES, "it can be 'global'"),
                    _ => String::new(),
                };
                self.fail(format!("{what} must be in the {spaces} address space{remedy}"))
            }
            (_, Space::Generic) => self.fail("a variable cannot be 'generic'; was a pointer meant?"),
            (_, Space::Global) => self.fail("a variable in a function cannot be 'global'; was a pointer meant?"),
            (_, Space::Local) if value.is_some() => {
                self.fail("a variable in 'local' memory cannot have an initializer")
            }
            (_, Space::Local) => {
                self.require_kernel_scope(Space::Local)?;
                let layout = declared.layout(self.layout(ty.ty)?);
                let global = self.add_global(self.name(name.symbol), Space::Local, layout);
                self.globals[global.0 as usize].data = Some(Vec::new());
                self.bind(name, Binding::Variable(Home::Global(global), ty))
            }
            (_, Space::Private) => self.private_variable(name, declared, value),
        }
    }

    fn require_kernel_scope(&mut self, space: Space) -> Result<()> {
        if self.frame.function.is_none_or(|function| self.functions[function.0].kernel.is_none()) {
            return self.fail(format!("only a kernel can declare a variable in '{}' memory", space.name()));
        }
        if self.frame.block_depth > 0 && space == Space::Local {
            return self.fail("a variable in 'local' memory must be declared in the kernel's outermost block");
        }
        Ok(())
    }

    fn constant_sampler(&mut self, name: Name, ty: Qualified, value: Option<Given>) -> Result<()> {
        let (Some(value), true) = (value, ty.qualifiers.is_const || ty.space() == Space::Constant) else {
            return self.fail("this sampler must be 'const' or 'constant', and have an initializer");
        };
        let value = self.given_initializer(&mut { Type::Sampler }, value)?.only_value();
        match value.and_then(|value| self.nodes.as_constant(value)) {
            Some(bits) => self.bind(name, Binding::Constant(Type::Sampler, bits)),
            None => self.fail("the initializer of this sampler is not a constant"),
        }
    }

    /// Adds a variable with internal linkage and no data yet.
    pub(super) fn add_global(&mut self, name: &str, space: Space, layout: Layout) -> GlobalId {
        self.other_operations += GLOBAL_OPERATIONS;
        self.globals.push(ir::Global::declare(name, space, layout.size, layout.alignment));
        GlobalId(self.globals.len() as u32 - 1)
    }

    fn linkage(&mut self, storage: Option<Storage>, space: Space) -> Result<Option<Linkage>> {
        let at_program_scope = self.frame.function.is_none();
        Ok(match storage {
            Some(Storage::Extern) => Some(Linkage::External),
            Some(_) if at_program_scope => Some(Linkage::Internal),
            None if at_program_scope => Some(Linkage::External),
            Some(_) => None,
            None => self.require_kernel_scope(space).map(|()| None)?,
        })
    }

    /// A variable in `constant` or `global` memory.
    fn static_variable(
        &mut self,
        name: Name,
        storage: Option<Storage>,
        declared: &Declared,
        space: Space,
        value: Option<Given>,
    ) -> Result<()> {
        let (linkage, mut ty) = (self.linkage(storage, space)?, declared.ty);
        let is_tentative = value.is_none() && storage != Some(Storage::Extern);
        if is_tentative && space == Space::Constant {
            return self.fail("a variable in 'constant' memory needs an initializer");
        }
        ty.qualifiers.space = Some(space);
        let id = match linkage.and(self.linked_variables.get(&name.symbol).copied()) {
            Some((id, earlier)) => {
                let Some(composite) = self.types.composite(earlier.ty, ty.ty).filter(|_| earlier.space() == space)
                else {
                    return self.fail_with("this variable was declared before with the type {}", earlier);
                };
                if value.is_some()
                    && self.globals[id.0 as usize].data.is_some()
                    && !self.tentative_variables.remove(&id)
                {
                    return self.fail(format!("redefinition of '{}'", self.name(name.symbol)));
                }
                ty.ty = composite;
                id
            }
            None => {
                let id = self.add_global(self.name(name.symbol), space, NO_LAYOUT);
                self.globals[id.0 as usize].linkage = linkage.unwrap_or(Linkage::Internal);
                id
            }
        };
        self.bind(name, Binding::Variable(Home::Global(id), ty))?;
        if let Some(value) = value {
            let (node_count, function_count) = (self.nodes.count(), self.functions.len());
            let initializer = self.given_initializer(&mut ty.ty, value)?;
            self.define_data(id, &initializer)?;
            // A block in an operand that is not evaluated still needs its nodes.
            if self.functions.len() == function_count {
                self.nodes.truncate(node_count);
            }
            self.names.set(name.symbol, Binding::Variable(Home::Global(id), ty));
            if ty.qualifiers.is_const && !ty.qualifiers.is_volatile {
                self.unchanging_variables.insert(id);
            }
        } else if is_tentative && self.globals[id.0 as usize].data.is_none() {
            if storage.is_none() && self.types.layout(ty.ty).is_none() {
                self.incomplete_variables.push(name);
            } else {
                self.layout(ty.ty)?;
            }
            self.globals[id.0 as usize].data = Some(Vec::new());
            self.tentative_variables.insert(id);
        }
        self.enlarge(id, declared.layout(self.types.layout(ty.ty).unwrap_or(NO_LAYOUT)));
        if linkage.is_some() {
            self.linked_variables.insert(name.symbol, (id, ty));
        }
        Ok(())
    }

    fn enlarge(&mut self, id: GlobalId, layout: Layout) {
        let global = &mut self.globals[id.0 as usize];
        (global.bytes, global.align) = (global.bytes.max(layout.size), global.align.max(layout.alignment));
    }

    /// Sizes the variables whose types had until the end of the unit to become complete. An array has one element.
    pub(super) fn complete_variables(&mut self) {
        for name in std::mem::take(&mut self.incomplete_variables) {
            let (id, Qualified { ty, .. }) = self.linked_variables[&name.symbol];
            let ty = match ty {
                Type::Array(array) if self.types[array].length.is_none() => self.types[array].element,
                _ => ty,
            };
            self.focus(name.at);
            if let Ok(layout) = self.layout(ty) {
                self.enlarge(id, layout);
            }
        }
    }

    pub(super) fn add_local(&mut self, layout: Layout) -> LocalId {
        let locals = &mut self.frame.body.locals;
        locals.push(Local { name: None, layout, original: None, may_be_written: false });
        LocalId(locals.len() as u32 - 1)
    }

    pub(super) fn local(&mut self, id: LocalId) -> &mut Local {
        &mut self.frame.body.locals[id.0 as usize]
    }

    fn private_variable(&mut self, name: Name, declared: &Declared, value: Option<Given>) -> Result<()> {
        let mut ty = declared.ty;
        let id = self.add_local(NO_LAYOUT);
        self.local(id).name = Some(name.symbol);
        self.bind(name, Binding::Variable(Home::Local(id), ty))?;
        // A fault in the initializer leaves a variable of a complete type usable.
        let initializer = value.map(|value| self.given_initializer(&mut ty.ty, value)).transpose();
        if ty != declared.ty {
            self.names.set(name.symbol, Binding::Variable(Home::Local(id), ty));
        }
        let initializer = initializer.or_else(|reported| self.types.layout(ty.ty).map(|_| None).ok_or(reported))?;
        self.focus(name.at);
        self.local(id).layout = declared.layout(self.layout(ty.ty)?);
        let Some(initializer) = initializer else { return Ok(()) };
        if let Some(table) = self.share_table(self.name(name.symbol), id, ty.ty, &initializer)? {
            self.local(id).original = Some(Home::Global(table));
            self.step(Step::Initialize(id, name.at));
            return Ok(());
        }
        if ty.qualifiers.is_const && !ty.qualifiers.is_volatile && !ty.ty.is_aggregate() {
            let lanes = initializer.only_value().and_then(|value| self.nodes.as_lanes(value));
            self.frame.known_values.extend(lanes.map(|lanes| (id.0, (ty.ty, lanes))));
        }
        let stores = self.initialize(id, ty, &initializer)?;
        self.step(Step::Evaluate(stores));
        Ok(())
    }
}
