// The compiled form of rules/launchers.json and of the same keys in config files.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/error.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/sdk/value.hpp>

namespace gatehouse::analysis {

/// docs/shell.md describes each trait, under the name that `k_trait_names` gives it.
enum class LauncherTrait : std::uint8_t {
    wrapper,
    assignments,
    current_shell,
    joins_arguments,
    permutes_options,
    late_options,
    repeats,
    starts_shell,
    unknown_directory,
    shell_text,
    shell_operands,
    package_scripts,
    only_package_scripts,
    script_operands,
    versioned,
    interpreter,
    dotenv,
    provides_environment,
    container,
    remote
};

/// One way in which `program` runs a command. The fields are the keys of a `launchers` entry.
struct Launcher {
    std::string_view program;
    std::string_view subcommand;
    std::string_view options;
    std::string_view unless;
    std::string_view after;
    std::string_view only;
    std::string_view except;
    std::uint32_t operand_count = 0;
    std::uint32_t traits = 0;

    bool has_trait(LauncherTrait trait) const {
        return (traits & (1U << std::to_underlying(trait))) != 0;
    }
};

class LauncherTable {
public:
    /// Serializes the entries of `documents`. Those of an earlier document take precedence.
    static std::string compile_documents(std::span<const sdk::Value> documents);

    LauncherTable() = default;
    /// Views the result of `compile_documents`.
    explicit LauncherTable(std::string_view bytes);

    /// Returns the entries for `program`, in order of precedence.
    std::vector<Launcher> find_launchers(std::string_view program) const;
    /// Returns true if the operands of `program` are never a command.
    bool is_text_program(std::string_view program) const;
    /// Returns true if `name` is both a program and a common subcommand of other programs.
    bool is_common_subcommand(std::string_view name) const;

private:
    kit::PackedTable<Launcher> m_launchers;
    std::string_view m_text_programs;
    std::string_view m_common_subcommands;
};

inline constexpr std::string_view k_launchers_file_name = "launchers.json";

/// Compiles the launchers.json in `rules_directory` into `arena`, for a caller that has no plan.
kit::Result<LauncherTable> read_launcher_table(std::string_view rules_directory, kit::Arena& arena);

/// Returns true if `word` is one of the `separator`-separated names in `list`.
bool is_listed(std::string_view word, std::string_view list, char separator = '|');

} // namespace gatehouse::analysis
