//! Reads the text form. Names may be used before they are defined, so each level takes two passes over its lines.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::mnemonic::{read_op, read_type, variant};
use super::tokens::{Line, ParseError, Parsed, lines};
use crate::module::Symbol;
use crate::{
    Block, Builder, Edge, Function, FunctionId, Global, GlobalId, Inlining, Kernel, Linkage, Module, Op, Parameter,
    ParameterKind, Relocation, Slot, Terminator, Type, Unroll, Value, eval,
};

/// The things of one kind that have been given names.
struct Scope<'t, T>(FxHashMap<&'t str, T>);

impl<'t, T: Copy> Scope<'t, T> {
    fn new() -> Self {
        Self(FxHashMap::default())
    }

    fn define(&mut self, line: &Line, name: &'t str, meaning: T) -> Parsed<()> {
        self.0.insert(name, meaning).map_or(Ok(()), |_| Err(line.error(format!("`{name}` is defined twice"))))
    }

    fn read(&self, line: &mut Line<'t>, kind: &str) -> Parsed<T> {
        line.read(kind, |name| self.0.get(name).copied())
    }
}

struct Symbols<'t> {
    functions: Scope<'t, FunctionId>,
    globals: Scope<'t, GlobalId>,
}

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        let mut module = Module::default();
        let mut symbols = Symbols { functions: Scope::new(), globals: Scope::new() };
        let mut unfinished = Vec::new();
        let mut lines = lines(text);
        while let Some(mut line) = lines.next() {
            let keywords = ["global", "function", "kernel"];
            let keyword = line.read("a global, function or kernel", |word| keywords.contains(&word).then_some(word))?;
            let (spelling, name) = (line.peek(), line.read("a name after `@`", read_name)?);
            if keyword == "global" {
                let id = module.globals.push(global(&mut line, name)?);
                symbols.globals.define(&line, spelling, id)?;
                unfinished.push((Symbol::Global(id), line, Vec::new()));
                continue;
            }
            let id = module.functions.push(declaration(&mut line, name)?);
            symbols.functions.define(&line, spelling, id)?;
            if keyword == "kernel" {
                module.kernels.push(describe_kernel(id, &module.functions[id]));
            }
            if line.eat("{") {
                let body = lines.by_ref().take_while(|line| line.peek() != "}").collect();
                unfinished.push((Symbol::Function(id), line, body));
            }
            line.finish()?;
        }
        for (symbol, line, body) in unfinished {
            match symbol {
                Symbol::Global(id) => module.globals[id].relocations = relocations(line, &symbols)?,
                Symbol::Function(id) => Body::read(&mut module.functions[id], &symbols, body)?,
            }
        }
        Ok(module)
    }
}

fn read_name(spelling: &str) -> Option<String> {
    let mut pieces = spelling.strip_prefix('@')?.split('#').next()?.split('%');
    let mut name = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, plain) = piece.split_at_checked(2)?;
        name.extend(read_bytes(digits)?.into_iter().chain(plain.bytes()));
    }
    String::from_utf8(name).ok()
}

fn read_bytes(digits: &str) -> Option<Vec<u8>> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()).collect()
}

fn read_constant(spelling: &str, ty: Type) -> Option<u64> {
    match spelling.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if ty.scalar.is_float() => Some(eval::float_bits(ty.scalar, spelling.parse().ok()?)),
        None => Some(spelling.parse::<i128>().ok()? as u64),
    }
}

fn ty(line: &mut Line) -> Parsed<Type> {
    line.read("a type", read_type)
}

fn size_and_alignment(line: &mut Line) -> Parsed<(u64, u32)> {
    let bytes = line.number()?;
    line.expect("align")?;
    Ok((bytes, line.number()?))
}

fn global(line: &mut Line, name: String) -> Parsed<Global> {
    let linkage = line.accept(variant).unwrap_or(Linkage::External);
    let space = line.read("an address space", variant)?;
    let (bytes, align) = size_and_alignment(line)?;
    let data = line.eat("=").then(|| line.read("bytes after `0x`", |data| read_bytes(data.strip_prefix("0x")?)));
    Ok(Global { linkage, data: data.transpose()?, ..Global::declare(name, space, bytes, align) })
}

fn relocations<'t>(mut line: Line<'t>, symbols: &Symbols<'t>) -> Parsed<Vec<Relocation>> {
    let mut relocations = Vec::new();
    while !line.is_empty() {
        line.expect("(")?;
        let offset = line.number()?;
        line.expect(":")?;
        let target = symbols.globals.read(&mut line, "a global")?;
        relocations.push(Relocation { offset, target, addend: line.number()? });
        line.expect(")")?;
    }
    Ok(relocations)
}

fn declaration(line: &mut Line, name: String) -> Parsed<Function> {
    let params = line.parenthesised(ty)?;
    let result = if line.eat("->") { ty(line)? } else { Type::VOID };
    let mut function = Function::declare(name, params, result);
    function.linkage = line.accept(variant).unwrap_or(Linkage::External);
    if line.eat("inline") {
        function.inlining = Inlining::Always;
    } else if line.eat("noinline") {
        function.inlining = Inlining::Never;
    }
    Ok(function)
}

