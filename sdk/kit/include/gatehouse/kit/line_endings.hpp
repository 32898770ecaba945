#pragma once

#include <string>
#include <string_view>

namespace gatehouse::kit {

/// Returns `text` with each CRLF and each lone CR replaced by LF.
std::string normalize_line_endings(std::string_view text);

/// Returns whether `text` uses only CR between its lines, as some editors write it.
bool has_cr_line_endings(std::string_view text);

} // namespace gatehouse::kit
