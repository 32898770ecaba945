// Tests what counts as data loss, what the hold displays, and what the snapshot contains.
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <thread>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;
using CommandList = std::initializer_list<std::string_view>;

void check_decisions(const Sandbox& sandbox, std::string_view expected_decision,
                     CommandList commands) {
    for (const std::string_view command : commands) {
        const HookReply reply = sandbox.send_bash_event(command);
        INFO(command << '\n' << reply.reason);
        CHECK(reply.decision == expected_decision);
    }
}

/// Sleeps before and after the event, because file timestamps have a lower resolution than the
/// clock.
void start_session(const Sandbox& sandbox) {
    constexpr std::chrono::milliseconds k_timestamp_margin{30};
    std::this_thread::sleep_for(k_timestamp_margin);
    sandbox.send_session_start();
    std::this_thread::sleep_for(k_timestamp_margin);
}

} // namespace

TEST_CASE("a hold lists what git could not give back, and nothing else") {
    const Sandbox sandbox(FixtureKind::dirty);
    const HookReply reply = sandbox.send_bash_event("rm -rf src build");
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.reason, Contains("discard edits in 1 file and delete 1 untracked file") &&
                                 Contains("src/app.py") && Contains("src/draft.py") &&
                                 !Contains("config.py") && !Contains("app.o"));
    CHECK_THAT(sandbox.send_bash_event("rm -rf .git").reason,
               Contains("3 unpushed commits") && Contains("2 stashes"));
    sandbox.write_file(".gatehouse/config.json", R"({"teaching": true})");
    CHECK_THAT(sandbox.send_bash_event("rm -rf scratch").reason,
               Contains("no trash") && Contains("stash"));
}

TEST_CASE("what no snapshot undoes is cancelled where Enter would mean yes") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file("~/Documents/thesis.txt", "mine\n");
    check_decisions(sandbox, "deny",
                    {"rm -rf /", "sudo rm -rf /usr/", "rm -rf /*", "rm -rf ~", "rm -r \"$HOME\"/*",
                     "cd ~/code && rm -rf ../..", "find ~ -delete", "shred README.md",
                     "shred \"$file\""});
    check_decisions(sandbox, "none",
                    {"rm /usr", "rm -rf /usr/nothing-of-this-name", "shred --help"});
}

TEST_CASE("a target that is not known holds and says so") {
    const Sandbox sandbox(FixtureKind::clean);
    for (const char* command : {"rm -rf \"$TARGET\"", "rm $(./scripts/check.sh)",
                                "cd \"$dir\" && rm -rf out", "./list | xargs truncate -s 0"}) {
        INFO(command);
        CHECK_THAT(sandbox.send_bash_event(command).reason, Contains("not known until it runs"));
    }
    check_decisions(sandbox, "deny", {"rm -rf \"$TMPDIR/\""});
    check_decisions(sandbox, "none",
                    {"rm -rf \"$TMPDIR/nothing-of-this-name\"", "cp README.md \"$dest\"",
                     "echo x > \"$out\"", "rm -rf \"dist/$name\""});
}

TEST_CASE("BSD's options and macOS's directories are understood") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir drafts; echo a > drafts/a.md; echo b > drafts/b.txt");
    const auto explain = [&](const std::string& command) {
        return sandbox.run_gatehouse({"explain", command}).output;
    };
    for (const char* command :
         {"find -E drafts -regex '.*[.](md|rst)' -delete", "find -dsx drafts -name '*.md' -delete",
          "find -f drafts -name '*.md' -depth 1 -delete",
          "echo drafts/a.md | xargs -S 999 -R 1 -I % rm -r % drafts/c"}) {
        CAPTURE(command);
        CHECK_THAT(explain(command), Catch::Contains("a.md") && !Catch::Contains("b.txt"));
    }
    for (const char* path :
         {"/Applications", "/System", "/private/etc", "/System/Volumes/Data/Library", "/Users"}) {
        CAPTURE(path);
        CHECK(sandbox.send_bash_event(concat("rm -rf ", path)).is_blocking());
    }
    CHECK_FALSE(sandbox.send_bash_event("rm -rf /private/tmp/build-1").is_blocking());
    // The script is no file operand, and the file is.
    CHECK_FALSE(
        sandbox.send_bash_event("sed -i '' s/a/.gatehouse/config.json drafts/a.md").is_blocking());
    CHECK(sandbox.send_bash_event("sed -I .bak s/a/b/ .gatehouse/config.json").is_blocking());
}

