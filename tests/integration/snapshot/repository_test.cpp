// Undo in linked work trees, sparse checkouts and reftable repositories, and after a failure.
#include "helpers.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr std::string_view k_prune =
    "git reflog expire --expire-unreachable=now --all; git gc -q --prune=now";

/// Returns false if this git has no reftable backend.
bool create_reftable_repository(const Sandbox& sandbox) {
    if (sandbox
            .run_program(
                {"git", "init", "-q", "--ref-format=reftable", sandbox.get_path("~/probe")})
            .status != 0) {
        return false;
    }
    sandbox.run_script(R"(rm -rf .git; git init -q -b main --ref-format=reftable
              git config user.name Dev; git config user.email dev@example.invalid
              for n in 1 2 3; do echo $n > file; git add file; git commit -qm "Commit $n"; done
              for n in 1 2 3; do echo stash$n > file; git stash -q; done
              git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main)");
    return true;
}

TEST_CASE("A hard reset is undone after git has pruned its commits") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script("echo c > c.txt; git add c.txt; git commit -qm c; echo mine >> README.md");
    const std::string_view state =
        "git rev-parse HEAD; git status --porcelain; git diff; cat c.txt";
    const std::string expected = sandbox.run_script(state);
    evaluate_and_execute(sandbox, "git reset --hard HEAD~1");
    sandbox.run_script(k_prune);
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == expected);
}

TEST_CASE("A reftable repository gets back its refs, HEAD and stash order") {
    const Sandbox sandbox;
    if (!create_reftable_repository(sandbox)) {
        return;
    }
    const std::string command = GENERATE("git reset --hard HEAD~1", "git branch -D side",
                                         "git stash drop 'stash@{1}'", "git stash clear");
    INFO(command);
    const std::string_view state =
        "git for-each-ref; git symbolic-ref HEAD; git status -s; git fsck "
        "--no-dangling; git stash list --format='%H %gs'";
    const std::string expected = sandbox.run_script(state);
    evaluate_and_execute(sandbox, command);
    sandbox.run_script(
        "git reflog expire --expire-unreachable=now HEAD main; git gc -q --prune=now");
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == expected);
}

TEST_CASE("Reversing the restore of a reftable repository survives table compaction") {
    const Sandbox sandbox;
    if (!create_reftable_repository(sandbox)) {
        return;
    }
    const std::string_view state = "git for-each-ref; git reflog";
    const std::string original = sandbox.run_script(state);
    evaluate_and_execute(sandbox, "rm -rf .git");
    sandbox.run_script(
        "git init -q --ref-format=reftable\n"
        "git -c user.name=Dev -c user.email=dev@example.invalid commit -q --allow-empty -m New");
    const std::string replacement = sandbox.run_script(state);
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == original);
    sandbox.run_script("git gc -q");
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == replacement);
}

TEST_CASE("A restored work tree has its staged blobs and detached commits") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(R"(git worktree add -q --detach ../extra; cd ../extra
              git commit -q --allow-empty -m Detached
              echo staged > new; git add new; git write-tree; echo later > new)");
    const std::string_view state =
        "cd ../extra; git status --porcelain; git show :new; git log -1; git fsck --no-dangling";
    const std::string expected = sandbox.run_script(state);
    evaluate_and_execute(sandbox, "git worktree remove --force ../extra");
    sandbox.run_script(k_prune);
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == expected);
}

TEST_CASE("A sparse checkout stays sparse") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string mode = GENERATE("--cone", "--sparse-index", "--no-cone");
    INFO(mode);
    sandbox.run_script(concat(R"(mkdir in out; echo 1 | tee in/changed out/changed out/deleted
                     git add .; git commit -qm One; git rm -q out/deleted; mkdir out/new
                     echo 2 | tee in/changed in/added out/changed out/new/added
                     git add .; git commit -qm Two; git sparse-checkout set )",
                              mode, " in"));
    const std::string_view state =
        "git ls-files -v --stage; git status --porcelain; ls -R; cat in/*";
    const std::string expected = sandbox.run_script(state);
    evaluate_and_execute(sandbox, "git reset --hard HEAD~1");
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == expected);
}

TEST_CASE("Files that follow a branch keep their kinds and modes") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(R"(mkdir one; echo 1 | tee one/file two three; git add .; git commit -qm One
              rm -r one two three; mkdir two; echo 2 | tee one two/file; chmod +x one
              ln -s one three; git add -A; git commit -qm Two)");
    const std::string_view state = "git status --porcelain; stat -c '%A %N' one two two/file three";
    const std::string expected = sandbox.run_script(state);
    evaluate_and_execute(sandbox, "git reset --hard HEAD~1");
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == expected);
}

TEST_CASE("An undo that fails or is killed in a filter is completed by a retry") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string fault =
        GENERATE("exit 1", "kill -INT $(cat ~/pid); exit 1", "kill -KILL $(cat ~/pid); exit 1");
    INFO(fault);
    sandbox.run_script(R"(git config filter.x.clean cat; git config filter.x.smudge '. ~/fault; cat'
              git config filter.x.required true; echo '*.bin filter=x' > .gitattributes; : > ~/fault
              echo one | tee a.txt m.bin; git add -A; git commit -qm One
              echo two | tee a.txt m.bin; git commit -qam Two; echo mine >> README.md)");
    const std::string_view state = "git rev-parse HEAD; git status --porcelain; cat a.txt m.bin\n"
                                   "git diff; find . -name '*.lock' -o -name '.gatehouse-*'";
    const std::string expected = sandbox.run_script(state);
    evaluate_and_execute(sandbox, "git reset --hard HEAD~1");
    sandbox.write_file("~/fault", fault);
    CHECK(sandbox
              .run_program(
                  {"bash", "-c", concat("echo $$ > ~/pid; exec ", k_gatehouse_path, " undo --yes")})
              .status != 0);
    CHECK(sandbox.run_script("cat a.txt m.bin") == "one\none\n");
    sandbox.write_file("~/fault", "");
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == expected);
}

TEST_CASE("A snapshot is found from the repository whose files it holds") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string command = GENERATE("git -C ../other reset --hard", "rm ../other/README.md");
    INFO(command);
    sandbox.run_script("git clone -q ../remote.git ../other; git init -q ../third; echo mine > "
                       "../other/README.md");
    evaluate_and_execute(sandbox, command);
    CHECK(sandbox.run_gatehouse({"undo", "--list"}, {.cwd = "../third"}).output.empty());
    CHECK_THAT(sandbox.run_gatehouse({"undo", "--list"}).output, Contains(command));
    run_undo(sandbox, {.cwd = "../other/src"});
    CHECK(sandbox.read_file("../other/README.md") == "mine\n");
}

} // namespace
} // namespace gatehouse::test
