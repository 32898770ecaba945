// Events for the commands that evaluate a call which no client sent.
#pragma once

#include "event/event.hpp"

namespace gatehouse::cli {

/// Returns a Bash call of `command` in the working directory. It points into `command` and `arena`.
Event make_shell_event(std::string_view command, kit::Arena& arena);
/// Returns a Write call that replaces `file` with `content`. It points into `content` and `arena`.
Event make_write_event(std::string_view file, std::string_view content, kit::Arena& arena);

} // namespace gatehouse::cli
