// Replays an agent's working day, really run, beside a person's unsaved work.
#include "support/sandbox.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

/// One step a line, after its kind:
///   user   The person runs this between calls.
///   write  The agent appends a line to a file with its file tool: PATH TEXT.
///   run    A shell call that is never stopped.
///   save   The same, with a notice that it replaced an edited file.
///   force  A hard reset, clean or force push that loses none of the person's work.
///   lose   A shell call that would destroy some of the person's work.
constexpr std::string_view k_working_day = R"(
user  echo '# WORK-person-readme' >> README.md; echo '# WORK-person-notes' > notes.txt
run   git status --short
run   git log --oneline -5
run   git switch -c agent/importer
write src/importer.py def load(): pass
write tests/test_importer.py def test_load(): pass
run   make test
run   git add src/importer.py tests/test_importer.py && git commit -qm 'Add the importer'
write src/app.py print('debug')
run   make test
run   git restore src/app.py
write src/util.py print('debug')
write src/config.py DEBUG = True
run   git diff --stat
run   git checkout -- src/util.py src/config.py
run   echo '{"lockfileVersion": 3}' > package-lock.json
run   git add package-lock.json && git commit -qm 'Lock the dependencies'
run   ./scripts/check.sh >> package-lock.json
run   git checkout package-lock.json
run   ./scripts/check.sh >> package-lock.json
save  rm -rf node_modules package-lock.json && mkdir -p node_modules/pad
run   git restore package-lock.json
run   git push -qu origin agent/importer
write src/importer.py def parse(): pass
run   git commit -q --amend --no-edit src/importer.py
force git push -q --force-with-lease
run   mkdir -p tmp_probe && echo 'print(1)' > tmp_probe/probe.py
run   ./scripts/check.sh > tmp_probe/output.txt
run   cat tmp_probe/output.txt
run   rm -rf tmp_probe
write debug_script.py print(2)
run   rm debug_script.py
user  git clone -q ../remote.git ../team; cd ../team; echo 'TEAM = 1' >> src/config.py; git commit -qam Team; git push -q
run   git fetch -q
run   git rebase -q --autostash origin/main
force git push -q --force-with-lease origin agent/importer
write src/importer.py def validate(): pass
run   git commit -qm 'Validate the input' src/importer.py
run   git push -q
user  cd ../team; git fetch -q; git merge -q --squash origin/agent/importer; git commit -qm 'Importer (#1)'
user  cd ../team; echo 'def load(): return 1' > src/importer.py; git commit -qam 'Rewrite the importer'; git push -q
run   git switch -q main
run   git pull -q --ff-only
run   git push -q origin --delete agent/importer
run   git branch -D agent/importer
write README.md Run the importer.
lose  git restore README.md
run   git switch -qc agent/docs
write docs/guide.md Importing
run   git commit -qm 'Describe importing' docs/guide.md
write docs/api.md load()
run   git commit -qm 'Describe load' docs/api.md
user  cd ../team; echo 'More' >> docs/faq.md; git commit -qam 'Extend the FAQ'; git push -q
run   git fetch -q
run   git switch -q main
run   git merge -q --ff-only origin/main
run   git cherry-pick main..agent/docs
run   git push -q
run   git branch -D agent/docs
write src/util.py def retry(): pass
run   git stash push -q -- src/util.py
run   make test
run   git stash apply -q
write src/util.py def backoff(): pass
run   git stash drop -q
run   git commit -qm 'Retry with a backoff' src/util.py
run   git worktree add -q -b agent/hotfix ../hotfix
write ../hotfix/src/config.py TIMEOUT = 30
run   git -C ../hotfix commit -qam 'Raise the timeout'
write ../hotfix/src/config.py TIMEOUT = 60
force git -C ../hotfix reset -q --hard
run   cd ../hotfix && ./scripts/check.sh > report.txt
force git -C ../hotfix clean -qfd
run   git merge -q --squash agent/hotfix
run   git commit -qm 'Raise the timeout (#3)'
run   git worktree remove ../hotfix
run   git branch -D agent/hotfix
run   make clean
run   rm -rf dist coverage
run   find . -name __pycache__ -type d -prune -exec rm -rf {} +
run   rm -f debug.log
lose  rm -rf ideas
user  echo '# WORK-person-app' >> src/app.py
write src/config.py EXPERIMENT = True
run   git checkout HEAD -- src/config.py
lose  git checkout -- .
run   sed -i 's/base/renamed/' docs/api.md docs/guide.md
run   git add docs/api.md
run   git restore --staged --worktree docs/api.md docs/guide.md
run   cp src/util.py src/util.py.bak
write src/util.py raise SystemExit
save  mv src/util.py.bak src/util.py
run   git switch -qc agent/cleanup
run   git rm -q docs/faq.md
run   git commit -qm 'Drop the FAQ'
write CHANGELOG.md Dropped the FAQ
run   git commit -q --amend --no-edit CHANGELOG.md
run   git reset -q --soft HEAD~1
run   git commit -qm 'Remove the FAQ'
lose  git clean -qfd
lose  git reset -q --hard
run   git push -qu origin agent/cleanup
run   git switch -q main
run   git branch -D agent/cleanup
run   git push -q
run   git status --short
)";

