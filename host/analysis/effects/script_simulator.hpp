// Predicts what the commands of a script would do, without executing any. Each command is simulated
// once, when a query first needs it. plugin.h documents the queries.
#pragma once

#include "analysis/effects/path_history.hpp"

namespace gatehouse::analysis {

struct CommandContext;

class ScriptSimulator {
public:
    /// `writes` are those of the call, and `directory` is its working directory.
    ScriptSimulator(sdk::Script script, std::vector<sdk::Write> writes, std::string_view directory);
    /// For shell text that a command of `parent` runs. The two share one timeout.
    ScriptSimulator(sdk::Script script, ScriptSimulator& parent);
    ScriptSimulator(const ScriptSimulator&) = delete;
    ScriptSimulator& operator=(const ScriptSimulator&) = delete;
    ~ScriptSimulator() = default;

    const sdk::Script& get_script() const { return m_script; }
    /// Returns the effects of the first `command_count` commands. The next query may invalidate
    /// the result.
    std::span<const FileEffect> predict_effects(std::uint32_t command_count = GH_NONE);
    /// Returns false if the timeout expired within the first `command_count` commands.
    bool is_complete(std::uint32_t command_count = GH_NONE) const {
        return !m_timeout_command || *m_timeout_command >= command_count;
    }

    /// In these two, `command_index` must be the index of a command.
    const sdk::GitChange& predict_git_change(std::uint32_t command_index);
    std::optional<std::vector<std::string>> predict_word(std::uint32_t command_index,
                                                         const sdk::Word& word);
    sdk::PriorStatus get_prior_status(std::uint32_t earlier, std::uint32_t later) const {
        return m_order.get_prior_status(earlier, later);
    }
    /// In these two, GH_NONE stands for the end of the call.
    sdk::PathState predict_path_state(std::uint32_t command_index, std::string_view path);
    sdk::FileContent predict_content(std::uint32_t command_index, std::string_view path);

private:
    using Duration = std::chrono::steady_clock::duration;
    class TimeoutScope;

    CommandContext make_context(std::uint32_t command_index, SimulatedState& state,
                                kit::Deadline deadline) const;
    const PathHistory& get_history();

    sdk::Script m_script;
    std::vector<sdk::Write> m_writes;
    std::string m_directory;
    StepOrder m_order{m_script};
    SimulatedState m_state{m_directory};
    std::uint32_t m_simulated_count = 0;
    sdk::Index m_timeout_command;
    std::optional<PathHistory> m_history;
    /// Only time spent in predictions counts, so a slow check takes none from the next one.
    std::shared_ptr<Duration> m_remaining_time;
};

} // namespace gatehouse::analysis
