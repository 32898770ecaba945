// Rewrites a script as separate calls that keep each step's directory and environment.
#pragma once

#include <gatehouse/kit/error.hpp>
#include <gatehouse/sdk/script.hpp>

#include <string>

namespace gatehouse::chaining {

/// A longer step is truncated in the reply.
inline constexpr std::size_t k_max_step_length = 300;

enum class CallCondition : std::uint8_t {
    none,
    previous_succeeded,
    previous_failed,
    /// As the two above, where the previous call may have been skipped.
    last_run_succeeded,
    last_run_failed,
    previous_in_background
};

struct SplitCall {
    std::string command;
    std::uint32_t step_index = 0;
    /// The setup steps that `command` repeats.
    std::vector<std::uint32_t> setup_step_indices{};
    CallCondition condition = CallCondition::none;
    /// The 1-based number of the call that opens the enclosing conditional group, or 0.
    std::size_t group_call_number = 0;
    /// Whether `set -e` is in effect, so that a failure of this call ends the chain.
    bool has_errexit = false;
};

/// Returns one call for each step of `script` with Role::works, or the reason why the calls might
/// not be equivalent to the steps.
kit::Result<std::vector<SplitCall>> split_script(const sdk::Script& script);

} // namespace gatehouse::chaining
