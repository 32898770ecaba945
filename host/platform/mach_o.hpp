// Parses macOS's libraries. It uses none of Darwin's headers, so that it can be tested on Linux.
#pragma once

#include "platform/shared_library.hpp"

namespace gatehouse::platform {

/// Fails unless `bytes` is a 64-bit bundle or dynamic library for the Mach `processor_type`.
kit::Result<SharedLibrary> parse_mach_o(std::string_view bytes, std::uint32_t processor_type);

} // namespace gatehouse::platform
