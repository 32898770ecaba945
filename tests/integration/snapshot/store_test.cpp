#include "snapshot/capture/capture.hpp"
#include "snapshot/checkpoint/history.hpp"
#include "snapshot/restore/restore.hpp"
#include "support/sandbox.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace gatehouse::test {
namespace {

using namespace std::chrono_literals;
using snapshot::Snapshot;
using Origin = Snapshot::Origin;
using StringList = std::vector<std::string>;

snapshot::SnapshotStore open_store(const Sandbox& sandbox) {
    return snapshot::SnapshotStore::open(sandbox.get_path("~/state")).value();
}

Snapshot capture_test_snapshot(snapshot::SnapshotStore& store,
                               const std::vector<sdk::Stake>& stakes) {
    return snapshot::capture_snapshot(store, {.id = store.generate_unused_id()}, stakes,
                                      kit::make_deadline(60s))
        .value();
}

/// Commits the snapshot `id` with 100,000 bytes of content that no other snapshot shares.
void add_test_snapshot(snapshot::SnapshotStore& store, const std::string& id, Origin origin,
                       std::chrono::hours age, bool is_loss = false) {
    const auto content = store.write_content(id + std::string(100'000, 'x')).value();
    Snapshot snapshot{.id = id,
                      .time = (state::get_current_time() - age).count(),
                      .origin = origin,
                      .paths = {{snapshot::SavedPath::Kind::file, "/a", 0644, content}},
                      .is_loss = is_loss};
    REQUIRE(store.commit_snapshot(snapshot, snapshot::Durability::buffered));
}

StringList list_snapshot_ids(const snapshot::SnapshotStore& store) {
    return sdk::abi::each(store.list_snapshots().value().summaries,
                          [](const auto& summary) { return summary.header.id; });
}

std::size_t count_chunks(const snapshot::SnapshotStore& store) {
    return kit::read_directory(store.get_directory() + "/chunks")
        .value_or(std::vector<kit::DirectoryEntry>())
        .size();
}

TEST_CASE("A history entry and its tree listing in format 1 are still read") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir -p ~/state/undo; cp -r " GATEHOUSE_SOURCE_DIR
                       "/tests/integration/snapshot/history-format-1 ~/state/undo/1");
    const snapshot::SnapshotStore store = open_store(sandbox);
    const Snapshot entry = store.read_snapshot("fm3k").value();
    CHECK(entry.is_loss);
    CHECK(entry.client == "claude-code");
    CHECK(entry.changes.at(0).kind == snapshot::PathChange::Kind::deleted);

    const snapshot::TreeState tree = snapshot::read_tree_state(store, entry).value();
    CHECK(tree.repositories.at(0).path == entry.project);
    CHECK(tree.committed_modes.at(entry.project + "/key") == 0600);
    CHECK(tree.paths.back().path == entry.project + "/notes");
    CHECK(tree.paths.back().content == state::hash_to_hex("mine\n"));
}

TEST_CASE("A snapshot in format 1 is still restored") {
    const Sandbox sandbox;
    sandbox.run_script("mkdir -p ~/state/undo; cp -r " GATEHOUSE_SOURCE_DIR
                       "/tests/integration/snapshot/format-1 ~/state/undo/1");
    Snapshot snapshot =
        snapshot::parse_snapshot(sandbox.read_file("~/state/undo/1/snapshots/k3f9")).value();
    CHECK(snapshot.command == "git reset --hard HEAD~1");
    CHECK(snapshot.unsaved == StringList{"a database"});

    const std::string_view original_root = "/home/dev/project";
    std::erase_if(snapshot.paths,
                  [&](const auto& saved) { return !saved.path.starts_with(original_root); });
    for (snapshot::SavedPath& saved : snapshot.paths) {
        saved.path.replace(0, original_root.size(), sandbox.get_repo_path());
    }
    snapshot.repositories.at(0).path = sandbox.get_repo_path();
    sandbox.write_file("removed", "x");
    snapshot::SnapshotStore store = open_store(sandbox);
    const snapshot::RestoreResult result =
        snapshot::restore_snapshot(store, snapshot, {.sources = {{.id = snapshot.id}}}).value();
    CHECK(kit::join(result.failures, "\n").empty());
    CHECK(sandbox.run_script(
              R"(cat src/$'a\tb'; stat -c %a src src/*b; readlink link; git show :staged
                    git log --format=%s spike; git config branch.spike.merge; git stash list)") ==
          "edited\n750\n755\nnowhere\nstaged\nStart\nrefs/heads/spike\nstash@{0}: On spike: "
          "shelved\n");
    CHECK_FALSE(sandbox.has_path("removed"));
    snapshot::StateCache cache;
    CHECK_THAT(snapshot::preview_restore(snapshot, cache).push_commands.at(0),
               Catch::EndsWith(":refs/heads/main"));
}

TEST_CASE("Any bytes survive the format, and no damaged text is taken") {
    std::mt19937 engine(1);
    const auto generate_bytes = [&] {
        constexpr std::string_view k_bytes("\\\t\n\0tne\xff", 8);
        std::string text(engine() % 8, ' ');
        std::ranges::generate(text, [&] { return k_bytes[engine() % k_bytes.size()]; });
        return text;
    };
    for (int iteration = 0; iteration < 300; ++iteration) {
        const Snapshot snapshot{
            .command = generate_bytes(),
            .paths = {{snapshot::SavedPath::Kind::link, generate_bytes(), 0, generate_bytes()}}};
        std::string text = snapshot::serialize_snapshot(snapshot);
        const Snapshot parsed = snapshot::parse_snapshot(text).value();
        REQUIRE(parsed.command == snapshot.command);
        REQUIRE(parsed.paths.at(0).path == snapshot.paths[0].path);
        REQUIRE(parsed.paths.at(0).content == snapshot.paths[0].content);
        REQUIRE_FALSE(snapshot::parse_snapshot(text.substr(0, engine() % text.size())));
        text[engine() % text.size()] ^= 1;
        REQUIRE_FALSE(snapshot::parse_snapshot(text));
    }
}

TEST_CASE("Pruning drops the old, then silent saves, then the oldest holds") {
    const Sandbox sandbox;
    snapshot::SnapshotStore store = open_store(sandbox);
    add_test_snapshot(store, "expired", Origin::hold, 24h * 8);
    add_test_snapshot(store, "old-hold", Origin::hold, 24h * 6);
    add_test_snapshot(store, "new-hold", Origin::hold, 3h);
    add_test_snapshot(store, "silent", Origin::silent, 2h);
    add_test_snapshot(store, "newest", Origin::silent, 1h);
    REQUIRE(store.prune_snapshots());
    CHECK(list_snapshot_ids(store) == StringList{"newest", "silent", "new-hold", "old-hold"});
    CHECK(count_chunks(store) == 4);
    REQUIRE(store.prune_snapshots(350'000));
    CHECK(list_snapshot_ids(store) == StringList{"newest", "new-hold", "old-hold"});
    REQUIRE(store.prune_snapshots(250'000));
    CHECK(list_snapshot_ids(store) == StringList{"newest", "new-hold"});
    CHECK(count_chunks(store) == 2);
}

TEST_CASE("Pruning drops checkpoints before any loss or hold") {
    const Sandbox sandbox;
    snapshot::SnapshotStore store = open_store(sandbox);
    add_test_snapshot(store, "expired", Origin::call, 24h * 8);
    add_test_snapshot(store, "hold", Origin::hold, 5h);
    add_test_snapshot(store, "loss", Origin::call, 4h, true);
    add_test_snapshot(store, "silent", Origin::silent, 3h);
    add_test_snapshot(store, "change", Origin::call, 2h);
    add_test_snapshot(store, "newest", Origin::call, 1h);
    REQUIRE(store.prune_snapshots());
    CHECK(count_chunks(store) == 5);
    REQUIRE(store.prune_snapshots(320'000));
    CHECK(list_snapshot_ids(store) == StringList{"silent", "loss", "hold"});
    CHECK(count_chunks(store) == 3);
}

TEST_CASE("A file that changes on every call does not push out the others") {
    const Sandbox sandbox;
    snapshot::SnapshotStore store = open_store(sandbox);
    const auto save_file = [&](const std::string& path, const std::string& text) {
        return snapshot::SavedPath{snapshot::SavedPath::Kind::file, path, 0644,
                                   store.write_content(text).value()};
    };
    for (int index = 0; index < 30; ++index) {
        Snapshot entry{
            .id = kit::concat("call", index),
            .time = (state::get_current_time() - 1h).count() + index,
            .origin = Origin::call,
            .paths = {save_file("/database", kit::concat(index, std::string(100'000, 'x')))}};
        if (index == 0) {
            entry.paths.push_back(save_file("/notes", std::string(150'000, 'n')));
        }
        REQUIRE(store.commit_snapshot(entry, snapshot::Durability::buffered));
    }
    REQUIRE(store.prune_snapshots(800'000));
    const Snapshot oldest = store.read_snapshot("call0").value();
    REQUIRE(oldest.paths.size() == 1);
    CHECK(oldest.paths[0].path == "/notes");
    CHECK(oldest.unsaved == StringList{"/database (pruned)"});
    CHECK(store.read_snapshot("call29").value().paths.size() == 1);
    CHECK(count_chunks(store) == 6);
}

TEST_CASE("Snapshots share the unchanged parts of a file") {
    const Sandbox sandbox;
    snapshot::SnapshotStore store = open_store(sandbox);
    sandbox.run_script("head -c 3500000 /dev/urandom > big");
    capture_test_snapshot(store, {{.path = sandbox.get_path("big")}});
    CHECK(count_chunks(store) == 4);
    sandbox.run_script("echo more >> big; cp big copy");
    capture_test_snapshot(store,
                          {{.path = sandbox.get_path("big")}, {.path = sandbox.get_path("copy")}});
    CHECK(count_chunks(store) == 5);
}

TEST_CASE("What was captured but never committed is no snapshot, and is swept up") {
    const Sandbox sandbox;
    snapshot::SnapshotStore store = open_store(sandbox);
    sandbox.write_file("notes", "mine");
    capture_test_snapshot(store, {{.path = sandbox.get_path("notes")}});
    sandbox.write_file("~/state/undo/1/snapshots/k3f9.part-abcdef", "gatehouse snapshot 1\n");
    CHECK(list_snapshot_ids(store).empty());
    CHECK(store.list_snapshots().value().unreadable.empty());
    REQUIRE(store.prune_snapshots());
    CHECK(sandbox.run_script("find ~/state -type f ! -name lock").empty());
}

TEST_CASE("What cannot be saved is named, and the rest is saved") {
    const Sandbox sandbox;
    snapshot::SnapshotStore store = open_store(sandbox);
    sandbox.run_script(
        "mkdir data; truncate -s 1100M data/huge; echo mine > data/small; mkfifo data/pipe");
    const Snapshot snapshot = capture_test_snapshot(
        store, {{.path = sandbox.get_path("data/")},
                {.path = sandbox.get_path("~/state")},
                {.kind = sdk::Stake::Kind::unsavable, .name = "a database"},
                {sdk::Stake::Kind::ref, sandbox.get_repo_path(), "--all", std::string(40, 'a')}});
    CHECK_THAT(kit::join(snapshot.unsaved, "\n"), Catch::Contains("a database") &&
                                                      Catch::Contains("huge (over 1 GiB)") &&
                                                      Catch::Contains("snapshots are kept there") &&
                                                      Catch::Contains("not named in full"));
    CHECK(snapshot.paths.back().path == sandbox.get_path("data/small"));
    CHECK(count_chunks(store) == 1);
}

} // namespace
} // namespace gatehouse::test
