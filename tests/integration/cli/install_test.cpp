#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <array>
#include <random>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr const char* k_claude_settings_path = "~/.claude/settings.json";
constexpr const char* k_gemini_settings_path = "~/.gemini/settings.json";

kit::ProcessResult run_with_isolated_path(const Sandbox& sandbox,
                                          std::vector<std::string> arguments) {
    // This PATH excludes the clients that are installed on this machine.
    return sandbox.run_gatehouse(std::move(arguments),
                                 {.environment = {"PATH=" + sandbox.get_path("~/bin")}});
}

/// Generates settings files with random whitespace, comments and member order.
class SettingsGenerator {
public:
    explicit SettingsGenerator(unsigned seed) : m_random_engine(seed) {}

    std::string generate_settings() {
        const std::string third_party_hooks =
            format_container('{', {R"("hooks":)" + format_container('[', {generate_handler()})});
        const std::string hooks = format_container(
            '{',
            {R"("BeforeTool":)" + format_container('[', {third_party_hooks, third_party_hooks}),
             R"("Other": [])"});
        std::vector<std::string> members{R"("a\"}": 1.50e3)", R"("url": "http://x/*é")"};
        if (m_random_engine() % 3 != 0) {
            members.insert(
                members.begin() + static_cast<long>(m_random_engine() % 3),
                concat("\"hooks\"", generate_whitespace(), ':', generate_whitespace(), hooks));
        }
        return concat(generate_whitespace(), format_container('{', members), generate_whitespace());
    }

private:
    std::string generate_handler() {
        return format_container('{', {R"("type": "command")", R"("command": "lint")"});
    }

    std::string generate_whitespace() {
        constexpr std::array k_separators{"",     "",       " ",          "\n",
                                          "\n  ", "\r\n\t", " // ], x\n", "/* } */"};
        return k_separators.at(m_random_engine() % k_separators.size());
    }

    std::string format_container(char opening_bracket, const std::vector<std::string>& items) {
        std::string text(1, opening_bracket);
        for (const std::string& item : items) {
            text += concat(text.size() == 1 ? "" : ",", generate_whitespace(), item,
                           generate_whitespace());
        }
        return text + (opening_bracket == '{' ? '}' : ']');
    }

    std::mt19937 m_random_engine;
};

TEST_CASE("install finds the agents by their programs and directories") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir ~/bin ~/.copilot; install /dev/null ~/bin/codex");
    const auto result = run_with_isolated_path(sandbox, {"install"});
    CHECK(result.status == 0);
    CHECK_THAT(result.output, Contains("approve the hooks"));
    CHECK(sandbox.has_path("~/.codex/hooks.json"));
    CHECK(
        Json::parse(sandbox.read_file("~/.copilot/hooks/gatehouse.json"))["version"].get_number() ==
        1);
    CHECK_FALSE(sandbox.has_path("~/.claude"));
    CHECK_FALSE(sandbox.has_path("~/.gemini"));

    CHECK(run_with_isolated_path(sandbox, {"uninstall"}).status == 0);
    CHECK(sandbox.read_file("~/.codex/hooks.json") == "{}\n");
    CHECK_FALSE(sandbox.has_path("~/.copilot/hooks/gatehouse.json"));
}

TEST_CASE("install follows the variables that move an agent's directory") {
    Sandbox sandbox;
    for (const char* name :
         {"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"}) {
        sandbox.set_environment(concat(name, '=', sandbox.get_path("~/moved")));
    }
    sandbox.write_file("~/moved/.gemini/settings.json", "");
    CHECK(run_with_isolated_path(sandbox, {"install"}).status == 0);
    for (const char* file :
         {"settings.json", "hooks.json", ".gemini/settings.json", "hooks/gatehouse.json"}) {
        CHECK_THAT(sandbox.read_file(concat("~/moved/", file)), Contains(k_gatehouse_path));
    }
}

