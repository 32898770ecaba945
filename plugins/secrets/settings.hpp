// The plugin's options, merged from all layers.
#pragma once

#include <gatehouse/plugin.hpp>

namespace gatehouse::secrets {

struct Settings {
    /// The host's detector applies these: `sdk::find_secrets` omits them.
    std::vector<std::string_view> disabled_names{};
    std::vector<std::string_view> allowed_path_globs{};
    std::vector<std::string_view> credential_file_globs{};

    /// Returns true if `allowPaths` matches the absolute `path`.
    bool is_allowed_path(const sdk::Call& call, std::string_view path) const;
    /// Returns true if `files` matches the absolute `path`.
    bool is_listed_credential_file(const sdk::Call& call, std::string_view path) const;
};

/// Returns nullopt if the plugin is disabled. A repository's relaxations apply once trusted.
std::optional<Settings> merge_settings(sdk::Declare& plan);

} // namespace gatehouse::secrets
