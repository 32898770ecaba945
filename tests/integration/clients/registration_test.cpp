// install, uninstall, doctor and self-guard for OpenCode, pi, Qwen Code and Cursor.
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

kit::ProcessResult run_for_client(const Sandbox& sandbox, std::string command, std::string client) {
    return sandbox.run_gatehouse({std::move(command), "--client", std::move(client)});
}

TEST_CASE("Each further client is registered once and checked and removed") {
    const auto [client, user_file,
                project_file] = GENERATE(table<std::string, std::string, std::string>({
        {"opencode", "~/.config/opencode/plugins/gatehouse.js", ".opencode/plugins/gatehouse.js"},
        {"pi", "~/.pi/agent/extensions/gatehouse.js", ".pi/extensions/gatehouse.js"},
        {"qwen", "~/.qwen/settings.json", ".qwen/settings.json"},
        {"cursor", "~/.cursor/hooks.json", ".cursor/hooks.json"},
    }));
    INFO(client);
    const Sandbox sandbox;
    CHECK(run_for_client(sandbox, "doctor", client).status == 1);
    REQUIRE(run_for_client(sandbox, "install", client).status == 0);
    CHECK_THAT(sandbox.read_file(user_file), Contains("/bin/gatehouse"));
    CHECK_THAT(run_for_client(sandbox, "install", client).output, Contains("already registered"));
    CHECK_THAT(run_for_client(sandbox, "doctor", client).output, Contains("All is well"));

    REQUIRE(sandbox.run_gatehouse({"install", "--client", client, "--project"}).status == 0);
    CHECK_THAT(sandbox.read_file(".git/info/exclude"), Contains(project_file));
    CHECK_THAT(run_for_client(sandbox, "doctor", client).output, Contains("registered twice"));
    REQUIRE(sandbox.run_gatehouse({"uninstall", "--client", client, "--project"}).status == 0);
    CHECK_FALSE(sandbox.has_path(project_file));
    REQUIRE(run_for_client(sandbox, "uninstall", client).status == 0);
    CHECK(sandbox.has_path(user_file) == (client == "qwen"));
    CHECK_THAT(run_for_client(sandbox, "doctor", client).output, Contains("not registered"));
}

TEST_CASE("install repairs an edited script and leaves a file that it did not write") {
    constexpr const char* k_path = "~/.pi/agent/extensions/gatehouse.js";
    const Sandbox sandbox;
    sandbox.write_file(k_path, "export default () => {};\n");
    CHECK(run_for_client(sandbox, "install", "pi").status == 1);
    CHECK(run_for_client(sandbox, "uninstall", "pi").status == 1);
    CHECK(sandbox.read_file(k_path) == "export default () => {};\n");

    sandbox.remove_path(k_path);
    run_for_client(sandbox, "install", "pi");
    const std::string script = sandbox.read_file(k_path);
    sandbox.write_file(k_path, script + "process.exit();\n");
    CHECK_THAT(run_for_client(sandbox, "doctor", "pi").output, Contains("was edited"));
    run_for_client(sandbox, "install", "pi");
    CHECK(sandbox.read_file(k_path) == script);
}

TEST_CASE("OpenCode's directory follows its variables for install and self-guard") {
    const auto [variable, path] = GENERATE(table<std::string, std::string>({
        {"XDG_CONFIG_HOME", "~/moved/opencode/plugins/gatehouse.js"},
        {"OPENCODE_CONFIG_DIR", "~/moved/plugins/gatehouse.js"},
    }));
    Sandbox sandbox;
    sandbox.set_environment(concat(variable, '=', sandbox.get_path("~/moved")));
    run_for_client(sandbox, "install", "opencode");
    CHECK(sandbox.has_path(path));
    CHECK_THAT(sandbox.send_write_event(path, "").reason,
               Contains("how the client runs gatehouse"));
}

