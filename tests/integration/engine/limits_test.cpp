// Resource limits, inherited signal state and locks that are never released.
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

/// Runs the hook after the shell text `setup`. Its output is a pipe, as it is under a client.
kit::ProcessResult run_hook(const Sandbox& sandbox, std::string_view setup, const Json& event) {
    return sandbox.run_program(
        {"bash", "-c",
         concat("set -o pipefail; (", setup, "; exec ", k_gatehouse_path, " hook) | cat")},
        {.input = event.format_json()});
}

HookReply send_command(const Sandbox& sandbox, std::string_view setup, std::string_view command) {
    const auto result = run_hook(
        sandbox, setup, sandbox.make_tool_event("Bash", Json::make_object({{"command", command}})));
    REQUIRE(result.status == 0);
    return HookReply::parse_output(result.output);
}

TEST_CASE("a file size limit changes no verdict") {
    const Sandbox sandbox(FixtureKind::dirty);
    const std::string setup = concat("ulimit -f ", GENERATE(0, 1, 64));
    CAPTURE(setup);
    CHECK(send_command(sandbox, setup, "ls").decision == "none");
    const HookReply reply = send_command(sandbox, setup, "git reset --hard");
    CHECK(reply.is_blocking());
    CHECK_THAT(reply.text, Contains("src/app.py"));
    CHECK(sandbox.run_script("find .git -name '*.lock'").empty());
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");
}

TEST_CASE("a memory limit gives the right verdict or a refusal that names it") {
    const Sandbox sandbox(FixtureKind::dirty);
    if (GENERATE(false, true)) {
        sandbox.send_session_start();
    }
    const Json large_write = sandbox.make_tool_event(
        "Write", Json::make_object(
                     {{"file_path", sandbox.get_path("a.py")},
                      {"content", "# Now we begin\n" + std::string(6 * kit::k_mebibyte, '\n')}}));
    for (const int mebibytes : {16, 20, 24, 32, 48, 64, 128}) {
        CAPTURE(mebibytes);
        const std::string setup = concat("ulimit -v ", mebibytes * 1024);
        const HookReply held = send_command(sandbox, setup, "git reset --hard");
        CHECK((held.decision == "ask" ||
               (held.decision == "deny" && held.reason.contains("ulimit -v"))));
        const HookReply refused =
            HookReply::parse_output(run_hook(sandbox, setup, large_write).output);
        CHECK_THAT(refused.reason, Contains("narrating-comment") || Contains("ulimit -v"));
    }
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");
}

TEST_CASE("git does not inherit an ignored SIGPIPE") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/bin/git",
                       "#!/bin/bash\ntrap -p PIPE >> ~/traps\nexec /usr/bin/git \"$@\"\n");
    CHECK(send_command(sandbox, "chmod +x ~/bin/git; PATH=~/bin:$PATH; trap '' PIPE",
                       "git reset --hard")
              .is_blocking());
    CHECK(sandbox.read_file("~/traps").empty());
}

TEST_CASE("locks that are never released do not block a call") {
    const Sandbox sandbox;
    sandbox.send_write_event("a.py", "# Now we begin\n");
    const std::string lock_all =
        "find ~/.cache/gatehouse/plans -type f ! -name '*.lock' -delete; "
        "for file in ~/.local/state/gatehouse/log.jsonl ~/.cache/gatehouse/plans/*.lock; do "
        "exec {fd}<$file; flock $fd; done";
    CHECK(send_command(sandbox, lock_all, "echo '# Now we sort' > b.py").decision == "deny");
    CHECK_THAT(sandbox.run_gatehouse({"log"}).output, Contains("Now we sort"));
}

} // namespace
} // namespace gatehouse::test
