#include "cli/log_format.hpp"

#include "cli/history_format.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>
#include <charconv>
#include <ctime>

namespace gatehouse::cli {
namespace {

using kit::concat;
using log::LogEntry;
using log::Timestamp;

std::optional<Timestamp> parse_relative_time(std::string_view text) {
    constexpr std::string_view k_units = "smhdw";
    constexpr std::array<std::int64_t, 5> k_seconds{1, 60, 3600, 86'400, 604'800};
    std::uint32_t count = 0;
    const auto [unit, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc{} || unit + 1 != text.end() || !k_units.contains(*unit)) {
        return std::nullopt;
    }
    return make_timestamp(state::get_current_time()) -
           std::chrono::seconds(count * k_seconds.at(k_units.find(*unit)));
}

std::optional<Timestamp> parse_calendar_time(const std::string& text) {
    for (const char* format : {"%F", "%F %R", "%FT%R", "%F %T", "%FT%T", "%FT%T%z"}) {
        std::tm calendar_time{};
        const char* end = strptime(text.c_str(), format, &calendar_time);
        if (end != nullptr && *end == '\0') {
            const long offset = calendar_time.tm_gmtoff;
            const bool has_time_zone = std::string_view(format).ends_with("%z");
            calendar_time.tm_isdst = -1;
            return Timestamp(std::chrono::seconds(has_time_zone ? timegm(&calendar_time) - offset
                                                                : std::mktime(&calendar_time)));
        }
    }
    return std::nullopt;
}

/// `convert_time` is gmtime_r or localtime_r.
std::string format_timestamp(Timestamp time, const char* format, decltype(&gmtime_r) convert_time) {
    const std::time_t seconds =
        std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
    std::tm calendar_time{};
    std::array<char, 64> text{};
    convert_time(&seconds, &calendar_time);
    return {text.data(), std::strftime(text.data(), text.size(), format, &calendar_time)};
}

} // namespace

std::optional<Timestamp> parse_time_flag(const CommandInvocation& invocation,
                                         std::string_view flag) {
    return invocation.find_flag_value(flag).transform([&](const std::string& text) {
        const auto time =
            parse_relative_time(text).or_else([&] { return parse_calendar_time(text); });
        if (!time) {
            throw UsageError(concat("--", flag,
                                    " takes an age such as 30m, 2h or 7d, or a time such as "
                                    "2027-01-05 or '2027-01-05 14:30', not '",
                                    text, "'"));
        }
        return *time;
    });
}

Timestamp make_timestamp(std::chrono::nanoseconds time) {
    return Timestamp(std::chrono::floor<Timestamp::duration>(time));
}

std::string format_local_time(Timestamp time, const char* format) {
    return format_timestamp(time, format, localtime_r);
}

std::string format_utc_time(Timestamp time) {
    return format_timestamp(time, "%FT%TZ", gmtime_r);
}

std::string format_qualified_rule_name(const LogEntry& entry) {
    return concat(entry["plugin"], entry["rule"].empty() ? "" : "/", entry["rule"]);
}

bool has_call_run(const LogEntry& entry) {
    return kit::is_one_of(entry.outcome, {"lost", "saved", "excepted", "proceeded", "approved"});
}

std::string_view get_entry_status(const LogEntry& entry) {
    if (!entry.outcome.empty()) {
        return entry.outcome;
    }
    const std::string_view verdict = entry["verdict"];
    if (verdict == "ask" || verdict == "none") {
        return verdict == "ask" ? "asked" : "noted";
    }
    // A hold has no outcome if another finding refused its call.
    return verdict == "remind" ? "reminded" : "refused";
}

std::string format_logged_call(const LogEntry& entry) {
    return format_first_line(
        !entry["command"].empty()
            ? std::string(entry["command"])
            : concat(entry["tool"], ' ', kit::relative_to(entry["path"], entry["project"])));
}

std::string format_logged_impact(const LogEntry& entry) {
    const std::string items = kit::join(entry.fields["items"].strings(), ", ");
    return kit::escape_control_characters(
        concat(entry["impact"], entry["impact"].empty() || items.empty() ? "" : ": ",
               kit::truncate_text(items, 200)));
}

void warn_unreadable_lines(std::size_t line_count) {
    if (line_count != 0) {
        print_warning(
            concat("skipped ", kit::format_count(line_count, "line"), " that could not be read"));
    }
}

bool ProjectMatcher::is_match(std::string_view project) {
    auto found = m_results.find(project);
    if (found == m_results.end()) {
        found = m_results.emplace(project, is_same_project(kit::resolve_path(project), m_directory))
                    .first;
    }
    return found->second;
}

} // namespace gatehouse::cli
