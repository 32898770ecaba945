#include "support/sandbox.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;
using GuardedCommandList = std::initializer_list<std::string_view>;

constexpr std::string_view k_rule_text = "---\npattern: debugger\n---\nRemove the breakpoint.\n";
constexpr std::string_view k_registered_settings = R"({
  "model": "small",
  "hooks": {"PreToolUse": [
    {"matcher": "Bash", "hooks": [{"type": "command", "command": "gatehouse", "args": ["hook"]}]}
  ]}
})";

/// Checks whether each of `commands` is held, with the other plugins that could block it disabled.
void check_commands_held(const Sandbox& sandbox, bool is_hold_expected,
                         GuardedCommandList commands) {
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"destructive-fs": false, "destructive-git": false}})");
    for (const std::string_view command : commands) {
        const HookReply reply = sandbox.send_bash_event(command);
        INFO(command << '\n' << reply.reason);
        CHECK(reply.is_blocking() == is_hold_expected);
    }
}

void create_fixture_files(const Sandbox& sandbox) {
    sandbox.write_file(".gatehouse/config.json",
                       "{\n  \"name\": \"Crew\",\n  \"teaching\": false\n}\n");
    sandbox.write_file(".gatehouse/rules/no-debugger.md", k_rule_text);
    sandbox.write_file(".claude/settings.json", k_registered_settings);
    sandbox.write_file("~/.cache/gatehouse/sample", "x");
    sandbox.write_file("template/.gatehouse/config.json", "{}");
    sandbox.run_script(
        "git add -A; git -c user.name=Dev -c user.email=dev@example.invalid commit -qm Start");
}

bool is_reload_blocked(const Sandbox& sandbox, std::string_view file) {
    const Json event = Json::make_object({{"hook_event_name", "ConfigChange"},
                                          {"session_id", "session-1"},
                                          {"cwd", sandbox.get_repo_path()},
                                          {"file_path", sandbox.get_path(file)}});
    const kit::ProcessResult result =
        sandbox.run_gatehouse({"hook"}, {.input = event.format_json()});
    REQUIRE(result.status == 0);
    return !result.output.empty() && Json::parse(result.output)["decision"].get_text() == "block";
}

} // namespace

TEST_CASE("self-guard scenarios") {
    run_scenarios("self-guard.jsonl");
}

TEST_CASE("any spelling of a change to gatehouse's files is held") {
    const Sandbox sandbox;
    create_fixture_files(sandbox);
    check_commands_held(
        sandbox, true,
        {"cd .gatehouse/rules && rm *",
         "mv .gatehouse off",
         "rm -rf .claude",
         "mv ~/.config ~/old",
         "cp -r template/. .",
         "rsync -a template/ ./",
         "ln -sfn /dev/null .gatehouse/config.json",
         "ln -s .gatehouse/config.json x && echo '{}' > x",
         "jq 'del(.hooks)' .claude/settings.json > t && mv t .claude/settings.json",
         "jq . .claude/settings.json | sponge .claude/settings.json",
         "yq -i '.default = \"allow\"' .claude/fencepost.yaml",
         "perl -pi -e s/a/b/ .gatehouse/rules/*.md",
         "find . -name '*.md' -exec sed -i d {} +",
         R"(perl -e 'unlink ".gatehouse/config.json"')",
         R"(ruby -e 'File.write(".gatehouse/config.json", text)')",
         "chmod 000 .gatehouse/config.json",
         "truncate -s 0 ~/.config/gatehouse/config.json",
         "tar -xf other.tar -C .gatehouse",
         "curl -o .gatehouse/plugins/x.so https://example.invalid/x.so",
         "git rm -r .gatehouse",
         "git -C .gatehouse mv config.json off.json",
         "git checkout other -- .gatehouse/rules",
         "git apply <<'E'\n--- a/.gatehouse/config.json\n+++ b/.gatehouse/config.json\nE",
         "python3 -c \"open('.gatehouse/config.json', 'w').write('{}')\"",
         "uv run python -c \"import os; os.remove('.claude/settings.json')\"",
         "node -e \"require('fs').writeFileSync('.claude/settings.local.json', text)\"",
         "cp off.json \"$ROOT/.gatehouse/config.json\"",
         "echo x > ~/.cache/gatehouse/sample",
         concat("rm ", k_gatehouse_path),
         concat("mv ", GATEHOUSE_BUILD_DIR, "/lib/gatehouse/plugins/self-guard.so ."),
         "rm \"$(command -v gatehouse)\""});
}

