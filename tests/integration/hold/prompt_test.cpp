#include "background_hook.hpp"
#include "hold/hold_summary.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

constexpr std::string_view k_prompt_config_path = "~/.config/gatehouse/config.json";

RunOptions make_event_options(const std::vector<Json::Member>& fields) {
    return {.event_fields = Json::make_object(fields)};
}

RunOptions make_permission_request_options() {
    return make_event_options({{"hook_event_name", "PermissionRequest"}});
}

TEST_CASE("The client's prompt has the impact, the lesson and the undo line in nine lines") {
    const Sandbox sandbox;
    sandbox.write_file(k_prompt_config_path, R"({"name": "Harbour crew", "teaching": true})");
    sandbox.run_script("touch file{100..399}");
    const HookReply reply = sandbox.send_bash_event("git clean -f");
    CHECK(reply.decision == "ask");
    CHECK(kit::split_lines(reply.reason).size() <= 9);
    CHECK_THAT(reply.reason, Contains("Harbour crew") && Contains("file100") && Contains(" more") &&
                                 Contains("Undo: gatehouse undo ") && Contains("Why: ") &&
                                 Contains("Instead: "));
}

TEST_CASE("Nine lines hold any card, and a list that is cut says by how much") {
    hold::HoldSummary summary{.heading = "gatehouse", .undo_text = "gatehouse undo k3f9"};
    summary.findings.push_back(
        {.impact = "delete", .items = {30, std::string(50, 'x')}, .omitted_item_count = 70});
    CHECK_THAT(hold::format_prompt_text(summary, 80), Contains("and 94 more"));
    summary.lesson = summary.alternative = summary.unsaved_text = std::string(500, 'y');
    for (int finding_count = 1; finding_count < 8; ++finding_count) {
        summary.findings.push_back(summary.findings.front());
        CHECK(kit::split_lines(hold::format_prompt_text(summary, 80)).size() <= 9);
    }
}

TEST_CASE("The prompt is closed at the deadline") {
    const Sandbox sandbox;
    sandbox.write_file(k_prompt_config_path, R"({"hold": {"timeoutSeconds": 1}})");
    sandbox.write_file("notes.txt", "mine");
    REQUIRE(sandbox.send_bash_event("git clean -f").decision == "ask");
    const Json decision = sandbox.send_bash_event("git clean -f", make_permission_request_options())
                              .json["hookSpecificOutput"]["decision"];
    CHECK(decision["behavior"].get_text() == "deny");
    CHECK_THAT(decision["message"].get_text(),
               Contains("notes.txt") && Contains("gatehouse approve"));
    CHECK(read_last_outcome(sandbox) == "timed out");
    CHECK(sandbox.send_bash_event("git clean -f", make_permission_request_options()).decision ==
          "none");

    // The call never ran, so `undo` without an id must not revert later changes.
    sandbox.write_file("notes.txt", "later");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 1);
    sandbox.remove_path("notes.txt");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);

    // The session's later holds do not wait, until the user sends a prompt.
    CHECK_THAT(sandbox.send_bash_event("git reset --hard").reason, Contains("an earlier hold"));
    CHECK(sandbox.send_bash_event("git reset --hard", {.session = "other"}).decision == "ask");
    sandbox.send_bash_event(
        "", make_event_options({{"hook_event_name", "UserPromptSubmit"}, {"prompt", "Go on"}}));
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");
}

TEST_CASE("Other prompts, and a subagent's, are left alone at once") {
    const Sandbox sandbox;
    REQUIRE(sandbox.send_bash_event("git clean -f").decision == "ask");
    CHECK(sandbox.send_bash_event("make", make_permission_request_options()).decision == "none");
    const RunOptions subagent_options =
        make_event_options({{"hook_event_name", "PermissionRequest"}, {"agent_id", "a1"}});
    CHECK(sandbox.send_bash_event("git clean -f", subagent_options).decision == "none");
}

