//! The physical layout of a module: a header, and instructions made of words.

use std::rc::Rc;

use ferrocl_builtins::Limit;
use spirv::Op;

use crate::environment::VERSIONS;
use crate::error::{Error, Result, bail, bound, ensure, error};

const HEADER_WORDS: usize = 5;

pub type Id = u32;

/// A module of a supported version, whose instructions are whole and have known opcodes.
#[derive(Clone, Debug, Hash)]
pub struct Binary {
    words: Vec<u32>,
}

/// What makes a word of its bytes, if the first word is the magic number in either order.
fn byte_order(bytes: &[u8]) -> Option<fn([u8; 4]) -> u32> {
    let is_magic = |decode: &fn([u8; 4]) -> u32| bytes.first_chunk().copied().map(decode) == Some(spirv::MAGIC_NUMBER);
    [u32::from_le_bytes, u32::from_be_bytes].into_iter().find(is_magic)
}

impl Binary {
    pub fn has_magic_number(bytes: &[u8]) -> bool {
        byte_order(bytes).is_some()
    }

    /// Takes either byte order.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        bound(Limit::SOURCE_SIZE, bytes.len())?;
        let (words, rest) = bytes.as_chunks();
        let Some(decode) = byte_order(bytes) else {
            bail!("the module does not begin with the magic number of SPIR-V");
        };
        ensure!(rest.is_empty(), "the module has {} bytes, which is no whole number of words", bytes.len());
        ensure!(words.len() >= HEADER_WORDS, "the module ends within its header");
        let words: Vec<u32> = words.iter().copied().map(decode).collect();
        let [_, major, minor, _] = words[1].to_be_bytes();
        let [.., (newest_major, newest_minor)] = VERSIONS;
        ensure!(
            VERSIONS.contains(&(major, minor)),
            "the module is SPIR-V {major}.{minor}, and the device takes 1.0 to {newest_major}.{newest_minor}"
        );
        let mut position = HEADER_WORDS;
        while position < words.len() {
            position = Instruction::at(&words, position)?.end();
        }
        Ok(Self { words })
    }

    pub(crate) fn instructions(&self) -> Instructions<'_> {
        Instructions { words: &self.words, position: HEADER_WORDS }
    }
}

/// The instructions from some place to the end of the module.
#[derive(Clone)]
pub struct Instructions<'m> {
    words: &'m [u32],
    position: usize,
}

impl<'m> Iterator for Instructions<'m> {
    type Item = Instruction<'m>;

    fn next(&mut self) -> Option<Instruction<'m>> {
        let instruction = (self.position < self.words.len()).then(|| Instruction::at(self.words, self.position))?;
        let instruction = instruction.expect("reading the module has checked each instruction");
        self.position = instruction.end();
        Some(instruction)
    }
}

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub op: Op,
    pub operands: Operands<'m>,
    /// In words.
    position: usize,
}

impl<'m> Instruction<'m> {
    fn at(words: &'m [u32], position: usize) -> Result<Self> {
        let (length, code, offset) = (words[position] as usize >> 16, words[position] & 0xffff, 4 * position);
        let op = Op::from_u32(code).ok_or_else(|| error!("the opcode {code} at byte {offset:#x} is unknown"))?;
        ensure!(length > 0, "Op{op:?} at byte {offset:#x} has a length of zero");
        let operands = words.get(position + 1..position + length);
        let operands = operands.ok_or_else(|| error!("the module ends within Op{op:?} at byte {offset:#x}"))?;
        Ok(Self { op, operands: Operands(operands), position })
    }

    fn end(self) -> usize {
        self.position + 1 + self.operands.0.len()
    }

    /// Says where a fault is, by the offset that `spirv-dis --offsets` shows.
    pub fn blame(self, cause: Error) -> Error {
        error!("Op{:?} at byte {:#x}: {cause}", self.op, 4 * self.position)
    }
}

/// The words of an instruction that have yet to be read.
#[derive(Clone, Copy, Default)]
pub struct Operands<'m>(&'m [u32]);

impl<'m> Operands<'m> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn optional(&mut self) -> Option<u32> {
        self.0.split_off_first().copied()
    }

    pub fn word(&mut self) -> Result<u32> {
        self.optional().ok_or_else(|| error!("an operand is missing"))
    }

    pub fn rest(&mut self) -> &'m [u32] {
        std::mem::take(&mut self.0)
    }

    /// Removes the last word.
    pub fn last(&mut self) -> Result<u32> {
        self.0.split_off_last().copied().ok_or_else(|| error!("an operand is missing"))
    }

    /// A literal number of a type, zero-extended.
    pub fn literal(&mut self, ty: ferrocl_ir::Scalar) -> Result<u64> {
        let (low, high) = (self.word()?, if ty.bits() > 32 { self.word()? } else { 0 });
        Ok((u64::from(high) << 32 | u64::from(low)) & ty.ones())
    }

    pub fn enumerant<T>(&mut self, from_word: fn(u32) -> Option<T>) -> Result<T> {
        decode(self.word()?, from_word)
    }

    pub fn string(&mut self) -> Result<Rc<str>> {
        let bytes: Vec<u8> = self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        self.0.split_off(..bytes.len() / 4 + 1).ok_or_else(|| error!("a string has no end"))?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}

pub fn decode<T>(word: u32, from_word: fn(u32) -> Option<T>) -> Result<T> {
    let kind = || std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
    from_word(word).ok_or_else(|| error!("{word} is no known {}", kind()))
}
