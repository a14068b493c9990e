//! Writes the text form. It also copes with most IR that the verifier rejects, since that is when it is read.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::mnemonic::{spell_op, word};
use super::tokens::is_plain;
use crate::module::Symbol;
use crate::{
    Block, Edge, Flow, Function, Global, Inlining, Linkage, Module, Op, Terminator, Type, Unroll, Value, eval,
};

pub(crate) fn commas<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn parenthesised<T: Display>(items: impl ExactSizeIterator<Item = T>) -> String {
    if items.len() == 0 { String::new() } else { format!("({})", commas(items)) }
}

fn spell_name(name: &str) -> String {
    let spell = |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02x}") };
    format!("@{}", name.bytes().map(spell).collect::<String>())
}

fn spell_linkage(linkage: Linkage) -> String {
    if linkage == Linkage::External { String::new() } else { format!(" {}", word(&linkage)) }
}

/// How a module's functions and globals are referred to. Without a module, they go by their numbers.
#[derive(Default)]
struct Names(FxHashMap<Symbol, String>);

impl Names {
    /// Internal symbols may share a name, so later ones get a number after `#`.
    fn new(module: &Module) -> Self {
        let mut counts = FxHashMap::<&str, u32>::default();
        let spell = |(symbol, name, _)| {
            let count = *counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            (symbol, if count == 1 { spell_name(name) } else { format!("{}#{count}", spell_name(name)) })
        };
        Self(module.symbols().map(spell).collect())
    }

    fn of(&self, symbol: Symbol) -> String {
        self.0.get(&symbol).cloned().unwrap_or_else(|| match symbol {
            Symbol::Function(id) => id.to_string(),
            Symbol::Global(id) => id.to_string(),
        })
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let names = &Names::new(self);
        for (id, global) in &self.globals {
            write_global(f, &names.of(Symbol::Global(id)), global, names)?;
        }
        for (id, function) in &self.functions {
            let keyword = if self.kernels.iter().any(|kernel| kernel.function == id) { "kernel" } else { "function" };
            write!(f, "{keyword} {}", names.of(Symbol::Function(id)))?;
            Printer { function, names }.write(f)?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "function {}", spell_name(&self.name))?;
        Printer { function: self, names: &Names::default() }.write(f)
    }
}

fn write_global(f: &mut Formatter, name: &str, global: &Global, names: &Names) -> fmt::Result {
    let Global { space, bytes, align, .. } = global;
    write!(f, "global {name}{} {space} {bytes} align {align}", spell_linkage(global.linkage))?;
    if let Some(data) = &global.data {
        f.write_str(" = 0x")?;
        data.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
    }
    for relocation in &global.relocations {
        let target = names.of(Symbol::Global(relocation.target));
        write!(f, " ({}: {target} {})", relocation.offset, relocation.addend)?;
    }
    writeln!(f)
}

struct Printer<'a> {
    function: &'a Function,
    names: &'a Names,
}

impl Printer<'_> {
    /// All that follows the function's name.
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        let function = self.function;
        write!(f, "({})", commas(&function.params))?;
        if function.result != Type::VOID {
            write!(f, " -> {}", function.result)?;
        }
        let inlining = match function.inlining {
            Inlining::Auto => "",
            Inlining::Always => " inline",
            Inlining::Never => " noinline",
        };
        write!(f, "{}{inlining}", spell_linkage(function.linkage))?;
        if !function.is_defined() {
            return writeln!(f);
        }
        writeln!(f, " {{")?;
        for (slot, data) in &function.slots {
            writeln!(f, "  {slot} = {} align {}", data.bytes, data.align)?;
        }
        Flow::new(function).order.iter().try_for_each(|&block| self.write_block(f, block))?;
        writeln!(f, "}}")
    }

    fn write_block(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        let data = &self.function.blocks[block];
        let params = parenthesised(data.params.iter().map(|&param| format!("{param}: {}", self.function.ty(param))));
        let unroll = match data.unroll {
            Unroll::Auto => "",
            Unroll::Wanted => " unroll",
            Unroll::Never => " nounroll",
        };
        writeln!(f, "{block}{params}{unroll}:")?;
        data.instructions.iter().try_for_each(|&value| writeln!(f, "  {}", self.instruction(value)))?;
        match &data.terminator {
            Terminator::Open => Ok(()),
            Terminator::Jump(edge) => writeln!(f, "  jump {}", self.edge(edge)),
            Terminator::Branch(condition, [if_true, if_false]) => {
                writeln!(f, "  branch {}, {}, {}", self.operand(*condition), self.edge(if_true), self.edge(if_false))
            }
            Terminator::Return(None) => writeln!(f, "  return"),
            Terminator::Return(Some(value)) => writeln!(f, "  return {}", self.operand(*value)),
        }
    }

    fn instruction(&self, value: Value) -> String {
        let data = &self.function.values[value];
        let result = if data.ty == Type::VOID { String::new() } else { format!("{value}: {} =", data.ty) };
        let named = match data.op {
            Op::SlotAddress(slot) => slot.to_string(),
            Op::GlobalAddress(id) => self.names.of(Symbol::Global(id)),
            Op::Call(id) => self.names.of(Symbol::Function(id)),
            _ => String::new(),
        };
        let parts = [result, spell_op(&data.op), named, commas(data.args.iter().map(|&arg| self.operand(arg)))];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn edge(&self, edge: &Edge) -> String {
        format!("{}{}", edge.block, parenthesised(edge.args.iter().map(|&arg| self.operand(arg))))
    }

    fn operand(&self, value: Value) -> String {
        match self.function.values.get(value).map(|data| (&data.op, data.ty)) {
            Some((&Op::Const(bits), ty)) => format!("{}:{ty}", spell_constant(ty, bits)),
            Some((Op::Undef, ty)) => format!("undef:{ty}"),
            _ => value.to_string(),
        }
    }
}

fn spell_constant(ty: Type, bits: u64) -> String {
    let number = eval::float_value(ty.scalar, bits);
    match ty.scalar {
        scalar if scalar.is_float() && !number.is_nan() => format!("{number:?}"),
        scalar if scalar.is_int() && scalar.signed(bits).unsigned_abs() <= 1 << 16 => scalar.signed(bits).to_string(),
        _ if bits < 10 => bits.to_string(),
        _ => format!("{bits:#x}"),
    }
}
