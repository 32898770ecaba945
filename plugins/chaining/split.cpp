// The host lists steps without their nesting. This reads the operators and brackets between them,
// and fails on any other text there, so that unknown syntax cannot yield a wrong call.
#include "split.hpp"

#include "shell_state.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <utility>

namespace gatehouse::chaining {
namespace {

using Join = sdk::Step::Join;
using Role = sdk::Step::Role;

constexpr std::size_t k_max_setup_length = 2 * k_max_step_length;
constexpr std::string_view k_setup_separator = " && ";

constexpr std::string_view k_shared_syntax_error =
    "steps share a redirection, a heredoc or a wrapper";
constexpr std::string_view k_runtime_state_error =
    "a step's directory or environment depends on how an earlier step runs";
constexpr std::string_view k_unrepeatable_setup_error =
    "a step that prepares the shell cannot be repeated for each call";
constexpr std::string_view k_shared_shell_error =
    "a step uses the status or the jobs of the same shell";

/// The state of one shell process.
struct ShellScope {
    /// The setup steps so far, each followed by `k_setup_separator`.
    std::string setup;
    std::vector<std::uint32_t> setup_step_indices;
    /// Why no further call can be made in this scope. Empty if one can.
    std::string_view error;
    bool has_unknown_variables = false;
    bool has_errexit = false;
};

/// The text around the script of an enclosing `sh -c`.
struct ShellWrapper {
    std::string prefix;
    std::string_view suffix;
    bool has_setup = false;
};

/// One list of elements joined by `&&` and `||`.
struct AndOrList {
    std::size_t first_call_index = 0;
    std::size_t setup_offset = 0;
    /// The operator before the current element.
    Join join = Join::always;
    bool has_or = false;
    bool has_group = false;
    /// Whether the setup has grown in an element that runs only for some exit status.
    bool has_conditional_setup = false;
};

bool is_shell(std::string_view program) {
    return kit::is_one_of(program, {"sh", "bash", "dash", "zsh", "ksh", "ash"});
}

/// Returns the word after `-c`, if its text and its range in the outermost script are known.
const sdk::Word* find_script_word(const sdk::Command& command) {
    const auto shell = std::ranges::find_if(command.words, [](const sdk::Word& word) {
        return is_shell(word.text.substr(word.text.rfind('/') + 1));
    });
    const auto option = std::find_if(shell, command.words.end(), [](const sdk::Word& word) {
        return word.text.starts_with('-') && !word.text.starts_with("--") &&
               word.text.contains('c');
    });
    if (command.words.end() - option < 2) {
        return nullptr;
    }
    const sdk::Word& word = *std::next(option);
    return word.known && word.begin < word.end ? &word : nullptr;
}

/// Each `parse_` member consumes a prefix of `m_text`, and returns false after setting `m_error`.
class ScriptSplitter {
public:
    explicit ScriptSplitter(const sdk::Script& script)
        : m_script(&script), m_text(script.source), m_step_commands(script.steps.size()) {
        for (const sdk::Command& command : script.commands) {
            if (!command.launch) {
                m_step_commands[command.step].push_back(&command);
            }
        }
    }

    kit::Result<std::vector<SplitCall>> split_into_calls() && {
        if (!m_script->unread.empty()) {
            return kit::make_error(std::errc::invalid_argument,
                                   "part of the command does not parse");
        }
        if (!parse_list("") || m_step_index != m_script->steps.size()) {
            return kit::make_error(std::errc::invalid_argument, m_error);
        }
        return std::move(m_calls);
    }

private:
    bool set_error(std::string_view error) {
        m_error = error;
        return false;
    }

    void skip_whitespace(std::string_view whitespace = " \t") {
        while (!m_text.empty()) {
            if (m_text.starts_with('#')) {
                m_text.remove_prefix(std::min(m_text.find('\n'), m_text.size()));
            } else if (m_text.starts_with("\\\n")) {
                m_text.remove_prefix(2);
            } else if (whitespace.contains(m_text.front())) {
                m_text.remove_prefix(1);
            } else {
                return;
            }
        }
    }

    bool consume_token(std::string_view token) {
        const bool is_present = m_text.starts_with(token);
        m_text.remove_prefix(is_present ? token.size() : 0);
        return is_present;
    }

    /// An empty `terminator` means the end of the text.
    bool parse_list(std::string_view terminator) {
        for (skip_whitespace(" \t\n");
             terminator.empty() ? !m_text.empty() : !consume_token(terminator);
             skip_whitespace(" \t\n")) {
            const ShellScope outer_scope = m_scope;
            const std::size_t call_count = m_calls.size();
            if (!parse_and_or_list()) {
                return false;
            }
            const bool has_calls = m_calls.size() > call_count;
            if (!m_text.starts_with("&>") && consume_token("&")) {
                m_scope = outer_scope;
                m_is_status_known = false;
                m_condition = has_calls ? CallCondition::previous_in_background : m_condition;
            } else if (!consume_token(";") && !m_text.empty() &&
                       !std::string_view("\n)}").contains(m_text.front())) {
                return set_error(k_shared_syntax_error);
            }
        }
        return true;
    }

