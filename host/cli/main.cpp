// The internal gatehouse-tool executable. `gatehouse` handles events and delegates all else here.
#include "cli/help.hpp"
#include "cli/terminal.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <cstdio>

namespace gatehouse::cli {
namespace {

using kit::concat;

ExitCode dispatch_command(const CommandSelection& selection) {
    const Command& command = *selection.command;
    const CommandInvocation invocation = parse_invocation(command, selection.arguments);
    if (invocation.has_flag("help")) {
        print_help(selection);
        return ExitCode::ok;
    }
    if (&command == &get_root_command() && invocation.has_flag("version")) {
        print_line("gatehouse " GATEHOUSE_VERSION);
        return ExitCode::ok;
    }
    if (command.handler == nullptr) {
        print_help(selection);
        return ExitCode::usage_error;
    }
    return command.handler(invocation);
}

/// Rewrites `help X` to `X --help`, and `version` to `--version`.
void expand_command_aliases(std::vector<std::string>& words) {
    if (words.empty()) {
        return;
    }
    if (words.front() == "help") {
        words.erase(words.begin());
        words.emplace_back("--help");
    } else if (words.front() == "version") {
        words.front() = "--version";
    }
}

void print_usage_error(const UsageError& usage_error, const CommandSelection& selection) {
    print_error(usage_error.what());
    print_stderr_line("usage: " + format_usage(selection));
    if (const Command& command = *selection.command; command.handler && !command.examples.empty()) {
        print_stderr_line(concat("as in: ", command.examples.front().command_line));
    }
    print_stderr_line(concat("Run '", selection.path, " --help' for more."));
}

ExitCode run_command_line(std::vector<std::string> words) {
    expand_command_aliases(words);
    const CommandSelection selection = select_command(words);
    try {
        const ExitCode exit_code = dispatch_command(selection);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            unwrap_or_throw<void>(kit::make_errno_error(), "cannot write the output");
        }
        return exit_code;
    } catch (const UsageError& usage_error) {
        print_usage_error(usage_error, selection);
        return ExitCode::usage_error;
    } catch (const std::exception& error) {
        print_error(error.what());
        return ExitCode::failed;
    }
}

} // namespace
} // namespace gatehouse::cli

int main(int argument_count, char** arguments) {
    return std::to_underlying(
        gatehouse::cli::run_command_line({arguments + 1, arguments + argument_count}));
}
