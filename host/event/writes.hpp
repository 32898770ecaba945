// Helpers with which adapters and the patch parser build `sdk::Write` values.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/write.hpp>

namespace gatehouse {

/// Returns `path` with the `~` of a leading `~/` replaced by $HOME.
inline std::string_view expand_home_directory(std::string_view path, kit::Arena& arena) {
    return path.starts_with("~/") ? arena.copy_string(kit::concat(
                                        kit::get_environment_variable("HOME"), path.substr(1)))
                                  : path;
}

inline sdk::Write make_replace_write(std::string_view path, std::string_view text) {
    return {.kind = sdk::Write::Kind::replace, .path = path, .added = text, .exact = true};
}

inline sdk::Write make_edit_write(std::string_view path, std::vector<sdk::Edit> edits) {
    return {.kind = sdk::Write::Kind::edit, .path = path, .exact = true, .edits = std::move(edits)};
}

} // namespace gatehouse
