//! The ELF file in which a debugger is handed symbols and DWARF. The code itself stays where it is.

use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf, write};

use crate::jit::LineTable;
use crate::target::Cpu;

/// The functions are in the order of their addresses, and there is at least one.
pub fn image(functions: &[LineTable], sections: &[(&str, Vec<u8>)], cpu: Cpu) -> write::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_null_section_index();
    let (text, text_name) = (writer.reserve_section_index(), writer.add_section_name(b".text"));
    let places = Vec::from_iter(sections.iter().map(|(name, contents)| {
        writer.reserve_section_index();
        (writer.add_section_name(name.as_bytes()), writer.reserve(contents.len() as u64, 1))
    }));
    writer.reserve_null_symbol_index();
    let names = Vec::from_iter(functions.iter().map(|function| {
        writer.reserve_symbol_index(Some(text));
        writer.add_string(function.name.as_bytes())
    }));
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    let e_machine = if cpu.is_x86() { elf::EM_X86_64 } else { elf::EM_AARCH64 };
    writer.write_file_header(&FileHeader { e_type: elf::ET_EXEC, e_machine, ..FileHeader::default() })?;
    sections.iter().for_each(|(_, contents)| writer.write(contents));
    writer.write_null_symbol();
    for (function, name) in functions.iter().zip(names) {
        writer.write_symbol(&Sym {
            section: Some(text.0),
            st_name: writer.string_offset(Some(name)),
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
            st_other: Default::default(),
            st_shndx: Default::default(),
            st_value: function.addresses.start as u64,
            st_size: function.addresses.len() as u64,
        });
    }
    writer.write_strtab();
    writer.write_shstrtab();

    let (start, end) = (functions[0].addresses.start, functions[functions.len() - 1].addresses.end);
    writer.write_null_section_header();
    writer.write_section_header(&SectionHeader {
        sh_name: writer.section_name_offset(Some(text_name)),
        sh_type: elf::SHT_NOBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        sh_addr: start as u64,
        sh_size: (end - start) as u64,
        ..SectionHeader::default()
    });
    for ((_, contents), (name, sh_offset)) in sections.iter().zip(places) {
        let (sh_name, sh_size) = (writer.section_name_offset(Some(name)), contents.len() as u64);
        writer.write_section_header(&SectionHeader {
            sh_name,
            sh_type: elf::SHT_PROGBITS,
            sh_offset,
            sh_size,
            ..SectionHeader::default()
        });
    }
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(bytes)
}
