// Counts the added and removed lines of the files that an overwrite would discard.
#pragma once

#include "measure.hpp"

#include <map>

namespace gatehouse::git {

/// As `git diff --numstat` prints them: "-" for a binary file. Empty if they were not counted.
struct LineCounts {
    std::string added, removed;
};

/// Starts counting the lost lines in `paths`. Returns nullopt for a long list of working files.
std::optional<PendingListing>
start_line_count(Repository& repository, const OverwriteRequest& request, const StringList& paths);
/// Returns the counts of `job` by path.
std::map<std::string, LineCounts> read_line_counts(std::optional<PendingListing>& job);
/// Returns a suffix for a file's name, such as "  +12 −3". Empty if there are no counts.
std::string format_line_counts(const LineCounts& counts);

} // namespace gatehouse::git