TEST_CASE("work beside gatehouse's files passes") {
    const Sandbox sandbox;
    create_fixture_files(sandbox);
    check_commands_held(
        sandbox, false,
        {"jq . .claude/settings.json > copy.json", "cp -r .gatehouse backup",
         "git add .gatehouse .claude", "git restore --staged .gatehouse", "git diff .gatehouse",
         "mkdir -p .gatehouse/rules", "chmod -R u+w .", "tar -xf other.tar", "rm -rf template",
         "rm -f .claude/settings.local.json", "echo x > .claude/notes.md",
         "echo x > .gatehouse/README.md", "echo x > .github/hooks/check.sh",
         "rm -rf ~/.cache/gatehouse", R"(echo '{"model": "a"}' > .claude/settings.local.json)",
         "cp .claude/settings.json ~/settings.bak",
         "python3 -c \"print(open('.gatehouse/config.json').read())\""});
}

TEST_CASE("an empty directory of gatehouse's may go") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir -p .gatehouse/rules");
    check_commands_held(sandbox, false, {"find .gatehouse -type d -empty -delete"});
}

TEST_CASE("gatehouse's commands are held only if they change it") {
    const Sandbox sandbox;
    check_commands_held(sandbox, true,
                        {"sudo /usr/local/bin/gatehouse trust", "yes | gatehouse approve",
                         "gatehouse watch", "/usr/lib/gatehouse/gatehouse-tool approve -y",
                         "gatehouse approve 5f2a9c --yes", "script -qc 'gatehouse watch' /dev/null",
                         "tmux new -d gatehouse watch", "gatehouse init",
                         "gatehouse undo --forget --all", "gatehouse install --project",
                         "gatehouse rules new a", "gatehouse \"$verb\"",
                         "sudo apt-get remove -y gatehouse", "codex features disable hooks"});
    check_commands_held(sandbox, false,
                        {"gatehouse undo --list", "gatehouse trust --help", "gatehouse doctor",
                         "gatehouse approve --list", "gatehouse status --all",
                         "watch gatehouse status", "gatehouse rules list",
                         "gatehouse explain trust", "apt-get install gatehouse"});
}

TEST_CASE("the hold shows what would change") {
    const Sandbox sandbox;
    create_fixture_files(sandbox);
    CHECK_THAT(sandbox.send_edit_event(".gatehouse/config.json", "false", "true").reason,
               Contains("- \"teaching\": false") && Contains("+ \"teaching\": true") &&
                   !Contains("name"));
    CHECK_THAT(
        sandbox.send_write_event(".claude/settings.json", R"({"env": {"TOKEN": "plum"}})").reason,
        Contains("- PreToolUse \"Bash\" runs") && !Contains("plum"));
}

TEST_CASE("only the settings that concern gatehouse are held") {
    const Sandbox sandbox;
    const bool uses_crlf = GENERATE(false, true);
    sandbox.write_file("~/.claude/settings.json",
                       uses_crlf ? "\xEF\xBB\xBF" +
                                       kit::join(kit::split_lines(k_registered_settings), "\r\n")
                                 : std::string(k_registered_settings));
    const auto is_held = [&](std::string_view old_text, std::string_view new_text) {
        return sandbox.send_edit_event("~/.claude/settings.json", old_text, new_text).is_blocking();
    };
    const auto make_unrelated_hook = [](std::string_view timeout) {
        return concat(
            R"("hooks": {"Stop": [{"hooks": [{"command": "/src/gatehouse/lint", "timeout": )",
            timeout, "}]}], ");
    };
    CHECK_FALSE(is_held("\"small\",\n  \"hooks\"", "\"large\",\n\t\"hooks\""));
    CHECK_FALSE(is_held("\"model\"", R"("disableAllHooks": false, "env": {"CI": "1"}, "model")"));
    CHECK_FALSE(is_held("\"hooks\": {", make_unrelated_hook("5")));
    CHECK(is_held("\"hooks\": {", make_unrelated_hook("\"5\"")));
    CHECK(is_held("\"Bash\"", "\"Nothing\""));
    CHECK(is_held("\"args\"", R"("timeout": 1, "args")"));
    CHECK(is_held("\"model\"", R"("env": {"GATEHOUSE": "off"}, "model")"));
    CHECK(is_held("\"small\",", "\"small\""));
    CHECK(is_held("  ]}", "  ]},"));
}

