// The client's own prompt: its deadline, changes made while it is open, and its answer.
#include "engine/log/log.hpp"
#include "hold/approval_flow.hpp"
#include "hold/command_monitor.hpp"
#include "hold/notification.hpp"
#include "hold/presence.hpp"
#include "hold/record.hpp"
#include "platform/system.hpp"
#include "snapshot/capture/save.hpp"
#include "support/state/store.hpp"

#include <unistd.h>

#include <csignal>

namespace gatehouse::hold {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using SnapshotStatus = snapshot::Snapshot::SnapshotStatus;

constexpr nanoseconds k_poll_interval = 250ms;
constexpr nanoseconds k_min_measurement_interval = 1s;
/// The wait after a measurement is this multiple of its duration, which limits the CPU load.
constexpr int k_idle_ratio = 10;
constexpr std::string_view k_outdated_reason =
    "gatehouse closed the prompt, since the target of this call changed or more is at stake than "
    "the prompt showed. It did not run. Send it again unchanged, so that the user is asked about "
    "its current impact.";

void record_outcome(const HoldRecord& record, std::string_view outcome, SnapshotStatus status) {
    const auto& ids = record.snapshot_ids;
    log::write_entry({.answer = outcome,
                      .hold_id = get_hold_id(record.key),
                      .snapshot_id = ids.empty() ? std::string_view() : ids.back()});
    for (const std::string& id : ids) {
        snapshot::set_snapshot_status(id, status);
    }
}

void record_run(const HoldRecord& record) {
    record_outcome(record, "proceeded", SnapshotStatus::open);
    delete_record(record.key);
}

/// The client sends SIGTERM on a No, and also on an interrupt after a Yes. It leaves the hook
/// running after a Yes, and then ignores its reply.
class PromptWatcher {
public:
    PromptWatcher(const Event& event, const Evaluator& evaluate, HoldRecord record)
        : m_event(event), m_evaluate(evaluate), m_record(std::move(record)),
          m_monitor(m_client_pid, event.command.value_or("")),
          m_saved_version(m_record.scope.content_version) {
        m_event.phase = HookPhase::before_tool;
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGTERM);
        sigprocmask(SIG_BLOCK, &signals, nullptr);
    }

    Reply watch_until(nanoseconds deadline) {
        if (!save_hold_record(m_record)) {
            return {};
        }
        while (true) {
            const bool is_terminated = wait_for_termination(k_poll_interval);
            if (!is_record_current()) {
                return is_terminated || getppid() != m_client_pid ? Reply{} : apply_approval();
            }
            if (m_monitor.is_command_running()) {
                record_run(m_record);
                return {};
            }
            if (is_terminated) {
                record_end("declined");
                return {};
            }
            if (getppid() != m_client_pid) {
                return {};
            }
            if (state::get_current_time() >= deadline) {
                record_end("timed out");
                return make_denial(format_cancellation(m_record, k_timeout_cause, true));
            }
            if (state::get_current_time() >= m_next_measurement && !track_changes()) {
                return make_denial(std::string(k_outdated_reason));
            }
        }
    }

private:
    static Reply make_denial(std::string reason) {
        return {.decision = Decision::deny, .reason = std::move(reason)};
    }

    bool wait_for_termination(nanoseconds timeout) {
        m_is_terminated = m_is_terminated || platform::wait_for_signal(SIGTERM, timeout);
        return m_is_terminated;
    }

    /// Returns false once the call has finished or has been held again.
    bool is_record_current() const {
        const auto current = find_record(m_record.key);
        return current && current->time == m_record.time;
    }

    ApprovalScope read_current_scope(const engine::CheckResults& results) const {
        return read_scope(results, m_record.project, m_record.scope);
    }

    /// Answers the prompt if `gatehouse approve` has run for it, and its impact has not grown.
    Reply apply_approval() {
        const auto approval = take_approval(m_record.key);
        if (!approval) {
            return {};
        }
        const Evaluation evaluation = m_evaluate(m_event);
        const ApprovalScope current = read_current_scope(evaluation.results);
        const bool needs_save =
            current.content_version != m_saved_version && !current.local_stakes.empty();
        if (evaluation.reply.decision == Decision::deny || !is_covered(current, approval->scope) ||
            (needs_save && !save_edits(evaluation.results, current) && approval->expects_undo)) {
            record_outcome(m_record, "outdated", SnapshotStatus::declined);
            return make_denial(std::string(k_outdated_reason));
        }
        record_run(m_record);
        return {.decision = Decision::allow};
    }

