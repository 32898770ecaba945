// `git status` misreports files with a clean filter. It reports no change while the file has
// content that the filter strips, and since `Git` runs no filter, it reports a change for a Git LFS
// file whose timestamp alone changed.
#pragma once

#include <gatehouse/kit/git.hpp>

#include <span>

namespace gatehouse::kit {

struct FilteredFile {
    /// Relative to the root of the work tree.
    std::string path{};
    GitBlob index{};
    /// The working file has content that neither `index` nor a local LFS object has. End-of-line
    /// conversion is no difference.
    bool differs = false;
};

/// Returns the existing tracked files in `pathspecs` that have a clean filter. `status` is git's
/// for the same pathspecs. Starts no process if no filter is configured.
Result<std::vector<FilteredFile>> find_filtered_files(const Git& git,
                                                      std::span<const std::string> pathspecs,
                                                      std::span<const GitStatusEntry> status);

} // namespace gatehouse::kit
