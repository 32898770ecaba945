// Checks `dotnet ef` commands that target a named or non-local database.
#include "databases/target.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr kit::OptionGrammar k_ef_grammar{
    .options = "connection= c|context= p|project= s|startup-project= file= startup-file= "
               "framework= configuration= runtime= msbuildprojectextensionspath= o= n= f|force "
               "dry-run h|help offline",
    .value_separators = "=:"};

constexpr Text k_connection_strings_prefix = "connectionstrings:";

/// Returns the part of `text` between `open` and the next `close`.
Text extract_delimited_text(Text text, Text open, char close) {
    const std::size_t index = text.find(open);
    text = index == Text::npos ? "" : text.substr(index + open.size());
    return text.substr(0, text.find(close));
}

/// The application's settings, merged as .NET's default host merges them.
class DotnetConfiguration {
public:
    DotnetConfiguration(const ToolInvocation& invocation, const kit::ParsedArguments& arguments)
        : m_invocation(&invocation), m_startup_directory(find_startup_directory(arguments)) {
        const auto command_line_settings = parse_command_line_settings(
            std::span(arguments.operands)
                .subspan(arguments.separator_index.value_or(arguments.operands.size())));
        const SourcedValue environment = get_environment_name(command_line_settings);
        if (m_startup_directory.empty() || is_unresolved(environment.text)) {
            return;
        }
        load_settings_file(m_startup_directory + "/appsettings.json");
        load_environment_file(kit::to_lowercase(environment.text));
        if (kit::to_lowercase(environment.text) == "development") {
            load_user_secrets();
        }
        for (const Text name : invocation.list_variable_names()) {
            if (kit::to_lowercase(name).starts_with("connectionstrings")) {
                set_value(make_setting_key(name),
                          invocation.find_variable(name).value_or(SourcedValue()));
            }
        }
        for (const auto& [key, value] : command_line_settings) {
            set_value(key, value);
        }
    }

    /// Returns the connection strings, keyed by lowercase name.
    const std::map<std::string, SourcedValue>& get_connections() const { return m_connections; }

    /// Returns a connection string literal from the application's code, common in small projects.
    std::optional<SourcedValue> find_hardcoded_connection() const {
        for (const std::string& file : list_source_files()) {
            const std::string code = m_invocation->read_file(file).text;
            if (code.contains(".UseSqlite(")) {
                return SourcedValue{"Data Source=:memory:",
                                    std::string(m_invocation->get_display_path(file))};
            }
            for (const Text call :
                 {".UseSqlServer(\"", ".UseSqlServer(@\"", ".UseNpgsql(\"", ".UseMySql(\""}) {
                if (const Text text = extract_delimited_text(code, call, '"'); text.contains('=')) {
                    return SourcedValue{std::string(text),
                                        std::string(m_invocation->get_display_path(file))};
                }
            }
        }
        return std::nullopt;
    }

    /// Returns true if the application's code configures SQLite and no other provider.
    bool uses_only_sqlite() const {
        static constexpr auto k_server_providers =
            std::to_array<Text>({".usesqlserver", ".useazuresql", ".usenpgsql", ".usemysql",
                                 ".useoracle", ".usecosmos"});
        std::string code;
        for (const std::string& file : list_source_files()) {
            code += kit::to_lowercase(m_invocation->read_file(file).text);
        }
        return code.contains(".usesqlite(") &&
               std::ranges::none_of(k_server_providers,
                                    [&](Text call) { return code.contains(call); });
    }

private:
    std::vector<std::string> list_source_files() const {
        std::vector<std::string> files;
        for (const Text subdirectory : {"", "/Data", "/Models"}) {
            files.append_range(
                list_files_with_suffix(kit::concat(m_startup_directory, subdirectory), ".cs"));
        }
        return files;
    }

    static std::string make_setting_key(Text name) {
        std::string key = kit::to_lowercase(name);
        for (std::size_t index = key.find("__"); index != Text::npos;
             index = key.find("__", index)) {
            key.replace(index, 2, ":");
        }
        return key;
    }

