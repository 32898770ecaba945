#include "clients/installation.hpp"
#include "clients/registry.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::clients::copilot {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::OffCondition;
using enum sdk::SettingsFormat;

namespace {

/// Returns the key under which Copilot lists `hook` in `disabledHooks`.
std::string compute_disable_key(const InstalledHook& hook, Sha256Function compute_sha256) {
    return compute_sha256(kit::concat(
        hook.event, '\0', gatehouse::json::JsonWriter().write_value(hook.handler).take_json()));
}

} // namespace

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "copilot",
    .title = "Copilot CLI",
    .program = "copilot",
    .aliases = "@github/copilot",
    .directory = ".copilot",
    .directory_variable = "COPILOT_HOME",
    .files = {{user, "hooks/gatehouse.json", json, registration},
              {user, "hooks/*.json"},
              {user, "config.json"},
              {user, "settings.json"},
              {project, ".github/hooks/gatehouse.json", json, registration},
              {project, ".github/hooks/*.json"},
              {project, ".claude/settings.json", json, switches_only},
              {project, ".claude/settings.local.json", json, switches_only},
              {project, ".github/copilot/settings.json"},
              {project, ".github/copilot/settings.local.json"},
              {managed, "/etc/github-copilot/policy.d/gatehouse.json", json, registration},
              {managed, "/etc/github-copilot/policy.d/*.json"},
              {managed, GATEHOUSE_MANAGED_DIRECTORY("github-copilot",
                                                    "GitHubCopilot") "/managed-settings.json"}},
    .off_switches = {{.keys = {"disableAllHooks"}, .exempts_managed_hooks = true},
                     {.keys = {"allowManagedHooksOnly"}, .exempts_managed_hooks = true},
                     {{"disabledHooks"}, lists_hashes, true, compute_disable_key}},
    .off_options = {{"--config-dir"}},
    .management_commands = "completion help login mcp plugin update version",
    .hook_file_format = {.has_matcher_groups = false,
                         .command_key = "bash",
                         .timeout_key = "timeoutSec",
                         .default_timeout_seconds = 30,
                         .comment_policy = CommentPolicy::allowed},
    .hooks = {{"preToolUse", "", {"bash", "edit", "create", "apply_patch"}, true},
              {"postToolUse", "", {"bash", "create", "server-tool"}},
              {"postToolUseFailure", "", {"bash", "create", "server-tool"}},
              {"userPromptSubmitted", "", {""}},
              {"agentStop", "", {""}},
              {"sessionEnd", "", {""}},
              {"sessionStart", "", {""}},
              {"subagentStart", "", {""}}},
    .samples = {.common_members = R"("sessionId": "doctor", "timestamp": 1)",
                .start = R"("source": "new")",
                .edit = R"("toolName": "create",
                           "toolArgs": {"path": "sample.py", "file_text": "BANNED"})",
                .shell = R"("toolName": "bash", "toolArgs": {"command": "git reset --hard"})",
                .context_key = "additionalContext",
                .decision_key = "permissionDecision"},
    .next_step = "Restart copilot.",
    .next_step_in_project = "It skips a project's hooks unless you have trusted the directory.",
};

} // namespace gatehouse::clients::copilot
