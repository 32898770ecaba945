// Conditionals and loops. Every branch is evaluated, unless a script file cannot take it.
#include "shell/interpreter/evaluator.hpp"
#include "shell/syntax/printing.hpp"

namespace gatehouse::shell {
namespace {

/// Estimates how much one more evaluation of `node` adds to the result.
std::size_t estimate_node_cost(const syntax::Node& node) {
    constexpr std::size_t k_cost_per_byte = 24;
    return node.source.size() * k_cost_per_byte;
}

bool is_single_read_command(const syntax::Node& condition) {
    if (condition.negated || condition.children.size() != 1) {
        return false;
    }
    const syntax::Node& command = condition.children.front();
    const auto name = std::ranges::find(command.words, false, &syntax::Word::is_assignment);
    return command.kind == syntax::Node::Kind::simple && command.redirects.empty() &&
           name != command.words.end() && name->source == "read";
}

} // namespace

/// Evaluates `node`, adds its changes to `branch_states` unless it exits, and restores the state.
void Evaluator::run_branch(const Node& node, ShellState::BranchStates& branch_states) {
    const ScopedRestore conditional_guard(m_context.conditional_depth,
                                          m_context.conditional_depth + 1);
    const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
    if (revert_failed_cd(run_node(node)).status == ExitStatus::exits) {
        m_state.restore_checkpoint(checkpoint);
    } else {
        m_state.end_branch(checkpoint, branch_states);
    }
}

ExecutionOutcome Evaluator::run_conditional(const Node& conditional) {
    Node node = conditional;
    ExecutionOutcome condition_outcome = run_node(node.children[0]);
    while (m_state.is_in_script() && condition_outcome.status != ExitStatus::unknown) {
        if (condition_outcome.status != ExitStatus::failure) {
            return condition_outcome.is_jump() ? condition_outcome : run_node(node.children[1]);
        }
        node.children = node.children.subspan(2);
        if (node.children.size() < 2) {
            return node.children.empty() ? ExecutionOutcome{} : run_node(node.children[0]);
        }
        condition_outcome = run_node(node.children[0]);
    }
    mark_uncertain();
    const bool has_else = node.children.size() % 2 == 1;
    ShellState::BranchStates branch_states{.count = has_else ? 0U : 1U};
    run_branch(node.children[1], branch_states);
    // `if ! cd x; then exit; fi` continues only if the `cd` succeeded.
    if (!node.children[0].children.back().negated) {
        revert_failed_cd(condition_outcome);
    }
    const ShellState::Checkpoint else_checkpoint = m_state.make_checkpoint();
    const ScopedRestore conditional_guard(m_context.conditional_depth,
                                          m_context.conditional_depth + 1);
    for (auto remaining = node.children.subspan(2); !remaining.empty();
         remaining = remaining.subspan(1)) {
        if (remaining.size() > 1) {
            const ExitStatus status = revert_failed_cd(run_node(remaining.front())).status;
            remaining = remaining.subspan(1);
            if (status == ExitStatus::failure && m_state.is_in_script()) {
                continue;
            }
        }
        run_branch(remaining.front(), branch_states);
    }
    m_state.invalidate_changes_since(else_checkpoint);
    m_state.merge_branches(branch_states);
    return {};
}

ExecutionOutcome Evaluator::run_case(const Node& node) {
    const Word subject = m_expander.expand_unsplit(node.words.front());
    if (const auto outcome =
            m_state.is_in_script() ? run_known_case(node, subject) : std::nullopt) {
        return *outcome;
    }
    mark_uncertain();
    const bool has_default =
        !node.children.empty() && node.children.back().words.back().source == "*";
    ShellState::BranchStates branch_states{.count = has_default ? 0U : 1U};
    for (const Node& case_item : node.children) {
        for (const syntax::Word& pattern : case_item.words) {
            m_expander.expand_unsplit(pattern);
        }
        run_branch(case_item.children.front(), branch_states);
        // `;&` and `;;&` fall through to the next case item.
        const std::string_view remaining(case_item.source.end(), node.source.end());
        if (remaining.starts_with(";&") || remaining.starts_with(";;&")) {
            ++branch_states.count;
            m_state.merge_branches(std::exchange(branch_states, {.count = 1}));
        }
    }
    m_state.merge_branches(branch_states);
    return {};
}

/// Models any number of calls of `iteration`. It is repeated only if it would read different
/// values.
void Evaluator::iterate_to_fixed_point(const std::function<void()>& iteration) {
    const ScopedRestore conditional_guard(m_context.conditional_depth,
                                          m_context.conditional_depth + 1);
    for (bool should_repeat = true; should_repeat;) {
        const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
        iteration();
        should_repeat = m_state.end_iteration(checkpoint);
    }
}

ExecutionOutcome Evaluator::run_loop(const Node& node) {
    ControlFrame frame;
    const ScopedRestore loop_guard(m_loop_frame, &frame);
    const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
    const auto outcome = unroll_argument_loop(node);
    if (!outcome && !unroll_read_loop(node)) {
        mark_uncertain();
        iterate_to_fixed_point([&] {
            revert_failed_cd(run_node(node.children[0]));
            revert_failed_cd(run_node(node.children[1]));
        });
    }
    end_frame(frame, checkpoint);
    return outcome.value_or(ExecutionOutcome{});
}

/// Unrolls a `while read` loop over known input. Returns false if it cannot.
bool Evaluator::unroll_read_loop(const Node& node) {
    const auto text = is_single_read_command(node.children[0]) ? peek_stdin() : std::nullopt;
    if (!text || !text->known) {
        return false;
    }
    m_budget.consume(text->text.size());
    const auto count = static_cast<std::size_t>(std::ranges::count(text->text, '\n'));
    for (std::size_t iteration = 0; iteration <= count; ++iteration) {
        const ExitStatus status = run_node(node.children[0]).status;
        if (status != ExitStatus::success) {
            return status == ExitStatus::failure && iteration > 0;
        }
        revert_failed_cd(run_node(node.children[1]));
    }
    return false;
}

void Evaluator::run_for_loop(const Node& node) {
    const std::string_view name = node.words.front().source;
    const Node& body = node.children.front();
    std::vector<Word> items;
    for (const syntax::Word& word : node.words.subspan(1)) {
        m_expander.expand_word(word, items);
    }
    // The body is evaluated even if `items` is empty, because an earlier step may make a glob
    // match.
    if (items.empty() && m_state.is_in_script() && !node.words.back().source.contains('*')) {
        return;
    }
    if (items.empty()) {
        items.push_back({.text = node.words.back().source, .many = true});
    }
    if (!m_budget.try_consume((items.size() - 1) * estimate_node_cost(body))) {
        collapse_loop_items(items, name);
    }
    ControlFrame frame;
    const ScopedRestore loop_guard(m_loop_frame, &frame);
    const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
    for (Word item : items) {
        const bool may_be_multiple = std::exchange(item.many, false);
        const auto run_iteration = [&] {
            m_state.assign_variable(name, item);
            revert_failed_cd(run_node(body));
        };
        may_be_multiple ? iterate_to_fixed_point(run_iteration) : run_iteration();
    }
    end_frame(frame, checkpoint);
}

/// Replaces the numbers and glob matches after the first element of `items` with one unknown item.
void Evaluator::collapse_loop_items(std::vector<Word>& items, std::string_view name) {
    std::optional<std::string_view> directory;
    bool has_files = false;
    const auto removed = std::ranges::remove_if(items | std::views::drop(1), [&](const Word& item) {
        if (!item.globbed && !parse_integer(item.text)) {
            return false;
        }
        const std::string_view common_prefix(
            item.text.begin(), std::ranges::mismatch(item.text, directory.value_or(item.text)).in1);
        directory = common_prefix.substr(0, common_prefix.rfind('/') + 1);
        has_files = has_files || item.globbed;
        return true;
    });
    items.erase(removed.begin(), removed.end());
    if (directory) {
        const Word remaining =
            m_placeholders.make_placeholder({.source_text = name, .has_omitted_files = has_files});
        items.push_back(m_placeholders.make_word(
            m_arena->copy_string(kit::concat(*directory, remaining.text))));
        items.back().many = true;
    }
}

/// Invalidates the changes made after a `break` or `return`, and restores the locals of `frame`.
void Evaluator::end_frame(const ControlFrame& frame, const ShellState::Checkpoint& checkpoint) {
    if (frame.first_jump_time) {
        m_state.invalidate_changes_since(checkpoint, *frame.first_jump_time);
    }
    for (const ShellState::BindingChange& local : frame.locals | std::views::reverse) {
        m_state.set_binding(local.name, local.binding);
    }
}

ExecutionOutcome Evaluator::run_jump_builtin(const CommandCall& call) {
    m_last_jump = call.program;
    if (call.program == "exit") {
        return {ExitStatus::exits};
    }
    ControlFrame* const frame = call.program == "return" ? m_function_frame : m_loop_frame;
    if (frame != nullptr && !frame->first_jump_time) {
        frame->first_jump_time = m_state.advance_clock();
    }
    return {ExitStatus::control_transfer};
}

} // namespace gatehouse::shell
