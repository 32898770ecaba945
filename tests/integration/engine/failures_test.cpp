// Tests failures in the hook's installation, environment and process.
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

Json make_shell_event(const Sandbox& sandbox, std::string_view command) {
    return sandbox.make_tool_event("Bash", Json::make_object({{"command", command}}));
}

/// Returns the processes whose HOME is that of `sandbox`, after waiting up to 10 seconds for them
/// to exit.
std::string list_orphan_processes(const Sandbox& sandbox) {
    const std::string list_command =
        concat("grep -lzx HOME=", sandbox.get_home(), " /proc/[0-9]*/environ 2>/dev/null");
    return sandbox.run_script(
        concat("exec env -u HOME bash -c 'for try in {1..100}; do found=$(", list_command,
               R"(); [ -z "$found" ] && exit; sleep 0.1; done; echo "$found"')"));
}

/// A copy of the build output that a test may corrupt.
class InstallationCopy {
public:
    explicit InstallationCopy(const Sandbox& sandbox) : m_sandbox(&sandbox) {
        sandbox.run_script("mkdir ~/copy; cp -r " GATEHOUSE_BUILD_DIR "/{bin,lib,share} ~/copy");
    }

    void replace_plugin(std::string_view name, std::string_view bytes) const {
        m_sandbox->write_file(concat("~/copy/lib/gatehouse/plugins/", name, ".so"), bytes);
    }

    HookReply send_event(const Json& event) const {
        const auto result = m_sandbox->run_program(
            {m_sandbox->get_path("~/copy/bin/gatehouse"), "hook"}, {.input = event.format_json()});
        REQUIRE(result.status == 0);
        return HookReply::parse_output(result.output);
    }

    HookReply send_bash_event(std::string_view command) const {
        return send_event(make_shell_event(*m_sandbox, command));
    }

private:
    const Sandbox* m_sandbox;
};

TEST_CASE("a guard that will not load refuses what it would have watched, and nothing else") {
    const Sandbox sandbox(FixtureKind::dirty);
    const InstallationCopy installation(sandbox);
    CHECK(installation.send_bash_event("git reset --hard").decision == "ask");
    installation.replace_plugin("destructive-git", "not a library");
    const HookReply reply = installation.send_bash_event("git reset --hard");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("destructive-git") && Contains("cannot load the library"));
    CHECK(installation.send_bash_event("git status").decision == "none");
    CHECK(installation.send_bash_event("rm -rf scratch").decision == "ask");
}

TEST_CASE("when a plugin of style fails, the call goes on with the other findings") {
    const Sandbox sandbox(FixtureKind::dirty);
    const InstallationCopy installation(sandbox);
    for (const auto* name : {"guardrails", "chaining", "guidance"}) {
        installation.replace_plugin(name, "");
    }
    const HookReply first_reply = installation.send_bash_event("echo '# Now we begin' > new.py");
    CHECK(first_reply.decision == "none");
    CHECK_THAT(first_reply.user_message, Contains("guardrails"));
    CHECK(installation.send_bash_event("ls && git reset --hard").decision == "ask");
}

TEST_CASE("a guard that crashes in the hook's own process refuses the call") {
    const Sandbox sandbox;
    const InstallationCopy installation(sandbox);
    installation.replace_plugin("destructive-fs", sandbox.read_file(CRASHING_PLUGIN));
    CHECK_THAT(installation.send_bash_event("fail abort").reason,
               Contains("destructive-fs failed") && Contains("Aborted"));
    CHECK_THAT(installation.send_bash_event("fail overflow").reason,
               Contains("Segmentation fault"));
    CHECK(installation.send_bash_event("ls").decision == "none");
}

