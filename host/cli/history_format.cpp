#include "cli/history_format.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {

std::string format_time_ago(std::chrono::nanoseconds time) {
    using namespace std::chrono;
    const auto age_minutes = static_cast<std::size_t>(
        std::max(floor<minutes>(state::get_current_time() - time), 0min).count());
    if (age_minutes == 0) {
        return "just now";
    }
    const std::size_t age_hours = age_minutes / 60;
    if (age_hours >= 48) {
        return kit::format_count(age_hours / 24, "day") + " ago";
    }
    return (age_hours == 0 ? kit::format_count(age_minutes, "minute")
                           : kit::format_count(age_hours, "hour")) +
           " ago";
}

std::string format_first_line(std::string_view command) {
    const std::string line = kit::escape_control_characters(kit::take_line(command));
    return kit::truncate_text(command.empty() ? line : line + " …", 100);
}

std::vector<std::string> format_repository_counts(const snapshot::SnapshotSummary& summary) {
    std::vector<std::string> parts;
    const auto add_count = [&](std::size_t count, std::string_view noun,
                               std::string_view plural = {}) {
        if (count != 0) {
            parts.push_back(kit::format_count(count, noun, plural));
        }
    };
    add_count(summary.staged_count, "staged file");
    add_count(summary.ref_count, "ref");
    add_count(summary.stash_count, "stash", "stashes");
    return parts;
}

} // namespace gatehouse::cli
