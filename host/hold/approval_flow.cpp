#include "hold/approval_flow.hpp"

#include "engine/log/log.hpp"
#include "hold/notification.hpp"
#include "hold/presence.hpp"
#include "hold/record.hpp"
#include "hold/terminal/approval_request.hpp"
#include "snapshot/capture/save.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <charconv>

namespace gatehouse::hold {
namespace {

using kit::concat;
using snapshot::CommitPolicy;
using snapshot::Snapshot;

constexpr std::size_t k_max_agent_message_length = engine::k_max_reply_text_bytes - 1500;
constexpr std::size_t k_max_command_length = 2000;
constexpr std::string_view k_changed_notice =
    "The target changed, or more is at stake, since the last answer.";
constexpr std::string_view k_declined_cause = "the user chose not to run it";

std::size_t get_terminal_width() {
    const std::string_view digits = kit::get_environment_variable("COLUMNS");
    std::size_t columns = 80;
    std::from_chars(digits.begin(), digits.end(), columns);
    return columns;
}

/// Resolves one held call.
class HoldResolver {
public:
    HoldResolver(const Event& event, engine::CheckResults results,
                 const support::Settings& settings, const Evaluator& evaluate, Reply& reply)
        : m_event(event), m_results(std::move(results)), m_settings(settings), m_evaluate(evaluate),
          m_reply(reply),
          m_deadline(kit::make_deadline(std::chrono::seconds(settings.timeout_seconds))),
          m_record{.key = make_hold_key(event),
                   .time = state::get_current_time().count(),
                   .project = kit::resolve_path(get_project_directory(event)),
                   .directory = std::string(event.directory),
                   .client = std::string(event.client),
                   .session = std::string(event.session)} {}

    void resolve_call() {
        // The user approves the call as displayed, including policy's `ask` findings, so it is not
        // rewritten.
        m_reply.rewrites.clear();
        const auto approval = take_approval(m_record.key);
        if (approval && is_covered_by(approval->scope)) {
            allow_call(approval->expects_undo, "approved");
            return;
        }
        prepare_prompt(approval ? k_changed_notice : "");
        if (m_event.phase != HookPhase::before_tool) {
            cancel_without_prompt("the client does not wait for an answer here");
        } else if (has_session_timeout(m_event.session)) {
            cancel_without_prompt("nobody answered an earlier hold of this session");
        } else if (m_settings.via != support::ApprovalChannel::automatic || !m_event.can_wait ||
                   !try_terminal_prompt()) {
            prompt_in_client_or_cancel();
        }
    }

    std::string get_snapshot_id() const {
        return m_record.snapshot_ids.empty() ? "" : m_record.snapshot_ids.back();
    }

private:
    std::vector<const engine::PluginFinding*> collect_findings() const {
        auto findings = m_results.filter_by_verdict(sdk::Verdict::hold);
        findings.append_range(m_results.filter_by_verdict(sdk::Verdict::ask));
        return findings;
    }

    void describe_call() {
        const auto findings = collect_findings();
        m_record.summary = make_hold_summary(m_event, findings, m_settings);
        m_record.agent_message = log::make_masked_excerpt(
            engine::format_findings(findings, m_settings, k_max_agent_message_length),
            k_max_agent_message_length);
        if (!m_settings.name.empty()) {
            m_record.agent_message.insert(0, engine::format_heading(m_settings) + "\n");
        }
        m_record.scope = read_scope(m_results, m_record.project);
    }

    void prepare_prompt(std::string_view notice) {
        describe_call();
        if (!notice.empty()) {
            m_record.summary.change_notice = notice;
            m_record.agent_message.insert(0, concat(notice, '\n'));
        }
    }

    bool is_covered_by(const ApprovalScope& displayed) const {
        return is_covered(read_scope(m_results, m_record.project, displayed), displayed);
    }

    kit::Result<Snapshot> save_snapshot(CommitPolicy commit_policy) {
        Snapshot header = make_snapshot_header(m_event, m_record.project);
        header.id = m_reserved_snapshot_id;
        header.origin = Snapshot::Origin::hold;
        auto snapshot =
            snapshot::save_stakes(std::move(header), collect_stakes(m_results), commit_policy);
        if (commit_policy == CommitPolicy::always && snapshot && !snapshot->empty()) {
            m_record.snapshot_ids = {snapshot->id};
        }
        return snapshot;
    }

