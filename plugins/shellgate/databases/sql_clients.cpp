// Checks `dropdb`, `pg_restore`, and the destructive statements run through `psql` or `mysql`.
#include "databases/sql_clients.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr kit::OptionGrammar k_psql_grammar{
    .options = "h|host= p|port= U|username= d|dbname= c|command= f|file= v|set|variable= o|output= "
               "L|log-file= F|field-separator= R|record-separator= P|pset= T|table-attr= l|list "
               "V|version",
    .allows_abbreviations = true};

constexpr kit::OptionGrammar k_dropdb_grammar{
    .options = "h|host= p|port= U|username= maintenance-db= V|version",
    .allows_abbreviations = true};

constexpr kit::OptionGrammar k_pg_restore_grammar{
    .options = "h|host= p|port= U|username= d|dbname= c|clean f|file= F|format= I|index= j|jobs= "
               "L|use-list= n|schema= N|exclude-schema= P|function= S|superuser= t|table= "
               "T|trigger= role= section= filter= l|list V|version",
    .allows_abbreviations = true};

constexpr kit::OptionGrammar k_mysql_grammar{
    .options = "h|host= P|port= u|user= p|password? D|database= e|execute= S|socket= init-command= "
               "defaults-file= defaults-extra-file= no-defaults login-path= protocol= "
               "defaults-group-suffix= default-character-set= connect-timeout= ssl-ca= ssl-cert= "
               "ssl-key= ssl-mode= V|version",
    .allows_abbreviations = true};

/// Returns the last value of `key` in any of `sections` (case-insensitive) of the INI `file`.
std::optional<SourcedValue> read_ini_value(const ToolInvocation& invocation, Text file,
                                           std::span<const std::string> sections, Text key) {
    const std::string text = invocation.read_file(file).text;
    std::optional<SourcedValue> found;
    Text section;
    for (Text line : kit::split_lines(text)) {
        line = kit::trim(line);
        const std::size_t equals = line.find('=');
        if (line.starts_with('[')) {
            section = line.substr(1, line.find(']') - 1);
        } else if (equals != Text::npos && kit::trim(line.substr(0, equals)) == key &&
                   std::ranges::contains(sections, kit::to_lowercase(section), kit::to_lowercase)) {
            found = {std::string(unquote_value(line.substr(equals + 1))),
                     kit::concat('[', section, "] in ", invocation.get_display_path(file))};
        }
    }
    return found;
}

/// Returns the value of `key` (`host` or `hostaddr`) in the libpq `service`.
std::optional<SourcedValue> read_service_value(const ToolInvocation& invocation,
                                               const std::optional<SourcedValue>& service,
                                               Text key) {
    if (!service) {
        return std::nullopt;
    }
    const std::string file = get_text_or_default(invocation.find_variable("PGSERVICEFILE"),
                                                 invocation.get_home_path(".pg_service.conf"));
    // A service that is missing from the user's file may be defined in the system-wide file.
    if (key == "host" &&
        !invocation.read_file(file).text.contains(kit::concat('[', service->text, ']'))) {
        return SourcedValue{"the service " + service->text, service->source};
    }
    return read_ini_value(invocation, file, {&service->text, 1}, key);
}

/// Returns true if `database` is unknown until run time and may expand to a complete URL.
bool may_be_url(Text database) {
    const std::string name = kit::to_lowercase(database);
    return (name.starts_with('$') || name.starts_with('`')) && !name.contains("name") &&
           !name.contains("pgdatabase") && !name.contains("postgres_db");
}

