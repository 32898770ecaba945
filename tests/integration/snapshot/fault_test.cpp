// The store under I/O errors, signals and concurrency. strace injects the faults.
#include "helpers.hpp"
#include "snapshot/store/store.hpp"
#include "support/platform.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/text.hpp>

#include <atomic>
#include <thread>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

snapshot::SnapshotStore open_user_store(const Sandbox& sandbox) {
    return snapshot::SnapshotStore::open(sandbox.get_path("~/.local/state/gatehouse")).value();
}

bool is_readable(const snapshot::SnapshotStore& store, std::string_view content) {
    return store.read_content(content, [](std::string_view) { return kit::Result<>{}; })
        .has_value();
}

/// Returns the start of a shell command that runs gatehouse under strace, which logs to ~/trace.
std::string format_traced_command(std::string_view strace_options) {
    return concat("strace -o ~/trace ", strace_options,
                  " bash -c 'echo $$ > ~/pid; exec \"$@\"' - ", k_gatehouse_path);
}

HookReply run_traced_hook(const Sandbox& sandbox, std::string_view strace_options,
                          const char* command) {
    sandbox.send_bash_event("ls"); // Builds the plan.
    return HookReply::parse_output(sandbox.run_script(
        format_traced_command(strace_options) + " hook",
        {.input = sandbox.make_tool_event("Bash", Json::make_object({{"command", command}}))
                      .format_json()}));
}

/// Runs `gatehouse ARGUMENTS` until strace stops it, and resumes it on request.
class SuspendedCommand {
public:
    SuspendedCommand(const Sandbox& sandbox, std::string_view strace_options,
                     std::string_view arguments)
        : m_sandbox(sandbox),
          m_process(kit::Process::start(
                        sandbox.make_process_options(
                            {"bash", "-c",
                             concat(format_traced_command(strace_options), ' ', arguments)}))
                        .value()) {
        sandbox.run_script("until grep -qs 'stopped by SIGSTOP' ~/trace; do sleep 0.02; done");
    }

    int resume_and_wait() {
        m_sandbox.run_script("kill -CONT $(cat ~/pid)");
        return m_process.wait_for_exit(kit::make_deadline(std::chrono::minutes(1))).value().status;
    }

private:
    const Sandbox& m_sandbox;
    kit::Process m_process;
};

TEST_CASE("Pruning keeps an unreadable snapshot and its chunks") {
    const Sandbox sandbox;
    disable_checkpoints(sandbox);
    sandbox.run_script("echo mine > notes; echo other > other");
    const std::string id =
        extract_snapshot_id(evaluate_and_execute(sandbox, "rm notes").user_message);
    const std::string other_id =
        extract_snapshot_id(evaluate_and_execute(sandbox, "rm other").user_message);
    const std::string record = concat(k_store_path, "/snapshots/", id);
    const std::string forget = " undo --forget " + other_id;
    SECTION("The record has a read error") {
        sandbox.run_script(format_traced_command(concat("-e inject=read:error=EIO -P ", record)) +
                           forget);
    }
    SECTION("The directory has a read error") {
        sandbox.run_script(
            concat("! ",
                   format_traced_command(concat("-e inject=getdents64:error=EIO:when=3+ -P ",
                                                k_store_path, "/snapshots")),
                   forget));
    }
    SECTION("The record is damaged") {
        sandbox.run_script(concat("cp ", record, " ~/intact; truncate -s 9 ", record, "; ",
                                  k_gatehouse_path, forget, "; test -e ", record, "; cp ~/intact ",
                                  record));
    }
    run_undo(sandbox);
    CHECK(sandbox.read_file("notes") == "mine\n");
}

TEST_CASE("A damaged snapshot is deleted on request") {
    const Sandbox sandbox;
    disable_checkpoints(sandbox);
    sandbox.write_file("notes", "mine");
    const std::string id =
        extract_snapshot_id(evaluate_and_execute(sandbox, "rm notes").user_message);
    sandbox.run_script(concat("truncate -s -1 ", k_store_path, "/snapshots/", id));
    CHECK_THAT(sandbox.run_gatehouse({"undo", "--list"}).error_output, Contains("--forget " + id));
    CHECK(sandbox.run_gatehouse({"undo", "--forget", id}).status == 0);
    CHECK(sandbox.run_script(concat("find ", k_store_path, " -type f ! -name lock")).empty());
}