    bool parse_and_or_list() {
        AndOrList list{.first_call_index = m_calls.size(), .setup_offset = m_scope.setup.size()};
        while (parse_element(list)) {
            skip_whitespace();
            const Join join = consume_token("&&") ? Join::on_success : Join::on_failure;
            const bool is_last = join == Join::on_failure && !consume_token("||");
            if (list.has_conditional_setup && (join == Join::on_failure || list.has_or)) {
                m_scope.error = k_runtime_state_error;
            }
            if (is_last) {
                // An unused condition belongs to this list alone.
                m_condition =
                    m_calls.size() > list.first_call_index ? CallCondition::none : m_condition;
                return true;
            }
            if (!add_operator(list, join)) {
                return false;
            }
            skip_whitespace(" \t\n");
        }
        return false;
    }

    bool add_operator(AndOrList& list, Join join) {
        const bool has_calls = m_calls.size() > list.first_call_index;
        if ((has_calls || list.has_group) && !m_is_status_known) {
            return set_error(k_shared_shell_error);
        }
        if (has_calls && join == Join::on_success) {
            m_condition = list.has_or || list.has_group ? CallCondition::last_run_succeeded
                                                        : CallCondition::previous_succeeded;
        } else if (has_calls) {
            m_condition = m_calls.size() > list.first_call_index + 1
                              ? CallCondition::last_run_failed
                              : CallCondition::previous_failed;
        }
        list.join = join;
        list.has_or = list.has_or || (has_calls && join == Join::on_failure);
        return true;
    }

    bool parse_element(AndOrList& list) {
        if (m_step_index == m_script->steps.size()) {
            return set_error(k_shared_syntax_error);
        }
        const bool is_conditional = m_calls.size() > list.first_call_index;
        const std::size_t setup_size = m_scope.setup.size();
        const sdk::Step& step = m_script->steps[m_step_index];
        // A call succeeds only together with its setup, so none can follow the setup's failure.
        if (list.join == Join::on_failure && !is_conditional) {
            return step.role != Role::works && consume_token(step.source)
                       ? add_setup_fallback(list)
                       : set_error(k_runtime_state_error);
        }
        const bool is_parsed = consume_token(step.source) ? add_step(list) : parse_group(list);
        list.has_conditional_setup =
            list.has_conditional_setup || (is_conditional && m_scope.setup.size() != setup_size);
        return is_parsed;
    }

    bool parse_group(AndOrList& list) {
        const std::size_t outer_group_count = m_group_call_numbers.size();
        if (m_calls.size() > list.first_call_index) {
            m_group_call_numbers.push_back(m_calls.size() + 1);
        }
        list.has_group = true;
        bool is_parsed = false;
        if (consume_token("{")) {
            is_parsed = parse_list("}");
        } else {
            const ShellScope outer_scope = m_scope;
            is_parsed = consume_token("(") ? parse_list(")") : parse_shell_wrapper();
            m_scope = outer_scope;
        }
        m_group_call_numbers.resize(outer_group_count);
        return is_parsed;
    }

    /// Reads `sh -c SCRIPT`. The host lists its commands under the first step of SCRIPT.
    bool parse_shell_wrapper() {
        auto& commands = m_step_commands[m_step_index];
        const auto shell = std::ranges::find_if_not(commands, [](const sdk::Command* command) {
            return kit::is_one_of(command->program(), {"sudo", "env", "nice", "command"});
        });
        if (m_wrapper || shell == commands.end() || !is_shell((*shell)->program())) {
            return set_error(k_shared_syntax_error);
        }
        const sdk::Command& outermost = *commands.front();
        const sdk::Word* const script = find_script_word(outermost);
        const std::size_t offset = m_script->source.size() - m_text.size();
        if (script == nullptr || !outermost.redirects.empty() || outermost.input ||
            !consume_token(outermost.source)) {
            return set_error(k_shared_syntax_error);
        }
        m_wrapper = {.prefix = kit::concat(m_scope.setup,
                                           outermost.source.substr(0, script->begin - offset)),
                     .suffix = outermost.source.substr(script->end - offset),
                     .has_setup = !m_scope.setup.empty()};
        m_scope.setup.clear();
        m_scope.has_errexit = find_errexit_setting((*shell)->arguments()).value_or(false);
        commands.erase(commands.begin(), std::next(shell));
        const std::string_view remaining_text = std::exchange(m_text, script->text);
        const bool is_parsed = check_parameters(outermost.source) && parse_list("");
        m_text = remaining_text;
        m_wrapper.reset();
        return is_parsed;
    }

    StepView get_current_step() const {
        return {kit::trim(m_script->steps[m_step_index].source), m_step_commands[m_step_index]};
    }

    bool check_parameters(std::string_view source) {
        if (has_volatile_parameter(source)) {
            return set_error(k_shared_shell_error);
        }
        const bool is_affected = source.contains('$') || source.contains("((") ||
                                 source.contains("export") || source.contains("declare");
        return !m_scope.has_unknown_variables || !is_affected || set_error(k_runtime_state_error);
    }

