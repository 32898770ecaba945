// What counts as a loss, what stays silent, and what `undo` gives back.
#include "agent.hpp"

namespace gatehouse::test {
namespace {

struct CallSample {
    const char* setup;
    const char* program;
    /// A part of the notice.
    const char* expected_name = "";
};

constexpr const char* k_describe_project =
    "find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort;"
    "git for-each-ref refs/heads refs/tags 2>&1 || true; git stash list 2>&1 || true;"
    "git ls-files --stage 2>&1 || true";

TEST_CASE("a loss is reported, and undo restores the project") {
    const CallSample sample = GENERATE(values<CallSample>({
        {"seq 9 >> src/app.py", "git checkout -q .", "app.py"},
        {"sed -i 1d src/app.py", "git show HEAD:src/app.py > src/app.py", "app.py"},
        {"mkdir -p a/b; seq 9 > a/b/n; chmod 600 a/b/n; chmod 750 a/b; ln -s n a/b/l", "rm -r a",
         "a/b/n"},
        {"seq 9 > n; chmod 600 README.md", "rm n README.md", "n"},
        {"seq 200 > rows.csv", "echo id > rows.csv", "rows.csv"},
        {"seq 9 > rows.csv", ": > rows.csv", "rows.csv"},
        {"seq 9 > one; seq 9 > two", "rm one", "one"},
        {"seq 9 > notes", "rm notes; ln -s README.md notes", "notes"},
        {"seq 9 > $'odd\\tname [x]'", "rm odd*", "name [x]"},
        {"head -c 3000000 /dev/urandom > app.db", "truncate -s 100 app.db", "app.db"},
        {"echo data/ >> .gitignore; mkdir -p data/out; seq 9 > data/out/n", "rm -r data",
         "data/out/n"},
        {"mkdir -p src/build2 target; seq 9 > target/n", "rm -r target", "target/n"},
        {"git update-index --assume-unchanged README.md; seq 9 >> README.md", "rm README.md",
         "README.md"},
        {"git init -q inner; cd inner; seq 3 > n; git add n; git commit -qm n; seq 9 > n",
         "git -C inner checkout -q .", "inner/n"},
        {"rm -rf .git; seq 9 > n", "rm n README.md", "README.md"},
        {"seq 9 >> README.md; git add README.md; git show HEAD:README.md > README.md",
         "git reset -q --hard", "README.md"},
        {"seq 9 >> README.md; git stash -q", "git stash clear", "stash"},
        {"git switch -qc spike; seq 9 > n; git add n; git commit -qm n; git switch -q main",
         "git branch -qD spike", "spike"},
        {"seq 9 > n; git add n; git commit -qm n", "git reset -q --hard HEAD~", "main"},
    }));
    CAPTURE(sample.setup, sample.program);
    const Agent agent(sample.setup);
    const std::string before = agent.run_script(k_describe_project);
    CHECK_THAT(agent.run_opaque_call(sample.program),
               Catch::Contains(sample.expected_name) && Catch::Contains("gatehouse undo"));
    agent.run_undo();
    CHECK(agent.run_script(k_describe_project) == before);
    CHECK(agent.run_opaque_call("true").empty());
}

TEST_CASE("ordinary work is silent") {
    const CallSample sample = GENERATE(values<CallSample>({
        {"seq 9 > n", "mkdir d; mv n d/m"},
        {"seq 9 > n", "mv n m; echo more >> m"},
        {"seq 20 > n", "head -10 n > a; tail -10 n > b; rm n"},
        {"seq 9 > n", "git add n; git commit -qm n; git rm -q n; git commit -qm gone"},
        {"seq 9 > n", "git add n; rm n"},
        {"seq 9 > n; seq 9 >> README.md", "git stash -qu"},
        {"seq 9 > n", "git switch -qc b; git add n; git commit -qm n; git switch -q main"},
        {"seq 9 >> README.md; git stash -q", "git stash pop -q"},
        {"seq 9 > n; git add n; git commit -qm n", "echo x > n; git commit -qa --amend -m x"},
        {"seq 9 > n; git add n; git commit -qm n", "git reset -q HEAD~"},
        {"git switch -qc b; seq 9 > n; git add n; git commit -qm n; git switch -q main",
         "git merge -q --squash b; git commit -qm squashed; git branch -qD b"},
        {"printf \"call(first,\\n  'second',\\n  third_one)\\nx=1\\n\" > n.py",
         "printf 'call(first, \"second\", third_one)\\nx = 1\\n' > n.py"},
        {"touch README.md", "rm README.md"},
        {"mkdir -p build node_modules/a; seq 9 | tee build/n node_modules/a/n x.log",
         "rm -r build node_modules x.log"},
        {"seq 9 > a.db; seq 19 > a.db-wal", "rm a.db-wal"},
        {": > empty", "rm empty"},
    }));
    CAPTURE(sample.setup, sample.program);
    const Agent agent(sample.setup);
    CHECK(agent.run_opaque_call(sample.program).empty());
    CHECK(agent.run_opaque_call("true").empty());
}

TEST_CASE("a generated file is no loss until the user changes it") {
    const Agent agent("true");
    CHECK(agent.run_opaque_call("seq 9 > out.txt").empty());
    CHECK(agent.run_opaque_call("seq 20 29 > out.txt").empty());
    agent.run_script("echo mine >> out.txt");
    CHECK_THAT(agent.run_opaque_call("seq 40 49 > out.txt"), Catch::Contains("out.txt"));
    CHECK(agent.run_opaque_call("seq 60 69 > out.txt").empty());
}

TEST_CASE("authorship follows the content") {
    const Agent agent("seq 9 > n");
    CHECK(agent.run_opaque_call(GENERATE("mv n m", "git stash -qu")).empty());
    CHECK(agent.run_opaque_call("test -e m || { git stash pop -q; mv n m; }").empty());
    CHECK_THAT(agent.run_opaque_call("rm m"), Catch::Contains("gatehouse undo"));
}

TEST_CASE("a copy that an earlier call made prevents a loss") {
    const Agent agent("seq 9 > n");
    CHECK(agent.run_opaque_call("cp n m").empty());
    CHECK(agent.run_opaque_call("rm n").empty());
    CHECK_THAT(agent.run_opaque_call("rm m"), Catch::Contains("gatehouse undo"));
}

TEST_CASE("a conflict that is aborted loses nothing") {
    const Agent agent("git switch -qc b; echo one > README.md; git commit -qam one;"
                      "git switch -q main; echo two > README.md; git commit -qam two");
    const std::string command = GENERATE("merge", "rebase");
    CHECK(agent.run_opaque_call("! git " + command + " b").empty());
    CHECK(agent.run_opaque_call("git " + command + " --abort").empty());
}

TEST_CASE("a file tool's files are saved inside and outside the project") {
    const std::string name = GENERATE("new/directory/n.txt", "~/elsewhere/n.txt");
    const Agent agent("true");
    CHECK(agent.run_write_call(name, "first\n").empty());
    CHECK(agent.run_write_call(name, "second\n").empty());
    agent.write_file(name, "the user's\n");
    CHECK_THAT(agent.run_write_call(name, "third\n"), Catch::Contains("n.txt"));
    agent.run_undo();
    CHECK(agent.read_file(name) == "the user's\n");
}

TEST_CASE("a directory that is no longer ignored becomes covered") {
    const Agent agent("mkdir -p dist; seq 9 > dist/n");
    agent.run_script("sed -i /dist/d .gitignore");
    CHECK_THAT(agent.run_opaque_call("rm -r dist"), Catch::Contains("dist/n"));
}

TEST_CASE("the settings limit what is saved") {
    const Agent agent(R"(mkdir -p ~/.config/gatehouse private
        echo '{"checkpoints": {"exclude": ["private/**"], "maxFileMiB": 1}}' > ~/.config/gatehouse/config.json
        echo excluded-text > private/n; seq 400000 > large)");
    CHECK(agent.run_script("grep -rlE 'excluded-text|^399999' ~/.local/state || true").empty());
    CHECK_THAT(agent.run_opaque_call("rm -r private large"),
               Catch::Contains("large") && !Catch::Contains("private"));
}

} // namespace
} // namespace gatehouse::test
