// Measurements read the current repository, but a command runs after the prior commands in its
// script. These types record the known state changes of those commands.
#pragma once

#include "repository.hpp"

#include <gatehouse/sdk/effects.hpp>

namespace gatehouse::git {

struct RefEdit {
    std::string name;
    /// Empty if the ref is deleted.
    std::string revision{};

    bool operator==(const RefEdit&) const = default;
};

/// The host's prediction for one git command, and its changes to refs, which need a measurement.
struct GitStateChange : sdk::GitChange {
    /// The command moves the current branch other than by committing, or updates remote-tracking
    /// refs.
    bool moves_branch = false;
    /// The command may bring in commits that are not in the repository yet.
    bool fetches = false;
    /// The command removes a work tree, which allows its branch to be deleted.
    bool removes_worktree = false;

    std::vector<RefEdit> ref_edits{};
    /// The branch or commit that the command checks out.
    std::string checkout_target{};
    StringList merged_revisions{};
    StringList pushed_revisions{};
    /// The remote refs that the command deletes or force-updates.
    StringList overwritten_remote_refs{};

    bool operator==(const GitStateChange&) const = default;
};

struct PriorCommand {
    GitStateChange state_change;
    std::string_view source;
    /// This command has succeeded in the same repository whenever the current command runs. Only
    /// then may its state change reduce the current command's loss.
    bool is_guaranteed = false;
};

/// The analysis state of the call's script, or of a nested script that one of its commands runs.
struct ScriptFrame {
    const sdk::Script* script;
    std::size_t id = 0;
    std::uint32_t command_index = 0;
    /// The predicted target of the last `cd` in the first `scanned_count` commands. Empty if
    /// unknown.
    std::string predicted_directory{};
    std::uint32_t scanned_count = 0;

    const sdk::Command& get_command() const { return script->commands[command_index]; }
};

class CommandHistory {
public:
    explicit CommandHistory(const sdk::Call& call) : m_call(&call) {}

    /// Starts the analysis of a new command, which runs at `location`.
    void begin_command(const kit::GitLocation& location);
    /// Returns the prior commands, with `is_guaranteed` computed for the current command of
    /// `frames`.
    std::span<const PriorCommand> get_prior_commands(std::span<const ScriptFrame> frames);
    void record_command(GitStateChange state_change, const ScriptFrame& frame,
                        const kit::GitLocation& location);

    bool empty() const { return m_prior_commands.empty(); }
    /// Returns the values that prior commands set with `git config`, as `-c` options.
    const StringList& get_config_options() const { return m_config_options; }

private:
    /// The position of a prior git command in its script, and its repository.
    struct StepLocation {
        std::size_t frame_id;
        std::uint32_t command_index;
        std::uint32_t step_index;
        std::string repository_key;
    };

    bool has_succeeded(const PriorCommand& step, const StepLocation& step_location,
                       std::span<const ScriptFrame> frames) const;

    const sdk::Call* m_call;
    std::vector<PriorCommand> m_prior_commands;
    std::vector<StepLocation> m_step_locations;
    StringList m_config_options;
    /// The current command's repository, and whether `PriorCommand::is_guaranteed` is computed for
    /// it.
    std::string m_repository_key;
    bool m_is_up_to_date = false;
};

} // namespace gatehouse::git
