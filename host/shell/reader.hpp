// Static analysis of a Bash script: lists the commands that it would run, without executing any.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/script.hpp>
#include <gatehouse/sdk/write.hpp>

namespace gatehouse::shell {

inline constexpr std::size_t k_size_limit = 8 * kit::k_mebibyte;
inline constexpr std::size_t k_nesting_limit = 200;

class ProgramHandler;

struct ShellEnvironment {
    /// The working directory. Empty if unknown.
    std::string_view directory;
    /// Variables that are already exported, in addition to the hook's environment.
    const gh_variable* environment = nullptr;
    /// Models the external programs. If null, each has unknown output and runs no command.
    ProgramHandler* programs = nullptr;
};

struct ScriptAnalysis {
    sdk::Script script;
    /// Files written by redirection or `tee`, excluding devices. `real_path` is left empty.
    std::vector<sdk::Write> writes;
    /// Commands recovered from unparsed text, each formatted by `format_command_line`.
    std::vector<std::string_view> unread_commands;
};

/// The result refers to `text` and `arena`. Fails only if a limit is exceeded, with a message that
/// names the limit.
kit::Result<ScriptAnalysis>
analyze_script(std::string_view text, const ShellEnvironment& shell_environment, kit::Arena& arena);

/// Formats `command` for pattern matching: its words joined by spaces, the first without its
/// directory, and line breaks escaped.
std::string format_command_line(const sdk::Command& command);

} // namespace gatehouse::shell
