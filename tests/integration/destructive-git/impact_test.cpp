// Tests a hold's impact and stakes, and that measurement has no side effects.
#include "execution.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <algorithm>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using StringList = std::vector<std::string>;

constexpr std::string_view k_user_config = "~/.config/gatehouse/config.json";

/// Returns the stakes of `command`, sorted, each as its kind and its name or relative path.
StringList list_stakes(const Sandbox& sandbox, const std::string& command) {
    StringList stakes;
    for (const Json& stake : predict_loss(sandbox, command).stakes) {
        const std::string name = stake["name"].get_text();
        stakes.push_back(kit::concat(
            stake["kind"].get_text(), ' ',
            name.empty() ? stake["path"].get_text().substr(sandbox.get_repo_path().size() + 1)
                         : name));
    }
    std::ranges::sort(stakes);
    return stakes;
}

} // namespace

TEST_CASE("a hard reset lists edits with their size, then the commits") {
    const Sandbox sandbox(FixtureKind::clean);
    run_setup_script(sandbox,
                     "commit a.md first; printf 'a\\nb\\n' > README.md; work docs/api.md more");
    const LossPrediction prediction = predict_loss(sandbox, "git reset --hard HEAD~2");
    CHECK(prediction.impact == "discard edits in 2 files and drop 2 commits");
    REQUIRE(prediction.impact_items.size() == 4);
    CHECK(prediction.impact_items[0] == "README.md  +2 −1");
    CHECK(prediction.impact_items[1] == "docs/api.md  +1");
    CHECK_THAT(prediction.impact_items[2], Catch::EndsWith(" Add first"));
    CHECK_THAT(prediction.impact_items[3], Catch::EndsWith(" Add faq  (another ref has it)"));
}

TEST_CASE("a stash entry is listed with its files") {
    const Sandbox sandbox(FixtureKind::dirty);
    CHECK_THAT(predict_loss(sandbox, "git stash drop 1").impact_items.at(0),
               Catch::EndsWith("  (docs/guide.md)"));
}

TEST_CASE("the stakes are exactly what goes") {
    const Sandbox sandbox(FixtureKind::dirty);
    CHECK(list_stakes(sandbox, "git restore src") == StringList{"path src/app.py"});
    CHECK(list_stakes(sandbox, "git restore -SW src/util.py") ==
          StringList{"path src/util.py", "staged src/util.py"});
    CHECK(list_stakes(sandbox, "git branch -D feature/wip") ==
          StringList{"ref refs/heads/feature/wip"});
    CHECK(list_stakes(sandbox, "git push origin :release") ==
          StringList{"remote-ref refs/heads/release"});
    CHECK(list_stakes(sandbox, "git stash drop 1").size() == 1);

    run_setup_script(sandbox,
                     "echo .env >> .gitignore; work src/.env secret; work scratch/run.log output");
    CHECK(list_stakes(sandbox, "git clean -fdx src scratch build") ==
          StringList{"path scratch/data.csv", "path scratch/idea.py", "path src/.env",
                     "path src/draft.py"});
}

TEST_CASE("the impact of deleting a squash-merged branch says that its changes stay") {
    const Sandbox sandbox(FixtureKind::clean);
    run_setup_script(
        sandbox, R"(git switch -qc spike; commit a.md first; commit b.md second; git switch -q main
                    git merge -q --squash spike; git commit -qm Spike; commit a.md later)");
    const LossPrediction prediction = predict_loss(sandbox, "git branch -D spike");
    CHECK(prediction.impact == "drop 2 commits");
    CHECK_THAT(prediction.impact_items.at(0), Contains("another branch has its changes"));
    run_setup_script(sandbox, "git switch -q spike; commit b.md third; git switch -q main");
    CHECK_THAT(predict_loss(sandbox, "git branch -D spike").format_impact(),
               !Contains("another branch"));
}

TEST_CASE("pruning is held only for commits that could still be recovered") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string expire_command = "git reflog expire --expire=now --all";
    run_setup_script(sandbox, "commit a.md regretted; git reset -q --hard HEAD~1");
    CHECK_THAT(predict_loss(sandbox, expire_command).format_impact(), Contains("Add regretted"));
    CHECK_THAT(predict_loss(sandbox, "git -c gc.reflogExpire=now gc").format_impact(),
               Contains("Add regretted"));
    CHECK_FALSE(predict_loss(sandbox, "git gc --prune=now").is_held);

    sandbox.run_script(expire_command);
    for (const char* command : {"git gc --prune=now", "git prune", "git repack -ad"}) {
        CHECK_THAT(predict_loss(sandbox, command).format_impact(), Contains("Add regretted"));
    }
    for (const char* command : {"git gc", "git gc --prune=1.week.ago", "git repack -Ad"}) {
        CHECK_FALSE(predict_loss(sandbox, command).is_held);
    }
}

