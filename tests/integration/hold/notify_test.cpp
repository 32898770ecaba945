#include "tmux_server.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

void set_notify_script(const Sandbox& sandbox, std::string_view script) {
    sandbox.write_file("~/notify.sh", script);
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"hold": {"notify": ["sh", "notify.sh"]}})");
}

/// Waits until the script has appended `count` payloads to ~/notified, and returns the last.
Json wait_for_notification(const Sandbox& sandbox, std::size_t count) {
    std::string text;
    REQUIRE(wait_until([&] {
        text = sandbox.has_path("~/notified") ? sandbox.read_file("~/notified") : "";
        return text.ends_with('\n') && kit::split_lines(text).size() == count;
    }));
    return Json::parse(kit::split_lines(text).back());
}

TEST_CASE("hold.notify gets a masked JSON object for a cancel and a prompt and a loss") {
    const Sandbox sandbox;
    set_notify_script(sandbox, "cat >> notified");
    sandbox.write_file("notes.txt", "mine");
    sandbox.send_session_start();
    sandbox.send_bash_event("API_TOKEN=fig-heron-77 git clean -f", make_unattended_options());
    const Json cancel = wait_for_notification(sandbox, 1);
    CHECK(cancel["event"].get_text() == "cancelled");
    CHECK(cancel["command"].get_text() == "API_TOKEN=*** git clean -f");
    CHECK(cancel["project"].get_text() == sandbox.get_repo_path());
    CHECK(cancel["items"] == Json::parse(R"(["notes.txt"])"));
    CHECK(cancel["action"].get_text() ==
          kit::concat("gatehouse approve ", cancel["hold"].get_text()));

    const RunOptions call_options{.event_fields = Json::make_object({{"tool_use_id", "toolu_1"}})};
    sandbox.send_bash_event("API_TOKEN=fig-heron-77 ./tidy", call_options);
    sandbox.remove_path("notes.txt");
    sandbox.send_bash_event("API_TOKEN=fig-heron-77 ./tidy",
                            {.is_post_tool_use = true, .event_fields = call_options.event_fields});
    const Json loss = wait_for_notification(sandbox, 2);
    CHECK(loss["event"].get_text() == "lost");
    CHECK_THAT(std::string(loss["message"].get_text()), Contains("notes.txt"));
    CHECK(loss["action"].get_text() == kit::concat("gatehouse undo ", loss["snapshot"].get_text()));

    REQUIRE(sandbox.send_bash_event("git reset --hard").decision == "ask");
    CHECK(wait_for_notification(sandbox, 3)["event"].get_text() == "waiting");
    CHECK_THAT(sandbox.read_file("~/notified"), !Contains("fig-heron"));
}

TEST_CASE("A notify command that is missing or fails changes no verdict and is reported once") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"hold": {"notify": ["no-such-notifier"]}})");
    const HookReply reply = sandbox.send_bash_event("git clean -f");
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.user_message, Contains("hold.notify failed: cannot run no-such-notifier"));
    CHECK(sandbox.send_bash_event("git clean -f").user_message.empty());

    set_notify_script(sandbox, R"(echo '{"decision": "approve"}'; exit 3)");
    const HookReply cancel_reply =
        sandbox.send_bash_event("git clean -f", make_unattended_options());
    CHECK(cancel_reply.decision == "deny");
    CHECK_THAT(cancel_reply.user_message, Contains("sh exited with status 3"));
}

TEST_CASE("A notify command that hangs is killed with its process group") {
    Sandbox sandbox;
    set_notify_script(sandbox, "trap '' TERM; sleep 600 & cat >> notified; sleep 600");
    BackgroundHook cancelled_hook(sandbox, "git reset --hard", make_unattended_options());
    wait_for_notification(sandbox, 1);

    const TmuxServer tmux(sandbox);
    BackgroundHook approved_hook(sandbox, "git clean -f");
    const Json waiting = wait_for_notification(sandbox, 2);
    CHECK(waiting["event"].get_text() == "waiting");
    CHECK(
        sandbox.run_gatehouse({"approve", "-y", std::string(waiting["hold"].get_text())}).status ==
        0);
    const HookReply approved_reply = approved_hook.wait_for_reply();
    CHECK(approved_reply.decision == "allow");
    // The hook would have reported the timeout if it had waited for it.
    CHECK_THAT(approved_reply.user_message, !Contains("hold.notify"));

    const HookReply cancelled_reply = cancelled_hook.wait_for_reply();
    CHECK(cancelled_reply.decision == "deny");
    CHECK_THAT(cancelled_reply.user_message, Contains("did not exit within 5 seconds"));
    CHECK(wait_until([&] { return !has_orphan_process(sandbox); }));
}

} // namespace
} // namespace gatehouse::test
