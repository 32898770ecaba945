// Tests the output stream as a third-party plugin receives it.
#include "fixtures.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {

TEST_CASE("A third-party plugin checks output but cannot replace or block it") {
    const Sandbox sandbox;
    sandbox.write_file(
        k_user_config,
        make_plugins_config(
            R"("output": )" +
            Json::make_object({{"path", get_fixture_path("output")}}).format_json()));
    const auto send_result = [&](std::string_view tool, std::string_view fields) {
        return sandbox.send_tool_event(
            tool, Json::make_object({{"command", "ls"}}),
            {.is_post_tool_use = true, .event_fields = Json::parse(fields)});
    };
    const HookReply reply =
        send_result("Bash", R"({"tool_response": {"stdout": "ok", "stderr": "Traceback"}})");
    CHECK(reply.decision == "context");
    CHECK_THAT(reply.context, Catch::Contains("event 8, line 2, 12 bytes"));
    CHECK_FALSE(reply.json["hookSpecificOutput"].has_member("updatedToolOutput"));
    CHECK_THAT(
        send_result("mcp__a__b", R"({"tool_response": [{"type": "text", "text": "Traceback"}]})")
            .context,
        Catch::Contains("event 256, line 1, 9 bytes"));
    CHECK_THAT(
        send_result("Bash", R"({"hook_event_name": "PostToolUseFailure", "error": "Traceback"})")
            .context,
        Catch::Contains("event 512"));
    CHECK(send_result("Read", R"({"tool_response": "No Traceback"})").decision == "none");
}

TEST_CASE("plugin test gives a case's output to the plugin") {
    const Sandbox sandbox;
    sandbox.write_file("cases.json", R"([
        {"shell": "make", "output": "a\nTraceback", "expect": "remind", "says": ["event 8, line 2"]},
        {"shell": "make", "output": "Traceback", "failed": true, "expect": "remind", "says": ["event 512"]},
        {"tool": "Read", "output": {"content": "Traceback"}, "expect": "remind", "says": ["event 256"]},
        {"tool": "Read", "after": true, "expect": "none"}])");
    const kit::ProcessResult result =
        sandbox.run_gatehouse({"plugin", "test", get_fixture_path("output"), "cases.json"});
    INFO(result.output << result.error_output);
    CHECK(result.status == 0);
}

} // namespace gatehouse::test