/// `database` is a name, a URL or a libpq conninfo string. The last two override `host`. A
/// `hostaddr` from any source overrides every host name.
DatabaseTarget find_postgres_target(const ToolInvocation& invocation,
                                    const std::optional<SourcedValue>& host,
                                    const SourcedValue& database) {
    const Text text = database.text;
    DatabaseAddress address{.database = database.text};
    if (is_url(text)) {
        address = parse_database_url(text);
    } else if (text.contains('=')) {
        address = parse_conninfo(text);
    }
    const auto service = address.service.empty()
                             ? invocation.find_variable("PGSERVICE")
                             : std::optional(SourcedValue{address.service, database.source});
    const auto host_address = read_service_value(invocation, service, "hostaddr").or_else([&] {
        return invocation.find_variable("PGHOSTADDR");
    });
    if (host_address && !text.contains("hostaddr")) {
        return make_host_target(*host_address, address.database);
    }
    if (!address.hosts.empty()) {
        return {.address = std::move(address), .source = database.source};
    }
    if (!host && may_be_url(text)) {
        return make_url_target(database);
    }
    const auto host_name =
        host.or_else([&] { return read_service_value(invocation, service, "host"); }).or_else([&] {
            return invocation.find_variable("PGHOST");
        });
    return make_host_target(host_name.value_or(SourcedValue()), address.database);
}

/// Returns the option file sections that the invoked client reads.
std::vector<std::string> list_mysql_option_groups(const ToolInvocation& invocation,
                                                  const kit::ParsedArguments& arguments) {
    const std::string suffix =
        get_text_or_default(find_option(arguments, "defaults-group-suffix").or_else([&] {
            return invocation.find_variable("MYSQL_GROUP_SUFFIX");
        }));
    const bool admin = invocation.get_program().ends_with("admin");
    std::vector<std::string> groups;
    for (const Text group :
         {"client", "client-server", "client-mariadb", admin ? "mysqladmin" : "mysql",
          admin ? "mariadb-admin" : "mariadb-client"}) {
        groups.emplace_back(group);
        groups.push_back(kit::concat(group, suffix));
    }
    return groups;
}

/// Ignores `--socket`, which the client uses only if the host is localhost.
std::optional<SourcedValue> find_mysql_host(const ToolInvocation& invocation,
                                            const kit::ParsedArguments& arguments) {
    if (arguments.has_option("host")) {
        return find_option(arguments, "host");
    }
    if (const auto login = find_option(arguments, "login-path")) {
        const bool has_local_prefix = kit::to_lowercase(login->text).starts_with("local");
        return SourcedValue{has_local_prefix ? "localhost" : "the login path " + login->text,
                            login->source};
    }
    const auto read_host_setting = [&](Text file) {
        return arguments.has_option("no-defaults")
                   ? std::nullopt
                   : read_ini_value(invocation, file,
                                    list_mysql_option_groups(invocation, arguments), "host");
    };
    const auto extra_file = find_option(arguments, "defaults-extra-file");
    return read_host_setting(get_text_or_default(find_option(arguments, "defaults-file"),
                                                 invocation.get_home_path(".my.cnf")))
        .or_else([&] { return extra_file ? read_host_setting(extra_file->text) : std::nullopt; })
        .or_else([&] { return invocation.find_variable("MYSQL_HOST"); });
}

/// Returns true if a whole statement of `sql` is unknown. An unknown value within one is ignored.
bool has_unknown_statement(Text sql) {
    const auto is_unknown = [](Text statement) {
        const Text start = kit::trim(statement).substr(0, 2);
        return is_unresolved(start.substr(0, 1)) && start != "$$";
    };
    return kit::trim(sql).empty() || std::ranges::any_of(kit::split(sql, ';'), is_unknown);
}

/// Simulates a SQL client on its input, and collects the destructive statements on non-local
/// servers.
class SqlClientSession {
public:
    SqlClientSession(const ToolInvocation& invocation, SqlDialect dialect, DatabaseTarget target)
        : m_invocation(&invocation), m_dialect(dialect), m_target(std::move(target)) {}

    void process_sql_argument(const sdk::Word& word) {
        const sdk::Script& script = *m_invocation->script;
        const auto* writer = word.producer ? &script.commands[*word.producer] : nullptr;
        if (writer != nullptr && writer->program() == "cat" && writer->words.size() == 2) {
            include_file(writer->words[1].text, "");
        } else {
            const bool is_fully_unknown = !word.known && word.known_size == 0;
            process_input(
                {is_fully_unknown ? FileContent::ReadState::unknown : FileContent::ReadState::known,
                 std::string(word.text)},
                "");
        }
    }

