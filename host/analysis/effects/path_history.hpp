// Indexes the effects of a whole script by path, to describe a path at any of its commands.
#pragma once

#include "analysis/effects/simulated_state.hpp"
#include "analysis/effects/step_order.hpp"

namespace gatehouse::analysis {

/// In the queries, `path` has its symlinks resolved, and a `command_index` past the last command
/// stands for the end of the call.
class PathHistory {
public:
    /// The arguments must outlive this object, and `state` must have all commands recorded.
    PathHistory(const sdk::Script& script, std::span<const sdk::Write> writes,
                const StepOrder& order, SimulatedState& state);

    sdk::PathState get_path_state(std::uint32_t command_index, std::string_view path) const;
    sdk::FileContent read_content(std::uint32_t command_index, std::string path) const;

private:
    /// A change of content: either a `write`, whose text is known, or any other `effect`.
    struct ContentChange {
        std::uint32_t command_index = 0;
        const sdk::Write* write = nullptr;
        const FileEffect* effect = nullptr;
    };

    void index_content_changes(std::span<const sdk::Write> writes,
                               std::span<const FileEffect> effects);
    void index_moves(std::span<const FileEffect> effects);
    void index_copies(std::span<const FileEffect> effects);
    void index_git_changes(std::span<const sdk::GitChange> changes);
    bool has_succeeded(std::uint32_t earlier, std::uint32_t later) const;
    bool is_moved(std::uint32_t command_index, std::string_view path) const;
    /// Returns the changes of `path` and its ancestors before `command_index`, newest first.
    std::vector<ContentChange> list_content_changes(std::uint32_t command_index,
                                                    std::string_view path) const;

    const sdk::Script* m_script;
    const StepOrder* m_order;
    std::map<std::string_view, std::vector<ContentChange>> m_content_changes;
    /// Maps each path to the first command that may write it.
    std::map<std::string_view, std::uint32_t> m_first_writers;
    /// Maps each moved path to the effect at its destination.
    std::map<std::string_view, const FileEffect*> m_moves;
    /// Maps each copied path to the command whose copy still exists when the script ends.
    std::map<std::string_view, std::uint32_t> m_copies;
    /// Maps each work tree to the first command that commits or stashes all its unsaved files.
    std::map<std::string, std::uint32_t, std::less<>> m_saved_work_trees;
    sdk::Index m_changes_applied_by;
    sdk::Index m_ignores_changed_by;
};

} // namespace gatehouse::analysis
