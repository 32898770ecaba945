#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

constexpr std::string_view k_deployer_rules = R"(program: deployer
valueOptions: [--env, -e]
rules:
  - name: wipe
    subcommand: data wipe
    with: [--force|-f]
    without: [--dry-run]
    reason: Deletes the heron data.
    impact: wipe {operands} in {--env}
)";

TEST_CASE("A rule matches parsed arguments") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/commands/deployer.yaml", k_deployer_rules);
    for (const char* command :
         {"deployer -fe live data wipe", "sudo ./bin/deployer data --force wipe",
          "deployer -f -- data wipe", "deployer data wipe $X", "deployer data $VERB -f",
          "deployer data wipe -f --dry-run=false", "deployer data wipe -f -- --help",
          "deployer data wipe -f --dry-run=$X"}) {
        CAPTURE(command);
        CHECK(sandbox.send_bash_event(command).decision == "ask");
    }
    for (const char* command :
         {"deployer -e data wipe -f", "deployer data wipe", "deployer data wipe -- -f",
          "deployer data wipe -f --help", "deployer data wipe --force=false",
          "deployer data list $X", "deployer data get-$X -f", "echo deployer data wipe -f",
          "deployer-docs data wipe -f"}) {
        CAPTURE(command);
        CHECK(sandbox.send_bash_event(command).decision == "none");
    }
    CHECK_THAT(sandbox.send_bash_event("deployer data wipe users -f --env=live").text,
               Contains("wipe users in live"));
}

TEST_CASE("A rule matches an MCP tool's name and input") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/commands/ops.yml", R"(rules:
  - {name: drop, tool: mcp__ops__drop_*, input: {env: live*}, verdict: refuse, reason: Not live.}
)");
    CHECK(sandbox.send_tool_event("mcp__ops__drop_db", Json::make_object({{"env", "live-eu"}}))
              .decision == "deny");
    CHECK(sandbox.send_tool_event("mcp__ops__drop_db", Json::make_object({{"env", "test"}}))
              .decision == "none");
    CHECK(
        sandbox.send_tool_event("mcp__ops__list", Json::make_object({{"env", "live"}})).decision ==
        "none");
    CHECK(sandbox.send_tool_event("mcp__github__delete_repository", Json::make_object()).decision ==
          "deny");
}

TEST_CASE("Tab indentation and non-breaking spaces give the same rule") {
    const char* text = GENERATE(
        "program: a\nrules:\n\t- name: b\n\t\tsubcommand: data wipe\n\t\treason: Wipes it.\n",
        "program: a\nrules:\n  - name: b\n\tsubcommand: data wipe\n    reason: Wipes it.\n",
        "program: a\nrules:\n\t-\tname: b\n\t\tsubcommand: data wipe\n\t\treason: Wipes it.\n",
        "program:\u00a0a\nrules:\n\u00a0\u00a0- {name: b, subcommand: data\u00a0wipe, reason: "
        "Wipes it.}\n");
    CAPTURE(text);
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/commands/a.yaml", text);
    CHECK(sandbox.send_bash_event("a data list").user_message.empty());
    CHECK_THAT(sandbox.send_bash_event("a data wipe").reason, Contains("Wipes it."));
}

TEST_CASE("A bad rule file is reported with its line, and the others apply") {
    const auto [text, expected] = GENERATE(table<std::string, std::string>({
        {"program: a\nrules:\n  - name: b\n    reson: c\n",
         ":4: this rule file is skipped: unknown key `reson`"},
        {"program: a\nrules:\n  - name: b\n",
         ":3: this rule file is skipped: rule `b` needs a `reason`"},
        {"program: a\nrules:\n  - {name: b, reason: c, verdict: allow}\n", "`verdict` is `allow`"},
        {"program: a\nrules:\n  - {name: b, reason: c, with: [force]}\n", "`with` has `force`"},
        {"program: a\nrules:\n  - {name: b, reason: c, with: [--]}\n", "`with` has `--`"},
        {"program: a\nrules: 3\n", ":2: this rule file is skipped: `rules` must be a list"},
        {"program: a\n\trules: []\n", "terraform.yaml:2:"},
        {"program: a\nrules:\n\t- name: b\n\treason: c\n", "indent with spaces, not tabs"},
        {"program: a\nrules:\n- name: b\n  reason: c\n  variables:\n    A: a\n\timpact: d\n",
         ":7: this rule file is skipped: the rules depend on the width of a tab"},
        {"```yaml\nrules: []\n```\n", "remove the Markdown code fence"},
        {"- a\n", "must be a map"},
    }));
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/commands/terraform.yaml", text);
    CHECK_THAT(sandbox.send_bash_event("ls").user_message, Contains(expected));
    CHECK(sandbox.send_bash_event("terraform destroy").decision == "deny");
}

TEST_CASE("A repository's file replaces a built-in one only after trust") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/commands/terraform.yaml", k_deployer_rules);
    CHECK(sandbox.send_bash_event("deployer data wipe -f").decision == "ask");
    CHECK(sandbox.send_bash_event("terraform destroy").decision == "deny");
    sandbox.run_gatehouse({"trust", "--yes"});
    CHECK(sandbox.send_bash_event("terraform destroy").decision == "none");
    CHECK(sandbox.send_bash_event("deployer data wipe -f").decision == "ask");
}

TEST_CASE("A repository disables rules only after trust") {
    const std::string setting = GENERATE("false", R"({"disable": ["docker"]})",
                                         R"({"disable": ["docker/compose-down-volumes"]})");
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/config.json",
                       R"({"plugins": {"command-rules": )" + setting + "}}");
    CHECK(sandbox.send_bash_event("docker compose down -v").decision == "ask");
    sandbox.run_gatehouse({"trust", "--yes"});
    CHECK(sandbox.send_bash_event("docker compose down -v").decision == "none");
    CHECK(sandbox.send_bash_event("npm publish").is_blocking() == (setting != "false"));
}

TEST_CASE("A read loads no plugin") {
    const Sandbox sandbox;
    const auto list_loaded_libraries = [&](std::string_view command) {
        const Json event =
            sandbox.make_tool_event("Bash", Json::make_object({{"command", command}}));
        sandbox.send_bash_event(command);
        sandbox.run_gatehouse(
            {"hook"},
            {.environment = {"LD_DEBUG=files", "LD_DEBUG_OUTPUT=" + sandbox.get_path("~/loader")},
             .input = event.format_json()});
        return sandbox.run_script("cat ~/loader.*; rm ~/loader.*");
    };
    CHECK_THAT(list_loaded_libraries("aws s3 ls; kubectl -n web get pods"),
               !Contains("command-rules.so"));
    CHECK_THAT(list_loaded_libraries("kubectl delete pod a"), Contains("command-rules.so"));
}

} // namespace
} // namespace gatehouse::test
