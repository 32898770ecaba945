// The scripts in completions/ call the hidden `complete` command, which reads the command table.
#include "cli/parse.hpp"
#include "cli/terminal.hpp"
#include "completion_scripts.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::cli {
namespace {

using kit::concat;

ExitCode print_completion_script(const CommandInvocation& invocation) {
    const auto* const script =
        std::ranges::find(k_completion_scripts, invocation.operands.front(), &Script::shell);
    print_line(kit::trim(script->text));
    return ExitCode::ok;
}

void print_candidate(std::string_view prefix, std::string_view word, std::string_view help = {}) {
    if (word.starts_with(prefix)) {
        print_line(concat(word, help.empty() ? "" : "\t", help));
    }
}

void print_value_candidates(std::string_view prefix, std::string_view name,
                            std::span<const std::string_view> choices) {
    if (kit::is_one_of(name, {"FILE", "PATH", "DIR"})) {
        print_line(":paths");
    }
    for (const std::string_view choice : choices) {
        print_candidate(prefix, choice);
    }
}

/// The parser state at the end of an incomplete command line.
struct CompletionState {
    const FlagDefinition* pending_flag = nullptr;
    std::size_t operand_count = 0;
};

/// Returns the flag that `word` names if it takes a value, or else null.
const FlagDefinition* find_value_flag(const Command& command, std::string_view word) {
    const auto flag =
        std::ranges::find_if(command.flags, [&](const FlagDefinition& candidate_flag) {
            return !candidate_flag.value_name.empty() &&
                   (word == concat("--", candidate_flag.name) ||
                    word == concat('-', candidate_flag.short_name));
        });
    return flag == command.flags.end() ? nullptr : &*flag;
}

CompletionState parse_completion_state(const Command& command, std::span<const std::string> words) {
    CompletionState completion_state;
    for (const std::string& word : words) {
        if (completion_state.pending_flag) {
            // bash splits --flag=value into three words.
            completion_state.pending_flag = word == "=" ? completion_state.pending_flag : nullptr;
        } else if (word.starts_with('-')) {
            completion_state.pending_flag = find_value_flag(command, word);
        } else {
            ++completion_state.operand_count;
        }
    }
    return completion_state;
}

void print_operand_candidates(std::string_view prefix, const Command& command, std::size_t index) {
    if (command.operands.empty()) {
        return;
    }
    const OperandDefinition& operand =
        command.operands[std::min(index, command.operands.size() - 1)];
    if (index < command.operands.size() || operand.arity == OperandArity::any) {
        print_value_candidates(prefix, operand.name, operand.choices);
    }
}

ExitCode run_complete(const CommandInvocation& invocation) {
    std::span<const std::string> words = invocation.operands;
    const std::string_view prefix = words.back();
    words = words.first(words.size() - 1);
    const CommandSelection selection =
        select_command(words.subspan(!words.empty() && words[0] == "help" ? 1 : 0));
    const Command& command = *selection.command;
    const CompletionState completion_state = parse_completion_state(command, selection.arguments);
    if (const FlagDefinition* flag = completion_state.pending_flag) {
        print_value_candidates(prefix == "=" ? "" : prefix, flag->value_name, flag->choices);
    } else if (prefix.starts_with('-')) {
        for (const FlagDefinition& candidate_flag : get_command_flags(command)) {
            print_candidate(prefix, concat("--", candidate_flag.name), candidate_flag.help);
            for (const std::string_view choice : candidate_flag.choices) {
                if (prefix.contains('=')) {
                    print_candidate(prefix, concat("--", candidate_flag.name, '=', choice));
                }
            }
        }
    } else {
        for (const Command& subcommand : command.subcommands) {
            if (!subcommand.is_hidden && selection.arguments.empty()) {
                print_candidate(prefix, subcommand.name, subcommand.summary);
            }
        }
        print_operand_candidates(prefix, command, completion_state.operand_count);
    }
    return ExitCode::ok;
}

} // namespace

Command make_completion_command() {
    return {
        .name = "completion",
        .summary = "Print a shell's completion script",
        .description = "Installing gatehouse puts these where shells look for them. Load one by "
                       "hand if yours does not find it.",
        .operands = {{.name = "SHELL", .help = "Which shell", .choices = {"bash", "fish", "zsh"}}},
        .examples = {{"source <(gatehouse completion bash)", "In ~/.bashrc"},
                     {"source <(gatehouse completion zsh)", "In ~/.zshrc, after compinit"},
                     {"gatehouse completion fish | source", "In config.fish"}},
        .handler = print_completion_script,
    };
}

Command make_complete_command() {
    return {
        .name = "complete",
        .summary = "List what the last word of a partly typed line could be",
        .operands = {{.name = "WORD", .help = "The first word after 'gatehouse'"},
                     {.name = "MORE",
                      .help = "The rest, up to the cursor",
                      .arity = OperandArity::any}},
        .handler = run_complete,
        .is_hidden = true,
    };
}

} // namespace gatehouse::cli
