// Each target passes arbitrary bytes to one parser and aborts if the parser violates its contract.
#pragma once

#include <string_view>

namespace gatehouse::fuzz {

using FuzzTarget = void (*)(std::string_view input);

/// Returns the target `name`, which is also its file name in seeds/, or null if there is none.
FuzzTarget find_target(std::string_view name);

} // namespace gatehouse::fuzz