TEST_CASE("A directory read error makes a snapshot partial") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir -p data/inner; echo 1 > data/one; echo 2 > data/inner/two");
    const HookReply reply = run_traced_hook(
        sandbox, "-e inject=getdents64:error=EIO -P " + sandbox.get_path("data/inner"),
        "git clean -fd");
    CHECK_THAT(reply.reason, Contains("data/inner (unreadable"));
    CHECK_THAT(sandbox.run_gatehouse({"undo", "--list"}).output, Contains("(partial)"));
    sandbox.run_script("git clean -fd");
    CHECK_THAT(run_undo(sandbox), Contains("partial") && !Contains("Restored."));
    CHECK(sandbox.read_file("data/one") == "1\n");
    run_undo(sandbox); // The checkpoint has what the hold's snapshot lacks.
    CHECK(sandbox.read_file("data/inner/two") == "2\n");
}

TEST_CASE("A hold's snapshot is synced, with a bounded number of calls") {
    const Sandbox sandbox;
    const int file_count = GENERATE(2, 300);
    sandbox.run_script(concat("for n in $(seq ", file_count, "); do echo $n > file$n; done"));
    run_traced_hook(sandbox, "-y -e trace=fsync,sync,syncfs", "git clean -f");
    const std::string trace = sandbox.read_file("~/trace");
    CHECK_THAT(trace, Contains("/next>") && Contains("/snapshots>") && Contains("/undo>"));
    const std::string sync_call = k_is_posix_back_end ? "sync()" : "syncfs(";
    CHECK_THAT(trace,
               Contains(file_count == 2 ? "/chunks/" + state::hash_to_hex("1\n") : sync_call));
    CHECK(kit::split_lines(trace).size() < 40);

    CHECK_THAT(run_traced_hook(sandbox, "-e inject=fsync,syncfs:error=EIO", "git clean -f").reason,
               Contains("Undo: none"));
}

TEST_CASE("A killed undo leaves no temporary file, and a retry completes it") {
    const Sandbox sandbox;
    sandbox.run_script(
        "mkdir -m 750 data; head -c 3000000 /dev/urandom > data/big; echo mine > data/small");
    const std::string_view state = "cksum data/*; ls -A data; stat -c %a data";
    const std::string expected = sandbox.run_script(state);
    evaluate_and_execute(sandbox, "git clean -fd");
    SECTION("While it writes a file") {
        // The first fchmod is the journal's.
        sandbox.run_script("! " + format_traced_command("-e inject=fchmod:signal=KILL:when=2") +
                           " undo --yes");
        // POSIX has no unnamed files, so there it is the retry that removes the temporary one.
        CHECK(sandbox.run_script(k_is_posix_back_end ? "ls data" : "ls -A data").empty());
    }
    SECTION("While it replaces a file") {
        sandbox.run_script("mkdir -m 750 data; echo newer | tee data/big data/small");
        sandbox.run_script("! " +
                           format_traced_command(k_is_posix_back_end
                                                     ? "-e inject=fchmod:signal=TERM:when=2"
                                                     : "-e inject=linkat:signal=TERM:when=2") +
                           " undo --yes");
        CHECK(sandbox.run_script("ls -A data") == "big\nsmall\n");
    }
    run_undo(sandbox);
    CHECK(sandbox.run_script(state) == expected);
}

TEST_CASE("A suspended undo delays no save, and keeps its chunks") {
    const Sandbox sandbox;
    sandbox.run_script("echo 1 > one; echo 2 > two; echo 3 > three");
    const std::string id =
        extract_snapshot_id(evaluate_and_execute(sandbox, "rm one two").user_message);
    SuspendedCommand restorer(sandbox, "-e inject=fchmod:signal=STOP:when=1", "undo --yes");
    CHECK_THAT(evaluate_and_execute(sandbox, "rm three").user_message, Contains("gatehouse undo"));
    CHECK_THAT(sandbox.run_gatehouse({"undo", "--yes"}).error_output, Contains("another undo"));
    CHECK(sandbox.run_gatehouse({"undo", "--forget", id}).status == 0);
    CHECK(restorer.resume_and_wait() == 0);
    CHECK(sandbox.run_script("cat one two") == "1\n2\n");
    CHECK_THAT(sandbox.run_gatehouse({"undo", "--list"}).output, !Contains(id));
}