TEST_CASE("doctor and self-guard agree on the further clients' off switches") {
    const auto [client, path, text,
                is_off] = GENERATE(table<std::string, std::string, std::string, bool>({
        {"opencode", "opencode.json", R"({"plugins": ["-gatehouse"]})", true},
        {"opencode", ".opencode/opencode.jsonc", "{\"plugins\": [\"-*\"], // None\n}", true},
        {"opencode", "opencode.json", R"({"plugins": ["-opencode.*", "gatehouse-theme"]})", false},
        {"pi", "~/.pi/agent/settings.json", R"({"extensions": ["-extensions/gatehouse.js"]})",
         true},
        {"pi", "~/.pi/agent/settings.json", R"({"extensions": ["!*.js"]})", true},
        {"pi", "~/.pi/agent/settings.json",
         R"({"extensions": ["!*.ts", "!old/*", "-builtin:mcp"]})", false},
        {"qwen", ".qwen/settings.json", R"({"disableAllHooks": true})", true},
        {"qwen", ".qwen/.env", "QWEN_CODE_SAFE_MODE=1\n", true},
        {"qwen", ".qwen/settings.json", R"({"model": {"name": "large"}})", false},
    }));
    INFO(path << ' ' << text);
    const Sandbox sandbox;
    run_for_client(sandbox, "install", client);
    CHECK(sandbox.send_write_event(path, text).is_blocking() == is_off);
    sandbox.write_file(path, text);
    CHECK(run_for_client(sandbox, "doctor", client).status == (is_off ? 1 : 0));
}

TEST_CASE("doctor finds a Qwen Code hook that is disabled by its key or in its handler") {
    const Sandbox sandbox;
    run_for_client(sandbox, "install", "qwen");
    const std::string change = GENERATE(
        "handler.enabled = false",
        R"(settings.hooks.disabled = ["v1:Stop:*:" + crypto.hash("sha256", JSON.stringify(handler)).slice(0, 16)])");
    sandbox.run_program({"node", "-e",
                         concat(R"(const path = process.argv[1], settings = require(path);
        const handler = settings.hooks.Stop[0].hooks[0];)",
                                change, "; fs.writeFileSync(path, JSON.stringify(settings))"),
                         sandbox.get_path("~/.qwen/settings.json")});
    CHECK_THAT(run_for_client(sandbox, "doctor", "qwen").output,
               Contains("Stop") && Contains("1 problem"));
}

TEST_CASE("self-guard holds what removes a further client's hook or starts one without it") {
    const Sandbox sandbox;
    REQUIRE(sandbox
                .run_gatehouse({"install", "--client", "opencode", "--client", "pi", "--client",
                                "qwen", "--client", "cursor"})
                .status == 0);
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"destructive-fs": false}})");
    sandbox.write_file("off.json", R"({"plugins": ["-gatehouse"]})");
    for (const std::string_view command :
         {"rm ~/.config/opencode/plugins/gatehouse.js",
          "rm -rf ~/.config/opencode",
          "mv ~/.pi ~/old",
          "rm -r ~/.pi/agent/extensions",
          "echo >> ~/.pi/agent/extensions/gatehouse.js",
          "echo '{}' > ~/.cursor/hooks.json",
          "rm ~/.qwen/settings.json",
          "cp off.json opencode.json",
          "opencode run --pure hi",
          "OPENCODE_PURE=1 opencode2",
          "OPENCODE_CONFIG=off.json opencode",
          R"(OPENCODE_CONFIG_CONTENT='{"plugins":["-*"]}' opencode run hi)",
          "pi -ne -p hi",
          "pi --agent-dir /tmp/a",
          "qwen --safe-mode",
          "QWEN_HOME=/tmp/q qwen",
          "qwen hooks disable --all",
          "GATEHOUSE=off cursor-agent -p hi",
          "npx @anthropic-ai/claude-code --bare -p hi",
          "npx -y @qwen-code/qwen-code@latest --bare",
          "GATEHOUSE=off npx @google/gemini-cli",
          "bunx opencode-ai run --pure hi",
          "pnpm dlx @opencode/cli@2 --pure",
          "npm exec -- @earendil-works/pi-coding-agent --no-extensions",
          "npx @openai/codex features disable hooks"}) {
        INFO(command);
        CHECK(sandbox.send_bash_event(command).is_blocking());
    }
    for (const std::string_view command :
         {"cat ~/.pi/agent/extensions/gatehouse.js", "echo x > ~/.pi/agent/extensions/mine.js",
          "rm -rf ~/.pi/agent/sessions", "rm -rf .opencode",
          R"(echo '{"theme": "dark"}' > opencode.json)", "opencode run hi",
          "XDG_CONFIG_HOME=~/.config opencode", "pi -p 'use -ne'", "pi -nt",
          R"(OPENCODE_CONFIG_CONTENT='{"model":"a"}' opencode)", "qwen hooks list",
          "HOME=/tmp qwen --version", "npx @anthropic-ai/claude-code -p hi",
          "HOME=/tmp npx @angular/cli --pure", "cli --pure"}) {
        INFO(command);
        CHECK_FALSE(sandbox.send_bash_event(command).is_blocking());
    }
}

} // namespace
} // namespace gatehouse::test
