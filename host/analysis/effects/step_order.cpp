#include "analysis/effects/step_order.hpp"

namespace gatehouse::analysis {

StepOrder::StepOrder(const sdk::Script& script) : m_script(&script) {
    for (std::uint32_t index = 0; index < script.steps.size(); ++index) {
        using enum sdk::Step::Join;
        const sdk::Step::Join join = index == 0 ? always : script.steps[index].join;
        m_chain_starts.push_back(join == on_success ? m_chain_starts.back() : index);
        m_list_starts.push_back(join == on_success || join == on_failure ? m_list_starts.back()
                                                                         : index);
    }
    // The end of the script counts as one more unconditional step.
    m_chain_starts.push_back(static_cast<std::uint32_t>(script.steps.size()));
    m_list_starts.push_back(m_chain_starts.back());
}

/// False for a command in a branch, pipeline or function, which may be skipped or fail undetected.
bool StepOrder::is_whole_step(std::uint32_t command_index) const {
    const std::span commands(m_script->commands);
    const sdk::Command& command = commands[command_index];
    const std::string_view step_source = m_script->steps[command.step].source;
    const bool is_last =
        command_index + 1 == commands.size() || commands[command_index + 1].step != command.step;
    return step_source == command.source || (is_last && step_source.starts_with(command.source));
}

sdk::PriorStatus StepOrder::get_prior_status(std::uint32_t earlier, std::uint32_t later) const {
    using enum sdk::Step::Join;
    const std::span commands(m_script->commands);
    const std::span steps(m_script->steps);
    if (earlier >= commands.size()) {
        return sdk::PriorStatus::may_be_skipped;
    }
    const std::size_t step = commands[earlier].step;
    const std::size_t later_step = later < commands.size() ? commands[later].step : steps.size();
    const sdk::Step::Join next_join = step + 1 < steps.size() ? steps[step + 1].join : always;
    if (step >= later_step || !is_whole_step(earlier) || steps[step].join == on_failure ||
        next_join == background) {
        return sdk::PriorStatus::may_be_skipped;
    }
    if (m_chain_starts[later_step] <= step) {
        return sdk::PriorStatus::has_succeeded;
    }
    // In `a || b`, `b` runs only because `a` did not do its work.
    const bool is_fallback = m_list_starts[later_step] <= step;
    return m_list_starts[step] == step && !is_fallback ? sdk::PriorStatus::has_run
                                                       : sdk::PriorStatus::may_be_skipped;
}

} // namespace gatehouse::analysis
