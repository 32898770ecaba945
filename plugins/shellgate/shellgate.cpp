// Evaluates calls against a configured policy, and guards a team's databases, stacks and accounts.
#include "managed_conflicts.hpp"
#include "policy/policy.hpp"
#include "team/team.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>

#include <algorithm>

namespace gatehouse::shellgate {
namespace {

GrantList list_layer_grants(const sdk::Layer& layer, LayerSpan outer_layers) {
    if (layer.value.is_false()) {
        return {"switch off the team rules, any default, and this directory's other policy files"};
    }
    GrantList grants = policy::list_grants(layer, outer_layers);
    if (!grants.empty() && !layer.preset.empty()) {
        const bool redirects_tmp = layer.value["redirect"].is_map();
        return {kit::concat("allow what the preset ", layer.preset, " allows",
                            redirects_tmp ? ", and move new /tmp paths as it says" : "")};
    }
    grants.append_range(team::list_grants(layer, outer_layers));
    std::ranges::transform(grants, grants.begin(), kit::escape_control_characters);
    return grants;
}

/// Returns the active layers. No layer's trust request depends on the approval of another, so
/// one `gatehouse trust` resolves all of them.
std::vector<sdk::Layer> resolve_layer_trust(sdk::Declare& plan) {
    const std::vector<sdk::Layer> configured_layers = plan.layers();
    std::vector<sdk::Layer> resolved_layers;
    std::vector<std::string_view> disabled_directories;
    for (sdk::Layer layer : configured_layers) {
        if (std::ranges::contains(disabled_directories, layer.folder)) {
            continue;
        }
        if (!layer.trusted) {
            const GrantList grants =
                list_layer_grants(layer, LayerSpan(configured_layers).subspan(layer.index + 1));
            layer.trusted = !grants.empty() && plan.ask_trust(layer, kit::join(grants, "\n"));
        }
        if (layer.trusted && layer.value.is_false()) {
            disabled_directories.push_back(layer.folder);
        }
        resolved_layers.push_back(layer);
    }
    return resolved_layers;
}

struct ShellgatePlugin {
    static constexpr const char* summary =
        "Applies the shell and tool policy, and guards databases, stacks and accounts";
    static constexpr std::uint32_t flags = GH_PLUGIN_MERGES_LAYERS;

    static void declare(sdk::Declare& plan) {
        const std::vector<sdk::Layer> layers = resolve_layer_trust(plan);
        team::declare_checks(plan, layers);
        policy::declare_checks(plan, layers);
        warn_about_managed_conflicts(plan);
    }

    static void check(sdk::Call& call) {
        (call.check() < team::k_check_count ? team::check_call : policy::check_call)(call);
    }
};

} // namespace
} // namespace gatehouse::shellgate

GATEHOUSE_PLUGIN(gatehouse::shellgate::ShellgatePlugin);
