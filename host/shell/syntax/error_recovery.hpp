#pragma once

#include "shell/syntax/budget.hpp"

#include <functional>

namespace gatehouse::shell {

using RecoveredCommandHandler = std::function<void(std::span<const std::string> words)>;

/// Splits `text`, which failed to parse, into probable commands and passes each to `handler`.
/// Ignores unterminated quotes, and keywords and assignments before a command.
void recover_commands(std::string_view text, WorkBudget& budget,
                      const RecoveredCommandHandler& handler);

} // namespace gatehouse::shell
