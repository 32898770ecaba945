#pragma once

#include <gatehouse/kit/files.hpp>

#include <span>

namespace gatehouse::hook {

inline constexpr std::size_t k_max_event_bytes = 64 * kit::k_mebibyte;

/// Reads up to `k_max_event_bytes` + 1 bytes of standard input. The buffer is never freed.
std::string_view read_event();

/// Returns a NUL-terminated copy of the event for in-place parsing. The original stays intact, so
/// that the hook can be restarted with it.
std::span<char> copy_event();

/// Returns whether read_event() truncated the input because of insufficient memory.
bool is_event_truncated();

} // namespace gatehouse::hook
