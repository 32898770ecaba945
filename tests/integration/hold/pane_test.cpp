#include "background_hook.hpp"
#include "hold/terminal/rendering.hpp"
#include "tmux_server.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using kit::concat;

constexpr std::string_view k_pane_config_path = "~/.config/gatehouse/config.json";

hold::HoldSummary make_sample_hold_summary() {
    return {
        .heading = "gatehouse · Platform team · git reset --hard",
        .label = "Command",
        .call_lines = {"git reset --hard HEAD~1"},
        .findings = {{.impact = "discard edits in 2 files and drop 1 commit",
                      .items = {"src/app.py  +12 −3", "設計.md     +1", "4be01c2 Add the importer"},
                      .can_omit_reason = true}},
        .undo_text = "gatehouse undo k3f9"};
}

TEST_CASE("The pane is drawn as documented") {
    hold::PaneViewState view{.columns = 63, .rows = 20, .remaining_time = 598s};
    CHECK(concat('\n', kit::join(hold::render_pane(make_sample_hold_summary(), view), "\n")) == R"(
┌ gatehouse · Platform team · git reset --hard ───────────────┐
│ Command   git reset --hard HEAD~1                           │
│ Would     discard edits in 2 files and drop 1 commit        │
│             src/app.py  +12 −3                              │
│             設計.md     +1                                  │
│             4be01c2 Add the importer                        │
│ Undo      gatehouse undo k3f9                               │
│                                                             │
│   1 Proceed   ▸ 2 Cancel          cancels itself in 9:58    │
└─────────────────────────────────────────────────────────────┘)");
}

TEST_CASE("At any size the pane fits and offers the choices") {
    hold::HoldSummary summary = make_sample_hold_summary();
    summary.call_lines.assign(30, std::string(90, 'x'));
    summary.lesson = std::string(300, 'y');
    for (const std::size_t columns : {0UZ, 10UZ, 30UZ, 60UZ, 200UZ}) {
        for (std::size_t rows = 1; rows < 30; ++rows) {
            hold::PaneViewState view{
                .columns = columns, .rows = rows, .scroll_offset = rows % 2 * 1000};
            const auto lines = hold::render_pane(summary, view);
            REQUIRE(lines.size() <= rows);
            REQUIRE_THAT(kit::join(lines, "\n"), Contains("2 Cancel"));
        }
    }
}

TEST_CASE("Proceed lets the call through, with what was at stake by then saved") {
    Sandbox sandbox;
    sandbox.write_file("notes.txt", "early");
    const TmuxServer tmux(sandbox, 60);
    BackgroundHook hook(sandbox, "git clean -f");
    const std::string screen = tmux.wait_for_text("cancels itself in");
    CHECK_THAT(screen, Contains("Command   git clean -f") && Contains("notes.txt"));
    sandbox.write_file("notes.txt", "late");
    tmux.answer_hold("1");
    CHECK(hook.wait_for_reply().decision == "allow");
    CHECK(tmux.count_panes() == 1);
    CHECK(read_last_outcome(sandbox) == "proceeded");
    sandbox.remove_path("notes.txt");
    sandbox.run_gatehouse({"undo", "--yes", screen.substr(screen.find("gatehouse undo ") + 15, 4)});
    CHECK(sandbox.read_file("notes.txt") == "late");
}

TEST_CASE("Proceed asks again if more is at stake than the pane showed") {
    Sandbox sandbox;
    sandbox.write_file("drafts/first.txt", "early");
    const TmuxServer tmux(sandbox);
    const std::string command = GENERATE("git clean -fd", "rm -r drafts");
    BackgroundHook hook(sandbox, command);
    tmux.wait_for_text("first.txt");
    sandbox.write_file("drafts/second.txt", "late");
    tmux.answer_hold("1");
    CHECK_THAT(tmux.wait_for_text("second.txt"), Contains("Changed"));
    tmux.answer_hold("1");
    CHECK(hook.wait_for_reply().decision == "allow");
    sandbox.run_script(command);
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.read_file("drafts/second.txt") == "late");
}