TEST_CASE("after a crash in the hook's own process, the other plugins' findings still count") {
    const Sandbox sandbox(FixtureKind::dirty);
    const InstallationCopy installation(sandbox);
    installation.replace_plugin("destructive-fs", sandbox.read_file(CRASHING_PLUGIN));
    const std::string mode = GENERATE("abort", "overflow", "corrupt");
    // The padding exceeds a pipe's capacity, and its escapes are rewritten by in-place parsing.
    const std::string padding(GENERATE(0UZ, 300'000UZ), '"');
    const std::string setup = GENERATE("", "ulimit -f 0; ");
    CAPTURE(mode, padding.size(), setup);
    const Json event =
        make_shell_event(sandbox, concat("warn ", mode, " # ", padding, "\ngit reset --hard"));
    const HookReply reply = HookReply::parse_output(sandbox.run_script(
        concat("set -o pipefail; (", setup, "cd ~/copy; exec bin/gatehouse hook) | cat"),
        {.input = event.format_json()}));
    CHECK(reply.is_blocking());
    CHECK_THAT(reply.reason, Contains("git reset") && !Contains("failed"));
    CHECK_THAT(reply.user_message, Contains("destructive-fs failed: crashed"));
    CHECK(list_orphan_processes(sandbox).empty());
}

TEST_CASE("a guard that hangs in the hook's own process refuses the call") {
    const Sandbox sandbox;
    const InstallationCopy installation(sandbox);
    installation.replace_plugin("destructive-fs", sandbox.read_file(CRASHING_PLUGIN));
    const HookReply reply = installation.send_bash_event("fail hang");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("destructive-fs failed: timed out after 10 seconds"));
}

TEST_CASE("explain and scan name a bundled plugin that crashes") {
    const Sandbox sandbox(FixtureKind::dirty);
    const InstallationCopy installation(sandbox);
    installation.replace_plugin("destructive-fs", sandbox.read_file(CRASHING_PLUGIN));
    const std::string program = sandbox.get_path("~/copy/bin/gatehouse");
    const auto explanation =
        sandbox.run_program({program, "explain", "-"}, {.input = "fail corrupt; git reset --hard"});
    CHECK_THAT(explanation.output,
               Contains("destructive-fs failed") && Contains("from destructive-git"));

    sandbox.run_script("mkdir many; for name in {1..20}; do echo overflow >many/$name; done");
    const auto scan = sandbox.run_program({program, "scan", "-j", "4", "many"});
    CHECK(scan.status == 2);
    CHECK_THAT(scan.error_output, Contains("destructive-fs failed"));
}

TEST_CASE("without the second program, shell calls are refused and file tools work") {
    const Sandbox sandbox;
    const InstallationCopy installation(sandbox);
    sandbox.remove_path("~/copy/lib/gatehouse/gatehouse-tool");
    const HookReply shell_reply = installation.send_bash_event("ls");
    CHECK(shell_reply.decision == "deny");
    CHECK_THAT(shell_reply.reason, Contains("gatehouse-tool"));
    CHECK(installation
              .send_event(sandbox.make_tool_event(
                  "Write", Json::make_object({{"file_path", "a"}, {"content", "a"}})))
              .decision == "none");
}

TEST_CASE("the program finds its files through a link or a relative path") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.run_script(concat("mkdir ~/links; ln -s ", k_gatehouse_path, " ~/links/guard"));
    const std::string output =
        sandbox.run_script("cd ~/links; ./guard hook",
                           {.input = make_shell_event(sandbox, "git reset --hard").format_json()});
    CHECK(HookReply::parse_output(output).decision == "ask");
}

TEST_CASE("without HOME or git, what would be stopped still is") {
    const Sandbox sandbox(FixtureKind::dirty);
    const RunOptions options{.environment = {GENERATE("HOME", "PATH=/nowhere")}};
    CHECK(sandbox.send_bash_event("git reset --hard", options).is_blocking());
    CHECK(sandbox.send_bash_event("rm -rf scratch", options).is_blocking());
    CHECK(sandbox.send_write_event("a.py", "# Now we begin", options).is_blocking());
    CHECK(sandbox.send_bash_event("git status", options).decision == "none");
}

TEST_CASE("closed standard input is no event") {
    const Sandbox sandbox;
    CHECK(sandbox.run_script(concat(k_gatehouse_path, " hook <&-")).empty());
}

TEST_CASE("on a full disk the verdicts are the same") {
    const Sandbox sandbox(FixtureKind::dirty);
    const auto evaluate_on_full_disk = [&](std::string_view command) {
        const std::string script = concat("mkdir -p ~/full; mount -t tmpfs -o size=4k none ~/full; "
                                          "head -c 4096 /dev/zero > ~/full/ballast; "
                                          "XDG_CACHE_HOME=~/full XDG_STATE_HOME=~/full ",
                                          k_gatehouse_path, " hook");
        const auto result =
            sandbox.run_program({"unshare", "--map-root-user", "--mount", "bash", "-ec", script},
                                {.input = make_shell_event(sandbox, command).format_json()});
        REQUIRE(result.error_output.empty());
        return HookReply::parse_output(result.output).decision;
    };
    CHECK(evaluate_on_full_disk("ls") == "none");
    CHECK(evaluate_on_full_disk("git reset --hard") == "ask");
    CHECK(evaluate_on_full_disk("rm notes.txt") == "ask");
}

TEST_CASE("a hook that is killed at any point leaves no process and no wrong answer behind") {
    const Sandbox sandbox(FixtureKind::dirty);
    std::mt19937 random_engine(5);
    const RunOptions options{.input = make_shell_event(sandbox, "git reset --hard").format_json()};
    for (int iteration = 0; iteration < 12; ++iteration) {
        sandbox.run_script(concat(iteration % 2 == 0 ? "rm -rf ~/.cache; " : "",
                                  "timeout --foreground -s KILL 0.0", 10 + (random_engine() % 90),
                                  ' ', k_gatehouse_path, " hook || true"),
                           options);
        CHECK(sandbox.send_bash_event("git reset --hard").decision == "ask");
    }
    CHECK(list_orphan_processes(sandbox).empty());
}

TEST_CASE("a git that hangs dies with the hook") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/bin/git", "#!/bin/sh\ntouch ~/started; exec sleep 600\n");
    sandbox.run_script(concat("chmod +x ~/bin/git; PATH=~/bin:$PATH ", k_gatehouse_path,
                              " hook <&0 &\n"
                              "until [ -e ~/started ]; do sleep 0.02; done; kill -KILL $!"),
                       {.input = make_shell_event(sandbox, "git reset --hard").format_json()});
    CHECK(list_orphan_processes(sandbox).empty());
}

} // namespace
} // namespace gatehouse::test
