// Maps hook events to checkpoint operations.
#pragma once

#include "engine/evaluation.hpp"

namespace gatehouse::hook {

/// Takes the checkpoint, or opens, compares or closes the calls, that `event` requires, and adds
/// the resulting notices to `reply`. Never changes the decision of `reply`, and never throws.
/// `evaluation` is null if no check runs for `event`. `hold_snapshot_id` may be empty.
void update_checkpoints(const Event& event, const engine::Evaluation* evaluation,
                        std::string_view hold_snapshot_id, Reply& reply);

/// The hook's `OriginReader`.
kit::Result<std::vector<gh_origin>> read_path_origins(const Event& event,
                                                      std::span<const std::string> paths);

} // namespace gatehouse::hook
