#include "hold/terminal/display_width.hpp"
#include "tmux_server.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

/// `gatehouse watch` as a job of an interactive shell, in a tmux server that no hook knows.
class WatchTerminal : public TmuxSession {
public:
    explicit WatchTerminal(const Sandbox& sandbox, std::string_view name = "watch",
                           int columns = 80, std::string_view environment = "")
        : TmuxSession(sandbox, name, columns,
                      concat("env PS1='shell> ' ", environment, " dash -i")),
          m_pid_path(concat("~/", name, ".pid")), m_sandbox(&sandbox) {
        sandbox.write_file(concat("~/", name, ".sh"),
                           concat("echo $$ > ", m_pid_path, "; exec ", k_gatehouse_path, " watch"));
        wait_for_text("shell>");
        m_initial_state = read_terminal_state();
        send_keys(concat("'sh ~/", name, ".sh' Enter"));
        wait_for_text("q quit");
    }

    void send_signal(std::string_view name) const {
        m_sandbox->run_script(concat("kill -", name, " $(cat ", m_pid_path, ")"));
    }

    bool is_terminal_restored() const { return read_terminal_state() == m_initial_state; }

private:
    /// dash leaves the terminal's mode as a job left it, and bash would restore it.
    std::string read_terminal_state() const {
        const std::string device(kit::trim(run_command("display -p -t %0 '#{pane_tty}'")));
        return m_sandbox->run_script("stty -g -F " + device) +
               run_command("display -p -t %0 '#{alternate_on} #{cursor_flag} #{wrap_flag}'");
    }

    std::string m_pid_path;
    const Sandbox* m_sandbox;
    std::string m_initial_state;
};

std::vector<Json> list_pending_holds(const Sandbox& sandbox) {
    return Json::parse(sandbox.run_gatehouse({"approve", "--list", "--json"}).output).get_items();
}

TEST_CASE("watch answers holds from several projects and keeps its selection") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    sandbox.run_script("git init -q ~/code/shop; echo order > ~/code/shop/orders.csv");
    const WatchTerminal watch(sandbox, "watch", 60);
    BackgroundHook first_hook(sandbox, "git clean -f", make_unattended_options());
    CHECK_THAT(watch.wait_for_text("cancels itself in"),
               Contains("1 hold waiting") && Contains("~/code/project") && Contains("▸ 2 Cancel"));
    CHECK(
        wait_until([&] { return watch.run_command("display -p '#{window_bell_flag}'") == "1\n"; }));
    BackgroundHook second_hook(sandbox, "git clean -fd", {.cwd = "~/code/shop"});
    CHECK_THAT(watch.wait_for_text("2 holds waiting"),
               Contains("  notes.txt") && !Contains("orders.csv") && Contains("~/code/shop"));
    CHECK(sandbox.run_script("find ~/.local/state/gatehouse/waiting -perm /077").empty());

    watch.send_keys("Tab");
    watch.wait_for_text("orders.csv");
    watch.answer_hold("1");
    CHECK(second_hook.wait_for_reply().decision == "allow");
    watch.wait_for_text("1 hold waiting");
    watch.answer_hold("Enter");
    CHECK_THAT(first_hook.wait_for_reply().reason, Contains("the user chose not to run it"));
    CHECK_THAT(watch.wait_for_text("declined"),
               Contains("proceeded") && Contains("gatehouse undo"));
    watch.send_keys("q");
    CHECK(wait_until([&] { return watch.is_terminal_restored() && !has_orphan_process(sandbox); }));
    CHECK(sandbox.run_script("ls ~/.local/state/gatehouse/waiting").empty());
}

