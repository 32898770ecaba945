#pragma once

#include "cli/command.hpp"

#include <span>

namespace gatehouse::cli {

/// The command that the leading words of a command line select.
struct CommandSelection {
    const Command* command;
    /// The full command name: "gatehouse rules list".
    std::string path;
    /// The words after the command name.
    std::span<const std::string> arguments;
};

CommandSelection select_command(std::span<const std::string> words);

/// Returns the flags of `command`, followed by --help.
std::vector<FlagDefinition> get_command_flags(const Command& command);

/// Returns ". Did you mean 'X'?" if `input` is a prefix or a likely typo of one of `choices`.
std::string format_suggestion(std::string_view input, std::span<const std::string_view> choices,
                              std::string_view prefix = "");

/// Throws UsageError, with a suggestion, for invalid `words`. --help skips operand validation.
CommandInvocation parse_invocation(const Command& command, std::span<const std::string> words);

} // namespace gatehouse::cli
