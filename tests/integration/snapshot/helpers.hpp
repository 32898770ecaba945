#pragma once

#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {

inline constexpr std::string_view k_store_path = "~/.local/state/gatehouse/undo/1";

/// For tests that count the store's files or system calls.
inline void disable_checkpoints(const Sandbox& sandbox) {
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"checkpoints": false})");
}

/// Sends `command` to the hook, and then executes it.
inline HookReply evaluate_and_execute(const Sandbox& sandbox, std::string_view command) {
    HookReply reply = sandbox.send_bash_event(command);
    REQUIRE(reply.decision != "deny");
    sandbox.run_script(command);
    return reply;
}

inline std::string run_undo(const Sandbox& sandbox, const RunOptions& options = {}) {
    const kit::ProcessResult result = sandbox.run_gatehouse({"undo", "--yes"}, options);
    INFO(result.output << result.error_output);
    REQUIRE(result.status == 0);
    return result.output;
}

inline std::string extract_snapshot_id(const std::string& text) {
    constexpr std::string_view k_command = "gatehouse undo ";
    REQUIRE_THAT(text, Catch::Contains(std::string(k_command)));
    return text.substr(text.find(k_command) + k_command.size(), 4);
}

} // namespace gatehouse::test