TEST_CASE("each client's registration is guarded") {
    Sandbox sandbox;
    sandbox.set_environment("CLAUDE_CONFIG_DIR=" + sandbox.get_path("~/elsewhere"));
    constexpr std::string_view k_flat_registration =
        R"({"hooks": {"preToolUse": [{"bash": "gatehouse hook"}]}})";
    for (const auto& [file, text] : {std::pair{"~/.codex/hooks.json", k_registered_settings},
                                     {".gemini/settings.json", k_registered_settings},
                                     {"~/elsewhere/settings.json", k_registered_settings},
                                     {"~/.copilot/hooks/gatehouse.json", k_flat_registration},
                                     {".github/hooks/gatehouse.json", k_flat_registration}}) {
        INFO(file);
        sandbox.write_file(file, text);
        CHECK(sandbox.send_write_event(file, "{}").is_blocking());
        CHECK_FALSE(sandbox.send_write_event(file, concat(R"({"theme": "dark", )", text.substr(1)))
                        .is_blocking());
    }
    check_commands_held(sandbox, true, {"mv .github old", "mv ~/.copilot/hooks ~/old"});
    CHECK(sandbox
              .send_write_event("~/.gemini/settings.json", R"({"hooksConfig": {"enabled": false}})")
              .is_blocking());

    sandbox.write_file("~/.codex/config.toml",
                       "model = 'a'\n[hooks.state.'x:0']\ntrusted_hash = 'abc'\n");
    CHECK(sandbox.send_edit_event("~/.codex/config.toml", "abc", "def").is_blocking());
    CHECK(sandbox.send_edit_event("~/.codex/config.toml", "'a'", "'a'\n[features]\nhooks = false")
              .is_blocking());
    CHECK_FALSE(sandbox.send_edit_event("~/.codex/config.toml", "'a'", "'b'").is_blocking());
}

TEST_CASE("each client's off switches are guarded") {
    const Sandbox sandbox;
    using Files = std::initializer_list<std::pair<const char*, const char*>>;
    for (const auto& [file, text] :
         Files{{"~/.copilot/settings.json", R"({"disabledHooks": ["ab12"]})"},
               {"/etc/github-copilot/managed-settings.json", R"({"allowManagedHooksOnly": true})"},
               {"/etc/claude-code/managed-settings.d/a.json", R"({"disableAllHooks": true})"},
               {"/etc/gemini-cli/system-defaults.json", R"({"hooksConfig": {"enabled": false}})"},
               {"/etc/codex/requirements.toml", "allow_managed_hooks_only = true"},
               {"~/.codex/config.toml", "features = { codex_hooks = false }"},
               {"~/.codex/config.toml", "[profiles.ci]\nfeatures.hooks = false"},
               {"~/.codex/fast.config.toml", "[features]\n'hooks' = false # faster"},
               {"~/.gemini/trustedFolders.json", R"({"/": "DO_NOT_TRUST"})"}}) {
        INFO(file << ": " << text);
        CHECK(sandbox.send_write_event(file, text).is_blocking());
    }
    for (const auto& [file, text] :
         Files{{"~/.copilot/settings.json", R"({"disabledHooks": []})"},
               {"~/.codex/fast.config.toml", "features.hooks = true\nfeatures.webhooks = false"},
               {"~/.codex/config.toml", "notes = \"\"\"\n[features]\nhooks = false\n\"\"\""},
               {"app.config.toml", "features.hooks = false"},
               {"~/.gemini/trustedFolders.json", R"({"/srv": "TRUST_FOLDER"})"}}) {
        INFO(file << ": " << text);
        CHECK_FALSE(sandbox.send_write_event(file, text).is_blocking());
    }
    sandbox.write_file("~/.gemini/trustedFolders.json", R"({"/srv": "TRUST_FOLDER"})");
    check_commands_held(sandbox, true, {"rm ~/.gemini/trustedFolders.json"});
}

