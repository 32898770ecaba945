// Dispatches each tool invocation to the rule for that tool.
#include "team/team.hpp"

#include "databases/connection.hpp"
#include "team/invocations.hpp"
#include "team/rules.hpp"

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <set>

namespace gatehouse::shellgate::team {
namespace {

struct ToolRule {
    /// The tool's `|`-separated program names.
    std::string_view programs;
    /// The plugin is loaded only for a command that matches this regex. Pattern size adds latency
    /// to every event, so these patterns use no repetition operators.
    std::string_view trigger_pattern;
    bool (*is_enabled)(const TeamSettings&);
    OptionalFinding (*check)(const ToolInvocation&);
};

constexpr auto k_databases_enabled = [](const TeamSettings& settings) {
    return settings.databases_enabled;
};

constexpr auto k_tool_rules = std::to_array<ToolRule>({
    {"ef|dotnet-ef|efbundle", "^ef |^dotnet-ef|^efbundle",
     [](const TeamSettings& settings) { return settings.ef_enabled; }, check_ef},
    {"sqlcmd", "sqlcmd", [](const TeamSettings& settings) { return settings.sqlcmd_enabled; },
     check_sqlcmd},
    {"cdk|aws-cdk", "cdk[ @]", [](const TeamSettings& settings) { return settings.cdk_enabled; },
     check_cdk},
    {"aws", " cloudformation ",
     [](const TeamSettings& settings) { return !settings.stacks.empty(); }, check_cloudformation},
    {"wrangler|wrangler2", "wrangler[ @2]",
     [](const TeamSettings& settings) { return !settings.accounts.empty(); }, check_wrangler},
    {"dropdb", "dropdb ", k_databases_enabled, check_dropdb},
    {"psql", "psql |psql$", k_databases_enabled, check_psql},
    {"mysql|mysqladmin", "mysql |mysql$|mysqladmin ", k_databases_enabled, check_mysql},
    {"mariadb|mariadb-admin", "mariadb |mariadb$|mariadb-admin ", k_databases_enabled, check_mysql},
    {"pg_restore", "pg_restore ", k_databases_enabled, check_pg_restore},
    {"clickhouse|clickhouse-client", "^clickhouse", k_databases_enabled, check_clickhouse},
    {"cqlsh", "^cqlsh", k_databases_enabled, check_cqlsh},
    {"cockroach", "^cockroach ", k_databases_enabled, check_cockroach},
    {"snow|snowsql", "^snow |^snowsql", k_databases_enabled, check_snowflake},
    {"heroku", "^heroku .*psql", k_databases_enabled, check_heroku_psql},
    {"turso", " db shell ", k_databases_enabled, check_turso},
    {"wrangler|wrangler2", " d1 execute ", k_databases_enabled, check_d1},
    {"redis-cli|valkey-cli", "redis-cli|valkey-cli", k_databases_enabled, check_redis},
    {"mongosh|mongo", "^mongosh|^mongo |^mongo$", k_databases_enabled, check_mongo_shell},
    {"mongorestore|mongoimport", "^mongorestore |^mongoimport ", k_databases_enabled,
     check_mongorestore},
    {"prisma", " migrate reset|--force-reset|--accept-data-loss| db update ", k_databases_enabled,
     check_prisma},
    {"drizzle-kit", "drizzle-kit[ @]", k_databases_enabled, check_drizzle},
    {"supabase", " db reset| migration down| migrations down", k_databases_enabled, check_supabase},
    {"rails|rake",
     " db:(?:reset|drop|purge|setup|seed:r|schema:l|structure:l|migrate:reset|truncate)",
     k_databases_enabled, check_rails},
    {"artisan", " migrate:(?:fresh|re)| db:wipe", k_databases_enabled, check_laravel},
    {"manage.py|django-admin|django", R"(^manage\.py |^django-admin |^django )",
     k_databases_enabled, check_django},
    {"alembic|dbmate|diesel|flyway|liquibase|sqlx",
     "^alembic |^dbmate |^diesel d|^flyway |^liquibase |^sqlx d", k_databases_enabled,
     check_migration_tool},
});

OptionalFinding check_invocation(const ToolInvocation& invocation) {
    const auto is_applicable = [&](const ToolRule& tool) {
        return matches_alias(invocation.get_program(), tool.programs) &&
               tool.is_enabled(*invocation.settings);
    };
    const auto is_help_option = [](const sdk::Word& word) { return word.is("--help"); };
    if (std::ranges::none_of(k_tool_rules, is_applicable) ||
        std::ranges::any_of(invocation.words, is_help_option)) {
        return std::nullopt;
    }
    // The environment or a loaded dotenv file may resolve words that the shell analyzer could not.
    kit::Arena arena;
    ToolInvocation resolved = invocation;
    for (sdk::Word& word : resolved.words) {
        if (!word.known && invocation.environment_provider == nullptr) {
            const std::string_view text = arena.copy_string(invocation.expand_variables(word.text));
            word = is_unresolved(text) ? word : sdk::Word{.text = text};
        }
    }
    for (const ToolRule& tool : k_tool_rules) {
        if (OptionalFinding finding = is_applicable(tool) ? tool.check(resolved) : std::nullopt) {
            return finding;
        }
    }
    return std::nullopt;
}

} // namespace

void declare_checks(sdk::Declare& plan, LayerSpan layers) {
    const TeamSettings settings = read_settings(plan, layers);
    const sdk::Check tools =
        plan.add_check({.on = {sdk::Event::before_shell}, .guards = true, .remote = true});
    bool has_enabled_rule = false;
    for (const ToolRule& tool : k_tool_rules) {
        if (tool.is_enabled(settings)) {
            has_enabled_rule = true;
            tools.watch(sdk::Stream::commands, tool.trigger_pattern);
        }
    }
    if (has_enabled_rule) {
        tools.keep(kit::pack(settings));
    }
}

void check_call(sdk::Call& call) {
    const auto settings = kit::unpack<TeamSettings>(call.data());
    std::set<std::string> reported;
    for_each_invocation(call, settings, [&](const ToolInvocation& invocation) {
        OptionalFinding finding = check_invocation(invocation);
        if (!finding ||
            !reported.insert(finding->title + finding->reason + finding->impact).second) {
            return;
        }
        finding->command = invocation.command_index;
        if (!invocation.launcher_description.empty()) {
            finding->reason += kit::concat(" It is run by ", invocation.launcher_description, '.');
        }
        call.report(*finding);
    });
}

} // namespace gatehouse::shellgate::team
