#include "assertions.hpp"

#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {
namespace {

constexpr const char* k_remote_host = "far.example";
constexpr const char* k_remote_url_variable =
    "DATABASE_URL=postgres://app:hunter2@far.example/shop\n";
constexpr const char* k_local_url_variable = "DATABASE_URL=postgres://localhost/shop\n";

TEST_CASE("deletions, flushes and launcher-supplied targets") {
    run_scenarios("databases.jsonl");
}

TEST_CASE("psql, mysql and dropdb are held for the host that they would really use") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    sandbox.write_file("drop.sql", "\xef\xbb\xbf"
                                   "DROP TABLE t;\r\n");
    sandbox.write_file("sql/main.sql", "\\ir ../drop.sql\n\\i sql/main.sql\n");
    sandbox.write_file("read.sql", "SELECT 1; -- DROP TABLE t\n");
    sandbox.write_file("~/.pg_service.conf", "[live]\nhost=far.example\n[dev]\nhost=localhost\n");
    sandbox.write_file("live.cnf", "[client]\nhost = far.example\n");
    sandbox.write_file(".env", k_remote_url_variable);
    sandbox.write_file(".env.dev", k_local_url_variable);
    check_decisions(sandbox, "ask",
                    {"PGHOST=far.example dropdb --if-exists shop",
                     "sudo -u postgres dropdb --host=far.example shop",
                     "psql postgres://far.example/shop -c 'drop schema public cascade'",
                     "psql -h localhost 'host=far.example dbname=shop' -Atc 'TRUNCATE t'",
                     "psql service=live -f drop.sql",
                     "psql -h far.example -f sql/main.sql",
                     "psql -h far.example < drop.sql",
                     "cat read.sql drop.sql | psql -h far.example",
                     "echo 'DROP TABLE t' | psql -h far.example",
                     "psql -h far.example -c \"$(cat drop.sql)\"",
                     "psql -h far.example <<EOF\nDROP TABLE $name;\nEOF",
                     "psql <<'EOF'\n\\c shop app far.example\nDROP TABLE t;\nEOF",
                     "echo 'DROP TABLE t;' > new.sql; psql -h far.example -f new.sql",
                     "{ echo 'BEGIN;'; cat drop.sql; } | psql -h far.example",
                     "gunzip -c dump.gz | mysql -h far.example shop",
                     "source .env; psql \"$DATABASE_URL\" -c 'DROP TABLE t'",
                     "mysql -hfar.example -uroot -pxyz -e 'source drop.sql'",
                     "mysql --defaults-file=live.cnf -e 'drop table t'",
                     "MYSQL_HOST=far.example mariadb < drop.sql",
                     "mysqladmin -h far.example -f drop shop",
                     "docker run --rm postgres psql -h far.example -c 'DROP TABLE t'"},
                    k_remote_host);
    check_decisions(sandbox, "ask",
                    {"psql \"$DATABASE_URL\" -c 'DROP TABLE t'", "dropdb -h \"$(cat host)\" shop"},
                    "not known until it runs");
    check_decisions(sandbox, "none",
                    {"dropdb shop", "dropdb \"$name\"", "dropdb -h /run/postgresql shop",
                     "psql -d \"$DB_NAME\" -c 'DROP TABLE t'", "psql service=dev -f drop.sql",
                     "psql \"postgres://app:$PW@localhost:$PORT/shop\" -f drop.sql",
                     "PGHOST=far.example psql -h localhost -f drop.sql",
                     "psql -h far.example -f read.sql", "psql -h far.example",
                     "psql -h far.example -c \"SELECT * FROM t WHERE id = $id\"",
                     "psql -h far.example <<EOF\nSELECT $id;\nEOF",
                     "gunzip -c rows.gz | psql -h far.example -c 'COPY t FROM stdin'",
                     "set -a; . ./.env.dev; psql \"$DATABASE_URL\" -c 'DROP TABLE t'",
                     "docker compose exec -T app psql -h db -c 'DROP TABLE t'",
                     "echo dropdb -h far.example shop"});
}

