#include "cli/pending_holds.hpp"

#include "cli/command.hpp"
#include "cli/history_format.hpp"
#include "cli/log_format.hpp"
#include "cli/terminal.hpp"
#include "hold/terminal/waiting_hold.hpp"

#include <gatehouse/kit/text.hpp>

#include <ranges>
#include <set>

namespace gatehouse::cli {

std::vector<PendingHold> read_pending_holds() {
    std::vector<PendingHold> holds;
    std::set<std::string> waiting_keys;
    for (const std::string& name :
         unwrap_or_throw(hold::list_waiting_names()) | std::views::reverse) {
        auto waiting = hold::connect_to_hold(name);
        if (!waiting) {
            print_warning(waiting.error().message);
        } else if (*waiting) {
            hold::HoldRecord& record = (*waiting)->request.record;
            waiting_keys.insert(record.key);
            holds.push_back({.record = std::move(record), .waiting_name = name});
        }
    }
    for (hold::HoldRecord& record : unwrap_or_throw(hold::read_all_records())) {
        if (!waiting_keys.contains(record.key)) {
            holds.push_back({.record = std::move(record)});
        }
    }
    return holds;
}

std::string format_held_call(const hold::HoldRecord& record) {
    const hold::HoldSummary& summary = record.summary;
    return format_first_line(
        kit::concat(summary.label == "Command" ? "" : summary.label + ' ',
                    kit::join(summary.call_lines | std::views::take(2), "\n")));
}

void write_pending_hold(json::JsonWriter& out, const PendingHold& pending) {
    const hold::HoldRecord& record = pending.record;
    out.write_key("id").write_string(hold::get_hold_id(record.key));
    out.write_key("time").write_string(
        format_utc_time(make_timestamp(std::chrono::nanoseconds(record.time))));
    out.write_key("state").write_string(pending.get_state());
    out.write_key("command").write_string(kit::join(record.summary.call_lines, "\n"));
    out.write_key("impact").write_string(hold::format_impact(record.summary));
    out.write_key("project").write_string(record.project);
    out.write_key("directory").write_string(record.directory);
    out.write_nonempty_member("client", record.client);
    out.write_nonempty_member("session", record.session);
    out.write_key("action").write_string(hold::format_approve_command(record));
}

} // namespace gatehouse::cli
