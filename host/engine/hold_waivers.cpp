#include "engine/hold_waivers.hpp"

#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <ranges>

namespace gatehouse::engine {
namespace {

using support::HoldException;

constexpr std::string_view k_descendants_suffix = "/**";

bool is_rule_in_group(std::string_view rule, std::string_view group) {
    return rule == group || (rule.starts_with(group) && rule[group.size()] == '/');
}

/// Returns `glob` as an absolute pattern whose literal directories have no symlinks, as in the
/// paths that plugins report.
std::string make_absolute_glob(std::string_view glob, std::string_view base_directory) {
    const std::string& home = state::get_directories().home;
    if (glob.starts_with("~/") && !home.empty()) {
        base_directory = home;
        glob.remove_prefix(2);
    }
    const std::size_t slash = glob.substr(0, glob.find_first_of("*?[")).rfind('/');
    const std::size_t literal_size = slash == std::string_view::npos ? 0 : slash + 1;
    const std::string directory =
        kit::resolve_path(kit::make_absolute_path(base_directory, glob.substr(0, literal_size)));
    return kit::make_absolute_path(escape_glob(directory), glob.substr(literal_size));
}

/// A glob that matches a directory covers its contents, and `DIRECTORY/**` covers the directory.
bool is_path_covered(std::string_view absolute_glob, std::string_view path) {
    if (absolute_glob.ends_with(k_descendants_suffix)) {
        absolute_glob.remove_suffix(k_descendants_suffix.size());
    }
    return kit::glob_matches(absolute_glob, path) ||
           kit::glob_matches(kit::concat(absolute_glob, k_descendants_suffix), path);
}

/// The union of the exceptions for one rule.
struct ExceptionScope {
    std::vector<std::string> paths;
    std::vector<std::string> branches;
    std::vector<std::string> targets;

    void add_exception(const HoldException& exception, const Event& event) {
        const std::string base_directory = exception.origin.repository.empty()
                                               ? get_project_directory(event)
                                               : std::string(exception.origin.repository);
        for (const std::string_view glob : exception.paths) {
            if (!glob.empty()) {
                paths.push_back(make_absolute_glob(glob, base_directory));
            }
        }
        branches.insert(branches.end(), exception.branches.begin(), exception.branches.end());
        targets.insert(targets.end(), exception.targets.begin(), exception.targets.end());
    }

    bool contains_finding(const sdk::Finding& finding) const {
        if (finding.affected_paths.empty() && finding.affected_branches.empty() &&
            finding.affected_targets.empty()) {
            // Either nothing is at stake, or it is unknown.
            return finding.is_recoverable && finding.stakes.empty();
        }
        return is_each_matched(finding.affected_paths, paths, is_path_covered) &&
               is_each_matched(finding.affected_branches, branches, kit::glob_matches) &&
               is_each_matched(finding.affected_targets, targets, kit::glob_matches);
    }

    static bool is_each_matched(std::span<const std::string> names,
                                std::span<const std::string> globs,
                                bool (*is_match)(std::string_view, std::string_view)) {
        return std::ranges::all_of(names, [&](const std::string& name) {
            return std::ranges::any_of(
                globs, [&](const std::string& glob) { return is_match(glob, name); });
        });
    }
};

/// Returns the entry of `exceptions` that, with the earlier ones, covers `held`, or null.
const HoldException* find_covering_exception(const PluginFinding& held,
                                             std::span<const HoldException> exceptions,
                                             const Event& event) {
    const std::string rule = format_rule_name(held);
    ExceptionScope scope;
    for (const HoldException& exception : exceptions) {
        if (!is_rule_in_group(rule, exception.rule) || !may_waive_hold(exception.origin, held)) {
            continue;
        }
        scope.add_exception(exception, event);
        if ((exception.paths.empty() && exception.branches.empty() && exception.targets.empty()) ||
            scope.contains_finding(held.finding)) {
            return &exception;
        }
    }
    return nullptr;
}

void apply_hold_waiver(PluginFinding& held, const support::Settings& settings, const Event& event) {
    sdk::Finding& finding = held.finding;
    if (const HoldException* exception =
            find_covering_exception(held, settings.exceptions, event)) {
        held.waiver = HoldWaiver::exception;
        held.waiver_file = exception->origin.file;
    } else if (settings.save_recoverable && may_waive_hold(*settings.save_recoverable, held) &&
               finding.is_recoverable && !finding.irreversible && !finding.pass_if_saved) {
        held.waiver = HoldWaiver::recoverable;
        held.waiver_file = settings.save_recoverable->file;
    }
    finding.pass_if_saved = finding.pass_if_saved || held.waiver != HoldWaiver::none;
    if (finding.pass_if_saved || !may_waive_hold({}, held)) {
        finding.passing_setting.clear();
    }
}

} // namespace

std::string format_rule_name(const PluginFinding& plugin_finding) {
    const std::string& rule = plugin_finding.finding.rule;
    return kit::concat(plugin_finding.plugin, rule.empty() ? "" : "/", rule);
}

bool may_waive_hold(const support::SettingOrigin& origin, const PluginFinding& held) {
    // Unparsed text is attributed to the first guard that matches it, but may concern any other.
    return held.finding.verdict == sdk::Verdict::hold &&
           held.plugin != support::k_self_guard_plugin &&
           held.finding.rule != k_unparsed_command_rule && (origin.is_managed || !held.is_managed);
}

void resolve_last_hold(std::vector<PluginFinding>& findings, const support::Settings& settings,
                       const Event& event) {
    PluginFinding& held = findings.back();
    const auto is_remaining_hold = [&](const PluginFinding& earlier) {
        return earlier.plugin == held.plugin && earlier.finding.command == held.finding.command &&
               earlier.finding.verdict == sdk::Verdict::hold && !earlier.finding.pass_if_saved;
    };
    if (held.finding.is_fallback &&
        std::ranges::any_of(findings | std::views::reverse | std::views::drop(1),
                            is_remaining_hold)) {
        findings.pop_back();
    } else if (held.finding.verdict == sdk::Verdict::hold) {
        apply_hold_waiver(held, settings, event);
    }
}

std::vector<std::string> make_path_globs(std::span<const std::string> paths,
                                         std::string_view project) {
    struct PathGroup {
        std::string_view common_path;
        bool has_several_paths = false;
    };
    std::map<std::string_view, PathGroup> groups;
    for (const std::string_view path : paths) {
        // Outside the project, only the entries of one directory are grouped.
        const std::string_view key = kit::is_in_directory(path, project)
                                         ? path.substr(0, path.find('/', project.size() + 1))
                                         : kit::get_parent_path(path);
        PathGroup& group = groups.try_emplace(key, PathGroup{path}).first->second;
        group.has_several_paths = group.has_several_paths || group.common_path != path;
        while (!kit::is_in_directory(path, group.common_path) && group.common_path != key) {
            group.common_path = kit::get_parent_path(group.common_path);
        }
    }
    std::vector<std::string> globs;
    globs.reserve(groups.size());
    for (const auto& [key, group] : groups) {
        globs.push_back(kit::concat(escape_glob(kit::relative_to(group.common_path, project)),
                                    group.has_several_paths ? k_descendants_suffix : ""));
    }
    return globs;
}

std::string escape_glob(std::string_view text) {
    std::string glob;
    for (const char character : text) {
        glob += std::string_view("*?[").contains(character) ? kit::concat('[', character, ']')
                                                            : std::string(1, character);
    }
    return glob;
}

} // namespace gatehouse::engine