    /// Parses `--Key value`, `--Key=value`, `Key=value` and `/Key value`.
    static std::map<std::string, SourcedValue>
    parse_command_line_settings(std::span<const sdk::Word> words) {
        std::map<std::string, SourcedValue> settings;
        for (std::size_t index = 0; index < words.size(); ++index) {
            const Text word = words[index].text;
            const Text key = word.substr(0, word.find('='));
            const bool attached = key.size() < word.size();
            if (attached || index + 1 < words.size()) {
                settings[kit::to_lowercase(
                    key.substr(std::min(key.find_first_not_of("-/"), key.size())))] = {
                    std::string(attached ? word.substr(key.size() + 1) : words[++index].text),
                    std::string(key)};
            }
        }
        return settings;
    }

    static std::vector<std::string> list_files_with_suffix(const std::string& directory,
                                                           Text suffix) {
        const auto names = kit::read_sorted_names(directory);
        if (!names) {
            return {}; // dotnet runs as the same user, and finds no project there either.
        }
        std::vector<std::string> files;
        for (const std::string& name : *names) {
            if (name.ends_with(suffix)) {
                files.push_back(kit::concat(directory, '/', name));
            }
        }
        return files;
    }

    SourcedValue
    get_environment_name(const std::map<std::string, SourcedValue>& command_line_settings) const {
        if (const auto setting = command_line_settings.find("environment");
            setting != command_line_settings.end()) {
            return setting->second;
        }
        return m_invocation->find_variable("ASPNETCORE_ENVIRONMENT")
            .or_else([&] { return m_invocation->find_variable("DOTNET_ENVIRONMENT"); })
            .value_or(SourcedValue{"Development", ""});
    }

    std::string find_startup_directory(const kit::ParsedArguments& arguments) const {
        const auto root = kit::find_ancestor_containing(m_invocation->get_absolute_path("."),
                                                        ".config/dotnet-ef.json");
        const sdk::Value defaults =
            root ? m_invocation->read_json(*root + "/.config/dotnet-ef.json") : sdk::Value();
        const auto find_project_path = [&](Text flag, Text file_flag,
                                           Text key) -> std::optional<std::string> {
            if (const auto word = arguments.find_value(flag).or_else(
                    [&] { return arguments.find_value(file_flag); })) {
                return word->known ? m_invocation->get_absolute_path(word->text) : "";
            }
            return defaults[key].is_string()
                       ? std::optional(kit::make_absolute_path(*root, defaults[key].text()))
                       : std::nullopt;
        };
        const std::string path =
            find_project_path("startup-project", "startup-file", "startupProject")
                .or_else([&] { return find_project_path("project", "file", "project"); })
                .value_or(m_invocation->directory);
        return path.empty() || kit::is_directory(path) ? path
                                                       : std::string(kit::get_parent_path(path));
    }

    void set_value(const std::string& key, SourcedValue value) {
        if (key.starts_with(k_connection_strings_prefix)) {
            m_connections[key.substr(k_connection_strings_prefix.size())] = std::move(value);
        }
    }

    void load_settings_file(const std::string& path) {
        const auto add_setting = [&](const std::string& key, sdk::Value value) {
            set_value(kit::to_lowercase(key),
                      {std::string(value.text()),
                       kit::concat(key, " in ", m_invocation->get_display_path(path))});
        };
        for (const sdk::Value member : m_invocation->read_json(path).members()) {
            if (member.is_string()) {
                add_setting(std::string(member.key()), member);
            }
            for (const sdk::Value inner : member.members()) {
                add_setting(kit::concat(member.key(), ':', inner.key()), inner);
            }
        }
    }

    void load_environment_file(const std::string& environment) {
        for (const std::string& file : list_files_with_suffix(m_startup_directory, ".json")) {
            if (kit::to_lowercase(kit::get_base_name(file)) ==
                "appsettings." + environment + ".json") {
                load_settings_file(file);
            }
        }
    }

    void load_user_secrets() {
        for (const std::string& file : list_files_with_suffix(m_startup_directory, "proj")) {
            const std::string project = m_invocation->read_file(file).text;
            if (const Text id = kit::trim(extract_delimited_text(project, "<UserSecretsId>", '<'));
                !id.empty()) {
                load_settings_file(m_invocation->get_home_path(
                    kit::concat(".microsoft/usersecrets/", id, "/secrets.json")));
            }
        }
    }

    const ToolInvocation* m_invocation;
    /// The startup project's directory. Empty if unknown.
    std::string m_startup_directory;
    std::map<std::string, SourcedValue> m_connections;
};

