#pragma once

#include "analysis/effects/git_state.hpp"

#include <gatehouse/kit/directories.hpp>

#include <map>

namespace gatehouse::analysis {

using sdk::FileEffect;
using Kind = FileEffect::Kind;
using Certainty = FileEffect::Certainty;

enum class SymlinkPolicy : std::uint8_t { no_follow, follow };

/// The files, index and stash after the commands processed so far, and those commands' effects.
class SimulatedState {
public:
    /// `directory` is the working directory of the call.
    explicit SimulatedState(std::string_view directory) : m_git_state(directory) {}

    /// Returns the absolute path of `text` relative to `directory`. With
    /// `SymlinkPolicy::no_follow`, a final symlink is followed only if `text` ends in a slash.
    std::string resolve_simulated_path(std::string_view directory, std::string_view text,
                                       SymlinkPolicy links);
    bool is_directory(std::string_view path) const;
    /// Returns the current on-disk path of the file that will be at `path`.
    std::string get_current_path(std::string_view path) const;
    /// Returns the entries of `directory`, including files that earlier commands move into it.
    std::vector<kit::DirectoryEntry> list_entries(std::string_view directory) const;
    std::vector<std::string_view> list_moved_in_names(std::string_view directory) const;
    bool is_path_written(std::string_view path) const { return m_changes.contains(path); }

    void record_effect(FileEffect effect);
    void record_directory(const std::string& path) { m_changes[path].is_directory = true; }
    /// Records that `path` will exist only in `archive`. Either is empty if it is unknown.
    void record_archived_path(const std::string& archive, std::string_view path);
    std::vector<FileEffect>& get_effects() { return m_effects; }
    GitState& get_git_state() { return m_git_state; }

private:
    std::string resolve_disk_path(const std::string& path, SymlinkPolicy links);
    void collect_moved_in_paths(FileEffect& effect) const;

    struct PathChange {
        bool is_directory = false;
        /// The current path of the file that was moved to this path.
        std::string source_path{};
        /// The current paths of the files that were moved into the archive at this path.
        std::vector<std::string> archived_paths{};
    };

    std::map<std::string, PathChange, std::less<>> m_changes;
    /// The target of each symlink that was created, by the symlink's path.
    std::map<std::string, std::string, std::less<>> m_links;
    std::vector<FileEffect> m_effects;
    GitState m_git_state;
    /// A one-entry cache: consecutive paths in a long list usually share a directory.
    std::string m_cached_directory;
    std::string m_cached_resolved_directory;
};

} // namespace gatehouse::analysis
