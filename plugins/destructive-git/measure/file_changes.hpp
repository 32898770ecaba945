// Reads git's diffs file by file, so that changes can be compared across commits. Each function
// throws `MeasurementError` if git fails.
#pragma once

#include "repository.hpp"

#include <compare>

namespace gatehouse::git {

/// The result of a change to one file.
struct FileVersion {
    std::string path;
    /// Both are empty if the change deletes the file.
    std::string mode;
    std::string object;

    auto operator<=>(const FileVersion&) const = default;
};

/// A change to one file, without its position or context.
struct FilePatch {
    /// The "diff --git" line, which identifies the file.
    std::string header;
    /// The added and removed lines, and what git prints for a changed mode or binary content.
    StringList lines;

    auto operator<=>(const FilePatch&) const = default;
};

// Each line of `commits` is a commit, or a commit and the base to compare it with. A merge without
// a base yields nothing.
std::vector<FileVersion> list_file_versions(const Repository& repo, std::string_view commits);
std::vector<FilePatch> read_commit_patches(const Repository& repo, std::string_view commits,
                                           const StringList& paths);
/// Compares the tracked files among `paths` in the work tree with the commit `base`.
std::vector<FilePatch> read_work_tree_patches(const Repository& repo, const std::string& base,
                                              const StringList& paths);

/// Returns the distinct paths of `versions`.
StringList list_version_paths(std::span<const FileVersion> versions);

} // namespace gatehouse::git
