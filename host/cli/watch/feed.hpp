// The newest entries of the log, as `watch` lists them.
#pragma once

#include "engine/log/entries.hpp"

namespace gatehouse::watch {

/// Each string is one printable line.
struct FeedItem {
    log::Timestamp time{};
    /// The outcome, or else the verdict.
    std::string status{};
    std::string project_name{};
    std::string call{};
    /// The command that acts on the entry, if there is one, and its impact or reason.
    std::string detail{};
    std::string hold_id{};

    /// Whether harm has already been done.
    bool is_alert() const { return status == "lost" || status == "exposed"; }
};

class Feed {
public:
    /// Reads the log again if it has changed. Returns true if there is a new alert.
    kit::Result<bool> refresh_items();
    /// Newest first.
    const std::vector<FeedItem>& get_items() const { return m_items; }

private:
    std::vector<FeedItem> m_items;
    /// The inode and size of the log file that `m_items` are from.
    std::optional<std::pair<ino_t, off_t>> m_log_version;
    std::optional<log::Timestamp> m_last_alert_time;
};

} // namespace gatehouse::watch
