#pragma once

#include "helpers.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {

inline void send_prompt(const Sandbox& sandbox, std::string_view text) {
    sandbox.send_payload(Json::make_object({{"hook_event_name", "UserPromptSubmit"},
                                            {"session_id", "session-1"},
                                            {"cwd", sandbox.get_repo_path()},
                                            {"prompt", text}})
                             .format_json());
}

/// Runs `script` between the pre and post events of `command`, so that the hook cannot predict its
/// effects. Returns the reply to the post event.
inline HookReply run_opaque_call(const Sandbox& sandbox, std::string_view script,
                                 std::string_view command = "../job") {
    static unsigned call_count = 0;
    RunOptions options{.event_fields = Json::make_object(
                           {{"tool_use_id", kit::concat("toolu_opaque_", ++call_count)}})};
    REQUIRE(sandbox.send_bash_event(command, options).decision != "deny");
    sandbox.run_script(script);
    options.is_post_tool_use = true;
    return sandbox.send_bash_event(command, options);
}

/// Returns the standard output of `gatehouse ARGUMENTS`, which must succeed.
inline std::string run_successfully(const Sandbox& sandbox, std::vector<std::string> arguments) {
    const kit::ProcessResult result = sandbox.run_gatehouse(std::move(arguments));
    INFO(result.output << result.error_output);
    REQUIRE(result.status == 0);
    return result.output;
}

} // namespace gatehouse::test
