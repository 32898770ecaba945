#include "execution.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

/// Creates a work tree as Claude Code's EnterWorktree does.
constexpr std::string_view k_enter_worktree =
    "git worktree add -q -b worktree-w .claude/worktrees/w; cd .claude/worktrees/w\n";

HookReply send_exit_worktree(const Sandbox& sandbox, std::string_view input,
                             std::string cwd = ".claude/worktrees/w") {
    return sandbox.send_tool_event(
        "ExitWorktree", Json::parse(input),
        {.cwd = std::move(cwd), .environment = {"CLAUDE_PROJECT_DIR=" + sandbox.get_repo_path()}});
}

constexpr std::string_view k_discard_input = R"({"action": "remove", "discard_changes": true})";

} // namespace

TEST_CASE("ExitWorktree is held only if it would lose work") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(k_enter_worktree);
    CHECK(send_exit_worktree(sandbox, k_discard_input).decision == "none");
    run_setup_script(sandbox, "work notes.txt main; cd .claude/worktrees/w; work new.txt new");
    CHECK(send_exit_worktree(sandbox, R"({"action": "keep", "discard_changes": true})").decision ==
          "none");
    CHECK(send_exit_worktree(sandbox, R"({"action": "remove"})").decision == "none");
    CHECK(send_exit_worktree(sandbox, k_discard_input, ".").decision == "none");
    CHECK_THAT(send_exit_worktree(sandbox, k_discard_input, ".claude/worktrees/w/src").reason,
               Contains("new.txt"));

    run_setup_script(sandbox,
                     "cd .claude/worktrees/w; commit new.txt orphan; git switch -qc other main");
    CHECK_THAT(send_exit_worktree(sandbox, k_discard_input).reason, Contains("Add orphan"));
}

TEST_CASE("undo restores the work tree and the branch that ExitWorktree removed") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string commit = GENERATE("", "commit a.md first; ");
    run_setup_script(sandbox, std::string(k_enter_worktree) + commit +
                                  "work new.txt new; work README.md edit");
    const std::string read_state =
        "cd .claude/worktrees/w; git status -sb; git rev-parse HEAD; cat new.txt README.md";
    const std::string expected = sandbox.run_script(read_state);
    REQUIRE(send_exit_worktree(sandbox, k_discard_input).decision == "ask");
    sandbox.run_script("git worktree remove --force .claude/worktrees/w; git branch -D worktree-w");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.run_script(read_state) == expected);
}

} // namespace gatehouse::test
