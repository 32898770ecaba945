// The messages between the hook and bridge.js, which runs inside a client that has no command
// hooks.
//
// An event has Claude Code's keys and event names, with the client's own tool names and inputs. It
// adds `tool_output`, `can_ask`, `can_notify_agent`, and a member whose key names the client. A
// reply has `decision`, `reason`, `context`, `user_message`, `tool_input` and `tool_output`.
#pragma once

#include "clients/descriptor.hpp"
#include "event/event.hpp"

namespace gatehouse::clients::bridge {

/// A script has one handler, which it runs for every event.
inline constexpr HookFileFormat k_hook_file_format{
    .has_matcher_groups = false, .supports_args = true, .comment_policy = CommentPolicy::allowed};

/// Returns the samples for a client whose events have `common_members`.
constexpr SampleEvents make_sample_events(std::string_view common_members) {
    return {.common_members = common_members,
            .edit = R"("hook_event_name": "PreToolUse", "tool_name": "write",
                       "tool_input": {"path": "sample.py", "content": "BANNED"})",
            .shell = R"("hook_event_name": "PreToolUse", "tool_name": "bash",
                        "tool_input": {"command": "git reset --hard"})",
            .context_key = "context",
            .decision_key = "decision"};
}

/// Returns an event whose tool is not yet identified.
Event parse_message(std::string_view client, sdk::Value payload);

std::string format_reply(const Event& event, const Reply& reply);

} // namespace gatehouse::clients::bridge