TEST_CASE("Everything else cancels") {
    Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    const TmuxServer tmux(sandbox);
    for (const std::string_view keys :
         {"Enter", "Escape", "C-c", "x 1 2", "\\; kill-pane -t main:0"}) {
        INFO(keys);
        BackgroundHook hook(sandbox, "git clean -f");
        tmux.answer_hold(keys);
        const HookReply reply = hook.wait_for_reply();
        CHECK(reply.decision == "deny");
        CHECK_THAT(reply.reason,
                   Contains("did not run") && Contains("notes.txt") && Contains("Do not retry"));
        CHECK(tmux.count_panes() == 1);
    }
    CHECK(read_last_outcome(sandbox) == "declined");
    CHECK(sandbox.run_gatehouse({"undo", "--list"}).output.empty());
    CHECK(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    CHECK(sandbox.send_bash_event("git clean -f").decision == "allow");
}

TEST_CASE("A key that is typed as the pane opens does not count, and the deadline cancels") {
    Sandbox sandbox;
    sandbox.write_file(k_pane_config_path, R"({"hold": {"timeoutSeconds": 2}})");
    const TmuxServer tmux(sandbox);
    tmux.run_command("set-hook -g after-split-window 'send-keys 1'");
    const HookReply reply = sandbox.send_bash_event("git clean -f");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("in time") && Contains("gatehouse approve"));
    CHECK(tmux.count_panes() == 1);
}

TEST_CASE("A long list scrolls, names stay text, and the pane closes when the hook is killed") {
    Sandbox sandbox;
    sandbox.run_script("touch file{100..140} $'a\\e[31m' 'b#(touch ran);'");
    const TmuxServer tmux(sandbox);
    const BackgroundHook hook(sandbox, "git clean -f", {.environment = {"NO_COLOR=1"}});
    CHECK_THAT(tmux.wait_for_text("Cancel", "-e -t main:0"),
               Contains("a\\x1b[31m") && Contains("b#(touch ran);") && !Contains("\x1b") &&
                   !Contains("file140"));
    tmux.send_keys("End");
    CHECK_THAT(tmux.wait_for_text("file140"), Contains("gatehouse undo"));
    CHECK(has_orphan_process(sandbox));
    hook.send_signal("KILL");
    CHECK(wait_until([&] { return tmux.count_panes() == 1 && !has_orphan_process(sandbox); }));
    CHECK(tmux.run_command("show-options -p -t %0").empty());
    CHECK(read_last_outcome(sandbox) == "unanswered");
    CHECK(sandbox.run_gatehouse({"undo", "--list"}).output.empty());
}

TEST_CASE("Holds queue, and one in a hidden window is announced") {
    Sandbox sandbox;
    const TmuxServer tmux(sandbox, 160);
    tmux.run_command("new-window -t main: cat");
    BackgroundHook first_hook(sandbox, "git clean -f");
    tmux.wait_for_text("gatehouse is holding a command in window 0", "-t %1");
    BackgroundHook second_hook(sandbox, "git reset --hard");
    REQUIRE(wait_until([&] { return sandbox.run_gatehouse({"log"}).output.contains("reset"); }));
    tmux.answer_hold("Down");
    CHECK(tmux.count_panes() == 2);
    tmux.answer_hold("2");
    CHECK(first_hook.wait_for_reply().decision == "deny");
    tmux.wait_for_text("git reset --hard");
    tmux.answer_hold("1");
    CHECK(second_hook.wait_for_reply().decision == "allow");
}

TEST_CASE("Without a client attached, or with hold.via set, there is no pane") {
    Sandbox sandbox;
    const bool is_attached = GENERATE(false, true);
    sandbox.write_file(k_pane_config_path, is_attached ? R"({"hold": {"via": "client"}})" : "{}");
    const TmuxServer tmux(sandbox, 80, is_attached);
    CHECK(sandbox.send_bash_event("git clean -f").decision == "ask");
    CHECK(read_last_outcome(sandbox) == "asked");
}

TEST_CASE("When tmux is not installed, or its server ends, nothing is let through") {
    Sandbox sandbox;
    const TmuxServer tmux(sandbox);
    sandbox.run_script("mkdir ~/bin; ln -s \"$(command -v git)\" ~/bin");
    CHECK(
        sandbox
            .send_bash_event("git clean -f", {.environment = {"PATH=" + sandbox.get_path("~/bin")}})
            .decision == "ask");

    BackgroundHook hook(sandbox, "git clean -f");
    tmux.wait_for_text("Cancel");
    tmux.run_command("kill-server");
    CHECK(hook.wait_for_reply().decision == "deny");
    CHECK(wait_until([&] { return !has_orphan_process(sandbox); }));
}

TEST_CASE("A pane that cannot open cancels") {
    Sandbox sandbox;
    const TmuxServer tmux(sandbox);
    tmux.run_command("resize-window -t main:0 -y 2");
    const HookReply reply = sandbox.send_bash_event("git clean -f");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("cannot open the pane") && Contains("gatehouse approve"));
}

} // namespace
} // namespace gatehouse::test
