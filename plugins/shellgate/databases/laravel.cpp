// Laravel's commands that empty a database.
#include "databases/settings_code.hpp"
#include "databases/target.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

std::string find_laravel_dotenv_file(const ToolInvocation& invocation,
                                     const kit::ParsedArguments& arguments) {
    for (const auto& environment :
         {find_option(arguments, "env"), invocation.find_variable("APP_ENV")}) {
        if (std::string file = ".env." + get_text_or_default(environment);
            kit::get_file_status(invocation.get_absolute_path(file))) {
            return file;
        }
    }
    return ".env";
}

DatabaseTarget make_connection_target(const SettingsEvaluator& code, Text connection) {
    const auto host = code.find_value(connection, "unix_socket").or_else([&] {
        return code.evaluate_address(find_key_expression(connection, "host"));
    });
    return make_url_or_host_target(code.evaluate_address(find_key_expression(connection, "url")),
                                   host,
                                   get_text_or_default(code.find_value(connection, "database")));
}

/// Returns the target stored by `config:cache`. If the cache exists, `--env` and variables are
/// ignored.
std::optional<DatabaseTarget> find_cached_target(const ToolInvocation& invocation,
                                                 const kit::ParsedArguments& arguments) {
    const SettingsEvaluator cache(invocation, "bootstrap/cache/config.php", {});
    const std::size_t top_level = cache.get_text().find("\n  'database' =>");
    if (top_level == Text::npos) {
        return std::nullopt;
    }
    const Text settings = find_key_expression(cache.get_text().substr(top_level), "database");
    const std::string name = get_text_or_default(find_option(arguments, "database").or_else([&] {
        return cache.find_value(settings, "default");
    }));
    DatabaseTarget target = make_connection_target(
        cache, find_key_expression(find_key_expression(settings, "connections"), name));
    target.ignores_environment = true;
    return target;
}

DatabaseTarget find_configured_target(const ToolInvocation& invocation,
                                      const kit::ParsedArguments& arguments) {
    const SettingsEvaluator code(invocation, "config/database.php",
                                 {find_laravel_dotenv_file(invocation, arguments)});
    const std::string name = get_text_or_default(
        find_option(arguments, "database")
            .or_else([&] { return code.find_variable("DB_CONNECTION"); })
            .or_else([&] { return code.find_value(code.get_text(), "default"); }));
    const Text connection =
        find_key_expression(find_key_expression(code.get_text(), "connections"), name);
    if (!connection.empty()) {
        DatabaseTarget target = make_connection_target(code, connection);
        // If the connection has no host, assume that a DB_HOST on the command line is the target.
        return target.address.hosts.empty()
                   ? make_host_target(invocation.find_variable("DB_HOST").value_or(SourcedValue()))
                   : target;
    }
    // The framework's default connections use these variables.
    const auto host =
        code.find_variable("DB_SOCKET").or_else([&] { return code.find_variable("DB_HOST"); });
    return make_url_or_host_target(
        code.find_variable("DB_URL").or_else([&] { return code.find_variable("DATABASE_URL"); }),
        name == "sqlite" ? std::nullopt : host,
        get_text_or_default(code.find_variable("DB_DATABASE")));
}

} // namespace

OptionalFinding check_laravel(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments =
        invocation.parse_arguments({.options = "env= database= pretend h|help"});
    if (arguments.operands.empty() || arguments.has_option("pretend") ||
        arguments.has_option("help") ||
        !matches_alias(arguments.operands[0].text,
                       "migrate:fresh|migrate:refresh|migrate:reset|db:wipe")) {
        return std::nullopt;
    }
    const ToolInvocation app = invocation.relocate_to_app_root("artisan");
    const auto cached = find_cached_target(app, arguments);
    return make_hold_if_remote(app,
                               {.title = kit::concat("artisan ", arguments.operands[0].text),
                                .verb_phrase = k_empty_tables_phrase},
                               cached ? *cached : find_configured_target(app, arguments));
}

} // namespace gatehouse::shellgate::team
