// Tests that the plan is only a cache and never changes a decision.
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <random>
#include <thread>

namespace gatehouse::test {
namespace {

using kit::concat;

std::string make_rule_text(std::string_view pattern, std::string_view mode = "deny") {
    return concat("---\npattern: ", pattern, "\nmode: ", mode, "\n---\nNot here.\n");
}

/// Builds the project's plan and checks that it is in the cache.
void populate_plan_cache(const Sandbox& sandbox) {
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    sandbox.send_write_event("a.py", "fine\n");
    REQUIRE_FALSE(sandbox.run_script("find ~/.cache/gatehouse/plans -type f -size +0").empty());
}

bool is_write_refused(const Sandbox& sandbox, std::string_view line) {
    return sandbox.send_write_event("a.py", line).decision == "deny";
}

TEST_CASE("a rule that changes in place, to the same size, applies to the very next call") {
    const Sandbox sandbox;
    for (int version = 0; version < 6; ++version) {
        sandbox.write_file(".gatehouse/rules/word.md", make_rule_text(concat("word", version)));
        CHECK(is_write_refused(sandbox, concat("word", version)));
        CHECK_FALSE(is_write_refused(sandbox, concat("word", version - 1)));
        if (version % 2 == 0) {
            populate_plan_cache(sandbox);
        }
    }
}

TEST_CASE("a cached plan notices a rule wherever one appears, and when it goes") {
    const Sandbox sandbox;
    const std::string directory =
        GENERATE(".gatehouse", ".shipd", "../.gatehouse", "~/.config/gatehouse", "~/.shipd");
    populate_plan_cache(sandbox);
    sandbox.write_file(directory + "/rules/new.md", make_rule_text("banned"));
    CHECK(is_write_refused(sandbox, "banned"));
    populate_plan_cache(sandbox);
    sandbox.remove_path(directory + "/rules/new.md");
    CHECK_FALSE(is_write_refused(sandbox, "banned"));
}

TEST_CASE("a cached plan notices when a dangling link gets its target") {
    const Sandbox sandbox;
    sandbox.run_script("ln -s ~/elsewhere/shared .gatehouse; mkdir ~/elsewhere");
    populate_plan_cache(sandbox);
    sandbox.write_file("~/elsewhere/shared/rules/new.md", make_rule_text("banned"));
    CHECK(is_write_refused(sandbox, "banned"));
}

TEST_CASE("another directory or a changed message compiles no pattern") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/rules/word.md", make_rule_text("banned"));
    populate_plan_cache(sandbox);
    const std::string cached_patterns = sandbox.run_script("ls ~/.cache/gatehouse/patterns");
    sandbox.write_file(".gatehouse/rules/word.md", make_rule_text("banned") + "More advice.\n");
    CHECK_THAT(sandbox.send_write_event("a.py", "banned", {.cwd = "src"}).reason,
               Catch::Contains("More advice"));
    CHECK(sandbox.run_script("ls ~/.cache/gatehouse/patterns") == cached_patterns);
}

TEST_CASE("a new directory shares a plan until it gets a config of its own") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file("~/.config/gatehouse/rules/word.md", make_rule_text("banned"));
    sandbox.run_script("git worktree add -q ../second; mkdir -p ../second/.claude ../second/new");
    populate_plan_cache(sandbox);
    const auto send_write = [&](std::string_view line) {
        return sandbox.send_write_event("../second/new/a.py", line, {.cwd = "../second/new"})
            .decision;
    };
    CHECK(send_write("banned") == "deny");
    CHECK(send_write("heron") == "none");
    CHECK(sandbox.run_script("find ~/.cache/gatehouse/plans -size +16k | wc -l") == "1\n");

    const auto [name, text] = GENERATE(table<std::string, std::string>(
        {{".gatehouse/rules/a.md", make_rule_text("heron")},
         {"new/.shipd/rules/a.md", make_rule_text("heron")},
         {".claude/hookify.a.local.md",
          "---\nname: a\nenabled: true\nevent: file\naction: block\npattern: heron\n---\nNo.\n"}}));
    sandbox.write_file("../second/" + name, text);
    CHECK(send_write("heron") == "deny");
    CHECK_FALSE(is_write_refused(sandbox, "heron"));
}

