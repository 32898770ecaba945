// The layouts and constants are those of <mach-o/loader.h> and <mach-o/nlist.h>.
#include "platform/mach_o.hpp"

#include "platform/binary_reader.hpp"

#include <gatehouse/plugin.h>

#include <algorithm>
#include <array>

namespace gatehouse::platform {
namespace {

constexpr std::uint32_t k_dynamic_library_type = 6;
constexpr std::uint32_t k_bundle_type = 8;
constexpr std::uint32_t k_symbol_table_command = 0x2;
constexpr std::uint32_t k_segment_command = 0x19;
constexpr std::uint32_t k_search_path_command = 0x8000'001c;
/// The ordinary, lazy, weak, re-exported and upward forms of LC_LOAD_DYLIB.
constexpr std::array<std::uint32_t, 5> k_dependency_commands{0xc, 0x20, 0x8000'0018, 0x8000'001f,
                                                             0x8000'0023};
/// N_SECT with N_EXT: defined in a section, and visible outside.
constexpr std::uint8_t k_exported_symbol_type = 0xf;

struct MachHeader {
    std::uint32_t magic, processor_type, processor_subtype, file_type;
    std::uint32_t command_count, command_bytes, flags, reserved;
};

struct LoadCommand {
    std::uint32_t type, size;
};

struct SegmentCommand {
    LoadCommand command;
    std::array<char, 16> name;
    std::uint64_t address, memory_size, file_offset, file_size;
};

struct SymbolTableCommand {
    LoadCommand command;
    std::uint32_t symbol_offset, symbol_count, string_offset, string_size;
};

struct MachSymbol {
    std::uint32_t name_offset;
    std::uint8_t type, section;
    std::uint16_t description;
    std::uint64_t address;
};

void read_mach_exports(const BinaryReader& reader, const SymbolTableCommand& table,
                       const std::vector<SegmentCommand>& segments, SharedLibrary& library) {
    for (const auto& symbol :
         reader.read_table<MachSymbol>(table.symbol_offset, table.symbol_count)) {
        if (symbol.type != k_exported_symbol_type) {
            continue;
        }
        // A C name gets a leading underscore.
        std::string_view name =
            reader.read_string(std::size_t{table.string_offset} + symbol.name_offset);
        name.remove_prefix(name.starts_with('_') ? 1 : 0);
        library.exported_symbols.push_back(name);
        for (const SegmentCommand& segment : segments) {
            if (const std::uint64_t offset = symbol.address - segment.address;
                name == k_entry && offset < segment.file_size) {
                library.sdk_version = reader.read_struct<SdkVersion>(
                    segment.file_offset + offset + offsetof(gh_plugin, sdk_major));
            }
        }
    }
}

SharedLibrary read_load_commands(const BinaryReader& reader, std::uint32_t command_count) {
    SharedLibrary library;
    std::vector<SegmentCommand> segments;
    SymbolTableCommand symbols{};
    for (std::size_t offset = sizeof(MachHeader); command_count > 0; --command_count) {
        const auto command = reader.read_struct<LoadCommand>(offset);
        BinaryReader::check_bounds(command.size >= sizeof command);
        const auto read_path = [&] {
            return reader.read_string(offset +
                                      reader.read_struct<std::uint32_t>(offset + sizeof command));
        };
        if (std::ranges::contains(k_dependency_commands, command.type)) {
            library.needed_libraries.push_back(read_path());
        } else if (command.type == k_search_path_command) {
            library.search_paths.push_back(read_path());
        } else if (command.type == k_segment_command) {
            const auto& segment = segments.emplace_back(reader.read_struct<SegmentCommand>(offset));
            BinaryReader::check_bounds(reader.get_bytes().substr(segment.file_offset).size() >=
                                       segment.file_size);
        } else if (command.type == k_symbol_table_command) {
            symbols = reader.read_struct<SymbolTableCommand>(offset);
        }
        offset += command.size;
    }
    read_mach_exports(reader, symbols, segments, library);
    return library;
}

} // namespace

kit::Result<SharedLibrary> parse_mach_o(std::string_view bytes, std::uint32_t processor_type) try {
    constexpr std::errc k_code = std::errc::executable_format_error;
    if (bytes.starts_with("\xca\xfe\xba\xbe")) {
        return kit::make_error(k_code,
                               "a universal library; extract one architecture with lipo -thin");
    }
    if (!bytes.starts_with("\xcf\xfa\xed\xfe")) {
        return kit::make_error(k_code, "not a Mach-O library");
    }
    const BinaryReader reader(bytes);
    const auto header = reader.read_struct<MachHeader>(0);
    if (header.processor_type != processor_type) {
        return kit::make_error(k_code, "built for another processor architecture");
    }
    if (header.file_type != k_bundle_type && header.file_type != k_dynamic_library_type) {
        return kit::make_error(k_code, "a Mach-O file, but not a library");
    }
    return read_load_commands(reader, header.command_count);
} catch (const std::out_of_range&) {
    return kit::make_error(std::errc::executable_format_error,
                           "the Mach-O file is truncated or corrupt");
}

} // namespace gatehouse::platform
