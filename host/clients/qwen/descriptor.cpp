#include "clients/installation.hpp"
#include "clients/registry.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::clients::qwen {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::OffCondition;
using enum sdk::SettingsFormat;

namespace {

/// Returns the key under which Qwen Code lists `hook` in `hooks.disabled`.
std::string compute_disable_key(const InstalledHook& hook, Sha256Function compute_sha256) {
    constexpr std::size_t k_digit_count = 16;
    gatehouse::json::JsonWriter identity;
    identity.open_map().write_key("type").write_string("command");
    identity.write_key("command").write_value(hook.handler["command"]);
    if (hook.handler["args"].is_list()) {
        identity.write_key("args").write_value(hook.handler["args"]);
    }
    return kit::concat(
        "v1:", hook.event, ':', hook.matcher.empty() ? "*" : hook.matcher, ':',
        compute_sha256(identity.close_container().take_json()).substr(0, k_digit_count));
}

} // namespace

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "qwen",
    .title = "Qwen Code",
    .program = "qwen",
    .aliases = "@qwen-code/qwen-code",
    .directory = ".qwen",
    .directory_variable = "QWEN_HOME",
    .files = {{managed,
               GATEHOUSE_MANAGED_DIRECTORY("qwen-code", "QwenCode") "/system-defaults.json", json,
               settings, "QWEN_CODE_SYSTEM_DEFAULTS_PATH"},
              {user, "settings.json", json, registration},
              {user, ".env", dotenv},
              {user, "../.env", dotenv},
              {project, ".qwen/settings.json", json, registration},
              {project, ".qwen/.env", dotenv},
              {project, ".env", dotenv},
              {managed, GATEHOUSE_MANAGED_DIRECTORY("qwen-code", "QwenCode") "/settings.json", json,
               registration, "QWEN_CODE_SYSTEM_SETTINGS_PATH"}},
    .off_switches = {{{"disableAllHooks"}},
                     {.keys = {"hooks.disabled"},
                      .condition = lists_hashes,
                      .compute_hook_key = compute_disable_key,
                      .is_limited_to_project_hooks = true}},
    .off_variables = {{"QWEN_CODE_SIMPLE", is_true}, {"QWEN_CODE_SAFE_MODE", is_true}},
    .off_options = {{"--bare", is_present}, {"--safe-mode", is_present}},
    .management_commands = "auth doctor extensions hooks mcp sessions update",
    .off_commands = {"hooks disable", "hooks remove"},
    .hook_file_format = {.default_timeout_seconds = 60, .comment_policy = CommentPolicy::allowed},
    // If the hook fails, shell calls are blocked but other tools are not, so that the hook can be
    // repaired. Each call matches one of the two PreToolUse entries.
    .hooks = {{"PreToolUse", "^(run_shell_command|monitor)$", {"run_shell_command"}, false, true},
              {"PreToolUse", "^(?!(run_shell_command|monitor)$).*", {"edit", "write_file"}},
              {"PostToolUse", "", {"run_shell_command", "read_file", "mcp__server__tool"}},
              {"PostToolUseFailure", "", {"run_shell_command", "mcp__server__tool"}},
              {"UserPromptSubmit", "", {""}},
              {"Stop", "", {""}},
              {"SessionEnd", "", {""}},
              {"SessionStart", "", {"startup"}},
              {"SubagentStart", "", {""}}},
    .samples = {.common_members =
                    R"("session_id": "doctor", "timestamp": "now", "permission_mode": "default")",
                .edit = R"("hook_event_name": "PreToolUse", "tool_name": "write_file",
                           "tool_input": {"file_path": "sample.py", "content": "BANNED"})",
                .shell = R"("hook_event_name": "PreToolUse", "tool_name": "run_shell_command",
                            "tool_input": {"command": "git reset --hard"})"},
    .next_step = "Restart qwen.",
    .next_step_in_project = "Approve the project's hooks when it asks. Until then it skips them.",
    .managed_bypass = {"with hooks.disabled, --safe-mode or QWEN_CODE_SYSTEM_SETTINGS_PATH"},
};

} // namespace gatehouse::clients::qwen