TEST_CASE("The answer at the prompt reaches the log, and ends the watch") {
    const Sandbox sandbox;
    RunOptions call_options = make_event_options({{"tool_use_id", "toolu_7"}});
    REQUIRE(sandbox.send_bash_event("git clean -f", call_options).decision == "ask");
    const auto read_hold_records = [&] {
        return sandbox.run_script("cat ~/.local/state/gatehouse/holds/*");
    };
    const std::string initial_records = read_hold_records();
    BackgroundHook watcher(sandbox, "git clean -f", make_permission_request_options());
    REQUIRE(wait_until([&] {
        return sandbox.run_script("cat ~/.local/state/gatehouse/holds/* || true") !=
               initial_records;
    }));
    const bool is_approved = GENERATE(true, false);
    if (is_approved) {
        call_options.event_fields = call_options.event_fields.merge_members(
            Json::make_object({{"hook_event_name", "PostToolUseFailure"}}));
        sandbox.send_bash_event("git clean -f", call_options);
    } else {
        watcher.send_signal("TERM");
    }
    CHECK(watcher.wait_for_reply().decision == "none");
    CHECK(read_last_outcome(sandbox) == (is_approved ? "proceeded" : "declined"));
    CHECK(sandbox.run_gatehouse({"approve", "--yes"}).status == (is_approved ? 1 : 0));
}

/// Holds `command`, and returns the hook that watches its prompt once that has started.
BackgroundHook open_prompt(const Sandbox& sandbox, std::string_view command) {
    REQUIRE(sandbox.send_bash_event(command).decision == "ask");
    const auto read_records = [&] {
        return sandbox.run_script("cat ~/.local/state/gatehouse/holds/* || true");
    };
    const std::string initial_records = read_records();
    BackgroundHook watcher(sandbox, command, make_permission_request_options());
    REQUIRE(wait_until([&] { return read_records() != initial_records; }));
    return watcher;
}

TEST_CASE("A call that ran and was then interrupted is logged as proceeded, and can be undone") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file("README.md", "mine");
    BackgroundHook watcher = open_prompt(sandbox, "git reset --hard");
    sandbox.run_script("git reset -q --hard");
    watcher.send_signal("TERM");
    CHECK(watcher.wait_for_reply().decision == "none");
    CHECK(read_last_outcome(sandbox) == "proceeded");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.read_file("README.md") == "mine");
}

TEST_CASE("The shell that the client starts for the command shows that the answer was Yes") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    BackgroundHook watcher = open_prompt(sandbox, "timeout '100' git clean -f");
    const std::string arguments = R"(eval 'timeout '"'100'"' git clean -f' < /dev/null)";
    const auto shell = kit::Process::start(
        sandbox.make_process_options({"bash", "-c", R"(exec -a "$0" sleep 100)", arguments}));
    CHECK(watcher.wait_for_reply().decision == "none");
    CHECK(read_last_outcome(sandbox) == "proceeded");
}

TEST_CASE("A listed file that is edited while the prompt is open is saved again") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "early");
    const BackgroundHook watcher = open_prompt(sandbox, "git clean -f");
    sandbox.write_file("notes.txt", "late");
    REQUIRE(wait_until([&] {
        return kit::split_lines(sandbox.run_gatehouse({"undo", "--list"}).output).size() >= 2;
    }));
    sandbox.run_script("git clean -f");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.read_file("notes.txt") == "late");
}

TEST_CASE("The prompt is closed once more is at stake than it shows") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "early");
    BackgroundHook watcher = open_prompt(sandbox, "git clean -f");
    sandbox.write_file("more.txt", "late");
    CHECK(watcher.wait_for_reply().json["hookSpecificOutput"]["decision"]["behavior"].get_text() ==
          "deny");
    CHECK(read_last_outcome(sandbox) == "outdated");
}

