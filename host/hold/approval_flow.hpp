// Resolves a hold: saves its stakes and obtains the user's decision.
#pragma once

#include "engine/check_results.hpp"
#include "snapshot/store/snapshot.hpp"
#include "support/settings.hpp"

#include <functional>

namespace gatehouse::hold {

struct Evaluation {
    engine::CheckResults results;
    /// The reply as it would be without the holds.
    Reply reply;
};

/// Runs the checks on an event again, against the current state of the disk.
using Evaluator = std::function<Evaluation(const Event&)>;

/// Saves the stakes of `results`, decides whether the call may run, and logs the findings.
/// `results` must have a hold and no refusal. On entry, `reply` is the reply without the holds.
/// Returns the id of the snapshot that was committed for the call, or an empty string.
std::string resolve_hold(const Event& event, const engine::CheckResults& results,
                         const support::Settings& settings, const Evaluator& evaluate,
                         Reply& reply);

/// Runs while the client's prompt is open. For a held call, saves edits to its stakes, and denies
/// the call at the deadline or once the prompt no longer covers its impact.
Reply watch_prompt(const Event& event, const Evaluator& evaluate);

/// Runs after a call. If the client prompted for `event`, records that the user approved it.
void record_call_completion(const Event& event);

/// Returns a snapshot without contents that describes the held call of `event`.
snapshot::Snapshot make_snapshot_header(const Event& event, std::string_view project);

} // namespace gatehouse::hold
