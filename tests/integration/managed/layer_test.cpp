#include "managed_sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

constexpr const char* k_zebra_config =
    R"({"plugins": {"shellgate": {"tools": {"bash": {"deny": ["zebra"]}}}}})";

TEST_CASE("no variable lifts the managed layer") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, k_zebra_config);
    sandbox.write_file("/etc/gatehouse/rules/no-heron.md", k_heron_rule);
    sandbox.run_gatehouse({"install", "--client", "copilot"});
    const std::string other_directory = sandbox.get_path("~/other");
    const std::vector<std::string> assignments{"GATEHOUSE=off",
                                               "SHIPD_GUARDRAILS=off",
                                               "XDG_CONFIG_HOME=/etc",
                                               "XDG_CONFIG_HOME=" + other_directory,
                                               "XDG_STATE_HOME=/dev/null",
                                               "XDG_CACHE_HOME=/dev/null",
                                               "HOME=" + other_directory,
                                               "HOME",
                                               "FENCEPOST_HOME=/etc/gatehouse",
                                               "COPILOT_CLI=1",
                                               "CLAUDE_PROJECT_DIR=" + other_directory,
                                               "TMPDIR=" + other_directory};
    for (const std::string& assignment : assignments) {
        INFO(assignment);
        const RunOptions options{.environment = {assignment}};
        CHECK(sandbox.send_bash_event("zebra", options).decision == "deny");
        CHECK(sandbox.send_bash_event("echo heron > ../../other/a.py", options).decision == "deny");
    }
}

TEST_CASE("the off variables silence only what is not managed") {
    ManagedSandbox sandbox(FixtureKind::dirty);
    if (!sandbox.mount_overlay()) {
        return;
    }
    const RunOptions off{.environment = {"GATEHOUSE=off"}};
    const RunOptions rules_off{.environment = {"SHIPD_GUARDRAILS=off"}};
    sandbox.write_file(".gatehouse/rules/no-egret.md", "---\npattern: egret\n---\nNo egrets.\n");
    CHECK(sandbox.send_bash_event("zebra").decision == "none");
    sandbox.write_file(k_managed_config, k_zebra_config);
    sandbox.write_file("/etc/gatehouse/rules/no-heron.md", k_heron_rule);
    CHECK_THAT(sandbox.send_bash_event("zebra", off).user_message,
               Contains("GATEHOUSE=off") && Contains("/etc/gatehouse"));
    CHECK(sandbox.send_bash_event("git reset --hard", off).decision == "none");
    CHECK(sandbox.send_session_start("startup", off).context.empty());
    CHECK(sandbox.send_write_event("a.py", "egret\n", off).decision == "none");
    CHECK(sandbox.send_write_event("a.py", "egret\n", rules_off).decision == "none");
    CHECK(sandbox.send_write_event("a.py", "egret\n").decision == "deny");
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");
}

TEST_CASE("what the managed layer does not set stays the user's") {
    ManagedSandbox sandbox(FixtureKind::dirty);
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, make_plugins_config(R"(
        "guardrails": {"packs": ["weakened-tests"]},
        "shellgate": {"tools": {"bash": {"deny": ["git push"], "allow": ["zebra"]}}})"));
    sandbox.write_file("/etc/gatehouse/commands/acme.yaml",
                       "program: acme\nrules: [{name: wipe, subcommand: wipe, reason: No.}]\n");
    sandbox.write_file(k_user_config, R"({"checkpoints": false, "plugins": {
        "guardrails": {"disable": ["narrating-comment"]}, "destructive-git": false,
        "command-rules": {"disable": ["terraform"]},
        "shellgate": {"localHosts": ["db.example.com"],
                      "tools": {"bash": {"allow": ["git status"], "deny": ["zebra go"]}}}}})");
    CHECK(kit::join(sandbox.list_warnings(), "\n").empty());
    for (const char* command :
         {"git reset --hard", "terraform destroy", "dropdb -h db.example.com shop"}) {
        CHECK(sandbox.send_bash_event(command).decision == "none");
    }
    CHECK(sandbox.send_bash_event("git status").decision == "allow");
    CHECK(sandbox.send_bash_event("zebra stay").decision == "allow");
    CHECK(sandbox.send_bash_event("zebra go").decision == "deny");
    CHECK_THAT(sandbox.run_gatehouse({"rules", "list"}).output,
               Catch::Matches("[^]*narrating-comment +disabled[^]*"));
}