TEST_CASE("approve answers the client's open prompt") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    BackgroundHook watcher = open_prompt(sandbox, "git clean -f");
    CHECK_THAT(sandbox.run_gatehouse({"approve", "--list"}).output, Contains("asked"));
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    CHECK(watcher.wait_for_reply().json["hookSpecificOutput"]["decision"] ==
          Json::parse(R"({"behavior": "allow"})"));
    CHECK(read_last_outcome(sandbox) == "proceeded");
    CHECK(sandbox.send_bash_event("git clean -f").decision == "ask");
}

TEST_CASE("An approval covers the same impact or a smaller one") {
    struct ApprovalCase {
        std::string command, change, expected_decision;
    };
    const std::string reset_database = "npx prisma migrate reset --force";
    const ApprovalCase sample = GENERATE_COPY(values<ApprovalCase>({
        {"git reset --hard", "echo more >> README.md", "allow"},
        {"git reset --hard", "git restore README.md", "allow"},
        {"git reset --hard", "git stash -q", "allow"},
        {"git reset --hard", "echo more >> docs/api.md", "deny"},
        {"git reset --hard HEAD~1", "git commit -qm More --allow-empty", "deny"},
        {"git stash drop", "git stash -q", "deny"},
        {"git clean -fd scratch", "touch scratch/{1..9}", "deny"},
        {"git push -f origin main", "echo more >> docs/api.md", "allow"},
        {reset_database, "echo OTHER=1 >> .env", "allow"},
        {reset_database, "sed -i s/staging/production/ .env", "deny"},
        {reset_database, "sed -i s/first/second/ .env", "deny"},
    }));
    INFO(sample.command << " after " << sample.change);
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("prisma/schema.prisma", R"(datasource db { url = env("DATABASE_URL") })");
    sandbox.write_file(".env", "DATABASE_URL=postgres://staging.example/first\n");
    REQUIRE(sandbox.send_bash_event(sample.command, make_unattended_options()).decision == "deny");
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    sandbox.run_script(sample.change);
    const HookReply retry = sandbox.send_bash_event(sample.command, make_unattended_options());
    CHECK(retry.decision == sample.expected_decision);
    if (retry.decision == "deny") {
        CHECK_THAT(retry.reason, Contains("since the last answer"));
        REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
        CHECK(sandbox.send_bash_event(sample.command, make_unattended_options()).decision ==
              "allow");
    }
}

TEST_CASE("An irreversible hold gets the client's prompt only if hold.via says so") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    const HookReply cancel_reply = sandbox.send_bash_event("shred notes.txt");
    CHECK(cancel_reply.decision == "deny");
    CHECK_THAT(cancel_reply.reason, Contains("gatehouse approve"));
    sandbox.write_file(k_prompt_config_path, R"({"hold": {"via": "client"}})");
    const HookReply ask_reply = sandbox.send_bash_event("shred notes.txt");
    CHECK(ask_reply.decision == "ask");
    CHECK_THAT(ask_reply.reason, Contains("Undo: none"));
}

TEST_CASE("An approval is for one run of one command in one directory") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    CHECK(sandbox.run_gatehouse({"approve", "--yes"}).status == 1);
    const std::string reason =
        sandbox.send_bash_event("git clean -f", make_unattended_options()).reason;
    CHECK(sandbox.run_gatehouse({"approve", "--yes"}, {.cwd = "~/other"}).status == 1);
    CHECK(sandbox.run_gatehouse({"approve"}).status == 2);
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options()).decision == "deny");

    const kit::ProcessResult approve_result = sandbox.run_gatehouse(
        {"approve", "--yes", reason.substr(reason.rfind(' ') + 1)}, {.cwd = "~/other"});
    CHECK_THAT(approve_result.output, Contains("notes.txt"));
    CHECK(sandbox.send_bash_event("git clean -fd", make_unattended_options()).decision == "deny");
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options("src")).decision ==
          "deny");
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options()).decision == "allow");
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options()).decision == "deny");
}

