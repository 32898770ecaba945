// Parses the address in a connection string. Unknown values keep their source text: `$DB_HOST`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::shellgate::team {

struct DatabaseAddress {
    /// Empty if no server is specified. A file-based database has the host `localhost`.
    std::vector<std::string> hosts{};
    std::string database{};
    /// The section of libpq's service file that supplies the remaining parameters.
    std::string service{};
};

bool is_url(std::string_view text);
/// Parses `scheme://user:password@host:port,host/database?host=x`, `sqlserver://host;database=x`
/// or `file:x`.
DatabaseAddress parse_database_url(std::string_view url);
/// Parses .NET's `key=value;…` format, for SQL Server, Npgsql, MySQL and SQLite.
DatabaseAddress parse_connection_string(std::string_view text);
/// Parses libpq's `key=value key='value'` format.
DatabaseAddress parse_conninfo(std::string_view text);
/// Returns the hosts in `list`, which is `host:port,host` or SQL Server's `tcp:host\instance,port`.
std::vector<std::string> parse_hosts(std::string_view list);

/// Returns true if `text` contains an unexpanded variable or command substitution.
bool is_unresolved(std::string_view text);
bool is_local_host(std::string_view host, std::span<const std::string_view> extra_local_hosts = {});

} // namespace gatehouse::shellgate::team
