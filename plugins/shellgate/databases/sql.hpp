// A partial SQL parser that detects possible writes. Results are views into the input.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gatehouse::shellgate::team {

enum class SqlDialect : std::uint8_t { tsql, postgres, mysql };

/// Returns the first word that lets the T-SQL `batch` write, or nullopt if it is read-only.
std::optional<std::string_view> find_first_write(std::string_view batch);

struct SqlStep {
    enum class Kind : std::uint8_t {
        drop,    // A statement that drops or truncates.
        modify,  // A statement that deletes or updates rows.
        include, // The name of a file that the client runs.
        connect  // The arguments of a client command that changes the connection.
    };

    Kind kind = Kind::drop;
    std::string_view text;
};

/// Returns the steps in the psql or mysql input `sql`, in order.
std::vector<SqlStep> parse_sql_steps(std::string_view sql, SqlDialect dialect);

} // namespace gatehouse::shellgate::team
