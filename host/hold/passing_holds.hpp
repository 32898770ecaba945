// Lets a call through whose holds need a snapshot but no answer.
#pragma once

#include "engine/check_results.hpp"

namespace gatehouse::hold {

/// If every hold in `results` has `pass_if_saved`, saves their stakes, logs the findings, and
/// returns the snapshot's id, which is empty if there was nothing to save. Returns nullopt if the
/// user must decide: a hold remains, or a stake that no exception covers could not be saved.
std::optional<std::string> save_and_pass_call(const Event& event,
                                              const engine::CheckResults& results, Reply& reply);

} // namespace gatehouse::hold
