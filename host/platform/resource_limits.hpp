// Lets the hook reply under the resource limits `ulimit -f` and `ulimit -v`.
#pragma once

#include <string>

namespace gatehouse::platform {

/// The exit status that clients treat as a refusal, with standard error as the reason.
inline constexpr int k_refusal_status = 2;

/// Makes a write past RLIMIT_FSIZE fail with EFBIG, and an unrecoverable allocation failure exit
/// with `k_refusal_status`. Children inherit the ignored SIGXFSZ: git then
/// removes its lock files after a failed write, which it cannot do when the signal kills it.
void handle_resource_limits();

/// Whether the memory limit is low enough to explain a failure.
bool has_low_memory_limit();

/// Returns an error message suffix that names a low memory limit, or an empty string if there is
/// none.
std::string format_memory_limit();

} // namespace gatehouse::platform
