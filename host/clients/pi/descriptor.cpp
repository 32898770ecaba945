#include "clients/bridge/protocol.hpp"
#include "clients/registry.hpp"

namespace gatehouse::clients::pi {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::OffCondition;
using enum sdk::SettingsFormat;

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "pi",
    .title = "pi",
    .program = "pi",
    .aliases = "@earendil-works/pi-coding-agent @mariozechner/pi-coding-agent",
    .directory = ".pi/agent",
    .directory_variable = "PI_CODING_AGENT_DIR",
    .files = {{user, "extensions/gatehouse.js", script, registration},
              {user, "settings.json"},
              {project, ".pi/extensions/gatehouse.js", script, registration},
              {project, ".pi/settings.json"}},
    .off_switches = {{.keys = {"extensions"},
                      .condition = removes_gatehouse,
                      .is_limited_to_project_hooks = true}},
    .off_options = {{"-ne", is_present}, {"--no-extensions", is_present}, {"--agent-dir"}},
    .management_commands = "auth config install list mcp remove uninstall update",
    .hook_file_format = bridge::k_hook_file_format,
    .hooks = {{"PreToolUse", "", {"bash"}, true}},
    .samples = bridge::make_sample_events(R"("pi_extension": 1, "session_id": "doctor")"),
    .next_step = "Restart pi, or run /reload in it.",
    .next_step_in_project = "It skips a project's extensions unless you have trusted the project.",
};

} // namespace gatehouse::clients::pi