TEST_CASE("With no agent in sight, Claude Code gets its two entries") {
    const Sandbox sandbox;
    CHECK(run_with_isolated_path(sandbox, {"install"}).status == 0);
    const auto groups =
        Json::parse(sandbox.read_file(k_claude_settings_path))["hooks"]["PreToolUse"].get_items();
    REQUIRE(groups.size() == 2);
    CHECK(groups[0]["matcher"].get_text() == "Bash|Monitor");
    CHECK(groups[1]["matcher"].get_text() == "^(?!(Bash|Monitor)$).*");
    const Json base_handler =
        Json::parse(R"({"type": "command", "args": ["hook"], "timeout": 660})")
            .merge_members(Json::make_object({{"command", k_gatehouse_path}}));
    CHECK(groups[0]["hooks"].get_items().at(0) ==
          base_handler.merge_members(Json::make_object({{"onFailure", "block"}})));
    CHECK(groups[1]["hooks"].get_items().at(0) == base_handler);
}

TEST_CASE("However settings are laid out, install adds once and uninstall restores every byte") {
    const Sandbox sandbox;
    for (unsigned seed = 0; seed < 40; ++seed) {
        const std::string original = SettingsGenerator(seed).generate_settings();
        INFO(original);
        sandbox.write_file(k_gemini_settings_path, original);
        REQUIRE(run_with_isolated_path(sandbox, {"install"}).status == 0);
        const std::string installed = sandbox.read_file(k_gemini_settings_path);
        REQUIRE_THAT(installed, Contains("AfterTool"));
        REQUIRE_THAT(run_with_isolated_path(sandbox, {"install"}).output, Contains("already"));
        REQUIRE(sandbox.read_file(k_gemini_settings_path) == installed);
        REQUIRE(run_with_isolated_path(sandbox, {"uninstall"}).status == 0);
        REQUIRE(sandbox.read_file(k_gemini_settings_path) == original);
    }
}

TEST_CASE("uninstall keeps the empty containers that were there before install") {
    const Sandbox sandbox;
    for (const std::string original :
         {"{\n  \"hooks\": {}\n}\n", R"({"hooks": {"PreToolUse": [], "Stop": []}})", "{}\n"}) {
        sandbox.write_file(k_claude_settings_path, original);
        REQUIRE(run_with_isolated_path(sandbox, {"install"}).status == 0);
        REQUIRE(run_with_isolated_path(sandbox, {"install"}).status == 0);
        REQUIRE(run_with_isolated_path(sandbox, {"uninstall"}).status == 0);
        CHECK(sandbox.read_file(k_claude_settings_path) == original);
    }
}

TEST_CASE("What install adds is laid out as the file is") {
    const Sandbox sandbox;
    sandbox.write_file(k_claude_settings_path, "\xef\xbb\xbf{\r\n\t\"model\": \"opus\"\r\n}");
    CHECK(run_with_isolated_path(sandbox, {"install"}).status == 0);
    const std::string text = sandbox.read_file(k_claude_settings_path);
    CHECK_THAT(text,
               Catch::StartsWith("\xef\xbb\xbf{\r\n\t\"model\": \"opus\",\r\n\t\"hooks\": {"
                                 "\r\n\t\t\"PreToolUse\": [\r\n\t\t\t{\r\n\t\t\t\t\"matcher\""));
    CHECK_THAT(text, Catch::EndsWith("\r\n\t\t]\r\n\t}\r\n}"));
}

TEST_CASE("install keeps a link and its target's mode") {
    const Sandbox sandbox;
    sandbox.write_file("~/dotfiles/claude.json", "{}");
    sandbox.run_script("cd; chmod 640 dotfiles/*; mkdir .claude; ln -s ../dotfiles/claude.json "
                       ".claude/settings.json");
    CHECK(run_with_isolated_path(sandbox, {"install"}).status == 0);
    CHECK_THAT(sandbox.read_file("~/dotfiles/claude.json"), Contains("PreToolUse"));
    CHECK(sandbox.run_script("test -L ~/.claude/settings.json; stat -c %a ~/dotfiles/*") ==
          "640\n");

    sandbox.run_script("chmod 440 ~/dotfiles/*");
    CHECK_THAT(run_with_isolated_path(sandbox, {"uninstall"}).error_output, Contains("read-only"));
}

