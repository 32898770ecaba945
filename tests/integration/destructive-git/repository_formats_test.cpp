// Partial clones, reftables, and measurements that do not finish.
#include "execution.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {

using Catch::Contains;

TEST_CASE("edits in a partial clone are saved before a move to a commit that is not fetched") {
    const std::string filter = GENERATE("tree:0", "blob:none");
    const std::string command = GENERATE("git reset --hard HEAD~2", "git checkout -f HEAD~2");
    INFO(filter << ' ' << command);
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(
        kit::concat("git config uploadpack.allowFilter true; git clone -q --filter=", filter,
                    " \"file://$PWD\" ../thin; echo mine > ../thin/README.md"));
    const RunOptions in_clone{.cwd = "../thin"};
    sandbox.write_file("../thin/untracked.txt", "mine");
    const std::string reason = sandbox.send_bash_event(command, in_clone).reason;
    CHECK_THAT(reason, Contains("README.md"));
    CHECK((filter != "tree:0" || reason.contains("Not saved: ")));
    sandbox.run_script(command, in_clone);
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.read_file("../thin/README.md") == "mine\n");
}

TEST_CASE("a hold whose measurement failed says that not everything is saved") {
    const Sandbox sandbox(FixtureKind::dirty);
    CHECK_THAT(sandbox.send_bash_event("git reset --hard HEAD~1").reason, !Contains("Not saved"));
    const std::string failing = GENERATE("status", "rev-list");
    sandbox.write_file("~/bin/git",
                       kit::concat("#!/bin/sh\ncase \"$*\" in *' ", failing,
                                   " '*) exit 128;; esac\nPATH=${PATH#*:} exec git \"$@\"\n"));
    const std::string path = sandbox.run_script(R"(chmod +x ~/bin/git; echo -n ~/bin:"$PATH")");
    const HookReply reply =
        sandbox.send_bash_event("git reset --hard HEAD~1", {.environment = {"PATH=" + path}});
    CHECK_THAT(reply.reason, Contains("Not saved: ") && Contains("could not be measured"));
    CHECK(reply.reason.contains("src/app.py") == (failing == "rev-list"));
}

TEST_CASE("stashes and stopped operations are found in a reftable repository") {
    const Sandbox sandbox(FixtureKind::clean);
    if (sandbox
            .run_program(
                {"git", "clone", "-q", "--ref-format=reftable", "../remote.git", "../table"})
            .status != 0) {
        WARN("skipped: reftables need git 2.45 or newer");
        return;
    }
    const RunOptions in_clone{.cwd = "../table"};
    sandbox.run_script(
        "echo table/ >> .gitignore; echo mine >> ../table/README.md; git -C ../table stash -q");
    CHECK_THAT(sandbox.send_bash_event("git stash clear", in_clone).reason, Contains("stash@{0}"));
    sandbox.run_script("mv ../table table");
    CHECK_THAT(sandbox.send_bash_event("rm -rf table").reason, Contains("1 stash"));
    sandbox.run_script("mv table ../table");

    sandbox.run_script(R"(git switch -qc side; echo theirs > README.md; git commit -qam Theirs
              git switch -q main; echo ours > README.md; git commit -qam Ours)",
                       in_clone);
    for (const std::string operation : {"cherry-pick", "revert", "merge", "rebase"}) {
        INFO(operation);
        const std::string abort = kit::concat("git ", operation, " --abort");
        sandbox.run_script(kit::concat("! git ", operation, " side"), in_clone);
        CHECK(sandbox.send_bash_event(abort, in_clone).decision == "none");
        sandbox.run_script("echo resolved > README.md; git add README.md", in_clone);
        CHECK_THAT(sandbox.send_bash_event(abort, in_clone).reason, Contains("README.md"));
        sandbox.run_script(abort, in_clone);
    }
}

} // namespace gatehouse::test
