#include "clients/registry.hpp"

namespace gatehouse::clients::cursor {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::SettingsFormat;

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "cursor",
    .title = "Cursor",
    .program = "cursor-agent",
    .directory = ".cursor",
    .files = {{user, "hooks.json", json, registration},
              {project, ".cursor/hooks.json", json, registration},
              {managed, GATEHOUSE_MANAGED_DIRECTORY("cursor", "Cursor") "/hooks.json", json,
               registration}},
    .management_commands = "login logout mcp status update",
    .hook_file_format = {.has_matcher_groups = false, .is_command_marked = true},
    // `failClosed` is not set: it also blocks on an empty reply, and the only documented
    // alternative to that is an allow.
    .hooks = {{"preToolUse", "", {"Shell", "Write", "Delete", "Read"}},
              {"postToolUse", "", {"Shell", "Write", "MCP:tool"}},
              {"postToolUseFailure", "", {"Shell", "Write", "MCP:tool"}},
              {"beforeSubmitPrompt", "", {""}},
              {"stop", "", {""}},
              {"sessionEnd", "", {""}},
              {"sessionStart", "", {""}}},
    .samples = {.common_members = R"("conversation_id": "doctor", "cursor_version": "1")",
                .start = R"("hook_event_name": "sessionStart")",
                .edit = R"("hook_event_name": "preToolUse", "tool_name": "Write",
                           "tool_input": {"file_path": "sample.py", "content": "BANNED"})",
                .shell = R"("hook_event_name": "preToolUse", "tool_name": "Shell",
                            "tool_input": {"command": "git reset --hard"})",
                .context_key = "additional_context",
                .decision_key = "permission"},
    .next_step = "Restart Cursor.",
    .next_step_in_project = "It skips a project's hooks unless you have trusted the workspace.",
};

} // namespace gatehouse::clients::cursor
