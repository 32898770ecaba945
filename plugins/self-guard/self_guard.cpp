// Holds an agent's changes to gatehouse itself, because an agent often edits the rule that refused
// its call.
#include "changes.hpp"
#include "commands.hpp"
#include "dotenv.hpp"
#include "nested_agents.hpp"
#include "reload.hpp"
#include "settings.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>
#include <gatehouse/sdk/effects.hpp>
#include <gatehouse/sdk/hold_settings.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

namespace gatehouse::self_guard {
namespace {

using kit::concat;
using sdk::Event;
using Lines = std::vector<std::string>;

struct ChangeCategory {
    std::string_view rule, description;
};

constexpr ChangeCategory k_registration_category{"registration",
                                                 "whether and how the client runs gatehouse"};
constexpr ChangeCategory k_environment_category{"environment",
                                                "the variables that a client passes to gatehouse"};

/// Indexed by ProtectedPathKind.
constexpr std::array k_change_categories = std::to_array<ChangeCategory>({
    {"config", "gatehouse's config"},
    {"rules", "gatehouse's rules"},
    {"plugins", "gatehouse's plugins"},
    {"state", "gatehouse's state"},
    {"state", "gatehouse's compiled rules"},
    {"program", "gatehouse's installed files"},
    k_registration_category,
    {"config", "gatehouse's config"},
    k_registration_category,
    k_registration_category,
    k_registration_category,
    k_registration_category,
    k_registration_category,
    k_environment_category,
    k_environment_category,
});

sdk::Finding make_hold_finding(sdk::Index command, std::string_view rule, std::string impact) {
    return {.verdict = sdk::Verdict::hold,
            .command = command,
            .rule = std::string(rule),
            .title = "a change to gatehouse itself",
            .reason = "Only the user decides what guards the agent.",
            .impact = std::move(impact),
            .lesson = "A guard that the agent can loosen stops nothing.",
            .alternative = "Tell the user what is in your way, and let them change it."};
}

/// Appends to `diff`, with `prefix`, each non-blank line of `lines` that is not in `other_lines`.
void append_missing_lines(std::string_view prefix, const Lines& lines, const Lines& other_lines,
                          Lines& diff) {
    std::multiset<std::string_view> unmatched(other_lines.begin(), other_lines.end());
    for (const std::string& line : lines) {
        if (const auto match = unmatched.find(line); match != unmatched.end()) {
            unmatched.erase(match);
        } else if (!kit::trim(line).empty()) {
            diff.push_back(concat(prefix, kit::trim(line)));
        }
    }
}

Lines diff_lines(const Lines& before, const Lines& after) {
    Lines diff;
    append_missing_lines("- ", before, after, diff);
    append_missing_lines("+ ", after, before, diff);
    return diff;
}

Lines split_display_lines(std::string_view text) {
    if (text.contains('\0')) {
        return {concat("binary data, ", kit::format_count(text.size(), "byte"))};
    }
    const auto views = kit::split_lines(text);
    return {views.begin(), views.end()};
}

class ChangeEvaluator {
public:
    ChangeEvaluator(sdk::Call& call, const ClientFacts& facts,
                    std::span<const std::string_view> rule_directories)
        : m_call(&call), m_facts(&facts), m_rule_directories(rule_directories) {}

    void evaluate_changes(std::span<const ProtectedFileChange> changes) && {
        for (const ProtectedFileChange& change : changes) {
            if (auto lines = find_lines_to_report(change);
                lines && m_held_paths.insert(change.target.path).second) {
                add_finding(change, std::move(*lines));
            }
        }
        for (const auto& [command, finding] : m_findings) {
            m_call->report(finding);
        }
    }

private:
    /// Returns the diff lines to display for `change`, or nullopt if it needs no hold.
    std::optional<Lines> find_lines_to_report(const ProtectedFileChange& change) const {
        const auto& [path, path_kind] = change.target;
        const bool is_write = change.kind == ProtectedFileChange::Kind::write;
        if ((path_kind == ProtectedPathKind::cache && !is_write) || is_new_project_rule(change)) {
            return std::nullopt;
        }
        if (is_dotenv(path_kind)) {
            Lines added = find_added_variables(change, *m_facts, *m_call);
            return added.empty() ? std::nullopt : std::optional(std::move(added));
        }
        if (is_write && !change.predicted_text) {
            return Lines{};
        }
        const std::string before = read_normalized_text(path);
        if (!is_shared_settings_file(path_kind)) {
            if (is_write && change.predicted_text == before && kit::get_link_status(path)) {
                return std::nullopt;
            }
            return is_write ? diff_lines(split_display_lines(before),
                                         split_display_lines(*change.predicted_text))
                            : Lines{};
        }
        const ClientSettingsSummary old_settings =
            parse_client_settings(before, path_kind, *m_facts, *m_call);
        const ClientSettingsSummary new_settings =
            parse_client_settings(change.predicted_text.value_or(""), path_kind, *m_facts, *m_call);
        Lines changed = diff_lines(old_settings.list_switches_and_entries(),
                                   new_settings.list_switches_and_entries());
        append_missing_lines("- ", old_settings.trust_grants, new_settings.trust_grants, changed);
        if (changed.empty()) {
            return std::nullopt;
        }
        return change.kind == ProtectedFileChange::Kind::attributes ? Lines{} : changed;
    }

