// Tests repository states that the standard fixtures do not cover. Each command is also executed,
// which verifies the expectation as well as the verdict.
#include "execution.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

struct RepositoryStateCase {
    std::string setup_script;
    std::string command;
    /// Text that the hold must contain. Empty if the command loses nothing and must not be held.
    std::string expected_text{};
};

void check_predictions(std::initializer_list<RepositoryStateCase> test_cases,
                       std::string_view plugin = "destructive-git") {
    for (const RepositoryStateCase& test_case : test_cases) {
        const Sandbox sandbox(FixtureKind::clean);
        run_setup_script(sandbox, test_case.setup_script);
        const LossPrediction prediction = predict_loss(sandbox, test_case.command, plugin);
        const ExecutionResult execution = execute_command(sandbox, test_case.command);
        INFO(test_case.setup_script << "\n$ " << test_case.command << '\n'
                                    << prediction.format_impact());
        CHECK(execution.lost_markers.empty() == test_case.expected_text.empty());
        CHECK(prediction.is_held == !test_case.expected_text.empty());
        CHECK_THAT(prediction.format_impact(), Catch::Contains(test_case.expected_text));
        CHECK(prediction.stakes.empty() == !prediction.is_held);
    }
}

} // namespace

TEST_CASE("a conflict is work only once it has been resolved by hand") {
    const auto make_conflict_script = [](std::string_view operation,
                                         std::string_view next_commands = "") {
        return kit::concat("git switch -qc side; commit README.md theirs; commit new.md extra\n"
                           "git switch -q main; commit README.md ours\n! git ",
                           operation, " > /dev/null 2>&1\n", next_commands);
    };
    check_predictions({
        {make_conflict_script("merge side"), "git merge --abort"},
        {make_conflict_script("merge side"), "git checkout --theirs README.md"},
        {make_conflict_script("merge side", "git checkout -q --theirs README.md"),
         "git checkout --ours ."},
        {make_conflict_script("merge side", "work docs/api.md aside"), "git merge --abort"},
        {make_conflict_script("merge side", "work README.md by-hand"), "git checkout --ours .",
         "README.md"},
        {make_conflict_script("merge side", "work README.md by-hand; git add ."),
         "git merge --abort", "README.md"},
        {make_conflict_script("merge side"), "git rm README.md"},
        {make_conflict_script("merge side", "work README.md by-hand"), "git rm README.md",
         "README.md"},
        {make_conflict_script("rebase side"), "git rebase --abort"},
        {make_conflict_script("rebase side"), "git rebase --skip", "Add ours"},
        {make_conflict_script("rebase side", "git branch copy main"), "git rebase --skip"},
        {make_conflict_script("rebase side", "work docs/api.md aside"), "git rebase --abort",
         "docs/api.md"},
        {make_conflict_script("rebase side", "git checkout -q --ours .; commit README.md by-hand"),
         "git rebase --abort", "Add by-hand"},
        {make_conflict_script("cherry-pick side~1"), "git cherry-pick --abort"},
        {make_conflict_script("cherry-pick side~1", "work README.md by-hand"),
         "git cherry-pick --skip", "README.md"},
    });
}

TEST_CASE("giving up `git am` loses what was staged or resolved by hand") {
    const auto make_conflict_script = [](std::string_view options,
                                         std::string_view next_commands = "") {
        return kit::concat("git switch -qc side; work new.md extra; git add new.md\n"
                           "work README.md theirs; git commit -qam Theirs\n"
                           "git switch -q main; commit README.md ours\n"
                           "! git format-patch -1 --stdout side | git am ",
                           options, " > /dev/null 2>&1\n", next_commands);
    };
    check_predictions({
        {make_conflict_script("-3"), "git am --abort"},
        {make_conflict_script("-3", "work README.md by-hand"), "git am --skip", "README.md"},
        {make_conflict_script("", "work README.md by-hand"), "git am --abort"},
        {make_conflict_script("", "work README.md by-hand; git add ."), "git am --abort",
         "README.md"},
    });
}

