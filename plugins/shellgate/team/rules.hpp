// The team rules. Each function checks one invocation of its tool.
#pragma once

#include "team/tool_invocation.hpp"

namespace gatehouse::shellgate::team {

using OptionalFinding = std::optional<sdk::Finding>;

OptionalFinding check_ef(const ToolInvocation& invocation);
OptionalFinding check_sqlcmd(const ToolInvocation& invocation);
OptionalFinding check_cdk(const ToolInvocation& invocation);
OptionalFinding check_cloudformation(const ToolInvocation& invocation);
OptionalFinding check_wrangler(const ToolInvocation& invocation);

OptionalFinding check_dropdb(const ToolInvocation& invocation);
OptionalFinding check_psql(const ToolInvocation& invocation);
OptionalFinding check_mysql(const ToolInvocation& invocation);
OptionalFinding check_pg_restore(const ToolInvocation& invocation);
OptionalFinding check_clickhouse(const ToolInvocation& invocation);
OptionalFinding check_cqlsh(const ToolInvocation& invocation);
OptionalFinding check_cockroach(const ToolInvocation& invocation);
OptionalFinding check_snowflake(const ToolInvocation& invocation);
OptionalFinding check_heroku_psql(const ToolInvocation& invocation);
OptionalFinding check_turso(const ToolInvocation& invocation);
OptionalFinding check_d1(const ToolInvocation& invocation);
OptionalFinding check_redis(const ToolInvocation& invocation);
OptionalFinding check_mongo_shell(const ToolInvocation& invocation);
OptionalFinding check_mongorestore(const ToolInvocation& invocation);
OptionalFinding check_prisma(const ToolInvocation& invocation);
OptionalFinding check_drizzle(const ToolInvocation& invocation);
OptionalFinding check_supabase(const ToolInvocation& invocation);
OptionalFinding check_rails(const ToolInvocation& invocation);
OptionalFinding check_laravel(const ToolInvocation& invocation);
OptionalFinding check_django(const ToolInvocation& invocation);
OptionalFinding check_migration_tool(const ToolInvocation& invocation);

} // namespace gatehouse::shellgate::team
