// Rails's tasks that empty a database.
#include "databases/settings_code.hpp"
#include "databases/target.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <ranges>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

/// Parses the YAML subset that database.yml uses: nested maps, anchors and merge keys.
class YamlDocument {
public:
    struct YamlEntry {
        std::size_t indent = 0;
        Text key, get_value;
    };

    explicit YamlDocument(Text yaml) {
        for (const Text line : kit::split_lines(yaml)) {
            const Text text = kit::trim(line);
            if (const std::size_t colon = text.find(':');
                colon != Text::npos && !text.starts_with("<%")) {
                m_entries.push_back({line.find_first_not_of(' '),
                                     unquote_value(text.substr(0, colon)),
                                     kit::trim(text.substr(colon + 1))});
            }
        }
    }

    const YamlEntry* find_top_level_entry(Text key) const {
        const auto found = std::ranges::find_if(m_entries, [&](const YamlEntry& entry) {
            return entry.indent == 0 && entry.key == key;
        });
        return found == m_entries.end() ? nullptr : &*found;
    }

    /// Returns the direct members of `map`, followed by the members that it merges.
    std::vector<const YamlEntry*> list_members(const YamlEntry* map, int depth = 0) const {
        std::vector<const YamlEntry*> direct_members;
        std::vector<const YamlEntry*> merged;
        if (map == nullptr || depth > 3) {
            return direct_members;
        }
        if (map->get_value.starts_with('*')) {
            const std::string anchor = kit::concat('&', map->get_value.substr(1));
            const auto found = std::ranges::find(m_entries, anchor, &YamlEntry::get_value);
            return list_members(found == m_entries.end() ? nullptr : &*found, depth + 1);
        }
        const std::span following_entries(map + 1, std::to_address(m_entries.end()));
        for (const YamlEntry& entry :
             following_entries | std::views::take_while([&](const YamlEntry& next) {
                 return next.indent > map->indent;
             })) {
            if (entry.indent == following_entries.front().indent && entry.key == "<<") {
                merged = list_members(&entry, depth);
            } else if (entry.indent == following_entries.front().indent) {
                direct_members.push_back(&entry);
            }
        }
        direct_members.append_range(merged);
        return direct_members;
    }

    Text get_value(const YamlEntry* map, Text key) const {
        const auto map_members = list_members(map);
        const auto found = std::ranges::find(map_members, key, &YamlEntry::key);
        return found == map_members.end() ? "" : (*found)->get_value;
    }

private:
    std::vector<YamlEntry> m_entries;
};

std::vector<std::string> list_rails_dotenv_files(const std::string& environment) {
    std::vector<std::string> files{".env." + environment + ".local", ".env." + environment, ".env"};
    if (environment != "test") {
        files.insert(files.begin() + 1, ".env.local");
    }
    return files;
}

class RailsDatabaseConfig {
public:
    RailsDatabaseConfig(const ToolInvocation& invocation, const std::string& environment)
        : m_environment(environment),
          m_code(invocation, k_config_file, list_rails_dotenv_files(environment)),
          m_document(m_code.get_text()) {}

    static constexpr Text k_config_file = "config/database.yml";

    /// `task_suffix` is the text after the task name, which may select one of several databases.
    std::vector<DatabaseTarget> list_targets(Text task_suffix) const {
        std::vector<DatabaseTarget> targets = list_environment_targets(m_environment, task_suffix);
        // A task in the development environment also applies to the test database.
        if (m_environment == "development" && task_suffix.empty() &&
            !m_code.find_variable("DATABASE_URL") && !m_code.find_variable("SKIP_TEST_DATABASE")) {
            targets.append_range(list_environment_targets("test", task_suffix));
        }
        return targets;
    }

private:
    using YamlEntry = YamlDocument::YamlEntry;

    std::vector<DatabaseTarget> list_environment_targets(Text environment, Text task_suffix) const {
        const YamlEntry* section = m_document.find_top_level_entry(environment);
        const auto members = m_document.list_members(section);
        const auto is_map = [&](const YamlEntry* member) {
            return !m_document.list_members(member).empty();
        };
        if (members.empty() || !std::ranges::all_of(members, is_map)) {
            return {make_target(section, "primary")};
        }
        const bool selects_database = std::ranges::contains(members, task_suffix, &YamlEntry::key);
        std::vector<DatabaseTarget> targets;
        for (const YamlEntry* member : members) {
            if ((!selects_database || member->key == task_suffix) &&
                m_document.get_value(member, "replica") != "true" &&
                m_document.get_value(member, "database_tasks") != "false") {
                targets.push_back(make_target(member, member->key));
            }
        }
        return targets;
    }

    std::optional<SourcedValue> find_setting(const YamlEntry* database, Text key) const {
        const Text direct_value = m_document.get_value(database, key);
        return evaluate_value(
            direct_value.empty()
                ? m_document.get_value(m_document.find_top_level_entry("shared"), key)
                : direct_value);
    }

