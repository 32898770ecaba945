#include "rule_loader.hpp"

#include "hookify/hookify.hpp"
#include "rule_reader.hpp"
#include "trigger_pattern.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <deque>
#include <set>

namespace gatehouse::command_rules {
namespace {

using kit::concat;
using RuleState = sdk::RuleEntry::State;

struct RuleDirectory {
    std::string path;
    /// The repository directory that it configures. Empty for the user's and the built-in rules.
    std::string_view repository{};
};

/// Returns the directories nearest first, with the built-in one last.
std::vector<RuleDirectory> list_rule_directories(const sdk::Declare& plan) {
    std::vector<RuleDirectory> directories;
    for (const sdk::ConfigDirectory& directory : plan.list_config_directories()) {
        directories.push_back({concat(directory.path, "/commands"), directory.repository});
    }
    // Managed rule files alone do not lock the built-in rules.
    if (!plan.is_managed_only() || !plan.layers().empty()) {
        directories.push_back({.path = concat(plan.places().rules, "/commands")});
    }
    return directories;
}

struct LoadedFile {
    ParsedFile parsed;
    std::string_view repository;
    /// The path of the nearer file that replaces this one, if any.
    std::string_view replaced_by{};
};

class RuleLoader {
public:
    explicit RuleLoader(sdk::Declare& plan) : m_plan(&plan) {}

    void declare() {
        if (!read_settings()) {
            return;
        }
        std::vector<std::string_view> repositories;
        for (const RuleDirectory& directory : list_rule_directories(*m_plan)) {
            if (!directory.repository.empty() &&
                !std::ranges::contains(repositories, directory.repository)) {
                repositories.push_back(directory.repository);
            }
            for (const std::string_view name : m_plan->list_folder(directory.path)) {
                if (!name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"))) {
                    load_file(directory, name);
                }
            }
        }
        for (LoadedFile& loaded : m_files) {
            list_and_filter_rules(loaded);
        }
        add_check(sdk::Event::before_shell, sdk::Stream::commands, make_command_pattern);
        add_check(sdk::Event::before_other_tool, sdk::Stream::tool, make_tool_pattern);
        hookify::declare_rules(*m_plan, repositories, [&](std::string_view name) {
            m_known_names.emplace(name);
            return find_disabling_file(hookify::k_group_name, name);
        });
        for (const auto& [file, entry] : m_disabled) {
            if (!m_known_names.contains(entry.text())) {
                m_plan->warn(file, entry.line(),
                             concat("`disable` has `", entry.text(), "`, which is not the name ",
                                    "of a command rule or rule file"));
            }
        }
    }

private:
    /// Returns false if the nearest trusted layer switches the plugin off.
    bool read_settings() {
        std::optional<bool> enabled;
        for (const sdk::Layer& layer : m_plan->layers()) {
            if (!layer.value.is_false()) {
                enabled = enabled.value_or(true);
                read_disabled_names(layer);
            } else if (m_plan->ask_trust(layer, "switch off every command rule")) {
                enabled = enabled.value_or(false);
            }
        }
        return enabled.value_or(true);
    }

    void read_disabled_names(const sdk::Layer& layer) {
        const sdk::Value names = layer.value["disable"];
        if (!names.items().empty() &&
            m_plan->ask_trust(
                layer, kit::escape_control_characters(concat("disable the command rules ",
                                                             kit::join(names.strings(), ", "))))) {
            for (const sdk::Value entry : names.items()) {
                m_disabled.emplace_back(layer.file, entry);
            }
        }
    }

    std::expected<ParsedFile, FormatError> read_rule_file(std::string_view path) {
        const auto text = m_plan->read_file(path);
        if (!text.value) {
            return std::unexpected(FormatError{.cause = std::string(text.error)});
        }
        return read_rule_text(*m_plan, *text.value);
    }

