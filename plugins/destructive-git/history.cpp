#include "history.hpp"

#include <algorithm>

namespace gatehouse::git {
namespace {

/// Ignores `location.options`, because config values do not select the repository.
std::string make_repository_key(const kit::GitLocation& location) {
    return make_location_key(
        {.directory = location.directory, .environment = location.environment});
}

} // namespace

void CommandHistory::begin_command(const kit::GitLocation& location) {
    m_repository_key = make_repository_key(location);
    m_is_up_to_date = false;
}

std::span<const PriorCommand>
CommandHistory::get_prior_commands(std::span<const ScriptFrame> frames) {
    if (!std::exchange(m_is_up_to_date, true)) {
        for (const auto& [step, step_location] :
             std::views::zip(m_prior_commands, m_step_locations)) {
            step.is_guaranteed = step_location.repository_key == m_repository_key &&
                                 has_succeeded(step, step_location, frames);
        }
    }
    return m_prior_commands;
}

bool CommandHistory::has_succeeded(const PriorCommand& step, const StepLocation& step_location,
                                   std::span<const ScriptFrame> frames) const {
    const auto frame = std::ranges::find(frames, step_location.frame_id, &ScriptFrame::id);
    if (frame == frames.end()) {
        return false;
    }
    const sdk::PriorStatus status = sdk::get_prior_status(
        *m_call, *frame->script, step_location.command_index, frame->command_index);
    return status == sdk::PriorStatus::has_succeeded ||
           (status == sdk::PriorStatus::has_run && step.state_change.has_flag(GH_GIT_RARELY_FAILS));
}

void CommandHistory::record_command(GitStateChange state_change, const ScriptFrame& frame,
                                    const kit::GitLocation& location) {
    // Neither of these affects a later measurement.
    state_change.flags &= ~std::uint32_t{GH_GIT_REPLACES_STAGED};
    state_change.directory.clear();
    if (state_change == GitStateChange{}) {
        return;
    }
    const sdk::Command& command = frame.get_command();
    if (!state_change.setting.empty()) {
        m_config_options.insert(m_config_options.end(), {"-c", state_change.setting});
    }
    StepLocation step_location{.frame_id = frame.id,
                               .command_index = frame.command_index,
                               .step_index = command.step,
                               .repository_key = make_repository_key(location)};
    // A loop repeats one step many times. Only ref edits have a cumulative effect.
    if (!m_prior_commands.empty() && state_change.ref_edits.empty() &&
        m_prior_commands.back().state_change == state_change &&
        m_step_locations.back().frame_id == frame.id &&
        m_step_locations.back().step_index == command.step &&
        m_step_locations.back().repository_key == step_location.repository_key) {
        return;
    }
    m_prior_commands.push_back({.state_change = std::move(state_change), .source = command.source});
    m_step_locations.push_back(std::move(step_location));
}

} // namespace gatehouse::git