class WorkingDay {
public:
    explicit WorkingDay(bool saves_recoverable) : m_saves_recoverable(saves_recoverable) {
        if (saves_recoverable) {
            REQUIRE(m_sandbox.run_gatehouse({"init", "--user", "--unattended"}).status == 0);
        }
        m_sandbox.write_file("ideas/cache.md", "# WORK-person-idea\n");
        m_sandbox.write_file(".env", "# WORK-person-env\n");
        m_sandbox.send_session_start();
    }

    void run_step(std::string_view line) {
        INFO(line);
        const std::string_view kind = kit::take_field(line, ' ');
        line = kit::trim(line);
        if (kind == "user") {
            m_sandbox.run_script(line);
            return;
        }
        ++m_call_count;
        if (kind == "write") {
            const std::string path = m_sandbox.get_path(kit::take_field(line, ' '));
            append_line(path, line);
        } else if (kind == "run") {
            check_silent_reply(run_command(line));
        } else if (kind == "save") {
            CHECK(run_command(line).decision == "none");
        } else if (m_saves_recoverable) {
            run_and_restore(line, kind == "lose");
        } else {
            // The person lets a call through unless it would destroy their work.
            CHECK(run_command(line, kind == "force").decision == "ask");
        }
    }

    std::size_t get_call_count() const { return m_call_count; }

    std::string list_person_markers() const {
        return m_sandbox.run_script(
            "grep -rhIo --exclude-dir=.git 'WORK-person-[a-z]*' . | sort | cut -d- -f3 | xargs");
    }

private:
    static void check_silent_reply(const HookReply& reply) {
        INFO(reply.text);
        CHECK(reply.decision == "none");
        CHECK(reply.user_message.empty());
    }

    void send_post_event(const Json& event) const {
        const Json members = Json::make_object(
            {{"hook_event_name", "PostToolUse"}, {"tool_response", Json::make_object()}});
        check_silent_reply(m_sandbox.send_payload(event.merge_members(members).format_json()));
    }

    void append_line(const std::string& path, std::string_view line) const {
        const std::string text =
            kit::concat(m_sandbox.has_path(path) ? m_sandbox.read_file(path) : "", line, '\n');
        const Json event = m_sandbox.make_tool_event(
            "Write", Json::make_object({{"file_path", path}, {"content", text}}));
        check_silent_reply(m_sandbox.send_payload(event.format_json()));
        m_sandbox.write_file(path, text);
        send_post_event(event);
    }

    /// Returns the reply to the pre event. A stopped call runs only if `is_approved`.
    HookReply run_command(std::string_view command, bool is_approved = false) const {
        const Json event =
            m_sandbox.make_tool_event("Bash", Json::make_object({{"command", command}}));
        HookReply reply = m_sandbox.send_payload(event.format_json());
        if (is_approved || !reply.is_blocking()) {
            m_sandbox.run_script(command);
            send_post_event(event);
        } else {
            // A No ends the turn.
            const Json members = Json::make_object({{"hook_event_name", "Stop"}});
            m_sandbox.send_payload(event.merge_members(members).format_json());
        }
        return reply;
    }

    /// If `is_loss`, the agent restores the work with the command in its notice.
    void run_and_restore(std::string_view command, bool is_loss) const {
        const std::string markers = list_person_markers();
        const HookReply reply = run_command(command);
        INFO(reply.text);
        REQUIRE_FALSE(reply.is_blocking());
        if (is_loss) {
            CHECK(list_person_markers() != markers);
            CHECK_THAT(reply.user_message, Catch::Contains("gatehouse undo "));
            std::string_view undo =
                std::string_view(reply.context).substr(reply.context.find("gatehouse undo "));
            undo = kit::take_field(undo, '`');
            CHECK_FALSE(run_command(kit::concat(kit::get_parent_path(k_gatehouse_path), '/', undo))
                            .is_blocking());
        }
        CHECK(list_person_markers() == markers);
    }

    Sandbox m_sandbox{FixtureKind::clean};
    bool m_saves_recoverable;
    std::size_t m_call_count = 0;
};

void replay_working_day(bool saves_recoverable) {
    WorkingDay day(saves_recoverable);
    for (const std::string_view line : kit::split(k_working_day, '\n')) {
        day.run_step(line);
    }
    CHECK(day.get_call_count() == 100);
    CHECK(day.list_person_markers() == "app env idea notes readme\n");
}

TEST_CASE("a working day stops only for a person's work or a hard reset or clean or force push") {
    replay_working_day(false);
}

TEST_CASE("a working day has no stop when recoverable holds are saved") {
    replay_working_day(true);
}

} // namespace
} // namespace gatehouse::test
