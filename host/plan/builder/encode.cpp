#include "plan/builder/encode.hpp"

#include "clients/guard_facts.hpp"
#include "match/runtime/pattern_set.hpp"
#include "plan/builder/build_cache.hpp"
#include "plan/builder/managed_layer.hpp"
#include "plan/builder/read_only_compiler.hpp"
#include "plan/builder/secret_detector.hpp"
#include "plan/reader/cache.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::plan {
namespace {

constexpr std::size_t k_max_warning_count = 20;
constexpr std::chrono::minutes k_slow_plugin_retry_delay{1};

std::string load_or_compile_patterns(const std::vector<match::TranslatedPattern>& patterns) {
    return load_or_compute("patterns", kit::pack(patterns),
                           [&] { return match::compile_patterns(patterns); });
}

/// A renamed shipd directory, or a third party's own files, may be in any subdirectory.
bool is_shareable(const ResolvedConfig& resolved_config) {
    return !resolved_config.config.has_custom_rule_directory &&
           std::ranges::none_of(resolved_config.plugins, [](const PluginEntry& plugin) {
               return !plugin.is_bundled && !plugin.declaration.inputs.empty();
           });
}

std::string format_client_paths() {
    std::set<std::string> paths;
    for (const sdk::ClientFile& file : clients::make_client_facts().files) {
        if (!file.directory.starts_with('/')) {
            const std::string path = kit::concat(file.directory, '/', file.name);
            paths.emplace(path.contains('*') ? kit::get_parent_path(path) : path);
        }
    }
    return kit::join(paths, "\n");
}

struct PatternGroup {
    std::uint32_t events = 0;
    std::vector<match::TranslatedPattern> patterns;
    std::vector<std::vector<PatternOwner>> owners;
    /// The index in `patterns` of each pattern, keyed by its exact form.
    std::map<std::string_view, std::size_t> index_by_pattern;
};

/// Returns `resolved_config`, preceded by its managed part if it has one.
std::vector<const ResolvedConfig*> list_config_parts(const ResolvedConfig& resolved_config) {
    std::vector<const ResolvedConfig*> parts{resolved_config.managed.get(), &resolved_config};
    std::erase(parts, nullptr);
    return parts;
}

class PlanBuilder {
public:
    explicit PlanBuilder(const ResolvedConfig& resolved_config)
        : m_resolved_config(&resolved_config) {}

    std::string build_plan() && {
        for (const ResolvedConfig* part : list_config_parts(*m_resolved_config)) {
            for (const PluginEntry& plugin : part->plugins) {
                const PluginEntry* managed_plugin = part->find_managed_plugin(plugin.name);
                if (managed_plugin == nullptr || !has_same_checks(plugin, *managed_plugin)) {
                    add_plugin(plugin, part->is_managed_only);
                }
            }
        }
        for (const PatternGroup& group : m_pattern_groups) {
            m_index.databases.push_back(build_database(group));
        }
        m_index.launchers = m_encoder.add_section(m_resolved_config->launchers);
        m_index.secret_table = m_encoder.add_section(compile_secret_table(*m_resolved_config));
        m_index.secret_settings = m_encoder.add_section(pack_secret_settings(*m_resolved_config));
        if (const auto& managed = m_resolved_config->managed;
            managed && managed->launchers != m_resolved_config->launchers) {
            m_index.managed_launchers = m_encoder.add_section(managed->launchers);
        }
        add_inputs();
        m_index.is_shareable = is_shareable(*m_resolved_config);
        m_index.client_paths = m_encoder.add_section(format_client_paths());
        m_index.read_only_rules =
            m_encoder.add_section(load_or_compute("tables", "read-only", compile_read_only_rules));
        const std::string warnings = format_warnings();
        const auto errors = sdk::abi::each(m_resolved_config->config.errors,
                                           std::mem_fn(&config::ConfigProblem::format_message));
        m_index.settings = m_resolved_config->settings;
        m_index.warnings = warnings;
        m_index.config_errors.assign(errors.begin(), errors.end());
        return std::move(m_encoder).finish_plan(m_index);
    }

private:
    void add_plugin(const PluginEntry& plugin, bool is_managed) {
        const PluginDeclaration& declaration = plugin.declaration;
        if (declaration.has_timed_out) {
            m_index.expiry_time = std::chrono::floor<std::chrono::seconds>(
                                      state::get_current_time() + k_slow_plugin_retry_delay)
                                      .count();
        }
        if (declaration.checks.empty()) {
            return;
        }
        for (std::uint32_t check_index = 0; const DeclaredCheck& check : declaration.checks) {
            add_patterns(check);
            m_index.checks.push_back(
                {.plugin_index = static_cast<std::uint32_t>(m_index.plugins.size()),
                 .index_in_plugin = check_index++,
                 .events = check.events,
                 .flags = check.flags,
                 .data = m_encoder.add_section(check.data)});
        }
        m_index.plugins.push_back({.name = plugin.name,
                                   .is_bundled = plugin.is_bundled,
                                   .may_allow = plugin.may_allow,
                                   .splits_calls = plugin.splits_calls,
                                   .is_managed = is_managed,
                                   .disable_variable = plugin.disable_variable,
                                   .library = plugin.library,
                                   .failure = declaration.failure,
                                   .options = m_encoder.add_section(declaration.options)});
    }

