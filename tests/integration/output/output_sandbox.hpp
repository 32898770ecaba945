// Sends post-tool events whose JSON source the tests control byte for byte.
#pragma once

#include "support/generated_secrets.hpp"
#include "support/sandbox.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {

inline constexpr std::string_view k_shell_call =
    R"("tool_name":"Bash","tool_input":{"command":"./show"})";

inline std::string replace_all(std::string_view text, std::string_view pattern,
                               std::string_view replacement) {
    std::string result;
    for (std::size_t offset = 0; (offset = text.find(pattern)) != std::string_view::npos;) {
        result.append(text.substr(0, offset)).append(replacement);
        text.remove_prefix(offset + pattern.size());
    }
    return result.append(text);
}

inline std::string make_claude_event(std::string_view response,
                                     std::string_view call = k_shell_call) {
    return kit::concat(R"({"hook_event_name":"PostToolUse","session_id":"s","cwd":"{{repo}}",)",
                       call, R"(,"tool_response":)", response, '}');
}

inline std::string make_codex_event(std::string_view response) {
    return make_claude_event(response, kit::concat(R"("turn_id":"1",)", k_shell_call));
}

inline std::string make_gemini_event(std::string_view response) {
    return kit::concat(
        R"({"hook_event_name":"AfterTool","timestamp":"t","transcript_path":"/t","cwd":"{{repo}}",)",
        R"("tool_name":"read_file","tool_input":{"file_path":"a"},"tool_response":)", response,
        '}');
}

inline std::string make_copilot_event(std::string_view text) {
    return kit::concat(
        R"({"sessionId":"s","cwd":"{{repo}}","toolName":"bash","toolArgs":{"command":"./show"},)",
        R"("toolResult":{"resultType":"success","textResultForLlm":")", text, "\"}}");
}

/// Returns the marker that replaces `{{stripe_key}}`.
inline std::string get_token_marker() {
    return "[redacted:stripe]";
}

class OutputSandbox : public Sandbox {
public:
    std::string expand_event(std::string_view event) const {
        return expand_secret_placeholders(expand_placeholders(event));
    }

    /// Returns the hook's standard output.
    std::string send_event(std::string_view event) const {
        return run_gatehouse({"hook"}, {.input = expand_event(event)}).output;
    }

    /// Returns Claude Code's replacement for `response`, or an empty string if there is none.
    std::string redact_response(std::string_view response) const {
        return HookReply::parse_output(send_event(make_claude_event(response)))
            .json["hookSpecificOutput"]["updatedToolOutput"]
            .get_text();
    }
};

} // namespace gatehouse::test
