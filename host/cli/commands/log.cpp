#include "cli/command.hpp"
#include "cli/exception_suggestion.hpp"
#include "cli/json_output.hpp"
#include "cli/log_format.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "engine/log/entries.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <map>

namespace gatehouse::cli {
namespace {

using kit::concat;
using kit::escape_control_characters;
using log::LogEntry;
using log::Timestamp;

constexpr std::size_t k_default_entry_limit = 50;

log::EntryPredicate make_log_filter(const CommandInvocation& invocation) {
    auto project_matcher = invocation.find_flag_value("repo").transform([](const auto& path) {
        return ProjectMatcher(
            kit::resolve_path(kit::make_absolute_path(get_last_working_directory(), path)));
    });
    return
        [project_matcher = std::move(project_matcher),
         until = parse_time_flag(invocation, "until").value_or(Timestamp::max()),
         rule = invocation.find_flag_value("rule"), session = invocation.find_flag_value("session"),
         outcome = invocation.find_flag_value("outcome")](const LogEntry& entry) mutable {
            return entry.time <= until && (!session || entry["session"] == *session) &&
                   (!outcome || entry.outcome == *outcome) &&
                   (!project_matcher || project_matcher->is_match(entry["project"])) &&
                   (!rule || kit::is_one_of(*rule, {entry["rule"], entry["plugin"],
                                                    format_qualified_rule_name(entry)}));
        };
}

void write_log_entry(json::JsonWriter& out, const LogEntry& entry) {
    out.write_key("time").write_string(format_utc_time(entry.time));
    for (const sdk::Value field : entry.fields.members()) {
        if (!kit::is_one_of(field.key(), {"version", "time", "outcome", "snapshot"})) {
            out.write_key(field.key()).write_value(field);
        }
    }
    out.write_nonempty_member("outcome", entry.outcome)
        .write_nonempty_member("snapshot", entry.snapshot);
}

bool has_passed_unasked(const LogEntry& entry) {
    return kit::is_one_of(entry.outcome, {"saved", "excepted"});
}

void print_log_entry(const LogEntry& entry) {
    const std::string_view verdict = entry["verdict"];
    const std::string status_text = escape_control_characters(
        concat(verdict, entry.outcome.empty() ? "" : ", ", entry.outcome));
    const bool is_interrupting =
        kit::is_one_of(verdict, {"ask", "hold"}) && !has_passed_unasked(entry);
    const TextStyle default_style = is_interrupting ? TextStyle::warning : TextStyle::dim;
    print_line(concat(
        apply_style(format_local_time(entry.time, "%F %T"), TextStyle::dim), "  ",
        apply_style(status_text, verdict == "refuse" ? TextStyle::error : default_style), "  ",
        apply_style(escape_control_characters(format_qualified_rule_name(entry)),
                    TextStyle::identifier),
        "  ", format_path(entry["project"])));
    print_line("  " + format_logged_call(entry));
    if (!entry["impact"].empty()) {
        print_line("  Would " + format_logged_impact(entry));
    } else {
        for (const std::string_view line : kit::split_lines(entry["reason"])) {
            print_line(line.empty() ? "" : "  " + escape_control_characters(line));
        }
    }
    if (!entry.snapshot.empty()) {
        print_line("  gatehouse undo " + escape_control_characters(entry.snapshot));
    }
}

struct RuleStatistics {
    std::string rule;
    std::int64_t finding_count = 0;
    /// The number of findings after which the user allowed the call.
    std::int64_t override_count = 0;
    ExceptionSuggestion suggestion;
};

std::vector<RuleStatistics> rank_rules_by_findings(std::span<const LogEntry> entries) {
    std::map<std::string, RuleStatistics> statistics_by_rule;
    for (const LogEntry& entry : entries) {
        if (!has_passed_unasked(entry)) {
            RuleStatistics& statistics = statistics_by_rule[format_qualified_rule_name(entry)];
            ++statistics.finding_count;
            statistics.suggestion.add_limits(entry.fields["except"]);
            statistics.override_count +=
                kit::is_one_of(entry.outcome, {"proceeded", "approved"}) ? 1 : 0;
        }
    }
    std::vector<RuleStatistics> ranking;
    for (const auto& [rule, statistics] : statistics_by_rule) {
        ranking.emplace_back(statistics).rule = rule;
    }
    std::ranges::stable_sort(ranking, std::greater{}, &RuleStatistics::finding_count);
    return ranking;
}

void write_rule_statistics(json::JsonWriter& out, const RuleStatistics& statistics) {
    out.write_key("rule")
        .write_string(statistics.rule)
        .write_key("findings")
        .write_integer(statistics.finding_count);
    out.write_key("letThrough").write_integer(statistics.override_count);
    if (!statistics.suggestion.empty()) {
        statistics.suggestion.write_entry(out.write_key("except"), statistics.rule);
    }
}

void print_rule_ranking(std::span<const RuleStatistics> ranking) {
    std::vector<TableRow> rows{{"Findings", "Let through", "Rule"}};
    std::vector<std::string> exceptions;
    for (const auto& [rule, finding_count, override_count, suggestion] : ranking) {
        if (!suggestion.empty()) {
            json::JsonWriter out;
            suggestion.write_entry(out, rule);
            exceptions.push_back("  " + escape_control_characters(out.take_json()));
        }
        rows.push_back(
            {concat(finding_count), concat(override_count), escape_control_characters(rule)});
    }
    if (!ranking.empty()) {
        print_table(rows);
    }
    if (!exceptions.empty()) {
        print_line();
        print_line("To quiet a hold, add its entry to hold.except in config.json:");
        for (const std::string& exception : exceptions) {
            print_line(exception);
        }
    }
}

ExitCode run_log(const CommandInvocation& invocation) {
    const bool as_json = invocation.has_flag("json");
    const bool is_terminal_output = !as_json && isatty(STDOUT_FILENO) == 1;
    const std::size_t limit = invocation.parse_integer_flag("limit").value_or(
        is_terminal_output ? k_default_entry_limit : SIZE_MAX);
    kit::Arena arena;
    const auto [entries, unreadable_count, is_truncated] = unwrap_or_throw(
        log::read_entries(state::get_directories().state, arena,
                          {.since = parse_time_flag(invocation, "since").value_or(Timestamp::min()),
                           .max_count = invocation.has_flag("noisiest") ? SIZE_MAX : limit,
                           .filter = make_log_filter(invocation)}));
    warn_unreadable_lines(unreadable_count);
    if (invocation.has_flag("noisiest")) {
        const std::vector<RuleStatistics> ranking = rank_rules_by_findings(entries);
        const auto top = std::span(ranking).first(std::min(limit, ranking.size()));
        as_json ? print_json_list(top, write_rule_statistics) : print_rule_ranking(top);
    } else if (as_json) {
        print_json_list(entries, write_log_entry);
    } else {
        std::ranges::for_each(entries, print_log_entry);
        if (is_truncated) {
            print_stderr_line(concat("These are the last ", entries.size(), "; see --limit."));
        }
    }
    if (entries.empty() && !is_truncated && !as_json) {
        print_stderr_line("The log has no such findings.");
    }
    return ExitCode::ok;
}

} // namespace

Command make_log_command() {
    return {
        .name = "log",
        .summary = "Show what was stopped, asked or reminded, and the answers",
        .description = "Oldest first, from every project, with secrets masked.",
        .flags = {{.name = "repo", .value_name = "DIR", .help = "Only the project that DIR is in"},
                  {.name = "rule", .value_name = "NAME", .help = "Only this rule or plugin"},
                  {.name = "session", .value_name = "ID", .help = "Only this session"},
                  {.name = "outcome",
                   .value_name = "NAME",
                   .help = "Only this outcome",
                   .choices = {"saved", "excepted", "proceeded", "declined", "asked", "unanswered",
                               "outdated", "timed out", "cancelled", "failed", "approved later",
                               "approved", "lost", "redacted", "exposed"}},
                  {.name = "since",
                   .value_name = "TIME",
                   .help = "From this age (2h, 7d) or date on"},
                  {.name = "until", .value_name = "TIME", .help = "Up to this age or date"},
                  {.name = "noisiest", .help = "Rank the rules, with entries that quiet them"},
                  {.name = "limit",
                   .short_name = 'n',
                   .value_name = "N",
                   .help = "At most N; 50 on a terminal"},
                  make_json_flag()},
        .examples = {{"gatehouse log --repo . --since 1d", "What happened here in the last day"},
                     {"gatehouse log --noisiest", "Which rules speak up most"}},
        .handler = run_log,
    };
}

} // namespace gatehouse::cli
