//! The types of a function's variables, as a debugger is told of them.

use ferrocl_builtins::types::{Scalar, Type, Types};
use ferrocl_ir::{Encoding, Member, SourceType};
use rustc_hash::FxHashMap;

use crate::token::Symbols;

pub(super) struct SourceTypes<'a> {
    types: &'a Types,
    symbols: &'a Symbols,
    indices: FxHashMap<Type, u32>,
    /// In the order of their indices.
    wanted: Vec<Type>,
}

impl<'a> SourceTypes<'a> {
    pub fn new(types: &'a Types, symbols: &'a Symbols) -> Self {
        Self { types, symbols, indices: FxHashMap::default(), wanted: Vec::new() }
    }

    pub fn index_of(&mut self, ty: Type) -> u32 {
        *self.indices.entry(ty).or_insert_with(|| {
            self.wanted.push(ty);
            self.wanted.len() as u32 - 1
        })
    }

    /// Those that have been asked for, and all that they refer to.
    pub fn finish(mut self) -> Vec<SourceType> {
        let mut described = Vec::new();
        while let Some(&ty) = self.wanted.get(described.len()) {
            described.push(self.describe(ty));
        }
        described
    }

    fn describe(&mut self, ty: Type) -> SourceType {
        let (types, symbols) = (self.types, self.symbols);
        let (name, bytes) = (|| types.spell(ty).into(), types.layout(ty).map_or(0, |layout| layout.size));
        match ty {
            Type::Scalar(scalar) => SourceType::Number { name: name(), bytes, encoding: encoding(scalar) },
            Type::Image(..) | Type::Sampler | Type::Event => {
                SourceType::Number { name: name(), bytes, encoding: Encoding::Unsigned }
            }
            Type::Pointer(id) => SourceType::Pointer(self.index_of(types[id].ty)),
            Type::Array(id) => {
                SourceType::Array { element: self.index_of(types[id].element), length: types[id].length.unwrap_or(0) }
            }
            Type::Vector(element, lanes) => {
                let ty = self.index_of(Type::Scalar(element));
                let member = |lane: u8| {
                    let name =
                        if lanes <= 4 { ["x", "y", "z", "w"][usize::from(lane)].into() } else { format!("s{lane:x}") };
                    Member { name: Some(name.into()), ty, offset: u64::from(lane) * u64::from(element.size()) }
                };
                SourceType::Record { name: name(), bytes, members: (0..lanes).map(member).collect() }
            }
            Type::Record(id) => {
                let members = types[id].fields.iter().map(|field| Member {
                    name: field.name.map(|name| symbols.name(name).into()),
                    ty: self.index_of(field.ty.ty),
                    offset: field.offset,
                });
                SourceType::Record {
                    name: types[id].name.trim_start_matches("struct ").into(),
                    bytes,
                    members: members.collect(),
                }
            }
            _ => SourceType::Void,
        }
    }
}

fn encoding(scalar: Scalar) -> Encoding {
    match scalar {
        Scalar::Bool => Encoding::Bool,
        _ if scalar.is_float() => Encoding::Float,
        _ if scalar.is_signed() => Encoding::Signed,
        _ => Encoding::Unsigned,
    }
}
