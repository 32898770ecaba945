#include "clients/claude_code/plugin.hpp"
#include "clients/registry.hpp"

namespace gatehouse::clients::claude_code {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::OffCondition;
using enum sdk::SettingsFormat;

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "claude-code",
    .title = "Claude Code",
    .program = "claude",
    .aliases = "@anthropic-ai/claude-code",
    .directory = ".claude",
    .directory_variable = "CLAUDE_CONFIG_DIR",
    .files = {{user, "settings.json", strict_json, registration},
              {project, ".claude/settings.json", strict_json},
              {project, ".claude/settings.local.json", strict_json, registration},
              {managed,
               GATEHOUSE_MANAGED_DIRECTORY("claude-code", "ClaudeCode") "/managed-settings.json",
               strict_json},
              {managed,
               GATEHOUSE_MANAGED_DIRECTORY("claude-code",
                                           "ClaudeCode") "/managed-settings.d/gatehouse.json",
               json, registration},
              {managed, GATEHOUSE_MANAGED_DIRECTORY("claude-code",
                                                    "ClaudeCode") "/managed-settings.d/*.json"}},
    .find_hook_package = find_hook_package,
    .off_switches = {{.keys = {"disableAllHooks"}, .exempts_managed_hooks = true},
                     {.keys = {"allowManagedHooksOnly"}, .exempts_managed_hooks = true}},
    .off_variables = {{"CLAUDE_CODE_SIMPLE", is_true}, {"CLAUDE_CODE_SAFE_MODE", is_true}},
    .off_options = {{"--bare", is_present},
                    {"--safe-mode", is_present},
                    {"--restricted", is_present},
                    {"--setting-sources", omits, "user"},
                    {"--settings", has_json_switch}},
    .management_commands = "auth doctor install mcp plugin plugins setup-token update upgrade",
    .hook_file_format = {.supports_args = true, .allows_byte_order_mark = true},
    // If the hook fails, shell calls are blocked but other tools are not, so that the hook can be
    // repaired. Each call matches one of the two PreToolUse entries.
    .hooks = {{"PreToolUse", "Bash|Monitor", {"Bash"}, true, true},
              {"PreToolUse", "^(?!(Bash|Monitor)$).*", {"Edit", "Write", "WebFetch"}, true},
              {"PreSkillShellCommand", "", {"Bash"}, true, true},
              {"PermissionRequest", "", {"Bash"}, true},
              {"PostToolUse", "", {"Bash", "Edit", "mcp__server__tool"}},
              {"PostToolUseFailure", "", {"Bash", "Edit", "mcp__server__tool"}},
              {"UserPromptSubmit", "", {""}},
              {"Stop", "", {""}},
              {"Interrupt", "", {""}},
              {"SessionEnd", "", {""}},
              {"SessionStart", "", {"startup"}},
              {"SubagentStart", "", {""}},
              {"ConfigChange",
               "user_settings|project_settings|local_settings",
               {"local_settings"}}},
    .samples = {.common_members = R"("session_id": "doctor", "transcript_path": "/doctor.jsonl")",
                .edit = R"("hook_event_name": "PreToolUse", "tool_name": "Write",
                           "tool_input": {"file_path": "sample.py", "content": "BANNED"})"},
    .next_step = "Start a new session, so that it gets the guidance.",
};

} // namespace gatehouse::clients::claude_code
