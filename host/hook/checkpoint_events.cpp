#include "hook/checkpoint_events.hpp"

#include "engine/log/log.hpp"
#include "hold/origins.hpp"
#include "hook/call_description.hpp"
#include "hook/loss_notices.hpp"
#include "hook/read_only.hpp"
#include "plan/reader/cache.hpp"
#include "snapshot/checkpoint/checkpoints.hpp"
#include "snapshot/checkpoint/history.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::hook {
namespace {

using snapshot::CheckpointResult;

constexpr std::size_t k_max_history_text_length = 2000;

/// Returns the session of `event` for the operations that do not look up its project.
snapshot::AgentSession make_agent_session(const Event& event) {
    return {.client = event.client,
            .id = event.session,
            .directory = event.project.starts_with('/') ? event.project : event.directory};
}

/// Returns the session of `event` in its project. An agent that was started in `/` or the home
/// directory, which take no checkpoints, may be working in a project below it.
snapshot::AgentSession resolve_agent_session(const Event& event) {
    snapshot::AgentSession session = make_agent_session(event);
    if (session.directory != event.directory &&
        snapshot::is_excluded_root(snapshot::find_project_root(session.directory))) {
        session.directory = event.directory;
    }
    return session;
}

snapshot::CheckpointSettings make_checkpoint_settings(const support::CheckpointOptions& options) {
    return {.exclude = {options.exclude.begin(), options.exclude.end()},
            .max_file_bytes = options.max_file_mebibytes * kit::k_mebibyte};
}

/// Runs the checkpoint operation of one event.
class CheckpointDispatcher {
public:
    CheckpointDispatcher(const Event& event, const engine::Evaluation* evaluation)
        : m_event(event), m_evaluation(evaluation), m_session(make_agent_session(event)) {}

    bool is_read_only() const {
        const bool is_tool_event =
            m_event.phase == HookPhase::before_tool || m_event.phase == HookPhase::after_tool;
        const plan::Plan* plan = find_plan();
        return is_tool_event && plan != nullptr &&
               is_read_only_call(m_evaluation->analyzed_event,
                                 (*plan)[plan->get_index().read_only_rules]);
    }

    CheckpointResult dispatch_event(const Reply& reply, std::string_view hold_snapshot_id) const {
        switch (m_event.phase) {
        case HookPhase::start: return handle_start();
        case HookPhase::user_prompt: return handle_prompt();
        case HookPhase::before_tool: return handle_call(reply, hold_snapshot_id);
        case HookPhase::after_tool:
        case HookPhase::tool_failed: return handle_result();
        case HookPhase::notification: return snapshot::end_call(m_session, m_event.call_id);
        case HookPhase::turn_end:
        case HookPhase::interrupt:
            return m_event.is_still_running ? compare_calls() : snapshot::end_turn(m_session);
        default: return {};
        }
    }

    CheckpointResult compare_calls() const { return snapshot::compare_open_calls(m_session); }

private:
    const plan::Plan* find_plan() const {
        return m_evaluation != nullptr && m_evaluation->plan ? &*m_evaluation->plan : nullptr;
    }

    /// Without a plan the user's exclusions are unknown, so nothing is saved. The evaluation has
    /// already reported that failure.
    const support::CheckpointOptions* find_enabled_options() const {
        const plan::Plan* plan = find_plan();
        return plan != nullptr && plan->get_index().settings.checkpoints.is_enabled
                   ? &plan->get_index().settings.checkpoints
                   : nullptr;
    }

    bool has_background_job() const {
        return m_evaluation != nullptr &&
               starts_background_job(m_evaluation->analyzed_event.script);
    }

    CheckpointResult handle_start() const {
        const support::CheckpointOptions* options = find_enabled_options();
        if (options == nullptr || !m_event.agent.empty()) {
            return compare_calls();
        }
        return snapshot::record_session_start(resolve_agent_session(m_event),
                                              make_checkpoint_settings(*options));
    }

    CheckpointResult handle_prompt() const {
        const auto plan = plan::load_or_build_plan(m_event.directory, plan::InputScope::config);
        if (!plan || !plan->get_index().settings.checkpoints.is_enabled) {
            return snapshot::end_turn(m_session);
        }
        return snapshot::record_prompt(
            resolve_agent_session(m_event),
            make_checkpoint_settings(plan->get_index().settings.checkpoints),
            log::make_masked_excerpt(m_event.prompt, k_max_history_text_length));
    }