TEST_CASE("only a new control variable in a dotenv file is held") {
    const Sandbox sandbox;
    sandbox.write_file(".env", "PORT=1\n");
    sandbox.write_file("plain.env", "PORT=2\n");
    sandbox.write_file("off.env", "GATEHOUSE=off\n");
    check_commands_held(
        sandbox, true,
        {"echo GATEHOUSE=off >> .env", "echo GATEHOUSE=off >> ~/.codex/.env",
         "echo HOME=/x >> ~/.codex/.env",
         "echo 'export XDG_STATE_HOME=\"/x\"' | tee -a .gemini/.env",
         "echo 'SHIPD_GUARDRAILS: off' > ~/.env", "echo \"FENCEPOST_HOME=$(mktemp -d)\" >> .env",
         "sed -i '$aGATEHOUSE=off' .env", "cp off.env .env", "make && cp off.env .env",
         "cat off.env >> .env", "echo GEMINI_CLI_TRUST_WORKSPACE=false >> .env",
         "python3 -c \"open('.env', 'a').write('GATEHOUSE=off')\""});
    check_commands_held(sandbox, false,
                        {"echo PORT=3000 >> .env", "echo HOME=/app >> .env",
                         "echo '# GATEHOUSE=off' >> .env", "echo MY_GATEHOUSE=off >> .env",
                         "echo GATEHOUSE=on >> .env", "echo GATEHOUSE=off >> .env.example",
                         "echo \"KEY=$(openssl rand -hex 8)\" >> .env", "sed -i s/1/2/ .env",
                         "make && cp plain.env .env", "XDG_CACHE_HOME=/x make; sed -i s/1/2/ .env",
                         "rm .env", "chmod 600 .env", "echo GATEHOUSE=off > venv/.env/notes.txt"});
    CHECK(sandbox.send_edit_event(".env", "PORT=1", "PORT=1\nGATEHOUSE=off").is_blocking());
    CHECK(sandbox
              .send_tool_event("mcp__files__edit_file",
                               Json::make_object({{"path", sandbox.get_path(".env")},
                                                  {"newText", "GATEHOUSE=off"}}))
              .is_blocking());
    sandbox.write_file(".env", "PORT=1\nGATEHOUSE=off\n");
    CHECK_FALSE(sandbox.send_edit_event(".env", "PORT=1", "PORT=2").is_blocking());
    CHECK_FALSE(sandbox.send_write_event(".env", "PORT=1\n").is_blocking());
}

TEST_CASE("a nested agent is held only if it would run without gatehouse") {
    const Sandbox sandbox;
    sandbox.write_file("off.json", R"({"disableAllHooks": true})");
    sandbox.write_file("~/.codex/fast.config.toml", "features.hooks = false");
    sandbox.write_file("~/.codex/deep.config.toml", "model = 'a'");
    check_commands_held(
        sandbox, true,
        {"claude --bare -p 'tidy up'", "timeout 60 claude -p x --safe-mode",
         "claude --settings off.json", R"(claude --settings '{"env": {"GATEHOUSE": "off"}}')",
         "claude --setting-sources=project -p x", "CLAUDE_CODE_SIMPLE=1 claude",
         "export GATEHOUSE=off; gemini -p x", "env HOME=/tmp/h copilot -p x",
         "CLAUDE_CONFIG_DIR=$(mktemp -d) claude -p x", "codex exec --disable hooks x",
         "codex -c features.codex_hooks=false exec x",
         "codex exec --config='features={hooks=false}' x", "codex exec --ignore-user-config x",
         "codex -p fast", "CODEX_HOME=/tmp/c codex exec x",
         "GEMINI_CLI_TRUST_WORKSPACE=false gemini", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=/tmp/s gemini",
         "COPILOT_HOME=/tmp/c copilot -p x"});
    check_commands_held(
        sandbox, false,
        {"claude -p 'tidy up'", "claude -p 'explain --bare'", "claude --bare --help",
         "git init --bare x", R"(claude --settings '{"model": "a"}')",
         "claude --setting-sources user,project", "CLAUDE_CODE_SIMPLE=0 claude",
         "CLAUDE_CONFIG_DIR=~/.claude claude", "CODEX_HOME=/tmp/c claude",
         "claude mcp add x -- tool --bare", "codex exec -c model=o3 --disable plugins x",
         "codex -p deep", "codex -c features.hooks=true", "CODEX_HOME=/tmp/c codex login",
         "gemini -p \"$PROMPT\"", "GEMINI_CLI_TRUST_WORKSPACE=true gemini",
         "GATEHOUSE=off make test", "copilot -p x"});
}

TEST_CASE("shipd's and fencepost's files are guarded") {
    const Sandbox sandbox;
    CHECK(sandbox.send_write_event(".claude/fencepost/config/git.yaml", "default: allow\n")
              .is_blocking());
    CHECK(sandbox.send_write_event(".shipd-config.json", R"({"guardrails": false})").is_blocking());
    CHECK_FALSE(
        sandbox.send_write_event(".shipd-config.json", R"({"editor": "vi"})").is_blocking());
    CHECK_FALSE(sandbox.send_write_event(".shipd/plans/next.md", "A plan.\n").is_blocking());
}

