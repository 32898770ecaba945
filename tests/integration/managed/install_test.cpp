#include "managed_sandbox.hpp"

#include <gatehouse/kit/files.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

constexpr const char* k_claude_file = "/etc/claude-code/managed-settings.d/gatehouse.json";
constexpr const char* k_gemini_file = "/etc/gemini-cli/settings.json";

TEST_CASE("install --managed registers each client in files that every user can read") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    const std::string gemini_settings = "{\n  \"ui\": {\"theme\": \"dark\"}\n}\n";
    sandbox.write_file(k_gemini_file, gemini_settings);
    const std::string output = sandbox.run_script(
        sandbox.expand_placeholders("umask 077; {{gatehouse}} install --managed"),
        {.environment = {"GEMINI_CLI_SYSTEM_SETTINGS_PATH=" + sandbox.get_path("elsewhere")}});
    CHECK_THAT(output, Contains("can still switch it off with hooksConfig.disabled") &&
                           Contains("can still switch it off with features.hooks = false") &&
                           Contains("A user cannot switch it off") &&
                           Contains("pi: has no managed settings"));
    CHECK_THAT(sandbox.read_file(k_gemini_file), Contains("BeforeTool") && Contains("dark"));
    CHECK(sandbox
              .run_script("cd /etc; find claude-code codex github-copilot "
                          "-type f ! -perm 644 -o -type d ! -perm 755")
              .empty());
    CHECK_FALSE(sandbox.has_path("~/.claude"));
    CHECK_THAT(sandbox.run_gatehouse({"install", "--managed"}).output,
               Contains("already registered") && !Contains(": registered"));

    CHECK(sandbox.run_gatehouse({"uninstall", "--managed"}).status == 0);
    CHECK(sandbox.read_file(k_gemini_file) == gemini_settings);
    for (const char* file : {k_claude_file, "/etc/github-copilot/policy.d/gatehouse.json"}) {
        CHECK_FALSE(sandbox.has_path(file));
    }
    CHECK_THAT(sandbox.read_file("/etc/codex/hooks.json"), !Contains("gatehouse"));
}

TEST_CASE("doctor accepts a managed registration and says who can switch it off") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.run_gatehouse({"install", "--managed"});
    sandbox.write_file("~/.claude/settings.json", R"({"disableAllHooks": true})");
    const auto run_doctor = [&](const char* client) {
        return sandbox.run_gatehouse({"doctor", "--client", client},
                                     {.environment = {"CLAUDE_CODE_SIMPLE=1"}});
    };
    const kit::ProcessResult result = run_doctor("claude-code");
    CHECK_THAT(result.output, Contains(k_claude_file) && Contains("cannot switch it off"));
    CHECK(result.status == 0);
    CHECK_THAT(run_doctor("codex").output, Contains("can still switch it off"));
    sandbox.write_file("/etc/codex/requirements.toml", "[features]\nhooks = true\n");
    CHECK_THAT(run_doctor("codex").output, Contains("cannot switch it off"));

    sandbox.remove_path("~/.claude/settings.json");
    CHECK_THAT(sandbox.run_gatehouse({"install", "--client", "claude-code"}).output,
               Contains("already registered") && Contains(k_claude_file));
    CHECK_FALSE(sandbox.has_path("~/.claude/settings.json"));
    CHECK_THAT(sandbox.run_gatehouse({"uninstall", "--client", "claude-code"}).output,
               Contains("--managed"));
    sandbox.write_file("~/.claude/settings.json", sandbox.read_file(k_claude_file));
    CHECK_THAT(run_doctor("claude-code").output,
               Contains("twice") && Contains("uninstall --client claude-code\n"));
}

TEST_CASE("install --managed rejects what it cannot do") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    CHECK(sandbox.run_gatehouse({"install", "--managed", "--project"}).status == 2);
    const kit::ProcessResult result =
        sandbox.run_gatehouse({"install", "--managed", "--client", "pi"});
    CHECK(result.status == 1);
    CHECK_THAT(result.error_output, Contains("no managed settings"));
}

} // namespace
} // namespace gatehouse::test
