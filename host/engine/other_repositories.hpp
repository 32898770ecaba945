// Applies the restrictions of the repositories, other than its own, in which a call works.
#pragma once

#include "engine/analyzed_event.hpp"
#include "engine/check_results.hpp"

namespace gatehouse::engine {

/// Adds to `results` what each such repository's config finds in the commands and files that are
/// in that repository. Its allows and rewrites do not apply.
void check_other_repositories(const AnalyzedEvent& analyzed_event, CheckResults& results);

} // namespace gatehouse::engine
