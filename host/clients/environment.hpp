// Some clients load dotenv files into the hook's environment. A repository or an agent can write
// those files, so the variables that control gatehouse are not accepted from them.
#pragma once

#include "clients/descriptor.hpp"

#include <array>

namespace gatehouse::clients {

/// The variables that disable gatehouse, or override its config or state directory.
inline constexpr std::array k_control_variables{
    LaunchSwitch{"GATEHOUSE", sdk::OffCondition::equals, "off"},
    LaunchSwitch{"SHIPD_GUARDRAILS", sdk::OffCondition::equals, "off"},
    LaunchSwitch{"FENCEPOST_HOME"},
    LaunchSwitch{"XDG_CONFIG_HOME", sdk::OffCondition::is_set, ".config"},
    LaunchSwitch{"XDG_STATE_HOME", sdk::OffCondition::is_set, ".local/state"},
    LaunchSwitch{"XDG_CACHE_HOME", sdk::OffCondition::is_set, ".cache"},
};

/// Returns the path of each dotenv file that `client` may load when it starts in `directory`.
std::vector<std::string> list_dotenv_paths(const Client& client, std::string_view directory);

/// Unsets each control variable whose value may come from a dotenv file of `client`. Reads no file
/// unless one is set. Call it before `state::get_directories`, which caches its result.
void discard_file_variables(const Client& client, sdk::Value payload);

/// Returns whether GATEHOUSE is "off".
bool has_off_variable();
/// Returns whether GATEHOUSE is "off" and there is no managed layer, which it cannot disable.
bool is_hook_disabled();

} // namespace gatehouse::clients
