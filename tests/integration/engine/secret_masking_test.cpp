// Secrets in a command reach neither the log, the hold records nor the snapshots.
#include "secrets/shell_masking.hpp"
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using secrets::mask_shell_secrets;

/// Returns the cases in a file of this directory: one for each line, with `⏎` for a line break.
std::vector<std::string> read_cases(std::string_view name) {
    constexpr std::string_view k_line_break = "⏎";
    const std::string text =
        kit::read_file(kit::concat(GATEHOUSE_SOURCE_DIR "/tests/integration/engine/", name))
            .value();
    std::vector<std::string> cases;
    for (const std::string_view line : kit::split_lines(text)) {
        std::string& command = cases.emplace_back(line);
        for (std::size_t offset = 0; (offset = command.find(k_line_break)) != std::string::npos;) {
            command.replace(offset, k_line_break.size(), "\n");
        }
    }
    REQUIRE(cases.size() >= 60);
    return cases;
}

TEST_CASE("No part of a typed secret survives masking") {
    for (const std::string& command : read_cases("secret-commands.txt")) {
        for (const std::string& text :
             {command, "bash -c " + kit::quote_shell_word(command), command + "\nif ("}) {
            CAPTURE(text);
            CHECK_THAT(mask_shell_secrets(text), !Contains("Wom") && !Contains("bat9"));
        }
    }
}

TEST_CASE("Commands that only resemble secrets stay readable") {
    for (const std::string& command : read_cases("harmless-commands.txt")) {
        CHECK(mask_shell_secrets(command) == command);
    }
}

TEST_CASE("Masking keeps the rest of a command visible") {
    const auto [text, expected] = GENERATE(table<std::string, std::string>({
        {R"(PGPASSWORD=a\ b psql -h db)", "PGPASSWORD=*** psql -h db"},
        {"sh -c 'TOKEN=x1 rm -rf a; ls'", "sh -c 'TOKEN=*** rm -rf a; ls'"},
        {"TOKEN=\"x1$(rm -rf a)\" run", "TOKEN=\"***$(rm -rf a)\" run"},
        {"echo x1 | docker login --password-stdin r", "echo *** | docker login --password-stdin r"},
        {"echo password: x1 > a && rm b", "echo password: *** > a && rm b"},
        {"psql 'postgres://u:a@b/c@db/x?user=me@corp'",
         "psql 'postgres://u:***@db/x?user=me@corp'"},
        {"pip install git+https://u:x1@git.example/a.git@v1",
         "pip install git+https://u:***@git.example/a.git@v1"},
        {"cat > a <<E\npassword: a b\nhost: db\nE", "cat > a <<E\npassword: ***\nhost: db\nE"},
    }));
    CHECK(mask_shell_secrets(text) == expected);
}

TEST_CASE("Text past the parser's nesting limit is still masked") {
    CHECK_THAT(mask_shell_secrets("mysql -pWombat9; " + std::string(5000, '(')),
               !Contains("Wombat9"));
}

TEST_CASE("No state file holds the secret of a held command") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("prisma/schema.prisma",
                       "datasource db {\n url = env(\"DATABASE_URL\")\n}\n");
    for (const char* password :
         {"a@b/Wombat9", "Wombat9@Wombat9/x", "a@Wombat9?b", "12/Wombat9", "a#b:c@Wombat9;d"}) {
        sandbox.write_file(
            ".env", kit::concat("DATABASE_URL='postgres://u:", password, "@db.example/x'\n"));
        const HookReply reply = sandbox.send_bash_event("npx prisma migrate reset --force");
        CHECK_THAT(reply.text, Contains("db.example") && !Contains("Wombat9"));
    }
    CHECK(sandbox.send_bash_event(R"(PGPASSWORD='$Wom'"bat9" git reset --hard)").decision == "ask");
    CHECK(sandbox.send_bash_event(R"(mysql -p$'Wom\x62at9'; git reset --hard)").decision == "deny");
    // The chunks hold the checkpoint's copy of `.env` itself.
    CHECK(sandbox
              .run_script(
                  "grep -rl --exclude-dir=chunks -e Wom -e bat9 ~/.local/state ~/.cache || true")
              .empty());
}

} // namespace
} // namespace gatehouse::test