    /// A new rule in a repository can only add restrictions, unless it overrides a rule of the same
    /// name.
    bool is_new_project_rule(const ProtectedFileChange& change) const {
        const std::string& path = change.target.path;
        const sdk::Places directories = m_call->places();
        const std::string_view directory = kit::get_parent_path(path);
        if (change.target.kind != ProtectedPathKind::rules || change.command_index ||
            !change.predicted_text || kit::get_link_status(path) ||
            kit::is_in_directory(path, directories.config) ||
            kit::get_parent_path(kit::get_parent_path(directory)) == directories.home ||
            !kit::is_in_directory(kit::resolve_path(directory),
                                  kit::resolve_path(m_call->project()))) {
            return false;
        }
        Lines search_directories(m_rule_directories.begin(), m_rule_directories.end());
        search_directories.push_back(kit::join_path(directories.rules, "edit"));
        const std::string packs = kit::join_path(directories.rules, "packs");
        const auto pack_names = kit::read_sorted_names(packs);
        if (!pack_names) {
            return false; // The file may override a rule of a pack.
        }
        for (const std::string& pack : *pack_names) {
            search_directories.push_back(kit::join_path(packs, pack));
        }
        return std::ranges::none_of(search_directories, [&](const std::string& other_directory) {
            return kit::get_link_status(kit::join_path(other_directory, kit::get_base_name(path)))
                .has_value();
        });
    }

    std::string format_change_heading(const ProtectedFileChange& change) const {
        const std::string display_path = kit::format_display_path(
            change.target.path, m_call->directory(), m_call->places().home);
        if (change.kind != ProtectedFileChange::Kind::write) {
            return display_path + (change.kind == ProtectedFileChange::Kind::remove
                                       ? "  taken away"
                                       : "  mode or owner");
        }
        return change.predicted_text ? display_path
                                     : display_path + "  the result cannot be predicted";
    }

    void add_finding(const ProtectedFileChange& change, Lines lines) {
        const auto& [path, path_kind] = change.target;
        const ChangeCategory& category = k_change_categories.at(std::to_underlying(path_kind));
        const bool is_uncertain = is_shared_settings_file(path_kind) &&
                                  change.kind == ProtectedFileChange::Kind::write &&
                                  !change.predicted_text;
        const auto [entry, is_inserted] = m_findings.try_emplace(
            change.command_index,
            make_hold_finding(
                change.command_index, category.rule,
                concat(is_uncertain ? "perhaps change " : "change ", category.description)));
        sdk::Finding& finding = entry->second;
        finding.impact_items.push_back(format_change_heading(change));
        finding.impact_items.append_range(std::move(lines));
        // Snapshots are stored in the state directory, so that directory is not saved as a stake.
        const bool is_shred_command =
            change.command_index &&
            m_call->script().commands[*change.command_index].program() == "shred";
        if (!is_shred_command && path_kind != ProtectedPathKind::state &&
            path_kind != ProtectedPathKind::cache && path.starts_with('/') &&
            kit::get_link_status(path)) {
            finding.stakes.push_back({.path = change.kind == ProtectedFileChange::Kind::remove
                                                  ? path
                                                  : kit::resolve_path(path)});
        }
    }