TEST_CASE("a package runner hides nothing") {
    const Sandbox sandbox(FixtureKind::dirty);
    check_decisions(sandbox, "ask",
                    {"npx rimraf scratch", "npx -y rimraf@5 'src/**/*.py'",
                     "uv run python -c \"import shutil; shutil.rmtree('scratch')\""});
    check_decisions(sandbox, "none", {"npx rimraf dist '**/*.pyc'", "npm rm scratch"});
}

TEST_CASE("naming a package or choosing from a list destroys nothing more") {
    const Sandbox sandbox(FixtureKind::dirty);
    check_decisions(
        sandbox, "none",
        {"npm install rimraf scratch", "ls -1dt build/* | sed 1,3d | xargs rm -rf",
         "ls -d build/* | awk 'NR > 3' | xargs rm",
         R"(find . -name '*.log' | grep -Fv keep | tr '\n' '\0' | xargs -0 rm)",
         "python3 -c 'import shutil, sys; [shutil.rmtree(d) for d in sys.argv[1:]]' build dist"});
    check_decisions(
        sandbox, "ask",
        {"ls -d scratch/* | sed 1d | xargs rm", "ls build | sed s/app.o/src/ | xargs rm -r"});
}

TEST_CASE("a computed path is measured from the part that is known") {
    const Sandbox sandbox(FixtureKind::dirty);
    const auto evaluate_python = [&](std::string_view code) {
        return sandbox
            .send_bash_event(concat("python3 <<'E'\nimport os, shutil, tempfile\n", code, "\nE"))
            .decision;
    };
    CHECK(evaluate_python("with tempfile.TemporaryDirectory() as d:\n  shutil.rmtree(d + '/a')") ==
          "none");
    CHECK(evaluate_python("shutil.rmtree(os.path.join(tempfile.mkdtemp(), 'a'))") == "none");
    CHECK(evaluate_python("t = tempfile.TemporaryDirectory()\nshutil.rmtree(t.name)") == "none");
    CHECK(evaluate_python("shutil.rmtree(f'build/{name}')") == "none");
    CHECK(evaluate_python("shutil.rmtree(f'build/{name}/../..')") == "ask");
    CHECK(evaluate_python("shutil.rmtree(f'scr{name}')") == "ask");
    CHECK(evaluate_python("d = 'build'\nwith place() as d:\n  shutil.rmtree(d)") == "ask");
    CHECK(evaluate_python("from shutil import *\nrmtree('scratch')") == "ask");
}

TEST_CASE("what was copied first may go, if the copy is sure and stays") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"plugins": {"chaining": false}})");
    check_decisions(
        sandbox, "none",
        {"cp -a scratch kept && rm -rf scratch", "cp scratch/* docs/ && rm -r scratch"});
    check_decisions(sandbox, "ask",
                    {"cp -a scratch kept; rm -rf scratch",
                     "cp -a scratch kept && rm -rf scratch kept",
                     "cp -r scratch build/ && rm -rf scratch && rm -rf build",
                     "cp scratch/*.py docs/ && rm -r scratch", "cp scratch kept && rm -rf scratch",
                     "cp -rs \"$PWD/scratch\" kept && rm -rf scratch"});
}

