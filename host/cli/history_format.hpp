// Formats past calls for the approve, history, undo and log commands.
#pragma once

#include "snapshot/store/snapshot.hpp"

#include <chrono>
#include <string>
#include <string_view>

namespace gatehouse::cli {

/// Returns "just now", "5 minutes ago" and so on. `time` is relative to the Unix epoch.
std::string format_time_ago(std::chrono::nanoseconds time);
/// Returns the first line of `command`, escaped and truncated for a table.
std::string format_first_line(std::string_view command);
/// Returns "2 staged files", "1 ref" and so on, for each kind that `summary` has.
std::vector<std::string> format_repository_counts(const snapshot::SnapshotSummary& summary);

} // namespace gatehouse::cli
