// OpenCode 1 cannot prompt for a plugin, and OpenCode 2 approves a plugin's prompt silently with
// --auto. This adapter therefore never returns `ask`.
#include "clients/bridge/protocol.hpp"
#include "clients/dialect.hpp"
#include "clients/registry.hpp"
#include "clients/tool_input.hpp"
#include "event/patch.hpp"
#include "event/writes.hpp"

#include <array>

namespace gatehouse::clients::opencode {
namespace {

constexpr std::array k_tool_names{
    ToolNameMapping{"bash", "Bash"},           ToolNameMapping{"shell", "Bash"},
    ToolNameMapping{"write", "Write"},         ToolNameMapping{"edit", "Edit"},
    ToolNameMapping{"apply_patch", "Edit"},    ToolNameMapping{"patch", "Edit"},
    ToolNameMapping{"read", "Read"},           ToolNameMapping{"glob", "Glob"},
    ToolNameMapping{"grep", "Grep"},           ToolNameMapping{"webfetch", "WebFetch"},
    ToolNameMapping{"websearch", "WebSearch"}, ToolNameMapping{"todowrite", "TodoWrite"},
    ToolNameMapping{"task", "Agent"},          ToolNameMapping{"subagent", "Agent"},
    ToolNameMapping{"skill", "Skill"},         ToolNameMapping{"question", "AskUserQuestion"},
};

std::vector<sdk::Write> parse_tool_writes(const Event& event, kit::Arena& arena) {
    const sdk::Value input = event.tool_input;
    if (const sdk::Value patch = input["patchText"]; patch.is_string()) {
        return parse_patch(patch.text(), arena);
    }
    const std::string_view path =
        expand_home_directory(find_first_string(input, {"filePath", "path"}), arena);
    if (event.tool == "Write") {
        return {make_replace_write(path, input["content"].text())};
    }
    return {make_edit_or_create_write(path, {.before = input["oldString"].text(),
                                             .after = input["newString"].text(),
                                             .everywhere = input["replaceAll"].boolean() == true})};
}

bool is_sender(const HookPayload& payload) {
    return payload.has_key("opencode_plugin");
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    Event event = bridge::parse_message("opencode", payload);
    identify_tool(event, k_tool_names);
    if (kit::is_one_of(event.tool, {"Edit", "Write"})) {
        event.writes = parse_tool_writes(event, arena);
    }
    set_command_directory(event, expand_home_directory(event.tool_input["workdir"].text(), arena),
                          arena);
    event.is_still_running =
        event.phase == HookPhase::after_tool && event.tool_input["background"].boolean() == true;
    return event;
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = bridge::format_reply,
                                  .supports_ask = [](const Event&) { return false; }};

} // namespace gatehouse::clients::opencode