    /// Evaluates `value`, which may contain ERB.
    std::optional<SourcedValue> evaluate_value(Text value) const {
        const std::size_t code = value.find("<%=");
        if (code == Text::npos) {
            return m_code.evaluate_expression(kit::concat('"', unquote_value(value), '"'));
        }
        const bool is_single_expression = code <= 1 && value.find("%>") + 3 >= value.size();
        if (is_single_expression) {
            return m_code.evaluate_address(value.substr(code, value.find("%>") - code));
        }
        // Convert the value to a Ruby string, so that each ERB tag is interpolated.
        std::string text = kit::concat('`', value.substr(value.starts_with('"') ? 1 : 0), '`');
        for (const auto& [from, to] :
             std::to_array<std::pair<Text, Text>>({{"<%=", "#{"}, {"%>", "}"}})) {
            for (std::size_t offset = text.find(from); offset != Text::npos;
                 offset = text.find(from, offset)) {
                text.replace(offset, from.size(), to);
            }
        }
        return m_code.evaluate_expression(text);
    }

    DatabaseTarget make_target(const YamlEntry* database, Text name) const {
        std::string url_variable = kit::concat(name, "_DATABASE_URL");
        std::ranges::transform(url_variable, url_variable.begin(), [](char letter) {
            return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
        });
        const bool is_url_itself =
            database != nullptr && is_url(unquote_value(database->get_value));
        const auto url =
            (is_url_itself ? evaluate_value(database->get_value) : find_setting(database, "url"))
                .or_else([&] { return m_code.find_variable(url_variable); })
                .or_else([&] {
                    return name == "primary" ? m_code.find_variable("DATABASE_URL") : std::nullopt;
                });
        const auto host = find_setting(database, "host").or_else([&] {
            if (database == nullptr) {
                return m_code.find_variable(
                    "DB_HOST"); // Without a config file, use the conventional variable.
            }
            const bool is_postgres =
                get_text_or_default(find_setting(database, "adapter")).starts_with("postg");
            return is_postgres ? m_code.find_variable("PGHOST") : std::nullopt;
        });
        return make_url_or_host_target(url, host,
                                       get_text_or_default(find_setting(database, "database")));
    }

    std::string m_environment;
    SettingsEvaluator m_code;
    YamlDocument m_document;
};

/// Returns the suffix after the task name if `word` is a destructive Rails task, else nullopt.
std::optional<Text> parse_destructive_task_suffix(Text word) {
    // Loading a schema drops each of its tables first, and db:setup loads one.
    for (const Text task :
         {"db:reset", "db:drop", "db:purge", "db:setup", "db:schema:load", "db:structure:load",
          "db:migrate:reset", "db:seed:replant", "db:truncate_all"}) {
        if (word == task || word.starts_with(kit::concat(task, ':'))) {
            return word.substr(std::min(task.size() + 1, word.size()));
        }
    }
    return std::nullopt;
}

OptionalFinding check_rails_task(const ToolInvocation& app, const std::string& environment,
                                 Text task) {
    const auto task_suffix = parse_destructive_task_suffix(task);
    if (!task_suffix) {
        return std::nullopt;
    }
    const DestructiveAction action{.title = kit::concat("rails ", task),
                                   .verb_phrase = k_empty_tables_phrase};
    if (is_unresolved(environment)) {
        return make_database_hold(action, "a database that is not known until it runs",
                                  environment);
    }
    OptionalFinding hold;
    for (const DatabaseTarget& target :
         RailsDatabaseConfig(app, environment).list_targets(*task_suffix)) {
        hold = merge_database_holds(std::move(hold), make_hold_if_remote(app, action, target));
    }
    return hold;
}

} // namespace

OptionalFinding check_rails(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options = "e|environment= h|n|dry-run|T|tasks|D|describe|inert"});
    if (arguments.has_option("inert")) {
        return std::nullopt;
    }
    // Rake treats `NAME=value` arguments as environment variables.
    ToolInvocation app = invocation.relocate_to_app_root(RailsDatabaseConfig::k_config_file);
    std::vector<gh_variable> variables;
    variables.reserve(arguments.operands.size());
    for (const sdk::Word& word : arguments.operands) {
        if (const auto variable = parse_assignment(word, app.environment)) {
            app.environment = &variables.emplace_back(*variable);
        }
    }
    const std::string environment =
        get_text_or_default(find_option(arguments, "environment")
                                .or_else([&] { return app.find_variable("RAILS_ENV"); })
                                .or_else([&] { return app.find_variable("RACK_ENV"); }),
                            "development");
    OptionalFinding hold;
    for (const sdk::Word& task : arguments.operands) {
        hold = merge_database_holds(std::move(hold), check_rails_task(app, environment, task.text));
    }
    return hold;
}

} // namespace gatehouse::shellgate::team
