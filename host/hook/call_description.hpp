// What the checkpoints need to know about a tool call.
#pragma once

#include "engine/analyzed_event.hpp"
#include "snapshot/checkpoint/checkpoints.hpp"

namespace gatehouse::hook {

/// Returns a key that the pre and post events of a call share. A post event has the input as the
/// `rewrites` of its pre event left it.
std::string make_call_key(const Event& event, std::span<const InputRewrite> rewrites = {});

/// Returns true if the call changes only the files in `event.writes`.
bool is_file_tool_call(const Event& event);

/// Returns the command of a shell call, or else the tool's name and the files that it writes.
std::string format_call_text(const Event& event);

std::vector<snapshot::KnownEffect> list_known_effects(const AnalyzedEvent& call);

/// Returns the files that `call` shreds. `includes_possible` adds those that it may not reach.
std::vector<std::string> list_shredded_paths(const AnalyzedEvent& call, bool includes_possible);

/// Returns true if `script` starts a job with `&` and does not wait for it.
bool starts_background_job(const sdk::Script& script);

} // namespace gatehouse::hook
