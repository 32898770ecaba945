// Tests which configuration files are read, and their precedence.
#include "integration/config/config_sandbox.hpp"

#include <catch2/catch.hpp>

#include <unistd.h>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr const char* k_deny_key = "plugins.shellgate.tools.bash.deny";
constexpr const char* k_default_key = "plugins.shellgate.default";

std::string make_deny_config(std::string_view prefix) {
    return make_policy_config(concat(R"("tools": {"bash": {"deny": [")", prefix, R"("]}})"));
}

TEST_CASE_METHOD(ConfigSandbox, "Layers run from the working directory out to the user's") {
    write_file("sub/.claude/fencepost/config/10.yaml", make_deny_yaml("b"));
    write_file("sub/.claude/fencepost/config/20.yml", make_deny_yaml("a"));
    write_file("sub/.claude/fencepost/config/.#20.yml", "an editor's: lock: file");
    write_file("sub/.claude/fencepost.yaml", make_deny_yaml("hidden by the directory"));
    write_file(k_project_config, make_deny_config("c"));
    write_file(".claude/fencepost/config/notes.txt", "");
    write_file(k_project_yaml, make_deny_yaml("d"));
    write_file("../.gatehouse/config.json", make_deny_config("e"));
    write_file("~/.gatehouse/config.json", make_deny_config("home is no repository"));
    write_file(k_user_config, make_deny_config("f"));
    write_file(k_user_yaml, make_deny_yaml("g"));
    CHECK(read_setting_values(k_deny_key, {.cwd = "sub/deeper"}) ==
          StringList{"a", "b", "c", "d", "e", "f", "g"});
    CHECK(read_setting_values(k_deny_key, {.cwd = "~/."}) == StringList{"f", "g"});
}

TEST_CASE_METHOD(ConfigSandbox, "A home that is reached through a link is still the user's") {
    write_file(k_user_yaml, "tools: {bash: {allow: [make]}}");
    run_script("ln -s ~ ~/alias");
    const HookReply reply =
        send_bash_event("make", {.environment = {"HOME=" + get_path("~/alias")}});
    CHECK(reply.decision == "allow");
    CHECK(reply.user_message.empty());
}

TEST_CASE_METHOD(ConfigSandbox,
                 "FENCEPOST_HOME moves the user's fencepost files, if it is absolute") {
    write_file(k_user_yaml, make_deny_yaml("home"));
    write_file("../.claude/fencepost.yaml", make_deny_yaml("moved"));
    CHECK(read_setting_values(k_deny_key, {.environment = {"FENCEPOST_HOME=" + get_path("..")}}) ==
          StringList{"moved"});
    write_file(k_project_yaml, "default: allow");
    CHECK(send_bash_event("make", {.environment = {"FENCEPOST_HOME=."}}).decision == "ask");
}

TEST_CASE_METHOD(ConfigSandbox,
                 "The nearest top-level key or plugin wins whole, but packs add up") {
    write_file(k_user_config, R"({"name": "Mine", "teaching": true, "plugins": {
        "guidance": {"extra": ["far"]}, "guardrails": {"packs": ["secrets"]}}})");
    write_file(k_project_config, R"({"name": "Team", "plugins": {
        "guidance": {"includeDefaults": false}, "guardrails": {"packs": ["weakened-tests"]}}})");
    CHECK(read_setting_values("name") == StringList{"Team"});
    CHECK(read_setting_values("teaching") == StringList{"true"});
    CHECK(read_setting_values("plugins.guardrails.packs") ==
          StringList{"weakened-tests", "secrets"});
    CHECK(send_session_start().decision == "none");
    CHECK_THAT(run_gatehouse({"config"}).output,
               Contains("~/code/project/.gatehouse/config.json:1"));
}

TEST_CASE_METHOD(ConfigSandbox,
                 "Three policy keys set other plugins, unless the file names those") {
    write_file(k_user_yaml, "destructiveGit: false\nguidance: {enabled: false}\ntools: {bash: "
                            "{discourageChaining: false}}");
    CHECK(read_setting_values("plugins.destructive-git") == StringList{"false"});
    CHECK(read_setting_values("plugins.chaining") == StringList{"false"});
    CHECK(send_session_start().decision == "none");
    write_file(
        k_project_config,
        R"({"plugins": {"chaining": true, "shellgate": {"tools": {"bash": {"discourageChaining": false}}}}})");
    CHECK(read_setting_values("plugins.chaining") == StringList{"true"});
}

TEST_CASE_METHOD(ConfigSandbox,
                 "A preset comes once, below the files, and `all` leaves out secrets") {
    write_file(k_user_yaml, "import: git");
    const StringList single_import_values = read_setting_values("plugins.shellgate.tools.bash.ask");
    REQUIRE_FALSE(single_import_values.empty());
    write_file("~/.claude/fencepost/config/a.yaml",
               "import: [git, user, git]\nredirect: {tmp: false}");
    write_file("~/.claude/fencepost/config/b.yaml", "import: [git]");
    CHECK(read_setting_values("plugins.shellgate.tools.bash.ask") == single_import_values);
    write_file("~/.claude/fencepost/config/b.yaml", "import: [all]");
    CHECK(read_setting_values("plugins.shellgate.redirect") == StringList{R"({"tmp":false})"});
    CHECK(format_diagnostics("warnings").empty());
}

