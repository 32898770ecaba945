// Keeps the secrets that checks found in a tool's output from the model, as far as the client
// allows.
#pragma once

#include "engine/evaluation.hpp"

namespace gatehouse::hook {

/// Applies the redactions of `evaluation` to `reply`: replaces the output, or blocks the prompt
/// that carries it, or else tells the user what was exposed. Logs the name of each secret.
void apply_redactions(const Event& event, const engine::Evaluation& evaluation,
                      const PayloadSource& source, Reply& reply);

} // namespace gatehouse::hook
