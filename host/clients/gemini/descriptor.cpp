#include "clients/gemini/directory_trust.hpp"
#include "clients/registry.hpp"

namespace gatehouse::clients::gemini {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::OffCondition;
using enum sdk::SettingsFormat;

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "gemini",
    .title = "Gemini CLI",
    .program = "gemini",
    .aliases = "@google/gemini-cli",
    .directory = ".gemini",
    .directory_variable = "GEMINI_CLI_HOME",
    .variable_subdirectory = ".gemini",
    .files = {{managed,
               GATEHOUSE_MANAGED_DIRECTORY("gemini-cli", "GeminiCli") "/system-defaults.json", json,
               settings, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"},
              {user, "settings.json", json, registration},
              {user, "trustedFolders.json", trust_list, settings,
               "GEMINI_CLI_TRUSTED_FOLDERS_PATH"},
              {user, ".env", dotenv},
              {user, "../.env", dotenv},
              {project, ".gemini/settings.json", json, registration},
              {project, ".gemini/.env", dotenv},
              {project, ".env", dotenv},
              {managed, GATEHOUSE_MANAGED_DIRECTORY("gemini-cli", "GeminiCli") "/settings.json",
               json, registration, "GEMINI_CLI_SYSTEM_SETTINGS_PATH"}},
    .find_skip_reason = find_skip_reason,
    .off_switches = {{{"hooksConfig.enabled"}, is_false},
                     {{"hooksConfig.disabled"}, lists_gatehouse}},
    .off_variables = {{"GEMINI_CLI_TRUST_WORKSPACE", equals, "false"},
                      {"GEMINI_RESTRICTED_MODE", equals, "true"}},
    .management_commands = "extension extensions hooks mcp skill skills",
    .hook_file_format = {.timeout_units_per_second = 1000,
                         .default_timeout_seconds = 60,
                         .comment_policy = CommentPolicy::allowed},
    .hooks = {{"BeforeTool", "", {"run_shell_command", "replace", "write_file"}, true},
              {"AfterTool", "", {"run_shell_command", "write_file", "mcp_server_tool"}},
              {"BeforeAgent", "", {""}},
              {"AfterAgent", "", {""}},
              {"SessionEnd", "", {""}},
              {"SessionStart", "", {"startup"}}},
    .samples = {.common_members = R"("session_id": "doctor", "transcript_path": "/doctor.jsonl",
                             "timestamp": "now")",
                .edit = R"("hook_event_name": "BeforeTool", "tool_name": "write_file",
                           "tool_input": {"file_path": "sample.py", "content": "BANNED"})",
                .shell = R"("hook_event_name": "BeforeTool", "tool_name": "run_shell_command",
                            "tool_input": {"command": "git reset --hard"})",
                .decision_key = "decision"},
    .next_step = "Restart gemini. It runs no hooks in a directory that you have not trusted.",
    .managed_bypass = {"with hooksConfig.disabled or GEMINI_CLI_SYSTEM_SETTINGS_PATH"},
};

} // namespace gatehouse::clients::gemini
