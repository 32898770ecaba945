#include "trigger_pattern.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace gatehouse::command_rules {
namespace {

using kit::concat;

std::string escape_regex(std::string_view literal) {
    std::string regex;
    for (const char character : literal) {
        if (std::string_view(R"(\.^$|()[]{}*+?)").contains(character)) {
            regex += '\\';
        }
        regex += character;
    }
    return regex;
}

/// Returns a regex for the start of each word that `glob` matches.
std::string make_word_regex(std::string_view glob) {
    const std::string_view prefix = get_literal_prefix(glob);
    return escape_regex(prefix) + (prefix == glob ? "(?![^ ])" : "");
}

/// Returns a regex for the start of each word that has the option `name`, alone or in a cluster.
std::string make_option_regex(std::string_view name) {
    const std::string_view bare_name = name.substr(name.find_first_not_of('-'));
    return (bare_name.size() == 1 ? "-[^ ]*" : "--?") + escape_regex(bare_name);
}

/// Returns regexes of which one matches at the start of some argument, whenever `rule` matches
/// with `subcommand`. An empty regex means that no argument is required.
std::vector<std::string> find_required_arguments(const RuleFile& file, const Rule& rule,
                                                 std::span<const GlobSet> subcommand) {
    const auto has_literal_prefix = [](std::string_view glob) {
        return !get_literal_prefix(glob).empty();
    };
    for (const GlobSet& token : subcommand | std::views::reverse) {
        if (std::ranges::all_of(token.include, has_literal_prefix)) {
            return sdk::abi::each(token.include, make_word_regex);
        }
    }
    if (rule.with.empty() || file.abbreviations) {
        return {rule.with.empty() ? "" : "-"};
    }
    return sdk::abi::each(rule.with.front().names, make_option_regex);
}

} // namespace

std::string make_command_pattern(const RuleFile& file) {
    std::map<Strings, std::set<std::string>> arguments_by_programs;
    for (const Rule& rule : file.rules) {
        for (const auto& subcommand : rule.subcommands) {
            arguments_by_programs[rule.programs].insert_range(
                find_required_arguments(file, rule, subcommand));
        }
    }
    // A word that is unknown until run time keeps its source text.
    constexpr std::string_view k_unknown_word = R"([$`]|\{\})";
    std::vector<std::string> alternatives;
    for (const auto& [programs, arguments] : arguments_by_programs) {
        const std::string suffix =
            arguments.contains("")
                ? ""
                : concat(".*(?: (?:", kit::join(arguments, "|"), ")|", k_unknown_word, ')');
        const auto make_program_regex = [&](std::string_view glob) {
            const std::string_view prefix = get_literal_prefix(glob);
            return escape_regex(prefix) + (prefix == glob ? R"(\b)" : "");
        };
        alternatives.push_back(concat(
            "^(?:", kit::join(sdk::abi::each(programs, make_program_regex), "|"), ')', suffix));
    }
    return kit::join(alternatives, "|");
}

std::string make_tool_pattern(const RuleFile& file) {
    std::set<std::string> alternatives;
    for (const Rule& rule : file.rules) {
        for (const std::string_view glob : rule.tool.include) {
            // The literal suffix is the rarer part of `mcp__*__delete_project`.
            const std::size_t wildcard = glob.find_last_of("*?]");
            const std::string_view suffix = glob.substr(wildcard + 1);
            alternatives.insert(suffix.empty() ? "^" + escape_regex(get_literal_prefix(glob))
                                               : escape_regex(suffix) + "$");
        }
    }
    return concat("(?i)", kit::join(alternatives, "|"));
}

} // namespace gatehouse::command_rules
