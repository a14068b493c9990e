//! The built-in functions: one table of generic signatures, overload resolution, and lowering to IR.
//!
//! Each family's module holds its rows beside the code that lowers them. A built-in becomes instructions, or a call to
//! a scalar function of the library. Either way it avoids branches, so that it vectorises across work-items.

mod address_space;
mod atomic;
mod bits;
mod call;
mod clang;
mod clock;
mod common;
mod conversion;
mod dot_product;
mod enqueue;
mod geometric;
mod gnu;
mod image;
mod integer;
mod intel_block;
mod intel_sub_group;
mod math;
mod memory;
mod pipe;
mod printf;
mod relational;
mod signature;
mod sub_group;
mod suffix;
#[cfg(test)]
mod tests;
mod work_group;
mod work_item;

use ferrocl_ir::Value;

use self::call::Call;
use self::signature::Signature;
use self::suffix::{Suffix, Suffixes};
use crate::emitter::Emitter;
use crate::types::{Scalar, Type, Types};

const TABLE: &[&[Row]] = &[
    work_item::ROWS,
    math::ROWS,
    common::ROWS,
    integer::ROWS,
    conversion::ROWS,
    memory::ROWS,
    geometric::ROWS,
    relational::ROWS,
    atomic::ROWS,
    image::ROWS,
    address_space::ROWS,
    bits::ROWS,
    dot_product::ROWS,
    sub_group::ROWS,
    intel_sub_group::ROWS,
    intel_block::ROWS,
    work_group::ROWS,
    clock::ROWS,
    printf::ROWS,
    gnu::ROWS,
];

/// Programs that do without these features may have functions of the same names.
const YIELDING: &[&[Row]] = &[pipe::ROWS, enqueue::ROWS];

/// Built-ins that share their signatures and their lowering.
struct Row {
    names: &'static [&'static str],
    suffixes: Suffixes,
    typing: Typing,
    lowering: Lowering,
    /// The extension or feature that the device must have.
    needs: Option<&'static str>,
}

enum Typing {
    Signatures(&'static [Signature]),
    /// The same, but the first argument must point to exactly the generic type.
    Unpunned(&'static [Signature]),
    /// For the few that no list of signatures describes.
    Rule(fn(Builtin, &[Type], &mut Types) -> Result<Overload, String>),
}

enum Lowering {
    Value(fn(&mut Call) -> Value),
    Effect(fn(&mut Call)),
}

impl Row {
    const fn new(names: &'static [&'static str], typing: Typing, lowering: Lowering) -> Self {
        Self { names, suffixes: Suffixes::None, typing, lowering, needs: None }
    }

    const fn with_suffixes(self, suffixes: Suffixes) -> Self {
        Self { suffixes, ..self }
    }

    const fn needing(self, feature: &'static str) -> Self {
        Self { needs: Some(feature), ..self }
    }
}

/// A row of built-ins that return a value.
const fn function(
    names: &'static [&'static str],
    signatures: &'static [Signature],
    lower: fn(&mut Call) -> Value,
) -> Row {
    Row::new(names, Typing::Signatures(signatures), Lowering::Value(lower))
}

/// A row of built-ins that return nothing.
const fn procedure(names: &'static [&'static str], signatures: &'static [Signature], lower: fn(&mut Call)) -> Row {
    Row::new(names, Typing::Signatures(signatures), Lowering::Effect(lower))
}

/// A built-in function's name, with all its overloads.
#[derive(Clone, Copy)]
pub struct Builtin {
    row: &'static Row,
    /// The name without its suffix.
    stem: &'static str,
    suffix: Suffix,
    /// Whether the build waives the handling of overflow and underflow.
    relaxed: bool,
    /// Whether a program that declares a function of this name means only its own.
    pub gives_way: bool,
}

impl std::fmt::Debug for Builtin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.stem, self.suffix)
    }
}

/// One overload of a built-in function.
#[derive(Clone, Debug)]
pub struct Overload {
    builtin: Builtin,
    /// The element type that the signature's generic type stands for.
    element: Scalar,
    /// The type to which each argument is to be converted.
    pub parameters: Vec<Type>,
    pub result: Type,
}

impl Overload {
    /// The extension or feature that the device must have.
    pub fn needs(&self) -> Option<&'static str> {
        self.builtin.row.needs
    }
}

/// Whether this is one of the functions that GNU C and clang add to the language.
pub fn is_compiler_function(name: &str) -> bool {
    find_in(&[gnu::ROWS], name, false).or_else(|| find_in(clang::TABLE, name, false)).is_some()
}

/// `relaxed` is whether the build has `-cl-fast-relaxed-math`.
pub fn find(name: &str, relaxed: bool) -> Option<Builtin> {
    let giving_way = |table| find_in(table, name, relaxed).map(|builtin| Builtin { gives_way: true, ..builtin });
    find_in(TABLE, name, relaxed).or_else(|| giving_way(clang::TABLE)).or_else(|| giving_way(YIELDING))
}

fn find_in(table: &[&'static [Row]], name: &str, relaxed: bool) -> Option<Builtin> {
    table.iter().copied().flatten().find_map(|row| {
        row.names.iter().find_map(|&stem| {
            let suffix = row.suffixes.parse(name.strip_prefix(stem)?)?;
            Some(Builtin { row, stem, suffix, relaxed, gives_way: false })
        })
    })
}

/// Chooses the overload for arguments of these types, or says why there is none.
pub fn resolve(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    match builtin.row.typing {
        Typing::Signatures(signatures) => signature::resolve(builtin, signatures, arguments, types),
        Typing::Unpunned(signatures) => {
            let overload = signature::resolve(builtin, signatures, arguments, types)?;
            let is_exact = types.pointee(arguments[0]).is_some_and(|it| it.ty == Type::Scalar(overload.element));
            is_exact.then_some(overload).ok_or_else(|| no_overload(builtin, arguments, types))
        }
        Typing::Rule(rule) => rule(builtin, arguments, types),
    }
}

/// The overload of a built-in that has only one for this many arguments. Converting them finds what does not fit.
fn only_overload(builtin: Builtin, arguments: &[Type], parameters: &[Type], result: Type) -> Result<Overload, String> {
    let (given, wanted) = (arguments.len(), parameters.len());
    if given != wanted {
        let plural = if wanted == 1 { "" } else { "s" };
        return Err(format!("`{builtin:?}` takes {wanted} argument{plural}, but is given {given}"));
    }
    Ok(Overload { builtin, element: Scalar::Int, parameters: parameters.into(), result })
}

fn no_overload(builtin: Builtin, arguments: &[Type], types: &Types) -> String {
    format!("no overload of `{builtin:?}` takes ({})", types.spell_list(arguments))
}

/// Emits a call whose arguments have the overload's parameter types. It may leave the builder in a new block.
pub fn lower(overload: &Overload, arguments: &[Value], emitter: &mut Emitter) -> Option<Value> {
    let mut call = Call { emitter, overload, values: arguments };
    match overload.builtin.row.lowering {
        Lowering::Value(lower) => Some(lower(&mut call)),
        Lowering::Effect(lower) => {
            lower(&mut call);
            None
        }
    }
}
