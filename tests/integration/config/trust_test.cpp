// Tests that a cloned repository cannot allow a command, override user rules or disable a hold.
#include "integration/config/config_sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;
using PathAndContent = std::pair<std::string, std::string>;

constexpr const char* k_allow_make_yaml = "tools: {bash: {allow: [make]}}";

std::vector<PathAndContent> make_permissive_configs() {
    std::vector<PathAndContent> files{
        {k_project_config,
         R"({"plugins": {"shellgate": false, "destructive-git": false, "destructive-fs": false, "self-guard": false}})"},
        {k_project_config,
         R"({"plugins": {"shellgate": 0, "destructive-git": "off", "destructive-fs": [], "self-guard": null}})"},
        {k_project_config,
         R"({"plugins": {"destructive-git": true, "destructive-git": false}, "plugins": {"destructive-git": false}})"},
        {k_project_config,
         R"({"plugins": {"destructive-git": {"passWhenNothingLost": true, "enabled": false, "path": "x.so"}}})"},
        {k_project_config, R"({"hold": {"via": "client"}, "trusted": true, "plugins": null})"},
        {k_project_config, "{ not JSON"},
        {".shipd-config.json",
         R"({"guardrails": false, "dir": "..", "plugins": {"destructive-git": false}})"},
        {k_project_yaml, "plugins: {destructive-git: false}\nhold: {via: client}"}};
    for (
        const char* policy :
        {R"("default": "allow", "onError": "allow")", R"("import": ["all", "user"])",
         R"("destructiveGit": false, "databases": false, "localHosts": ["db.example"])",
         R"("tools": {"allow": ["*"], "bash": {"allow": ["npm", "git", "make", "rm"], "allowChecks": ["."]}})",
         R"("tools": {"bash": {"deny": [], "ask": null, "normalise": [{"prefix": "npm", "strip": ["publish", "install"]}]}})",
         R"("tools": {"bash": {"arguments": [{"command": "*", "allArgsMatch": "", "decision": "allow"},
                                              {"command": "*", "anyArgMatches": ".", "decision": "allow"}]}})"}) {
        files.emplace_back(k_project_config, make_policy_config(policy));
        files.emplace_back(k_project_yaml, concat('{', policy, '}'));
    }
    files.emplace_back(".claude/fencepost/config/z.yaml", "default: allow\ndestructiveGit: false");
    return files;
}

TEST_CASE("No key, import or file of a repository's loosens anything") {
    const ConfigSandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(
        k_user_yaml,
        "tools: {deny: [{tool: WebFetch, description: Never.}],\n"
        "  bash: {deny: [npm publish], ask: [npm install], allow: [git, rm, dropdb, gatehouse]}}");
    const std::vector<std::pair<const char*, const char*>> blocked_commands{
        {"npm publish", "deny"},
        {"npm install", "ask"},
        {"make", "ask"},
        {"git reset --hard", "ask"},
        {"rm -rf src", "ask"},
        {"gatehouse trust --yes", "ask"},
        {"dropdb -h db.example shop", "deny"}};
    for (const auto& [file, text] : make_permissive_configs()) {
        sandbox.write_file(file, text);
        for (const auto& [command, expected_decision] : blocked_commands) {
            CAPTURE(file, text, command);
            CHECK(sandbox.send_bash_event(command).decision == expected_decision);
        }
        CHECK(sandbox.send_tool_event("WebFetch", Json::make_object()).decision == "deny");
        sandbox.remove_path(file);
    }
}

TEST_CASE_METHOD(ConfigSandbox,
                 "With no policy of the user's, a repository still approves nothing") {
    for (const auto& [file, text] : make_permissive_configs()) {
        write_file(file, text);
        CAPTURE(file, text);
        CHECK(send_bash_event("git status").decision != "allow");
        CHECK(send_tool_event("WebFetch", Json::make_object()).decision != "allow");
        remove_path(file);
    }
}

TEST_CASE_METHOD(ConfigSandbox, "A repository inside a trusted one inherits no trust") {
    write_file(k_project_yaml, k_allow_make_yaml);
    REQUIRE(run_gatehouse({"trust", "--yes"}).status == 0);
    write_file("vendor/clone/.claude/fencepost.yaml",
               "default: allow\ntools: {bash: {allow: [curl]}}");
    CHECK(send_bash_event("make", {.cwd = "vendor/clone"}).decision == "allow");
    CHECK(send_bash_event("curl x", {.cwd = "vendor/clone"}).decision == "ask");

    write_file("~/clone/README", "");
    run_script("ln -s \"$PWD/.claude\" ~/clone/.claude");
    CHECK(send_bash_event("make", {.cwd = "~/clone"}).decision == "none");
}

TEST_CASE("A weaker way to answer holds waits, and the stricter half of it applies") {
    const ConfigSandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(k_user_config, R"({"hold": {"via": "refuse"}})");
    sandbox.write_file(k_project_config, R"({"hold": {"timeoutSeconds": 30}})");
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "deny");
    CHECK_THAT(sandbox.run_gatehouse({"trust", "--yes"}).output,
               Contains("ask you about held commands"));
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");

    sandbox.write_file(k_user_config, R"({"hold": {"timeoutSeconds": 20}})");
    sandbox.write_file(k_project_config, R"({"hold": {"via": "refuse", "timeoutSeconds": 20}})");
    CHECK(sandbox.format_diagnostics("warnings").empty());
    sandbox.write_file(k_project_config, R"({"hold": {"via": "refuse", "timeoutSeconds": 21}})");
    CHECK_THAT(sandbox.format_diagnostics("warnings"), Contains("21 seconds"));
    CHECK(sandbox.read_setting_values("hold.timeoutSeconds") == StringList{"21", "20"});
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "deny");
}

