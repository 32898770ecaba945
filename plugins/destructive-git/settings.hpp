// The plugin's options, merged across config layers.
#pragma once

#include <gatehouse/sdk/declare.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace gatehouse::git {

struct GitSettings {
    bool pass_when_nothing_lost = false;
    /// Globs for branch names.
    std::vector<std::string_view> protected_branches{};
};

/// Returns nullopt if the plugin is disabled. A repository layer needs trust to hold fewer
/// commands.
std::optional<GitSettings> merge_settings(sdk::Declare& plan);

} // namespace gatehouse::git
