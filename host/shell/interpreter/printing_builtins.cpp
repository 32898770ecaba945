// Builtins whose output follows from their arguments and the shell state.
#include "shell/interpreter/evaluator.hpp"
#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::shell {

ExecutionOutcome Evaluator::run_echo(const CommandCall& call) {
    if (m_descriptors.streams[1] != nullptr) {
        write_stdout(
            call, format_echo_output(call.get_arguments(),
                                     call.program == "print" || m_state.is_option_set("xpg_echo")));
    }
    return {ExitStatus::success};
}

ExecutionOutcome Evaluator::run_printf(const CommandCall& call) {
    const auto parsed_arguments =
        kit::parse_arguments(call.get_arguments(), {.options = "v=", .stop_at_operand = true});
    const auto variable = parsed_arguments.find_value("v");
    if (!variable && m_descriptors.streams[1] == nullptr) {
        return {ExitStatus::success};
    }
    const auto text = format_printf_output(parsed_arguments.unrecognised.empty()
                                               ? Words(parsed_arguments.operands)
                                               : call.get_arguments(),
                                           m_budget);
    if (variable && text) {
        apply_assignment(m_placeholders.make_word(
            m_arena->copy_string(kit::concat(variable->text, "=", *text))));
    } else if (variable) {
        apply_assignment(*variable);
    } else if (text) {
        write_stdout(call, *text);
    } else {
        // The output probably contains all the operands, in a different format.
        write_unknown_output(call);
        write_stdout(
            call,
            decode_escapes(join_words(parsed_arguments.operands).text, EscapeDialect::format).text);
    }
    return {ExitStatus::success};
}

ExecutionOutcome Evaluator::run_pwd(const CommandCall& call) {
    const std::string_view directory = m_state.get_directory();
    if (directory.empty()) {
        return write_unknown_output(call);
    }
    const bool physical = m_state.get_launch().is_local() &&
                          (call.words.back().is("-P") || call.words.front().text.contains('/'));
    m_budget.consume(physical ? directory.size() * WorkBudget::k_path_byte_cost : 0);
    write_stdout(
        call, kit::concat(physical ? kit::resolve_path(directory) : std::string(directory), "\n"));
    return {ExitStatus::success};
}

} // namespace gatehouse::shell
