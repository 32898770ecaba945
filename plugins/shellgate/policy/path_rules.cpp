#include "policy/path_rules.hpp"

#include "policy/operands.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/tree_search.hpp>
#include <gatehouse/sdk/effects.hpp>
#include <gatehouse/sdk/reads.hpp>

namespace gatehouse::shellgate::policy {
namespace {

using EffectKind = sdk::FileEffect::Kind;

/// A rule's glob, as a literal directory and a pattern for paths relative to that.
class RulePaths {
public:
    RulePaths(const sdk::Call& call, std::string_view glob) {
        const std::size_t literal_length = glob.rfind('/', glob.find_first_of("*?")) + 1;
        m_directory = resolve_rule_root(call, glob.substr(0, literal_length));
        m_pattern = kit::concat(glob.contains('/') ? "" : "**/", glob.substr(literal_length),
                                glob.ends_with('/') ? "**" : "");
    }

    /// `path` has its directory resolved. A glob that matches a directory covers its descendants.
    bool matches_path(std::string_view path) const {
        for (; path != m_directory && kit::is_in_directory(path, m_directory);
             path = kit::get_parent_path(path)) {
            if (matches_path_glob(m_pattern, kit::relative_to(path, m_directory))) {
                return true;
            }
        }
        return false;
    }

    /// Returns the first existing descendant of `directory` that matches and `is_selected`.
    std::optional<std::string>
    find_descendant(std::string_view directory,
                    const std::function<bool(const std::string&)>& is_selected) const {
        constexpr std::size_t k_max_directory_count = 5000;
        const bool is_above = kit::is_in_directory(m_directory, directory);
        if (!is_above && !kit::is_in_directory(directory, m_directory)) {
            return std::nullopt;
        }
        auto result = kit::search_tree(
            is_above ? m_directory : std::string(directory),
            {.is_file_selected =
                 [&](const std::string& path) { return matches_path(path) && is_selected(path); },
             .is_directory_entered =
                 [](const std::string& path) { return !path.ends_with("/.git"); },
             .max_directory_count = k_max_directory_count,
             .max_file_count = 1});
        return result.paths.empty() ? std::nullopt : std::optional(std::move(result.paths.front()));
    }

private:
    std::string m_directory;
    std::string m_pattern;
};

struct PathAccess {
    std::string path;
    sdk::Index command_index;
    bool is_certain = true;
};

/// Resolves the symbolic links of `path`, except for its last component.
std::string resolve_parent_directory(std::string_view path) {
    return kit::join_path(kit::resolve_path(kit::get_parent_path(path)), kit::get_base_name(path));
}

class PathRuleEvaluator {
public:
    explicit PathRuleEvaluator(const sdk::Call& call) : m_call(&call) {}

    std::optional<PathAccess> find_access(const PolicyRule& rule) {
        const RulePaths paths(*m_call, rule.glob);
        return rule.subject == "read" ? find_read(paths) : find_change(paths, rule.subject);
    }

private:
    std::optional<PathAccess> find_read(const RulePaths& paths) {
        if (!m_reads) {
            m_reads = sdk::predict_reads(*m_call);
        }
        if (!m_reads->error.empty()) {
            throw std::runtime_error(std::string(m_reads->error));
        }
        for (const sdk::FileRead& read : m_reads->items) {
            const std::string real_path = kit::resolve_path(read.path);
            if (paths.matches_path(real_path) ||
                paths.matches_path(resolve_parent_directory(read.path))) {
                return PathAccess{std::string(read.path), read.command_index};
            }
            const auto is_read = [&](const std::string& path) {
                return sdk::is_file_read(
                    *m_call, read, kit::join_path(read.path, kit::relative_to(path, real_path)));
            };
            if (auto path =
                    read.is_recursive ? paths.find_descendant(real_path, is_read) : std::nullopt) {
                return PathAccess{std::move(*path), read.command_index};
            }
        }
        return std::nullopt;
    }

    /// Returns true if a change of `kind` to `path` is an `access`.
    static bool is_access(std::string_view access, EffectKind kind, const std::string& path) {
        const auto status = kit::get_link_status(path);
        if (!status) {
            return access != "modify" && sdk::FileEffect{.kind = kind}.writes_content();
        }
        // Each file that a copy into a directory overwrites has an effect of its own.
        return access != "create" && kind != EffectKind::create &&
               (kind != EffectKind::replace || !S_ISDIR(status->st_mode));
    }

    static std::optional<PathAccess> match_effect(const RulePaths& paths, std::string_view access,
                                                  const sdk::FileEffect& effect) {
        const bool is_certain = effect.certainty == sdk::FileEffect::Certainty::exact;
        if (paths.matches_path(effect.path) && is_access(access, effect.kind, effect.path)) {
            return PathAccess{effect.path, effect.command_index, is_certain};
        }
        const bool changes_descendants = is_certain && !effect.writes_content() &&
                                         access != "create" &&
                                         (effect.recursive || effect.kind == EffectKind::move) &&
                                         !kit::read_link_target(effect.path);
        const auto is_any_file = [](const std::string&) { return true; };
        if (auto path = changes_descendants ? paths.find_descendant(effect.path, is_any_file)
                                            : std::nullopt) {
            return PathAccess{std::move(*path), effect.command_index};
        }
        return std::nullopt;
    }

    std::optional<PathAccess> find_change(const RulePaths& paths, std::string_view access) {
        for (const sdk::Write& write : m_call->writes()) {
            const EffectKind kind =
                write.kind == sdk::Write::Kind::remove ? EffectKind::remove : EffectKind::edit;
            for (const std::string& path :
                 {std::string(write.real_path), resolve_parent_directory(write.path)}) {
                if (paths.matches_path(path) && is_access(access, kind, path)) {
                    return PathAccess{path, write.command};
                }
            }
        }
        if (!m_effects) {
            m_effects = sdk::predict_effects(*m_call);
        }
        std::optional<PathAccess> found;
        for (const sdk::FileEffect& effect : m_effects->items) {
            if (auto match = match_effect(paths, access, effect);
                match && (!found || !found->is_certain)) {
                found = std::move(match);
            }
        }
        return found;
    }

    const sdk::Call* m_call;
    std::optional<sdk::FileReads> m_reads;
    std::optional<sdk::FileEffects> m_effects;
};

} // namespace

std::vector<PathViolation> find_path_violations(const sdk::Call& call, const Policy& policy) {
    PathRuleEvaluator evaluator(call);
    std::vector<PathViolation> violations;
    policy.for_each_rule(RuleKind::path, [&](const PolicyRule& rule) {
        if (const auto access = evaluator.find_access(rule)) {
            MatchCollector collector(policy);
            collector.add_match(rule, access->is_certain ? MatchResult::yes : MatchResult::maybe);
            violations.push_back(
                {.path = access->path,
                 .display_path = kit::format_display_path(
                     access->path, kit::resolve_path(call.project()), call.places().home),
                 .command_index = access->command_index,
                 .result = collector.get_decision()});
        }
    });
    return violations;
}

} // namespace gatehouse::shellgate::policy