TEST_CASE("watch shows the diff of what would be lost as text and fits any size") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("notes\x1b[31m.txt", "title \x1b]0;owned\a\npassword: plum-otter-41\n");
    const WatchTerminal watch(sandbox, "watch", 100, "NO_COLOR=1");
    watch.run_command("resize-window -y 120");
    const auto read_diff = [&](std::string_view command, std::string_view expected_text) {
        BackgroundHook hook(sandbox, command);
        watch.wait_for_text("1 hold waiting");
        watch.send_keys("d");
        const std::string screen = watch.wait_for_text(expected_text, "-e");
        hook.send_signal("KILL");
        watch.wait_for_text("no hold is waiting");
        return screen;
    };
    CHECK_THAT(read_diff("git reset --hard HEAD~1", "+# WORK-unpushed"),
               Contains("+# WORK-app-edit") && Contains("src/util.py  (staged)") &&
                   Contains("+# WORK-staged-new") && !Contains("WORK-notes") &&
                   !Contains("WORK-faq"));
    CHECK_THAT(read_diff("git clean -fd", "+# WORK-idea"),
               Contains(R"(notes\x1b[31m.txt)") && Contains(R"(+title \x1b]0;owned)") &&
                   !Contains("\x1b") && !Contains("plum-otter"));
    CHECK_THAT(read_diff("git stash drop", "+# WORK-stash-new"), !Contains("stash-old"));
    CHECK_THAT(read_diff("git branch -D feature/wip", "+# WORK-wip-1"), !Contains("WORK-faq"));
    CHECK_THAT(read_diff("git push --force", "+# WORK-teammate"), !Contains("WORK-faq"));

    const BackgroundHook hook(sandbox, "git clean -fd");
    watch.wait_for_text("1 hold waiting");
    for (const auto& [columns, rows] : {std::pair(60UZ, 16), {31, 5}, {132, 40}}) {
        watch.run_command(concat("resize-window -x ", columns, " -y ", rows));
        CHECK(wait_until([&] {
            const std::string screen = watch.run_command("capture-pane -p");
            return std::ranges::any_of(kit::split_lines(screen), [&](std::string_view line) {
                return line.contains("2 Cancel") && line.ends_with("│") &&
                       hold::get_display_width(line) == columns;
            });
        }));
    }
    watch.send_keys("?");
    watch.wait_for_text("Ctrl-Z");
}

TEST_CASE("A paste into watch is no answer") {
    const Sandbox sandbox;
    const WatchTerminal watch(sandbox);
    BackgroundHook hook(sandbox, "git clean -f");
    watch.answer_hold("Down");
    watch.run_command(R"(set-buffer 1 \; paste-buffer -p \; set-buffer '1 q' \; paste-buffer -p)");
    watch.send_keys("d");
    watch.wait_for_text("What would be lost");
    watch.send_keys("C-c");
    CHECK(hook.wait_for_reply().decision == "deny");
    CHECK(wait_until([&] { return watch.is_terminal_restored(); }));
}

TEST_CASE("A signal that ends watch restores the terminal and cancels the hold") {
    const Sandbox sandbox;
    const std::string signal = GENERATE("TERM", "INT", "HUP", "KILL");
    const WatchTerminal watch(sandbox);
    BackgroundHook hook(sandbox, "git clean -f");
    watch.wait_for_text("1 hold waiting");
    CHECK_FALSE(watch.is_terminal_restored());
    watch.send_signal(signal);
    const HookReply reply = hook.wait_for_reply();
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("closed without an answer") && Contains("gatehouse approve"));
    CHECK(wait_until([&] {
        return (signal == "KILL" || watch.is_terminal_restored()) && !has_orphan_process(sandbox);
    }));
    CHECK(sandbox.send_bash_event("git clean -f").decision == "ask");
}

TEST_CASE("A suspended watch restores the terminal and keeps its hold") {
    const Sandbox sandbox;
    const WatchTerminal watch(sandbox);
    BackgroundHook hook(sandbox, "git clean -f");
    watch.wait_for_text("1 hold waiting");
    watch.send_keys("C-z");
    watch.wait_for_text("Stopped");
    CHECK(watch.is_terminal_restored());
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");
    watch.send_keys("fg Enter");
    watch.wait_for_text("1 hold waiting");
    watch.answer_hold("1");
    CHECK(hook.wait_for_reply().decision == "allow");
}

