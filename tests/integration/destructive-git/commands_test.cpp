// Tests labelled commands in the two standard fixtures. The commands are not executed.
#include "support/scenario_runner.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {

TEST_CASE("git commands that lose work are stopped") {
    check_labelled_commands("git");
    check_labelled_commands("git", "git-commands.jsonl");
}

TEST_CASE("commands that only look destructive pass") {
    check_labelled_commands("lookalike");
    check_labelled_commands("lookalike", "git-commands.jsonl");
}

TEST_CASE("everyday commands pass") {
    check_labelled_commands("daily");
}

TEST_CASE("a push to a protected branch is held") {
    run_scenarios("protected-branches.jsonl");
}

TEST_CASE("holds name what would be lost") {
    run_scenarios("holds.jsonl");
}

} // namespace gatehouse::test
