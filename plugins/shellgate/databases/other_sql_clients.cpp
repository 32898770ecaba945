// Checks the SQL run through the clients of ClickHouse, Cassandra, CockroachDB and hosted
// databases.
#include "databases/sql_clients.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shellgate::team {
namespace {

/// Returns an empty value if `arguments` has no operand at `index`.
SourcedValue get_operand_value(const kit::ParsedArguments& arguments, std::size_t index) {
    return {index < arguments.operands.size() ? std::string(arguments.operands[index].text) : "",
            "the command line"};
}

OptionalFinding check_hosted_sql(const ToolInvocation& invocation, std::string_view service,
                                 std::string database, const kit::ParsedArguments& arguments) {
    return check_sql_input(
        invocation, SqlDialect::postgres,
        {.address = {.hosts = {std::string(service)}, .database = std::move(database)},
         .ignores_environment = true},
        arguments);
}

} // namespace

OptionalFinding check_clickhouse(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options =
             "h|host= port= u|user= password= d|database= q|query|command= queries-file|file="});
    const bool has_subcommand = invocation.get_program() == "clickhouse";
    if (has_subcommand && get_operand_value(arguments, 0).text != "client") {
        return std::nullopt;
    }
    const SourcedValue url = get_operand_value(arguments, has_subcommand ? 1 : 0);
    const auto host = find_option(arguments, "host").or_else([&] {
        return invocation.find_variable("CLICKHOUSE_HOST");
    });
    return check_sql_input(
        invocation, SqlDialect::mysql,
        make_url_or_host_target(is_url(url.text) ? std::optional(url) : std::nullopt, host,
                                get_text_or_default(find_option(arguments, "database"))),
        arguments);
}

OptionalFinding check_cqlsh(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options = "u|username= p|password= k|keyspace= e|execute|command= f|file= cqlshrc= "
                    "credentials= encoding= cqlversion= protocol-version= connect-timeout= "
                    "request-timeout="});
    const SourcedValue host = arguments.operands.empty()
                                  ? invocation.find_variable("CQLSH_HOST").value_or(SourcedValue())
                                  : get_operand_value(arguments, 0);
    return check_sql_input(
        invocation, SqlDialect::postgres,
        make_host_target(host, get_text_or_default(find_option(arguments, "keyspace"))), arguments);
}

OptionalFinding check_cockroach(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options = "url= host= u|user= d|database= e|execute|command= f|file= certs-dir="});
    if (get_operand_value(arguments, 0).text != "sql") {
        return std::nullopt;
    }
    const auto find_setting = [&](std::string_view option, std::string_view variable) {
        return find_option(arguments, option).or_else([&] {
            return invocation.find_variable(variable);
        });
    };
    return check_sql_input(
        invocation, SqlDialect::postgres,
        make_url_or_host_target(find_setting("url", "COCKROACH_URL"),
                                find_setting("host", "COCKROACH_HOST"),
                                get_text_or_default(find_option(arguments, "database"))),
        arguments);
}

OptionalFinding check_snowflake(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options = "q|query|command= f|filename|file= c|connection= d|dbname|database="});
    if (invocation.get_program() == "snow" && get_operand_value(arguments, 0).text != "sql") {
        return std::nullopt;
    }
    return check_hosted_sql(invocation, "Snowflake",
                            get_text_or_default(find_option(arguments, "database")), arguments);
}

OptionalFinding check_heroku_psql(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments =
        invocation.parse_arguments({.options = "a|app= r|remote= c|command= f|file= credential="});
    if (!matches_alias(get_operand_value(arguments, 0).text, "pg:psql|psql|data:pg:psql")) {
        return std::nullopt;
    }
    return check_hosted_sql(invocation, "Heroku",
                            get_text_or_default(find_option(arguments, "app")), arguments);
}

OptionalFinding check_turso(const ToolInvocation& invocation) {
    kit::ParsedArguments arguments =
        invocation.parse_arguments({.options = "instance= location= proxy="});
    if (!has_word_sequence(arguments.operands, {"db", "shell"})) {
        return std::nullopt;
    }
    if (arguments.operands.size() > 3) {
        arguments.options.push_back({.name = "command", .value = arguments.operands[3]});
    }
    const SourcedValue database = get_operand_value(arguments, 2);
    return is_url(database.text) ? check_sql_input(invocation, SqlDialect::postgres,
                                                   make_url_target(database), arguments)
                                 : check_hosted_sql(invocation, "Turso", database.text, arguments);
}

OptionalFinding check_d1(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments =
        invocation.parse_arguments({.options = "c|config= e|env= cwd= command= file= remote"});
    if (!has_word_sequence(arguments.operands, {"d1", "execute"}) ||
        !arguments.has_option("remote")) {
        return std::nullopt;
    }
    return check_hosted_sql(invocation, "Cloudflare D1", get_operand_value(arguments, 2).text,
                            arguments);
}

} // namespace gatehouse::shellgate::team