    void add_patterns(const DeclaredCheck& check) {
        m_pattern_groups.emplace_back();
        for (std::uint32_t pattern_index = 0; const DeclaredPattern& declaration : check.patterns) {
            const std::uint32_t stream = declaration.stream;
            const match::TranslatedPattern& pattern = declaration.pattern;
            PatternGroup& group =
                stream == GH_STREAM_OWN ? m_pattern_groups.back() : m_pattern_groups[stream];
            group.events |= check.events;
            const std::size_t pattern_count = group.patterns.size();
            const std::size_t group_index =
                stream == GH_STREAM_OWN
                    ? pattern_count
                    : group.index_by_pattern.try_emplace(pattern.exact_source, pattern_count)
                          .first->second;
            if (group_index == pattern_count) {
                group.patterns.emplace_back(pattern).locatable = stream == GH_STREAM_OWN;
                group.owners.emplace_back();
            }
            group.owners[group_index].emplace_back(
                static_cast<std::uint32_t>(m_index.checks.size()), pattern_index++);
        }
    }

    PatternDatabase build_database(const PatternGroup& group) {
        if (group.patterns.empty()) {
            return {};
        }
        const std::string compiled = load_or_compile_patterns(group.patterns);
        // A plugin that runs in a child process could not report a corrupt pattern of its own.
        const std::size_t verified_size = group.patterns.front().locatable
                                              ? compiled.size()
                                              : match::PatternSet::get_index_size(compiled);
        return {.events = group.events,
                .patterns = m_encoder.add_section(compiled, verified_size),
                .owners = m_encoder.add_section(
                    kit::PackedTable<std::vector<PatternOwner>>::pack_items(group.owners))};
    }

    void add_inputs() {
        support::InputTracker common_inputs;
        support::InputTracker added_line_inputs;
        std::vector<const PluginEntry*> plugins;
        for (const ResolvedConfig* part : list_config_parts(*m_resolved_config)) {
            for (const support::TrackedInput& input : part->inputs.get_inputs()) {
                common_inputs.add_input(input);
            }
            for (const PluginEntry& plugin : part->plugins) {
                plugins.push_back(&plugin);
            }
        }
        const std::vector<support::TrackedInput> config_inputs = common_inputs.get_inputs();
        for (const PluginEntry* plugin : plugins) {
            const bool is_for_added_lines =
                sdk::abi::has(plugin->declaration.flags, GH_PLUGIN_READS_FOR_ADDED_LINES);
            for (const support::TrackedInput& input : plugin->declaration.inputs) {
                const bool is_known_absent =
                    input.stamp == 0 && std::ranges::binary_search(config_inputs, input.path, {},
                                                                   &support::TrackedInput::path);
                (is_for_added_lines && !is_known_absent ? added_line_inputs : common_inputs)
                    .add_input(input);
            }
        }
        m_index.inputs = m_encoder.add_section(common_inputs.pack_stamps());
        m_index.inputs_for_added_lines = m_encoder.add_section(added_line_inputs.pack_stamps());
    }

    std::string format_warnings() const {
        std::vector<config::ConfigProblem> problems = m_resolved_config->config.errors;
        problems.append_range(m_resolved_config->config.warnings);
        std::vector<std::string> lines;
        for (const config::ConfigProblem& problem :
             problems | std::views::take(k_max_warning_count)) {
            lines.push_back("gatehouse: " + problem.format_message());
        }
        if (problems.size() > k_max_warning_count) {
            lines.push_back(kit::concat("gatehouse: and ", problems.size() - k_max_warning_count,
                                        " more; `gatehouse doctor` lists them all"));
        }
        return kit::join(lines, "\n");
    }

    const ResolvedConfig* m_resolved_config;
    PlanEncoder m_encoder;
    PlanIndex m_index;
    /// In the order of Index::databases.
    std::vector<PatternGroup> m_pattern_groups = std::vector<PatternGroup>(k_stream_count);
};

} // namespace

std::string encode_plan(const ResolvedConfig& resolved_config) {
    return PlanBuilder(resolved_config).build_plan();
}

void cache_plan(const ResolvedConfig& resolved_config, std::string_view directory,
                std::string_view plan) {
    const bool has_racy_input =
        std::ranges::any_of(list_config_parts(resolved_config), [](const ResolvedConfig* part) {
            return part->inputs.has_racy_input() ||
                   std::ranges::any_of(part->plugins, [](const PluginEntry& plugin) {
                       return plugin.declaration.has_racy_input;
                   });
        });
    if (!has_racy_input) {
        write_cached_plan(directory, plan);
    }
}

} // namespace gatehouse::plan
