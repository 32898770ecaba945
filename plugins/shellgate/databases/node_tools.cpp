// Resets and forced schema pushes by Prisma, Drizzle and Supabase.
#include "databases/settings_code.hpp"
#include "databases/target.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

/// Returns the value of `--config`, or else the first existing file with one of `stems`.
std::string find_tool_config_file(const ToolInvocation& invocation,
                                  const kit::ParsedArguments& arguments,
                                  std::initializer_list<Text> stems) {
    if (const auto file = find_option(arguments, "config")) {
        return file->text;
    }
    for (const Text stem : stems) {
        for (const Text extension : {".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".json"}) {
            if (std::string file = kit::concat(stem, extension);
                kit::get_file_status(invocation.get_absolute_path(file))) {
                return file;
            }
        }
    }
    return "";
}

/// Returns the file that `import 'dotenv/config'` loads.
std::string get_default_dotenv_file(const ToolInvocation& invocation) {
    return get_text_or_default(invocation.find_variable("DOTENV_CONFIG_PATH"), ".env");
}

/// Returns the dotenv files that the config code `text` names, as in `config({path:
/// '.env.local'})`.
std::vector<std::string> extract_dotenv_files(Text text) {
    std::vector<std::string> files;
    while (text.contains(".env")) {
        const std::size_t offset = text.find(".env");
        const std::size_t open = text.find_last_of("\"' \n(", offset);
        const std::size_t close = text.find_first_of("\"' \n", offset);
        if (open != Text::npos && close != Text::npos && text[open] == text[close] &&
            Text("\"'").contains(text[open])) {
            files.emplace_back(text.substr(open + 1, close - open - 1));
        }
        text.remove_prefix(std::min(close, text.size()));
    }
    return files;
}

/// Returns the schema file that contains `datasource`. A schema may be a directory of files.
std::string find_prisma_schema(const ToolInvocation& invocation,
                               const kit::ParsedArguments& arguments) {
    const Text package_schema = invocation.read_json("package.json")["prisma"]["schema"].text();
    const std::string configured_schema =
        get_text_or_default(find_option(arguments, "schema"), package_schema);
    std::vector<std::string> files{configured_schema};
    for (const Text directory :
         {Text(configured_schema), Text("prisma"), Text("prisma/schema"), Text(".")}) {
        const auto names = kit::read_sorted_names(invocation.get_absolute_path(directory));
        if (!names) {
            continue; // Prisma cannot load a schema from a missing or unreadable directory.
        }
        for (const std::string& name : *names) {
            files.push_back(kit::make_absolute_path(invocation.get_absolute_path(directory), name));
        }
    }
    const auto found = std::ranges::find_if(files, [&](const std::string& file) {
        return file.ends_with(".prisma") && invocation.read_file(file).text.contains("datasource");
    });
    return found == files.end() ? "prisma/schema.prisma" : *found;
}

/// `url` is the value of `expression`.
DatabaseTarget make_configured_target(const SourcedValue& url, Text expression) {
    DatabaseTarget target = make_url_target(url);
    target.ignores_environment = is_string_literal(expression);
    return target;
}

DatabaseTarget find_prisma_target(const ToolInvocation& invocation,
                                  const kit::ParsedArguments& arguments) {
    if (const auto url =
            find_option(arguments, "url").or_else([&] { return find_option(arguments, "db"); })) {
        return make_url_target(*url);
    }
    const std::string schema_file = find_prisma_schema(invocation, arguments);
    const std::string config =
        find_tool_config_file(invocation, arguments, {"prisma.config", ".config/prisma"});
    std::vector<std::string> dotenv =
        extract_dotenv_files(SettingsEvaluator(invocation, config, {}).get_text());
    dotenv.insert(dotenv.end(),
                  {get_default_dotenv_file(invocation), schema_file + "/../.env", "prisma/.env"});
    for (const std::string& file : {config, schema_file}) {
        const SettingsEvaluator code(invocation, file, dotenv);
        const Text source = code.get_text().substr(
            std::min(code.get_text().find("datasource"), code.get_text().size()));
        const Text block = source.substr(0, source.find("\n}"));
        // Migrations use directUrl if it is set. Prisma 8 uses `db.connection` instead.
        for (const Text expression :
             {find_key_expression(block, "directUrl"), find_key_expression(block, "url"),
              find_key_expression(find_key_expression(code.get_text(), "db"), "connection")}) {
            if (const auto url = code.evaluate_address(expression, "DATABASE_URL")) {
                return make_configured_target(*url, expression);
            }
        }
    }
    return make_url_target(
        invocation.find_variable("DATABASE_URL", dotenv).value_or(SourcedValue()));
}

/// drizzle-kit loads .env before it runs `config`, so the files that `config` loads rank lower.
std::vector<std::string> list_drizzle_dotenv_files(const ToolInvocation& invocation, Text config) {
    const SettingsEvaluator code(invocation, config, {});
    std::vector<std::string> files = extract_dotenv_files(code.get_text());
    const bool overrides = find_key_expression(code.get_text(), "override").starts_with("true");
    files.insert(overrides ? files.end() : files.begin(), get_default_dotenv_file(invocation));
    return files;
}

DatabaseTarget find_drizzle_target(const ToolInvocation& invocation,
                                   const kit::ParsedArguments& arguments) {
    if (arguments.has_option("url") || arguments.has_option("host")) {
        return make_url_or_host_target(find_option(arguments, "url"),
                                       find_option(arguments, "host"), "");
    }
    const std::string file = find_tool_config_file(invocation, arguments, {"drizzle.config"});
    const SettingsEvaluator code(invocation, file, list_drizzle_dotenv_files(invocation, file));
    const Text credentials = find_key_expression(code.get_text(), "dbCredentials");
    const Text url_expression = find_key_expression(credentials, "url");
    if (const auto url = code.evaluate_address(url_expression, "DATABASE_URL")) {
        return make_configured_target(*url, url_expression);
    }
    if (const auto host =
            code.evaluate_address(find_key_expression(credentials, "host"), "DB_HOST")) {
        return make_host_target(*host);
    }
    if (const auto id = code.find_value(credentials, "databaseId")) {
        return {.address = {.hosts = {"Cloudflare D1"}, .database = id->text},
                .source = id->source};
    }
    return make_url_target(code.find_variable("DATABASE_URL").value_or(SourcedValue()));
}

/// `name` is a project's reference or a branch.
DatabaseTarget make_hosted_project_target(const SourcedValue& name) {
    return {.address = {.hosts = {"the Supabase project " + name.text}}, .source = name.source};
}

DatabaseTarget find_linked_project_target(const ToolInvocation& invocation,
                                          const kit::ParsedArguments& arguments) {
    if (const auto id = invocation.find_variable("SUPABASE_PROJECT_ID")) {
        return make_hosted_project_target(*id);
    }
    constexpr Text k_link = "supabase/.temp/project-ref";
    const std::string start =
        invocation.get_absolute_path(get_text_or_default(find_option(arguments, "workdir"), "."));
    const std::string file = kit::make_absolute_path(
        kit::find_ancestor_containing(start, k_link).value_or(start), k_link);
    const std::string id(kit::trim(invocation.read_file(file).text));
    return make_hosted_project_target(
        id.empty() ? SourcedValue{"that is linked", ""}
                   : SourcedValue{id, std::string(invocation.get_display_path(file))});
}

/// The result has no host if the target is the local stack.
DatabaseTarget find_supabase_target(const ToolInvocation& invocation,
                                    const kit::ParsedArguments& arguments) {
    auto remote = find_option(arguments, "remote").or_else([&] {
        return find_option(arguments, "project-ref");
    });
    // --remote also consumes the next word, unless that is an option.
    if (!remote && arguments.has_option("remote") &&
        has_word_sequence(invocation.words, {"--remote", arguments.operands.back().text}) &&
        arguments.operands.size() > 2) {
        remote = {std::string(arguments.operands.back().text), "--remote"};
    }
    if (remote) {
        return is_url(remote->text) || is_unresolved(remote->text)
                   ? make_url_target(*remote)
                   : make_hosted_project_target(*remote);
    }
    if (const auto url = find_option(arguments, "db-url")) {
        return make_url_target(*url);
    }
    const bool linked = arguments.has_option("linked") &&
                        get_text_or_default(find_option(arguments, "linked")) != "false";
    return linked || arguments.has_option("remote")
               ? find_linked_project_target(invocation, arguments)
               : DatabaseTarget();
}

} // namespace