TEST_CASE("a commit is lost with its last ref, whatever kind that is") {
    const std::string detach_script = "git switch -qd; commit probe.md probe\n";
    const std::string tag_script = detach_script + "git tag -am Keep keep; git switch -q main";
    check_predictions({
        {detach_script, "git switch main", "Add probe"},
        {detach_script, "git checkout -", "Add probe"},
        {detach_script, "git checkout -b rescued"},
        {detach_script, "git branch rescued && git switch main"},
        {tag_script, "git tag -d keep", "Add probe"},
        {tag_script, "git tag -f keep", "Add probe"},
        {tag_script, "git fetch --prune --prune-tags", "Add probe"},
        {"cd ../review; commit probe.md probe", "git worktree remove ../review", "Add probe"},
        {"cd ../review; commit probe.md probe; rm -rf ../review", "git worktree prune",
         "Add probe"},
        {"cd vendor/lib; " + detach_script, "git submodule update", "Add probe"},
        {"cd vendor/lib; commit probe.md probe", "git submodule update"},
        {"commit a.md first; commit b.md second", "git rebase --onto HEAD~2 HEAD~1", "Add first"},
        {"commit a.md first; commit b.md second",
         "GIT_SEQUENCE_EDITOR='sed -i 1d' git rebase -i HEAD~2", "Add first"},
        {"commit a.md first; commit b.md second",
         "GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -i HEAD~2"},
        {"commit a.md first", "git reset --keep HEAD~1", "Add first"},
        {"commit a.md first", "git checkout -B main origin/main", "Add first"},
        {"commit a.md first", "git switch -q merged && git branch -D main", "Add first"},
        {"git switch -qc gone; commit a.md first; git switch -q main", "git branch -D @{-1}",
         "Add first"},
    });
}

TEST_CASE("edits are found wherever they hide, and spared if git has them") {
    check_predictions({
        {"git update-index --assume-unchanged README.md; work README.md hidden",
         "git checkout README.md", "README.md"},
        {"git update-index --skip-worktree README.md; work README.md hidden",
         "git update-index --no-skip-worktree README.md && git restore README.md", "README.md"},
        {"work README.md edit", "git stash push README.md gone.md; git restore .", "README.md"},
        {"chmod +x README.md", "git restore README.md"},
        {"work RELEASE.md mine", "git checkout -f release", "RELEASE.md"},
        {"work RELEASE.md/inner.txt mine", "git checkout origin/release -- .", "inner.txt"},
        {"git show origin/release:RELEASE.md > RELEASE.md", "git checkout -f release"},
        {"git switch -qc old; commit .env sample; git switch -q main; echo .env >> .gitignore\n"
         "work .env secret",
         "git switch old", ".env"},
        {"rm README.md", "git restore README.md"},
        {"work README.md edit; git stash -q; git stash apply -q", "git checkout -- ."},
        {"git checkout -q origin/release -- .", "git checkout -f release"},
        {"work new.md staged; git add new.md; rm new.md", "git reset", "new.md"},
        {"work new.md staged; git add new.md; rm new.md", "git reset --keep", "new.md"},
        {"work new.md staged; git add new.md; work new.md more", "git reset"},
        {R"(work $'odd\n"name\\' edit; git add -N .)", "git rm -f odd*", "odd"},
        {"echo .env >> ../review/.gitignore; git -C ../review commit -qam Ignore; git branch keep "
         "$(git -C ../review rev-parse HEAD); work ../review/.env secret",
         "git worktree remove ../review", ".env"},
        {"work ../review/build/out.txt base-README-md", "git worktree remove ../review"},
    });
}

TEST_CASE("a push is measured where the repository's settings send it") {
    check_predictions({
        {"git switch -qc other v1.0; git branch -qu origin/main; git config push.default upstream",
         "git push -f", "Add faq"},
        {"git remote rename origin hub; git config remote.pushDefault hub",
         "git push hub --delete release", "Add release"},
        {"git branch release v1.0; git config push.default matching", "git push -f", "Add release"},
    });
}

TEST_CASE("a plain push is held if saved settings make it drop commits") {
    const std::string rewind_script = "git reset -q --hard HEAD~1\n";
    const std::string force_refspec_script =
        "git config remote.origin.push '+refs/heads/*:refs/heads/*'\n";
    check_predictions({
        {"git config remote.origin.mirror true", "git push", "Add release"},
        {"git config remote.origin.mirror true", "git push origin main"},
        {"", "git config remote.origin.mirror true && git push origin", "Add release"},
        {rewind_script + force_refspec_script, "git -C ../review push origin main", "Add faq"},
        {force_refspec_script + "work README.md edit", "git commit -qam More && git push"},
        {rewind_script + "git config --global include.path more\n"
                         "git config -f ~/more remote.origin.push +HEAD",
         "cd src && git push", "Add faq"},
    });
}

TEST_CASE("a removal in shell text that git runs is measured") {
    const std::string alias_script = "git config alias.scrap '!rm -rf'\n";
    check_predictions(
        {
            {alias_script + "work src/app.py edit", "git scrap src", "src/app.py"},
            {alias_script + "work notes.txt notes", "cd src && git scrap notes.txt", "notes.txt"},
            {alias_script + "work notes.txt notes", "git scrap build docs .git/index.lock"},
            {"work vendor/lib/new.py new", "git submodule foreach 'rm -f *.py'",
             "vendor/lib/new.py"},
            {"work vendor/lib/new.py new", "git submodule foreach rm -rf build lib.py"},
        },
        "destructive-fs");
}

} // namespace gatehouse::test
