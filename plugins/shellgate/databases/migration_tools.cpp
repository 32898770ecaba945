// Migration tools that take one database URL from an option, a variable or a settings file.
#include "databases/target.hpp"

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::shellgate::team {
namespace {

struct MigrationTool {
    std::string_view program;
    /// The canonical names are `url`, `config` for the settings file and `inert` for a dry run.
    std::string_view options;
    /// The `|`-separated operands that empty the database, after `parent_command` if that is set.
    std::string_view commands;
    std::string_view parent_command{};
    std::string_view url_variable = "DATABASE_URL";
    std::string_view settings_file{};
    /// The `|`-separated keys of the URL in `settings_file`.
    std::string_view url_keys{};
    /// Whether options are spelled `-name=value`.
    bool has_single_dash_options = false;
};

constexpr auto k_migration_tools = std::to_array<MigrationTool>({
    {.program = "alembic",
     .options = "c|config= n|name= x= tag= sql|inert",
     .commands = "base",
     .parent_command = "downgrade",
     .settings_file = "alembic.ini",
     .url_keys = "sqlalchemy.url"},
    {.program = "dbmate", .options = "u|url= e|env= d|migrations-dir=", .commands = "drop"},
    {.program = "diesel",
     .options = "database-url|url=",
     .commands = "drop|reset",
     .parent_command = "database"},
    {.program = "flyway",
     .options = "url= configFiles|config=",
     .commands = "clean",
     .url_variable = "FLYWAY_URL",
     .settings_file = "flyway.conf",
     .url_keys = "flyway.url",
     .has_single_dash_options = true},
    {.program = "liquibase",
     .options = "url= defaults-file|defaultsFile|config=",
     .commands = "drop-all|dropAll",
     .url_variable = "LIQUIBASE_COMMAND_URL",
     .settings_file = "liquibase.properties",
     .url_keys = "url|liquibase.command.url"},
    {.program = "sqlx",
     .options = "D|database-url|url= source=",
     .commands = "drop|reset",
     .parent_command = "database|db"},
});

/// Returns the last `key = value` or `key: value` in the settings file whose key is a URL key.
std::optional<SourcedValue> read_migration_url(const ToolInvocation& invocation,
                                               const MigrationTool& tool, std::string_view file) {
    const std::string text = file.empty() ? "" : invocation.read_file(file).text;
    std::optional<SourcedValue> url;
    for (const std::string_view line : kit::split_lines(text)) {
        const std::size_t separator = line.find_first_of("=:");
        const std::string_view key = kit::trim(line.substr(0, separator));
        if (separator != std::string_view::npos && matches_alias(key, tool.url_keys)) {
            url = {.text = invocation.expand_variables(unquote_value(line.substr(separator + 1))),
                   .source = kit::concat(key, " in ", file)};
        }
    }
    // `alembic init` writes this placeholder, which projects override in env.py.
    return url && url->text.starts_with("driver://") ? std::nullopt : url;
}

DatabaseTarget find_migration_target(const ToolInvocation& invocation, const MigrationTool& tool,
                                     const kit::ParsedArguments& arguments) {
    const std::string variable =
        get_text_or_default(find_option(arguments, "env"), tool.url_variable);
    const std::string file =
        get_text_or_default(find_option(arguments, "config"), tool.settings_file);
    SourcedValue url =
        find_option(arguments, "url")
            .or_else([&] { return invocation.find_variable(variable); })
            .or_else([&] { return read_migration_url(invocation, tool, file); })
            .or_else(
                [&] { return invocation.find_variable(variable, std::array{std::string(".env")}); })
            .value_or(SourcedValue());
    if (url.text.starts_with("jdbc:")) {
        url.text.erase(0, url.text.find(':') + 1);
    }
    return make_url_target(url);
}

} // namespace

OptionalFinding check_migration_tool(const ToolInvocation& invocation) {
    const MigrationTool& tool =
        *std::ranges::find(k_migration_tools, invocation.get_program(), &MigrationTool::program);
    std::vector<sdk::Word> words(std::from_range, std::span(invocation.words).subspan(1));
    kit::Arena arena;
    for (sdk::Word& word : words) {
        if (tool.has_single_dash_options && word.known_prefix().starts_with('-')) {
            word.text = arena.copy_string(kit::concat('-', word.text));
            ++word.known_size;
        }
    }
    const std::string options = kit::concat(tool.options, " h|help");
    const kit::ParsedArguments arguments = kit::parse_arguments(words, {.options = options});
    const std::span<const sdk::Word> operands = arguments.operands;
    const auto command = std::ranges::find_if(
        operands, [&](const sdk::Word& word) { return matches_alias(word.text, tool.commands); });
    const bool has_parent = !tool.parent_command.empty();
    if (command == operands.end() || arguments.has_option("inert") ||
        arguments.has_option("help") || kit::is_one_of(operands[0].text, {"help", "new", "n"}) ||
        (has_parent && !matches_alias(operands[0].text, tool.parent_command))) {
        return std::nullopt;
    }
    return make_hold_if_remote(
        invocation,
        {.title = kit::concat(tool.program, ' ',
                              has_parent ? kit::concat(operands[0].text, ' ') : "", command->text),
         .verb_phrase = k_empty_tables_phrase},
        find_migration_target(invocation, tool, arguments));
}

} // namespace gatehouse::shellgate::team
