#pragma once

#include <string_view>

namespace gatehouse::test {

/// For tests that trace or interrupt a system call that only one back end makes.
inline constexpr bool k_is_posix_back_end = std::string_view(GATEHOUSE_PLATFORM) == "posix";

} // namespace gatehouse::test
