// The host masks what findings quote, and leaves the text that must stay exact.
#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(Sandbox,
                 "A refusal masks the command that it quotes but not the rule's description") {
    write_file("~/.config/gatehouse/config.json", R"({"plugins": {"shellgate": {"tools": {"bash": {
        "offerManualRun": false,
        "checks": [{"test": "^deploy", "description": "Never pass --password here or token=abc."}]}}}}})");
    const std::string command =
        GENERATE(as<std::string>{}, "deploy --password Wombat9", "deploy --token=Wombat9 now",
                 "deploy https://me:Wombat9@example.com", "deploy `pwd` --password=Wombat9",
                 "deploy https://me:Wombat9" + std::string(600, 'x') + "@example.com");
    const HookReply reply = send_bash_event(command);
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.text, Contains("Never pass --password here or token=abc.") &&
                               Contains("***") && !Contains("Wombat9"));
}

TEST_CASE("A hold masks the remote of a push, and a split chain keeps its steps exact") {
    const Sandbox sandbox(FixtureKind::dirty);
    const HookReply hold =
        sandbox.send_bash_event("git push --force https://me:Wombat9@example.invalid/a.git main");
    CHECK(hold.is_blocking());
    CHECK_THAT(hold.text, !Contains("Wombat9"));
    CHECK_THAT(sandbox.send_bash_event("deploy --token=Wombat9 && git reset --hard").reason,
               Contains("deploy --token=Wombat9"));
}

} // namespace
} // namespace gatehouse::test