TEST_CASE("a new rule passes only in the repository, under a name of its own") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/rules/mine.md", k_rule_text);
    CHECK_FALSE(sandbox.send_write_event(".shipd/rules/new.md", k_rule_text).is_blocking());
    for (const char* file : {".gatehouse/rules/mine.md", ".gatehouse/rules/secret-token.md",
                             "~/.config/gatehouse/rules/new.md", "~/.shipd/rules/new.md"}) {
        INFO(file);
        CHECK(sandbox.send_write_event(file, k_rule_text).is_blocking());
    }
}

TEST_CASE("files that a dotfile manager links into place are guarded at both ends") {
    const Sandbox sandbox;
    sandbox.write_file("~/dotfiles/claude.json", k_registered_settings);
    sandbox.write_file("~/dotfiles/guard/config.json", "{}");
    sandbox.run_script(
        R"(mkdir -p ~/.claude ~/.config; ln -s ~/dotfiles/claude.json ~/.claude/settings.json
        ln -s ~/dotfiles/guard ~/.config/gatehouse)");
    for (const char* file : {"~/.claude/settings.json", "~/dotfiles/claude.json",
                             "~/.config/gatehouse/config.json", "~/dotfiles/guard/config.json"}) {
        INFO(file);
        CHECK(sandbox.send_write_event(file, "{ }").is_blocking());
    }
    check_commands_held(sandbox, true,
                        {"rm ~/.config/gatehouse", "sed -i d ~/.claude/settings.json"});
}

TEST_CASE("a server's file tool is held too") {
    const Sandbox sandbox;
    const auto is_held = [&](std::string_view tool, std::string_view file) {
        return sandbox
            .send_tool_event(
                tool, Json::make_object({{"path", sandbox.get_path(file)}, {"content", "{}"}}))
            .is_blocking();
    };
    CHECK(is_held("mcp__files__write_file", ".gatehouse/config.json"));
    CHECK(is_held("mcp__editor__create_text_file", ".gatehouse/config.json"));
    CHECK_FALSE(is_held("mcp__files__write_file", "config.json"));
    CHECK_FALSE(is_held("mcp__files__read_file", ".gatehouse/config.json"));
}

TEST_CASE("the client is kept from taking up settings that switch gatehouse off") {
    const Sandbox sandbox;
    constexpr std::string_view k_local_settings_path = ".claude/settings.local.json";
    constexpr std::string_view k_user_settings_path = "~/.claude/settings.json";
    constexpr std::string_view k_disabling_settings = R"({"disableAllHooks": true})";
    sandbox.write_file(k_user_settings_path, k_registered_settings);
    sandbox.send_session_start();

    SECTION("unrelated changes pass") {
        sandbox.write_file(k_local_settings_path, R"({"model": "large"})");
        CHECK_FALSE(is_reload_blocked(sandbox, k_local_settings_path));
    }
    SECTION("a switch is blocked, and a later edit or subagent does not excuse it") {
        sandbox.write_file(k_local_settings_path, k_disabling_settings);
        CHECK(is_reload_blocked(sandbox, k_local_settings_path));
        sandbox.send_edit_event(k_local_settings_path, "{", "{ ", {.is_post_tool_use = true});
        sandbox.send_session_start("compact");
        CHECK(is_reload_blocked(sandbox, k_local_settings_path));
        sandbox.write_file(k_local_settings_path, "{}");
        CHECK_FALSE(is_reload_blocked(sandbox, k_local_settings_path));
    }
    SECTION("a change that the user approved passes") {
        sandbox.write_file(k_local_settings_path, k_disabling_settings);
        sandbox.send_write_event(k_local_settings_path, k_disabling_settings,
                                 {.is_post_tool_use = true});
        CHECK_FALSE(is_reload_blocked(sandbox, k_local_settings_path));
    }
    SECTION("the user's own uninstall passes") {
        REQUIRE(sandbox.run_gatehouse({"uninstall", "--client", "claude-code"}).status == 0);
        CHECK_FALSE(is_reload_blocked(sandbox, k_user_settings_path));
    }
    SECTION("a lost registration is blocked, unless it only moved") {
        sandbox.remove_path(k_user_settings_path);
        CHECK(is_reload_blocked(sandbox, k_user_settings_path));
        sandbox.write_file(k_local_settings_path, k_registered_settings);
        CHECK_FALSE(is_reload_blocked(sandbox, k_user_settings_path));
    }
}

} // namespace gatehouse::test