    /// If `file` is not in the working directory, it is looked up next to `including_file`.
    void include_file(Text file, Text including_file) {
        if (--m_remaining_includes < 0) {
            return; // Includes may be cyclic.
        }
        if (file == "-" || file == "/dev/stdin") {
            process_input(m_invocation->read_input(), "");
            return;
        }
        const bool is_relative_to_includer =
            !including_file.empty() &&
            m_invocation->read_file(file).state == FileContent::ReadState::missing;
        const std::string path =
            is_relative_to_includer
                ? kit::make_absolute_path(kit::get_parent_path(including_file), file)
                : m_invocation->get_absolute_path(file);
        process_input(m_invocation->read_script(path), path);
    }

    void process_input(const FileContent& content, Text file) {
        // Unknown SQL is reported only if the host is known to be remote.
        if (const auto host = find_remote_host(*m_invocation, m_target);
            host && !is_unresolved(*host) && content.state == FileContent::ReadState::unknown &&
            has_unknown_statement(content.text)) {
            m_has_drop = true;
            record_statement("SQL that cannot be read beforehand");
        }
        for (const SqlStep& step : parse_sql_steps(content.text, m_dialect)) {
            if (step.kind == SqlStep::Kind::include) {
                include_file(unquote_value(step.text.substr(0, step.text.find(';'))), file);
            } else if (step.kind == SqlStep::Kind::connect) {
                switch_connection(step.text);
            } else if (find_remote_host(*m_invocation, m_target)) {
                record_step(step);
            }
        }
    }

    OptionalFinding make_finding() && {
        if (m_statements.empty()) {
            return std::nullopt;
        }
        OptionalFinding hold = make_hold_if_remote(
            *m_invocation,
            {.title = kit::concat(m_invocation->get_program(),
                                  m_has_drop ? " DROP or TRUNCATE" : " DELETE or UPDATE"),
             .verb_phrase = m_has_drop ? "drop or empty parts of" : "delete or overwrite rows in",
             .details = std::move(m_statements)},
            m_affected_target);
        if (hold && m_has_several_targets) {
            hold->affected_targets.clear();
        }
        return hold;
    }

private:
    void record_step(const SqlStep& step) {
        Text statement = step.text;
        if (step.kind == SqlStep::Kind::drop) {
            m_has_drop = true;
        } else {
            // String literals are omitted, because they may contain a password or personal data.
            statement = statement.substr(
                0, statement.find_first_of(m_dialect == SqlDialect::mysql ? "'\"" : "'$"));
        }
        record_statement(kit::concat("SQL: ", kit::trim(statement),
                                     statement.size() < step.text.size() ? " …" : ""));
    }

    void record_statement(Text statement) {
        if (m_statements.empty()) {
            m_affected_target = m_target;
        }
        m_has_several_targets =
            m_has_several_targets || m_target.address.hosts != m_affected_target.address.hosts;
        m_statements.push_back(
            kit::truncate_text(kit::trim(statement.substr(0, statement.find('\n'))), 100));
    }

    /// Handles psql's `\c database user host` or `\c URL`, and mysql's `connect database host`.
    void switch_connection(Text arguments) {
        const Text source = m_dialect == SqlDialect::mysql ? "connect" : "\\connect";
        const auto words = kit::split(arguments, ' ');
        const std::size_t host_index = m_dialect == SqlDialect::mysql ? 1 : 2;
        const Text settings = unquote_value(arguments);
        if (DatabaseAddress address =
                is_url(settings) ? parse_database_url(settings) : parse_conninfo(settings);
            !address.hosts.empty()) {
            m_target = {.address = std::move(address), .source = std::string(source)};
        } else if (words.size() > host_index && words[host_index] != "-" &&
                   !arguments.contains('=')) {
            m_target =
                make_host_target({std::string(words[host_index]), std::string(source)}, words[0]);
        } else if (!words.empty() && !arguments.contains('=')) {
            m_target.address.database = words[0];
        }
    }

