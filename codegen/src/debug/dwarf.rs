//! The DWARF of a flattened kernel: its lines, and its scopes as inlined calls and blocks within one function.

use std::ops::Range;

use ferrocl_ir::{Encoding, FunctionId, Module, SourceType};
use gimli::write::{
    self, Address, AttributeValue, DwarfUnit, EndianVec, Expression, FileId, LineProgram, LineString, RangeList,
    Sections, Unit, UnitEntryId,
};
use gimli::{Format, LineEncoding, LittleEndian};
use rustc_hash::FxHashMap;

use super::flatten::{IDS, Position, Scope, SourceMap, WORD_BYTES, scopes_of};
use super::types::{Attributes, add, add_types, named, typed};
use crate::jit::LineTable;

const ENCODING: gimli::Encoding = gimli::Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// Each section's name and bytes.
pub fn describe(
    module: &Module,
    map: &SourceMap,
    code: &LineTable,
    paths: &[&[u8]],
) -> write::Result<Vec<(&'static str, Vec<u8>)>> {
    let rows =
        Vec::from_iter(code.rows.iter().filter_map(|&(offset, span)| Some((offset as u64, map.position(span)?))));
    let (start, bytes) = (code.addresses.start as u64, code.addresses.len() as u64);
    let mut dwarf = DwarfUnit::new(ENCODING);
    let mut writer =
        Writer { unit: &mut dwarf.unit, module, map, start, files: Vec::new(), functions: FxHashMap::default() };
    writer.add_lines(paths, &rows, bytes);
    let extent = [
        (gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(start))),
        (gimli::DW_AT_high_pc, AttributeValue::Udata(bytes)),
        named(&code.name),
    ];
    let root = writer.unit.root();
    let language = (gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
    extent.iter().cloned().chain([language]).for_each(|(name, value)| writer.unit.get_mut(root).set(name, value));
    writer.add_ids();
    let outermost = add(writer.unit, root, gimli::DW_TAG_subprogram, extent.into());
    let mut entries = Vec::new();
    for (scope, ranges) in map.scopes.iter().zip(ranges_of_scopes(map, &rows, bytes)) {
        let parent = scope.parent.map_or(Some(outermost), |parent| entries[parent]);
        entries.push(parent.filter(|_| !ranges.is_empty()).map(|parent| writer.add_scope(scope, parent, ranges)));
    }

    let (mut sections, mut written) = (Sections::new(EndianVec::new(LittleEndian)), Vec::new());
    dwarf.write(&mut sections)?;
    sections.for_each(|id, bytes| {
        written.extend((!bytes.slice().is_empty()).then(|| (id.name(), bytes.slice().to_vec())));
        write::Result::Ok(())
    })?;
    Ok(written)
}

/// The offsets that each scope has, with the scopes inside it.
fn ranges_of_scopes(map: &SourceMap, rows: &[(u64, Position)], bytes: u64) -> Vec<Vec<Range<u64>>> {
    let mut ranges = vec![Vec::<Range<u64>>::new(); map.scopes.len()];
    let ends = rows.iter().skip(1).map(|&(offset, _)| offset).chain([bytes]);
    for (&(start, position), end) in rows.iter().zip(ends) {
        for scope in std::iter::successors(Some(position.scope), |&scope| map.scopes[scope].parent) {
            match ranges[scope].last_mut() {
                Some(latest) if latest.end == start => latest.end = end,
                _ => ranges[scope].extend((start < end).then_some(start..end)),
            }
        }
    }
    ranges
}

struct Writer<'a> {
    unit: &'a mut Unit,
    module: &'a Module,
    map: &'a SourceMap,
    /// The code's address.
    start: u64,
    files: Vec<FileId>,
    /// What all copies of a function share: an entry with its name, and those of its types.
    functions: FxHashMap<FunctionId, (UnitEntryId, Vec<UnitEntryId>)>,
}

