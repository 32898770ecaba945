#include "clients/codex/approvals.hpp"
#include "clients/registry.hpp"

namespace gatehouse::clients::codex {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::OffCondition;
using enum sdk::SettingsFormat;

// Codex's regex engine does not support lookahead.
constexpr std::string_view k_non_bash_matcher = "^([^B]|B[^a]|Ba[^s]|Bas[^h]|Bash.)";

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "codex",
    .title = "Codex",
    .program = "codex",
    .aliases = "@openai/codex",
    .directory = ".codex",
    .directory_variable = "CODEX_HOME",
    .files = {{managed, "/etc/codex/hooks.json", json, registration},
              {managed, "/etc/codex/config.toml", toml},
              {user, "hooks.json", json, registration},
              {user, "config.toml", toml},
              {user, "*.config.toml", toml, profile},
              {user, ".env", dotenv},
              {project, ".codex/hooks.json", json, registration},
              {project, ".codex/config.toml", toml},
              {managed, "/etc/codex/managed_config.toml", toml},
              {managed, "/etc/codex/requirements.toml", toml}},
    .dotenv_overrides = true,
    .find_skip_reason = find_skip_reason,
    .off_switches = {{{"features.codex_hooks", "features.hooks"}, is_false},
                     {{"profiles.*.features.codex_hooks", "profiles.*.features.hooks"}, is_false},
                     {.keys = {"allow_managed_hooks_only"}, .exempts_managed_hooks = true}},
    // config.toml stores the hook approvals, without which hooks are skipped.
    .off_options = {{"--ignore-user-config", is_present},
                    {"--disable", equals, "hooks"},
                    {"--disable", equals, "codex_hooks"},
                    {"-c", has_toml_switch},
                    {"--config", has_toml_switch},
                    {"-p", selects_profile},
                    {"--profile", selects_profile}},
    .management_commands = "completion features help login logout mcp plugin update",
    .off_commands = {"features disable hooks", "features disable codex_hooks"},
    .hook_file_format = {.is_strict = true},
    .hooks = {{"PreToolUse", "Bash", {"Bash"}, true, true},
              {"PreToolUse", k_non_bash_matcher, {"apply_patch"}, true},
              {"PostToolUse", "", {"Bash", "apply_patch", "mcp__server__tool"}, false, true},
              {"UserPromptSubmit", "", {""}},
              {"Stop", "", {""}},
              {"Interrupt", "", {""}},
              {"SessionEnd", "", {""}},
              {"SessionStart", "", {"startup"}},
              {"SubagentStart", "", {""}}},
    .samples = {.common_members = R"("session_id": "doctor", "turn_id": "1")",
                .edit = R"("hook_event_name": "PreToolUse", "tool_name": "apply_patch",
                           "tool_input": {"command":
                           "*** Begin Patch\n*** Add File: sample.py\n+BANNED\n*** End Patch"})"},
    .next_step = "Start codex and approve the hooks when it asks. Until then it skips them "
                 "without a word.",
    .next_step_in_project = "Codex must trust this directory too.",
    .managed_bypass = {.description = "with features.hooks = false",
                       .pin_file = "/etc/codex/requirements.toml",
                       .pin_key = "features.hooks"},
};

} // namespace gatehouse::clients::codex
