//! The source's types as DWARF's entries.

use ferrocl_ir::{Encoding, SourceType};
use gimli::write::{AttributeValue, Unit, UnitEntryId};
use gimli::{DwAt, DwTag};

pub type Attributes = Vec<(DwAt, AttributeValue)>;

pub fn add(unit: &mut Unit, parent: UnitEntryId, tag: DwTag, attributes: Attributes) -> UnitEntryId {
    let entry = unit.add(parent, tag);
    attributes.into_iter().for_each(|(name, value)| unit.get_mut(entry).set(name, value));
    entry
}

pub fn named(name: &str) -> (DwAt, AttributeValue) {
    (gimli::DW_AT_name, AttributeValue::String(name.replace('\0', "").into()))
}

pub fn typed(ty: UnitEntryId) -> (DwAt, AttributeValue) {
    (gimli::DW_AT_type, AttributeValue::UnitRef(ty))
}

fn sized(bytes: u64) -> (DwAt, AttributeValue) {
    (gimli::DW_AT_byte_size, AttributeValue::Udata(bytes))
}

/// Gives an entry for each.
pub fn add_types(unit: &mut Unit, types: &[SourceType]) -> Vec<UnitEntryId> {
    let root = unit.root();
    let entries = Vec::from_iter(types.iter().map(|ty| unit.add(root, tag(ty))));
    for (ty, &entry) in types.iter().zip(&entries) {
        let typed = |index: u32| typed(entries[index as usize]);
        let attributes = match *ty {
            SourceType::Void => vec![named("void")],
            SourceType::Number { ref name, bytes, encoding } => {
                vec![named(name), sized(bytes), (gimli::DW_AT_encoding, AttributeValue::Encoding(code(encoding)))]
            }
            SourceType::Pointer(target) => vec![typed(target), sized(size_of::<usize>() as u64)],
            SourceType::Array { element, length } => {
                add(
                    unit,
                    entry,
                    gimli::DW_TAG_subrange_type,
                    vec![(gimli::DW_AT_count, AttributeValue::Udata(length))],
                );
                vec![typed(element)]
            }
            SourceType::Record { ref name, bytes, ref members } => {
                for member in members {
                    let mut attributes = vec![
                        typed(member.ty),
                        (gimli::DW_AT_data_member_location, AttributeValue::Udata(member.offset)),
                    ];
                    attributes.extend(member.name.as_deref().map(named));
                    add(unit, entry, gimli::DW_TAG_member, attributes);
                }
                vec![named(name), sized(bytes)]
            }
        };
        attributes.into_iter().for_each(|(name, value)| unit.get_mut(entry).set(name, value));
    }
    entries
}

fn tag(ty: &SourceType) -> DwTag {
    match ty {
        SourceType::Void => gimli::DW_TAG_unspecified_type,
        SourceType::Number { .. } => gimli::DW_TAG_base_type,
        SourceType::Pointer(_) => gimli::DW_TAG_pointer_type,
        SourceType::Array { .. } => gimli::DW_TAG_array_type,
        SourceType::Record { .. } => gimli::DW_TAG_structure_type,
    }
}

fn code(encoding: Encoding) -> gimli::DwAte {
    match encoding {
        Encoding::Bool => gimli::DW_ATE_boolean,
        Encoding::Signed => gimli::DW_ATE_signed,
        Encoding::Unsigned => gimli::DW_ATE_unsigned,
        Encoding::Float => gimli::DW_ATE_float,
    }
}
