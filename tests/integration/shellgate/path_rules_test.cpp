// No command is executed.
#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

void create_path_rule_project(const Sandbox& sandbox, std::string_view rules) {
    sandbox.write_file(
        ".gatehouse/config.json",
        kit::concat(R"({"plugins": {"shellgate": {"tools": {"paths": [)", rules, "]}}}}"));
    sandbox.write_file("db/migrations/001.sql", "create table a();\n");
    sandbox.write_file("db/seed.sql", "select 1;\n");
    sandbox.write_file("src/app.py", "pass\n");
    sandbox.run_script("ln -s db/migrations applied");
}

void check_path_decisions(const Sandbox& sandbox, std::string_view expected_decision,
                          std::initializer_list<std::string_view> commands) {
    for (const std::string_view command : commands) {
        const HookReply reply = sandbox.send_bash_event(command);
        CAPTURE(command, reply.text, reply.user_message);
        CHECK(reply.decision == expected_decision);
        CHECK(reply.text.contains("[policy]") == (expected_decision != "none"));
    }
}

TEST_CASE("A modify rule covers existing files in every tool") {
    const Sandbox sandbox;
    create_path_rule_project(sandbox, R"({"glob": "db/migrations/**", "access": "modify",
        "decision": "deny", "description": "Applied migrations are never edited."})");
    const HookReply reply = sandbox.send_edit_event("db/migrations/001.sql", "a()", "b()");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.text, Catch::Contains("never edited. This concerns `db/migrations/001.sql`"));
    CHECK(sandbox.send_write_event("applied/001.sql", "x\n").decision == "deny");
    CHECK(sandbox.send_write_event("db/migrations/002.sql", "x\n").decision == "none");
    check_path_decisions(
        sandbox, "deny",
        {"sed -i s/a/b/ db/migrations/001.sql", "rm db/migrations/*.sql", "rm -r db", "mv db old",
         "cd db/migrations && echo x >> 001.sql", "cp db/seed.sql applied/001.sql",
         "git mv db/migrations/001.sql db/migrations/000.sql", "find db -name '0*.sql' -delete",
         R"x(python3 -c "open('db/migrations/001.sql', 'w')")x",
         R"(apply_patch <<'END'
*** Begin Patch
*** Delete File: db/migrations/001.sql
*** End Patch
END)"});
    check_path_decisions(sandbox, "none",
                         {"cat db/migrations/001.sql", "cp db/seed.sql db/migrations/",
                          "echo x > db/migrations/002.sql", "mkdir -p db/migrations",
                          "cp db/migrations/001.sql copy.sql", "rm -f db/migrations/009.sql",
                          "sed -i s/1/2/ db/seed.sql", "rm applied", "ls"});
    CHECK_THAT(sandbox.run_gatehouse({"explain", "rm db/migrations/001.sql"}).output,
               Catch::Contains("never edited") && Catch::Contains("config.json"));
}

TEST_CASE("Create and write rules cover new files") {
    const Sandbox sandbox;
    create_path_rule_project(sandbox,
                             R"({"glob": "src/*.js", "access": "create", "decision": "deny"},
                                         {"glob": "*.lock", "access": "write", "decision": "ask"})");
    sandbox.write_file("src/old.js", "");
    check_path_decisions(sandbox, "deny", {"touch src/a.js", "cp src/app.py src/a.js"});
    check_path_decisions(sandbox, "ask", {"echo x > deep/dir/yarn.lock"});
    check_path_decisions(sandbox, "none",
                         {"echo x >> src/old.js", "touch src/lib/a.js", "echo x > ../other.lock"});
}

TEST_CASE("A read rule covers tools and the shell and overrides an allow") {
    const Sandbox sandbox;
    create_path_rule_project(sandbox,
                             R"({"glob": "db/migrations", "access": "read", "decision": "deny"})");
    check_path_decisions(sandbox, "deny",
                         {"cat db/migrations/001.sql", "wc -l applied/*",
                          "psql < db/migrations/001.sql", "grep -r table .", "cp -r db /tmp/db",
                          "x=$(head -1 db/migrations/001.sql)"});
    check_path_decisions(sandbox, "none",
                         {"ls db/migrations", "grep -r table src",
                          "grep -r --include='*.py' table .", "echo x > db/migrations/002.sql"});
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"shellgate": {"default": "allow"}}})");
    const auto read_file = [&](std::string_view name) {
        return sandbox
            .send_tool_event("Read", Json::make_object({{"file_path", sandbox.get_path(name)}}))
            .decision;
    };
    CHECK(read_file("db/migrations/001.sql") == "deny");
    CHECK(read_file("db/seed.sql") == "allow");
}

TEST_CASE("A path rule cannot allow") {
    const Sandbox sandbox;
    create_path_rule_project(sandbox,
                             R"({"glob": "src/**", "access": "write", "decision": "allow"})");
    const HookReply reply = sandbox.send_write_event("src/app.py", "x\n");
    CHECK(reply.decision != "allow");
    CHECK_THAT(reply.user_message, Catch::Contains("ask") && Catch::Contains("deny"));
}

} // namespace
} // namespace gatehouse::test