TEST_CASE("the clients' settings rank as libpq and MariaDB rank them") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    sandbox.write_file("~/.pg_service.conf", "[plain]\ndbname=x\n[pinned]\nhostaddr=10.0.0.7\n");
    sandbox.write_file("~/.my.cnf",
                       "[CLIENT_live]\nhost=far.example\n[mysqladmin]\nhost=far.example\n");
    check_decisions(sandbox, "ask",
                    {"PGHOSTADDR=10.0.0.7 dropdb -h localhost shop",
                     "PGSERVICE=pinned dropdb -h localhost x",
                     "PGHOST=10.0.0.7 psql service=plain -c 'DROP TABLE t'"},
                    "10.0.0.7");
    check_decisions(sandbox, "ask",
                    {"MYSQL_HOST=far.example mysql -S /run/my.sock -e 'DROP TABLE t'",
                     "mysql --defaults-group-suffix=_live -e 'DROP TABLE t'",
                     "mysqladmin drop shop", "mariadb --hos=far.example --exec 'DROP TABLE t'",
                     "pg_dump --clean -f new.sql shop && psql -h far.example -f new.sql",
                     "echo 'DROP TABLE t' | docker exec -i db sh -c 'psql -h far.example'"},
                    k_remote_host);
    check_decisions(sandbox, "none",
                    {"PGSERVICE=plain dropdb shop", "mysql -e 'DROP TABLE t'",
                     R"(docker compose exec db sh -c 'psql -d "$POSTGRES_DB" -c "DROP TABLE t"')"});
    const std::string_view drop_command = R"(psql "$DATABASE_URL" -c 'DROP TABLE t')";
    CHECK(
        sandbox
            .send_bash_event(drop_command, {.environment = {"DATABASE_URL=postgres://localhost/x"}})
            .decision == "none");
    CHECK(sandbox
              .send_bash_event(kit::concat("read DATABASE_URL < url; ", drop_command),
                               {.environment = {"DATABASE_URL=postgres://localhost/x"}})
              .decision == "ask");
    CHECK_THAT(sandbox
                   .send_bash_event(drop_command,
                                    {.environment = {"DATABASE_URL=postgres://far.example/x"}})
                   .text,
               Catch::Contains(k_remote_host));
}

TEST_CASE("what ssh runs is on the other machine") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"localHosts": ["devbox"], "denyStacks": ["ProdData"]})");
    sandbox.write_file(".env", k_local_url_variable);
    sandbox.write_file("drop.sql", "DROP TABLE t;");
    sandbox.write_file("read.sql", "SELECT 1;");
    check_decisions(
        sandbox, "ask",
        {"ssh far.example 'dropdb prod'", "ssh -p 22 me@far.example sudo -u postgres dropdb prod",
         "ssh far.example <<EOF\ncd /srv/app\nnpx prisma migrate reset\nEOF",
         "ssh far.example 'bash -s' <<< 'php artisan migrate:fresh'",
         "ssh far.example psql shop < drop.sql", "ssh far.example psql -f read.sql",
         R"(ssh far.example 'docker exec db psql -h localhost -c "TRUNCATE t"')",
         "ssh jump ssh far.example bin/rails db:drop", "sshpass -e ssh far.example dropdb prod",
         "ssh devbox dropdb -h far.example shop"},
        k_remote_host);
    check_decisions(sandbox, "deny", {"ssh far.example cdk destroy ProdData"});
    check_decisions(sandbox, "none",
                    {"ssh far.example", "ssh far.example 'grep dropdb notes'",
                     "ssh far.example psql shop < read.sql",
                     R"(ssh far.example 'psql -c "SELECT 1"')", "ssh far.example npm run reset",
                     "ssh devbox dropdb shop", "ssh me@localhost npx prisma migrate reset"});
}

