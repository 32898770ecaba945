#include "analysis/programs/launcher_table.hpp"

#include "support/json/reader.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::analysis {
namespace {

/// In the order of LauncherTrait.
constexpr auto k_trait_names = std::to_array<std::string_view>({"wrapper",
                                                                "assignments",
                                                                "currentShell",
                                                                "joinsArguments",
                                                                "permutesOptions",
                                                                "lateOptions",
                                                                "repeats",
                                                                "startsShell",
                                                                "unknownDirectory",
                                                                "shellText",
                                                                "shellOperands",
                                                                "packageScripts",
                                                                "onlyPackageScripts",
                                                                "scriptOperands",
                                                                "versioned",
                                                                "interpreter",
                                                                "dotenv",
                                                                "providesEnvironment",
                                                                "container",
                                                                "remote"});
static_assert(k_trait_names.size() == std::to_underlying(LauncherTrait::remote) + 1U);

/// Each list of names has a space before and after every name, so that a lookup is one search.
struct PackedLaunchers {
    std::string_view text_programs;
    std::string_view common_subcommands;
    std::string_view launchers;
};

Launcher parse_launcher(sdk::Value entry, std::string_view program) {
    Launcher launcher{.program = program,
                      .subcommand = entry["subcommand"].text(),
                      .options = entry["options"].text(),
                      .unless = entry["unless"].text(),
                      .after = entry["after"].text(),
                      .only = entry["only"].text(),
                      .except = entry["except"].text(),
                      .operand_count = static_cast<std::uint32_t>(std::clamp<std::int64_t>(
                          entry["operands"].integer().value_or(0), 0, UINT8_MAX))};
    for (const std::string_view name : entry["traits"].strings()) {
        if (const auto* found = std::ranges::find(k_trait_names, name);
            found != k_trait_names.end()) {
            launcher.traits |= 1U << static_cast<unsigned>(found - k_trait_names.begin());
        }
    }
    return launcher;
}

std::string join_name_lists(std::span<const sdk::Value> documents, std::string_view key) {
    std::string names = " ";
    for (const sdk::Value document : documents) {
        names += kit::join(document[key].strings(), " ") + ' ';
    }
    return names;
}

bool contains_name(std::string_view names, std::string_view name) {
    return name.size() < names.size() && names.contains(kit::concat(' ', name, ' '));
}

} // namespace

std::string LauncherTable::compile_documents(std::span<const sdk::Value> documents) {
    std::vector<Launcher> launchers;
    for (const sdk::Value document : documents) {
        for (const sdk::Value entry : document["launchers"].items()) {
            for (const std::string_view program : kit::split(entry["program"].text(), '|')) {
                launchers.insert(
                    std::ranges::upper_bound(launchers, program, {}, &Launcher::program),
                    parse_launcher(entry, program));
            }
        }
    }
    return kit::pack(
        PackedLaunchers{.text_programs = join_name_lists(documents, "textPrograms"),
                        .common_subcommands = join_name_lists(documents, "commonSubcommands"),
                        .launchers = kit::PackedTable<Launcher>::pack_items(launchers)});
}

LauncherTable::LauncherTable(std::string_view bytes) {
    const auto packed = kit::unpack<PackedLaunchers>(bytes);
    m_launchers = kit::PackedTable<Launcher>(packed.launchers);
    m_text_programs = packed.text_programs;
    m_common_subcommands = packed.common_subcommands;
}

std::vector<Launcher> LauncherTable::find_launchers(std::string_view program) const {
    // python3.12 is python3.
    program = program.starts_with("python3.") ? "python3" : program;
    std::vector<Launcher> launchers;
    for (const std::size_t index : std::ranges::equal_range(
             std::views::iota(0UZ, m_launchers.size()), program, {},
             [&](std::size_t candidate) { return m_launchers[candidate].program; })) {
        launchers.push_back(m_launchers[index]);
    }
    return launchers;
}

bool LauncherTable::is_text_program(std::string_view program) const {
    return contains_name(m_text_programs, program);
}

bool LauncherTable::is_common_subcommand(std::string_view name) const {
    return contains_name(m_common_subcommands, name);
}

kit::Result<LauncherTable> read_launcher_table(std::string_view rules_directory,
                                               kit::Arena& arena) {
    const std::string path = kit::concat(rules_directory, '/', k_launchers_file_name);
    const auto text = kit::read_file(path);
    if (!text) {
        return std::unexpected(text.error());
    }
    const auto document = json::parse_jsonc(*text, arena);
    if (!document) {
        return kit::make_error(std::errc::invalid_argument, path, ": not valid JSON");
    }
    return LauncherTable(arena.copy_string(LauncherTable::compile_documents({&*document, 1})));
}

bool is_listed(std::string_view word, std::string_view list, char separator) {
    while (!list.empty()) {
        if (kit::take_field(list, separator) == word) {
            return true;
        }
    }
    return false;
}

} // namespace gatehouse::analysis
