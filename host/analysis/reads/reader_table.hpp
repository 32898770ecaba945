// The programs that read files, as rules/readers.json describes them.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/error.hpp>
#include <gatehouse/sdk/value.hpp>

#include <map>

namespace gatehouse::analysis {

/// A command of a program in the table. docs/contributing/extending.md lists the actions, the
/// traits, and the option names that have a meaning.
struct ReaderCall {
    std::string_view action;
    std::vector<std::string_view> traits{};
    /// Its operands exclude the subcommand and the script.
    kit::ParsedArguments arguments{};
    /// The patterns or program texts.
    std::vector<sdk::Word> scripts{};
    /// The directory that operands are relative to. Empty if it is unknown.
    std::string directory{};

    bool has_trait(std::string_view trait) const { return std::ranges::contains(traits, trait); }
    bool has_option(std::string_view name) const { return arguments.has_option(name); }
    /// Returns true if the action prints its input, or part of it.
    bool is_filter() const;
    /// Returns true if a filter prints none of its input, as `grep -c` does.
    bool hides_input() const;
    bool is_recursive() const { return has_trait("recursive") || has_option("recursive"); }
    /// Returns the words that name input files. `-` is standard input.
    std::vector<sdk::Word> list_inputs(const sdk::Command& command) const;
};

class ReaderTable {
public:
    /// Reads rules/readers.json from the installation.
    static kit::Result<ReaderTable> load_table();

    /// Returns nullopt if the program of `command` is not in the table, or reads nothing with these
    /// options. The result refers to the table.
    std::optional<ReaderCall> parse_command(const sdk::Command& command);

private:
    struct Entry {
        sdk::Value value;
        std::string_view options;
    };

    std::vector<sdk::Word> normalize_options(const ReaderCall& call, std::vector<sdk::Word> words);
    std::string_view expand_option_sets(std::string_view options, sdk::Value option_sets);

    kit::Arena m_arena;
    std::multimap<std::string_view, Entry> m_entries;
};

} // namespace gatehouse::analysis