TEST_CASE("Prisma is found through launchers and scripts") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    sandbox.write_file("package.json",
                       R"({"scripts": {"test": "jest", "prisma": "prisma", "loop": "npm run loop",
        "reset": "prisma migrate reset -f", "preseed": "run-s test reset", "seed": "node seed.js",
        "reset:dev": "dotenv -e .env.dev -- npm run reset"}})");
    sandbox.write_file(
        "prisma/schema.prisma",
        "datasource db {\n  // url = \"file:x\"\n  url = env(\"DATABASE_URL\")\n}\n");
    sandbox.write_file(".env", k_remote_url_variable);
    sandbox.write_file(".env.dev", k_local_url_variable);
    sandbox.write_file("apps/api/package.json",
                       R"({"name": "@acme/api", "scripts": {"wipe": "prisma migrate reset"}})");
    sandbox.write_file("apps/api/prisma.config.ts",
                       "export default { datasource: { url: env('MAIN_URL') } }");
    sandbox.write_file("apps/api/.env",
                       "HOST=far.example\nexport MAIN_URL=\"mysql://${HOST}/api\" # live\n");
    check_decisions(sandbox, "ask",
                    {"npx -y prisma@6 migrate reset", "pnpm exec prisma db push --force-reset",
                     "bunx --bun prisma db push --accept-data-loss",
                     "node_modules/.bin/prisma migrate reset", "npm exec -- prisma migrate reset",
                     "npx -c 'prisma migrate reset'", "npm run reset", "yarn reset",
                     "bun run reset", "npm run prisma -- migrate reset", "npm run seed",
                     "pnpm --filter @acme/api wipe", "npm run wipe -w apps/api", "pnpm -r run wipe",
                     "yarn workspace @acme/api run wipe", "pnpm -C apps/api prisma migrate reset",
                     "cd apps/api && npx prisma migrate reset"},
                    k_remote_host);
    sandbox.write_file(
        "eight/prisma.config.ts",
        "export default { orm: ormConfig({ db: { connection: process.env['MAIN']! } }) }");
    check_decisions(
        sandbox, "ask",
        {"npx prisma db update --delete Legacy --db postgres://far.example/x",
         "cd eight && MAIN=postgres://far.example/x npx prisma db update --delete Legacy"},
        k_remote_host);
    check_decisions(sandbox, "none",
                    {"npx prisma db update", "npx prisma db update --delete Legacy --dry-run"});
    check_decisions(sandbox, "ask", {"npm run reset"}, "the script reset in package.json");
    check_decisions(sandbox, "ask", {"npx prisma migrate reset"}, "DATABASE_URL in .env");
    check_decisions(sandbox, "ask", {"DATABASE_URL=$LIVE npx prisma migrate reset"}, "$LIVE");
    check_decisions(sandbox, "none",
                    {"npm test", "npm run loop", "npm run missing", "npm run reset:dev",
                     "npx prisma db push", "npx prisma migrate reset --help",
                     "DATABASE_URL=file:./dev.db npm run reset",
                     "npx cross-env DATABASE_URL=postgres://127.0.0.1/x prisma migrate reset",
                     "npm install prisma"});
    CHECK_FALSE(sandbox.send_bash_event("npm run reset").text.contains("hunter2"));

    sandbox.write_file(".env", k_local_url_variable);
    sandbox.write_file(".env.live", "A=1\rDATABASE_URL=postgres://far.example/shop\r");
    check_decisions(sandbox, "none", {"npm run reset"});
    check_decisions(sandbox, "ask",
                    {"cp .env.live .env && npm run reset",
                     "npx dotenv -e .env.live -- prisma migrate reset",
                     "npx dotenv -e .env.live -- npm run reset",
                     "export $(grep -v '^#' .env.live | xargs) && npx prisma migrate reset"},
                    k_remote_host);
    CHECK(
        sandbox
            .send_bash_event("npm run reset", {.environment = {"DATABASE_URL=mysql://far.example"}})
            .decision == "ask");
}

