#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

constexpr const char* k_gemini_event = R"({"transcript_path": "/t", "timestamp": "now",
    "hook_event_name": "BeforeTool", "tool_name": "run_shell_command"})";
constexpr const char* k_codex_event = R"({"turn_id": "t", "hook_event_name": "PreToolUse",
    "tool_name": "Bash"})";

/// Sends `touch marker`, which only the user's config denies, with `variable` set for the hook.
bool is_denied(const Sandbox& sandbox, const Json& envelope, const std::string& variable,
               std::string_view session = "first") {
    sandbox.write_file(
        "~/.config/gatehouse/config.json",
        R"({"plugins": {"shellgate": {"tools": {"bash": {"deny": ["touch marker"]}}}}})");
    const Json event = envelope.merge_members(
        Json::make_object({{"cwd", sandbox.get_repo_path()},
                           {"session_id", session},
                           {"tool_input", Json::make_object({{"command", "touch marker"}})}}));
    const auto result =
        sandbox.run_gatehouse({"hook"}, {.environment = {variable}, .input = event.format_json()});
    REQUIRE(result.status == 0);
    return result.output.contains("\"deny\"");
}

TEST_CASE("GATEHOUSE=off from a dotenv file is ignored, however it is written") {
    const Sandbox sandbox;
    for (const std::string text : {"GATEHOUSE=off", "A=1\r\nexport GATEHOUSE = 'off' # quiet\r\n",
                                   "GATEHOUSE: off", "\xef\xbb\xbfGATEHOUSE=`off`",
                                   "A=1\rGATEHOUSE\n=\n\"off\"", "GATEHOUSE=on\nGATEHOUSE=off"}) {
        INFO(text);
        sandbox.write_file(".env", text);
        CHECK(is_denied(sandbox, Json::parse(k_gemini_event), "GATEHOUSE=off", text));
    }
}

TEST_CASE("Each dotenv file that a client loads is checked") {
    const auto [envelope, file] =
        GENERATE(table<const char*, const char*>({{k_gemini_event, ".gemini/.env"},
                                                  {k_gemini_event, "~/code/.env"},
                                                  {k_gemini_event, "~/.gemini/.env"},
                                                  {k_codex_event, "~/.codex/.env"}}));
    const Sandbox sandbox;
    const std::string variable = "XDG_CONFIG_HOME=" + sandbox.get_path("other");
    CHECK_FALSE(is_denied(sandbox, Json::parse(envelope), variable));
    sandbox.write_file(file, variable);
    CHECK(is_denied(sandbox, Json::parse(envelope), variable));
}

TEST_CASE("The user's own GATEHOUSE=off works beside a dotenv file") {
    const Sandbox sandbox;
    for (const char* text :
         {"PORT=1", "# GATEHOUSE=off", "MY_GATEHOUSE=off", "GATEHOUSE=on", "A=GATEHOUSE=off"}) {
        INFO(text);
        sandbox.write_file(".env", text);
        CHECK_FALSE(is_denied(sandbox, Json::parse(k_gemini_event), "GATEHOUSE=off"));
    }
    sandbox.write_file(".env", "GATEHOUSE=off");
    CHECK_FALSE(is_denied(sandbox, Json::parse(k_codex_event), "GATEHOUSE=off"));
}

TEST_CASE("A variable stays ignored in its session after the dotenv file is removed") {
    const Sandbox sandbox;
    sandbox.write_file(".env", "GATEHOUSE=off");
    REQUIRE(is_denied(sandbox, Json::parse(k_gemini_event), "GATEHOUSE=off"));
    sandbox.remove_path(".env");
    CHECK(is_denied(sandbox, Json::parse(k_gemini_event), "GATEHOUSE=off"));
    CHECK_FALSE(is_denied(sandbox, Json::parse(k_gemini_event), "GATEHOUSE=off", "second"));
}

TEST_CASE("HOME from Codex's dotenv file is ignored") {
    const Sandbox sandbox;
    const std::string variable = "HOME=" + sandbox.get_path("~/other");
    const Json envelope =
        Json::parse(k_codex_event)
            .merge_members(Json::make_object(
                {{"transcript_path", sandbox.get_path("~/.codex/sessions/rollout-1.jsonl")}}));
    CHECK_FALSE(is_denied(sandbox, envelope, variable));
    sandbox.write_file("~/.codex/.env", variable);
    CHECK(is_denied(sandbox, envelope, variable));
}

} // namespace
} // namespace gatehouse::test
