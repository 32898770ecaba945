// Times and log entries, as the log, status and watch commands take and display them.
#pragma once

#include "cli/command.hpp"
#include "engine/log/entries.hpp"

#include <map>

namespace gatehouse::cli {

/// Returns the value of `flag`, an age or a calendar time. Throws UsageError if it is neither.
std::optional<log::Timestamp> parse_time_flag(const CommandInvocation& invocation,
                                              std::string_view flag);
/// Converts `time`, which is relative to the Unix epoch.
log::Timestamp make_timestamp(std::chrono::nanoseconds time);
/// `format` is for strftime(3).
std::string format_local_time(log::Timestamp time, const char* format);
/// Returns "2027-01-05T14:30:00Z".
std::string format_utc_time(log::Timestamp time);

/// Returns "PLUGIN/RULE", or "PLUGIN".
std::string format_qualified_rule_name(const log::LogEntry& entry);
/// Whether the outcome of `entry` says that its call was let through, or lost work.
bool has_call_run(const log::LogEntry& entry);
/// Returns the outcome, or else the verdict as "refused", "asked" or "reminded".
std::string_view get_entry_status(const log::LogEntry& entry);
/// Returns the command, or the tool and its path, as one escaped line.
std::string format_logged_call(const log::LogEntry& entry);
/// Returns the impact with its items, as one escaped line.
std::string format_logged_impact(const log::LogEntry& entry);
void warn_unreadable_lines(std::size_t line_count);

/// Tests whether logged project paths are the project of one directory.
class ProjectMatcher {
public:
    /// `directory` must be a resolved path.
    explicit ProjectMatcher(std::string directory) : m_directory(std::move(directory)) {}

    bool is_match(std::string_view project);

private:
    std::string m_directory;
    std::map<std::string, bool, std::less<>> m_results;
};

} // namespace gatehouse::cli
