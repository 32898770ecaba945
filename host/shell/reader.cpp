#include "shell/reader.hpp"

#include "shell/interpreter/evaluator.hpp"

namespace gatehouse::shell {

kit::Result<ScriptAnalysis> analyze_script(std::string_view text,
                                           const ShellEnvironment& shell_environment,
                                           kit::Arena& arena) {
    if (text.size() > k_size_limit) {
        return kit::make_error(std::errc::value_too_large,
                               "the command is longer than the limit of ",
                               k_size_limit / kit::k_mebibyte, " MiB");
    }
    try {
        return Evaluator(text, shell_environment, arena).evaluate_script();
    } catch (LimitExceededError& error) {
        return kit::make_error(std::errc::value_too_large, error.message);
    }
}

std::string format_command_line(const sdk::Command& command) {
    std::string line;
    const auto append_escaped = [&](std::string_view text) {
        for (const char c : text) {
            if (c == '\n' || c == '\r') {
                line += c == '\n' ? "\\n" : "\\r";
            } else {
                line += c;
            }
        }
    };
    append_escaped(command.program());
    for (const Word& word : command.arguments()) {
        line += ' ';
        append_escaped(word.text);
    }
    return line;
}

} // namespace gatehouse::shell
