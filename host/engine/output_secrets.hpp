// Finds the secrets in a tool's output, including those that the client delivers in parts.
#pragma once

#include "engine/secret_search.hpp"

namespace gatehouse::engine {

/// Returns the secrets in the output of `analyzed_event`, sorted and disjoint. A crash or timeout
/// restarts the hook, and is then returned as an error. Throws `plan::CorruptPlanError`.
kit::Result<std::vector<sdk::Secret>> search_event_output(const AnalyzedEvent& analyzed_event,
                                                          SecretSearch& search);

} // namespace gatehouse::engine
