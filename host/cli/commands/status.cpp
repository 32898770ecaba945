#include "cli/command.hpp"
#include "cli/history_format.hpp"
#include "cli/json_output.hpp"
#include "cli/log_format.hpp"
#include "cli/session_report.hpp"
#include "cli/terminal.hpp"
#include "hold/terminal/styled_text.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::cli {
namespace {

using kit::concat;
using kit::escape_control_characters;

constexpr std::size_t k_max_status_item_count = 5;
constexpr std::size_t k_max_uneventful_session_count = 5;

std::string format_undo_action(const UnrestoredLoss& loss) {
    return loss.snapshot_id.empty() ? "" : "gatehouse undo " + loss.snapshot_id;
}

std::string format_log_action(const SessionReport& session) {
    return session.session.empty()
               ? "gatehouse log --repo " + kit::quote_shell_word(session.project)
               : "gatehouse log --session " + kit::quote_shell_word(session.session);
}

void print_status_item(std::string_view label, TextStyle style, std::string_view text,
                       std::string_view action) {
    constexpr std::size_t k_label_width = 11;
    print_line(concat("  ", apply_style(hold::pad_text(label, k_label_width), style),
                      escape_control_characters(text)));
    if (!action.empty()) {
        print_line(concat("  ", std::string(k_label_width, ' '),
                          apply_style(escape_control_characters(action), TextStyle::identifier)));
    }
}

void print_omitted_count(std::size_t count, std::string_view command) {
    if (count > k_max_status_item_count) {
        print_status_item("", TextStyle::dim,
                          concat("and ", count - k_max_status_item_count, " more: ", command), "");
    }
}

void print_session_report(const SessionReport& session) {
    print_line(
        concat(apply_style(format_path(session.project), TextStyle::bold),
               session.client.empty() ? "" : " · ", escape_control_characters(session.client),
               session.session.empty() ? "" : " · ", escape_control_characters(session.session),
               " · ", format_time_ago(session.last_time.time_since_epoch())));
    for (const UnrestoredLoss& loss : session.losses | std::views::take(k_max_status_item_count)) {
        print_status_item("Lost", TextStyle::error,
                          concat(kit::join(loss.items, ", "), loss.items.empty() ? "" : ", ",
                                 "by `", format_first_line(loss.command),
                                 loss.snapshot_id.empty() ? "`, with no saved copy" : "`"),
                          format_undo_action(loss));
    }
    print_omitted_count(session.losses.size(), "gatehouse history");
    for (const PendingHold& pending : session.holds | std::views::take(k_max_status_item_count)) {
        print_status_item(pending.record.is_waiting() ? "Waiting" : "Cancelled", TextStyle::warning,
                          format_held_call(pending.record),
                          hold::format_approve_command(pending.record));
    }
    print_omitted_count(session.holds.size(), "gatehouse approve --list");
    if (!session.exposed_secrets.empty()) {
        print_status_item("Exposed", TextStyle::error,
                          concat(kit::join(session.exposed_secrets | std::views::keys, ", "),
                                 " reached the model; rotate ",
                                 session.exposed_secrets.size() == 1 ? "it" : "them"),
                          format_log_action(session) + " --outcome exposed");
    }
    std::vector<std::string> counts;
    for (const auto& [name, count] : session.counts) {
        counts.push_back(concat(count, ' ', name));
    }
    if (!counts.empty()) {
        print_status_item("Other", TextStyle::dim, kit::join(counts, ", "),
                          format_log_action(session));
    }
}

void print_status_report(const StatusReport& report, log::Timestamp since, bool all_projects) {
    const auto attention_count = static_cast<std::size_t>(
        std::ranges::count_if(report.sessions, &SessionReport::needs_attention));
    print_line(concat("Since ", format_local_time(since, "%F %R"),
                      all_projects ? ", in all projects: " : ", in this project: ",
                      attention_count == 0
                          ? "nothing needs your attention."
                          : kit::format_count(attention_count, "session needs", "sessions need") +
                                " your attention."));
    const std::size_t shown_count =
        std::min(report.sessions.size(), attention_count + k_max_uneventful_session_count);
    for (const SessionReport& session : std::span(report.sessions).first(shown_count)) {
        print_line();
        print_session_report(session);
    }
    if (shown_count < report.sessions.size()) {
        print_line(concat("\nAnd ",
                          kit::format_count(report.sessions.size() - shown_count, "older session"),
                          " with nothing to act on: gatehouse log"));
    }
    if (report.has_other_projects) {
        print_line("\nOther projects have findings too: gatehouse status --all");
    }
}

void write_unrestored_loss(json::JsonWriter& out, const UnrestoredLoss& loss) {
    out.write_nonempty_member("id", loss.snapshot_id);
    out.write_key("time").write_string(format_utc_time(loss.time));
    out.write_key("command").write_string(loss.command);
    out.write_key("items").write_string_list(loss.items);
    out.write_nonempty_member("action", format_undo_action(loss));
}

void write_session_report(json::JsonWriter& out, const SessionReport& session) {
    out.write_nonempty_member("session", session.session);
    out.write_nonempty_member("client", session.client);
    out.write_key("project").write_string(session.project);
    out.write_key("time").write_string(format_utc_time(session.last_time));
    write_map_list(out.write_key("losses"), session.losses, write_unrestored_loss);
    write_map_list(out.write_key("holds"), session.holds, write_pending_hold);
    write_map_list(out.write_key("exposed"), session.exposed_secrets,
                   [](json::JsonWriter& item, const auto& secret) {
                       item.write_key("name").write_string(secret.first);
                       item.write_key("count").write_integer(secret.second);
                   });
    out.write_key("counts").open_map();
    for (const auto& [name, count] : session.counts) {
        out.write_key(name).write_integer(count);
    }
    out.close_container();
}

ExitCode run_status(const CommandInvocation& invocation) {
    const bool all_projects = invocation.has_flag("all");
    const log::Timestamp since =
        parse_time_flag(invocation, "since")
            .value_or(make_timestamp(state::get_current_time() - std::chrono::days(1)));
    const StatusReport report = read_status_report(since, all_projects);
    if (invocation.has_flag("json")) {
        print_json_map([&](json::JsonWriter& out) {
            out.write_key("since").write_string(format_utc_time(since));
            write_map_list(out.write_key("sessions"), report.sessions, write_session_report);
        });
    } else {
        print_status_report(report, since, all_projects);
    }
    return ExitCode::ok;
}

} // namespace

Command make_status_command() {
    return {
        .name = "status",
        .summary = "Summarize what each session lost, had cancelled or exposed",
        .description = "Lists losses that are not yet restored, holds that can be approved and "
                       "secrets that reached the model, each with the command to act on it, and "
                       "counts the other findings.",
        .flags = {{.name = "all", .help = "All projects, not only this one"},
                  {.name = "since",
                   .value_name = "TIME",
                   .help = "From this age (2h, 7d) or date on; 1d by default"},
                  make_json_flag()},
        .examples = {{"gatehouse status --all", "See what happened overnight"}},
        .handler = run_status,
    };
}

} // namespace gatehouse::cli
