#include "settings.hpp"

#include <gatehouse/kit/path_globs.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::secrets {
namespace {

bool matches_any_glob(std::span<const std::string_view> globs, const sdk::Call& call,
                      std::string_view path) {
    return std::ranges::any_of(globs, [&](std::string_view glob) {
        return kit::matches_path_glob(glob, path, call.project(), call.places().home);
    });
}

/// Returns the strings of `list` that are not in `inherited`.
std::vector<std::string_view> list_new_entries(sdk::Value list,
                                               std::span<const std::string_view> inherited) {
    std::vector<std::string_view> entries = list.strings();
    std::erase_if(entries, [&](std::string_view entry) {
        return entry.empty() || std::ranges::contains(inherited, entry);
    });
    return entries;
}

} // namespace

bool Settings::is_allowed_path(const sdk::Call& call, std::string_view path) const {
    return matches_any_glob(allowed_path_globs, call, path);
}

bool Settings::is_listed_credential_file(const sdk::Call& call, std::string_view path) const {
    return matches_any_glob(credential_file_globs, call, path);
}

std::optional<Settings> merge_settings(sdk::Declare& plan) {
    Settings settings;
    bool is_enabled = true;
    const auto layers = plan.layers();
    for (const sdk::Layer& layer : layers | std::views::reverse) {
        const bool disables_plugin = layer.value.is_false() || layer.value["enabled"].is_false();
        const auto names = list_new_entries(layer.value["disable"], settings.disabled_names);
        const auto globs = list_new_entries(layer.value["allowPaths"], settings.allowed_path_globs);
        std::vector<std::string> relaxations;
        if (disables_plugin && is_enabled) {
            relaxations.emplace_back("stop keeping secrets out of the model and out of commits");
        }
        for (const std::string_view name : names) {
            relaxations.push_back(kit::concat("stop treating `",
                                              kit::escape_control_characters(name),
                                              "` as a secret (disable)"));
        }
        for (const std::string_view glob : globs) {
            relaxations.push_back(kit::concat("let secrets in `",
                                              kit::escape_control_characters(glob),
                                              "` be read and committed (allowPaths)"));
        }
        if (relaxations.empty() || plan.ask_trust(layer, kit::join(relaxations, "\n"))) {
            is_enabled = !disables_plugin;
            settings.disabled_names.append_range(names);
            settings.allowed_path_globs.append_range(globs);
        }
        settings.credential_file_globs.append_range(
            list_new_entries(layer.value["files"], settings.credential_file_globs));
    }
    return is_enabled ? std::optional(std::move(settings)) : std::nullopt;
}

} // namespace gatehouse::secrets
