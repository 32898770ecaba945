#include "config_sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr const char* k_no_heron_rule = "---\npattern: heron\n---\nNo herons.\n";

std::string make_extending_config(std::string_view prefix, std::string_view extends = "") {
    return concat(R"({"extends": [)", extends,
                  R"(], "plugins": {"shellgate": {"tools": {"bash": {"deny": [")", prefix,
                  R"("]}}}}})");
}

TEST_CASE("an extended directory has the trust of the file that names it") {
    const ConfigSandbox sandbox;
    const auto write_policy = [&](std::string_view allowed) {
        sandbox.write_file("~/policy/config.json",
                           make_policy_config(concat(R"("tools": {"bash": {"deny": ["zebra"],
                                                        "allow": [")",
                                                     allowed, R"("]}})")));
    };
    write_policy("make test");
    sandbox.write_file("~/policy/rules/no-heron.md", k_no_heron_rule);
    sandbox.write_file("~/policy/commands/acme.yaml",
                       "program: acme\nrules: [{name: wipe, subcommand: wipe, reason: No.}]\n");
    sandbox.write_file(k_project_config, R"({"extends": ["../../../policy"]})");
    CHECK(sandbox.send_write_event("a.py", "heron\n").decision == "deny");
    CHECK(sandbox.send_bash_event("zebra").decision == "deny");
    CHECK(sandbox.send_bash_event("acme wipe").is_blocking());
    CHECK(sandbox.send_bash_event("make test").decision == "none");
    CHECK_THAT(sandbox.run_gatehouse({"trust", "--yes"}).output, Contains("~/policy/config.json"));
    CHECK(sandbox.send_bash_event("make test").decision == "allow");

    sandbox.write_file("../copy/.gatehouse/config.json", R"({"extends": "~/policy"})");
    CHECK(sandbox.send_bash_event("make test", {.cwd = "../copy"}).decision == "none");
    write_policy("make");
    CHECK(sandbox.send_bash_event("make test").decision == "none");
    sandbox.write_file(k_user_config, R"({"extends": ["~/policy"]})");
    CHECK(sandbox.send_bash_event("make test").decision == "allow");
    CHECK(sandbox.format_diagnostics("warnings").empty());
}

TEST_CASE("an untrusted extended directory cannot replace command rules or load code") {
    const ConfigSandbox sandbox;
    sandbox.write_file(k_project_config, R"({"extends": ["../policy"]})");
    sandbox.write_file("policy/config.json", R"({"plugins": {"acme": true}})");
    sandbox.write_file("policy/commands/terraform.yaml",
                       "program: terraform\nrules: [{name: a, subcommand: a, reason: No.}]\n");
    sandbox.run_script(concat("install -D ", GATEHOUSE_BUILD_DIR,
                              "/lib/gatehouse/plugins/chaining.so policy/plugins/acme.so"));
    CHECK(sandbox.send_bash_event("terraform destroy").is_blocking());
    CHECK_THAT(sandbox.run_gatehouse({"plugin", "list"}).output,
               Catch::Matches("[^]*acme +waiting[^]*"));
    sandbox.run_gatehouse({"trust", "--yes"});
    CHECK(sandbox.send_bash_event("terraform destroy").decision == "none");
    CHECK_THAT(sandbox.run_gatehouse({"plugin", "list"}).output,
               Catch::Matches("[^]*acme +on[^]*"));
}

TEST_CASE("a directory that two files extend is one layer beyond both") {
    const ConfigSandbox sandbox;
    sandbox.write_file(k_project_config, make_extending_config("top", R"("~/left", "~/right")"));
    sandbox.write_file("~/left/config.json", make_extending_config("left", R"("../base")"));
    sandbox.write_file("~/right/config.json", make_extending_config("right", R"("../link/")"));
    sandbox.write_file("~/base/config.json", make_extending_config("base"));
    sandbox.run_script("ln -s base ~/link");
    CHECK(sandbox.read_setting_values("plugins.shellgate.tools.bash.deny") ==
          StringList{"top", "right", "left", "base"});
    CHECK(sandbox.format_diagnostics("warnings").empty());
}