TEST_CASE("An approval lapses after ten minutes, and a damaged record approves nothing") {
    const Sandbox sandbox;
    sandbox.send_bash_event("git clean -f", make_unattended_options());
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    sandbox.run_script("touch -d '11 minutes ago' ~/.local/state/gatehouse/holds/*");
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options()).decision == "deny");
    sandbox.run_script("truncate -s 70 ~/.local/state/gatehouse/holds/*");
    CHECK(sandbox.run_gatehouse({"approve", "--yes"}).status == 1);
}

TEST_CASE("Damaged state changes no verdict, and what is written next is whole") {
    const Sandbox sandbox;
    const std::string corruption_command = GENERATE("truncate -s 0", "truncate -s 9", "shred -xn1");
    sandbox.write_file("notes.txt", "mine");
    sandbox.send_bash_event("git clean -fd");
    sandbox.send_bash_event("git clean -f", make_unattended_options());
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    sandbox.run_script("cd ~/.local/state/gatehouse; cp log.jsonl log.previous.jsonl\n"
                       "find holds undo log.* -type f -exec " +
                       corruption_command + " {} +");

    CHECK(sandbox.run_gatehouse({"approve", "--yes"}).status == 1);
    CHECK(sandbox.send_bash_event("git clean -fd", make_permission_request_options()).decision ==
          "none");
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options()).decision == "deny");
    CHECK(sandbox.send_bash_event("git clean -f").decision == "ask");
    CHECK(read_last_outcome(sandbox) == "asked");
    sandbox.remove_path("notes.txt");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.read_file("notes.txt") == "mine");
}

TEST_CASE("A hook that is killed while it saves leaves no snapshot, lock or process") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/bin/git", R"(#!/bin/sh
        case "$*" in *pack-objects*) : > ~/saving; exec sleep 100;; esac
        PATH=${PATH#*:} exec git "$@")");
    const std::string path =
        sandbox.run_script("chmod +x ~/bin/git; printf %s \"$HOME/bin:$PATH\"");
    const BackgroundHook hook(sandbox, "git reset --hard", {.environment = {"PATH=" + path}});
    REQUIRE(wait_until([&] { return sandbox.has_path("~/saving"); }));
    hook.send_signal("KILL");
    CHECK(wait_until([&] { return !has_orphan_process(sandbox); }));
    const kit::ProcessResult list_result = sandbox.run_gatehouse({"undo", "--list"});
    CHECK(list_result.output.empty());
    CHECK_THAT(list_result.error_output, !Contains("damaged"));
    CHECK_THAT(sandbox.send_bash_event("git reset --hard").reason,
               Contains("Undo: gatehouse undo "));
}

TEST_CASE("Nothing runs without an undo unless the person was told beforehand") {
    const Sandbox sandbox;
    sandbox.run_script("echo mine > notes.txt; truncate -s 1100M huge");
    sandbox.send_bash_event("git clean -f", make_unattended_options());
    CHECK_THAT(sandbox.run_gatehouse({"approve", "--yes"}).output, Contains("huge (over 1 GiB)"));
    sandbox.write_file("~/.local/state/gatehouse/undo/1/chunks", "a file in the directory's place");
    CHECK_THAT(sandbox.send_bash_event("git clean -f", make_unattended_options()).reason,
               Contains("could not be saved"));
    CHECK_THAT(sandbox.run_gatehouse({"approve", "--yes"}).output, Contains("Undo      none"));
    CHECK(sandbox.send_bash_event("git clean -f", make_unattended_options()).decision == "allow");
}

TEST_CASE("Without a home directory, or with tmux gone, a hold still asks") {
    const Sandbox sandbox;
    sandbox.write_file("notes.txt", "mine");
    const HookReply reply = sandbox.send_bash_event(
        "git clean -f",
        {.environment = {"HOME", "TMUX=" + sandbox.get_path("~/gone,1,0"), "TMUX_PANE=%0"}});
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.reason, Contains("notes.txt") && Contains("Undo: none"));
}

} // namespace
} // namespace gatehouse::test
