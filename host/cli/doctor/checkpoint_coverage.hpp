#pragma once

#include "cli/doctor/diagnostics.hpp"
#include "support/settings.hpp"

namespace gatehouse::cli {

/// Reports whether the project of `directory` has checkpoints, and what they do not cover.
std::vector<DiagnosticResult> check_checkpoint_coverage(const support::CheckpointOptions& options,
                                                        std::string_view directory);

} // namespace gatehouse::cli
