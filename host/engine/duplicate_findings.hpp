#pragma once

#include "engine/check_results.hpp"

namespace gatehouse::engine {

/// A plugin may run once for the managed layer, once for all layers and once for each other
/// repository. Removes each finding of `results` that repeats one from another of these sources.
/// The first `prior_count` findings count as one source.
void remove_duplicate_findings(CheckResults& results, std::size_t prior_count);

} // namespace gatehouse::engine
