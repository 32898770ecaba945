#pragma once

#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {

/// Runs calls in a sandbox between their pre and post events.
class Agent : public Sandbox {
public:
    /// Runs `setup` as the user, then starts a session.
    explicit Agent(std::string_view setup, FixtureKind fixture = FixtureKind::clean)
        : Sandbox(fixture) {
        run_script(setup);
        send_session_start();
    }

    static RunOptions make_call_options(bool is_post_event, const std::string& session) {
        return {.session = session,
                .is_post_tool_use = is_post_event,
                .event_fields = Json::make_object({{"tool_use_id", "call"}})};
    }

    /// Both return the message for the user. The hook cannot predict what `./tool` does.
    std::string begin_program(const std::string& session = "session-1") const {
        return send_bash_event("./tool", make_call_options(false, session)).user_message;
    }
    std::string end_program(const std::string& session = "session-1") const {
        return send_bash_event("./tool", make_call_options(true, session)).user_message;
    }

    std::string run_opaque_call(std::string_view script) const {
        const std::string message = begin_program();
        run_script(script);
        return message + end_program();
    }

    std::string run_write_call(std::string_view name, std::string_view text) const {
        const std::string message =
            send_write_event(name, text, make_call_options(false, "session-1")).user_message;
        write_file(name, text);
        return message +
               send_write_event(name, text, make_call_options(true, "session-1")).user_message;
    }

    void run_undo() const {
        const kit::ProcessResult result = run_gatehouse({"undo", "--yes"});
        INFO(result.output << result.error_output);
        REQUIRE(result.status == 0);
    }

    /// Runs the hook on a pre or post event under strace with `options`, and returns the trace.
    std::string trace_event(bool is_post_event, std::vector<std::string> options) const {
        options.insert(options.begin(), {"strace", "-f", "-qq"});
        options.insert(options.end(), {k_gatehouse_path, "hook"});
        const Json event = make_tool_event("Bash", Json::make_object({{"command", "./tool"}}),
                                           make_call_options(is_post_event, "session-1"));
        return run_program(options, {.input = event.format_json()}).error_output;
    }
};

} // namespace gatehouse::test