fn describe_kernel(id: FunctionId, function: &Function) -> Kernel {
    let describe = |(index, ty): (usize, &Type)| Parameter {
        name: format!("parameter{index}"),
        type_name: ty.to_string(),
        kind: ty.space().map_or(ParameterKind::Value { bytes: ty.bytes() }, ParameterKind::Pointer),
        qualifiers: Default::default(),
    };
    let parameters = function.params.iter().enumerate().map(describe).collect();
    Kernel {
        name: function.name.clone(),
        function: id,
        parameters,
        required_local_size: None,
        required_sub_group_size: None,
        required_sub_group_count: None,
        attributes: String::new(),
        block: None,
    }
}

struct Body<'a, 't> {
    function: &'a mut Function,
    symbols: &'a Symbols<'t>,
    values: Scope<'t, Value>,
    blocks: Scope<'t, Block>,
    slots: Scope<'t, Slot>,
}

/// A line whose operands are still to be read.
enum Pending {
    Instruction(Value),
    Terminator(Block),
}

impl<'a, 't> Body<'a, 't> {
    fn read(function: &'a mut Function, symbols: &'a Symbols<'t>, lines: Vec<Line<'t>>) -> Parsed<()> {
        let mut body = Self { function, symbols, values: Scope::new(), blocks: Scope::new(), slots: Scope::new() };
        let mut pending = Vec::new();
        for mut line in lines {
            match body.function.blocks.keys().next_back() {
                _ if line.ends_with(':') => body.block_header(line)?,
                None => body.slot(line)?,
                Some(block) => pending.push((body.statement(&mut line, block)?, line)),
            }
        }
        for (pending, mut line) in pending {
            match pending {
                Pending::Instruction(value) => body.instruction(&mut line, value)?,
                Pending::Terminator(block) => body.function.blocks[block].terminator = body.terminator(&mut line)?,
            }
            line.finish()?;
        }
        Ok(())
    }

    fn slot(&mut self, mut line: Line<'t>) -> Parsed<()> {
        let name = line.take();
        line.expect("=")?;
        let (bytes, align) = size_and_alignment(&mut line)?;
        self.slots.define(&line, name, self.function.add_slot(bytes, align))?;
        line.finish()
    }

    fn block_header(&mut self, mut line: Line<'t>) -> Parsed<()> {
        let (name, block) = (line.take(), self.function.add_block());
        self.blocks.define(&line, name, block)?;
        line.parenthesised(|line| {
            let name = line.take();
            line.expect(":")?;
            let param = self.function.add_param(block, ty(line)?);
            self.values.define(line, name, param)
        })?;
        if line.eat("unroll") {
            self.function.blocks[block].unroll = Unroll::Wanted;
        } else if line.eat("nounroll") {
            self.function.blocks[block].unroll = Unroll::Never;
        }
        line.expect(":")?;
        line.finish()
    }

    /// Defines the line's result, if it has one, and stops before the mnemonic.
    fn statement(&mut self, line: &mut Line<'t>, block: Block) -> Parsed<Pending> {
        let value = |function: &mut Function, ty| Builder::at(function, block).emit(Op::Undef, &[], ty);
        let mut ahead = *line;
        let first = ahead.take();
        if ahead.eat(":") {
            let result = value(self.function, ty(&mut ahead)?);
            ahead.expect("=")?;
            self.values.define(line, first, result)?;
            *line = ahead;
            Ok(Pending::Instruction(result))
        } else if ["jump", "branch", "return"].contains(&first) {
            Ok(Pending::Terminator(block))
        } else {
            Ok(Pending::Instruction(value(self.function, Type::VOID)))
        }
    }

    fn instruction(&mut self, line: &mut Line<'t>, value: Value) -> Parsed<()> {
        self.function.values[value].op = if line.eat("slotaddress") {
            Op::SlotAddress(self.slots.read(line, "a slot")?)
        } else if line.eat("globaladdress") {
            Op::GlobalAddress(self.symbols.globals.read(line, "a global")?)
        } else if line.eat("call") {
            Op::Call(self.symbols.functions.read(line, "a function")?)
        } else {
            line.read("an operation", read_op)?
        };
        self.function.values[value].args = line.list("", |line| self.operand(line))?.into();
        Ok(())
    }

    fn terminator(&mut self, line: &mut Line<'t>) -> Parsed<Terminator> {
        Ok(match line.take() {
            "jump" => Terminator::Jump(self.edge(line)?),
            "branch" => {
                let condition = self.operand(line)?;
                let mut edge = || line.expect(",").and_then(|()| self.edge(line));
                Terminator::Branch(condition, [edge()?, edge()?])
            }
            _ if line.is_empty() => Terminator::Return(None),
            _ => Terminator::Return(Some(self.operand(line)?)),
        })
    }

    fn edge(&mut self, line: &mut Line<'t>) -> Parsed<Edge> {
        let block = self.blocks.read(line, "a block")?;
        Ok(Edge::new(block, &line.parenthesised(|line| self.operand(line))?))
    }

    fn operand(&mut self, line: &mut Line<'t>) -> Parsed<Value> {
        let mut ahead = *line;
        let spelling = ahead.take();
        if !ahead.eat(":") {
            return self.values.read(line, "a value");
        }
        *line = ahead;
        let ty = ty(line)?;
        if spelling == "undef" {
            return Ok(self.function.undef(ty));
        }
        let bits = read_constant(spelling, ty).ok_or_else(|| line.error(format!("`{spelling}` is no {ty}")))?;
        Ok(self.function.constant(ty, bits))
    }
}