    const ToolInvocation* m_invocation;
    SqlDialect m_dialect;
    DatabaseTarget m_target;
    DatabaseTarget m_affected_target;
    std::vector<std::string> m_statements;
    bool m_has_drop = false;
    bool m_has_several_targets = false;
    int m_remaining_includes = 1000;
};

SourcedValue get_first_operand(const kit::ParsedArguments& arguments) {
    return {arguments.operands.empty() ? "" : std::string(arguments.operands[0].text),
            "the command line"};
}

} // namespace

OptionalFinding check_sql_input(const ToolInvocation& invocation, SqlDialect dialect,
                                DatabaseTarget target, const kit::ParsedArguments& arguments) {
    SqlClientSession session(invocation, dialect, std::move(target));
    for (const kit::ParsedOption& option : arguments.options) {
        if (option.name == "command" && option.value) {
            session.process_sql_argument(*option.value);
        } else if (option.name == "file" && option.value) {
            session.include_file(option.value->text, "");
        }
    }
    if (!arguments.has_option("command") && !arguments.has_option("file")) {
        session.include_file("-", "");
    }
    return std::move(session).make_finding();
}

OptionalFinding check_dropdb(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_dropdb_grammar);
    if (arguments.operands.empty() || arguments.has_option("version")) {
        return std::nullopt;
    }
    DatabaseTarget target =
        find_postgres_target(invocation, find_option(arguments, "host"),
                             find_option(arguments, "maintenance-db").value_or(SourcedValue()));
    if (const SourcedValue name = get_first_operand(arguments); is_url(name.text)) {
        target = make_url_target(name);
    } else {
        target.address.database = name.text;
    }
    return make_hold_if_remote(invocation, {.title = "dropdb", .verb_phrase = "delete"}, target);
}

OptionalFinding check_pg_restore(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_pg_restore_grammar);
    // Without --dbname, pg_restore prints the SQL and connects to no server.
    const auto database = find_option(arguments, "dbname");
    if (!database || !arguments.has_option("clean") || arguments.has_option("list") ||
        arguments.has_option("version")) {
        return std::nullopt;
    }
    return make_hold_if_remote(
        invocation,
        {.title = "pg_restore --clean", .verb_phrase = "drop and replace the archive's objects in"},
        find_postgres_target(invocation, find_option(arguments, "host"), *database));
}

OptionalFinding check_psql(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_psql_grammar);
    if (arguments.has_option("list") || arguments.has_option("version")) {
        return std::nullopt;
    }
    return check_sql_input(
        invocation, SqlDialect::postgres,
        find_postgres_target(
            invocation, find_option(arguments, "host"),
            find_option(arguments, "dbname").value_or(get_first_operand(arguments))),
        arguments);
}

OptionalFinding check_mysql(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_mysql_grammar);
    if (arguments.has_option("version")) {
        return std::nullopt;
    }
    // After -p without a value, the apparent database operand is often a misplaced password.
    const bool has_database_operand =
        !arguments.operands.empty() &&
        arguments.count_option("password") == arguments.get_values("password").size();
    const SourcedValue database{
        has_database_operand ? std::string(arguments.operands.back().text) : "", ""};
    DatabaseTarget target =
        make_host_target(find_mysql_host(invocation, arguments).value_or(SourcedValue()),
                         find_option(arguments, "database").value_or(database).text);
    if (invocation.get_program().ends_with("admin")) {
        return has_word_sequence(arguments.operands, {"drop"})
                   ? make_hold_if_remote(
                         invocation, {.title = "mysqladmin drop", .verb_phrase = "delete"}, target)
                   : std::nullopt;
    }
    SqlClientSession session(invocation, SqlDialect::mysql, std::move(target));
    for (const kit::ParsedOption& option : arguments.options) {
        if (kit::is_one_of(option.name, {"execute", "init-command"}) && option.value) {
            session.process_sql_argument(*option.value);
        }
    }
    if (!arguments.has_option("execute")) {
        session.include_file("-", "");
    }
    return std::move(session).make_finding();
}

} // namespace gatehouse::shellgate::team
