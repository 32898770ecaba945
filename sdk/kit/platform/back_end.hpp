// What the back ends have in common.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <chrono>

namespace gatehouse::kit {

/// Converts the return value of a system call that returns 0 on success and sets errno otherwise.
Result<> check_return_value(int return_value);

/// Saturates, because a file time may lie outside the 292 years that nanoseconds can represent.
std::chrono::nanoseconds to_duration(std::int64_t seconds, std::int64_t nanoseconds);

/// Renames `source` if the existence of `destination` equals `must_exist`. It is not atomic.
Result<> rename_after_test(const std::string& source, const std::string& destination,
                           bool must_exist);

/// In a new child: sets up the process group, signals and standard files. Allocates nothing.
void prepare_child_process(const std::array<int, 3>& standard_files);

} // namespace gatehouse::kit
