// The detector's settings and sources of values, and its use by the pack, `scan` and the log.
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace gatehouse::test {
namespace {

using Catch::Contains;

constexpr std::string_view k_user_config = "~/.config/gatehouse/config.json";
constexpr std::string_view k_project_config = ".gatehouse/config.json";

std::string make_random_text(std::size_t length, unsigned seed = 1) {
    constexpr std::string_view k_alphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    std::mt19937 random(seed);
    std::string text;
    while (text.size() < length) {
        text += k_alphabet[random() % k_alphabet.size()];
    }
    return text;
}

void write_plugins(const Sandbox& sandbox, std::string_view file, std::string_view plugins) {
    sandbox.write_file(file, kit::concat(R"({"plugins": {)", plugins, "}}"));
}

/// Returns the hook's raw reply to a command that printed `output`.
std::string send_output(const Sandbox& sandbox, std::string_view output, RunOptions options = {}) {
    options.input = kit::concat(
        R"({"hook_event_name": "PostToolUse", "session_id": "s", "cwd": ")",
        sandbox.get_path(options.cwd),
        R"(", "tool_name": "Bash", "tool_input": {"command": "./show"}, "tool_response": {"stdout": "got )",
        output, R"( here", "stderr": "", "interrupted": false}})");
    return sandbox.run_gatehouse({"hook"}, options).output;
}

TEST_CASE("This machine's values are redacted and never stored") {
    const auto [file, prefix, name] = GENERATE(table<std::string, std::string, std::string>({
        {".env.local", "BILLING_TOKEN=", "BILLING_TOKEN"},
        {"apps/web/.env", "export DB_PASS=", "DB_PASS"},
        {"~/.aws/credentials", "[default]\naws_session_token = ", "aws_session_token"},
        {"config/keys.yml", "mail_secret: ", "mail_secret"},
    }));
    const Sandbox sandbox(FixtureKind::clean);
    write_plugins(sandbox, k_project_config, R"("secrets": {"files": ["config/*.yml"]})");
    const std::string value = make_random_text(24);
    const RunOptions options{.cwd = "apps/web/src"};
    CHECK_THAT(send_output(sandbox, value, options), !Contains("[redacted"));
    sandbox.write_file(file, prefix + value + '\n');
    CHECK_THAT(send_output(sandbox, value, options),
               Contains("got [redacted:" + name + "] here") && !Contains(value));
    // The chunks hold the checkpoint's copy of the file itself.
    CHECK(sandbox
              .run_script("grep -rl --exclude-dir=chunks " + value +
                          " ~/.local/state ~/.cache || true")
              .empty());
}

TEST_CASE("The environment's values are redacted but an example file's are not") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string value = make_random_text(24);
    sandbox.write_file(".env.example", "API_TOKEN=" + value + '\n');
    sandbox.write_file(".env/pyvenv.cfg", "");
    CHECK_THAT(send_output(sandbox, value), !Contains("redacted"));
    CHECK_THAT(send_output(sandbox, value, {.environment = {"API_TOKEN=" + value}}),
               Contains("[redacted:API_TOKEN]"));
}

TEST_CASE("A repository's relaxations wait for trust") {
    const auto [file, text] = GENERATE(table<std::string_view, std::string_view>({
        {k_project_config, R"({"plugins": {"secrets": false}})"},
        {k_project_config, R"({"plugins": {"secrets": {"disable": ["github"]}}})"},
        {".claude/fencepost.yaml", "secrets: {enabled: false}\n"},
    }));
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file(file, text);
    const std::string token = "ghp_" + make_random_text(36);
    CHECK_THAT(send_output(sandbox, token), Contains("[redacted:github]"));
    REQUIRE(sandbox.run_gatehouse({"trust", "--yes"}).status == 0);
    CHECK_THAT(send_output(sandbox, token), !Contains("[redacted:github]"));
}

TEST_CASE("A configured format serves redaction and the log") {
    const Sandbox sandbox(FixtureKind::dirty);
    write_plugins(sandbox, k_project_config,
                  "\"secrets\": {\"formats\": {\"acme\": \"acme~<alnum:16>\",\n"
                  "\"broken\": \"abc_<hexx:9>\"}}");
    CHECK_THAT(sandbox.send_session_start().user_message,
               Contains("config.json:2") && Contains("unknown alphabet"));
    const std::string body = make_random_text(16);
    CHECK_THAT(send_output(sandbox, "acme~" + body), Contains("[redacted:acme]"));
    REQUIRE(sandbox.send_bash_event("TAG=acme~" + body + " git reset --hard").is_blocking());
    CHECK_THAT(sandbox.run_gatehouse({"log", "--json"}).output,
               Contains("TAG=*** git reset") && !Contains(body));
}

TEST_CASE("The secrets pack reports each kind under its rule without quoting the secret") {
    const Sandbox sandbox(FixtureKind::clean);
    write_plugins(sandbox, k_user_config,
                  R"("secrets": false, "guardrails": {"packs": ["secrets"]})");
    const std::string key_line = make_random_text(64, 2);
    const std::string value = make_random_text(36);
    const std::string text =
        kit::concat("-----BEGIN ", "PRIVATE KEY-----\n", key_line, '\n', key_line, "\n-----END ",
                    "PRIVATE KEY-----\n", "use(ghp_", value, ", ghp_", value, ")\n",
                    "url: redis://:", value, "@cache\n", "password = \"", value, "\"\n");
    const HookReply reply = sandbox.send_write_event("a.txt", text);
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.text,
               Contains("use([redacted:github], ") && !Contains(value) && !Contains(key_line));
    sandbox.write_file("a.txt", text);
    CHECK(sandbox.run_gatehouse({"scan", "a.txt"}).output ==
          "a.txt:2: secret-private-key: ***\n"
          "a.txt:5: secret-token: use(***, ***)\n"
          "a.txt:6: secret-in-url: url: redis://:***@cache\n"
          "a.txt:7: secret-assignment: password = \"***\"\n");
}

} // namespace
} // namespace gatehouse::test
