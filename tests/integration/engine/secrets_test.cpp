
#include "secrets/secrets.hpp"

#include <catch2/catch.hpp>

using gatehouse::secrets::mask_secrets;

TEST_CASE("Secrets are masked") {
    const auto [text, masked] = GENERATE(table<std::string, std::string>({
        {"psql postgres://app:hunter2@db/x", "psql postgres://app:***@db/x"},
        {"redis://:p@ss@db:6379/0", "redis://:***@db:6379/0"},
        {"mysql://root:a/b@db/x", "mysql://root:***@db/x"},
        {"'Server=db;Password=a b;User Id=sa'", "'Server=db;Password=***;User Id=sa'"},
        {"\"Server=db; Pwd=x1\" --verbose", "\"Server=db; Pwd=***\" --verbose"},
        {"'DSN=db;UID=sa;PWD=a b;'", "'DSN=db;UID=sa;PWD=***;'"},
        {"https://0123456789abcdef01234@host/r", "https://***@host/r"},
        {"configure set aws_secret_access_key x1 -v", "configure set aws_secret_access_key *** -v"},
        {"gh secret set API_TOKEN --body x1", "gh secret set API_TOKEN --body ***"},
        {"-H 'Cookie: id=x1; b=2' url", "-H 'Cookie: ***' url"},
        {"host=db password=x1 dbname=y", "host=db password=*** dbname=y"},
        {"tool --password x1 --token=x2 go", "tool --password *** --token=*** go"},
        {"sqlcmd -S db -P 'a b' -Q 'x'", "sqlcmd -S db -P '***' -Q 'x'"},
        {"/opt/bin/sqlcmd -Px1", "/opt/bin/sqlcmd -P***"},
        {"mysql -u root -px1! -P3306 db", "mysql -u root -p*** -P3306 db"},
        {"mysql \\\n -p'a b' db", "mysql \\\n -p'***' db"},
        {"sshpass -p x1 ssh -p 22 host", "sshpass -p *** ssh -p 22 host"},
        {"curl -u me:x1 example.test", "curl -u me:*** example.test"},
        {"PGPASSWORD=x1 psql", "PGPASSWORD=*** psql"},
        {"export STRIPE_KEY=\"x 1\"; ls", "export STRIPE_KEY=\"***\"; ls"},
        {"DB_PASS=x1 MYSQL_PWD=x2 run", "DB_PASS=*** MYSQL_PWD=*** run"},
        {"get '/a?access_token=x1&b=2'", "get '/a?access_token=***&b=2'"},
        {R"({"clientSecret": "x1", "a": 1})", R"({"clientSecret": "***", "a": 1})"},
        {R"(-d "{\"password\":\"x1\"}")", R"(-d "{\"password\":\"***\"}")"},
        {"api_key = 'x1'", "api_key = '***'"},
        {"-H 'Authorization: Bearer x1' url", "-H 'Authorization: Bearer ***' url"},
        {"-H \"X-Api-Key: x1\" url", "-H \"X-Api-Key: ***\" url"},
        {"ALTER USER a PASSWORD 'x1';", "ALTER USER a PASSWORD '***';"},
        {"create user a identified by 'x1'", "create user a identified by '***'"},
        {"-----BEGIN RSA PRIVATE KEY-----\n" + std::string(64, 'A') +
             "\n-----END RSA PRIVATE KEY----- x",
         "-----BEGIN RSA PRIVATE KEY-----\n***\n-----END RSA PRIVATE KEY----- x"},
    }));
    CHECK(mask_secrets(text) == masked);
    CHECK(mask_secrets(masked) == masked);
}

TEST_CASE("Ordinary text is left alone") {
    const std::string text = GENERATE(
        "", "git reset --hard HEAD~1", "mkdir -p a && cp -P a b", "mysql -p db", "sort --key=2 f",
        "key=value monkey=1 primary_key=id", "PWD=/a OLDPWD=/b", "MAX_TOKENS=5 TOKEN_FILE=/a/b",
        "TOKEN=$(rm -rf x) run", "TOKEN=\"$OTHER\" API_KEY=${KEY} run",
        "if token == 'a':", "docker login --password-stdin host", "psql --no-password db",
        "psql --password -h db", "http://localhost:8080/@scope/a", "ssh://git@host:22/a@b",
        "git@host:a/b.git", "The password is wrong: it needs a token.", "token: the next word",
        "npm_config_cache=/a", "git checkout sk-rework-the-importer-and-its-tests",
        "mysql db | grep -pattern", "authorization: required", "curl --user-agent a/b url",
        "rm secret token.txt", "https://dev@host/r", "update t set token = null");
    CHECK(mask_secrets(text) == text);
}
