#include "clients/registry.hpp"

#include "clients/environment.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::clients {
namespace {

constexpr std::array k_clients{
// NOLINTNEXTLINE(cppcoreguidelines-macro-usage)
#define GATEHOUSE_CLIENT(name) &name::k_client,
#include "clients/registry.def"
#undef GATEHOUSE_CLIENT
};

/// Withholds the output of a call whose event cannot be read, and tells the user.
std::string format_unchecked_output_reply(const Client& client, HookPhase phase,
                                          std::string_view cause) {
    Reply reply{.user_message =
                    kit::concat("gatehouse could not check a call's output for secrets: ", cause,
                                ". The model may have received it.")};
    if (phase == HookPhase::after_tool) {
        const std::string text = json::escape_string(kit::concat(
            "The output is withheld, because it cannot be checked for secrets: ", cause, '.'));
        // The response's shape is unknown. Only an MCP tool's can exceed the limits.
        reply.output = {.json = kit::concat(R"([{"type":"text","text":")", text, "\"}]"),
                        .escaped_text = text};
    }
    return client.adapter->format_reply({.phase = phase, .name = "PostToolUse"}, reply);
}

} // namespace

bool HookPayload::has_key(std::string_view key) const {
    // Within a string the closing quote would be escaped.
    return unparsed_text.empty() ? !value[key].is_null()
                                 : unparsed_text.contains(kit::concat('"', key, '"'));
}

std::span<const Client* const> get_clients() {
    return k_clients;
}

const Client& detect_client(HookPayload payload) {
    return *std::ranges::find_last_if(k_clients, [&](const Client* client) {
                return client->adapter->is_sender(payload);
            }).front();
}

bool is_hook_event(std::string_view text) {
    const HookPayload payload{.unparsed_text = kit::trim(kit::strip_bom(text))};
    return payload.unparsed_text.starts_with('{') &&
           (payload.has_key("hook_event_name") || payload.has_key("session_id") ||
            &detect_client(payload) != k_clients.front());
}

std::string format_unparsed_event_refusal(std::string_view payload_prefix, std::string_view cause) {
    const HookPayload payload{.unparsed_text = payload_prefix};
    const auto has_token = [&](std::string_view token) { return payload.has_key(token); };
    const bool is_turn_event = has_token("UserPromptSubmit") || has_token("BeforeAgent") ||
                               has_token("Stop") || has_token("AfterAgent") || has_token("prompt");
    if (is_turn_event && !has_token("tool_name") && !has_token("toolName") &&
        !has_token("tool_input") && !has_token("toolArgs")) {
        return "";
    }
    const Client& client = detect_client(payload);
    discard_file_variables(client, payload.value);
    if (is_hook_disabled()) {
        return "";
    }
    if (has_token("PostToolUseFailure") || has_token("postToolUseFailure")) {
        return format_unchecked_output_reply(client, HookPhase::tool_failed, cause);
    }
    if (has_token("PostToolUse") || has_token("postToolUse") || has_token("AfterTool") ||
        has_token("toolResult")) {
        return format_unchecked_output_reply(client, HookPhase::after_tool, cause);
    }
    return client.adapter->format_reply(
        {.phase = HookPhase::before_tool, .name = "PreToolUse"},
        {.decision = Decision::deny,
         .reason =
             kit::concat("gatehouse refused this call, which cannot be checked: ", cause, '.')});
}

} // namespace gatehouse::clients
