#include "clients/bridge/protocol.hpp"
#include "clients/registry.hpp"

namespace gatehouse::clients::opencode {

using enum SettingsScope;
using enum SettingsFile::Role;
using enum sdk::OffCondition;
using enum sdk::SettingsFormat;

constexpr Client k_client{
    .adapter = &k_adapter,
    .name = "opencode",
    .title = "OpenCode",
    .program = "opencode",
    .aliases = "opencode2 opencode-ai @opencode/cli",
    .directory = ".config/opencode",
    .directory_variable = "OPENCODE_CONFIG_DIR",
    .files = {{user, "plugins/gatehouse.js", script, registration},
              {user, "opencode.json"},
              {user, "opencode.jsonc"},
              {project, ".opencode/plugins/gatehouse.js", script, registration},
              {project, "opencode.json"},
              {project, "opencode.jsonc"},
              {project, ".opencode/opencode.json"},
              {project, ".opencode/opencode.jsonc"},
              {managed, GATEHOUSE_MANAGED_DIRECTORY("opencode", "opencode") "/opencode.json"},
              {managed, GATEHOUSE_MANAGED_DIRECTORY("opencode", "opencode") "/opencode.jsonc"}},
    .off_switches = {{{"plugins"}, removes_gatehouse}},
    .off_variables = {{"OPENCODE_PURE", is_true},
                      {"OPENCODE_CONFIG", has_json_switch},
                      {"OPENCODE_CONFIG_CONTENT", has_json_switch}},
    .off_options = {{"--pure", is_present}},
    .management_commands = "auth completion debug export import mcp models stats uninstall upgrade",
    .hook_file_format = bridge::k_hook_file_format,
    .hooks = {{"PreToolUse", "", {"bash"}, true}},
    .samples = bridge::make_sample_events(R"("opencode_plugin": 1, "session_id": "doctor")"),
    .next_step = "Restart opencode, and with version 2 its background server.",
};

} // namespace gatehouse::clients::opencode
