#include "cli/watch/feed.hpp"

#include "cli/log_format.hpp"
#include "engine/log/log.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::watch {
namespace {

constexpr std::size_t k_max_feed_item_count = 200;

std::string format_feed_detail(const log::LogEntry& entry) {
    std::vector<std::string> parts;
    if (!entry.snapshot.empty() && cli::has_call_run(entry)) {
        parts.push_back(kit::concat("gatehouse undo ", entry.snapshot));
    } else if (kit::is_one_of(entry.outcome, {"cancelled", "timed out", "failed"})) {
        parts.push_back(kit::concat("gatehouse approve ", entry["hold"]));
    }
    if (entry.outcome != "lost") {
        parts.push_back(cli::format_qualified_rule_name(entry));
    }
    std::string_view reason = entry["reason"];
    parts.push_back(entry["impact"].empty() && entry.outcome != "lost"
                        ? std::string(kit::take_line(reason))
                        : cli::format_logged_impact(entry));
    return kit::escape_control_characters(kit::join(parts, " · "));
}

FeedItem make_feed_item(const log::LogEntry& entry) {
    return {.time = entry.time,
            .status = kit::escape_control_characters(cli::get_entry_status(entry)),
            .project_name = kit::escape_control_characters(kit::get_base_name(entry["project"])),
            .call = cli::format_logged_call(entry),
            .detail = format_feed_detail(entry),
            .hold_id = std::string(entry["hold"])};
}

} // namespace

kit::Result<bool> Feed::refresh_items() {
    const std::string& directory = state::get_directories().state;
    const auto status = kit::get_file_status(kit::concat(directory, log::k_current_file));
    const auto version =
        status ? std::pair(status->st_ino, status->st_size) : std::pair<ino_t, off_t>();
    if (version == m_log_version) {
        return false;
    }
    std::vector<FeedItem> items;
    log::Timestamp alert_time = m_last_alert_time.value_or(log::Timestamp::min());
    const auto add_item = [&](const log::LogEntry& entry) {
        if (items.emplace_back(make_feed_item(entry)).is_alert()) {
            alert_time = std::max(alert_time, entry.time);
        }
        return items.size() < k_max_feed_item_count;
    };
    return log::visit_entries(directory, log::Timestamp::min(), add_item)
        .transform([&](std::size_t) {
            m_log_version = version;
            m_items = std::move(items);
            return std::exchange(m_last_alert_time, alert_time).value_or(alert_time) < alert_time;
        });
}

} // namespace gatehouse::watch