TEST_CASE("Drizzle and Supabase") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    sandbox.write_file(".env", k_local_url_variable);
    sandbox.write_file(".env.local", k_remote_url_variable);
    sandbox.write_file("drizzle.config.ts", "config({ path: '.env.local', override: true });\n"
                                            "const url = process.env.DATABASE_URL!;\n"
                                            "export default { dbCredentials: { url } };\n");
    sandbox.write_file("late.config.ts",
                       "config({ path: '.env.local' });\n"
                       "export default { dbCredentials: { url: env.DATABASE_URL } };");
    sandbox.write_file("coded.config.ts",
                       "export default { dbCredentials: { url: secrets.db.url } };");
    sandbox.write_file(
        "dev.config.ts",
        "export default { dbCredentials: {\n host: process.env.DB_HOST ?? 'localhost' } }");
    sandbox.write_file("supabase/.temp/project-ref", "abcdefgh");
    check_decisions(
        sandbox, "ask",
        {"npx drizzle-kit push --force",
         "DB_HOST=far.example drizzle-kit push --force --config=dev.config.ts",
         "DOTENV_CONFIG_PATH=.env.local drizzle-kit push --force --config late.config.ts",
         "supabase db reset --remote postgres://far.example/postgres --yes",
         "supabase db reset --db-url postgres://far.example/postgres"},
        k_remote_host);
    check_decisions(sandbox, "ask",
                    {"DOTENV_CONFIG_PATH=none drizzle-kit push --force --config coded.config.ts"},
                    "secrets.db.url");
    check_decisions(sandbox, "none", {"drizzle-kit push --force --config coded.config.ts"});
    check_decisions(sandbox, "ask",
                    {"npx supabase db reset --linked", "supabase db reset --remote --last 2",
                     "supabase migration down --remote=abcdefgh",
                     "supabase db reset --project-ref abcdefgh"},
                    "abcdefgh");
    check_decisions(sandbox, "none",
                    {"npx drizzle-kit push", "drizzle-kit push --force --config dev.config.ts",
                     "drizzle-kit push --force --url ./dev.db", "supabase db reset",
                     "drizzle-kit push --force --config late.config.ts",
                     "supabase db reset --local",
                     "supabase db reset --remote=postgres://127.0.0.1:54322/postgres"});
}

TEST_CASE("Rails goes by its environment's part of database.yml") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    check_decisions(sandbox, "ask", {"DB_HOST=far.example rails db:drop"}, k_remote_host);
    sandbox.write_file("config/database.yml", R"(# host: far.example
default: &default
  adapter: postgresql
  host: <%= ENV.fetch("DB_HOST") { "localhost" } %>
development:
  <<: *default
  database: shop_dev
staging:
  url: postgres://app:<%= ENV["PASSWORD"] %>@far.example/shop
production:
  primary:
    <<: *default
    host: "far.example" # live
  cache:
    <<: *default
)");
    check_decisions(sandbox, "ask",
                    {"RAILS_ENV=production bin/rails db:drop",
                     "bundle exec rake db:reset RAILS_ENV=staging",
                     "DB_HOST=far.example rails db:create db:schema:load",
                     "rake db:purge DATABASE_URL=postgres://far.example/shop"},
                    k_remote_host);
    check_decisions(sandbox, "none",
                    {"bin/rails db:reset", "RAILS_ENV=test rails db:drop",
                     "RAILS_ENV=production rails db:migrate",
                     "RAILS_ENV=production rails db:drop:cache"});
    check_decisions(sandbox, "ask", {"RAILS_ENV=production rails db:drop:cache db:drop:primary"},
                    k_remote_host);

    sandbox.write_file("config/database.yml", R"(shared:
  host: far.example
development:
  primary:
    host: localhost
  warehouse:
    database_tasks: false
  copy:
    replica: true
test:
  url: postgres:///shop_test
staging: postgres://far.example/shop
review:
  host: far.example
  ssl:
    mode: required
production:
  host: <%= Rails.application.credentials.dig(:db, :host) %>
)");
    check_decisions(
        sandbox, "ask",
        {"rails db:drop", "RAILS_ENV=staging rails db:drop", "RAILS_ENV=review rails db:drop"},
        k_remote_host);
    check_decisions(sandbox, "ask", {"RAILS_ENV=production rails db:drop"},
                    "not known until it runs");
    check_decisions(sandbox, "none", {"SKIP_TEST_DATABASE=1 rails db:drop", "rake -D db:drop"});
}

