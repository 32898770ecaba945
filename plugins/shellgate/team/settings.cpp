#include "team/settings.hpp"

#include "team/team.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <ranges>

namespace gatehouse::shellgate::team {
namespace {

struct RuleToggle {
    std::string_view key;
    bool TeamSettings::* field;
    std::string_view description;
};

constexpr auto k_rule_toggles = std::to_array<RuleToggle>({
    {"efDatabaseUpdate", &TeamSettings::ef_enabled,
     "`dotnet ef` updates of databases on other machines"},
    {"sqlcmd", &TeamSettings::sqlcmd_enabled, "`sqlcmd` writes to other machines"},
    {"databases", &TeamSettings::databases_enabled,
     "resets, drops and deletions in databases on other machines"},
});

constexpr std::string_view k_logged_in_account_key = "loggedInCloudflareAccount";

/// Parses `key` in `layer`: a map of names to descriptions, a list of names, or one name.
std::vector<NamedEntry> parse_named_entries(const sdk::Layer& layer, std::string_view key) {
    const sdk::Value value = layer.value[key];
    std::vector<NamedEntry> entries;
    for (const sdk::Value member : value.members()) {
        entries.push_back({member.key(), member.is_string() ? member.text() : "", layer.file});
    }
    for (const sdk::Value item : value.is_string() ? std::vector{value} : value.items()) {
        entries.push_back({kit::trim(item.text()), "", layer.file});
    }
    std::erase_if(entries, [](const NamedEntry& entry) { return entry.name.empty(); });
    return entries;
}

/// Only a trusted `layer` may replace the description of an entry from an outer layer.
void merge_named_entries(std::vector<NamedEntry>& merged_entries, const sdk::Layer& layer,
                         std::string_view key) {
    for (const NamedEntry& entry : parse_named_entries(layer, key)) {
        const auto existing = std::ranges::find(merged_entries, entry.name, &NamedEntry::name);
        if (existing == merged_entries.end()) {
            merged_entries.push_back(entry);
        } else if (layer.trusted && !entry.description.empty()) {
            *existing = entry;
        }
    }
}

void apply_layer(TeamSettings& settings, const sdk::Layer& layer) {
    if (layer.trusted && layer.value.is_false()) {
        settings.ef_enabled = settings.sqlcmd_enabled = settings.databases_enabled = false;
        settings.cdk_enabled = !settings.stacks.empty();
        return;
    }
    for (const RuleToggle& toggle : k_rule_toggles) {
        if (const auto enabled = layer.value[toggle.key].boolean();
            enabled && (*enabled || layer.trusted)) {
            settings.*toggle.field = *enabled;
        }
    }
    merge_named_entries(settings.stacks, layer, "denyStacks");
    merge_named_entries(settings.accounts, layer, "cloudflareAccounts");
    if (const std::string_view account = kit::trim(layer.value[k_logged_in_account_key].text());
        !account.empty() && (layer.trusted || find_account(settings, account) != nullptr)) {
        settings.logged_in_account = account;
    }
    if (layer.trusted) {
        settings.local_hosts.append_range(parse_named_entries(layer, "localHosts") |
                                          std::views::transform(&NamedEntry::name));
    }
    settings.cdk_enabled =
        settings.cdk_enabled || std::ranges::any_of(layer.value.members(), [](sdk::Value key) {
            return kit::is_one_of(key.key(), {"destructiveGit", "efDatabaseUpdate", "sqlcmd",
                                              "denyStacks", "cloudflareAccounts",
                                              k_logged_in_account_key, "databases", "localHosts"});
        });
}

/// An untrusted layer can only make the settings stricter.
TeamSettings merge_layers(LayerSpan layers, TeamSettings settings = {}) {
    for (const sdk::Layer& layer : layers | std::views::reverse) {
        apply_layer(settings, layer);
    }
    return settings;
}

/// A managed policy locks the rules that are on by default only if it names them, or is `true`.
TeamSettings merge_managed_layers(LayerSpan layers) {
    const bool locks_defaults = std::ranges::any_of(
        layers, [](const sdk::Layer& layer) { return layer.value.boolean() == true; });
    return merge_layers(layers,
                        {.ef_enabled = locks_defaults, .databases_enabled = locks_defaults});
}

} // namespace

const NamedEntry* find_account(const TeamSettings& settings, std::string_view id) {
    const auto found =
        std::ranges::find(settings.accounts, kit::to_lowercase(id), [](const NamedEntry& account) {
            return kit::to_lowercase(account.name);
        });
    return found == settings.accounts.end() ? nullptr : &*found;
}

TeamSettings read_settings(sdk::Declare& plan, LayerSpan layers) {
    const TeamSettings settings =
        plan.is_managed_only() ? merge_managed_layers(layers) : merge_layers(layers);
    const auto nearest = std::ranges::find_if(layers, [](const sdk::Layer& layer) {
        return layer.value[k_logged_in_account_key].is_string();
    });
    if (nearest != layers.end()) {
        const sdk::Value account = nearest->value[k_logged_in_account_key];
        if (find_account(settings, kit::trim(account.text())) == nullptr) {
            plan.warn(nearest->file, account.line(),
                      kit::concat(k_logged_in_account_key,
                                  " is not one of cloudflareAccounts, so it protects "
                                  "nothing. Add it to that list, or remove it"));
        }
    }
    return settings;
}

std::vector<sdk::Value> find_managed_conflicts(const sdk::Layer& layer, LayerSpan managed_layers) {
    const TeamSettings managed = merge_managed_layers(managed_layers);
    std::vector<sdk::Value> conflicts;
    bool checks_hosts = false;
    for (const RuleToggle& toggle : k_rule_toggles) {
        checks_hosts = checks_hosts || managed.*toggle.field;
        if (managed.*toggle.field && layer.value[toggle.key].is_false()) {
            conflicts.push_back(layer.value[toggle.key]);
        }
    }
    if (checks_hosts &&
        std::ranges::any_of(parse_named_entries(layer, "localHosts"), [&](const NamedEntry& host) {
            return !std::ranges::contains(managed.local_hosts, host.name);
        })) {
        conflicts.push_back(layer.value["localHosts"]);
    }
    if (const sdk::Value account = layer.value[k_logged_in_account_key];
        account.is_string() && !managed.accounts.empty() &&
        find_account(managed, kit::trim(account.text())) == nullptr) {
        conflicts.push_back(account);
    }
    return conflicts;
}

GrantList list_grants(const sdk::Layer& layer, LayerSpan outer_layers) {
    TeamSettings outer_settings = merge_layers(outer_layers);
    GrantList grants;
    for (const RuleToggle& toggle : k_rule_toggles) {
        if (layer.value[toggle.key].is_false() && outer_settings.*toggle.field) {
            grants.push_back(
                kit::concat("stop holding ", toggle.description, " (", toggle.key, ")"));
        }
    }
    for (const NamedEntry& host : parse_named_entries(layer, "localHosts")) {
        grants.push_back(kit::concat("count the host `", host.name, "` as local (localHosts)"));
    }
    merge_named_entries(outer_settings.accounts, layer, "cloudflareAccounts");
    if (const std::string_view account = kit::trim(layer.value[k_logged_in_account_key].text());
        !account.empty() && find_account(outer_settings, account) == nullptr) {
        grants.push_back(kit::concat("let wrangler deploy when its settings name no account, "
                                     "taking that to be `",
                                     account, "` (", k_logged_in_account_key, ")"));
    }
    return grants;
}

} // namespace gatehouse::shellgate::team
