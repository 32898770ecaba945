// Gemini CLI has a permission prompt, but a headless run blocks on it indefinitely and no event
// indicates headless mode. This adapter therefore never returns `ask`.
#include "clients/dialect.hpp"
#include "clients/gemini/tool_paths.hpp"
#include "clients/registry.hpp"
#include "clients/tool_output.hpp"
#include "event/writes.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::clients::gemini {
namespace {

constexpr std::array k_tool_names{
    ToolNameMapping{"run_shell_command", "Bash"},
    ToolNameMapping{"replace", "Edit"},
    ToolNameMapping{"write_file", "Write"},
    ToolNameMapping{"read_file", "Read"},
    ToolNameMapping{"read_many_files", "Read"},
    ToolNameMapping{"glob", "Glob"},
    ToolNameMapping{"list_directory", "Glob"},
    ToolNameMapping{"grep_search", "Grep"},
    ToolNameMapping{"web_fetch", "WebFetch"},
    ToolNameMapping{"google_web_search", "WebSearch"},
    ToolNameMapping{"write_todos", "TodoWrite"},
    ToolNameMapping{"update_topic", "TodoWrite"},
    ToolNameMapping{"invoke_agent", "Agent"},
    ToolNameMapping{"activate_skill", "Skill"},
    ToolNameMapping{"ask_user", "AskUserQuestion"},
};

std::vector<sdk::Write> read_writes(const Event& event, kit::Arena& arena) {
    const sdk::Value input = event.tool_input;
    const std::string workspace = state::make_absolute_path(event.directory);
    const std::string_view file_path = expand_home_directory(input["file_path"].text(), arena);
    const sdk::Edit edit{.before = input["old_string"].text(),
                         .after = input["new_string"].text(),
                         .everywhere = input["allow_multiple"].boolean() == true};
    if (event.tool == "Write" || edit.before.empty()) {
        return {make_replace_write(arena.copy_string(resolve_tool_path(workspace, file_path)),
                                   event.tool == "Write" ? input["content"].text() : edit.after)};
    }
    return sdk::abi::each(find_replace_targets(workspace, file_path), [&](const std::string& path) {
        return make_edit_write(arena.copy_string(path), {edit});
    });
}

ToolOutput parse_tool_output(sdk::Value response, kit::Arena& arena) {
    // The model gets a failed tool's message, which may differ from its content.
    const sdk::Value content = response["llmContent"];
    const sdk::Value message = response["error"]["message"];
    if (content.text().contains(message.text())) {
        return {.value = content, .control = OutputControl::replace};
    }
    const auto items = arena.copy_range(std::array{content.raw(), message.raw()});
    return {.value = sdk::Value(arena.make_object(
                gh_value{.type = GH_LIST, .items = items.data(), .count = items.size()})),
            .control = OutputControl::replace};
}

/// Returns the text of the files that `@name` appended to `prompt`.
ToolOutput parse_attached_files(std::string_view prompt, kit::Arena& arena) {
    const std::size_t start = prompt.find("\n--- Content from referenced files ---");
    if (start == std::string_view::npos) {
        return {};
    }
    return {.value = make_string_value(prompt.substr(start), arena),
            .control = OutputControl::block};
}

bool is_sender(const HookPayload& payload) {
    return payload.has_key("timestamp") && payload.has_key("transcript_path");
}

Event parse_event(sdk::Value payload, kit::Arena& arena) {
    Event event = parse_common_fields("gemini", payload);
    if (const sdk::Value mcp = payload["mcp_context"]; mcp.is_map()) {
        event.tool = arena.copy_string(
            kit::concat("mcp__", mcp["server_name"].text(), "__", mcp["tool_name"].text()));
    }
    identify_tool(event, k_tool_names);
    if (event.phase == HookPhase::before_tool) {
        event.can_notify_agent = false;
    } else if (event.phase == HookPhase::after_tool) {
        // The user can also move a foreground command to the background.
        event.is_still_running = event.tool_input["is_background"].boolean() == true ||
                                 payload["tool_response"]["returnDisplay"].text().starts_with(
                                     "Command moved to background");
        event.output = parse_tool_output(payload["tool_response"], arena);
    } else if (event.phase == HookPhase::user_prompt) {
        event.output = parse_attached_files(event.prompt, arena);
    }
    if (kit::is_one_of(event.tool, {"Edit", "Write"})) {
        event.writes = read_writes(event, arena);
    } else if (const sdk::Value directory = event.tool_input["dir_path"];
               event.command && directory.is_string()) {
        event.directory =
            arena.copy_string(kit::make_absolute_path(event.directory, directory.text()));
    }
    return event;
}

std::string format_reply(const Event& event, const Reply& reply) {
    json::JsonWriter out;
    out.open_map().write_nonempty_member("systemMessage", reply.user_message);
    if (write_turn_end_note(out, event, reply)) {
        return finish_reply(out);
    }
    // Gemini discards the additional context of a denial, but forwards the reason.
    const std::string_view separator = reply.context.empty() ? "" : "\n\n";
    if (reply.output) {
        write_output_text(out.write_key("decision").write_string("deny").write_key("reason"),
                          *reply.output, k_replaced_output_heading,
                          kit::concat(separator, reply.context));
    } else if (is_blocking_reply(reply)) {
        out.write_key("decision").write_string("deny");
        out.write_key("reason").write_string(
            kit::concat(get_denial_reason(reply), separator, reply.context));
    } else if (!reply.rewrites.empty() || !reply.context.empty()) {
        out.write_key("hookSpecificOutput")
            .open_map()
            .write_key("hookEventName")
            .write_string(event.name);
        if (!reply.rewrites.empty()) {
            write_tool_input(out.write_key("tool_input"), event, reply);
        }
        out.write_nonempty_member("additionalContext", reply.context).close_container();
    }
    return finish_reply(out);
}

} // namespace

constinit const Adapter k_adapter{.is_sender = is_sender,
                                  .parse_event = parse_event,
                                  .format_reply = format_reply,
                                  .supports_ask = [](const Event&) { return false; }};

} // namespace gatehouse::clients::gemini