TEST_CASE("Laravel goes by its connection") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    sandbox.write_file("artisan", "");
    sandbox.write_file(".env", "DB_CONNECTION=mysql\nDB_HOST=mysql\n");
    sandbox.write_file(".env.staging", "DB_CONNECTION=mysql\r\nDB_HOST=far.example\r\n");
    sandbox.write_file(".env.testing", "DB_CONNECTION=sqlite\nDB_HOST=far.example\n");
    for (int with_config = 0; with_config < 2; ++with_config) {
        check_decisions(
            sandbox, "ask",
            {"php artisan migrate:fresh --seed --env=staging", "APP_ENV=staging ./artisan db:wipe"},
            k_remote_host);
        check_decisions(sandbox, "ask", {"php artisan migrate:refresh"}, "DB_HOST in .env");
        check_decisions(sandbox, "none",
                        {"php artisan migrate:fresh --env=testing",
                         "vendor/bin/sail artisan migrate:fresh", "php artisan migrate",
                         "php artisan migrate:reset --pretend"});
        sandbox.write_file("config/database.php", R"(<?php return [
    /* The user's choice. */
    'default' => env('DB_CONNECTION', 'sqlite'),
    'connections' => [
        'sqlite' => ['driver' => 'sqlite', 'url' => env('DB_URL')],
        'mysql' => ['url' => env('DB_URL'), 'host' => env('DB_HOST', '127.0.0.1'),
                    'unix_socket' => env('DB_SOCKET', '')],
        'reports' => ['host' => 'far.example'],
    ],
];)");
    }
    check_decisions(sandbox, "ask",
                    {"php artisan db:wipe --database=reports",
                     "APP_ENV=staging php artisan db:wipe --env=missing"},
                    k_remote_host);
    sandbox.write_file("bootstrap/cache/config.php", R"(<?php return array (
  'queue' => 
  array (
    'database' => 'x',
  ),
  'database' => 
  array (
    'default' => 'mysql',
    'connections' => 
    array (
      'mysql' => 
      array (
        'url' => NULL,
        'host' => 'far.example',
        'unix_socket' => '',
      ),
    ),
  ),
);)");
    check_decisions(sandbox, "ask", {"php artisan migrate:fresh --env=testing"},
                    "bootstrap/cache/config.php");
}

TEST_CASE("Django goes by its settings module") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    sandbox.write_file("web/manage.py",
                       "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings.dev')\n");
    sandbox.write_file("web/shop/settings/dev.py", "from .base import *\n");
    sandbox.write_file("web/shop/settings/base.py",
                       "DATABASES = {\n 'default': {'HOST': os.getenv('DB_HOST', 'localhost')},\n"
                       " 'reports': {'HOST': 'far.example'},\n}\n");
    sandbox.write_file("web/shop/settings/live.py",
                       "DATABASES['default']['HOST'] = 'far.example'\n");
    sandbox.write_file(
        "web/shop/settings/url.py",
        "DATABASES = {'default': dj_database_url.config(default='postgres://far.example/x')}\n");
    check_decisions(
        sandbox, "ask",
        {"DB_HOST=far.example python3 web/manage.py flush",
         "web/manage.py flush --database reports",
         "conda run -n shop python web/manage.py reset_db -R reports",
         "cd web && uv run python manage.py reset_db --settings=shop.settings.live",
         "cd web && DJANGO_SETTINGS_MODULE=shop.settings.url python -m django migrate shop zero"},
        k_remote_host);
    sandbox.write_file("web/shop/settings/parts.py",
                       "parts = urlparse(os.getenv('DATABASE_URL'))\n"
                       "DATABASES = {'default': {'HOST': parts.hostname}}\n");
    sandbox.write_file("web/shop/settings/vault.py",
                       "DATABASES = {'default': {'HOST': vault.host}}\n");
    check_decisions(sandbox, "ask", {"web/manage.py flush --settings shop.settings.vault"},
                    "vault.host");
    check_decisions(
        sandbox, "none",
        {"python web/manage.py flush --noinput",
         "web/manage.py flush --settings shop.settings.parts",
         "DB_HOST=far.example python web/manage.py sqlflush",
         "DATABASE_URL=sqlite:///x.db python web/manage.py flush --settings shop.settings.url"});
}

