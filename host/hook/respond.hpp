#pragma once

namespace gatehouse::hook {

/// Reads one event from standard input, and writes the reply, if any, to standard output.
void handle_hook_event();

/// As `handle_hook_event`, if standard input contains a hook event. Otherwise returns false and
/// writes nothing.
bool try_handle_hook_event();

} // namespace gatehouse::hook
