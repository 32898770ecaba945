// Django's commands that empty a database.
#include "databases/settings_code.hpp"
#include "databases/target.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

std::string find_django_settings_file(const ToolInvocation& invocation,
                                      const kit::ParsedArguments& arguments) {
    const SettingsEvaluator manage(invocation, "manage.py", {});
    constexpr Text k_variable = "DJANGO_SETTINGS_MODULE";
    const Text line = manage.get_text().substr(
        std::min(manage.get_text().find(k_variable), manage.get_text().size()));
    std::string module = get_text_or_default(
        find_option(arguments, "settings").or_else([&] {
            return invocation.find_variable(k_variable, std::array{std::string(".env")});
        }),
        unquote_value(line.substr(std::min(line.find(','), line.size() - 1) + 1)));
    std::ranges::replace(module, '.', '/');
    std::string file =
        module + (kit::is_directory(invocation.get_absolute_path(module)) ? "/__init__.py" : ".py");
    // A module that does not define DATABASES inherits it through its wildcard import.
    for (int import_depth = 0; import_depth < 3; ++import_depth) {
        const std::string text = invocation.read_file(file).text;
        const std::size_t end = text.find(" import *");
        if (text.contains("DATABASES") || end == Text::npos) {
            break;
        }
        const std::size_t start = text.find_last_of(". ", end - 1) + 1;
        file = kit::concat(file, "/../", text.substr(start, end - start), ".py");
    }
    return file;
}

/// Returns true if `database` has SQLite as its engine, and no later code in `databases_code`,
/// which starts at the assignment to `DATABASES`, can replace it.
bool is_hardcoded_sqlite(Text databases_code, Text database) {
    const Text engine = find_key_expression(database, "ENGINE");
    return is_string_literal(engine) && engine.contains("sqlite") &&
           databases_code.rfind("DATABASES") == 0 && !databases_code.contains("import ");
}

DatabaseTarget find_django_target(const ToolInvocation& invocation,
                                  const kit::ParsedArguments& arguments) {
    const std::string file = find_django_settings_file(invocation, arguments);
    const SettingsEvaluator code(invocation, file, {".env"});
    const std::string alias = get_text_or_default(find_option(arguments, "database"), "default");
    const Text databases_code =
        code.get_text().substr(std::min(code.get_text().find("DATABASES"), code.get_text().size()));
    const Text database = find_key_expression(databases_code, alias);
    // In a package of settings modules, $DJANGO_SETTINGS_MODULE may select another.
    if (is_hardcoded_sqlite(databases_code, database) &&
        (file.ends_with("settings.py") || arguments.has_option("settings")) &&
        invocation.environment_provider != nullptr) {
        return {.ignores_environment = true};
    }
    const auto url = alias == "default" ? code.find_variable("DATABASE_URL") : std::nullopt;
    const bool reads_url = code.get_text().contains("DATABASE_URL") ||
                           code.get_text().contains("dj_database_url") ||
                           code.get_text().contains("env.db");
    const bool is_map = database.starts_with('{');
    if (const auto configured_url = is_map ? std::nullopt : code.evaluate_expression(database);
        configured_url || url) {
        // A `default=` argument applies only if the variable is unset.
        const bool overrides_url = configured_url && !database.contains("default");
        const DatabaseTarget target =
            make_url_target(overrides_url || !url ? *configured_url : *url);
        if (!target.address.hosts.empty() &&
            (reads_url || configured_url || find_remote_host(invocation, target))) {
            return target;
        }
    }
    const auto find_default_host = [&] {
        if (databases_code.empty()) {
            return code.find_variable(
                "DB_HOST"); // Without a settings file, use the conventional variable.
        }
        return database.contains("postg") ? code.find_variable("PGHOST") : std::nullopt;
    };
    // Code that extracts the host from a URL yields no host if the URL is unset.
    const Text host_expression =
        find_key_expression(database.empty() ? databases_code : database, "HOST");
    const auto host = (reads_url ? code.evaluate_expression(host_expression)
                                 : code.evaluate_address(host_expression, "DB_HOST"))
                          .or_else(find_default_host);
    return make_host_target(host.value_or(SourcedValue()),
                            get_text_or_default(code.find_value(database, "NAME")));
}

} // namespace

OptionalFinding check_django(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options =
             "settings= R|router|database= pythonpath= v|verbosity= plan|fake|check|inert h|help"});
    const Text subcommand = arguments.operands.empty() ? "" : arguments.operands[0].text;
    const bool reverts_migrations = subcommand == "migrate" &&
                                    has_word_sequence(arguments.operands, {"zero"}) &&
                                    !arguments.has_option("inert");
    if ((!reverts_migrations &&
         !kit::is_one_of(subcommand, {"flush", "reset_db", "reset_schema"})) ||
        arguments.has_option("help")) {
        return std::nullopt;
    }
    const ToolInvocation app = invocation.relocate_to_app_root("manage.py");
    return make_hold_if_remote(
        app,
        {.title = kit::concat("django ", subcommand),
         .verb_phrase = reverts_migrations ? "drop an app's tables in" : k_empty_tables_phrase},
        find_django_target(app, arguments));
}

} // namespace gatehouse::shellgate::team
