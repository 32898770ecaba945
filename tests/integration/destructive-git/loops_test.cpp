// A loop over files starts a fixed number of git processes, and gets the same decision as its
// commands.
#include "execution.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

/// Returns how many git processes the hook starts for `command`, which must get
/// `expected_decision`.
std::size_t count_git_processes(const Sandbox& sandbox, const std::string& command,
                                std::string_view expected_decision) {
    sandbox.write_file("~/bin/git",
                       "#!/bin/sh\necho >> ~/git-calls\nPATH=${PATH#*:} exec git \"$@\"\n");
    const std::string path =
        sandbox.run_script(R"(chmod +x ~/bin/git; : > ~/git-calls; echo -n ~/bin:"$PATH")");
    const HookReply reply = sandbox.send_bash_event(command, {.environment = {"PATH=" + path}});
    INFO(reply.text);
    CHECK(reply.decision == expected_decision);
    CHECK_THAT(reply.text, !Catch::Contains("measured"));
    return sandbox.read_file("~/git-calls").size();
}

} // namespace

TEST_CASE("the number of git processes does not depend on a loop's length") {
    const Sandbox sandbox(FixtureKind::clean);
    // The first checkpoint runs git too.
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"checkpoints": false})");
    run_setup_script(sandbox,
                     R"(mkdir -p many/{100..249}; for d in many/*; do echo $d > $d/a.txt; done
                    git add many; git commit -qm Many
                    for d in many/*; do echo "create refs/heads/old-$d HEAD~1"; done |
                        git update-ref --stdin)");
    const auto check_loop = [&](std::string_view body, std::string_view expected_decision) {
        INFO(body);
        const auto count_loop_processes = [&](std::string_view glob) {
            return count_git_processes(sandbox,
                                       kit::concat("for d in ", glob, "; do ", body, "; done"),
                                       expected_decision);
        };
        CHECK(count_loop_processes("many/*") == count_loop_processes("many/1[01]*"));
    };
    for (const char* body :
         {"git restore $d/a.txt", "git restore -SW -s HEAD~1 $d", "git restore \"$d/*.txt\"",
          "git checkout $d/a.txt", "git checkout HEAD -- $d/", "git rm $d/a.txt", "git rm -rf $d",
          "git reset $d/a.txt", "git -C $d restore a.txt", "(cd $d && git checkout .)",
          "git add $d && git restore $d", "git branch -D old-$d"}) {
        check_loop(body, "none");
    }
    run_setup_script(sandbox,
                     "git switch -q old-many/249; commit a.md unmerged; git switch -q main");
    CHECK_THAT(
        predict_loss(sandbox, "for d in many/*; do git branch -D old-$d; done").format_impact(),
        Catch::Contains("Add unmerged"));
    sandbox.run_script("for d in many/*; do echo edit >> $d/a.txt; done");
    check_loop("git restore $d/a.txt", "ask");
}

TEST_CASE("a command late in a loop has the same impact as it has alone") {
    const Sandbox sandbox(FixtureKind::dirty);
    run_setup_script(sandbox,
                     R"(commit 'app/[id].tsx' route; commit app/i.tsx other; commit src.py sibling
                    work 'app/[id].tsx' route-edit; work app/i.tsx other-edit; work src.py edit
                    git branch docs/api.md origin/release; work RELEASE.md mine)");
    const std::string loop = "for i in 1 2 3 4 5 6 7 8 9; do git restore Makefile; "
                             "git restore -s v1.0 Makefile; git checkout -- Makefile; "
                             "git restore -s missing$i Makefile; done; ";
    for (const char* command :
         {"git restore src", "git restore src/", "git restore ./docs/../src/app.py",
          "git restore '*.py'", "git restore 'app/[id].tsx'",
          "git restore ':(literal)app/[id].tsx'", "git restore . ':(exclude)src'",
          "git restore . ':!src'", "git restore ':(icase)readme.md'", "git -C src restore .",
          "git -C src restore ../tests", "git -C docs restore :/src", "git restore \"$PWD/src\"",
          "git restore -SW -s v1.0 src", "git rm -rf src", "git -C vendor/lib restore .",
          "git checkout README.md", "git checkout -f docs/api.md",
          "git checkout -f origin/release"}) {
        INFO(command);
        const LossPrediction expected = predict_loss(sandbox, command);
        CHECK(expected.is_held);
        CHECK(predict_loss(sandbox, loop + command).impact_items == expected.impact_items);
    }
    CHECK_FALSE(predict_loss(sandbox, loop + "git restore docs sr 'src/c*'").is_held);
}

} // namespace gatehouse::test
