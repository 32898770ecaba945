// Tests what each client is told to put in place of a tool's output.
#include "output_sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {

using Catch::Contains;
using Catch::StartsWith;

TEST_CASE("Output scenarios") {
    run_scenarios("secret-output.jsonl");
}

TEST_CASE("Claude Code gets the response with only the secret changed") {
    const OutputSandbox sandbox;
    // `@` stands for the token. The invalid bytes and lone surrogates rule out a JSON comparison.
    const std::string response = GENERATE(
        R"({"stdout":"a @ b","stderr":"@","interrupted":false,"extra":[null,1.50,1e2,123456789012345678901234567890,{}]})",
        R"({"stdout":"\ud83d x \ude00 \ud83d\ude00 \ud800\ud83d\ude00 \u0000\u00e9\u20ac\/\\u0041 @ \ud83d\n","stderr":"\udc00"})",
        "{\"stdout\":\"\xff\xc3 \xe2\x82\xac @ \xed\xa0\x80\",\"\xfe\":\"\xfd\"}",
        R"({"type":"text","file":{"filePath":"/a","content":"\tkey: @\r\n","numLines":2}})",
        R"([{"type":"text","text":"@"},{"type":"image","source":{"media_type":"image/png","data":"AA/{{aws_key_id}}/AA"}}])",
        R"({"rows":[{"@":1,"":"@"},{"@":"x"}],"type":"@"})", R"("@")");
    CHECK_THAT(
        sandbox.send_event(make_claude_event(replace_all(response, "@", "{{stripe_key}}"))),
        Contains(expand_secret_placeholders(
            "\"updatedToolOutput\":" + replace_all(response, "@", get_token_marker()) + "}")));
}

