#pragma once

#include <gatehouse/sdk/effects.hpp>

namespace gatehouse::shellgate::team {

using sdk::FileContent;

/// Returns the text that `path` has when the command at `command_index` starts. UTF-16 is converted
/// to ASCII.
FileContent predict_file_text(const sdk::Call& call, std::uint32_t command_index,
                              std::string_view path);

} // namespace gatehouse::shellgate::team
