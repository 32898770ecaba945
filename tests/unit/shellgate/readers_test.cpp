#include "databases/connection.hpp"
#include "databases/sql.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <array>
#include <random>

namespace gatehouse::shellgate::team {
namespace {

using StringViewList = std::initializer_list<std::string_view>;

std::string join_address_hosts(const DatabaseAddress& address) {
    return kit::join(address.hosts, " ");
}

std::string format_destructive_statements(std::string_view sql, SqlDialect dialect) {
    std::vector<std::string_view> statements;
    for (const SqlStep& step : parse_sql_steps(sql, dialect)) {
        statements.push_back(step.text);
    }
    return kit::join(statements, "|");
}

TEST_CASE("a connection string gives its hosts") {
    CHECK(join_address_hosts(parse_connection_string("Server=tcp:a.example,1433;Database=x")) ==
          "a.example");
    CHECK(join_address_hosts(parse_connection_string(R"( data source = SQL01\PROD ;)")) == "SQL01");
    CHECK(join_address_hosts(parse_connection_string("Host=localhost:5432,b.example")) ==
          "localhost b.example");
    CHECK(join_address_hosts(parse_connection_string("Server=localhost;Server=a.example")) ==
          "a.example");
    CHECK(join_address_hosts(parse_connection_string("Server=a;Password='x;Server=localhost'")) ==
          "a");
    CHECK(join_address_hosts(parse_connection_string(R"(Server=np:\\far\pipe\sql)")) == "far");
    CHECK(join_address_hosts(parse_connection_string("Server=[::1],1433")) == "::1");
    CHECK(join_address_hosts(parse_connection_string("Data Source=data/shop.db")) == "localhost");
    CHECK(join_address_hosts(parse_connection_string("Data Source=corp.db;Initial Catalog=x")) ==
          "corp.db");
    CHECK(join_address_hosts(parse_connection_string("Data Source=ora:1521/shop")) == "ora");
    CHECK(join_address_hosts(parse_connection_string("Endpoint=sb://bus.example")).empty());
    CHECK(join_address_hosts(parse_conninfo(R"(password='a \' host=x' host = b dbname=c)")) == "b");
}

TEST_CASE("a URL gives its hosts and never its password") {
    CHECK(join_address_hosts(parse_database_url("postgres://u:p@a.example:5432/shop")) ==
          "a.example");
    CHECK(join_address_hosts(parse_database_url("postgres://u:p@localhost@a.example/shop")) ==
          "a.example");
    CHECK(join_address_hosts(parse_database_url("postgres://u:p/q@a.example/shop")) == "a.example");
    CHECK(join_address_hosts(parse_database_url("postgres://u:12/q@a.example/shop")) ==
          "a.example");
    CHECK(join_address_hosts(parse_database_url("postgres://a.example/shop?user=me@localhost")) ==
          "a.example");
    CHECK(join_address_hosts(parse_database_url("postgres://localhost/shop?host=a.example")) ==
          "a.example");
    CHECK(join_address_hosts(parse_database_url(
              "postgres:///shop?hostaddr=10.0.0.1&host=localhost")) == "10.0.0.1");
    CHECK(join_address_hosts(parse_database_url("mongodb://localhost:1,a.example:2/shop")) ==
          "localhost a.example");
    CHECK(join_address_hosts(parse_database_url(
              "sqlserver://a.example:1433;password=p@localhost")) == "a.example");
    CHECK(join_address_hosts(parse_database_url("postgres:///shop")).empty());
    CHECK(join_address_hosts(parse_database_url("file:./dev.db")) == "localhost");
}

TEST_CASE("a password with URL delimiters is never taken for the host") {
    for (const auto password :
         StringViewList{"a@b/c", "a@localhost/c", "a#b", "a?b=c", "a:b@c?d", "a;b", "@"}) {
        const DatabaseAddress address =
            parse_database_url(kit::concat("postgres://u:", password, "@a.example/shop"));
        CHECK(join_address_hosts(address) == "a.example");
        CHECK(address.database == "shop");
    }
    CHECK_FALSE(is_local_host(
        parse_database_url("postgres://u:p@a.example/x@localhost/shop").hosts.back()));
    CHECK(join_address_hosts(parse_database_url(
              "postgres://u:p@a.example/shop?user=me@localhost")) == "a.example");
}

TEST_CASE("Oracle's addresses give their hosts") {
    for (const std::string_view host : StringViewList{"db.example", "localhost"}) {
        for (const auto& [prefix, suffix] : std::vector<std::pair<const char*, const char*>>{
                 {"//", ":1521/orcl"},
                 {"//", "/orcl"},
                 {"", "/orcl"},
                 {"", ":1521:xe"},
                 {"tcps://", ":2484/orcl"},
                 {"scott/tiger@//", "/orcl"},
                 {"(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=", ")(PORT=1521)))"},
                 {"(description = (address = (host = ",
                  " ))(security=(my_wallet_directory=/a)))"}}) {
            const std::string source = kit::concat(prefix, host, suffix);
            CAPTURE(source);
            CHECK(join_address_hosts(parse_connection_string("Data Source=" + source)) == host);
            CHECK(join_address_hosts(parse_database_url("jdbc:oracle:thin:@" + source)) == host);
        }
    }
    CHECK(join_address_hosts(parse_connection_string(
              "Data Source=(DESCRIPTION=(ADDRESS=(HOST=localhost))(ADDRESS=(HOST=b)))")) ==
          "localhost b");
}

TEST_CASE("only this machine is local") {
    for (const auto host :
         StringViewList{"LocalHost", "127.8.0.1", "::1", ".", "(localdb)", "/run/pg"}) {
        CHECK(is_local_host(host));
    }
    for (const auto host : StringViewList{"localhost.example", "127.0.0.1.example", "10.0.0.1",
                                          "db", "$HOST", "/cloudsql/acme:eu:main", ""}) {
        CHECK_FALSE(is_local_host(host));
    }
}

TEST_CASE("T-SQL writes are found anywhere but in comments, strings and quoted names") {
    for (const auto sql :
         StringViewList{"", "select [delete], \"drop\", @update, created from #insert",
                        "SELECT 'it''s; DROP TABLE t'", "/* a /* b */ DROP */ SELECT 1",
                        ";WITH t AS (SELECT 1 a) SELECT * FROM t -- DELETE",
                        "SELECT * FROM t ORDER BY 1 OFFSET 1 ROWS FETCH NEXT 5 ROWS ONLY"}) {
        CAPTURE(sql);
        CHECK_FALSE(find_first_write(sql));
    }
    CHECK(find_first_write("SELECT 1DROP TABLE t") == "DROP");
    CHECK(find_first_write(R"(SELECT '\' DELETE t --')") == "DELETE");
    CHECK(find_first_write("SELECT NEXT VALUE FOR s") == "VALUE");
    CHECK(find_first_write("sp_rename 'a', 'b'") == "sp_rename");
    CHECK(find_first_write("[dbo].[Purge]"));
}

TEST_CASE("DROP and TRUNCATE count only where they run") {
    const auto scan_postgres_sql = [](std::string_view sql) {
        return format_destructive_statements(sql, SqlDialect::postgres);
    };
    CHECK(scan_postgres_sql("select 1; drop table a;TRUNCATE b") == "drop table a|TRUNCATE b");
    CHECK(scan_postgres_sql("ALTER TABLE t DROP COLUMN c") == "DROP COLUMN c");
    CHECK(scan_postgres_sql("DO $x$ BEGIN EXECUTE 'DROP TABLE t'; END $x$") == "DROP TABLE t");
    CHECK(scan_postgres_sql("SELECT 'DROP TABLE ' || n FROM t \\gexec") == "DROP TABLE");
    CHECK(scan_postgres_sql("\\set x 1\nDROP TABLE t") == "DROP TABLE t");
    CHECK(scan_postgres_sql("COPY t FROM stdin;\nit's\n\\.\nDROP TABLE t;") == "DROP TABLE t");
    CHECK(scan_postgres_sql("\\copy t from stdin\nit's\n\\.\nDROP TABLE t;") == "DROP TABLE t");
    CHECK(scan_postgres_sql(R"(SELECT E'\'; DROP TABLE t'; GRANT TRUNCATE ON t TO u)").empty());
    CHECK(scan_postgres_sql(
              "ALTER TABLE t ALTER c DROP NOT NULL; CREATE TEMP TABLE u() ON COMMIT DROP")
              .empty());
    CHECK(scan_postgres_sql("CREATE FUNCTION f() AS $$ SELECT 1; DROP TABLE t; $$").empty());
    CHECK(format_destructive_statements("/*!40000 DROP DATABASE a*/;", SqlDialect::mysql) ==
          "DROP DATABASE a*/");
    CHECK(format_destructive_statements("ALTER TABLE t TRUNCATE PARTITION p", SqlDialect::mysql) ==
          "TRUNCATE PARTITION p");
    CHECK(format_destructive_statements("use a\ndrop table b", SqlDialect::mysql) ==
          "drop table b");
    CHECK(
        format_destructive_statements("SELECT TRUNCATE(1.5, 0), `;drop` # ;DROP", SqlDialect::mysql)
            .empty());
}

TEST_CASE("the readers take any text, and what they return lies in it") {
    constexpr auto k_tokens = std::to_array<std::string_view>(
        {"'",   "\"",  "`",  "[", "]", "$$",   "$a$",  "\\",     "--",        "/*", "*/",
         "/*!", ";",   "\n", " ", "E", "DO ",  "DROP", "ALTER ", "source",    "=",  "@",
         ":",   "://", ",",  "?", "/", "host", "tcp:", "\\i ",   "COPY stdin"});
    std::mt19937 random_engine(1);
    bool all_are_substrings = true;
    for (int iteration = 0; iteration < 20'000; ++iteration) {
        std::string text;
        for (auto count = random_engine() % 12; count > 0; --count) {
            text += k_tokens.at(random_engine() % k_tokens.size());
        }
        const auto is_substring = [&](std::string_view part) { return text.contains(part); };
        for (const SqlDialect dialect : {SqlDialect::postgres, SqlDialect::mysql}) {
            all_are_substrings =
                all_are_substrings &&
                std::ranges::all_of(parse_sql_steps(text, dialect), is_substring, &SqlStep::text);
        }
        all_are_substrings =
            all_are_substrings && is_substring(find_first_write(text).value_or(""));
        for (const auto parse_address :
             {parse_database_url, parse_connection_string, parse_conninfo}) {
            all_are_substrings =
                all_are_substrings && std::ranges::all_of(parse_address(text).hosts, is_substring);
        }
    }
    CHECK(all_are_substrings);
}

} // namespace
} // namespace gatehouse::shellgate::team
