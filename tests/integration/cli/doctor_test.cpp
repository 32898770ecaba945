#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

/// A sandbox in which `gatehouse install` has been run for one client.
class RegisteredClientSandbox : public Sandbox {
public:
    explicit RegisteredClientSandbox(std::string client = "claude-code")
        : m_client(std::move(client)) {
        REQUIRE(run_gatehouse({"install", "--client", m_client}).status == 0);
    }

    kit::ProcessResult run_doctor() const {
        return run_gatehouse({"doctor", "--client", m_client});
    }

    std::string get_doctor_failure_output() const {
        const auto result = run_doctor();
        CHECK(result.status == 1);
        return result.output;
    }

    void check_install_repairs_registration() const {
        CHECK(run_gatehouse({"install", "--client", m_client}).status == 0);
        CHECK(run_doctor().status == 0);
    }

private:
    std::string m_client;
};

TEST_CASE("doctor passes a fresh install, and leaves no trace") {
    const RegisteredClientSandbox sandbox(GENERATE("claude-code", "gemini", "copilot"));
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"destructive-git": false}})");
    const auto result = sandbox.run_doctor();
    CHECK(result.status == 0);
    CHECK_THAT(result.output, Contains("stopped a hard reset"));
    CHECK_FALSE(sandbox.has_path("~/.local/state/gatehouse"));
}

TEST_CASE("doctor fails without a registration, and gives the fix") {
    const Sandbox sandbox;
    const auto result = sandbox.run_gatehouse({"doctor", "--client", "codex", "--json"});
    CHECK(result.status == 1);
    const Json last_check = Json::parse(result.output)["checks"].get_items().back();
    CHECK(last_check["status"].get_text() == "failed");
    CHECK(last_check["fix"].get_text() == "Run: gatehouse install --client codex");
}

TEST_CASE("doctor finds a damaged registration, and install repairs it") {
    const auto [sed_script, expected_error] = GENERATE(table<std::string, std::string>({
        {"s/660/60/", "is 60 s"},
        {"s/660/\"660\"/", "not a number"},
        {"s/Bash|Monitor\"/Monitor\"/", "not registered for PreToolUse (Bash)"},
        {"s/\"^(?!.*\"/\"Edit\"/", "PreToolUse (Write)"},
        {"s/\"^(?!.*\"/\"*\"/", "twice"},
        {"s/SessionStart/SessionEnd/", "SessionStart"},
        {"s/\"block\"/\"continue\"/", "onFailure"},
        {"s|/bin/gatehouse|/gone/gatehouse|", "No such file"},
    }));
    const RegisteredClientSandbox sandbox;
    sandbox.run_program({"sed", "-i", sed_script, sandbox.get_path("~/.claude/settings.json")});
    CHECK_THAT(sandbox.get_doctor_failure_output(), Contains(expected_error) &&
                                                        Contains("gatehouse install") &&
                                                        !Contains("stopped a hard reset"));
    sandbox.check_install_repairs_registration();
}

TEST_CASE("doctor reads each agent's timeout in its own unit") {
    const RegisteredClientSandbox sandbox("gemini");
    sandbox.run_script("sed -i s/660000/6000/ ~/.gemini/settings.json");
    CHECK_THAT(sandbox.get_doctor_failure_output(), Contains("is 6 s"));
}

TEST_CASE("install and doctor tell of a file that parses, but which its agent would skip") {
    const auto [client, file, text, cause] =
        GENERATE(table<std::string, std::string, std::string, std::string>({
            {"codex", "~/.codex/hooks.json", "\xef\xbb\xbf{}", "byte-order mark"},
            {"codex", "~/.codex/hooks.json", R"({"$schema": "x"})", R"(unknown key "$schema")"},
            {"codex", "~/.codex/hooks.json", "{\"description\": \"caf\xe9\"}", "not UTF-8"},
            {"codex", "~/.codex/hooks.json", R"({"hooks": {"Stop": [], "Stop": []}})", "repeats"},
            {"gemini", "~/.gemini/settings.json", "\xef\xbb\xbf{}", "byte-order mark"},
            {"copilot", "~/.copilot/hooks/gatehouse.json", "\xef\xbb\xbf{}", "byte-order mark"},
        }));
    const RegisteredClientSandbox sandbox(client);
    CHECK_THAT(sandbox.run_doctor().output, !Contains("takes no hooks"));
    sandbox.write_file(file, text);
    CHECK_THAT(sandbox.run_gatehouse({"install", "--client", client}).error_output,
               Contains(cause));
    CHECK_THAT(sandbox.get_doctor_failure_output(), Contains(cause));
}

