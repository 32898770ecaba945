// A project with credential files, for the checks that run before a call. No command is executed.
#pragma once

#include "support/generated_secrets.hpp"
#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {

inline constexpr std::string_view k_dotenv_text = "# Settings\n"
                                                  "PORT=3000\n"
                                                  "BILLING_API_KEY={{secret}}\n"
                                                  "DB_PASSWORD=postgres\n";

/// Like `Sandbox::write_file`, with generated tokens in place of the placeholders in `text`.
inline void write_secret_file(const Sandbox& sandbox, std::string_view name,
                              std::string_view text) {
    sandbox.write_file(name, expand_secret_placeholders(text));
}

inline void check_reply_has_no_secret(const HookReply& reply) {
    for (const char* placeholder : {"{{secret}}", "{{stripe_key}}", "{{gitlab_token}}"}) {
        CHECK_THAT(reply.text + reply.user_message,
                   !Catch::Contains(expand_secret_placeholders(placeholder)));
    }
}

/// Checks that each line of `commands` gets `expected_decision`, with `expected_text` in the reply.
/// `<LF>` in a line stands for a line break.
inline void check_command_table(const Sandbox& sandbox, std::string_view expected_decision,
                                std::string_view expected_text, std::string_view commands) {
    for (const std::string_view line : kit::split(commands, '\n')) {
        std::string command = expand_secret_placeholders(kit::trim(line));
        for (std::size_t offset = 0; (offset = command.find("<LF>")) != std::string::npos;) {
            command.replace(offset, 4, "\n");
        }
        if (command.empty()) {
            continue;
        }
        const HookReply reply = sandbox.send_bash_event(command);
        CAPTURE(kit::trim(line), reply.text, reply.user_message);
        CHECK((reply.decision == expected_decision && reply.text.contains(expected_text) &&
               !reply.user_message.contains("failed")));
        check_reply_has_no_secret(reply);
    }
}

} // namespace gatehouse::test
