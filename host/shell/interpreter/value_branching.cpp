// After `test -n "$x" && mode=--hard`, a variable or the directory has several possible values. A
// dependent command is recorded once per value, and once with an unknown value if the set is not
// exhaustive.
#include "shell/interpreter/evaluator.hpp"
#include "shell/syntax/printing.hpp"

namespace gatehouse::shell {
namespace {

using NodeKind = syntax::Node::Kind;

constexpr std::size_t k_max_combination_count = 16;
// Nested forks, loops and function calls multiply the cost. Beyond these limits a variable is
// unknown, and its possible values become the placeholder's `likely_text`.
constexpr std::size_t k_max_fork_multiplicity = 4;
constexpr std::size_t k_max_fork_cost = 4 * kit::k_mebibyte;

SymbolKey get_parameter_symbol(std::string_view parameter) {
    if (parameter == "PWD") {
        return ShellState::k_directory;
    }
    const bool positional = parameter == "*" || parse_integer(parameter).value_or(0) > 0;
    return {.text = positional ? "@" : parameter};
}

} // namespace

ExecutionOutcome Evaluator::run_with_forks(const Node& node) {
    std::vector<ValueFork> forks;
    if (m_context.fork_multiplicity <= k_max_fork_multiplicity && m_fork_cost < k_max_fork_cost &&
        !has_no_effect(node)) {
        add_fork(ShellState::k_directory, false, forks);
        collect_forks(node, forks);
    }
    return forks.empty() ? run_node_once(node) : run_fork_combinations(node, forks);
}

/// Returns whether `node` itself has no effect for any variable values.
bool Evaluator::has_no_effect(const Node& node) const {
    if (node.kind != NodeKind::simple) {
        return node.kind == NodeKind::function || node.kind == NodeKind::expression;
    }
    const std::string_view name = node.words.empty() ? "" : node.words.front().source;
    return node.redirects.empty() && (name == "[" || name == "test" ||
                                      (name == "echo" && m_descriptors.streams[1] == nullptr));
}

void Evaluator::collect_forks(const Node& node, std::vector<ValueFork>& forks) {
    for (const syntax::Word& word :
         node.kind == NodeKind::case_clause ? node.words.first(0) : node.words) {
        const std::size_t size =
            word.is_assignment ? syntax::get_identifier_length(word.source) : 0;
        if (size > 0 && word.source.substr(size).starts_with("+=")) {
            add_fork({.text = word.source.substr(0, size)}, false, forks);
        }
        collect_forks(word.parts, forks);
    }
    for (const syntax::Redirect& redirection : node.redirects) {
        if (redirection.operation != "<<" && redirection.operation != "<<-") {
            collect_forks(redirection.target->parts, forks);
        }
    }
    for (const Node& stage :
         node.kind == NodeKind::pipeline ? node.children : node.children.first(0)) {
        if (stage.kind == NodeKind::simple) {
            collect_forks(stage, forks);
        }
    }
}

void Evaluator::collect_forks(syntax::WordParts parts, std::vector<ValueFork>& forks) {
    for (const syntax::WordPart& part : parts) {
        if (part.kind == syntax::WordPart::Kind::parameter) {
            const syntax::Expansion& parameter = *part.expansion;
            const bool has_default = !parameter.operand.empty() &&
                                     kit::is_one_of(parameter.operation, {":-", "-", ":=", "="});
            add_fork(get_parameter_symbol(parameter.name), has_default, forks);
            collect_forks(parameter.operand, forks);
        } else if (part.kind == syntax::WordPart::Kind::array) {
            for (const syntax::Word& element : part.expansion->elements) {
                collect_forks(element.parts, forks);
            }
        }
    }
}

/// If `has_default`, as in `${GIT:-git}`, the unset state is one of the possible values.
void Evaluator::add_fork(const SymbolKey& name, bool has_default, std::vector<ValueFork>& forks) {
    const SymbolBinding binding = m_state.read_binding(name);
    const bool may_be_unset = has_default && !binding.is_known && !binding.is_exhaustive &&
                              !m_state.is_likely_unset(name.text) &&
                              std::ranges::none_of(binding.possible_values, &Words::empty);
    if (binding.possible_values.empty() && !may_be_unset) {
        return;
    }
    m_budget.consume(WorkBudget::k_word_cost + forks.size());
    if (!std::ranges::contains(forks, name, &ValueFork::name)) {
        forks.push_back({.name = name,
                         .possible_values = {std::from_range, binding.possible_values},
                         .may_be_unknown = !binding.is_exhaustive});
        forks.back().possible_values.resize(binding.possible_values.size() +
                                            (may_be_unset ? 1 : 0));
    }
}

/// Binds `fork` to the value at `value_index`, or to an unknown value if the index is out of range.
void Evaluator::bind_fork_value(const ValueFork& fork, std::size_t value_index) {
    const SymbolBinding previous = m_state.lookup_binding(fork.name);
    const bool is_known = value_index < fork.possible_values.size();
    m_state.set_binding(fork.name, {.items = is_known ? fork.possible_values[value_index] : Words{},
                                    .is_known = is_known,
                                    .exported = previous.exported,
                                    .has_conversion = previous.has_conversion});
}

/// Evaluates `node` for every combination of values, up to `k_max_combination_count`. Above that,
/// all `forks` advance in lockstep and end with an unknown value.
ExecutionOutcome Evaluator::run_fork_combinations(const Node& node,
                                                  std::span<const ValueFork> forks) {
    const auto count_values = [](const ValueFork& fork) {
        return fork.possible_values.size() + (fork.may_be_unknown ? 1 : 0);
    };
    std::size_t combinations = 1;
    std::size_t max_value_count = 0;
    for (const ValueFork& fork : forks) {
        combinations = std::min(combinations * count_values(fork), k_max_combination_count + 1);
        max_value_count = std::max(max_value_count, fork.possible_values.size());
    }
    const bool is_lockstep = combinations > k_max_combination_count;
    const std::size_t count = is_lockstep ? max_value_count + 1 : combinations;
    const ScopedRestore context_guard(m_context);
    ++m_context.conditional_depth;
    mark_uncertain();
    m_context.level = StepLevel::within_step;
    m_context.fork_multiplicity *= count;
    ShellState::BranchStates branch_states;
    std::vector<bool> changed(forks.size());
    std::optional<ExecutionOutcome> merged_outcome;
    bool is_over_budget = false;
    for (std::size_t branch_index = 0; branch_index < count && !is_over_budget; ++branch_index) {
        const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
        // Over budget, one final branch with no bound values represents all remaining branches.
        is_over_budget = m_fork_cost >= k_max_fork_cost;
        for (std::size_t digits = branch_index;
             const ValueFork& fork : forks.first(is_over_budget ? 0 : forks.size())) {
            const std::size_t lockstep_index = branch_index < max_value_count
                                                   ? branch_index % fork.possible_values.size()
                                                   : max_value_count;
            bind_fork_value(fork, is_lockstep ? lockstep_index : digits % count_values(fork));
            digits /= count_values(fork);
        }
        const std::size_t bind_time = m_state.advance_clock();
        const std::size_t initial_cost = m_budget.get_consumed();
        if (m_state.is_in_script()) {
            set_script_location(m_state.get_launch().get_script_file(),
                                m_state.get_launch().get_script_line());
        }
        const ExecutionOutcome outcome = run_node_once(node);
        m_fork_cost += m_budget.get_consumed() - initial_cost;
        for (std::size_t index = 0; index < forks.size(); ++index) {
            changed[index] =
                changed[index] || m_state.lookup_binding(forks[index].name).write_time > bind_time;
        }
        merged_outcome = outcome.merge_with(merged_outcome.value_or(outcome));
        m_state.end_branch(checkpoint, branch_states);
    }
    // Discard the fork bindings that `node` did not modify.
    m_budget.consume(branch_states.changes.size() * forks.size());
    std::erase_if(branch_states.changes, [&](const ShellState::BindingChange& change) {
        const auto fork = std::ranges::find(forks, change.name, &ValueFork::name);
        return fork != forks.end() && !changed[static_cast<std::size_t>(fork - forks.begin())];
    });
    m_state.merge_branches(branch_states);
    return *merged_outcome;
}

} // namespace gatehouse::shell
