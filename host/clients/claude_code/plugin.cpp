#include "clients/claude_code/plugin.hpp"

#include "clients/registry.hpp"
#include "support/json/reader.hpp"

namespace gatehouse::clients::claude_code {

std::optional<HookPackage> find_hook_package(std::span<const LoadedSettings> settings) {
    constexpr std::string_view k_plugin = "gatehouse@gatehouse";
    bool is_enabled = false;
    for (const LoadedSettings& source : settings) {
        is_enabled = source.root["enabledPlugins"][k_plugin].boolean().value_or(is_enabled);
    }
    // Claude Code loads no plugin from a list that it cannot read.
    const std::string text =
        kit::read_file(k_client.get_user_directory() + "/plugins/installed_plugins.json")
            .value_or("");
    kit::Arena arena;
    const std::vector<sdk::Value> installations =
        json::parse_jsonc(text, arena).value_or(sdk::Value())["plugins"][k_plugin].items();
    if (!is_enabled || installations.empty()) {
        return std::nullopt;
    }
    return HookPackage{.directory = std::string(installations.front()["installPath"].text()),
                       .hook_file = "hooks/hooks.json",
                       .directory_placeholder = "${CLAUDE_PLUGIN_ROOT}"};
}

} // namespace gatehouse::clients::claude_code
