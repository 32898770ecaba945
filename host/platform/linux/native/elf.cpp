#include "platform/binary_reader.hpp"
#include "platform/shared_library.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.h>

#include <link.h>

#include <algorithm>
#include <array>

namespace gatehouse::platform {
namespace {

using ElfHeader = ElfW(Ehdr);
using ElfSegment = ElfW(Phdr);
using ElfSection = ElfW(Shdr);
using ElfDynamicEntry = ElfW(Dyn);
using ElfSymbol = ElfW(Sym);

class ElfReader : BinaryReader {
public:
    explicit ElfReader(std::string_view bytes)
        : BinaryReader(bytes), m_header(read_struct<ElfHeader>(0)) {}

    const ElfHeader& get_header() const { return m_header; }

    /// Reads dependencies from the segments, as the dynamic loader does, and not from the sections.
    void read_dependencies(SharedLibrary& elf) const {
        const auto segments = read_table<ElfSegment>(m_header.e_phoff, m_header.e_phnum);
        const std::vector<ElfDynamicEntry> entries = read_dynamic_entries(segments);
        std::size_t string_table_offset = get_bytes().size();
        for (const ElfDynamicEntry& entry : entries) {
            string_table_offset = entry.d_tag == DT_STRTAB
                                      ? get_file_offset(entry.d_un.d_ptr, segments)
                                      : string_table_offset;
        }
        constexpr std::array k_dependency_tags{DT_NEEDED, DT_AUXILIARY, DT_FILTER, DT_AUDIT,
                                               DT_DEPAUDIT};
        for (const ElfDynamicEntry& entry : entries) {
            if (std::ranges::contains(k_dependency_tags, entry.d_tag)) {
                elf.needed_libraries.push_back(read_string(string_table_offset + entry.d_un.d_val));
            } else if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) {
                elf.search_paths.push_back(read_string(string_table_offset + entry.d_un.d_val));
            }
        }
    }

    void read_exports(SharedLibrary& elf) const {
        const auto sections = read_table<ElfSection>(m_header.e_shoff, m_header.e_shnum);
        const auto symbols = std::ranges::find(sections, SHT_DYNSYM, &ElfSection::sh_type);
        if (symbols == sections.end()) {
            return;
        }
        for (const ElfSymbol& symbol :
             read_table<ElfSymbol>(symbols->sh_offset, symbols->sh_size / sizeof(ElfSymbol))) {
            if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) {
                continue;
            }
            const std::size_t string_table_offset = sections.at(symbols->sh_link).sh_offset;
            elf.exported_symbols.push_back(read_string(string_table_offset + symbol.st_name));
            if (elf.exported_symbols.back() == k_entry) {
                elf.sdk_version = read_sdk_version(symbol, sections.at(symbol.st_shndx));
            }
        }
    }

private:
    std::optional<SdkVersion> read_sdk_version(const ElfSymbol& entry,
                                               const ElfSection& section) const {
        if (section.sh_type == SHT_NOBITS) {
            return std::nullopt;
        }
        return read_struct<SdkVersion>(section.sh_offset + (entry.st_value - section.sh_addr) +
                                       offsetof(gh_plugin, sdk_major));
    }

    /// Returns the file offset of `address`. The loader maps a later segment over an earlier one.
    std::size_t get_file_offset(std::size_t address,
                                const std::vector<ElfSegment>& segments) const {
        std::optional<std::size_t> offset;
        for (const ElfSegment& segment : segments) {
            if (segment.p_type == PT_LOAD) {
                check_bounds(get_bytes().substr(segment.p_offset).size() >= segment.p_filesz);
                if (address - segment.p_vaddr < segment.p_filesz) {
                    offset = segment.p_offset + (address - segment.p_vaddr);
                }
            }
        }
        check_bounds(offset.has_value());
        return *offset;
    }

    std::vector<ElfDynamicEntry>
    read_dynamic_entries(const std::vector<ElfSegment>& segments) const {
        check_bounds(std::ranges::count(segments, PT_DYNAMIC, &ElfSegment::p_type) == 1);
        const ElfSegment& dynamic = *std::ranges::find(segments, PT_DYNAMIC, &ElfSegment::p_type);
        std::vector<ElfDynamicEntry> entries;
        for (std::size_t offset = get_file_offset(dynamic.p_vaddr, segments);
             read_struct<ElfDynamicEntry>(offset).d_tag != DT_NULL;
             offset += sizeof(ElfDynamicEntry)) {
            entries.push_back(read_struct<ElfDynamicEntry>(offset));
        }
        return entries;
    }

    ElfHeader m_header;
};

const ElfHeader& get_executable_header() {
    Dl_info program{};
    dladdr(reinterpret_cast<const void*>(&get_executable_header), &program);
    return *static_cast<const ElfHeader*>(program.dli_fbase);
}

} // namespace

kit::Result<SharedLibrary> SharedLibrary::parse_library(std::string_view bytes) try {
    if (!bytes.starts_with(ELFMAG)) {
        return kit::make_error(std::errc::executable_format_error, "not an ELF shared library");
    }
    const ElfReader reader(bytes);
    if (reader.get_header().e_ident[EI_CLASS] != get_executable_header().e_ident[EI_CLASS] ||
        reader.get_header().e_machine != get_executable_header().e_machine) {
        return kit::make_error(std::errc::executable_format_error,
                               "built for another processor architecture");
    }
    if (reader.get_header().e_type != ET_DYN) {
        return kit::make_error(std::errc::executable_format_error,
                               "an ELF file, but not a shared library");
    }
    SharedLibrary elf;
    reader.read_dependencies(elf);
    reader.read_exports(elf);
    return elf;
} catch (const std::out_of_range&) {
    return kit::make_error(std::errc::executable_format_error,
                           "the ELF file is truncated or corrupt");
}

bool is_system_library(std::string_view name) {
    return kit::is_one_of(name, {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0",
                                 "librt.so.1", "libgcc_s.so.1", "libstdc++.so.6"}) ||
           (name.starts_with("ld-linux") && !name.contains('/'));
}

} // namespace gatehouse::platform