    void load_file(const RuleDirectory& directory, std::string_view file_name) {
        const std::string& path = m_strings.emplace_back(concat(directory.path, '/', file_name));
        const std::string_view name = file_name.substr(0, file_name.rfind('.'));
        m_known_names.emplace(name);
        auto parsed = read_rule_file(path);
        if (!parsed) {
            const auto& [line, cause] = parsed.error();
            m_plan->warn(path, line, concat("this rule file is skipped: ", cause));
            m_plan->list_rule({.state = RuleState::skipped,
                               .name = std::string(name),
                               .file = path,
                               .note = line == 0 ? cause : concat("line ", line, ": ", cause)});
            return;
        }
        parsed->file.name = name;
        parsed->file.path = path;
        const std::string_view replaced_by = find_replacement(parsed->file);
        m_files.push_back({.parsed = std::move(*parsed),
                           .repository = directory.repository,
                           .replaced_by = replaced_by});
    }

    /// Until a repository's file is trusted, it applies beside the file of the same name.
    std::string_view find_replacement(const RuleFile& file) {
        const std::string origin = kit::is_in_directory(file.path, m_plan->places().rules)
                                       ? concat("the built-in command rules ", file.name)
                                       : concat("the command rules in ", file.path);
        for (const LoadedFile& nearer : m_files) {
            const RuleFile& candidate = nearer.parsed.file;
            if (candidate.name == file.name &&
                (nearer.repository.empty() ||
                 m_plan->ask_file_trust(candidate.path, nearer.repository,
                                        kit::escape_control_characters("replace " + origin)))) {
                return candidate.path;
            }
        }
        return {};
    }

    /// Returns the config file that disables the rule `name` or its `group`, if one does.
    std::optional<std::string_view> find_disabling_file(std::string_view group,
                                                        std::string_view name) const {
        const auto found = std::ranges::find_if(m_disabled, [&](const auto& setting) {
            return kit::is_one_of(setting.second.text(), {group, name});
        });
        return found == m_disabled.end() ? std::nullopt : std::optional(found->first);
    }

    /// Lists each rule of `loaded`, and removes those that are not active.
    void list_and_filter_rules(LoadedFile& loaded) {
        RuleFile& file = loaded.parsed.file;
        std::vector<Rule> rules = std::exchange(file.rules, {});
        for (std::size_t index = 0; index < rules.size(); ++index) {
            Samples& samples = loaded.parsed.samples[index];
            sdk::RuleEntry entry{.name = concat(file.name, '/', rules[index].name),
                                 .file = std::string(file.path),
                                 .note = std::string(rules[index].reason),
                                 .should_match = std::move(samples.should_match),
                                 .should_pass = std::move(samples.should_pass)};
            const auto disabling_file = find_disabling_file(file.name, entry.name);
            if (!loaded.replaced_by.empty()) {
                entry.state = RuleState::overridden;
                entry.note = concat("by ", loaded.replaced_by);
            } else if (disabling_file) {
                entry.state = RuleState::disabled;
                entry.note = concat("by ", *disabling_file);
            } else {
                file.rules.push_back(std::move(rules[index]));
            }
            m_plan->list_rule(entry);
            m_known_names.insert(entry.name);
        }
    }

    void add_check(sdk::Event event, sdk::Stream stream,
                   std::string (*make_pattern)(const RuleFile&)) {
        const sdk::Check check = m_plan->add_check({.on = {event}, .guards = true, .remote = true});
        std::vector<RuleFile> files;
        for (const LoadedFile& loaded : m_files) {
            RuleFile file = loaded.parsed.file;
            std::erase_if(file.rules, [&](const Rule& rule) {
                return rule.tool.include.empty() == (stream == sdk::Stream::tool);
            });
            if (file.rules.empty()) {
                continue;
            }
            if (const auto added = check.try_watch(stream, make_pattern(file)); added.value) {
                files.push_back(std::move(file));
            } else {
                m_plan->warn(file.path, 0, concat("this rule file is skipped: ", added.error));
            }
        }
        check.keep(kit::PackedTable<RuleFile>::pack_items(files));
    }

    sdk::Declare* m_plan;
    /// Nearest first.
    std::vector<LoadedFile> m_files;
    /// Each trusted `disable` entry, with its config file.
    std::vector<std::pair<std::string_view, sdk::Value>> m_disabled;
    std::set<std::string, std::less<>> m_known_names{std::string(hookify::k_group_name)};
    /// Owns the paths that `m_files` views.
    std::deque<std::string> m_strings;
};

} // namespace

void declare_rules(sdk::Declare& plan) {
    RuleLoader(plan).declare();
}

} // namespace gatehouse::command_rules
