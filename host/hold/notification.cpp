#include "hold/notification.hpp"

#include "plan/reader/cache.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"
#include "support/state/session.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::hold {
namespace {

constexpr std::size_t k_max_payload_command_length = 2000;
constexpr std::size_t k_max_message_command_length = 120;
constexpr std::size_t k_max_payload_item_count = 20;

/// The members that every payload has.
struct PayloadHeader {
    std::string_view event;
    std::string_view message;
    std::string_view command;
    std::string_view project;
    std::string_view directory;
    std::string_view client;
    std::string_view session;
    std::span<const std::string> items;
};

json::JsonWriter start_payload(const PayloadHeader& header) {
    json::JsonWriter out;
    out.open_map().write_key("event").write_string(header.event);
    out.write_key("message").write_string(header.message);
    out.write_key("command").write_string(
        kit::truncate_text(header.command, k_max_payload_command_length));
    out.write_key("items").write_string_list(header.items |
                                             std::views::take(k_max_payload_item_count));
    out.write_key("project").write_string(header.project);
    out.write_key("directory").write_string(header.directory);
    out.write_nonempty_member("client", header.client);
    out.write_nonempty_member("session", header.session);
    return out;
}

} // namespace

std::vector<std::string> read_notify_command(const Event& event) {
    // The event's evaluation reports a plan that cannot be built.
    const auto plan = plan::load_or_build_plan(event.directory, plan::InputScope::config);
    if (!plan) {
        return {};
    }
    const auto& command = plan->get_index().settings.notify_command;
    return {command.begin(), command.end()};
}

Notification make_hold_notification(std::vector<std::string> command, const HoldRecord& record) {
    if (command.empty()) {
        return {};
    }
    const bool is_waiting = record.is_waiting();
    const std::string call = kit::join(record.summary.call_lines, "\n");
    const std::string impact = format_impact(record.summary);
    std::vector<std::string> items;
    for (const HoldSummary::FindingSummary& finding : record.summary.findings) {
        items.append_range(finding.items | std::views::take(k_max_payload_item_count));
    }
    const std::string message = kit::concat(
        is_waiting ? "Waiting for an answer: `" : "Cancelled: `",
        kit::truncate_text(kit::escape_control_characters(call), k_max_message_command_length),
        "`. ", impact);
    json::JsonWriter out = start_payload({.event = is_waiting ? "waiting" : "cancelled",
                                          .message = message,
                                          .command = call,
                                          .project = record.project,
                                          .directory = record.directory,
                                          .client = record.client,
                                          .session = record.session,
                                          .items = items});
    out.write_key("impact").write_string(impact);
    out.write_nonempty_member("outcome", is_waiting ? "" : record.outcome);
    out.write_key("hold").write_string(get_hold_id(record.key));
    out.write_key("action").write_string(format_approve_command(record));
    return {.command = std::move(command),
            .payload = out.close_container().take_json() + '\n',
            .is_awaited = kit::is_one_of(record.outcome, {"cancelled", "timed out"})};
}

Notification make_loss_notification(std::vector<std::string> command, const Event& event,
                                    const log::LossEntry& loss) {
    const auto mask_text = [](std::string_view text) {
        return log::make_masked_excerpt(text, k_max_payload_command_length);
    };
    const std::vector<std::string> items = sdk::abi::each(loss.items, mask_text);
    json::JsonWriter out = start_payload({.event = "lost",
                                          .message = mask_text(loss.summary),
                                          .command = loss.command,
                                          .project = loss.project,
                                          .directory = event.directory,
                                          .client = event.client,
                                          .session = event.session,
                                          .items = items});
    if (!loss.snapshot_id.empty()) {
        out.write_key("snapshot").write_string(loss.snapshot_id);
        out.write_key("action").write_string(kit::concat("gatehouse undo ", loss.snapshot_id));
    }
    return {.command = std::move(command),
            .payload = out.close_container().take_json() + '\n',
            .is_awaited = true};
}

std::string send_notification(const Notification& notification) {
    if (notification.command.empty()) {
        return "";
    }
    const std::string input = kit::pack(notification);
    const auto result = kit::run_process(
        {.arguments = {state::get_directories().get_tool_path(), "notify"}, .input = input},
        kit::make_deadline(k_notification_timeout + std::chrono::seconds(2)));
    return result ? std::string(kit::trim(result->output + result->error_output))
                  : result.error().message;
}

void report_notification_failure(const Event& event, std::string_view failure, Reply& reply) {
    if (!failure.empty() && event.can_notify_user &&
        state::Session(event.session).record_occurrence(kit::concat("notify ", failure))) {
        reply.user_message +=
            kit::concat(reply.user_message.empty() ? "" : "\n",
                        "gatehouse: hold.notify failed: ", kit::escape_control_characters(failure));
    }
}

} // namespace gatehouse::hold
