// Decides what a checkpoint skips. Git is asked whether a path is ignored only if that decides.
#pragma once

#include "snapshot/checkpoint/pass.hpp"

#include <gatehouse/kit/directories.hpp>

namespace gatehouse::snapshot {

/// Whether `path` matches the `exclude` setting, or is gatehouse's own state or cache.
bool is_excluded_path(const ProjectState& project, std::string_view path);

/// Classify a batch of paths twice: the first time collects the questions for `ask_git`.
class PathClassifier {
public:
    explicit PathClassifier(Pass& pass) : m_pass(pass) {}

    /// Classifies `entry`, one of the `siblings` in `directory`, by its name.
    bool is_skipped(const std::string& directory, const kit::DirectoryEntry& entry,
                    std::span<const kit::DirectoryEntry> siblings);
    /// Classifies `directory` by the marker files among its `entries`.
    bool has_regenerable_contents(const std::string& directory,
                                  std::span<const kit::DirectoryEntry> entries);
    /// Runs one git process for each repository with open questions. If it fails, the paths count
    /// as not ignored, so they are saved.
    void ask_git();

private:
    bool is_ignored(const std::string& path);

    Pass& m_pass;
    std::map<std::string, bool, std::less<>> m_answers;
    /// NUL-terminated paths, by repository.
    std::map<std::string, std::string> m_questions;
};

} // namespace gatehouse::snapshot
