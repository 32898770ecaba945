// `cd`, `pushd` and `popd`. Their success determines the working directory of the next command.
#include "shell/interpreter/evaluator.hpp"

#include <gatehouse/kit/paths.hpp>

#include <climits>

namespace gatehouse::shell {
namespace {

constexpr SymbolKey k_directory_stack{.text = "stack", .kind = SymbolKind::directory};

} // namespace

/// Returns the absolute form of `path`, or an empty string if it is unknown.
std::string_view Evaluator::resolve_word_path(const Word& path) {
    const std::string_view base_directory =
        path.text.starts_with('/') ? "/" : m_state.get_directory();
    if (!path.known || base_directory.empty() || path.text.empty()) {
        return {};
    }
    m_budget.consume(WorkBudget::k_word_cost + (4 * (base_directory.size() + path.text.size())));
    return m_arena->copy_string(kit::make_absolute_path(base_directory, path.text));
}

bool Evaluator::is_created_by_script(std::string_view directory) {
    for (; m_scanned_command_count < m_commands.size(); ++m_scanned_command_count) {
        const sdk::Command& command = m_commands[m_scanned_command_count];
        m_budget.consume(command.directory.size() * command.words.size());
        if (m_programs != nullptr && command.launch.is_local()) {
            m_programs->record_created_directories(command, m_created_directories);
        }
    }
    const std::string prefix = kit::concat(directory, "/");
    const auto descendant = m_created_directories.lower_bound(prefix);
    if (kit::get_base_name(directory).contains(k_temporary_name) ||
        m_created_directories.contains(directory) ||
        (descendant != m_created_directories.end() && descendant->first.starts_with(prefix))) {
        return true;
    }
    for (; directory != "/"; directory = kit::get_parent_path(directory)) {
        m_budget.consume(directory.size());
        const auto found = m_created_directories.find(directory);
        if (found != m_created_directories.end() && found->second &&
            !kit::is_directory(directory)) {
            return true;
        }
    }
    return false;
}

ExecutionOutcome Evaluator::change_directory(std::string_view directory) {
    const std::string_view previous_directory = m_state.get_directory();
    constexpr std::size_t k_system_call_cost = 256;
    m_budget.consume(k_system_call_cost);
    directory = directory.size() < PATH_MAX ? directory : "";
    const bool exists = !directory.empty() &&
                        (directory == previous_directory || !m_state.get_launch().is_local() ||
                         kit::is_directory(directory) || is_created_by_script(directory));
    m_state.set_directory(directory);
    if (exists && !previous_directory.empty()) {
        m_state.assign_variable("OLDPWD", Word{.text = previous_directory});
    } else {
        m_state.invalidate_variable("OLDPWD");
    }
    if (exists || directory.empty()) {
        return {exists ? ExitStatus::success : ExitStatus::unknown};
    }
    // An earlier command of a script file may well have created the directory.
    return {.directory_on_failure = m_state.is_in_script() ? "" : previous_directory};
}

ExecutionOutcome Evaluator::run_cd(const CommandCall& call) {
    const auto parsed_arguments =
        kit::parse_arguments(call.get_arguments(), {.options = "L P e @", .stop_at_operand = true});
    const auto read_variable = [&](std::string_view name) {
        const auto text = m_state.get_text(name);
        return Word{.text = text.value_or(""), .known = text.has_value()};
    };
    Word target = parsed_arguments.operands.empty() ? read_variable("HOME")
                                                    : parsed_arguments.operands.front();
    if (target.is("-")) {
        target = read_variable("OLDPWD");
        write_unknown_output(call);
    }
    // Bash keeps the working directory if the operand is empty or there are several operands.
    const bool has_multiple_operands = parsed_arguments.operands.size() > 1 &&
                                       std::ranges::all_of(parsed_arguments.operands, &Word::known);
    if (target.is("") || has_multiple_operands) {
        return {};
    }
    const std::string_view directory = resolve_word_path(target);
    return change_directory(parsed_arguments.has_option("P") && m_state.get_launch().is_local() &&
                                    !directory.empty()
                                ? m_arena->copy_string(kit::resolve_path(directory))
                                : directory);
}

ExecutionOutcome Evaluator::run_pushd(const CommandCall& call) {
    write_unknown_output(call);
    const SymbolBinding stack = m_state.lookup_binding(k_directory_stack);
    const Words operands = call.get_arguments().subspan(
        call.words.size() == 3 && kit::is_one_of(call.words[1].text, {"-q", "--"}) ? 1 : 0);
    if (operands.size() != 1 || operands[0].text.find_first_of("+-") == 0) {
        m_state.set_binding(k_directory_stack, {});
        return change_directory("");
    }
    const Word current_directory{.text = m_state.get_directory()};
    m_state.set_binding(k_directory_stack,
                        {.items = m_item_appender.append_items(stack.items, {&current_directory, 1},
                                                               *m_arena, m_budget),
                         .is_known = true});
    return change_directory(resolve_word_path(operands[0]));
}

ExecutionOutcome Evaluator::run_popd(const CommandCall& call) {
    write_unknown_output(call);
    const Words items = m_state.lookup_binding(k_directory_stack).items;
    if (items.empty() || (call.words.size() > 1 && !call.words[1].is("-q"))) {
        m_state.set_binding(k_directory_stack, {});
        return change_directory("");
    }
    m_state.set_binding(k_directory_stack,
                        {.items = items.first(items.size() - 1), .is_known = true});
    return change_directory(items.back().text);
}

} // namespace gatehouse::shell