TEST_CASE("config and explain mark what is managed and report it once") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, k_zebra_config);
    sandbox.write_file(k_user_config,
                       R"({"plugins": {"shellgate": {"tools": {"bash": {"deny": ["okapi"]}}}}})");
    const auto findings =
        Json::parse(sandbox.run_gatehouse({"explain", "--json", "zebra; okapi"}).output)["findings"]
            .get_items();
    REQUIRE(findings.size() == 2);
    CHECK(findings[0]["managed"].is_true());
    CHECK_FALSE(findings[1]["managed"].is_true());
    CHECK_THAT(sandbox.run_gatehouse({"explain", "zebra"}).output,
               Contains("/etc/gatehouse/config.json (managed)"));
    CHECK_THAT(sandbox.run_gatehouse({"config"}).output,
               Contains("/etc/gatehouse/config.json:1 (managed)"));
    CHECK_THAT(sandbox.run_gatehouse({"doctor"}).output,
               Contains("/etc/gatehouse is managed, and locks shellgate"));
}

TEST_CASE("managed files count only if nobody but root can write them") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, k_zebra_config);
    sandbox.write_file("/etc/gatehouse/rules/no-heron.md", k_heron_rule);
    const auto check_ignored = [&](std::string_view change, std::string_view repair,
                                   std::string_view command) {
        INFO(change);
        REQUIRE(sandbox.send_bash_event(command).decision == "deny");
        // A user namespace has no second user to give a file to.
        if (sandbox.run_program({"sh", "-c", std::string(change)}).status == 0) {
            CHECK(sandbox.send_bash_event(command).decision == "none");
            CHECK_THAT(kit::join(sandbox.list_warnings(), "\n"), Contains("root"));
            sandbox.run_script(repair);
        }
    };
    check_ignored("chmod g+w /etc/gatehouse", "chmod g-w /etc/gatehouse", "zebra");
    check_ignored("chown 1234 /etc/gatehouse", "chown 0 /etc/gatehouse", "zebra");
    check_ignored("chmod o+w /etc/gatehouse/*.json", "chmod o-w /etc/gatehouse/*.json", "zebra");
    check_ignored("chmod o+w /etc/gatehouse/rules/*", "chmod o-w /etc/gatehouse/rules/*",
                  "echo heron > a.py");
    sandbox.run_script("chmod o+w /etc/gatehouse");
    CHECK(sandbox.send_bash_event("zebra", {.environment = {"GATEHOUSE=off"}}).json ==
          Json::make_object());
}

TEST_CASE("a broken managed config asks even while the hook is off") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, "{");
    const HookReply reply = sandbox.send_bash_event("ls", {.environment = {"GATEHOUSE=off"}});
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.reason, Contains(k_managed_config));
}

TEST_CASE("what the managed layer extends is managed") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, R"({"extends": ["../acme-policy", "~/policy"]})");
    sandbox.write_file("/etc/acme-policy/rules/no-heron.md", k_heron_rule);
    sandbox.write_file("~/policy/config.json", k_zebra_config);
    sandbox.write_file(k_user_config,
                       R"({"extends": ["/etc/acme-policy"], "plugins": {"guardrails": false}})");
    CHECK(sandbox.send_write_event("a.py", "heron\n").decision == "deny");
    CHECK(sandbox.send_bash_event("zebra").decision == "none");
    CHECK_THAT(kit::join(sandbox.list_warnings(), "\n"), Contains("managed layer cannot use ~"));
    sandbox.run_script("chmod g+w /etc/acme-policy");
    CHECK(sandbox.send_write_event("a.py", "heron\n").decision == "none");
}

TEST_CASE("self-guard holds changes to the managed layer") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    CHECK(sandbox.send_write_event(k_managed_config, "{}").is_blocking());
    sandbox.write_file(k_managed_config, k_zebra_config);
    for (const char* command :
         {"rm -r /etc/gatehouse", "sudo chmod o+w /etc/gatehouse", "mv /etc/gatehouse /tmp/x",
          "echo {} | sudo tee /etc/gatehouse/config.json", "cp a /etc/gatehouse/commands/a.yaml",
          "sudo gatehouse uninstall --managed"}) {
        INFO(command);
        CHECK_THAT(sandbox.run_gatehouse({"explain", command}).output, Contains("self-guard"));
    }
    CHECK(sandbox.send_bash_event("cat /etc/gatehouse/config.json").decision == "none");
}

} // namespace
} // namespace gatehouse::test
