#include "clients/dialect.hpp"

#include "clients/read_tools.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::clients {
namespace {

struct EventName {
    std::string_view name;
    HookPhase phase;
};

constexpr std::array k_event_names{
    EventName{"PreToolUse", HookPhase::before_tool},
    EventName{"PreSkillShellCommand", HookPhase::before_tool},
    EventName{"BeforeTool", HookPhase::before_tool},
    EventName{"PostToolUse", HookPhase::after_tool},
    EventName{"PostToolUseFailure", HookPhase::tool_failed},
    EventName{"AfterTool", HookPhase::after_tool},
    EventName{"SessionStart", HookPhase::start},
    EventName{"SubagentStart", HookPhase::start},
    EventName{"PermissionRequest", HookPhase::prompt_open},
    EventName{"ConfigChange", HookPhase::settings_changed},
    EventName{"UserPromptSubmit", HookPhase::user_prompt},
    EventName{"BeforeAgent", HookPhase::user_prompt},
    EventName{"Stop", HookPhase::turn_end},
    EventName{"AfterAgent", HookPhase::turn_end},
    EventName{"Interrupt", HookPhase::interrupt},
    EventName{"SessionEnd", HookPhase::interrupt},
};

/// Gemini CLI puts the context from a session's start before the user's first prompt.
std::string_view strip_hook_context(std::string_view prompt) {
    constexpr std::string_view k_end_tag = "</hook_context>";
    const std::size_t end =
        prompt.starts_with("<hook_context>") ? prompt.find(k_end_tag) : std::string_view::npos;
    return end == std::string_view::npos ? prompt
                                         : kit::trim(prompt.substr(end + k_end_tag.size()));
}

} // namespace

Event parse_common_fields(std::string_view client, sdk::Value payload) {
    const std::string_view name = payload["hook_event_name"].text();
    const auto* const entry = std::ranges::find(k_event_names, name, &EventName::name);
    Event event{.phase = entry == k_event_names.end() ? HookPhase::other : entry->phase,
                .client = client,
                .name = name,
                .session = payload["session_id"].text(),
                .agent = payload["agent_id"].text(),
                .directory = payload["cwd"].text(),
                .tool = payload["tool_name"].text(),
                .tool_input = payload["tool_input"],
                .call_id = payload["tool_use_id"].text()};
    parse_turn_fields(event, payload);
    return event;
}

void parse_turn_fields(Event& event, sdk::Value payload) {
    if (event.phase == HookPhase::user_prompt) {
        event.prompt = strip_hook_context(payload["prompt"].text());
        if (event.prompt.contains(k_loss_notice_prefix)) {
            event.phase = HookPhase::notification;
        }
    } else if (event.phase == HookPhase::turn_end) {
        // A note for the agent starts another turn, whose end must not start a third.
        event.can_notify_agent = payload["stop_hook_active"].boolean() != true;
    } else if (event.phase == HookPhase::interrupt) {
        event.can_notify_user = event.can_notify_agent = false;
    }
}

void identify_tool(Event& event, std::span<const ToolNameMapping> names) {
    if (const auto name = std::ranges::find(names, event.tool, &ToolNameMapping::native_name);
        name != names.end()) {
        event.tool = name->canonical_name;
    }
    if (event.tool == "Bash") {
        const sdk::Value command = event.tool_input["command"];
        event.command = command.text();
        event.phase = command.is_string() ? event.phase : HookPhase::other;
    } else {
        event.read_command = translate_read_tool(event);
    }
}

std::string_view get_decision_name(Decision decision) {
    constexpr std::array<std::string_view, 4> k_names{"", "allow", "ask", "deny"};
    return k_names.at(std::to_underlying(decision));
}

std::string_view get_denial_reason(const Reply& reply) {
    return reply.reason.empty() ? "gatehouse stopped this call." : std::string_view(reply.reason);
}

void write_tool_input(json::JsonWriter& out, const Event& event, const Reply& reply) {
    out.open_map();
    for (const sdk::Value member : event.tool_input.members()) {
        const auto rewrite = std::ranges::find(reply.rewrites, member.key(), &InputRewrite::key);
        out.write_key(member.key());
        if (rewrite == reply.rewrites.end()) {
            out.write_value(member);
        } else {
            out.write_string(rewrite->text);
        }
    }
    out.close_container();
}

bool write_turn_end_note(json::JsonWriter& out, const Event& event, const Reply& reply) {
    if (event.phase != HookPhase::turn_end || reply.context.empty()) {
        return false;
    }
    out.write_key("decision").write_string("block").write_key("reason").write_string(reply.context);
    return true;
}

std::string finish_reply(json::JsonWriter& out) {
    const std::string reply = out.close_container().take_json();
    return reply == "{}" ? "" : reply + '\n';
}

} // namespace gatehouse::clients
