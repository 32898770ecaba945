// Checkpoints under kills, I/O errors, damage and concurrency, and their cost in system calls.
#include "agent.hpp"
#include "support/platform.hpp"

#include <gatehouse/kit/text.hpp>

#include <future>

namespace gatehouse::test {
namespace {

/// Enough entries for a base file and for threads.
constexpr const char* k_create_large_tree =
    "for d in $(seq 40); do mkdir -p tree/$d; (cd tree/$d; seq 30 | split -l1); done;"
    "git add tree; git commit -qm tree; seq 9 > notes";

TEST_CASE("an unchanged project starts no process and reads no directory") {
    const Agent agent(kit::concat(k_create_large_tree, "; sleep 0.05"));
    agent.run_opaque_call("true");
    for (const bool is_post_event : {false, true}) {
        const std::string trace = agent.trace_event(is_post_event, {"-y"});
        CHECK(trace.find("execve(") == trace.rfind("execve("));
        CHECK_FALSE(trace.contains("getdents"));
        CHECK_FALSE(trace.contains("node_modules"));
        CHECK(trace.contains("tree/40") == !is_post_event);
    }
    agent.run_script("seq 5 > tree/7/xaa; seq 6 > tree/8/new");
    const std::string trace = agent.trace_event(false, {});
    CHECK(trace.find("execve(") == trace.rfind("execve("));
    agent.run_script("rm -r tree/7 tree/8");
    CHECK_THAT(agent.end_program(), Catch::Contains("7/xaa") && Catch::Contains("8/new"));
}

TEST_CASE("a kill or a full disk during a comparison loses nothing") {
    const std::string fault = GENERATE("signal=KILL", "error=ENOSPC");
    const std::string system_call = GENERATE("pwrite64", "renameat2", "fsync");
    const int ordinal = GENERATE(1, 2);
    CAPTURE(fault, system_call, ordinal);
    const Agent agent("seq 9 > notes");
    agent.begin_program();
    agent.run_script("rm notes");
    agent.trace_event(
        true, {"-e", kit::concat("inject=", system_call, ':', fault, ":when=", ordinal, '+')});
    agent.run_opaque_call("true");
    agent.run_undo();
    CHECK(agent.read_file("notes") == agent.run_script("seq 9"));
}

TEST_CASE("a damaged manifest is built again") {
    const Agent agent(k_create_large_tree);
    agent.run_script(kit::concat("for file in ~/.local/state/gatehouse/undo/1/projects/*/",
                                 GENERATE("state", "base-*"), "; do test -f $file; ",
                                 GENERATE("truncate -s 50 $file", "shred -xn1 $file", "rm $file"),
                                 "; done"));
    CHECK_THAT(agent.run_opaque_call("rm -r notes tree/1"),
               Catch::Contains("notes") && !Catch::Contains("xaa"));
    agent.run_undo();
    CHECK(agent.run_script("git status --porcelain") == "?? notes\n");
}

TEST_CASE("a manifest that is damaged during a call loses none of its saved versions") {
    const Agent agent(kit::concat(k_create_large_tree, "; mkdir drafts; seq 5 > drafts/plan"));
    agent.begin_program();
    agent.run_script(kit::concat("rm -r notes drafts; shred -xn1 ",
                                 "~/.local/state/gatehouse/undo/1/projects/*/",
                                 GENERATE("state", "base-*")));
    CHECK_THAT(agent.end_program(), Catch::Contains("./tool") && Catch::Contains("notes") &&
                                        Catch::Contains("drafts/plan"));
    agent.run_undo();
    CHECK(agent.run_script("cat notes drafts/plan") == agent.run_script("seq 9; seq 5"));
}

TEST_CASE("a copy that reaches the time limit continues at the next call") {
    const Agent agent("true");
    agent.run_script("seq 500000 > rows; sleep 0.05");
    // Each of the file's four chunks takes a second to read.
    const std::vector<std::string> options{"-P", agent.get_path("rows"), "-e", "trace=read,lseek"};
    std::vector<std::string> slow_options = options;
    slow_options.insert(slow_options.end(), {"-e", "inject=read:delay_exit=1s"});
    agent.trace_event(false, slow_options);
    agent.end_program();
    CHECK_THAT(agent.trace_event(false, options), Catch::Contains("SEEK_SET"));
    agent.run_script("rm rows");
    CHECK_THAT(agent.end_program(), Catch::Contains("rows"));
    agent.run_undo();
    CHECK(agent.run_script("cksum < rows") == agent.run_script("seq 500000 | cksum"));
}

TEST_CASE("a reflink that differs from the bytes that were read is not stored") {
    const Agent agent("true");
    agent.run_script("seq 300000 > rows");
    const std::string trace =
        agent.trace_event(false, {"-e", "trace=ioctl", "-e", "inject=ioctl:retval=0"});
    CHECK(trace.contains("CLONE") == !k_is_posix_back_end);
    agent.run_script("rm rows");
    agent.end_program();
    agent.run_undo();
    CHECK(agent.run_script("cksum < rows") == agent.run_script("seq 300000 | cksum"));
}

TEST_CASE("pruning keeps the manifest's contents") {
    const Agent agent("seq 9 > notes");
    agent.begin_program();
    agent.run_script("rm notes");
    // An empty schedule makes the next save prune.
    agent.run_script(": > ~/.local/state/gatehouse/undo/1/lock; mkdir ~/other; echo x > ~/other/x");
    agent.send_session_start("startup", {.cwd = "~/other", .session = "other"});
    REQUIRE(!agent.read_file("~/.local/state/gatehouse/undo/1/lock").empty());
    CHECK_THAT(agent.end_program(), Catch::Contains("notes"));
    agent.run_undo();
    CHECK(agent.read_file("notes") == agent.run_script("seq 9"));
}

TEST_CASE("sixteen agents in one project lose nothing") {
    constexpr int k_agent_count = 16;
    const Agent agent("for i in $(seq 16); do echo work-$i > notes-$i; done");
    std::vector<std::future<HookReply>> replies;
    for (int index = 1; index <= k_agent_count; ++index) {
        const auto format_event = [&](bool is_post_event) {
            return agent
                .make_tool_event("Bash", Json::make_object({{"command", "./tool"}}),
                                 Agent::make_call_options(is_post_event, kit::concat('s', index)))
                .format_json();
        };
        replies.push_back(std::async(std::launch::async, [&agent, index, pre = format_event(false),
                                                          post = format_event(true)] {
            agent.send_payload(pre);
            agent.remove_path(kit::concat("notes-", index));
            return agent.send_payload(post);
        }));
    }
    for (auto& reply : replies) {
        CHECK_FALSE(reply.get().is_blocking());
    }
    for (int index = 0; index < k_agent_count; ++index) {
        agent.run_gatehouse({"undo", "--yes"});
    }
    CHECK(agent.run_script("cat notes-* | sort -u | wc -l") == "16\n");
}

} // namespace
} // namespace gatehouse::test