    /// Records `outcome`, unless the stakes show that the call ran.
    void record_end(std::string_view outcome) {
        if (!m_record.scope.local_stakes.empty() &&
            has_lost_stakes(read_current_scope(m_evaluate(m_event).results), m_record.scope)) {
            record_run(m_record);
            return;
        }
        record_cancellation(outcome);
        if (outcome == "timed out") {
            record_session_timeout(m_event.session);
        }
        // The client displays nothing of this hook's reply but its decision.
        std::ignore =
            send_notification(make_hold_notification(read_notify_command(m_event), m_record));
    }

    void record_cancellation(std::string_view outcome) {
        record_outcome(m_record, outcome, SnapshotStatus::declined);
        m_record.outcome = outcome;
        if (is_record_current()) {
            std::ignore = save_hold_record(m_record);
        }
    }

    /// Measures again and saves new edits. Returns false if the prompt no longer covers the call.
    bool track_changes() {
        const nanoseconds start = state::get_current_time();
        const engine::CheckResults results = m_evaluate(m_event).results;
        const ApprovalScope current = read_current_scope(results);
        const nanoseconds end = state::get_current_time();
        m_next_measurement =
            end + std::max(k_min_measurement_interval, (end - start) * k_idle_ratio);
        // After a Yes, the changes are the command's own. The next poll records that.
        if (wait_for_termination(0s) || !is_record_current() || m_monitor.is_command_running()) {
            return true;
        }
        if (results.get_strictest_verdict() >= sdk::Verdict::ask &&
            !is_covered(current, m_record.scope)) {
            // With stakes gone the call may have run, so its outcome is left unknown.
            if (!has_lost_stakes(current, m_record.scope)) {
                record_cancellation("outdated");
            }
            return false;
        }
        if (current.content_version != m_saved_version && end >= m_next_save &&
            !current.local_stakes.empty()) {
            save_edits(results, current);
        }
        return true;
    }

    /// Adds a snapshot and replaces none, since an undetected Yes may have changed the files.
    /// Returns false if nothing was saved.
    bool save_edits(const engine::CheckResults& results, const ApprovalScope& current) {
        const auto snapshot =
            snapshot::save_stakes(make_snapshot_header(m_event, m_record.project),
                                  collect_stakes(results), snapshot::CommitPolicy::always);
        // The exponential backoff bounds the snapshot count if a file is written continuously.
        m_next_save = state::get_current_time() + m_save_interval;
        m_save_interval *= 2;
        if (!snapshot || snapshot->empty()) {
            return false;
        }
        m_saved_version = current.content_version;
        m_record.snapshot_ids.push_back(snapshot->id);
        if (is_record_current()) {
            std::ignore = save_hold_record(m_record);
        }
        return true;
    }

    Event m_event;
    const Evaluator& m_evaluate;
    HoldRecord m_record;
    pid_t m_client_pid = getppid();
    CommandMonitor m_monitor;
    bool m_is_terminated = false;
    std::uint64_t m_saved_version;
    nanoseconds m_next_measurement = state::get_current_time() + k_min_measurement_interval;
    nanoseconds m_next_save{};
    nanoseconds m_save_interval = k_poll_interval;
};

} // namespace

Reply watch_prompt(const Event& event, const Evaluator& evaluate) {
    // A subagent's prompt is not shown until this hook ends.
    auto record = event.agent.empty() ? find_record(make_hold_key(event)) : std::nullopt;
    const nanoseconds deadline(record ? std::exchange(record->prompt_deadline, 0) : 0);
    // The client has 5 s after `deadline` to open its prompt. A later prompt belongs to another
    // call.
    if (!record || state::get_current_time() > deadline + 5s) {
        return {};
    }
    return PromptWatcher(event, evaluate, std::move(*record)).watch_until(deadline);
}

void record_call_completion(const Event& event) {
    if (const auto key = take_prompt_marker(event.call_id)) {
        record_run(find_record(*key).value_or(HoldRecord{.key = *key}));
    }
}

} // namespace gatehouse::hold
