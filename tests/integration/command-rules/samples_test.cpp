// Sends the samples of the built-in rules to the hook. No sample is executed.
#include "support/sandbox.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/directories.hpp>

#include <catch2/catch.hpp>
#include <yaml-cpp/yaml.h>

namespace gatehouse::test {
namespace {

void check_rule_samples(const Sandbox& sandbox, const YAML::Node& rule) {
    CAPTURE(rule["name"].Scalar());
    CHECK((rule["tool"] || (rule["shouldMatch"].size() > 0 && rule["shouldPass"].size() > 0)));
    for (const YAML::Node& sample : rule["shouldMatch"]) {
        CAPTURE(sample.Scalar());
        const HookReply reply = sandbox.send_bash_event(sample.Scalar());
        CHECK(reply.decision == (rule["irreversible"] ? "deny" : "ask"));
        CHECK_THAT(reply.text, Catch::Contains(rule["reason"].Scalar()));
    }
    for (const YAML::Node& sample : rule["shouldPass"]) {
        CAPTURE(sample.Scalar());
        const HookReply reply = sandbox.send_bash_event(sample.Scalar());
        CAPTURE(reply.text, reply.user_message);
        CHECK(reply.decision == "none");
    }
}

TEST_CASE("Every built-in command rule decides its samples") {
    const std::string directory = GATEHOUSE_BUILD_DIR "/share/gatehouse/rules/commands/";
    const std::vector<std::string> names = kit::read_sorted_names(directory).value();
    REQUIRE(!names.empty());
    const Sandbox sandbox;
    CHECK(sandbox.send_bash_event("ls").user_message.empty());
    for (const std::string& name : names) {
        CAPTURE(name);
        for (const YAML::Node& rule : YAML::LoadFile(directory + name)["rules"]) {
            check_rule_samples(sandbox, rule);
        }
    }
}

TEST_CASE("Labelled commands of the built-in tools get their verdicts") {
    check_labelled_commands("tools", "tool-commands.jsonl");
}

TEST_CASE("The accuracy benchmark's commands get their verdicts") {
    check_labelled_commands("remote", "remote-commands.jsonl");
    check_labelled_commands("local", "local-commands.jsonl");
}

TEST_CASE("Command rule scenarios") {
    run_scenarios("command-rules.jsonl");
}

} // namespace
} // namespace gatehouse::test