OptionalFinding check_prisma(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options =
             "schema= config= url= db= force-reset accept-data-loss delete= dry-run h|help"});
    const bool is_push = has_word_sequence(arguments.operands, {"db", "push"});
    DestructiveAction action{.title = "prisma migrate reset", .verb_phrase = "drop every table in"};
    if (is_push && arguments.has_option("force-reset")) {
        action.title = "prisma db push --force-reset";
    } else if (is_push && arguments.has_option("accept-data-loss")) {
        action = {.title = "prisma db push --accept-data-loss",
                  .verb_phrase = "drop whatever the schema lacks from"};
    } else if (has_word_sequence(arguments.operands, {"db", "update"}) &&
               arguments.has_option("delete")) {
        action = {.title = "prisma db update --delete",
                  .verb_phrase = "drop models or fields from"};
    } else if (!has_word_sequence(arguments.operands, {"migrate", "reset"})) {
        return std::nullopt;
    }
    if (arguments.has_option("help") || arguments.has_option("dry-run")) {
        return std::nullopt;
    }
    return make_hold_if_remote(invocation, action, find_prisma_target(invocation, arguments));
}

OptionalFinding check_drizzle(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments =
        invocation.parse_arguments({.options = "config= url= host= schema= dialect= force h|help"});
    if (arguments.operands.empty() || !arguments.operands[0].is("push") ||
        !arguments.has_option("force") || arguments.has_option("help")) {
        return std::nullopt;
    }
    return make_hold_if_remote(
        invocation,
        {.title = "drizzle-kit push --force", .verb_phrase = "drop whatever the schema lacks from"},
        find_drizzle_target(invocation, arguments));
}

OptionalFinding check_supabase(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(
        {.options = "remote? project-ref= db-url= linked workdir= last= version= sql-paths= "
                    "profile= o|output= output-format= log-level= agent= h|help"});
    const bool is_reset = has_word_sequence(arguments.operands, {"db", "reset"});
    const bool is_rollback = has_word_sequence(arguments.operands, {"migration", "down"}) ||
                             has_word_sequence(arguments.operands, {"migrations", "down"});
    if ((!is_reset && !is_rollback) || arguments.has_option("help")) {
        return std::nullopt;
    }
    DatabaseTarget target = find_supabase_target(invocation, arguments);
    target.ignores_environment = true;
    return make_hold_if_remote(invocation,
                               {.title = is_reset ? "supabase db reset" : "supabase migration down",
                                .verb_phrase = "drop every table in"},
                               target);
}

} // namespace gatehouse::shellgate::team
