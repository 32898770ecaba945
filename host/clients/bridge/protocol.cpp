#include "clients/bridge/protocol.hpp"

#include "clients/dialect.hpp"
#include "clients/tool_output.hpp"

namespace gatehouse::clients::bridge {

Event parse_message(std::string_view client, sdk::Value payload) {
    Event event = parse_common_fields(client, payload);
    event.can_ask = payload["can_ask"].boolean() == true;
    event.can_notify_agent = payload["can_notify_agent"].boolean() == true;
    event.output = {.value = payload["tool_output"], .control = OutputControl::replace};
    return event;
}

std::string format_reply(const Event& event, const Reply& reply) {
    json::JsonWriter out;
    out.open_map();
    if (is_blocking_reply(reply)) {
        const bool is_question = reply.decision == Decision::ask && event.can_ask;
        out.write_key("decision").write_string(is_question ? "ask" : "deny");
        out.write_key("reason").write_string(get_denial_reason(reply));
    }
    out.write_nonempty_member("context", reply.context);
    out.write_nonempty_member("user_message", reply.user_message);
    if (!reply.rewrites.empty()) {
        write_tool_input(out.write_key("tool_input"), event, reply);
    }
    if (reply.output && event.output.value.is_null()) {
        // The message could not be parsed, so only the script knows the output's shape.
        out.write_key("failure").write_string("it exceeds a limit");
    } else if (reply.output) {
        write_output_value(out.write_key("tool_output"), *reply.output);
    }
    return finish_reply(out);
}

} // namespace gatehouse::clients::bridge
