// Redirects new paths under /tmp to a directory that the user owns.
#pragma once

#include <gatehouse/sdk/script.hpp>
#include <gatehouse/sdk/value.hpp>

#include <string>

namespace gatehouse::shellgate::policy {

/// Returns the target directory that the `redirect` block specifies, or the default.
std::string_view get_tmp_target(sdk::Value redirect);
/// Returns true if `directory` is under /tmp and needs no escaping, whether quoted or not.
bool is_valid_tmp_target(std::string_view directory);
/// Creates `directory` if it is missing. Returns true if it then exists and the user owns it.
bool create_tmp_target(std::string_view directory);

/// Both functions return nullopt if no path is redirected.
std::optional<std::string> redirect_tmp_path(std::string_view path, std::string_view directory);
std::optional<std::string> redirect_tmp_paths(const sdk::Script& script,
                                              std::string_view directory);

} // namespace gatehouse::shellgate::policy
