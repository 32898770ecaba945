// Tells the user, the agent and the log about lost work.
#pragma once

#include "engine/check_results.hpp"
#include "event/event.hpp"
#include "snapshot/checkpoint/checkpoints.hpp"

namespace gatehouse::hook {

enum class Recipient : std::uint8_t { user, agent };

/// Adds `notice` to `reply`, or defers it if the client would not deliver it at `event`.
void send_notice(const Event& event, Recipient recipient, std::string_view notice, Reply& reply);

/// Saves `notice` for a later event of the session.
void defer_notice(const Event& event, Recipient recipient, std::string_view notice);

/// Logs the losses of `result`, and adds their notices and each new problem to `reply`. A notice
/// that the client would not deliver at `event` is deferred.
void report_checkpoint_result(const Event& event, const snapshot::CheckpointResult& result,
                              Reply& reply);

/// Reports the work that `hold.recoverable` lets the call of `event` destroy, which the snapshot
/// `snapshot_id` has. Does nothing if there is no such work, or if `snapshot_id` is empty.
void report_recoverable_losses(const Event& event, const engine::CheckResults& results,
                               std::string_view snapshot_id, Reply& reply);

/// Adds the session's deferred notices to `reply`, if the client delivers them at `event`.
void deliver_deferred_notices(const Event& event, Reply& reply);

} // namespace gatehouse::hook
