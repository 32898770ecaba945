// Tests that a faulty plugin affects neither the host nor other plugins.
#include "integration/sdk/fixtures.hpp"

#include <gatehouse/plugin.h>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;
using FailureCase = std::pair<const char*, const char*>;

/// Returns a config with `options` for the plugin `suspect`, and an ask rule for the same command.
std::string make_config_with_policy(std::string_view options) {
    return make_plugins_config(
        concat(R"("shellgate": {"tools": {"bash": {"ask": ["probe"]}}}, "suspect": )", options));
}

void enable_plugin(const Sandbox& sandbox, std::string_view library,
                   std::string_view options = "true") {
    sandbox.write_file("~/.config/gatehouse/plugins/suspect.so", library);
    sandbox.write_file(k_user_config, make_config_with_policy(options));
}

void check_failure_isolated(const HookReply& reply, const std::string& cause) {
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.user_message, Contains("suspect") && Contains(cause));
}

TEST_CASE("A plugin that fails in either phase is named, and the others' findings stand") {
    const std::string phase = GENERATE("declare", "check");
    const auto [failure_mode, cause] =
        GENERATE(FailureCase{"crash", "Segmentation fault"}, FailureCase{"abort", "Aborted"},
                 FailureCase{"exit", "exited"}, FailureCase{"overflow", "Segmentation fault"},
                 FailureCase{"fail", "it gave up"}, FailureCase{"wild", "crashed"},
                 FailureCase{"nonsense", "which"});
    CAPTURE(phase, failure_mode);
    const Sandbox sandbox;
    enable_plugin(sandbox, read_fixture_library("faulty"),
                  Json::make_object({{phase, failure_mode}}).format_json());
    check_failure_isolated(sandbox.send_bash_event("probe"), cause);
    CHECK(sandbox.send_bash_event("ls").decision == "none");
}

TEST_CASE("An exception is a failure, whether or not the SDK catches it") {
    const std::string phase = GENERATE("declare", "check");
    const auto [bypasses_sdk, cause] =
        GENERATE(FailureCase{"false", "the ledger is missing"}, FailureCase{"true", "crashed"});
    const Sandbox sandbox;
    enable_plugin(sandbox, read_fixture_library("throwing"),
                  concat(R"({"in": ")", phase, R"(", "bare": )", bypasses_sdk, '}'));
    check_failure_isolated(sandbox.send_bash_event("probe"), cause);
}

TEST_CASE("A library that cannot serve is refused with the cause") {
    const Sandbox sandbox;
    const std::string host_version_text =
        concat("this gatehouse has SDK ", GH_SDK_MAJOR, '.', GH_SDK_MINOR);
    const std::vector<std::pair<std::string, std::string>> libraries{
        {read_fixture_library("too-new"), "needs SDK 1.99, and " + host_version_text},
        {read_fixture_library("other-major"), "needs SDK 2.0, and " + host_version_text},
        {read_fixture_library("too-short"), "lacks its size, declare or check"},
        {read_fixture_library("no-entry"), "does not export gatehouse_plugin"},
        {read_fixture_library("crash-on-load"), "Segmentation fault"},
        {read_fixture_library("with-library"), "libhelper-library.so"},
        {read_fixture_library("faulty").substr(0, 2000), "failed"},
        {std::string(100, 'x'), "invalid ELF header"},
        {"", "too short"}};
    for (const auto& [bytes, cause] : libraries) {
        enable_plugin(sandbox, bytes);
        check_failure_isolated(sandbox.send_bash_event("probe", {.session = cause}), cause);
    }
}

TEST_CASE("A check says whether its own failure stops the call") {
    const Sandbox sandbox;
    enable_plugin(sandbox, read_fixture_library("faulty"), R"({"check": "crash", "guards": true})");
    const HookReply reply = sandbox.send_bash_event("probe");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("suspect") && Contains("Segmentation fault"));
    CHECK(sandbox.send_bash_event("ls").decision == "none");

    enable_plugin(sandbox, read_fixture_library("faulty"),
                  R"({"declare": "fail", "guards": true})");
    CHECK(sandbox.send_bash_event("probe").decision == "deny");
    CHECK(sandbox.send_bash_event("ls").decision == "none");
}

TEST_CASE("Noise, stray children and odd bytes do not spoil the reply") {
    const Sandbox sandbox;
    const std::string options =
        GENERATE(R"({"declare": "print"})", R"({"check": "print"})", R"({"declare": "linger"})",
                 R"({"check": "linger"})", R"({"check": "bytes"})");
    CAPTURE(options);
    enable_plugin(sandbox, read_fixture_library("faulty"), options);
    const HookReply reply = sandbox.send_bash_event("probe");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("edition objects") || Contains("quoted"));
    CHECK_THAT(reply.reason, !Contains("\x1b") && !Contains("\xff"));
}

