#include "clients/bridge/protocol.hpp"
#include "clients/dialect.hpp"
#include "clients/registry.hpp"
#include "clients/tool_input.hpp"
#include "event/writes.hpp"

#include <array>

namespace gatehouse::clients::pi {
namespace {

constexpr std::array k_tool_names{
    ToolNameMapping{"bash", "Bash"}, ToolNameMapping{"write", "Write"},
    ToolNameMapping{"edit", "Edit"}, ToolNameMapping{"read", "Read"},
    ToolNameMapping{"grep", "Grep"}, ToolNameMapping{"find", "Glob"},
    ToolNameMapping{"ls", "Glob"},
};

/// Returns the `path` of `input`, which may be a file URL or start with `~/`.
std::string_view parse_tool_path(sdk::Value input, kit::Arena& arena) {
    constexpr std::string_view k_scheme = "file://";
    const std::string_view path = input["path"].text();
    const std::size_t root_index = path.find('/', k_scheme.size());
    return path.starts_with(k_scheme) && root_index != std::string_view::npos
               ? arena.copy_string(decode_percent_escapes(path.substr(root_index)))
               : expand_home_directory(path, arena);
}

sdk::Edit parse_edit(sdk::Value edit) {
    return {.before = edit["oldText"].text(), .after = edit["newText"].text()};
}

bool is_sender(const HookPayload& payload) {
    return payload.has_key("pi_extension");
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    Event event = bridge::parse_message("pi", payload);
    identify_tool(event, k_tool_names);
    const sdk::Value input = event.tool_input;
    if (event.tool == "Write") {
        event.writes = {make_replace_write(parse_tool_path(input, arena), input["content"].text())};
    } else if (event.tool == "Edit") {
        event.writes = {make_edit_write(parse_tool_path(input, arena),
                                        sdk::abi::each(input["edits"].items(), parse_edit))};
    }
    return event;
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = bridge::format_reply,
                                  .supports_ask = [](const Event& event) { return event.can_ask; }};

} // namespace gatehouse::clients::pi