TEST_CASE("an entry of extends that cannot be used is a warning") {
    const ConfigSandbox sandbox;
    sandbox.write_file("~/a/config.json", make_extending_config("a", R"("../b")"));
    sandbox.write_file("~/b/config.json", make_extending_config("b", R"("../a")"));
    sandbox.write_file("~/clone/.gatehouse/config.json", "{}");
    for (int depth = 1; depth <= 9; ++depth) {
        sandbox.write_file(concat("~/", depth, "/config.json"),
                           make_extending_config("deep", concat("\"../", depth + 1, '"')));
    }
    const std::vector<std::pair<std::string, std::string>> cases{
        {R"("~/missing")", "there is no directory"},
        {R"(".")", "forms a cycle"},
        {R"("~/a")", "forms a cycle"},
        {R"("~/1")", "nested more than 8 deep"},
        {R"("~/a/config.json")", "is not a directory"},
        {R"("~/clone")", "name its .gatehouse directory"},
        {R"("https://example.com/policy")", "fetches nothing"},
        {R"("")", "not a path"},
        {"{}", "extends"}};
    for (const auto& [entry, expected] : cases) {
        sandbox.write_file(k_project_config, make_extending_config("top", entry));
        CHECK_THAT(sandbox.format_diagnostics("warnings"), Contains(expected));
        CHECK(std::ranges::contains(
            sandbox.read_setting_values("plugins.shellgate.tools.bash.deny"), "top"));
    }
}

TEST_CASE("an extended directory applies once it exists and is guarded before that") {
    const ConfigSandbox sandbox;
    sandbox.write_file(k_user_config, R"({"extends": ["~/policy"]})");
    CHECK(sandbox.send_bash_event("zebra").decision == "none");
    for (const char* file : {"~/policy/config.json", "~/policy/commands/terraform.yaml",
                             "~/.config/gatehouse/commands/terraform.yaml"}) {
        CHECK(sandbox.send_write_event(file, "{}").is_blocking());
    }
    CHECK(sandbox.send_write_event("~/policy/README.md", "Text.\n").decision == "none");
    sandbox.write_file("~/policy/config.json", make_extending_config("zebra"));
    CHECK(sandbox.send_bash_event("zebra").decision == "deny");
}

TEST_CASE("a call in another repository meets its restrictions") {
    const ConfigSandbox sandbox(FixtureKind::clean);
    sandbox.run_script("git init -q ../other; mkdir ../other/src ../plain; ln -s ../other link");
    sandbox.write_file("../other/.gatehouse/config.json", make_policy_config(R"(
        "tools": {"bash": {"deny": ["zebra", "git tag"], "ask": ["okapi"], "allow": ["make"]}})"));
    sandbox.write_file("../other/.gatehouse/rules/no-heron.md",
                       "---\npattern: heron\nfiles: src/**\n---\nNo herons.\n");
    sandbox.run_gatehouse({"trust", "--yes"}, {.cwd = "../other"});
    const std::vector<std::pair<std::string, std::string>> cases{
        {"cd ../other && zebra", "deny"},
        {"(cd ~/code/other/src; sudo zebra)", "deny"},
        {"env -C ../other zebra", "deny"},
        {"cd ../other && ssh host zebra", "deny"},
        {"cd ../other && okapi", "ask"},
        {"cd ../other && ls && okapi", "deny"},
        {"git -C ../other tag v1", "deny"},
        {"git -c a.b=c -C .. -C other tag v1", "deny"},
        {"echo heron > ../other/src/a.py", "deny"},
        {"echo heron > link/src/a.py", "deny"},
        {"echo heron > ../other/a.py", "none"},
        {"echo heron > src/a.py; cd ../other; ls", "none"},
        {"zebra; cd ../other; ls", "none"},
        {"(cd ../other; ls); git tag v1", "none"},
        {"cd ../other && git -C ../project tag v1", "none"},
        {"cd ../plain && zebra", "none"},
        {"cd ../other && make", "none"}};
    for (const auto& [command, expected] : cases) {
        INFO(command);
        CHECK(sandbox.send_bash_event(command).decision == expected);
    }
    CHECK(sandbox.send_write_event("../other/src/new/a.py", "heron\n").decision == "deny");
    CHECK(sandbox.send_bash_event("cd other && zebra", {.cwd = ".."}).decision == "deny");

    sandbox.write_file(k_user_config, make_extending_config("gnu"));
    const Json report =
        Json::parse(sandbox.run_gatehouse({"explain", "--json", "cd ../other && gnu"}).output);
    CHECK(report["findings"].get_items().size() == 1);
    sandbox.write_file("../other/.gatehouse/config.json", make_policy_config(R"(
        "tools": {"paths": [{"glob": "src/*.txt", "access": "read", "decision": "deny"}]})"));
    sandbox.write_file("../other/src/a.txt", "Text.\n");
    const Json read_input =
        Json::make_object({{"file_path", sandbox.get_path("../other/src/a.txt")}});
    CHECK(sandbox.send_tool_event("Read", read_input).decision == "deny");
    sandbox.write_file("../other/.gatehouse/config.json", "{");
    CHECK(sandbox.send_bash_event("cd ../other && ls").decision == "ask");
    CHECK(sandbox.send_bash_event("ls").decision == "none");
}

TEST_CASE("another repository cannot relax a call") {
    const ConfigSandbox sandbox(FixtureKind::clean);
    sandbox.write_file(k_project_config, make_extending_config("zebra"));
    sandbox.write_file("../other/.gatehouse/config.json",
                       R"({"plugins": {"shellgate": false, "command-rules": false}})");
    sandbox.run_gatehouse({"trust", "--yes"}, {.cwd = "../other"});
    CHECK(sandbox.send_bash_event("cd ../other && zebra").decision == "deny");
    CHECK(sandbox.send_bash_event("cd ../other && terraform destroy").is_blocking());
}

} // namespace
} // namespace gatehouse::test
