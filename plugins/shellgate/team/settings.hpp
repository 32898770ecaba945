// The team rules' settings, as the plan stores them.
#pragma once

#include "layers.hpp"

namespace gatehouse::shellgate::team {

/// A configured stack with its reason, or a configured account with its label.
struct NamedEntry {
    std::string_view name;
    std::string_view description;
    std::string_view file;
};

struct TeamSettings {
    bool ef_enabled = true;
    bool sqlcmd_enabled = false;
    bool databases_enabled = true;
    /// True if any team key is configured. Enables the check of `cdk --all`.
    bool cdk_enabled = false;
    std::vector<NamedEntry> stacks;
    std::vector<NamedEntry> accounts;
    std::string_view logged_in_account;
    std::vector<std::string_view> local_hosts;
};

TeamSettings read_settings(sdk::Declare& plan, LayerSpan layers);
/// Returns the account whose name equals `id` case-insensitively, or null.
const NamedEntry* find_account(const TeamSettings& settings, std::string_view id);

} // namespace gatehouse::shellgate::team
