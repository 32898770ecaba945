#pragma once

#include "event/event.hpp"

namespace gatehouse::clients {

/// Returns the words of a command that prints what the Read or Grep call of `event` returns, with
/// its paths after `--`. Empty for any other tool.
std::vector<std::string> translate_read_tool(const Event& event);

} // namespace gatehouse::clients
