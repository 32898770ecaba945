#pragma once

#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {

using CommandList = std::initializer_list<std::string_view>;

/// Checks that the reply to each of `commands` has `expected_decision` and contains
/// `expected_text`.
inline void check_decisions(const Sandbox& sandbox, std::string_view expected_decision,
                            CommandList commands, const std::string& expected_text = "") {
    for (const std::string_view command : commands) {
        const HookReply reply = sandbox.send_bash_event(command);
        INFO(command << "\n" << reply.text);
        CHECK(reply.decision == expected_decision);
        CHECK(reply.text.contains(expected_text));
    }
}

/// Writes a user config with `options` for shellgate. With it, a hold returns `ask` and a refusal
/// returns `deny`.
inline void write_shellgate_config(const Sandbox& sandbox, const std::string& options = "true") {
    sandbox.write_file(
        "~/.config/gatehouse/config.json",
        R"({"hold": {"via": "client"}, "plugins": {"chaining": false, "command-rules": false,
            "shellgate": )" +
            options + "}}");
}

} // namespace gatehouse::test
