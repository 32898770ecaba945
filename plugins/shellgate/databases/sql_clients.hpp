// The check that all SQL clients share.
#pragma once

#include "databases/sql.hpp"
#include "databases/target.hpp"

namespace gatehouse::shellgate::team {

/// Checks the SQL in the options of `arguments` whose canonical names are `command` and `file`, or
/// else in the standard input.
OptionalFinding check_sql_input(const ToolInvocation& invocation, SqlDialect dialect,
                                DatabaseTarget target, const kit::ParsedArguments& arguments);

} // namespace gatehouse::shellgate::team
