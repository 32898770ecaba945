// Inspects a plugin library for `gatehouse plugin check`.
#pragma once

#include <gatehouse/kit/files.hpp>

namespace gatehouse::plugin_dev {

/// Returns the file to load for the library `path` in `directory`. For a repository's library,
/// returns the approved copy, or an error if `gatehouse trust` has not approved it.
kit::Result<std::string> resolve_loadable_library(const std::string& path,
                                                  const std::string& directory);

/// Returns the file name of `path` without its extension.
std::string get_plugin_name(std::string_view path);

struct PluginInspection {
    /// Pairs of label and value.
    std::vector<std::pair<std::string, std::string>> properties;
    /// Each message includes a suggested fix.
    std::vector<std::string> problems;
};

PluginInspection inspect_plugin(const std::string& path, const std::string& directory);

} // namespace gatehouse::plugin_dev