TEST_CASE("A hold goes to the pane and to every watch and the first answer counts") {
    Sandbox sandbox;
    const TmuxServer tmux(sandbox);
    BackgroundHook hook(sandbox, "git clean -f");
    tmux.wait_for_text("2 Cancel");
    const WatchTerminal first_watch(sandbox, "first");
    const WatchTerminal second_watch(sandbox, "second");
    first_watch.wait_for_text("1 hold waiting");
    second_watch.wait_for_text("1 hold waiting");
    SECTION("an answer closes the others") {
        second_watch.answer_hold("1");
        CHECK(hook.wait_for_reply().decision == "allow");
        CHECK(tmux.count_panes() == 1);
        first_watch.wait_for_text("no hold is waiting");
    }
    SECTION("only closing the last cancels") {
        tmux.run_command("kill-pane -t main:0");
        first_watch.send_signal("KILL");
        second_watch.send_keys("d");
        second_watch.wait_for_text("What would be lost");
        CHECK(list_pending_holds(sandbox).at(0)["state"].get_text() == "waiting");
        second_watch.run_command("kill-pane");
        CHECK(hook.wait_for_reply().decision == "deny");
    }
}

TEST_CASE("Of several approvals of a waiting hold exactly one counts") {
    const Sandbox sandbox;
    const WatchTerminal watch(sandbox);
    BackgroundHook hook(sandbox, "git clean -f", make_unattended_options());
    watch.wait_for_text("1 hold waiting");
    const std::string id(list_pending_holds(sandbox).at(0)["id"].get_text());
    CHECK_THAT(sandbox.run_gatehouse({"status"}).output,
               Contains("Waiting") && Contains("gatehouse approve " + id));
    CHECK(sandbox.run_gatehouse({"approve", id}).status == 2);
    CHECK(sandbox.run_gatehouse({"approve", "--list", "--yes"}).status == 2);
    CHECK(sandbox.run_script(concat("for i in 1 2 3 4; do ", k_gatehouse_path, " approve -y ", id,
                                    " & done | grep -c ^Approved")) == "1\n");
    CHECK(hook.wait_for_reply().decision == "allow");
    CHECK(list_pending_holds(sandbox).empty());
    watch.wait_for_text("no hold is waiting");
}

TEST_CASE("The socket of a killed hook is removed and approves nothing") {
    const Sandbox sandbox;
    const WatchTerminal watch(sandbox);
    const BackgroundHook hook(sandbox, "git clean -f");
    watch.wait_for_text("1 hold waiting");
    const std::string id(list_pending_holds(sandbox).at(0)["id"].get_text());
    hook.send_signal("KILL");
    watch.wait_for_text("no hold is waiting");
    watch.send_keys("q");
    CHECK(wait_until([&] { return !has_orphan_process(sandbox); }));
    CHECK(sandbox.run_gatehouse({"approve", "--yes", id}).status == 1);
    CHECK(sandbox.run_script("ls ~/.local/state/gatehouse/waiting").empty());
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options()).decision == "deny");
}

TEST_CASE("After a timeout a session's holds cancel at once until a key is pressed in watch") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"hold": {"timeoutSeconds": 1}})");
    const WatchTerminal watch(sandbox);
    CHECK_THAT(sandbox.send_bash_event("git clean -f").reason, Contains("in time"));
    sandbox.write_file("~/.config/gatehouse/config.json", "{}");
    CHECK_THAT(sandbox.send_bash_event("git reset --hard").reason,
               Contains("an earlier hold") && Contains("gatehouse approve"));
    watch.wait_for_text("cancel at once");
    watch.send_keys("?");
    watch.wait_for_text("Ctrl-Z");
    const BackgroundHook hook(sandbox, "git reset --hard");
    watch.wait_for_text("2 Cancel");
}

TEST_CASE("watch needs a terminal and gets holds only under hold.via auto") {
    const Sandbox sandbox;
    const kit::ProcessResult result = sandbox.run_gatehouse({"watch"});
    CHECK(result.status == 2);
    CHECK_THAT(result.error_output, Contains("terminal"));
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"hold": {"via": "client"}})");
    const WatchTerminal watch(sandbox);
    CHECK(sandbox.send_bash_event("git clean -f").decision == "ask");
    CHECK_THAT(watch.wait_for_text("asked"), Contains("git clean -f"));
}

} // namespace
} // namespace gatehouse::test