TEST_CASE("Perl and Ruby are read for what they remove") {
    const Sandbox sandbox(FixtureKind::dirty);
    check_decisions(
        sandbox, "ask",
        {R"(perl -MFile::Path -e 'rmtree("scratch")')",
         R"(perl -e 'use File::Path qw(remove_tree); remove_tree "scratch", {verbose => 1}')",
         "perl -MFile::Path -e 'rmtree([qw(build scratch)])'",
         "perl -MFile::Path -e 'rmtree $_ for @ARGV' build scratch",
         R"(perl -MFile::Path -e 'chdir "src"; my $d = "../scratch"; rmtree($d) or die')",
         "perl -e 'unlink <scratch/*.py>'", "perl -MFile::Path -e 'rmtree($ENV{TARGET})'",
         "ruby -rfileutils -e 'FileUtils.rm_r %w[dist scratch]'",
         R"(ruby -e 'Dir.glob("scratch/*").each { |f| File.delete(f) }')",
         R"(ruby -rpathname -e 'Pathname.new("scratch").rmtree')",
         "ruby <<E\nrequire 'fileutils'\nFileUtils.rm_rf 'scratch'\nE"});
    check_decisions(
        sandbox, "none",
        {R"(perl -MFile::Path -e 'File::Path::rmtree("build", 0, 1)')",
         R"(perl -e 'use File::Path qw(rmtree); print "rmtree" if /a|rmtree/')",
         "perl -pi -e 's/a rmtree(x)/b/' docs/api.md",
         "ruby -rfileutils -e 'FileUtils.rm_rf %w[build dist], verbose: true'",
         R"(ruby -rfileutils -e 'FileUtils.rm_rf(Dir["build/*"]) # FileUtils.rm_rf("src")')",
         "ruby -rtmpdir -e 'd = Dir.mktmpdir; FileUtils.rm_rf(d)'"});
}

TEST_CASE("what is moved into an archive is lost with the archive") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"plugins": {"chaining": false}})");
    check_decisions(sandbox, "ask",
                    {"tar -C src -cf /dev/null --remove-files .",
                     "tar -c --remove-files scratch | gzip | wc", "zip -rm - scratch > /dev/null",
                     "zip -rm a scratch && rm a.zip",
                     "tar cfz build/a.tgz --remove-files scratch && rm -rf build",
                     "tar czf a.tgz --remove-files scratch && mv a.tgz b.tgz && rm b.tgz"});
    check_decisions(sandbox, "none",
                    {"tar czf a.tgz --remove-files scratch",
                     "tar c --remove-files scratch | gzip > a.tgz",
                     "tar cf /dev/null --remove-files build", "tar cf /dev/null scratch",
                     "zip -rm a.zip scratch", "zip -m a.zip scratch && rm a.zip"});
    CHECK_THAT(sandbox.send_bash_event("gzip notes.txt && rm notes.txt.gz").user_message,
               Contains("notes.txt"));
}

TEST_CASE("files that are emptied or mirrored away without being named are held") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"plugins": {"chaining": false}})");
    check_decisions(sandbox, "ask",
                    {R"(find scratch -type f -exec sh -c ': > "$1"' _ {} ';')",
                     R"(find scratch -type f | while read f; do : > "$f"; done)",
                     "find scratch -type f -exec mv {} /dev/null ';'",
                     R"(rsync -a --delete "$(mktemp -d)/" scratch/)",
                     "make && rsync -a --delete site/ scratch/"});
    check_decisions(sandbox, "none",
                    {"make && rsync -a --delete site/ dist/", "make && rsync -a site/ scratch"});
}

TEST_CASE(
    "a directory named like build output is lost like any other, unless git ignores all of it") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(
        "mkdir out; echo x > out/plan.md; git add -f build/app.o; echo edit >> build/app.o");
    check_decisions(sandbox, "ask", {"rm -rf out", "rm -rf build", "rm -rf dist out"});
    check_decisions(sandbox, "none", {"rm -rf dist coverage nothing"});
}

TEST_CASE("a file that a patch deletes is saved, as by rm") {
    const Sandbox sandbox(FixtureKind::dirty);
    const auto make_patch = [](std::string_view body) {
        return concat("*** Begin Patch\n", body, "\n*** End Patch");
    };
    const auto send_as_tool_call = [&](std::string_view body) {
        return sandbox.send_tool_event(
            "apply_patch", Json::make_object({{"command", make_patch(body)}}),
            {.event_fields = Json::make_object({{"turn_id", "1"}, {"model", "m"}})});
    };
    const auto send_as_shell_command = [&](std::string_view body) {
        return sandbox.send_bash_event(concat("apply_patch <<'E'\n", make_patch(body), "\nE"));
    };
    const auto check_patch_snapshots = [&](const auto& send_patch) {
        const HookReply reply = send_patch("*** Delete File: notes.txt");
        CHECK(reply.decision == "none");
        CHECK_THAT(reply.user_message, Contains("notes.txt") && Contains("gatehouse undo"));
        sandbox.remove_path("notes.txt");
        CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
        CHECK(sandbox.read_file("notes.txt") == "# WORK-notes\n");
        CHECK(send_patch("*** Delete File: docs/api.md").user_message.empty());
        CHECK(send_patch("*** Update File: notes.txt\n*** Move to: new.txt\n@@\n+a")
                  .user_message.empty());
    };
    check_patch_snapshots(send_as_tool_call);
    check_patch_snapshots(send_as_shell_command);
    CHECK(sandbox.send_write_event("notes.txt", "new\n").user_message.empty());
}

TEST_CASE("ignored files count only if no build remakes them") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(R"(mkdir -p .git/info data/old logs env/lib node_modules/tls pg/base
        printf '%s\n' '.env*' data logs env pg > .git/info/exclude
        for f in .env .env.example data/old/app.sqlite3 logs/today node_modules/tls/test.pem \
            env/pyvenv.cfg env/lib/cacert.pem build/cache.db dist/.env pg/PG_VERSION; do
          echo x > $f
        done)");
    check_decisions(sandbox, "ask",
                    {"rm -f .en?", "rm -rf data", "rm -rf data/old", "rm -rf dist", "rm -r pg"});
    check_decisions(sandbox, "none",
                    {"rm -f .env.*", "rm -rf logs env build node_modules", "rm -r env/*"});
    CHECK_THAT(sandbox.send_bash_event("rm .env").user_message, Contains(".env"));
}

TEST_CASE("a clone in an ignored or temporary directory is protected only by its unsaved work") {
    Sandbox sandbox(FixtureKind::clean);
    sandbox.set_environment("TMPDIR=" + sandbox.get_path("~/scratch"));
    sandbox.run_script(
        R"(for to in build/copy ~/scratch/copy plain; do git clone -q ../remote.git $to; done
        echo x > ~/scratch/loose.txt)");
    check_decisions(sandbox, "none",
                    {"rm -rf build", "rm -rf build/copy/.git", "rm -rf ~/scratch/*"});
    check_decisions(sandbox, "ask", {"rm -rf plain", "rm -rf plain/.git"});
    sandbox.run_script(R"(echo edit >> build/copy/README.md
        git -C ~/scratch/copy commit -q --allow-empty -m 'Only here')");
    check_decisions(sandbox, "ask", {"rm -rf build", "rm -rf ~/scratch/copy"});
}

TEST_CASE("outside a repository, recursive removal is held") {
    const Sandbox sandbox;
    sandbox.write_file("~/Documents/2024/thesis.txt", "mine\n");
    sandbox.write_file("~/Documents/list.txt", "mine\n");
    sandbox.write_file("~/.cache/tool/blob", "x");
    check_decisions(sandbox, "ask",
                    {"rm -r ~/Documents", "find ~/Documents -name '*.txt' -delete"});
    check_decisions(sandbox, "none",
                    {"rm ~/Documents/list.txt", "rm ~/Documents/*.txt", "rm -rf ~/.cache/tool"});
}

TEST_CASE("links are followed only where the command would follow them") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.run_script(
        "ln -s ../scratch build/door; ln -s ../notes.txt build/notes; ln -s . build/loop");
    check_decisions(sandbox, "none",
                    {"rm -rf build", "rm -rf build/door", "rm -rf build/*", "find build -delete",
                     "find build/door -type f -delete", "rsync -a --delete docs/ build/"});
    check_decisions(sandbox, "ask",
                    {"rm -rf build/door/", "rm -f build/door/*", "find -L build -type f -delete",
                     "find -H build/door -type f -delete", "truncate -s 0 build/n*"});
    CHECK(sandbox.send_bash_event("rm build/notes").user_message.empty());
    CHECK_THAT(sandbox.send_bash_event("echo > build/notes").user_message, Contains("notes.txt"));
}

TEST_CASE("edits that git was told to overlook are still edits") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script("git update-index --assume-unchanged docs/api.md; echo edit >> docs/api.md");
    CHECK_THAT(sandbox.send_bash_event("rm -rf docs").reason, Contains("docs/api.md"));
}

TEST_CASE("odd names are measured as they are, and shown as text") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file(":(odd) [dir]/a\nb\x1b[2J", "mine\n");
    const HookReply reply = sandbox.send_bash_event("rm -rf ':(odd) [dir]'");
    CHECK_THAT(reply.reason, Contains("1 untracked file") && !Contains("\x1b"));
}

TEST_CASE("if git fails, a removal is held and a named file is saved all the same") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file(".git/index", "torn");
    CHECK_THAT(sandbox.send_bash_event("rm -rf docs").reason, Contains("could not be measured"));
    const HookReply named_file_reply = sandbox.send_bash_event("rm README.md");
    CHECK(named_file_reply.decision == "none");
    CHECK_THAT(named_file_reply.user_message, Contains("gatehouse undo"));
}

TEST_CASE("named files are saved in silence, whatever strikes them") {
    const Sandbox sandbox(FixtureKind::dirty);
    for (const char* command :
         {"rm notes.txt", "mv package.json notes.txt", "cp Makefile notes.txt", ": > notes.txt",
          "echo x | tee notes.txt", "dd if=Makefile of=notes.txt", "truncate -s 0 notes.txt",
          "ln -sf Makefile notes.txt", "sort -o notes.txt Makefile", "uniq -c Makefile notes.txt",
          "f=notes.txt; rm \"$f\""}) {
        INFO(command);
        const HookReply reply = sandbox.send_bash_event(command);
        CHECK(reply.decision == "none");
        CHECK_THAT(reply.user_message, Contains("notes.txt") && Contains("gatehouse undo"));
        sandbox.run_script(command);
        CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
        CHECK(sandbox.read_file("notes.txt") == "# WORK-notes\n");
    }
    check_decisions(sandbox, "ask", {"rm .git/config", "echo > .git/HEAD"});
}

TEST_CASE("what is shredded is not saved by a later removal") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"hold": {"via": "client"}, "plugins": {"chaining": false}})");
    constexpr std::string_view k_command = "shred scratch/data.csv; rm -r scratch";
    REQUIRE(sandbox.send_bash_event(k_command).decision == "ask");
    sandbox.run_script(k_command);
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.has_path("scratch/idea.py"));
    CHECK_FALSE(sandbox.has_path("scratch/data.csv"));
}

TEST_CASE("undo brings a removed directory back as it was") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.run_script("mkdir -m 700 scratch/private scratch/empty; echo x > scratch/private/key");
    const std::string state_script =
        "git status --porcelain -uall; find scratch -printf '%p %m\\n' | sort";
    const std::string before = sandbox.run_script(state_script);
    REQUIRE(sandbox.send_bash_event("rm -rf scratch src docs").decision == "ask");
    sandbox.run_script("rm -rf scratch src docs");
    CHECK(sandbox.run_gatehouse({"undo", "--yes"}).status == 0);
    CHECK(sandbox.run_script(state_script) == before);
    CHECK_FALSE(sandbox.has_path("src/__pycache__/app.pyc"));
}

TEST_CASE("only what was born in the session goes without a word") {
    Sandbox sandbox(FixtureKind::clean);
    sandbox.set_environment("TMPDIR=" + sandbox.get_path("~/scratch"));
    sandbox.write_file("old/file", "mine\n");
    start_session(sandbox);
    sandbox.run_script(
        R"(mkdir new; echo x > new/file; echo more >> old/file; sed -i s/WORK/work/ docs/api.md
        git init -q ~/scratch/trial; git -C ~/scratch/trial commit -q --allow-empty -m Try)");
    for (const char* command : {"rm -rf new", "rm new/*", "rm -rf ~/scratch/trial"}) {
        const HookReply reply = sandbox.send_bash_event(command);
        INFO(command << '\n' << reply.reason);
        CHECK(reply.decision == "none");
        CHECK(reply.user_message.empty());
    }
    check_decisions(sandbox, "ask", {"rm -rf old", "rm -rf new old", "rm -rf docs"});
    CHECK(sandbox.send_bash_event("rm -rf new", {.session = "never-started"}).decision == "ask");
}

TEST_CASE("an earlier step that may leave work in the target holds") {
    const Sandbox sandbox(FixtureKind::clean);
    for (const char* first_command : {"git stash pop", "git apply fix.patch", "git reset HEAD~1"}) {
        CHECK_THAT(sandbox.send_bash_event(concat(first_command, " | rm -rf docs")).reason,
                   Contains(first_command));
    }
    check_decisions(sandbox, "ask", {"rm .gitignore | rm -rf build"});
    check_decisions(sandbox, "none",
                    {"git apply fix.patch && rm -rf build", "rm -rf build; rm .gitignore"});
}

TEST_CASE("a repository cannot switch the holds off without trust, and the user can") {
    const Sandbox sandbox(FixtureKind::dirty);
    constexpr std::string_view k_disabling_config = R"({"plugins": {"destructive-fs": false}})";
    sandbox.write_file(".gatehouse/config.json", k_disabling_config);
    check_decisions(sandbox, "ask", {"rm -rf scratch"});
    sandbox.write_file("~/.config/gatehouse/config.json", k_disabling_config);
    check_decisions(sandbox, "none", {"rm -rf scratch"});
}

} // namespace gatehouse::test