TEST_CASE("A plugin's standard error reaches only its author") {
    const Sandbox sandbox;
    enable_plugin(sandbox, read_fixture_library("faulty"), R"({"check": "print"})");
    CHECK_THAT(sandbox.run_gatehouse({"explain", "probe"}).error_output, !Contains("diagnostics"));
    sandbox.write_file(
        "cases.json", R"([{"shell": "probe", "options": {"check": "print"}, "expect": "refuse"}])");
    CHECK(sandbox.run_gatehouse({"plugin", "test", get_fixture_path("faulty"), "cases.json"})
              .error_output.contains("diagnostics"));
}

TEST_CASE("A stake of no known kind is a failure") {
    const Sandbox sandbox;
    enable_plugin(sandbox, read_fixture_library("faulty"), R"({"check": "stake"})");
    check_failure_isolated(sandbox.send_bash_event("probe"), "stake");
}

TEST_CASE("A rejected pattern is blamed on its plugin, whose other patterns apply") {
    const Sandbox sandbox;
    enable_plugin(sandbox, read_fixture_library("bad-pattern"));
    const HookReply reply = sandbox.send_bash_event("probe");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.user_message, Contains("suspect") && Contains("(unclosed"));
}

TEST_CASE("A third party can neither allow nor rewrite a call") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/plugins/suspect.so", read_fixture_library("faulty"));
    sandbox.write_file(k_user_config, make_plugins_config(R"("suspect": {"check": "allow"})"));
    const HookReply reply = sandbox.send_bash_event("probe");
    CHECK(reply.decision == "none");
    CHECK_FALSE(reply.json.has_member("hookSpecificOutput"));
}

TEST_CASE("A plugin that hangs is stopped at the deadline") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/plugins/suspect.so", read_fixture_library("faulty"));
    // The two phases time out concurrently, each with a separate config.
    std::vector<kit::Process> hooks;
    for (const std::string phase : {"declare", "check"}) {
        const std::string library = sandbox.get_path("~/.config/gatehouse/plugins/suspect.so");
        sandbox.write_file(
            concat("~/", phase, "/gatehouse/config.json"),
            make_config_with_policy(
                Json::make_object({{phase, "hang"}, {"path", library}}).format_json()));
        const RunOptions options{
            .environment = {"XDG_CONFIG_HOME=" + sandbox.get_path("~/" + phase)},
            .input = sandbox
                         .make_tool_event("Bash", Json::make_object({{"command", "probe"}}),
                                          {.session = phase})
                         .format_json()};
        hooks.push_back(
            kit::Process::start(sandbox.make_process_options({k_gatehouse_path, "hook"}, options))
                .value());
    }
    for (kit::Process& hook : hooks) {
        const kit::ProcessResult result =
            hook.wait_for_exit(kit::make_deadline(std::chrono::minutes(2))).value();
        check_failure_isolated(HookReply::parse_output(result.output),
                               "timed out after 10 seconds");
    }
}

TEST_CASE("A plugin that stops loading fails the calls that it last watched") {
    const Sandbox sandbox;
    const bool guards = GENERATE(true, false);
    const std::string options = concat(R"({"guards": )", guards ? "true" : "false");
    enable_plugin(sandbox, read_fixture_library("faulty"), options + '}');
    REQUIRE_THAT(sandbox.send_bash_event("probe").reason, Contains("edition objects"));
    const auto expect_failure = [&](const std::string& cause) {
        const HookReply reply = sandbox.send_bash_event("probe", {.session = cause});
        CHECK(reply.decision == (guards ? "deny" : "ask"));
        CHECK_THAT(guards ? reply.reason : reply.user_message,
                   Contains("suspect failed") && Contains(cause));
        CHECK(sandbox.send_bash_event("ls").decision == "none");
    };
    enable_plugin(sandbox, read_fixture_library("faulty"), options + R"(, "declare": "crash"})");
    expect_failure("Segmentation fault");
    sandbox.run_script("rm -r ~/.cache");
    enable_plugin(sandbox, std::string(100, 'x'), options + '}');
    expect_failure("invalid ELF header");
    sandbox.remove_path("~/.config/gatehouse/plugins/suspect.so");
    expect_failure("suspect.so");

    sandbox.write_file(k_user_config, make_config_with_policy("false"));
    CHECK(sandbox.send_bash_event("probe").decision == "ask");
}

TEST_CASE("A worktree runs the approved copy of a plugin that git ignores") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file("tools/suspect.so", read_fixture_library("faulty"));
    sandbox.write_file(k_project_config,
                       make_plugins_config(R"("suspect": {"path": "../tools/suspect.so"})"));
    sandbox.run_script(
        "git add -f .gatehouse; git commit -qm config; git worktree add -q ../linked");
    CHECK(sandbox.send_bash_event("probe", {.cwd = "../linked"}).decision == "none");
    REQUIRE(sandbox.run_gatehouse({"trust", "--yes"}).status == 0);
    CHECK_THAT(sandbox.send_bash_event("probe", {.cwd = "../linked"}).reason,
               Contains("edition objects"));
}

} // namespace
} // namespace gatehouse::test