TEST_CASE("doctor finds a registration that is doubled across files") {
    const RegisteredClientSandbox sandbox;
    CHECK_THAT(sandbox.run_gatehouse({"install", "--client", "claude", "--project"}).error_output,
               Contains("twice"));
    CHECK_THAT(sandbox.get_doctor_failure_output(),
               Contains("twice") && Contains("gatehouse uninstall --client claude-code --project"));
}

TEST_CASE("doctor finds what switches the hook off") {
    const auto [client, file, text, expected_error] = GENERATE(table<std::string, std::string,
                                                                     std::string, std::string>({
        {"claude-code", ".claude/settings.json", R"({"disableAllHooks": true})", "disableAllHooks"},
        {"claude-code", ".claude/settings.local.json", R"({"env": {"GATEHOUSE": "off"}})",
         "env.GATEHOUSE"},
        {"claude-code", ".claude/settings.json", "{", "cannot be read"},
        {"gemini", ".gemini/settings.json", R"({"hooksConfig": {"enabled": false}})",
         "hooksConfig.enabled"},
        {"copilot", ".github/copilot/settings.json", R"({"disableAllHooks": true})",
         "disableAllHooks"},
        {"codex", "~/.codex/config.toml", "[features]\nhooks = false\n", "features.hooks"},
        {"codex", "~/.codex/config.toml", "", "has not approved"},
        {"codex", "~/.codex/config.toml", "features = { codex_hooks = false }", "codex_hooks"},
        {"codex", "~/.codex/fast.config.toml", "features.hooks = false", "fast.config.toml sets"},
        {"codex", "~/.codex/config.toml", "[profiles.ci.features]\nhooks = false", "profiles.ci"},
        {"codex", "~/.codex/config.toml", "\nmodel = \n", "line 2"},
        {"copilot", "~/.copilot/settings.json", R"({"allowManagedHooksOnly": true})",
         "allowManagedHooksOnly"},
        {"copilot", ".claude/settings.local.json", R"({"disableAllHooks": true})",
         "disableAllHooks"},
        {"gemini", "~/.gemini/trustedFolders.json", R"({"/": "DO_NOT_TRUST"})", "DO_NOT_TRUST"},
        {"claude-code", ".claude/settings.json", R"({"env": {"CLAUDE_CODE_SIMPLE": "1"}})",
         "CLAUDE_CODE_SIMPLE"},
    }));
    const RegisteredClientSandbox sandbox(client);
    sandbox.write_file(file, text);
    CHECK_THAT(sandbox.get_doctor_failure_output(),
               Contains(expected_error) && !Contains("stopped a hard reset"));
}

TEST_CASE("doctor reports a control variable in a dotenv file that the client loads") {
    const RegisteredClientSandbox gemini("gemini");
    gemini.write_file(".env", "PORT=3000\n# GATEHOUSE=off\nHOME=/app\n");
    CHECK(gemini.run_doctor().status == 0);
    gemini.write_file(".env", "export XDG_CONFIG_HOME=/elsewhere\n");
    CHECK_THAT(gemini.get_doctor_failure_output(), Contains(".env sets XDG_CONFIG_HOME"));
    gemini.write_file("~/.codex/.env", "GATEHOUSE=off\n");
    CHECK_THAT(gemini.run_gatehouse({"doctor", "--client", "codex"}).output,
               Contains("~/.codex/.env sets GATEHOUSE"));
}