TEST_CASE_METHOD(ConfigSandbox, "Only a fencepost file with a policy in it implies ask") {
    for (const char* yaml_without_policy :
         {"", "# Nothing yet.\n", "---\n", "guidance: {extra: [a]}", "import: []",
          "tools:\n  bash:\n    allow:\n    offerManualRun: false\n"}) {
        write_file(k_user_yaml, yaml_without_policy);
        CAPTURE(yaml_without_policy);
        const HookReply reply = send_bash_event("make", {.session = ""});
        CHECK(reply.decision == "none");
        CHECK(reply.user_message.empty());
    }
    write_file(k_user_yaml, make_deny_yaml("a") + "onError: deny");
    CHECK(read_setting_values(k_default_key) == StringList{"ask"});
    CHECK(read_setting_values("plugins.shellgate.onError") == StringList{"deny"});

    write_file(k_user_yaml, "default: allow");
    write_file(k_project_yaml, make_deny_yaml("a"));
    CHECK(send_bash_event("make").decision == "allow");
}

TEST_CASE_METHOD(ConfigSandbox, "A file as people save it reads like a clean one") {
    const StringList files{
        "\xEF\xBB\xBFtools:\r\n  bash:\r\n    deny:\r\n      - a\r\n      - 'b'\r\n",
        "# Lone CRs\rtools:\r  bash:\r    deny: [a, b]\r",
        "%YAML 1.2\n---\ntools:\n  bash:\n    deny:\n    - a  # one\n    - \"b\"\n...\n",
        "---\n" + make_deny_yaml("a, b") + "---\n",
        "meta: &both [a, b]\ntools:\n  bash:\n    deny: *both",
        "meta: &base {deny: [a, b], ask: [c]}\ntools:\n  bash:\n    <<: *base\n    ask: [d]\n"};
    for (const std::string& file : files) {
        write_file(k_project_yaml, file);
        CAPTURE(file);
        CHECK(read_setting_values(k_deny_key) == StringList{"a", "b"});
        CHECK(format_diagnostics("warnings").empty());
    }
    remove_path(k_project_yaml);
    write_file(k_project_config,
               "\xEF\xBB\xBF/* a */ {\r\n\"name\": \"http://x\", // b\r\n}\r\n// c");
    CHECK(read_setting_values("name") == StringList{"http://x"});
}

TEST_CASE_METHOD(ConfigSandbox, "An unreadable rules or config directory draws a warning") {
    // A symlink loop is unreadable even for root.
    run_script("mkdir -p .gatehouse .claude/fencepost; ln -s rules .gatehouse/rules; ln -s config "
               ".claude/fencepost/config");
    CHECK_THAT(run_gatehouse({"explain", "ls"}).error_output,
               Contains("fencepost/config: this directory is skipped") &&
                   Contains(".gatehouse/rules: this directory is skipped"));
}

TEST_CASE_METHOD(ConfigSandbox, "Another user's files are ignored") {
    if (geteuid() != 0) {
        WARN("Only root can give a file away.");
        return;
    }
    write_file(k_project_yaml, make_deny_yaml("make"));
    write_file(".gatehouse/rules/ban.md", "---\npattern: alpha\n---\nNo.\n");
    CHECK(send_bash_event("make").decision == "deny");
    CHECK(send_write_event("a.txt", "alpha\n").decision == "deny");
    run_script("chown 4242 .claude/fencepost.yaml .gatehouse/rules/ban.md");
    CHECK(send_write_event("a.txt", "alpha\n").decision == "none");
    CHECK_THAT(format_diagnostics("warnings"),
               Contains("this rule is skipped: owned by user 4242"));
    run_script("chown 0 .gatehouse/rules/ban.md; chown 4242 .gatehouse/rules");
    CHECK(send_bash_event("make").decision == "none");
    CHECK(send_write_event("a.txt", "alpha\n").decision == "none");
    CHECK_THAT(format_diagnostics("warnings"), Contains("user 4242"));
}

TEST_CASE_METHOD(ConfigSandbox,
                 "init writes a starter that changes nothing, and never replaces a file") {
    const Json initial_report = read_config_report();
    REQUIRE(run_gatehouse({"init"}, {.cwd = "sub"}).status == 0);
    REQUIRE(run_gatehouse({"init", "--user"}).status == 0);
    CHECK(read_config_report() == initial_report);
    CHECK_THAT(read_file(k_project_config), !Contains(GATEHOUSE_BUILD_DIR));
    CHECK_THAT(read_file(k_user_config), Contains("config.schema.json"));

    run_script(R"(sed -Ei 's,^( *)// ( *["}]),\1\2,' ~/.config/gatehouse/config.json)");
    CHECK(run_gatehouse({"config"}).error_output.empty());
    CHECK(send_bash_event("npm publish").decision == "deny");

    write_file(k_project_config, "{}");
    CHECK(run_gatehouse({"init"}).status == 1);
    CHECK(read_file(k_project_config) == "{}");
}

} // namespace
} // namespace gatehouse::test