    void record_undo_status(const kit::Result<Snapshot>& snapshot) {
        HoldSummary& summary = m_record.summary;
        summary.undo_text.clear();
        summary.unsaved_text = snapshot ? format_truncated_list(snapshot->unsaved) : "";
        if (!snapshot) {
            summary.undo_text =
                concat("none (", kit::escape_control_characters(snapshot.error().message), ")");
        } else if (!snapshot->empty()) {
            summary.undo_text = "gatehouse undo " + snapshot->id;
        } else if (is_irreversible() || !summary.unsaved_text.empty()) {
            summary.undo_text = "none";
        }
    }

    bool is_irreversible() const {
        return std::ranges::any_of(collect_findings(),
                                   [](const auto* held) { return held->finding.irreversible; });
    }

    /// Prompts in a tmux pane and in every `watch`. Returns false if neither is available.
    bool try_terminal_prompt() {
        if (kit::get_environment_variable("TMUX").empty() && !is_watch_running()) {
            return false;
        }
        while (true) {
            const auto preview = save_snapshot(CommitPolicy::copy_only);
            record_undo_status(preview);
            m_reserved_snapshot_id = preview && !preview->empty() ? preview->id : "";
            // The client may kill the hook while it waits.
            log_outcome("unanswered");
            const auto response = run_prompt_process();
            if (!response) {
                cancel_call("the prompt failed (" + response.error().message + ")", "failed");
            } else if (*response == ApprovalResponse::no_channel) {
                return false;
            } else if (*response == ApprovalResponse::timed_out) {
                cancel_call(k_timeout_cause, "timed out");
            } else if (*response == ApprovalResponse::closed) {
                cancel_call("its prompt was closed without an answer", "declined");
            } else if (*response != ApprovalResponse::proceed) {
                cancel_call(k_declined_cause, "declined");
            } else if (!resolve_proceed()) {
                continue;
            }
            return true;
        }
    }

    /// Measures again after Proceed. Returns false if the user must be prompted again.
    bool resolve_proceed() {
        Evaluation current = m_evaluate(m_event);
        m_results = std::move(current.results);
        const bool is_refused = current.reply.decision == Decision::deny;
        if (!is_refused && (m_results.get_strictest_verdict() < sdk::Verdict::ask ||
                            is_covered_by(m_record.scope))) {
            allow_call(!m_reserved_snapshot_id.empty(), "proceeded");
            return true;
        }
        log_outcome("outdated");
        if (is_refused) {
            log::write_entry(m_event, m_results);
            m_reply = std::move(current.reply);
            return true;
        }
        m_is_logged = false;
        prepare_prompt(k_changed_notice);
        // Another save after the deadline could exceed the client's timeout.
        if (std::chrono::steady_clock::now() >= m_deadline) {
            cancel_call(k_timeout_cause, "timed out");
            return true;
        }
        return false;
    }

    kit::Result<ApprovalResponse> run_prompt_process() {
        AskInput input{.request = {.record = m_record,
                                   .deadline = m_deadline.time_since_epoch().count(),
                                   .uses_color = kit::get_environment_variable("NO_COLOR").empty(),
                                   .stakes = collect_stakes(m_results)},
                       .notification = make_notification()};
        for (sdk::Stake& stake : input.request.stakes) {
            // These names are unmasked text, and the request is written to a file.
            if (stake.kind == sdk::Stake::Kind::stash ||
                stake.kind == sdk::Stake::Kind::unsavable) {
                stake.name.clear();
            }
            stake.remote = log::make_masked_excerpt(stake.remote, k_max_command_length);
        }
        const std::string input_bytes = kit::pack(input);
        const auto result = kit::run_process(
            {.arguments = {state::get_directories().get_tool_path(), "ask"}, .input = input_bytes},
            m_deadline + std::chrono::seconds(10));
        if (!result) {
            return std::unexpected(result.error());
        }
        if (result->status != 0 || result->output.empty()) {
            return kit::make_error(
                std::errc::io_error,
                result->error_output.empty()
                    ? concat("gatehouse-tool exited with status ", result->status)
                    : kit::escape_control_characters(kit::trim(result->error_output)));
        }
        const auto output = kit::unpack<AskOutput>(result->output);
        report_notification_failure(m_event, output.notification_failure, m_reply);
        return output.response;
    }