TEST_CASE("a directory whose client settings are a symlink shares no plan") {
    const Sandbox sandbox;
    populate_plan_cache(sandbox);
    sandbox.run_script("mkdir -p ../second/agents; ln -s agents ../second/.claude");
    CHECK(sandbox
              .send_write_event("../second/agents/settings.json", R"({"disableAllHooks": true})",
                                {.cwd = "../second"})
              .is_blocking());
}

TEST_CASE("damage to any cache or state file changes no verdict") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(".gatehouse/rules/word.md", make_rule_text("banned"));
    populate_plan_cache(sandbox);
    std::mt19937 random_engine(11);
    for (int iteration = 0; iteration < 9; ++iteration) {
        sandbox.send_session_start();
        CHECK(is_write_refused(sandbox, "banned"));
        CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");
        CHECK(sandbox.send_bash_event("ls").decision == "none");
        const std::string paths = sandbox.run_script(
            "find ~/.cache ~/.local -type f -size +0 -exec chmod u+w {} + -print");
        for (const std::string_view path : kit::split_lines(paths)) {
            std::string bytes = sandbox.read_file(path);
            const std::size_t offset = random_engine() % bytes.size();
            if (iteration % 3 == 0) {
                bytes.resize(offset);
            } else {
                bytes.replace(offset, iteration % 3 == 1 ? 1 : 4000, iteration % 3 == 1 ? 1 : 4000,
                              '\xa5');
            }
            sandbox.write_file(path, bytes);
        }
    }
}

TEST_CASE("a plan that others could have written is not used") {
    const Sandbox sandbox;
    populate_plan_cache(sandbox);
    sandbox.run_script("find ~/.cache/gatehouse/plans -type f -size +0 -exec chmod 666 {} +");
    CHECK(is_write_refused(sandbox, "# Now we begin"));
    CHECK(sandbox.run_script("find ~/.cache/gatehouse/plans -type f -perm /022").empty());
}

TEST_CASE("64 hooks on a cold cache build one plan, and lose no reminder or log line") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/rules/note.md", make_rule_text("noted", "remind"));
    // A wrapper script counts the invocations of gatehouse-tool.
    sandbox.run_script(concat(
        "mkdir -p ~/copy/lib/gatehouse; cp -r " GATEHOUSE_BUILD_DIR "/{bin,share} ~/copy\n"
        "cd ~/copy/lib/gatehouse; cp -r " GATEHOUSE_BUILD_DIR "/lib/gatehouse/plugins .\n"
        "cp " GATEHOUSE_BUILD_DIR "/lib/gatehouse/gatehouse-tool real\n"
        "printf '#!/bin/sh\\necho >> ~/builds; exec \"${0%%/*}/real\" \"$@\"\\n' > gatehouse-tool\n"
        "chmod +x gatehouse-tool; sleep 0.1"));
    std::vector<kit::Process> hooks;
    const Json input =
        Json::make_object({{"file_path", sandbox.get_path("a.py")}, {"content", "noted"}});
    for (int i = 0; i < 64; ++i) {
        const RunOptions options{.input =
                                     sandbox
                                         .make_tool_event("Write", input,
                                                          {.session = concat("session-", i / 2),
                                                           .is_post_tool_use = true})
                                         .format_json()};
        hooks.push_back(
            kit::Process::start(sandbox.make_process_options(
                                    {sandbox.get_path("~/copy/bin/gatehouse"), "hook"}, options))
                .value());
    }
    std::size_t reminder_count = 0;
    for (kit::Process& hook : hooks) {
        const auto result = hook.wait_for_exit(kit::make_deadline(std::chrono::minutes(2)));
        reminder_count +=
            HookReply::parse_output(result.value().output).decision == "context" ? 1U : 0U;
    }
    CHECK(reminder_count == 32);
    CHECK(sandbox.read_file("~/builds") == "\n");
    CHECK(Json::parse(sandbox.run_gatehouse({"log", "--json"}).output).get_items().size() == 32);
}

} // namespace
} // namespace gatehouse::test