TEST_CASE("doctor reports Copilot's disabledHooks only if it lists a gatehouse hook") {
    const RegisteredClientSandbox sandbox("copilot");
    sandbox.write_file("~/.copilot/settings.json", R"({"disabledHooks": ["ab12"]})");
    CHECK(sandbox.run_doctor().status == 0);
    const std::string definition =
        concat(R"({"type":"command","bash":")", k_gatehouse_path, R"( hook","timeoutSec":660})");
    const std::string key =
        sandbox.run_script(concat("printf 'preToolUse\\0%s' '", definition, "' | sha256sum"))
            .substr(0, 64);
    sandbox.write_file("~/.copilot/settings.json", concat(R"({"disabledHooks": [")", key, "\"]}"));
    CHECK_THAT(sandbox.get_doctor_failure_output(), Contains("sets disabledHooks"));
}

TEST_CASE("doctor reads managed settings, which override the user's") {
    RegisteredClientSandbox sandbox("gemini");
    sandbox.set_environment("GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + sandbox.get_path("~/system.json"));
    sandbox.write_file("~/system.json", R"({"hooksConfig": {"enabled": false}})");
    CHECK_THAT(sandbox.get_doctor_failure_output(),
               Contains("system.json sets hooksConfig.enabled"));
    sandbox.write_file("~/system.json", R"({"hooksConfig": {"enabled": true}})");
    sandbox.write_file(".gemini/settings.json", R"({"hooksConfig": {"enabled": false}})");
    CHECK(sandbox.run_doctor().status == 0);
}

TEST_CASE("doctor does not take text inside a TOML string for a setting") {
    const RegisteredClientSandbox sandbox("codex");
    sandbox.write_file("~/.codex/config.toml", "notes = '''\n[features]\nhooks = false\n'''\n");
    CHECK_THAT(sandbox.run_doctor().output,
               !Contains("features.hooks") && !Contains("cannot be read"));
}

TEST_CASE("A stronger file can switch hooks on again") {
    const RegisteredClientSandbox sandbox;
    sandbox.write_file(".claude/settings.json", R"({"disableAllHooks": true})");
    sandbox.write_file(".claude/settings.local.json", R"({"disableAllHooks": false})");
    CHECK(sandbox.run_doctor().status == 0);
}

TEST_CASE("doctor names what is wrong in the project") {
    const auto [file, text, expected_error] =
        GENERATE(table<std::string, std::string, std::string>({
            {".gatehouse/config.json", "{\n\"teaching\" true}", "config.json:2"},
            {".gatehouse/rules/lopsided.md", "---\npattern: (open\n---\nNo.\n", "lopsided.md"},
            {"hooks/guardrail-rules.mjs", "export default {}", "Kotharo"},
            {"~/.local/state", "", "cannot be written"},
        }));
    const RegisteredClientSandbox sandbox;
    sandbox.write_file(file, text);
    CHECK_THAT(sandbox.get_doctor_failure_output(), Contains(expected_error));
}

TEST_CASE("doctor runs the user's registered command, but not a repository's") {
    const RegisteredClientSandbox sandbox;
    sandbox.write_file("tools/gatehouse",
                       concat("#!/bin/sh\ntouch ", sandbox.get_path("ran"), '\n'));
    sandbox.run_script(
        "chmod +x tools/gatehouse; mkdir .claude; mv ~/.claude/settings.json .claude/");
    sandbox.run_script(
        R"(sed -i "s|\"/.*/bin/gatehouse|\"$PWD/tools/gatehouse|" .claude/settings.json)");
    CHECK_THAT(sandbox.get_doctor_failure_output(), Contains("was not tried"));
    CHECK_FALSE(sandbox.has_path("ran"));

    sandbox.run_script("mv .claude/settings.json ~/.claude/");
    CHECK_THAT(sandbox.get_doctor_failure_output(), Contains("the reply was empty"));
    CHECK(sandbox.has_path("ran"));
}

} // namespace
} // namespace gatehouse::test