    void prompt_in_client_or_cancel() {
        if (m_settings.via == support::ApprovalChannel::refuse) {
            cancel_without_prompt("hold.via is \"refuse\"");
        } else if (!m_event.can_ask) {
            cancel_without_prompt("nobody could be asked");
        } else if (m_settings.via == support::ApprovalChannel::automatic && is_irreversible()) {
            cancel_without_prompt(
                "it cannot be undone and there is no tmux pane or gatehouse watch "
                "to ask in");
        } else {
            record_undo_status(save_snapshot(CommitPolicy::always));
            m_record.prompt_deadline =
                (state::get_current_time() + (m_deadline - std::chrono::steady_clock::now()))
                    .count();
            log_outcome("asked");
            std::ignore = save_hold_record(m_record);
            write_prompt_marker(m_event.call_id, m_record.key);
            m_reply.decision = Decision::ask;
            m_reply.reason = format_prompt_text(m_record.summary, get_terminal_width());
            notify_user();
        }
    }

    /// Saves the stakes of the latest measurement, and allows the call.
    void allow_call(bool expects_undo, std::string_view outcome) {
        const auto snapshot = save_snapshot(CommitPolicy::always);
        if (!snapshot && expects_undo) {
            describe_call();
            record_undo_status(snapshot);
            cancel_call("what it would destroy could not be saved (" + snapshot.error().message +
                            ")",
                        "failed");
            return;
        }
        record_undo_status(snapshot);
        const HoldSummary& summary = m_record.summary;
        m_reply.decision = Decision::allow;
        m_reply.reason =
            concat(engine::format_heading(m_settings), ": the user let this call through.");
        if (!summary.undo_text.empty()) {
            append_user_message(
                concat("Undo: ", summary.undo_text,
                       summary.unsaved_text.empty() ? "" : ". Not saved: ", summary.unsaved_text));
        }
        delete_record(m_record.key);
        log_outcome(outcome);
    }

    void cancel_without_prompt(std::string_view cause) {
        record_undo_status(
            save_snapshot(CommitPolicy::predict_only)); // `gatehouse approve` displays it.
        cancel_call(cause, "cancelled");
    }

    void cancel_call(std::string_view cause, std::string_view outcome) {
        log_outcome(outcome);
        if (outcome == "timed out") {
            record_session_timeout(m_event.session);
        }
        const bool is_approvable = save_hold_record(m_record).has_value();
        m_reply.decision = Decision::deny;
        m_reply.reason =
            format_cancellation(m_record, cause, is_approvable && cause != k_declined_cause);
        notify_user();
    }

    Notification make_notification() const {
        const auto& command = m_settings.notify_command;
        return make_hold_notification({command.begin(), command.end()}, m_record);
    }

    void notify_user() {
        report_notification_failure(m_event, send_notification(make_notification()), m_reply);
    }

    void append_user_message(std::string_view line) {
        m_reply.user_message +=
            concat(m_reply.user_message.empty() ? "" : "\n", "gatehouse: ", line);
    }

    void log_outcome(std::string_view answer) {
        m_record.outcome = answer;
        const auto& ids = m_record.snapshot_ids;
        const log::HoldOutcome outcome{.answer = answer,
                                       .hold_id = get_hold_id(m_record.key),
                                       .snapshot_id =
                                           ids.empty() ? std::string_view() : ids.back()};
        if (std::exchange(m_is_logged, true)) {
            log::write_entry(outcome);
        } else {
            log::write_entry(m_event, m_results, outcome);
        }
    }

    const Event& m_event;
    /// The latest measurement.
    engine::CheckResults m_results;
    const support::Settings& m_settings;
    const Evaluator& m_evaluate;
    Reply& m_reply;
    kit::Deadline m_deadline;
    HoldRecord m_record;
    /// The snapshot id that the prompt displayed, before the snapshot is committed.
    std::string m_reserved_snapshot_id;
    bool m_is_logged = false;
};

} // namespace

std::string resolve_hold(const Event& event, const engine::CheckResults& results,
                         const support::Settings& settings, const Evaluator& evaluate,
                         Reply& reply) {
    HoldResolver resolver(event, results, settings, evaluate, reply);
    resolver.resolve_call();
    return resolver.get_snapshot_id();
}

Snapshot make_snapshot_header(const Event& event, std::string_view project) {
    return {.project = std::string(project),
            .command =
                log::make_masked_excerpt(event.command.value_or(event.tool), k_max_command_length)};
}

} // namespace gatehouse::hold
