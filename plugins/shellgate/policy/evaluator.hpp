// Evaluates the policy for every simple command of a script, including those run through ssh.
#pragma once

#include "policy/match_collector.hpp"

namespace gatehouse::shellgate::policy {

struct CommandDecision {
    std::string_view text;
    /// The index in the top-level script of this command, or of the ssh command that runs it.
    sdk::Index command_index;
    PolicyDecision result;
};

/// Returns one decision for each command of `script`. The result is never empty.
std::vector<CommandDecision> evaluate_policy(const sdk::Call& call, const Policy& policy,
                                             const sdk::Script& script);

} // namespace gatehouse::shellgate::policy
