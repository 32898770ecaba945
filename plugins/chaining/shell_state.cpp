#include "shell_state.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::chaining {
namespace {

bool contains_any_fragment(std::string_view text,
                           std::initializer_list<std::string_view> fragments) {
    return std::ranges::any_of(fragments, [&](auto fragment) { return text.contains(fragment); });
}

bool has_argument(const sdk::Command& command, std::initializer_list<std::string_view> choices) {
    return std::ranges::any_of(command.arguments(), [&](const sdk::Word& word) {
        return kit::is_one_of(word.text, choices);
    });
}

bool is_state_command(const sdk::Command* command) {
    if (command->words.empty() || command->opaque) {
        return command->assigns || command->opaque;
    }
    const std::string_view program = command->program();
    // Version managers are shell functions from the user's profile.
    if (kit::is_one_of(program, {"nvm", "fnm", "rvm", "sdk", "conda", "mamba", "micromamba",
                                 "pyenv", "rbenv", "module"})) {
        return has_argument(*command, {"use", "activate", "deactivate", "shell", "load", "unload"});
    }
    return (program == "printf" && has_argument(*command, {"-v"})) ||
           kit::is_one_of(program,
                          {"cd",      "pushd",    "popd",   "export",  "local",     "declare",
                           "typeset", "readonly", "set",    "unset",   "shopt",     "source",
                           ".",       "umask",    "ulimit", "alias",   "unalias",   "trap",
                           "read",    "mapfile",  "let",    "getopts", "readarray", "shift",
                           "exec",    "exit",     "return", "hash",    "workon",    "deactivate"});
}

bool is_compound_step(const StepView& step) {
    return step.commands.empty() || step.commands.back()->source != step.source;
}

bool is_file_redirect(const sdk::Redirect& redirect) {
    return !redirect.target.is("/dev/null");
}

} // namespace

bool has_volatile_parameter(std::string_view source) {
    for (std::size_t index = source.find('$'); index != std::string_view::npos;
         index = source.find('$', index + 1)) {
        std::string_view name = source.substr(index + 1);
        name.remove_prefix(name.starts_with('{') ? 1 : 0);
        if (name.starts_with('?') || name.starts_with('!') || name.starts_with('$') ||
            kit::is_one_of({name.begin(), std::ranges::find_if_not(name, kit::is_word_character)},
                           {"_", "PIPESTATUS", "BASHPID"})) {
            return true;
        }
    }
    return contains_any_fragment(source, {"RANDOM", "SECONDS", "EPOCHREALTIME"});
}

bool is_repeatable(const StepView& step) {
    if (step.commands.empty()) { // A function definition.
        return true;
    }
    // Additional commands come from substitutions. Earlier calls may change their output and glob
    // expansions.
    const sdk::Command& command = *step.commands.front();
    return step.commands.size() == 1 && !step.source.starts_with('!') &&
           !contains_any_fragment(step.source, {"*", "?"}) &&
           !kit::is_one_of(command.program(), {"trap", "alias"}) &&
           std::ranges::none_of(command.redirects, is_file_redirect);
}

bool is_bound_to_shell(const StepView& step) {
    return std::ranges::any_of(step.commands, [](const sdk::Command* command) {
        return kit::is_one_of(command->program(),
                              {"wait", "jobs", "fg", "bg", "disown", "exit", "return"}) ||
               (command->program() == "kill" && command->source.contains('%'));
    });
}

bool may_change_shell(const StepView& step) {
    // A function that is defined inside a conditional or a loop lists no command.
    return std::ranges::any_of(step.commands, is_state_command) ||
           (is_compound_step(step) &&
            contains_any_fragment(step.source, {"() {", "(){", "function "}));
}

bool may_assign_implicitly(const StepView& step) {
    return std::ranges::any_of(step.commands, &sdk::Command::function) ||
           (is_compound_step(step) &&
            contains_any_fragment(step.source, {"for ", "select ", "coproc ", "=~"})) ||
           contains_any_fragment(step.source, {"((", "}>", "}<"}) ||
           (step.source.contains("${") && step.source.contains('='));
}

std::optional<bool> find_errexit_setting(std::span<const sdk::Word> arguments) {
    std::optional<bool> setting;
    bool is_enabling = false;
    for (const sdk::Word& word : arguments) {
        const bool is_option = (word.text.starts_with('-') && !word.text.starts_with("--")) ||
                               word.text.starts_with('+');
        is_enabling = is_option ? word.text.starts_with('-') : is_enabling;
        if (is_option ? word.text.contains('e') : word.is("errexit")) {
            setting = is_enabling;
        }
    }
    return setting;
}

} // namespace gatehouse::chaining
