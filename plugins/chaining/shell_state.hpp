// How a step reads or changes the state of the shell that runs it.
#pragma once

#include <gatehouse/sdk/script.hpp>

namespace gatehouse::chaining {

struct StepView {
    std::string_view source;
    std::span<const sdk::Command* const> commands;
};

/// Whether `source` reads a value that differs in another call, such as `$?` or `$RANDOM`.
bool has_volatile_parameter(std::string_view source);
/// Returns whether repeating the setup `step` has the same result and no additional side effect.
bool is_repeatable(const StepView& step);
/// Returns whether `step` depends on the shell process of the preceding steps, as `wait` does.
bool is_bound_to_shell(const StepView& step);
/// Returns whether `step` may change the directory, variables or options, or exit the shell.
bool may_change_shell(const StepView& step);
/// Returns whether `step` may assign a variable without a command, as a `for` loop does.
bool may_assign_implicitly(const StepView& step);
/// Returns the value that the arguments of `set` or of a shell give to errexit, if any.
std::optional<bool> find_errexit_setting(std::span<const sdk::Word> arguments);

} // namespace gatehouse::chaining