TEST_CASE("a target that is not known is held, and all that it could be is staked") {
    const Sandbox sandbox(FixtureKind::dirty);
    for (const char* command :
         {"git restore \"$FILE\"", "git branch -D \"$(pick)\"", "git stash drop \"$N\"",
          "git push origin --delete \"$BRANCH\"", "git worktree remove -f \"$TREE\""}) {
        const LossPrediction prediction = predict_loss(sandbox, command);
        INFO(command);
        CHECK_THAT(prediction.impact, Catch::StartsWith("at worst") && Contains("not known"));
        CHECK_FALSE(prediction.stakes.empty());
    }
    CHECK_THAT(predict_loss(sandbox, "cd \"$X\" && git checkout .").impact, Contains("not known"));
    for (const char* command : {"git checkout \"$BRANCH\"", "git -C \"$X\" checkout main",
                                "git push origin \"$BRANCH\"", "git -C \"$X\" reset"}) {
        INFO(command);
        CHECK_FALSE(predict_loss(sandbox, command).is_held);
    }
}

TEST_CASE("an earlier step that may bring work defeats an empty measurement") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file(k_user_config,
                       R"({"plugins": {"destructive-git": {"passWhenNothingLost": true}}})");
    for (const char* command :
         {"mv ../notes README.md && git restore README.md",
          "git apply ../fix.patch; git checkout .", "rm .gitignore && git clean -fd",
          "git reset HEAD~1 && git checkout -- docs", "git commit --amend -m New && git push -f",
          "git stash && git stash clear"}) {
        INFO(command);
        CHECK(predict_loss(sandbox, command).is_held);
    }
    for (const char* command :
         {"make > out.log; git checkout .", "git clean -fdx",
          "echo x >> README.md; git restore docs", "git reset --hard HEAD~1"}) {
        INFO(command);
        CHECK_FALSE(predict_loss(sandbox, command).is_held);
    }
}

TEST_CASE("a step that may have failed or been skipped saves nothing") {
    const Sandbox sandbox(FixtureKind::dirty);
    for (const char* command :
         {"git commit -am x; git checkout .", "make || git stash; git checkout .",
          "git commit -am x | tail -1 && git checkout .", "git -C ../hotfix stash && git restore .",
          "if make; then git stash; fi; git checkout .", "git stash -p && git checkout ."}) {
        INFO(command);
        CHECK_THAT(predict_loss(sandbox, command).format_impact(), Contains("src/app.py"));
    }
}

TEST_CASE("a repository that the line makes has only its directory's files to lose") {
    const Sandbox sandbox;
    sandbox.write_file("~/plain/first.c", "work");
    const std::string init_prefix = "cd ~/plain && git init && git add . && ";
    CHECK(predict_loss(sandbox, init_prefix + "git rm -rf .").is_held);
    CHECK_FALSE(
        predict_loss(sandbox, init_prefix + "git commit -m Start && git branch -M main").is_held);
    CHECK_FALSE(predict_loss(sandbox, "git clone ../x new && git -C new checkout -f v1").is_held);
    CHECK(predict_loss(sandbox, "git clone ../x new && git -C new push origin :v1").is_held);
}

TEST_CASE("measuring starts no program that a setting names, in a submodule either") {
    const Sandbox sandbox(FixtureKind::dirty);
    run_setup_script(sandbox, R"(
        printf '#!/bin/sh\ntouch "$HOME/ran"\ncat\n' > ~/spy; chmod +x ~/spy
        for place in . vendor/lib; do
            echo '* filter=spy diff=spy' > $place/.gitattributes
            for key in filter.spy.clean diff.spy.textconv diff.external core.fsmonitor core.pager; do
                git -C $place config $key ~/spy
            done
        done)");
    for (const char* command :
         {"git reset --hard --recurse-submodules v1.0", "git submodule deinit -f --all",
          "git checkout -- $(git diff --name-only)", "git -c core.fsmonitor=~/spy clean -fdx",
          "git -c 'alias.x=!~/spy; git stash clear' x"}) {
        INFO(command);
        CHECK(predict_loss(sandbox, command).is_held);
        CHECK_FALSE(sandbox.has_path("~/ran"));
    }
}

TEST_CASE("a repository that git cannot read is held, with the cause") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(".git/index", "torn");
    CHECK_THAT(predict_loss(sandbox, "git restore .").impact,
               Contains("could not be measured") && Contains("index"));
}

TEST_CASE("everyday commands start no git") {
    Sandbox sandbox(FixtureKind::dirty);
    // The first checkpoint runs git, and so does the commit check.
    sandbox.write_file(k_user_config, R"({"checkpoints": false, "plugins": {"secrets": false}})");
    sandbox.run_script(
        "mkdir ~/bin; printf '#!/bin/sh\\n: > ~/ran\\n' > ~/bin/git; chmod +x ~/bin/git");
    sandbox.set_environment("PATH=" + sandbox.get_path("~/bin"));
    for (const char* command :
         {"git status -sb", "git -C src log -3", "git add -A", "git push -u origin x",
          "git commit -m 'git reset --hard'", "git checkout -b x", "git pull",
          "git add . && git commit -m x && git push",
          "git push origin \"$(git branch --show-current)\""}) {
        INFO(command);
        CHECK(sandbox.send_bash_event(command).decision == "none");
        CHECK_FALSE(sandbox.has_path("~/ran"));
    }
    sandbox.send_bash_event("git nuke");
    CHECK(sandbox.has_path("~/ran"));
}

TEST_CASE("the team rule switches the plugin off") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(k_user_config, R"({"plugins": {"shellgate": {"destructiveGit": false}}})");
    CHECK(sandbox.send_bash_event("git reset --hard").decision == "none");
}

} // namespace gatehouse::test
