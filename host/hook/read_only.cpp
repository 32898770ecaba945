#include "hook/read_only.hpp"

#include "match/runtime/regex.hpp"
#include "plan/reader/read_only_rule.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::hook {
namespace {

using plan::ReadOnlyRule;
using RuleTable = kit::PackedTable<ReadOnlyRule>;
using Words = std::span<const sdk::Word>;

template <class Predicate>
bool has_matching_field(std::string_view list, char separator, Predicate is_match) {
    while (!list.empty()) {
        if (is_match(kit::take_field(list, separator))) {
            return true;
        }
    }
    return false;
}

bool has_listed_name(std::string_view list, std::string_view name) {
    return has_matching_field(list, ' ', [&](std::string_view field) { return field == name; });
}

bool is_use_of_option(std::string_view argument, std::string_view option) {
    if (option.starts_with("--")) {
        const std::string_view name = argument.substr(0, argument.find('='));
        return name.size() > 2 && option.starts_with(name);
    }
    if (option.size() == 2) {
        return argument.starts_with('-') && !argument.starts_with("--") &&
               argument.contains(option[1]);
    }
    return argument == option;
}

bool is_denied_argument(const ReadOnlyRule& rule, std::string_view argument) {
    return has_matching_field(
               rule.denied_options, ' ',
               [&](std::string_view option) { return is_use_of_option(argument, option); }) ||
           has_matching_field(rule.denied_text, ' ',
                              [&](std::string_view text) { return argument.contains(text); });
}

/// Removes the words of `subcommand` from the start of `arguments`. Returns false if they differ.
bool try_consume_subcommand(Words& arguments, std::string_view subcommand) {
    Words remaining = arguments;
    for (; !subcommand.empty(); remaining = remaining.subspan(1)) {
        const std::string_view expected = kit::take_field(subcommand, ' ');
        if (remaining.empty()) {
            return false;
        }
        const std::string_view actual = remaining.front().text;
        const bool is_prefix_match = expected.ends_with('*') && !actual.starts_with('-') &&
                                     actual.starts_with(expected.substr(0, expected.size() - 1));
        if (actual != expected && !is_prefix_match) {
            return false;
        }
    }
    arguments = remaining;
    return true;
}

/// Removes the global options and the subcommand from `arguments`. Returns false if `rule` does
/// not list them.
bool try_consume_command_prefix(Words& arguments, const ReadOnlyRule& rule) {
    if (rule.subcommands.empty()) {
        return true;
    }
    if (!arguments.empty() && arguments.front().text.starts_with('-')) {
        const kit::ParsedArguments parsed = kit::parse_arguments(
            arguments, {.options = rule.global_options, .stop_at_operand = true});
        if (!parsed.unrecognised.empty()) {
            return false;
        }
        arguments = arguments.last(parsed.operands.size());
    }
    return has_matching_field(rule.subcommands, ',', [&](std::string_view subcommand) {
        return try_consume_subcommand(arguments, subcommand);
    });
}

bool matches_operand_pattern(std::string_view pattern, std::string_view operand) {
    // The pattern has no callouts, so only the operand's length bounds the search.
    constexpr std::size_t k_max_operand_length = 1000;
    if (operand.size() > k_max_operand_length) {
        return false;
    }
    match::MatchWorkspace workspace;
    auto regex = match::Regex::compile_pattern(pattern, match::Regex::InputMode::raw);
    return regex && regex->search_text(operand, 0, workspace).found;
}

bool are_arguments_allowed(const ReadOnlyRule& rule, Words arguments) {
    if (!try_consume_command_prefix(arguments, rule) ||
        std::ranges::any_of(arguments, [&](const sdk::Word& word) {
            return is_denied_argument(rule, word.text);
        })) {
        return false;
    }
    if (!rule.has_option_list) {
        return true;
    }
    const kit::ParsedArguments parsed = kit::parse_arguments(arguments, {.options = rule.options});
    return parsed.unrecognised.empty() && parsed.operands.size() <= rule.max_operand_count &&
           (rule.first_operand_pattern.empty() ||
            (!parsed.operands.empty() &&
             matches_operand_pattern(rule.first_operand_pattern, parsed.operands.front().text)));
}

template <class Predicate> bool has_matching_rule(const RuleTable& rules, Predicate is_match) {
    for (std::size_t index = 0; index < rules.size(); ++index) {
        if (is_match(rules[index])) {
            return true;
        }
    }
    return false;
}

bool may_write_file(const sdk::Redirect& redirect) {
    return redirect.kind != sdk::Redirect::Kind::read &&
           !(redirect.target.known &&
             kit::is_one_of(redirect.target.text, {"/dev/null", "/dev/stdout", "/dev/stderr"}));
}

bool is_read_only_command(const sdk::Command& command, const RuleTable& rules) {
    if (command.assigns || command.wraps || command.opaque || command.function || command.launch ||
        command.environment != nullptr || command.words.empty() ||
        !std::ranges::all_of(command.words, &sdk::Word::known) ||
        std::ranges::any_of(command.redirects, may_write_file)) {
        return false;
    }
    const std::string_view path = command.words.front().text;
    if (path.contains('/') && !kit::is_one_of(kit::get_parent_path(path), {"/bin", "/usr/bin"})) {
        return false;
    }
    return has_matching_rule(rules, [&](const ReadOnlyRule& rule) {
        return has_listed_name(rule.programs, command.program()) &&
               are_arguments_allowed(rule, command.arguments());
    });
}

} // namespace

bool is_read_only_call(const AnalyzedEvent& call, std::string_view packed_rules) {
    if (!call.writes.empty() || !call.script.unread.empty()) {
        return false;
    }
    const RuleTable rules(packed_rules);
    if (!call.event->command) {
        return has_matching_rule(rules, [&](const ReadOnlyRule& rule) {
            return has_listed_name(rule.tools, call.event->tool);
        });
    }
    return std::ranges::all_of(call.script.commands, [&](const sdk::Command& command) {
        return is_read_only_command(command, rules);
    });
}

} // namespace gatehouse::hook
