#pragma once

#include <chrono>

namespace gatehouse::platform {

/// Returns a time since the Unix epoch that the change time of no later change is below.
std::chrono::nanoseconds get_file_clock_time();

} // namespace gatehouse::platform
