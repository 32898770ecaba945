#include "analysis/effects/script_simulator.hpp"

#include "analysis/effects/command_context.hpp"

#include <algorithm>

namespace gatehouse::analysis {

/// Provides the deadline of one query, and deducts the query's duration from the remaining time.
class ScriptSimulator::TimeoutScope {
public:
    explicit TimeoutScope(Duration& remaining_time)
        : m_remaining_time(&remaining_time),
          m_deadline(std::chrono::steady_clock::now() + remaining_time) {}
    TimeoutScope(const TimeoutScope&) = delete;
    TimeoutScope& operator=(const TimeoutScope&) = delete;
    ~TimeoutScope() { *m_remaining_time = m_deadline - std::chrono::steady_clock::now(); }

    kit::Deadline get_deadline() const { return m_deadline; }

private:
    Duration* m_remaining_time;
    kit::Deadline m_deadline;
};

ScriptSimulator::ScriptSimulator(sdk::Script script, std::vector<sdk::Write> writes,
                                 std::string_view directory)
    : m_script(std::move(script)), m_writes(std::move(writes)), m_directory(directory),
      m_remaining_time(std::make_shared<Duration>(kit::k_measurement_timeout)) {}

ScriptSimulator::ScriptSimulator(sdk::Script script, ScriptSimulator& parent)
    : m_script(std::move(script)), m_directory(parent.m_directory),
      m_remaining_time(parent.m_remaining_time) {}

CommandContext ScriptSimulator::make_context(std::uint32_t command_index, SimulatedState& state,
                                             kit::Deadline deadline) const {
    return {.writes = m_writes,
            .script = &m_script,
            .command = &m_script.commands[command_index],
            .state = &state,
            .deadline = deadline,
            .command_index = command_index};
}

std::span<const FileEffect> ScriptSimulator::predict_effects(std::uint32_t command_count) {
    const std::size_t end_index = std::min<std::size_t>(command_count, m_script.commands.size());
    for (; m_simulated_count < end_index && !m_timeout_command; ++m_simulated_count) {
        predict_git_change(m_simulated_count);
        const TimeoutScope timeout(*m_remaining_time);
        const CommandContext context =
            make_context(m_simulated_count, m_state, timeout.get_deadline());
        record_command(context);
        if (context.is_past_deadline()) {
            m_timeout_command = m_simulated_count;
            m_state.record_effect(
                {.command_index = m_simulated_count,
                 .certainty = Certainty::unknown,
                 .source_text = "a list of files that took too long to work out"});
        }
    }
    const std::span<const FileEffect> effects = m_state.get_effects();
    return {effects.begin(),
            std::ranges::lower_bound(effects, command_count, {}, &FileEffect::command_index)};
}

const sdk::GitChange& ScriptSimulator::predict_git_change(std::uint32_t command_index) {
    GitState& git_state = m_state.get_git_state();
    const TimeoutScope timeout(*m_remaining_time);
    // Words are predicted from the files as they are now, however far the simulation has come.
    SimulatedState disk_state(m_directory);
    for (auto index = static_cast<std::uint32_t>(git_state.get_changes().size());
         index <= command_index; ++index) {
        git_state.record_command(make_context(index, disk_state, timeout.get_deadline()));
    }
    return git_state.get_changes()[command_index];
}

std::optional<std::vector<std::string>> ScriptSimulator::predict_word(std::uint32_t command_index,
                                                                      const sdk::Word& word) {
    if (word.producer && *word.producer >= m_script.commands.size()) {
        return std::nullopt;
    }
    const TimeoutScope timeout(*m_remaining_time);
    SimulatedState disk_state(m_directory);
    return predict_word_values(make_context(command_index, disk_state, timeout.get_deadline()),
                               word);
}

const PathHistory& ScriptSimulator::get_history() {
    if (!m_history) {
        predict_effects();
        if (!m_script.commands.empty()) {
            predict_git_change(static_cast<std::uint32_t>(m_script.commands.size() - 1));
        }
        m_history.emplace(m_script, m_writes, m_order, m_state);
    }
    return *m_history;
}

sdk::PathState ScriptSimulator::predict_path_state(std::uint32_t command_index,
                                                   std::string_view path) {
    return get_history().get_path_state(command_index, path);
}

sdk::FileContent ScriptSimulator::predict_content(std::uint32_t command_index,
                                                  std::string_view path) {
    if (!path.starts_with('/')) {
        return {.state = sdk::FileContent::ReadState::unknown};
    }
    sdk::FileContent content = get_history().read_content(command_index, kit::resolve_path(path));
    if (!is_complete(command_index)) {
        content.state = sdk::FileContent::ReadState::unknown;
    }
    return content;
}

} // namespace gatehouse::analysis
