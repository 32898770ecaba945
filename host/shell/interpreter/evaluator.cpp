#include "shell/interpreter/evaluator.hpp"

#include "shell/syntax/error_recovery.hpp"

namespace gatehouse::shell {
namespace {

using NodeKind = syntax::Node::Kind;
using Join = sdk::Step::Join;
using Role = sdk::Step::Role;

Role classify_step_role(const syntax::Node& node, Join join,
                        std::span<const sdk::Step> previous_steps) {
    if (node.kind != NodeKind::simple) {
        return node.kind == NodeKind::function ? Role::prepares : Role::works;
    }
    const auto name = std::ranges::find(node.words, false, &syntax::Word::is_assignment);
    if (name == node.words.end()) {
        return node.redirects.empty() ? Role::prepares : Role::works;
    }
    if (syntax::is_declaration_builtin(name->source) ||
        kit::is_one_of(name->source, {"cd", "pushd", "popd", "set", "unset", "shopt", "source", ".",
                                      "umask", "ulimit", "alias", "trap"})) {
        return Role::prepares;
    }
    // In `cd x || exit`, `exit` has the same role as `cd`.
    if (join == Join::on_failure && kit::is_one_of(name->source, {"exit", "return"}) &&
        !previous_steps.empty() && previous_steps.back().role == Role::prepares) {
        return Role::prepares;
    }
    const bool excuses = join == Join::on_failure && kit::is_one_of(name->source, {"true", ":"});
    return excuses ? Role::excuses : Role::works;
}

bool is_test_command(const syntax::Node& node) {
    return node.kind == NodeKind::expression || node.negated ||
           (!node.words.empty() &&
            kit::is_one_of(node.words.front().source, {"[", "test", "grep"}));
}

} // namespace

Evaluator::Evaluator(std::string_view text, const ShellEnvironment& shell_environment,
                     kit::Arena& arena)
    : m_programs(shell_environment.programs), m_arena(&arena), m_budget(text.size()),
      m_placeholders(arena, m_budget), m_state(shell_environment, arena, m_budget, m_placeholders),
      m_expander(arena, m_budget, m_placeholders, m_state,
                 [this](const syntax::WordPart& part) { return expand_substitution(part); }),
      m_analysis{.script = {.source = text}}, m_initial_directory(shell_environment.directory) {}

ScriptAnalysis Evaluator::evaluate_script() && {
    run_node(syntax::parse_script(kit::strip_bom(m_analysis.script.source), *m_arena, m_budget));
    run_traps(0);
    finalize_writes();
    return std::move(m_analysis);
}

ExecutionOutcome Evaluator::run_node(const Node& node) {
    return m_script_files.empty() && !m_state.is_in_script() ? run_node_in_step(node)
                                                             : run_located_node(node);
}

ExecutionOutcome Evaluator::run_node_in_step(const Node& node) {
    const ScopedRestore context_guard(m_context);
    if (!node.is_list() && m_context.level != StepLevel::within_step) {
        if (m_context.level == StepLevel::between_steps) {
            begin_step(node);
        }
        m_context.level =
            node.kind == NodeKind::simple ? StepLevel::whole_step : StepLevel::within_step;
    }
    ExecutionOutcome outcome = node.is_list() ? run_node_once(node) : run_with_forks(node);
    if (node.negated && !outcome.is_jump()) {
        outcome.status =
            m_state.is_in_script() ? negate_status(outcome.status) : ExitStatus::unknown;
    }
    return outcome;
}

ExecutionOutcome Evaluator::run_node_once(const Node& node) {
    const bool is_leaf = node.children.empty();
    m_budget.consume(16 + (node.words.size() * 16) + (is_leaf ? node.source.size() / 4 : 0));
    const std::size_t substitution_count = m_output_substitutions.size();
    const ExecutionOutcome outcome =
        node.kind == NodeKind::simple ? run_simple_command(node) : run_redirected(node);
    run_output_substitutions(substitution_count);
    return outcome;
}

ExecutionOutcome Evaluator::run_redirected(const Node& node) {
    if (node.redirects.empty()) {
        return run_compound(node);
    }
    const ScopedRestore descriptor_guard(m_descriptors);
    const auto writes = apply_redirects(node.redirects);
    const std::size_t first = m_commands.size();
    const ExecutionOutcome outcome = run_compound(node);
    set_write_command(writes, first == m_commands.size() ? record_command({}, node.source)
                                                         : static_cast<std::uint32_t>(first));
    return outcome;
}

ExecutionOutcome Evaluator::run_compound(const Node& node) {
    switch (node.kind) {
    case NodeKind::sequence: return run_sequence(node);
    case NodeKind::and_or_list: return run_and_or_list(node);
    case NodeKind::pipeline: run_pipeline(node); return {};
    case NodeKind::function: define_function(node); return {ExitStatus::success};
    case NodeKind::unparsed: run_unparsed_text(node); return {};
    case NodeKind::coprocess: run_in_subshell([&] { run_node(node.children.front()); }); return {};
    default: break;
    }
    const auto depth_guard = m_budget.enter_nesting_level();
    switch (node.kind) {
    case NodeKind::group: return run_sequence(node);
    case NodeKind::subshell: run_in_subshell([&] { run_node(node.children.front()); }); break;
    case NodeKind::conditional: return run_conditional(node);
    case NodeKind::loop: return run_loop(node);
    case NodeKind::for_loop: run_for_loop(node); break;
    case NodeKind::case_clause: return run_case(node);
    default: return {evaluate_expression(node)};
    }
    return {};
}

void Evaluator::begin_step(const Node& node) {
    auto& steps = m_analysis.script.steps;
    if (std::exchange(m_splits_step, false)) {
        m_next_join = steps.back().join;
        steps.pop_back();
    }
    m_step = static_cast<std::uint32_t>(steps.size());
    steps.push_back({.source = m_placeholders.format_source_text(node.source),
                     .join = m_next_join,
                     .role = classify_step_role(node, m_next_join, steps)});
}

ExecutionOutcome Evaluator::run_sequence(const Node& node) {
    ExecutionOutcome outcome{ExitStatus::success};
    std::optional<ExecutionOutcome> jump;
    for (const Node& child : node.children) {
        revert_failed_cd(outcome);
        outcome = {};
        if (child.background) {
            run_in_subshell([&] { run_node(child); });
        } else {
            outcome = run_node(child);
        }
        // With `set -e`, later commands run only if a standalone `cd` succeeded.
        if (outcome.directory_on_failure && child.kind == NodeKind::simple &&
            m_state.is_option_set("errexit")) {
            outcome.directory_on_failure.reset();
        }
        jump = jump || !outcome.is_jump() ? jump : outcome;
        if (jump && m_state.is_in_script()) {
            break;
        }
        if (m_context.level == StepLevel::between_steps) {
            m_next_join = child.background ? Join::background : Join::always;
        }
    }
    return jump.value_or(outcome);
}

/// Restores the working directory if `outcome` is from a `cd` that is likely to have failed.
ExecutionOutcome Evaluator::revert_failed_cd(ExecutionOutcome outcome) {
    if (outcome.directory_on_failure) {
        m_state.set_directory(*outcome.directory_on_failure);
    }
    return {outcome.status};
}

/// Each element sees the changes of the previous elements. Conditional changes are invalidated
/// afterwards.
ExecutionOutcome Evaluator::run_and_or_list(const Node& node) {
    ExecutionOutcome outcome = run_node(node.children.front());
    std::optional<ShellState::Checkpoint> conditional_start;
    for (const Node& element : node.children.subspan(1)) {
        if (m_context.level == StepLevel::between_steps) {
            m_next_join = element.join;
        }
        const ExitStatus required_status =
            element.join == Join::on_failure ? ExitStatus::failure : ExitStatus::success;
        if (m_state.is_in_script() && outcome.status != ExitStatus::unknown) {
            outcome = outcome.status == required_status ? run_node(element) : outcome;
        } else if (element.join == Join::on_failure) {
            outcome = run_or_operand(element, outcome, conditional_start);
        } else if (outcome.status == ExitStatus::success) {
            outcome = run_node(element);
        } else {
            conditional_start = conditional_start.value_or(m_state.make_checkpoint());
            const ScopedRestore conditional_guard(m_context.conditional_depth,
                                                  m_context.conditional_depth + 1);
            // Other commands are expected to succeed.
            if (is_test_command(*std::prev(&element))) {
                mark_uncertain();
            }
            const ExecutionOutcome next = run_node(element);
            outcome = {.directory_on_failure = outcome.directory_on_failure};
            revert_failed_cd({.directory_on_failure = &element == &node.children.back()
                                                          ? next.directory_on_failure
                                                          : std::nullopt});
        }
    }
    if (conditional_start) {
        m_state.invalidate_changes_since(*conditional_start);
    }
    return outcome;
}

/// Evaluates `node`, the right operand of `||`.
ExecutionOutcome
Evaluator::run_or_operand(const Node& node, ExecutionOutcome left_outcome,
                          std::optional<ShellState::Checkpoint>& conditional_start) {
    const ScopedRestore conditional_guard(m_context.conditional_depth,
                                          m_context.conditional_depth + 1);
    mark_uncertain();
    const ShellState::Checkpoint success_checkpoint = m_state.make_checkpoint();
    if (const auto start_checkpoint = std::exchange(conditional_start, std::nullopt)) {
        m_state.invalidate_changes_since(*start_checkpoint);
    }
    revert_failed_cd(left_outcome);
    const ShellState::Checkpoint failure_checkpoint = m_state.make_checkpoint();
    const ExecutionOutcome outcome = revert_failed_cd(run_node(node));
    if (outcome.is_jump() || left_outcome.status == ExitStatus::success) {
        m_state.restore_checkpoint(success_checkpoint);
        return {ExitStatus::success};
    }
    m_state.invalidate_changes_since(failure_checkpoint);
    return {outcome.status == ExitStatus::success ? ExitStatus::success : ExitStatus::unknown};
}

void Evaluator::run_pipeline(const Node& node) {
    const ScopedRestore descriptor_guard(m_descriptors);
    TextStream* const output = m_descriptors.streams[1];
    const sdk::Channel output_channel = m_descriptors.channels[1];
    for (const Node& stage : node.children) {
        const bool is_last = &stage == &node.children.back();
        TextStream* const pipe = is_last ? output : make_stream();
        const std::size_t first = m_commands.size();
        m_descriptors.streams[1] = pipe;
        m_descriptors.channels[1] = is_last ? output_channel : make_pipe_channel();
        run_in_subshell([&] { run_node(stage); });
        m_descriptors.streams[0] = pipe;
        m_descriptors.channels[0] = m_descriptors.channels[1];
        m_descriptors.piped_from = pipe == nullptr ? std::nullopt : pipe->get_writer();
        if (!m_descriptors.piped_from && m_commands.size() > first) {
            m_descriptors.piped_from = m_commands.size() - 1;
        }
    }
}

/// Evaluates the `body` of a substitution and returns its output stream.
TextStream* Evaluator::capture_output(const Node& body, const sdk::Channel& channel) {
    const auto depth_guard = m_budget.enter_nesting_level();
    const ScopedRestore context_guard(m_context.level, StepLevel::within_step);
    TextStream* const output = make_stream();
    run_in_subshell([&] {
        m_descriptors.streams[1] = output;
        m_descriptors.channels[1] = channel;
        m_descriptors.redirects = {};
        run_node(body);
    });
    return output;
}

/// Returns the path that `<(…)` or `>(…)` expands to.
Word Evaluator::open_process_substitution(const syntax::WordPart& part) {
    constexpr std::size_t k_first_descriptor = 63;
    const bool is_output_substitution = part.text.starts_with('>');
    const auto path = m_arena->copy_string(
        kit::concat("/dev/fd/", k_first_descriptor + m_generated_name_count++));
    const sdk::Channel channel{.kind = sdk::Channel::Kind::file, .path = path};
    // Any program that receives the path may write unknown data to it.
    TextStream* const stream = is_output_substitution
                                   ? make_unknown_stream()
                                   : capture_output(*part.expansion->body, channel);
    if (is_output_substitution) {
        m_output_substitutions.push_back({.body = part.expansion->body,
                                          .input = stream,
                                          .directory = m_state.get_directory(),
                                          .input_channel = channel});
    }
    m_file_contents[path].parts = {stream};
    return {.text = path};
}

void Evaluator::run_output_substitutions(std::size_t first) {
    for (std::size_t index = first; index < m_output_substitutions.size(); ++index) {
        const OutputSubstitution substitution = m_output_substitutions[index];
        run_in_subshell([&] {
            m_descriptors.streams[0] = substitution.input;
            m_descriptors.piped_from.reset();
            m_descriptors.channels[0] = substitution.input_channel;
            m_state.set_directory(substitution.directory);
            capture_output(*substitution.body, m_descriptors.channels[1]);
        });
    }
    m_output_substitutions.resize(first);
}

Word Evaluator::expand_substitution(const syntax::WordPart& part) {
    if (part.kind == syntax::WordPart::Kind::process) {
        return open_process_substitution(part);
    }
    Word value = get_stream_text(
        *capture_output(*part.expansion->body, {.kind = sdk::Channel::Kind::capture}));
    m_budget.consume(value.text.size() / 16);
    if (m_placeholders.has_output(value.text) || value.text.contains('\0')) {
        const Placeholder* placeholder = m_placeholders.find_exact(value.text);
        return m_placeholders.make_placeholder(
            {.source_text = part.text,
             .producer = placeholder != nullptr ? placeholder->producer : std::nullopt,
             .likely_text = m_placeholders.remove_output_markers(value.text)});
    }
    value.text = value.text.substr(0, value.text.find_last_not_of('\n') + 1);
    return value;
}

/// Recovered commands are unwrapped like parsed commands, then removed from `m_commands`. They are
/// kept if the code itself is approximate.
void Evaluator::run_unparsed_text(const Node& node) {
    m_state.record_unknown_assignments();
    // Commands recovered from a script file would have lost their conditions.
    if (m_script_depth > 0) {
        return;
    }
    const ScopedRestore conditional_guard(m_context.conditional_depth,
                                          m_context.conditional_depth + 1);
    const std::size_t command_count = m_commands.size();
    const std::size_t write_count = m_writes.size();
    const std::size_t unparsed_count = m_analysis.script.unread.size();
    auto contents = std::exchange(m_file_contents, {});
    m_budget.consume(4 * node.source.size());
    recover_commands(node.source, m_budget, [&](std::span<const std::string> texts) {
        std::vector<Word> words;
        for (const std::string& text : texts) {
            words.push_back(m_placeholders.make_word(m_arena->copy_string(text)));
        }
        run_in_subshell([&] {
            m_descriptors = {};
            invoke_command(words, join_words(words).text, true);
        });
        if (m_context.is_approximate) {
            return;
        }
        for (const sdk::Command& command : std::span(m_commands).subspan(command_count)) {
            m_analysis.unread_commands.push_back(
                m_arena->copy_string(format_command_line(command)));
        }
        m_commands.resize(command_count);
        m_file_contents.clear();
        m_scanned_command_count = std::min(m_scanned_command_count, command_count);
    });
    m_file_contents = std::move(contents);
    if (!m_context.is_approximate) {
        m_writes.resize(write_count);
        m_analysis.script.unread.resize(unparsed_count);
        m_analysis.script.unread.push_back(m_placeholders.format_source_text(node.source));
    }
    if (TextStream* output = m_descriptors.streams[1]) {
        output->append_text(
            m_placeholders.make_placeholder({.source_text = node.source, .is_output = true}),
            std::nullopt);
    }
}

} // namespace gatehouse::shell
