#include "hook/respond.hpp"

#include "clients/environment.hpp"
#include "clients/registration_check.hpp"
#include "clients/registry.hpp"
#include "engine/evaluation.hpp"
#include "engine/log/log.hpp"
#include "engine/reply_format.hpp"
#include "hold/approval_flow.hpp"
#include "hold/passing_holds.hpp"
#include "hold/presence.hpp"
#include "hook/checkpoint_events.hpp"
#include "hook/input.hpp"
#include "hook/loss_notices.hpp"
#include "hook/output_redaction.hpp"
#include "plan/reader/cache.hpp"
#include "platform/fault_handler.hpp"
#include "platform/resource_limits.hpp"
#include "support/json/reader.hpp"
#include "support/state/directories.hpp"
#include "support/state/session.hpp"

#include <gatehouse/kit/text.hpp>

#include <poll.h>
#include <unistd.h>

namespace gatehouse::hook {
namespace {

void drop_repeated_reminders(engine::CheckResults& results, const state::Session& session) {
    std::erase_if(results.findings, [&](const engine::PluginFinding& plugin_finding) {
        const sdk::Finding& finding = plugin_finding.finding;
        return finding.verdict == sdk::Verdict::remind && finding.once &&
               !session.record_occurrence(
                   kit::concat("reminder ", plugin_finding.plugin, ' ', finding.rule),
                   std::chrono::seconds(finding.cooldown));
    });
}

void add_warnings(Reply& reply, const Event& event, const clients::Client& client,
                  const engine::Evaluation& evaluation) {
    const state::Session session(event.session);
    const auto add_warning_once = [&](std::string_view warning) {
        if (!warning.empty() && session.record_occurrence(kit::concat("warning ", warning))) {
            reply.user_message += kit::concat(reply.user_message.empty() ? "" : "\n", warning);
        }
    };
    add_warning_once(evaluation.plan ? evaluation.plan->get_index().warnings : "");
    if (event.phase == HookPhase::start && event.agent.empty()) {
        add_warning_once(
            clients::find_outdated_registration(client, get_project_directory(event)).value_or(""));
    }
    for (const std::string& failure : evaluation.results.failures) {
        add_warning_once("gatehouse: " + kit::escape_control_characters(failure));
    }
    reply.user_message = kit::truncate_text(reply.user_message, engine::k_max_reply_text_bytes);
}

/// For a client with no permission prompt: the user can still approve an `ask` finding as a hold.
void convert_asks_to_holds(engine::CheckResults& results) {
    for (engine::PluginFinding& plugin_finding : results.findings) {
        if (plugin_finding.finding.verdict == sdk::Verdict::ask) {
            plugin_finding.finding.verdict = sdk::Verdict::hold;
        }
    }
}

hold::Evaluator make_evaluator(const clients::Adapter& adapter) {
    return [&adapter](const Event& event) {
        // A restart would lose the open prompt or the answer that this evaluation follows.
        platform::disable_restart();
        kit::Arena arena;
        engine::Evaluation evaluation =
            engine::evaluate_event(event, classify_event(event).value(), arena, read_path_origins);
        if (!adapter.supports_ask(event)) {
            convert_asks_to_holds(evaluation.results);
        }
        Reply reply = engine::make_reply(evaluation.results, evaluation.get_settings());
        return hold::Evaluation{std::move(evaluation.results), std::move(reply)};
    };
}

/// Evaluates `event`, whose call will not run, without a prompt, an approval, a reminder or a log
/// entry.
Reply review_event(const Event& event, sdk::Event kind, kit::Arena& arena) {
    engine::Evaluation evaluation = engine::evaluate_event(event, kind, arena);
    for (engine::PluginFinding& plugin_finding : evaluation.results.findings) {
        if (plugin_finding.finding.verdict == sdk::Verdict::hold) {
            plugin_finding.finding.verdict = sdk::Verdict::ask;
        }
    }
    return engine::make_reply(evaluation.results, evaluation.get_settings());
}

Reply process_event(const Event& event, const clients::Client& client, const PayloadSource& source,
                    kit::Arena& arena) {
    const clients::Adapter& adapter = *client.adapter;
    if (event.phase == HookPhase::prompt_open) {
        return hold::watch_prompt(event, make_evaluator(adapter));
    }
    if (event.phase == HookPhase::after_tool || event.phase == HookPhase::tool_failed) {
        hold::record_call_completion(event);
    }
    if (event.phase == HookPhase::user_prompt) {
        hold::clear_session_timeout(event.session);
    }
    const auto kind = classify_event(event);
    if (event.is_review_only) {
        return kind ? review_event(event, *kind, arena) : Reply{};
    }
    if (!kind) {
        Reply reply;
        update_checkpoints(event, nullptr, {}, reply);
        return reply;
    }
    const state::Session session(event.session);
    if (event.phase == HookPhase::start) {
        session.record_start();
    }
    engine::Evaluation evaluation = engine::evaluate_event(event, *kind, arena, read_path_origins);
    engine::CheckResults& results = evaluation.results;
    drop_repeated_reminders(results, session);
    if (!adapter.supports_ask(event)) {
        convert_asks_to_holds(results);
    }
    Reply reply = engine::make_reply(results, evaluation.get_settings());
    std::string hold_snapshot_id;
    if (reply.decision != Decision::deny &&
        !results.filter_by_verdict(sdk::Verdict::hold).empty()) {
        auto passed_snapshot_id = hold::save_and_pass_call(event, results, reply);
        report_recoverable_losses(event, results, passed_snapshot_id.value_or(""), reply);
        hold_snapshot_id = passed_snapshot_id
                               ? std::move(*passed_snapshot_id)
                               : hold::resolve_hold(event, results, evaluation.get_settings(),
                                                    make_evaluator(adapter), reply);
    } else {
        log::write_entry(event, results);
    }
    apply_redactions(event, evaluation, source, reply);
    // A blocked prompt does not start a turn, and no notice would reach the agent with it.
    if (*kind != sdk::Event::attachment || reply.decision != Decision::deny) {
        // The command of a failed call may not have had its predicted effects.
        update_checkpoints(event, *kind == sdk::Event::after_failure ? nullptr : &evaluation,
                           hold_snapshot_id, reply);
    }
    add_warnings(reply, event, client, evaluation);
    if (!event.can_notify_user) {
        send_notice(event, Recipient::user, std::exchange(reply.user_message, ""), reply);
    }
    return reply;
}

std::string format_refusal(std::string_view payload_prefix, std::string_view cause) {
    return clients::format_unparsed_event_refusal(
        payload_prefix, kit::concat(cause, platform::format_memory_limit()));
}

/// `payload_prefix` is the start of `text`, from which a refusal determines the client.
std::string process_payload(std::string_view text, std::string_view payload_prefix) try {
    if (text.size() > k_max_event_bytes) {
        return format_refusal(payload_prefix,
                              kit::concat("the event is over the limit of ",
                                          k_max_event_bytes / kit::k_mebibyte, " MiB"));
    }
    if (is_event_truncated()) {
        throw std::bad_alloc();
    }
    platform::enable_restart(text);
    kit::Arena arena;
    const std::span<char> copy = copy_event();
    const auto payload = json::parse_json_in_place(copy, arena);
    if (!payload) {
        return payload.error().code == std::errc::value_too_large
                   ? format_refusal(payload_prefix, payload.error().message)
                   : "";
    }
    const clients::Client& client = clients::detect_client({*payload});
    clients::discard_file_variables(client, *payload);
    if (clients::has_off_variable()) {
        if (clients::is_hook_disabled()) {
            return "";
        }
        plan::restrict_to_managed_layer();
    }
    const clients::Adapter& adapter = *client.adapter;
    Event event = adapter.parse_event(*payload, arena);
    event.directory = arena.copy_string(state::make_absolute_path(event.directory));
    return adapter.format_reply(
        event, process_event(event, client, {text, std::string_view(copy)}, arena));
} catch (const std::bad_alloc&) {
    return format_refusal(payload_prefix, "there is not enough memory");
} catch (const std::exception& error) {
    return format_refusal(payload_prefix, error.what());
}

void write_hook_reply(std::string_view text) {
    constexpr std::size_t k_payload_prefix_size = 2000;
    const std::string_view payload_prefix = text.substr(0, k_payload_prefix_size);
    std::ignore = kit::write_all_bytes(STDOUT_FILENO, process_payload(text, payload_prefix));
}

} // namespace

void handle_hook_event() {
    const std::string_view text = read_event();
    if (text.size() <= k_max_event_bytes && !is_event_truncated()) {
        platform::reap_event_writer();
    }
    write_hook_reply(text);
}

bool try_handle_hook_event() {
    constexpr int k_timeout_milliseconds = 2000;
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    if (isatty(STDIN_FILENO) == 1 || poll(&input, 1, k_timeout_milliseconds) != 1) {
        return false;
    }
    const std::string_view text = read_event();
    if (!clients::is_hook_event(text)) {
        return false;
    }
    write_hook_reply(text);
    return true;
}

} // namespace gatehouse::hook