impl Writer<'_> {
    fn add_lines(&mut self, paths: &[&[u8]], rows: &[(u64, Position)], bytes: u64) {
        let text = |bytes: &[u8]| {
            let kept = Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != 0));
            LineString::String(if kept.is_empty() { b"?".into() } else { kept })
        };
        let mut program = LineProgram::new(ENCODING, LineEncoding::default(), text(b"."), None, text(b""), None);
        let folder = program.default_directory();
        self.files = paths.iter().map(|path| program.add_file(text(path), folder, None)).collect();
        program.begin_sequence(Some(Address::Constant(self.start)));
        // A step must pass through the loops over work-items, which are no statement of the kernel's.
        let kernel = self.module.functions[self.map.scopes[0].function].span;
        let rows = rows.iter().map(|&(offset, Position { file, line, .. })| (offset, file, line, true));
        for (offset, file, line, is_statement) in [(0, kernel.file, kernel.line, false)].into_iter().chain(rows) {
            let Some(&file) = self.files.get(file as usize) else { continue };
            let row = program.row();
            (row.address_offset, row.file, row.line, row.is_statement) = (offset, file, line.into(), is_statement);
            program.generate_row();
        }
        program.end_sequence(bytes);
        self.unit.line_program = program;
    }

    fn add_ids(&mut self) {
        let word = SourceType::Number { name: "size_t".into(), bytes: WORD_BYTES, encoding: Encoding::Unsigned };
        let (root, ty) =
            (self.unit.root(), add_types(self.unit, &[word, SourceType::Array { element: 0, length: 3 }])[1]);
        for (index, (name, _)) in (0..).zip(IDS) {
            let location = AttributeValue::Exprloc(self.in_table(index * 3 * WORD_BYTES));
            add(
                self.unit,
                root,
                gimli::DW_TAG_variable,
                vec![named(name), typed(ty), (gimli::DW_AT_location, location)],
            );
        }
    }

    fn in_table(&self, offset: u64) -> Expression {
        let mut expression = Expression::new();
        expression.op_constu(self.map.current as u64);
        expression.op_deref();
        expression.op_plus_uconst(offset);
        expression
    }

    fn add_scope(&mut self, scope: &Scope, parent: UnitEntryId, ranges: Vec<Range<u64>>) -> UnitEntryId {
        let (function, root) = (&self.module.functions[scope.function], self.unit.root());
        let described = scopes_of(function);
        self.functions.entry(scope.function).or_insert_with(|| {
            let is_inlined = (gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            let entry = add(self.unit, root, gimli::DW_TAG_subprogram, vec![named(&function.name), is_inlined]);
            (entry, add_types(self.unit, described.map_or(&[], |scopes| &scopes.types)))
        });
        let (origin, types) = &self.functions[&scope.function];
        let ranges = ranges.into_iter().map(|Range { start, end }| write::Range::OffsetPair { begin: start, end });
        let ranges = self.unit.ranges.add(RangeList(ranges.collect()));
        let mut attributes: Attributes = vec![(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges))];
        if let Some(call) = scope.call {
            attributes.extend([
                (gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(*origin)),
                (gimli::DW_AT_call_file, AttributeValue::FileIndex(self.files.get(call.file as usize).copied())),
                (gimli::DW_AT_call_line, AttributeValue::Udata(call.line.into())),
            ]);
        }
        let tag = if scope.call.is_some() { gimli::DW_TAG_inlined_subroutine } else { gimli::DW_TAG_lexical_block };
        let entry = add(self.unit, parent, tag, attributes);
        for (variable, offset) in
            scope.variables.iter().filter_map(|&(index, offset)| Some((&described?.variables[index], offset)))
        {
            let mut location = self.in_table(offset);
            location.op_deref();
            let location = (gimli::DW_AT_location, AttributeValue::Exprloc(location));
            let tag = if variable.is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
            add(self.unit, entry, tag, vec![named(&variable.name), typed(types[variable.ty as usize]), location]);
        }
        entry
    }
}
