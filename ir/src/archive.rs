//! The binary forms: a whole module, and an archive from which one function or global at a time is decoded.
//!
//! Both are read only by the build that wrote them.
//!
//! An archive is a list of records, each in postcard's encoding: the functions, the globals, then the exported names
//! in sorted order, each with its symbol. Ahead of them are little-endian `u32`s: the three counts, then the offset
//! of each record.

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

use crate::module::Symbol;
use crate::{Function, FunctionId, Global, GlobalId, Linkage, Module, Span};

#[derive(Debug, thiserror::Error)]
#[error("the bytes are no module: {0}")]
pub struct DecodeError(#[from] postcard::Error);

impl Module {
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        Ok(postcard::from_bytes(bytes)?)
    }
}

fn encode(item: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(item).expect("postcard can encode all of the IR")
}

/// A library's functions and globals.
#[derive(Clone, Copy)]
pub struct Archive<'a>(&'a [u8]);

/// The kinds of record, in their order.
#[derive(Clone, Copy)]
enum Section {
    Functions,
    Globals,
    Names,
}

const SECTIONS: usize = 3;

impl<'a> Archive<'a> {
    pub const EMPTY: Self = Self(&[0; 4 * SECTIONS]);

    /// The bytes must come from [`Archive::pack`].
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Leaves out spans and notes, since what happens in a library is reported at the line that calls it.
    pub fn pack(module: &Module) -> Vec<u8> {
        let exported = |&(symbol, _, linkage): &_| linkage != Linkage::Internal && module.defines(symbol);
        let mut names: Vec<_> = module.symbols().filter(exported).map(|(symbol, name, _)| (name, symbol)).collect();
        names.sort_unstable_by_key(|&(name, _)| name);

        let functions = module.functions.values().cloned().map(|mut function| {
            function.map_spans(|_| Span::default());
            function.notes = Default::default();
            encode(&function)
        });
        let records: Vec<_> =
            functions.chain(module.globals.values().map(encode)).chain(names.iter().map(encode)).collect();

        let mut header = vec![module.functions.len(), module.globals.len(), names.len()];
        let mut offset = 4 * (SECTIONS + records.len());
        for record in &records {
            header.push(offset);
            offset += record.len();
        }
        let word = |number| u32::try_from(number).expect("an archive is under 4 GiB").to_le_bytes();
        header.into_iter().flat_map(word).chain(records.into_iter().flatten()).collect()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub(crate) fn find(&self, name: &str) -> Option<Symbol> {
        let mut range = 0..self.word(Section::Names as usize);
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let (found, symbol): (&str, Symbol) = self.record(Section::Names, middle);
            match found.cmp(name) {
                std::cmp::Ordering::Less => range.start = middle + 1,
                std::cmp::Ordering::Equal => return Some(symbol),
                std::cmp::Ordering::Greater => range.end = middle,
            }
        }
        None
    }

    pub(crate) fn function(&self, id: FunctionId) -> Function {
        self.record(Section::Functions, id.index())
    }

    pub(crate) fn global(&self, id: GlobalId) -> Global {
        self.record(Section::Globals, id.index())
    }

    fn word(&self, index: usize) -> usize {
        u32::from_le_bytes(self.0.as_chunks().0[index]) as usize
    }

    fn record<T: Deserialize<'a>>(&self, section: Section, index: usize) -> T {
        let earlier: usize = (0..section as usize).map(|section| self.word(section)).sum();
        let offset = self.word(SECTIONS + earlier + index);
        postcard::from_bytes(&self.0[offset..]).expect("the archive was packed by this build")
    }
}
