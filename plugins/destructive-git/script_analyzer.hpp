#pragma once

#include "settings.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::git {

/// Analyzes the git commands of `call` in order, including those in aliases and nested shells, and
/// reports a hold for each command that would lose work.
void evaluate_git_commands(sdk::Call& call, const GitSettings& settings);

} // namespace gatehouse::git