TEST_CASE("dotnet ef merges the application's settings") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox);
    sandbox.write_file("api/api.csproj", "<Project><UserSecretsId>id-1</UserSecretsId></Project>");
    sandbox.write_file("api/appsettings.json",
                       "\xef\xbb\xbf{\"connectionstrings\": {\"Main\": \"Host=far.example\",}}");
    sandbox.write_file("api/appsettings.Development.json",
                       R"({"ConnectionStrings": {"main": "Host=localhost"}} // dev)");
    sandbox.write_file("small/Program.cs", "options.UseSqlite($\"Data Source={path}\");");
    sandbox.write_file("more.rsp", "--connection\nServer=far.example\n");
    check_decisions(
        sandbox, "ask",
        {"DOTNET_ENVIRONMENT=Staging dotnet ef database update -p api/api.csproj",
         "ConnectionStrings__Main='Host=far.example' dotnet-ef -s api database drop -f",
         "dotnet ef database update -s api -- --ConnectionStrings:Main=Host=far.example",
         "dotnet ef database update --connection:Server=far.example",
         "dotnet ef database update @more.rsp", "./efbundle --connection Server=far.example"},
        k_remote_host);
    check_decisions(sandbox, "ask",
                    {"dotnet ef database update",
                     "dotnet ef database update --connection \"$LIVE\"",
                     "dotnet ef database update -s api --connection Name=Main"});
    check_decisions(
        sandbox, "none",
        {"cd api && dotnet ef database update", "dotnet ef database update -p small",
         "dotnet ef database drop --dry-run", "dotnet ef migrations add database",
         R"(dotnet ef database update --connection "Server=(localdb)\\x;Password=$PW")"});
    sandbox.write_file("~/.microsoft/usersecrets/id-1/secrets.json",
                       R"({"ConnectionStrings:Main": "Host=far.example"})");
    check_decisions(sandbox, "ask", {"dotnet ef database update -s api"}, "secrets.json");
}

TEST_CASE("sqlcmd is followed through directives, variables and files") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"sqlcmd": true})");
    sandbox.write_file("wide.sql", std::string("\xff\xfe"
                                               "D\0R\0O\0P\0 \0x\0",
                                               14));
    sandbox.write_file("read.sql",
                       ":setvar T Orders\r\nSELECT * FROM $(T)\r\nGO 2\r\nSELECT 2\r\n");
    sandbox.write_file("ring.sql", ":r ring.sql\n");
    check_decisions(
        sandbox, "ask",
        {"sqlcmd -S far.example -i read.sql,wide.sql", "sqlcmd -S far.example -i read.sql wide.sql",
         "sqlcmd -S far.example -i missing.sql", "sqlcmd -S far.example -i ring.sql",
         "sqlcmd -S . <<'EOF'\nDELETE t\n:connect far.example\nGO\nEOF",
         "sqlcmd -S far.example -q 'SELECT 1' <<< 'DROP TABLE t'",
         "sqlcmd -S far.example -Q 'SELECT $(X)'",
         "sqlcmd -S far.example -v X='1 DELETE t' -Q 'SELECT $(X)'",
         "sqlcmd -S far.example -Q 'EXIT(DELETE t)'", "sqlcmd -S far.example -Q '!! ls'",
         "./make-sql | sqlcmd -S far.example", "sqlcmd -S far.example -U a -Z new",
         "sqlcmd -S far.example -Q \"$SQL\"", "sqlcmd --server far.example --query sp_purge"},
        k_remote_host);
    check_decisions(sandbox, "ask", {"sqlcmd -D -S localhost -Q 'DELETE t'"}, "ODBC");
    check_decisions(sandbox, "none",
                    {"sqlcmd -Q 'DELETE t'", "sqlcmd -S far.example -i read.sql",
                     "cat read.sql | sqlcmd -S far.example",
                     "sqlcmd -S far.example -v A=1 B=2 -Q 'SELECT $(B)'",
                     "sqlcmd -S far.example -Q 'EXIT(SELECT 1)'",
                     "sqlcmd -S far.example -C -N -b -h -1 -W -Q 'SELECT 1'",
                     "sqlcmd -S '(localdb)\\x' -i missing.sql",
                     "SQLCMDSERVER=far.example sqlcmd -S lpc:here -Q 'DELETE t'"});
    sandbox.write_file(
        "~/.sqlcmd/sqlconfig",
        "endpoints:\n- endpoint:\n    address: far.example\n  name: e\n"
        "contexts:\n- context:\n    endpoint: e\n  name: live\ncurrentcontext: live\n");
    check_decisions(sandbox, "ask", {"sqlcmd query 'DELETE t'"}, k_remote_host);
}

} // namespace
} // namespace gatehouse::test