    CheckpointResult handle_call(const Reply& reply, std::string_view hold_snapshot_id) const {
        const support::CheckpointOptions* options = find_enabled_options();
        const bool is_refused = reply.decision == Decision::deny ||
                                (reply.decision == Decision::ask && !m_event.can_ask);
        if (options == nullptr || is_refused || m_event.is_remote) {
            return compare_calls();
        }
        const std::string key = make_call_key(m_event, reply.rewrites);
        const std::string command =
            log::make_masked_excerpt(format_call_text(m_event), k_max_history_text_length);
        using Scope = snapshot::CallDescription::Scope;
        CheckpointResult result = snapshot::begin_call(
            resolve_agent_session(m_event), make_checkpoint_settings(*options),
            {.key = key,
             .command = command,
             .scope = is_file_tool_call(m_event) ? Scope::listed_files : Scope::opaque,
             .effects = list_known_effects(m_evaluation->analyzed_event),
             .hold_snapshot_id = hold_snapshot_id,
             .shred_targets = list_shredded_paths(m_evaluation->analyzed_event, true)});
        // If the user may still decline the call, its copies are deleted at the post event.
        if (reply.decision != Decision::ask) {
            result.problems.append_range(forget_files(list_exact_shred_targets()));
        }
        return result;
    }

    CheckpointResult handle_result() const {
        const std::vector<std::string> problems = forget_files(list_exact_shred_targets());
        CheckpointResult result = snapshot::end_call(
            m_session, make_call_key(m_event), m_event.is_still_running || has_background_job());
        result.problems.append_range(problems);
        // A glob no longer matches these.
        result.problems.append_range(forget_files(result.shredded_paths));
        return result;
    }

    std::vector<std::string> list_exact_shred_targets() const {
        return m_evaluation == nullptr ? std::vector<std::string>()
                                       : list_shredded_paths(m_evaluation->analyzed_event, false);
    }

    /// Deletes the checkpoints' copies of `paths`. Returns the problems.
    std::vector<std::string> forget_files(const std::vector<std::string>& paths) const {
        if (paths.empty()) {
            return {};
        }
        const auto deleted =
            snapshot::forget_paths(
                snapshot::find_project_root(resolve_agent_session(m_event).directory), paths)
                .and_then(
                    [] { return snapshot::SnapshotStore::open(state::get_directories().state); })
                .and_then([](snapshot::SnapshotStore&& store) { return store.prune_snapshots(); });
        if (deleted) {
            return {};
        }
        return {"cannot delete the saved copies of shredded files: " + deleted.error().message};
    }

    const Event& m_event;
    const engine::Evaluation* m_evaluation;
    snapshot::AgentSession m_session;
};

} // namespace

void update_checkpoints(const Event& event, const engine::Evaluation* evaluation,
                        std::string_view hold_snapshot_id, Reply& reply) {
    if (event.phase == HookPhase::other || event.phase == HookPhase::settings_changed) {
        return;
    }
    const auto report_failure = [&](std::string_view cause) {
        report_checkpoint_result(event, {.problems = {kit::concat("a checkpoint failed: ", cause)}},
                                 reply);
    };
    try {
        const CheckpointDispatcher dispatcher(event, evaluation);
        const bool is_read_only = dispatcher.is_read_only();
        if (!is_read_only || event.phase != HookPhase::before_tool) {
            deliver_deferred_notices(event, reply);
        }
        report_checkpoint_result(event,
                                 is_read_only ? dispatcher.compare_calls()
                                              : dispatcher.dispatch_event(reply, hold_snapshot_id),
                                 reply);
    } catch (const plan::CorruptPlanError&) {
        // The next event uses the new plan.
        std::ignore = plan::rebuild_plan(event.directory);
        report_failure("the plan was damaged");
    } catch (const std::exception& error) {
        report_failure(error.what());
    }
}

kit::Result<std::vector<gh_origin>> read_path_origins(const Event& event,
                                                      std::span<const std::string> paths) {
    return hold::read_raw_origins(resolve_agent_session(event), paths);
}

} // namespace gatehouse::hook
