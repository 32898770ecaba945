// Reads the log, from its end.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/value.hpp>

#include <chrono>
#include <functional>

namespace gatehouse::log {

using Timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

/// One finding, with its latest outcome.
struct LogEntry {
    Timestamp time;
    /// The parsed JSON line.
    sdk::Value fields;
    std::string_view outcome;
    std::string_view snapshot;
    /// The JSON text of `fields`. Set only by `visit_entries`.
    std::string_view line;

    std::string_view operator[](std::string_view name) const { return fields[name].text(); }
};

/// The entry is valid only during the call.
using EntryPredicate = std::function<bool(const LogEntry&)>;

/// Calls `visit` for each entry at or after `since`, last line first, until it returns false.
/// Returns the number of visited lines that are corrupt or have another format version.
kit::Result<std::size_t> visit_entries(std::string_view state_directory, Timestamp since,
                                       const EntryPredicate& visit);

struct LogQuery {
    Timestamp since = Timestamp::min();
    /// The last `max_count` matching entries are returned.
    std::size_t max_count = SIZE_MAX;
    /// If empty, every entry matches.
    EntryPredicate filter{};
};

struct LogContents {
    /// Sorted by time, oldest first.
    std::vector<LogEntry> entries;
    std::size_t unreadable_line_count = 0;
    /// More than `LogQuery::max_count` entries match.
    bool is_truncated = false;
};

/// The entries point into `arena`.
kit::Result<LogContents> read_entries(std::string_view state_directory, kit::Arena& arena,
                                      const LogQuery& query = {});

} // namespace gatehouse::log