    bool add_step(AndOrList& list) {
        const StepView step = get_current_step();
        bool is_added = true;
        switch (m_script->steps[m_step_index].role) {
        case Role::works: is_added = add_call(step); break;
        case Role::excuses: is_added = add_call_fallback(step, list); break;
        case Role::prepares:
            add_setup(step, step.source);
            m_is_status_known = list.join == Join::on_success && m_is_status_known;
            // `a && cd x || exit` makes the following steps conditional, which separate calls
            // cannot express.
            is_added = list.join != Join::on_failure || set_error(k_runtime_state_error);
        }
        ++m_step_index;
        return is_added;
    }

    void add_setup(const StepView& step, std::string_view text) {
        if (!is_repeatable(step) || m_scope.setup.size() + text.size() > k_max_setup_length) {
            m_scope.error = k_unrepeatable_setup_error;
            return;
        }
        m_scope.setup.append(text).append(k_setup_separator);
        m_scope.setup_step_indices.push_back(m_step_index);
        if (!step.commands.empty() && step.commands.front()->program() == "set") {
            m_scope.has_errexit = find_errexit_setting(step.commands.front()->arguments())
                                      .value_or(m_scope.has_errexit);
        }
    }

    /// Keeps `cd x || exit` and `cd x || cd y` together in the setup.
    bool add_setup_fallback(const AndOrList& list) {
        if (list.has_group || !m_scope.error.empty()) {
            return set_error(k_runtime_state_error);
        }
        const StepView step = get_current_step();
        std::string alternatives = m_scope.setup.substr(list.setup_offset);
        alternatives.resize(alternatives.size() - k_setup_separator.size());
        m_scope.setup.resize(list.setup_offset);
        add_setup(step, kit::concat("{ ", alternatives, " || ", step.source, "; }"));
        ++m_step_index;
        return true;
    }

    /// Appends `|| true` to the last call. This is equivalent to the original only if `list` has
    /// exactly one call.
    bool add_call_fallback(const StepView& step, const AndOrList& list) {
        if (step.commands.size() != 1 || !step.commands.front()->redirects.empty()) {
            return add_call(step);
        }
        m_is_status_known = m_calls.size() == list.first_call_index + 1 && !list.has_group;
        if (!list.has_group && m_last_command.size() < 2 * k_max_setup_length) {
            m_last_command += kit::concat(" || ", step.source);
            m_calls.back().command = format_call(m_last_command);
        }
        return true;
    }

    bool add_call(const StepView& step) {
        if (!m_scope.error.empty() || is_bound_to_shell(step)) {
            return set_error(m_scope.error.empty() ? k_shared_shell_error : m_scope.error);
        }
        if (!check_parameters(m_scope.setup) || !check_parameters(step.source)) {
            return false;
        }
        m_last_command = m_scope.setup + kit::truncate_text(step.source, k_max_step_length);
        const bool changes_shell = may_change_shell(step);
        const bool assigns_implicitly = may_assign_implicitly(step);
        m_needs_subshell = m_wrapper
                               ? m_wrapper->has_setup
                               : changes_shell || assigns_implicitly || !m_scope.setup.empty();
        // The innermost conditional group that an earlier call has opened.
        const auto group = std::ranges::lower_bound(m_group_call_numbers, m_calls.size() + 1);
        m_calls.push_back({.command = format_call(m_last_command),
                           .step_index = m_step_index,
                           .setup_step_indices = m_scope.setup_step_indices,
                           .condition = std::exchange(m_condition, CallCondition::none),
                           .group_call_number = *std::prev(group),
                           .has_errexit = m_scope.has_errexit});
        m_is_status_known = true;
        m_scope.error = changes_shell ? k_runtime_state_error : "";
        m_scope.has_unknown_variables = m_scope.has_unknown_variables || assigns_implicitly;
        return true;
    }

    /// A client may keep its shell's directory between calls, so a setup runs in a subshell.
    std::string format_call(const std::string& command) const {
        const std::string text =
            m_wrapper
                ? kit::concat(m_wrapper->prefix, kit::quote_shell_word(command), m_wrapper->suffix)
                : command;
        return m_needs_subshell ? kit::concat(text.starts_with('(') ? "( " : "(", text, ')') : text;
    }

    const sdk::Script* m_script;
    std::string_view m_text;
    std::vector<std::vector<const sdk::Command*>> m_step_commands;
    std::uint32_t m_step_index = 0;
    std::string_view m_error = k_shared_syntax_error;

    ShellScope m_scope;
    std::optional<ShellWrapper> m_wrapper;
    /// The condition of the next call.
    CallCondition m_condition = CallCondition::none;
    /// 0, then the number of the first call of each enclosing conditional group.
    std::vector<std::size_t> m_group_call_numbers{0};
    /// Whether the shell's exit status is that of the last call that was run.
    bool m_is_status_known = false;

    std::vector<SplitCall> m_calls;
    /// The last call, before `format_call`.
    std::string m_last_command;
    bool m_needs_subshell = false;
};

} // namespace

kit::Result<std::vector<SplitCall>> split_script(const sdk::Script& script) {
    return ScriptSplitter(script).split_into_calls();
}

} // namespace gatehouse::chaining