TEST_CASE("A file that its agent could not read is left alone, and the other agents are served") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({
        {"{\n\"model\": opus}", "line 2"},
        {"{\"a\": 1,\n}", "line 1: nothing follows this comma"},
        {"{\n\n// mine\n}", "line 3: this file may not have comments"},
        {"[]", "not a JSON object"},
        {"{} {}", "line 1"},
        {R"({"hooks": []})", R"("hooks" is not an object)"},
        {R"({"hooks": {"SessionStart": {}}})", R"("SessionStart" is not a list)"},
    }));
    const Sandbox sandbox;
    sandbox.write_file(k_claude_settings_path, text);
    sandbox.write_file(k_gemini_settings_path, "{}");
    const auto result = run_with_isolated_path(sandbox, {"install"});
    CHECK(result.status == 1);
    CHECK_THAT(result.error_output, Contains(k_claude_settings_path) && Contains(cause));
    CHECK(sandbox.read_file(k_claude_settings_path) == text);
    CHECK_THAT(sandbox.read_file(k_gemini_settings_path), Contains("BeforeTool"));
}

TEST_CASE("install replaces an old registration, and nobody else's hook") {
    const Sandbox sandbox;
    const std::string third_party_hooks = R"({"type": "command", "command": "echo gatehouse hook"},
        {"type": "command", "command": "lint && gatehouse hook"})";
    const auto format_settings = [](std::string_view handlers) {
        return concat(R"({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [)", handlers,
                      "]}]}}");
    };
    sandbox.write_file(
        k_claude_settings_path,
        format_settings(R"({"command": "'/old place/gatehouse' hook"},)" + third_party_hooks));
    CHECK(run_with_isolated_path(sandbox, {"install"}).status == 0);
    CHECK_THAT(sandbox.read_file(k_claude_settings_path),
               !Contains("old place") && Contains(k_gatehouse_path));
    CHECK(run_with_isolated_path(sandbox, {"uninstall"}).status == 0);
    CHECK(sandbox.read_file(k_claude_settings_path) == format_settings(third_party_hooks));
}

TEST_CASE("install --project writes nothing that would be committed") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script("cd; mkdir .claude .codex .gemini .copilot");
    CHECK(sandbox.run_gatehouse({"install", "--project"}, {.cwd = "src"}).status == 0);
    for (const char* file : {".claude/settings.local.json", ".codex/hooks.json",
                             ".gemini/settings.json", ".github/hooks/gatehouse.json"}) {
        CHECK_THAT(sandbox.read_file(file), Contains(concat(k_gatehouse_path, " hook")));
    }
    CHECK_FALSE(sandbox.has_path(k_claude_settings_path));
    CHECK(sandbox.run_script("git status --porcelain").empty());
    CHECK_THAT(sandbox.run_gatehouse({"uninstall"}).output, Contains("--client codex --project"));
    CHECK(sandbox.run_gatehouse({"uninstall", "--project"}).status == 0);
    CHECK(sandbox.run_script("find .claude .codex .gemini .github -type f; cat .git/info/exclude")
              .empty());

    sandbox.write_file(".gemini/settings.json", "{}");
    sandbox.run_script("git add .gemini");
    const auto result = sandbox.run_gatehouse({"install", "--project", "--client", "gemini"});
    CHECK(result.status == 1);
    CHECK_THAT(result.error_output, Contains("committed"));
    CHECK(sandbox.read_file(".gemini/settings.json") == "{}");
}

} // namespace
} // namespace gatehouse::test
