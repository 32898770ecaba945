#include "cli/parse.hpp"

#include <gatehouse/kit/text.hpp>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include <algorithm>

namespace gatehouse::cli {
namespace {

namespace po = boost::program_options;
using kit::concat;

[[noreturn]] void throw_unknown_command(const Command& parent, std::string_view input) {
    std::vector<std::string_view> names;
    for (const Command& command : parent.subcommands) {
        if (!command.is_hidden) {
            names.push_back(command.name);
        }
    }
    throw UsageError(concat("unknown command '", input, "'", format_suggestion(input, names)));
}

[[noreturn]] void throw_unknown_flag(std::span<const FlagDefinition> flags,
                                     std::string_view input) {
    input = input.substr(0, input.find('='));
    const std::string_view flag_name =
        input.substr(std::min(input.find_first_not_of('-'), input.size()));
    std::vector<std::string_view> names(flags.size());
    std::ranges::transform(flags, names.begin(), &FlagDefinition::name);
    throw UsageError(
        concat("unknown flag '", input, "'", format_suggestion(flag_name, names, "--")));
}

void check_choice(std::string_view argument_name, std::string_view input,
                  std::span<const std::string_view> choices) {
    if (!choices.empty() && !std::ranges::contains(choices, input)) {
        throw UsageError(concat(argument_name, " must be one of ", kit::join(choices, ", "),
                                ", not '", input, "'", format_suggestion(input, choices)));
    }
}

void check_operands(const Command& command, std::span<const std::string> arguments) {
    for (const OperandDefinition& operand : command.operands) {
        if (arguments.empty() && operand.arity == OperandArity::one) {
            throw UsageError(concat(operand.name, " is missing"));
        }
        const std::size_t consumed_count =
            operand.arity == OperandArity::any ? arguments.size() : std::min(arguments.size(), 1UZ);
        for (const std::string& text : arguments.first(consumed_count)) {
            check_choice(operand.name, text, operand.choices);
        }
        arguments = arguments.subspan(consumed_count);
    }
    if (!arguments.empty()) {
        throw UsageError(concat("unexpected argument '", arguments.front(), "'"));
    }
}

std::vector<po::option> split_options(std::span<const FlagDefinition> flags,
                                      std::span<const std::string> words) {
    po::options_description description;
    for (const FlagDefinition& flag : flags) {
        const std::string names =
            flag.short_name == 0 ? std::string(flag.name) : concat(flag.name, ',', flag.short_name);
        description.add_options()(names.c_str(), new po::untyped_value(flag.value_name.empty()));
    }
    try {
        // Abbreviations are disabled: adding a flag could make one that a script uses ambiguous.
        return po::command_line_parser(std::vector(words.begin(), words.end()))
            .options(description)
            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
            .allow_unregistered()
            .run()
            .options;
    } catch (const po::error& error) {
        throw UsageError(error.what());
    }
}

} // namespace

std::string format_suggestion(std::string_view input, std::span<const std::string_view> choices,
                              std::string_view prefix) {
    const auto prefix_match = std::ranges::find_if(choices, [&](std::string_view choice) {
        return !input.empty() && choice.starts_with(input);
    });
    const auto closest_match =
        prefix_match != choices.end() ? *prefix_match : kit::find_closest_match(input, choices);
    return closest_match ? concat(". Did you mean '", prefix, *closest_match, "'?") : "";
}

CommandSelection select_command(std::span<const std::string> words) {
    CommandSelection selection{&get_root_command(), std::string(get_root_command().name), words};
    while (const Command* subcommand =
               selection.arguments.empty()
                   ? nullptr
                   : selection.command->find_subcommand(selection.arguments.front())) {
        selection = {subcommand, concat(selection.path, ' ', subcommand->name),
                     selection.arguments.subspan(1)};
    }
    return selection;
}

std::vector<FlagDefinition> get_command_flags(const Command& command) {
    std::vector<FlagDefinition> flags = command.flags;
    flags.push_back({.name = "help", .short_name = 'h', .help = "Show this help"});
    return flags;
}

CommandInvocation parse_invocation(const Command& command, std::span<const std::string> words) {
    if (!command.subcommands.empty() && command.operands.empty() && !words.empty() &&
        !words.front().starts_with('-')) {
        throw_unknown_command(command, words.front());
    }
    const std::vector<FlagDefinition> flags = get_command_flags(command);
    CommandInvocation invocation;
    for (const po::option& option : split_options(flags, words)) {
        const std::string value = option.value.empty() ? "" : option.value.front();
        if (option.string_key.empty()) {
            invocation.operands.push_back(value);
            continue;
        }
        const auto flag = std::ranges::find(flags, option.string_key, &FlagDefinition::name);
        if (flag == flags.end()) {
            throw_unknown_flag(flags, option.original_tokens.empty()
                                          ? option.string_key
                                          : option.original_tokens.front());
        }
        if (!flag->value_name.empty() && !flag->is_repeatable && invocation.has_flag(flag->name)) {
            throw UsageError(concat("--", flag->name, " can be given only once"));
        }
        // An empty value usually comes from an unset variable in a script.
        if (!flag->value_name.empty() && value.empty()) {
            throw UsageError(concat("--", flag->name, " was given an empty ", flag->value_name));
        }
        check_choice(concat("--", flag->name), value, flag->choices);
        invocation.flags.emplace_back(flag->name, value);
    }
    if (!invocation.has_flag("help")) {
        check_operands(command, invocation.operands);
    }
    return invocation;
}

} // namespace gatehouse::cli
