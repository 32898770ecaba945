#include "settings.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/hold_settings.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

constexpr std::string_view k_pass_option = "passWhenNothingLost";

/// Returns the `inherited` patterns that `list` removes: all if it is empty, else each `!pattern`.
std::vector<std::string_view> list_removed_patterns(sdk::Value list,
                                                    std::vector<std::string_view> inherited) {
    const std::vector<sdk::Value> items = list.items();
    if (!list.is_list() || !items.empty()) {
        std::erase_if(inherited, [&](std::string_view pattern) {
            return !std::ranges::contains(items, kit::concat('!', pattern), &sdk::Value::text);
        });
    }
    return inherited;
}

} // namespace

std::optional<GitSettings> merge_settings(sdk::Declare& plan) {
    sdk::HoldSettings merged;
    std::vector<std::string_view> patterns;
    const auto layers = plan.layers();
    for (const sdk::Layer& layer : layers | std::views::reverse) {
        const sdk::HoldSettings requested{.enabled = !layer.value.is_false(),
                                          .options = layer.value};
        const sdk::Value list = layer.value["protectedBranches"];
        const auto removed = list_removed_patterns(list, patterns);
        std::string relaxations = sdk::format_relaxations(merged, requested, {k_pass_option});
        for (const std::string_view pattern : removed) {
            relaxations +=
                kit::concat(relaxations.empty() ? "" : "\n", "stop holding pushes to `",
                            kit::escape_control_characters(pattern), "` (protectedBranches)");
        }
        if (relaxations.empty() || plan.ask_trust(layer, relaxations)) {
            merged = requested;
            std::erase_if(patterns, [&](std::string_view pattern) {
                return std::ranges::contains(removed, pattern);
            });
        }
        for (const sdk::Value item : list.items()) {
            const std::string_view pattern = item.text();
            if (!pattern.empty() && !pattern.starts_with('!') &&
                !std::ranges::contains(patterns, pattern)) {
                patterns.push_back(pattern);
            }
        }
    }
    if (!merged.enabled) {
        return std::nullopt;
    }
    return GitSettings{.pass_when_nothing_lost = merged.options[k_pass_option].boolean() == true,
                       .protected_branches = std::move(patterns)};
}

} // namespace gatehouse::git