    sdk::Call* m_call;
    const ClientFacts* m_facts;
    std::span<const std::string_view> m_rule_directories;
    std::set<std::string_view> m_held_paths;
    std::map<sdk::Index, sdk::Finding> m_findings;
};

void hold_commands(sdk::Call& call, const ClientFacts& facts) {
    for (const auto& [command_index, command] :
         std::views::zip(std::views::iota(0U), call.script().commands)) {
        if (is_undo_of_session_loss(command, call)) {
            continue;
        }
        if (const auto impact = find_command_impact(command, facts)) {
            call.report(make_hold_finding(command_index, "command", std::string(*impact)));
        } else if (const auto launch_switch = find_launch_switch(command, facts, call)) {
            sdk::Finding finding =
                make_hold_finding(command_index, "nested-agent",
                                  concat("start ", command.program(), " with ", *launch_switch,
                                         ", which may leave that session unguarded"));
            finding.title = "an agent without gatehouse";
            finding.alternative = "Start the agent without that option or variable.";
            call.report(finding);
        }
    }
}

/// Accepts the `changes` of a completed call to the client's settings: the call was either safe or
/// approved.
void accept_changes(const sdk::Call& call, const ClientFacts& facts,
                    std::span<const ProtectedFileChange> changes) {
    Lines files = list_claude_settings_files(facts, call.places().home, call.project());
    if (std::ranges::none_of(call.script().commands, [&](const sdk::Command& command) {
            return find_command_impact(command, facts).has_value();
        })) {
        std::erase_if(files, [&](const std::string& file) {
            return std::ranges::none_of(changes, [&](const ProtectedFileChange& change) {
                return change.target.path == file || change.target.path == kit::resolve_path(file);
            });
        });
    }
    accept_settings(call, facts, files);
}

struct CheckData {
    ClientFacts facts;
    ConfigPaths config_paths;
};

ConfigPaths list_config_paths(const sdk::Declare& plan) {
    ConfigPaths paths{.rule_directories = plan.rule_folders()};
    for (const sdk::ConfigDirectory& directory : plan.list_config_directories()) {
        if (kit::get_base_name(directory.path) != ".gatehouse" &&
            !kit::is_one_of(directory.path, {plan.places().config, plan.places().managed})) {
            paths.extended_directories.push_back(directory.path);
        }
    }
    return paths;
}

struct SelfGuard {
    static constexpr const char* summary = "Holds the agent's changes to gatehouse itself";
    static constexpr std::uint32_t flags = GH_PLUGIN_MERGES_LAYERS;

    static void declare(sdk::Declare& plan) {
        if (!sdk::merge_hold_settings(plan).enabled) {
            return;
        }
        const ConfigPaths config_paths = list_config_paths(plan);
        const sdk::Check before_tool_check = plan.add_check(
            {.on = {Event::before_shell, Event::before_edit, Event::before_other_tool},
             .guards = true,
             .local_files = true});
        const auto facts = kit::unpack<ClientFacts>(plan.shared(sdk::k_client_facts_name));
        const std::string data = kit::pack(CheckData{facts, config_paths});
        before_tool_check.keep(data);
        Lines root_directories{std::string(plan.places().home)};
        for (const std::string_view directory : config_paths.rule_directories) {
            root_directories.emplace_back(kit::get_parent_path(kit::get_parent_path(directory)));
        }
        ProtectedPaths(plan.places(), facts, config_paths, std::move(root_directories))
            .watch_paths(before_tool_check);
        before_tool_check.watch_effects(sdk::EffectScope::modifying);
        watch_commands(before_tool_check, facts);
        before_tool_check.watch(
            sdk::Stream::tool,
            "^mcp__.*_(?:(?:write|edit|move|delete|remove|replace)_|create_.*file)");

        constexpr std::string_view k_settings = R"(settings(?:\.local)?\.json)";
        plan.add_check({.on = {Event::after_shell, Event::after_edit}})
            .keep(data)
            .watch(sdk::Stream::paths, k_settings)
            .watch(sdk::Stream::commands, k_settings)
            .watch(sdk::Stream::commands, "^gatehouse (?:install|uninstall|undo|rewind)");
        plan.add_check({.on = {Event::start, Event::settings_changed}, .always = true}).keep(data);
    }

    static void check(sdk::Call& call) {
        const auto [facts, config_paths] = kit::unpack<CheckData>(call.data());
        if (call.event() == Event::start) {
            accept_settings(call, facts,
                            list_claude_settings_files(facts, call.places().home, call.project()));
        } else if (call.event() == Event::settings_changed) {
            evaluate_settings_reload(call, facts);
        } else {
            check_tool(call, facts, config_paths);
        }
    }

    static void check_tool(sdk::Call& call, const ClientFacts& facts,
                           const ConfigPaths& config_paths) {
        const ProtectedPaths protected_paths(call.places(), facts, config_paths,
                                             {std::string(call.places().home),
                                              std::string(call.project()),
                                              std::string(call.directory())});
        const sdk::FileEffects effects = sdk::predict_effects(call);
        const std::vector<ProtectedFileChange> changes =
            predict_changes(call, protected_paths, effects.items);
        if (call.event() == Event::after_shell || call.event() == Event::after_edit) {
            accept_changes(call, facts, changes);
            return;
        }
        if (!effects.is_complete) {
            call.report(make_hold_finding({}, "unmeasured",
                                          "change files that could not be listed in time"));
        }
        ChangeEvaluator(call, facts, config_paths.rule_directories).evaluate_changes(changes);
        hold_commands(call, facts);
    }
};

} // namespace
} // namespace gatehouse::self_guard

GATEHOUSE_PLUGIN(gatehouse::self_guard::SelfGuard);