TEST_CASE("A secret is found through JSON escapes and by the name of its member") {
    const OutputSandbox sandbox;
    CHECK(sandbox.redact_response(
              R"("a \u0073)" + expand_secret_placeholders("{{stripe_key}}").substr(1) + R"( b")") ==
          "a " + get_token_marker() + " b");
    CHECK_THAT(sandbox.redact_response(R"({"id":"{{secret}}"})"), Catch::Equals(""));
    CHECK_THAT(sandbox.redact_response(R"({"client_secret":"{{secret}}"})"),
               StartsWith(R"({"client_secret":"[redacted:)"));
}

TEST_CASE("What the model does not receive is not searched") {
    const OutputSandbox sandbox;
    CHECK(sandbox
              .send_event(make_claude_event(
                  R"({"stdout":"","bashEditDiff":{"lines":["+{{stripe_key}}"]}})"))
              .empty());
    CHECK(
        sandbox
            .send_event(make_claude_event(
                R"({"originalFile":"{{stripe_key}}"})",
                R"("tool_name":"Edit","tool_input":{"file_path":"a","old_string":"a","new_string":"b"})"))
            .empty());
}

TEST_CASE("A secret that is split across strings is redacted in each") {
    const OutputSandbox sandbox;
    const std::string token = expand_secret_placeholders("{{stripe_key}}");
    const std::string marker = get_token_marker();
    const std::string padding(GENERATE(1UZ, 20'000UZ), ' ');
    const auto format_blocks = [&](std::string_view first, std::string_view second) {
        return kit::concat(R"([{"type":"text","text":")", padding, first,
                           R"("},{"type":"text","text":")", second, padding, "\"}]");
    };
    for (const std::size_t cut : {3UZ, 12UZ, 28UZ}) {
        CHECK(sandbox.redact_response(format_blocks(token.substr(0, cut), token.substr(cut))) ==
              format_blocks(marker, marker));
    }
    CHECK(sandbox.redact_response(format_blocks(token, "Done")) == format_blocks(marker, "Done"));
    CHECK(sandbox.redact_response(format_blocks("first", "second")).empty());
}

TEST_CASE("A secret at the end of a preview is redacted") {
    const OutputSandbox sandbox;
    sandbox.write_file(".env", expand_secret_placeholders("BILLING_API_KEY={{secret}}\n"));
    const std::string start = std::string(100, '-') + " got ";
    const std::string output = expand_secret_placeholders(start + "{{secret}} and more");
    sandbox.write_file("~/full.txt", output);
    const std::string reply = sandbox.send_event(make_copilot_event(kit::concat(
        "Output too large to read at once (174.7 KB). Saved to: ", sandbox.get_path("~/full.txt"),
        R"(\n\nPreview (first 500 chars):\n)", output.substr(0, start.size() + 6),
        R"(\n\n<shellId: 0>)")));
    CHECK_THAT(reply, Contains(R"( got [redacted:BILLING_API_KEY]\n\n<shellId: 0>)"));
}

TEST_CASE("Codex gets the redacted text as the reason of a block") {
    const OutputSandbox sandbox;
    const auto read_reason = [&](std::string_view response) {
        const Json reply = Json::parse(sandbox.send_event(make_codex_event(response)));
        CHECK(reply["decision"].get_text() == "block");
        const std::string reason = reply["reason"].get_text();
        CHECK_THAT(reason, Contains("it ran"));
        return replace_all(reason.substr(reason.find('\n') + 1), get_token_marker(), "@");
    };
    CHECK(read_reason(R"("a {{stripe_key}}\n")") == "a @\n");
    CHECK(
        read_reason(
            R"({"content":[{"type":"text","text":"a"},{"type":"text","text":" {{stripe_key}}"}]})") ==
        "a\n @");
    CHECK(read_reason(R"({"content":[],"structuredContent":{"n":1.0,"key":"{{stripe_key}}"}})") ==
          R"({"content":[],"structuredContent":{"n":1.0,"key":"@"}})");
    CHECK(sandbox.send_event(make_codex_event(R"("clean")")).empty());
}

TEST_CASE("Gemini gets the redacted text and the guidance as the reason of a denial") {
    const OutputSandbox sandbox;
    const std::string response =
        GENERATE(R"({"llmContent":"a {{stripe_key}} b"})",
                 R"({"llmContent":[{"text":"a {{stripe_key}} b"}]})",
                 R"({"llmContent":"Failed","error":{"message":"a {{stripe_key}} b"}})");
    const Json reply = Json::parse(sandbox.send_event(make_gemini_event(response)));
    CHECK(reply["decision"].get_text() == "deny");
    CHECK_THAT(reply["reason"].get_text(),
               Contains("\na " + get_token_marker() + " b\n\n") && Contains("is intact"));
    CHECK(sandbox.send_event(make_gemini_event(R"({"llmContent":"clean"})")).empty());
}

TEST_CASE("Copilot gets a modified result and reports a failed call's secret") {
    const OutputSandbox sandbox;
    const Json reply = Json::parse(sandbox.send_event(make_copilot_event("a {{stripe_key}}")));
    CHECK(reply["modifiedResult"] ==
          Json::make_object(
              {{"resultType", "success"}, {"textResultForLlm", "a " + get_token_marker()}}));
    CHECK_THAT(
        sandbox.send_event(
            R"({"sessionId":"s","cwd":"{{repo}}","toolName":"view","error":"{{stripe_key}}"})"),
        StartsWith(R"({"type":"progress")") && Contains("Rotate") && !Contains("modifiedResult"));
}

TEST_CASE("Gemini's prompt is blocked only for a secret in an attached file") {
    const OutputSandbox sandbox;
    const auto send_prompt = [&](std::string_view typed, std::string_view attached) {
        return sandbox.send_event(kit::concat(
            R"({"hook_event_name":"BeforeAgent","timestamp":"t","transcript_path":"/t","cwd":"{{repo}}","prompt":")",
            typed, R"(\n--- Content from referenced files ---\nContent from @a:\n)", attached,
            R"(\n--- End of content ---"})"));
    };
    CHECK_THAT(send_prompt("See @a", "{{stripe_key}}"),
               Contains(R"("decision":"deny")") && Contains("without `@`"));
    CHECK(send_prompt("Put {{stripe_key}} in @a", "clean").empty());
}

TEST_CASE("A task notification with a secret is blocked and forwarded redacted") {
    const OutputSandbox sandbox;
    const Json reply = Json::parse(sandbox.send_event(
        R"({"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"{{repo}}",
            "prompt":"<task-notification>\n<event>ready {{stripe_key}} now</event>\n</task-notification>"})"));
    CHECK(reply["decision"].get_text() == "block");
    CHECK(reply["hookSpecificOutput"]["suppressOriginalPrompt"].is_true());
    CHECK_THAT(sandbox.send_event(make_claude_event(R"({"stdout":""})")),
               Contains("ready " + get_token_marker() + " now"));
}

TEST_CASE("The log has the name and session of a redacted or exposed secret but not its value") {
    const OutputSandbox sandbox;
    sandbox.write_file(".env", expand_secret_placeholders("BILLING_API_KEY={{secret}}\n"));
    sandbox.send_event(make_claude_event(R"("{{secret}} {{secret}}")"));
    sandbox.send_event(
        R"({"hook_event_name":"PostToolUseFailure","session_id":"s","cwd":"{{repo}}","tool_name":"Bash",
                           "tool_input":{"command":"login {{secret}}"},"error":"{{secret}}"})");
    const std::string log = sandbox.read_file("~/.local/state/gatehouse/log.jsonl");
    std::string summary;
    for (const std::string_view line : kit::split(log, '\n')) {
        const Json entry = Json::parse(line);
        summary += kit::concat(entry["outcome"].get_text(), ' ', entry["rule"].get_text(), ' ',
                               entry["session"].get_text(), ';');
    }
    CHECK(summary == "redacted BILLING_API_KEY s;exposed BILLING_API_KEY s;");
    CHECK_THAT(log, !Contains(expand_secret_placeholders("{{secret}}")));
}

TEST_CASE("Every secret in a large output is redacted") {
    const OutputSandbox sandbox;
    std::string text;
    while (text.size() < 16 * kit::k_mebibyte) {
        text += R"(\u00e9 {{stripe_key}}\n)" + std::string(1000, '.');
    }
    const std::string reply = sandbox.send_event(make_claude_event('"' + text + '"'));
    const bool has_expected_text =
        reply.contains(replace_all(text, "{{stripe_key}}", get_token_marker()));
    CHECK(has_expected_text);
}

TEST_CASE("Output that cannot be parsed is withheld") {
    const OutputSandbox sandbox;
    const std::string response =
        std::string(300, '[') + R"("{{stripe_key}}")" + std::string(300, ']');
    CHECK_THAT(sandbox.send_event(make_claude_event(response)),
               Contains("updatedToolOutput") && Contains("systemMessage"));
    CHECK_THAT(sandbox.send_event(make_codex_event(response)),
               Contains(R"("decision":"block")") && Contains("withheld"));
    CHECK_THAT(sandbox.send_event(make_gemini_event(response)),
               Contains(R"("decision":"deny")") && Contains("withheld"));
}

TEST_CASE("Output is withheld after a fault of the secrets check") {
    const OutputSandbox sandbox;
    // The fault handler restarts the hook with these arguments.
    const std::string event = sandbox.expand_event(
        make_claude_event(R"({"stdout":"a {{stripe_key}}","interrupted":false})"));
    const HookReply reply = HookReply::parse_output(
        sandbox.run_gatehouse({"hook", "--failed-plugin", "secrets", "11"}, {.input = event})
            .output);
    CHECK(reply.json["hookSpecificOutput"]["updatedToolOutput"] ==
          Json::parse(R"({"stdout":"[redacted:unchecked-output]","interrupted":false})"));
    CHECK_THAT(reply.user_message, Contains("The plugin secrets failed"));
}

TEST_CASE("A registration that leaves out some tools' results is out of date") {
    const OutputSandbox sandbox;
    sandbox.run_gatehouse({"install", "--client", "claude-code"});
    CHECK(sandbox.send_session_start().user_message.empty());
    const std::string path = "~/.claude/settings.json";
    const Json settings = Json::parse(sandbox.read_file(path));
    const Json entry = settings["hooks"]["PostToolUse"].get_items().front().merge_members(
        Json::make_object({{"matcher", "Bash"}}));
    const Json hooks = settings["hooks"].merge_members(
        Json::make_object({{"PostToolUse", Json::parse('[' + entry.format_json() + ']')}}));
    sandbox.write_file(path, Json::make_object({{"hooks", hooks}}).format_json());
    CHECK_THAT(sandbox.send_session_start().user_message, Contains("incomplete: PostToolUse)"));
}

TEST_CASE("Clean output loads no plugin and starts no git") {
    const OutputSandbox sandbox;
    const std::string event = sandbox.expand_event(
        make_claude_event(R"({"stdout":"token = get_token(request);"})",
                          GENERATE(R"("tool_name":"Read","tool_input":{"file_path":"a"})",
                                   R"("tool_name":"Bash","tool_input":{"command":"cat a"})")));
    sandbox.run_gatehouse({"hook"}, {.input = event});
    const std::string trace =
        sandbox.run_gatehouse({"hook"}, {.environment = {"LD_DEBUG=files"}, .input = event})
            .error_output;
    CHECK_THAT(trace, Contains("libc.so") && !Contains("plugins/") && !Contains("program: git"));
}

} // namespace gatehouse::test