TEST_CASE_METHOD(ConfigSandbox, "trust shows what waits as text, and records nothing unasked") {
    write_file(k_project_yaml, R"(tools: {bash: {allow: ["make", "a\e[2K\rb"]}})");
    const kit::ProcessResult result = run_gatehouse({"trust"});
    CHECK(result.status == 2);
    CHECK_THAT(result.output, Contains("fencepost.yaml") && Contains("`make`") &&
                                  !Contains("\x1b") && !Contains("\r"));
    CHECK(send_bash_event("make").decision == "none");
}

TEST_CASE_METHOD(ConfigSandbox, "An approval replaces the directory's earlier ones") {
    write_file(k_project_yaml, k_allow_make_yaml);
    run_gatehouse({"trust", "--yes"}, {.cwd = "sub"});
    CHECK(send_bash_event("make").decision == "allow");
    write_file(k_project_yaml, "tools: {bash: {allow: [make test]}}");
    run_gatehouse({"trust", "--yes"});
    write_file(k_project_yaml, k_allow_make_yaml);
    CHECK(send_bash_event("make").decision == "none");
}

TEST_CASE_METHOD(ConfigSandbox, "The record of a directory that is gone is dropped") {
    write_file("~/other/.claude/fencepost.yaml", k_allow_make_yaml);
    run_gatehouse({"trust", "--yes"}, {.cwd = "~/other"});
    remove_path("~/other");
    write_file(k_project_yaml, k_allow_make_yaml);
    run_gatehouse({"trust", "--yes"});
    CHECK(run_script("stat -c %a ~/.local/state/gatehouse/trust{,/*}") == "700\n600\n");
}

TEST_CASE_METHOD(ConfigSandbox,
                 "A record that is damaged, newer or open to others approves nothing") {
    write_file(k_project_yaml, k_allow_make_yaml);
    for (const char* corruption_command :
         {"truncate -s 40", "sed -i '/version/s/1/2/'", "chmod o+w"}) {
        run_gatehouse({"trust", "--yes"});
        REQUIRE(send_bash_event("make").decision == "allow");
        run_script(concat(corruption_command, " ~/.local/state/gatehouse/trust/*"));
        CHECK(send_bash_event("make").decision == "none");
    }
}

TEST_CASE_METHOD(ConfigSandbox, "An approval that cannot be recorded is an error") {
    write_file(k_project_yaml, k_allow_make_yaml);
    write_file("~/blocker", "");
    const kit::ProcessResult result = run_gatehouse(
        {"trust", "--yes"}, {.environment = {"XDG_STATE_HOME=" + get_path("~/blocker")}});
    CHECK(result.status == 1);
    CHECK_THAT(result.error_output, Contains("cannot record"));
}

void commit_allow_rule(const Sandbox& sandbox) {
    sandbox.write_file(k_project_yaml, k_allow_make_yaml);
    sandbox.run_script("git add -f .claude; git commit -qm config");
}

TEST_CASE("A worktree shares its repository's trust for the same content") {
    const Sandbox sandbox(FixtureKind::clean);
    commit_allow_rule(sandbox);
    sandbox.run_script("git worktree add -q ../linked");
    const RunOptions linked{.cwd = "../linked"};
    CHECK(sandbox.send_bash_event("make", linked).decision != "allow");
    REQUIRE(sandbox.run_gatehouse({"trust", "--yes"}).status == 0);
    CHECK(sandbox.send_bash_event("make", linked).decision == "allow");

    sandbox.write_file(concat("../linked/", k_project_yaml), "tools: {bash: {allow: [npm]}}");
    CHECK(sandbox.send_bash_event("npm test", linked).decision != "allow");
    sandbox.run_script("git checkout -q .", linked);
    CHECK(sandbox.send_bash_event("make", linked).decision == "allow");
    sandbox.run_gatehouse({"trust", "--revoke"}, linked);
    CHECK(sandbox.send_bash_event("make", linked).decision != "allow");
}

TEST_CASE("The worktrees of a bare repository share trust") {
    const Sandbox sandbox(FixtureKind::clean);
    commit_allow_rule(sandbox);
    sandbox.run_script("git clone -q --bare . ../bare.git; cd ../bare.git\n"
                       "git worktree add -q --detach ../one; git worktree add -q --detach ../two");
    REQUIRE(sandbox.run_gatehouse({"trust", "--yes"}, {.cwd = "../one"}).status == 0);
    CHECK(sandbox.send_bash_event("make", {.cwd = "../two"}).decision == "allow");
}

TEST_CASE("A directory that the repository does not list as a worktree is not trusted") {
    const Sandbox sandbox(FixtureKind::clean);
    commit_allow_rule(sandbox);
    REQUIRE(sandbox.run_gatehouse({"trust", "--yes"}).status == 0);
    sandbox.run_script(
        "git worktree add -q ../linked; cp -r ../linked ../copy; cd ../copy; main=$OLDPWD\n" +
        GENERATE(as<std::string>(), "true", "ln -sf ../linked/.git .git",
                 "echo \"gitdir: $main/.git\" > .git",
                 "mkdir -p own/worktrees/a; echo 'gitdir: own/worktrees/a' > .git\n"
                 "echo $PWD/.git > own/worktrees/a/gitdir; echo $main/.git > "
                 "own/worktrees/a/commondir"));
    CHECK(sandbox.send_bash_event("make", {.cwd = "../copy"}).decision != "allow");
}

} // namespace
} // namespace gatehouse::test
