#include "support/sandbox.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

TEST_CASE("the session's own edits are saved and restored without a hold") {
    run_scenarios("passing-holds.jsonl", "authorship-");
}

TEST_CASE("a branch or stash entry whose changes remain is saved and dropped without a hold") {
    run_scenarios("passing-holds.jsonl", "content-");
}

TEST_CASE("hold.recoverable passes what undo can reverse") {
    run_scenarios("passing-holds.jsonl", "recoverable-");
}

TEST_CASE("hold.except lifts a hold that is wholly inside it") {
    run_scenarios("passing-holds.jsonl", "except-");
}

TEST_CASE("the hold settings are validated and trusted and written") {
    run_scenarios("passing-holds.jsonl", "settings-");
}

TEST_CASE("what a clean filter strips survives unforced git commands") {
    run_scenarios("passing-holds.jsonl", "filter-");
}

TEST_CASE("the entries that log --noisiest prints quiet the logged holds and no others") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("app/[id]/page.tsx", "draft\n");
    const std::vector<std::string> commands{"rm -rf scratch", "rm -rf app",
                                            "git push -f origin main:agent/x",
                                            "kubectl --context dev-1 delete ns shop"};
    for (const std::string& command : commands) {
        REQUIRE(sandbox.send_bash_event(command).is_blocking());
    }
    REQUIRE(sandbox.send_bash_event("gatehouse trust").is_blocking());

    const std::string ranking = sandbox.run_gatehouse({"log", "--noisiest"}).output;
    auto entries = kit::split_lines(ranking);
    std::erase_if(entries, [](std::string_view line) { return !line.starts_with("  {"); });
    CHECK(entries.size() == 3);
    CHECK_THAT(sandbox.run_gatehouse({"log", "--noisiest", "--json"}).output,
               Catch::Contains("scratch/**"));
    sandbox.write_file("~/.config/gatehouse/config.json",
                       kit::concat(R"({"hold": {"except": [)", kit::join(entries, ","), "]}}"));

    for (const std::string& command : commands) {
        INFO(command);
        CHECK(sandbox.send_bash_event(command).decision == "none");
    }
    for (const char* command :
         {"rm -rf src", "git push -f origin main", "kubectl --context live delete ns shop"}) {
        INFO(command);
        CHECK(sandbox.send_bash_event(command).is_blocking());
    }
}

} // namespace
} // namespace gatehouse::test