std::optional<DestructiveAction> classify_ef_command(Text program,
                                                     const kit::ParsedArguments& arguments) {
    const auto make_action = [](Text title, Text action) {
        return DestructiveAction{
            .rule = "efDatabaseUpdate", .title = std::string(title), .verb_phrase = action};
    };
    if (arguments.has_option("help") || arguments.has_option("dry-run")) {
        return std::nullopt;
    }
    if (program == "efbundle") {
        return make_action(program, "change the schema of");
    }
    if (has_word_sequence(arguments.operands, {"database", "update"})) {
        return make_action("dotnet ef database update",
                           has_word_sequence(arguments.operands, {"update", "0"})
                               ? "undo every migration of"
                               : "change the schema of");
    }
    if (has_word_sequence(arguments.operands, {"database", "drop"})) {
        return make_action("dotnet ef database drop", "delete");
    }
    if (has_word_sequence(arguments.operands, {"migrations", "remove"}) &&
        arguments.has_option("force") && !arguments.has_option("offline")) {
        return make_action("dotnet ef migrations remove --force", "undo the last migration of");
    }
    return std::nullopt;
}

OptionalFinding check_explicit_connection(const ToolInvocation& invocation,
                                          DestructiveAction action,
                                          const kit::ParsedArguments& arguments,
                                          const SourcedValue& text) {
    const std::size_t equals = text.text.find('=');
    if (kit::to_lowercase(kit::trim(Text(text.text).substr(0, equals))) != "name" ||
        std::ranges::count(text.text, '=') != 1) {
        const DatabaseTarget target = make_url_target(text);
        return target.address.hosts.empty()
                   ? make_database_hold(action, "a database whose server cannot be told",
                                        text.source)
                   : make_hold_if_remote(invocation, action, target);
    }
    const Text name = kit::trim(Text(text.text).substr(equals + 1));
    const std::string key = kit::to_lowercase(name.substr(name.rfind(':') + 1));
    const DotnetConfiguration configuration(invocation, arguments);
    if (const auto named = configuration.get_connections().find(key);
        named != configuration.get_connections().end()) {
        action.details.push_back(
            kit::concat(named->second.source, " names ",
                        kit::join(make_url_target(named->second).address.hosts, ", ")));
    }
    return make_database_hold(action, kit::concat("the database that the settings call ", name),
                              text.source);
}

OptionalFinding check_expanded_ef_command(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_ef_grammar);
    const auto action = classify_ef_command(invocation.get_program(), arguments);
    if (!action) {
        return std::nullopt;
    }
    if (const auto connection = find_option(arguments, "connection")) {
        return check_explicit_connection(invocation, *action, arguments, *connection);
    }
    const DotnetConfiguration configuration(invocation, arguments);
    // A launcher may replace the connection string, but SQLite can only open a file.
    if (invocation.environment_provider != nullptr && configuration.uses_only_sqlite()) {
        return make_hold_if_remote(invocation, *action, {.ignores_environment = true});
    }
    bool has_known_host = false;
    OptionalFinding connection_hold;
    for (const auto& [name, connection] : configuration.get_connections()) {
        const DatabaseTarget target = make_url_target(connection);
        connection_hold = merge_database_holds(std::move(connection_hold),
                                               make_hold_if_remote(invocation, *action, target));
        has_known_host = has_known_host || !target.address.hosts.empty();
    }
    if (connection_hold || has_known_host) {
        return connection_hold;
    }
    if (const auto connection = configuration.find_hardcoded_connection()) {
        return check_explicit_connection(invocation, *action, arguments, *connection);
    }
    sdk::Finding hold =
        make_database_hold(*action, "a database that no flag or settings file names", "");
    hold.alternative = "Name a local database with --connection, or ask the user to run this.";
    return hold;
}

} // namespace

OptionalFinding check_ef(const ToolInvocation& invocation) {
    // An `@file` argument expands to the lines of that response file.
    std::map<Text, std::string> files;
    ToolInvocation expanded = invocation;
    expanded.words.clear();
    for (const sdk::Word& word : invocation.words) {
        if (!word.text.starts_with('@')) {
            expanded.words.push_back(word);
            continue;
        }
        const auto file =
            files.emplace(word.text, invocation.read_file(word.text.substr(1)).text).first;
        for (const Text line : kit::split_lines(file->second)) {
            expanded.words.push_back({.text = kit::trim(line)});
        }
    }
    return check_expanded_ef_command(expanded);
}

} // namespace gatehouse::shellgate::team
