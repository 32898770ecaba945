#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

TEST_CASE("rules new starts a command rule that is in force") {
    const Sandbox sandbox;
    const auto create_rule = [&](const std::string& name, const std::string& command) {
        return sandbox.run_gatehouse(
            {"rules", "new", name, "--command", command, "-m", "Wipes: the #1 \"heron\" data."});
    };
    CHECK(create_rule("deployer", "deployer data wipe --force --env=live").status == 0);
    CHECK(std::ranges::count(sandbox.read_file(".gatehouse/commands/deployer.yaml"), '\n') == 10);
    CHECK_THAT(sandbox.send_bash_event("deployer --env live data --force wipe").text,
               Contains("Wipes: the #1 \"heron\" data."));
    CHECK(sandbox.send_bash_event("deployer data wipe --force --env test").decision == "none");
    CHECK(sandbox.run_gatehouse({"rules", "test", "deployer"}).status == 0);
    CHECK_THAT(sandbox.run_gatehouse({"rules", "list"}).output, Contains("deployer/wipe"));

    CHECK(create_rule("deployer", "deployer reset").status != 0);
    CHECK(create_rule("terraform", "terraform import").status != 0);
    for (const char* command : {"", "--force", "a -e live", "a | b", "a --"}) {
        CAPTURE(command);
        CHECK(create_rule("other", command).status != 0);
    }
}

TEST_CASE("rules test reports the wrong samples of a command rule") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/commands/ops.yaml", R"(program: terraform
rules:
  - name: import
    subcommand: import
    reason: Imports.
    shouldMatch: [terraform import a b, terraform destroy]
    shouldPass: [terraform apply -destroy, terraform import c d]
)");
    const auto result = sandbox.run_gatehouse({"rules", "test", "ops/import"});
    CHECK(result.status != 0);
    CHECK_THAT(result.output, Contains("should match: terraform destroy") &&
                                  Contains("should pass: terraform import c d") &&
                                  !Contains("import a b") && !Contains("apply"));
}

TEST_CASE("rules test does not depend on this machine's targets") {
    Sandbox sandbox;
    sandbox.write_file("~/.kube/config", "current-context: kind-dev\n");
    sandbox.set_environment("AWS_ENDPOINT_URL=http://localhost:4566");
    const auto result = sandbox.run_gatehouse({"rules", "test", "kubectl", "aws"});
    CAPTURE(result.output);
    CHECK(result.status == 0);
}

} // namespace
} // namespace gatehouse::test