TEST_CASE("A suspended pruner delays no save, and keeps the chunks that it reuses") {
    const Sandbox sandbox;
    sandbox.run_script("echo 1 > one; echo 2 > two");
    evaluate_and_execute(sandbox, "rm one two");
    sandbox.run_script(concat("rmdir ", k_store_path, "/trash; echo 1 > one"));
    // It stops after it has found both chunks unused.
    SuspendedCommand pruner(sandbox,
                            concat("-e inject=/^mkdir:signal=STOP -P ", k_store_path, "/trash"),
                            "undo --forget");
    CHECK_THAT(evaluate_and_execute(sandbox, "rm one").user_message, Contains("gatehouse undo"));
    snapshot::SnapshotStore saver = open_user_store(sandbox);
    const snapshot::ChunkList uncommitted = saver.write_content("2\n").value();
    CHECK(pruner.resume_and_wait() == 0);
    CHECK(is_readable(saver, uncommitted));
    run_undo(sandbox);
    CHECK(sandbox.read_file("one") == "1\n");
}

TEST_CASE("A killed pruner's trash stays readable, and the next prune recovers it") {
    const Sandbox sandbox;
    disable_checkpoints(sandbox);
    sandbox.write_file("notes", "mine");
    evaluate_and_execute(sandbox, "rm notes");
    sandbox.run_script(concat("cd ", k_store_path,
                              "; mv chunks/* trash; mkdir leases/dead; echo x > leases/dead/next"));
    run_undo(sandbox);
    REQUIRE(open_user_store(sandbox).prune_snapshots());
    CHECK(
        sandbox.run_script(concat("cd ", k_store_path, "; find chunks trash leases -mindepth 1")) ==
        concat("chunks/", state::hash_to_hex("mine"), '\n'));
}

TEST_CASE("Concurrent savers and pruners lose no chunk and no snapshot") {
    const Sandbox sandbox;
    std::atomic<int> failure_count = 0;
    const auto save_repeatedly = [&](int saver_index) {
        for (int round = 0; round < 40; ++round) {
            snapshot::SnapshotStore store = open_user_store(sandbox);
            const auto content = store.write_content(concat("shared ", round % 5));
            snapshot::Snapshot snapshot{
                .id = "same",
                .time = state::get_current_time().count(),
                .command = concat(saver_index),
                .paths = {{snapshot::SavedPath::Kind::file, "/a", 0644, content.value_or("")}}};
            const bool committed =
                content && store.commit_snapshot(snapshot, snapshot::Durability::buffered);
            std::ignore = store.prune_snapshots();
            const auto found = store.read_snapshot(snapshot.id);
            if (!committed || !found || found->command != snapshot.command ||
                !is_readable(store, *content) || !store.delete_snapshot(snapshot.id)) {
                ++failure_count;
            }
        }
    };
    {
        std::array<std::jthread, 16> threads;
        for (int index = 0; std::jthread& thread : threads) {
            thread = std::jthread(save_repeatedly, index++);
        }
    }
    CHECK(failure_count == 0);
}

TEST_CASE("The number of git runs and bytes read does not grow with the snapshots' contents") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.run_script(
        "git commit -q --allow-empty -m One; mkdir data; for n in $(seq 200); do echo $n > "
        "data/$n; done; git add data");
    sandbox.send_bash_event("git reset --hard HEAD~1");
    const auto count_calls = [&](std::string_view calls, std::string_view arguments) {
        sandbox.run_script(concat(format_traced_command(concat("-e signal=none -e trace=", calls)),
                                  arguments, " || true"));
        return kit::split_lines(sandbox.read_file("~/trace")).size();
    };
    const std::size_t initial_count = count_calls("/clone", " undo --yes");
    snapshot::SnapshotStore store = open_user_store(sandbox);
    snapshot::Snapshot snapshot =
        store.read_snapshot(store.list_snapshots().value().summaries.at(0).header.id).value();
    for (int index = 0; index < 30; ++index) {
        REQUIRE(store.commit_snapshot(snapshot, snapshot::Durability::buffered));
    }
    // Racy timestamps and threads add a few calls. One git run for each snapshot would add 30.
    CHECK(count_calls("/clone", " undo --yes") < initial_count + 15);
    count_calls("read -y", " undo --list");
    CHECK(sandbox.run_script("grep -c /snapshots/ ~/trace") == "31\n");
}

} // namespace
} // namespace gatehouse::test
