#include "snapshot/store/store.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

namespace gatehouse::snapshot {
namespace {

constexpr std::size_t k_max_record_size = 1024 * kit::k_mebibyte;
/// Each fsync flushes the device, so for more chunks syncing the file system is cheaper, although
/// that also writes other programs' data.
constexpr std::size_t k_max_fsync_count = 64;
/// A smaller chunk is faster to write than to clone and verify.
constexpr std::size_t k_min_clone_size = 64UZ * 1024;

/// Makes the empty `file` at `path` a reflink of `chunk`. Returns false if it must be written.
bool clone_chunk(const FileChunk& chunk, const kit::FileDescriptor& file, std::string_view path) {
    // The source may have changed since it was read and hashed.
    return chunk.file != nullptr && chunk.bytes.size() >= k_min_clone_size &&
           kit::clone_file_range(*chunk.file, chunk.offset, chunk.bytes.size(), file) &&
           kit::read_file(path) == chunk.bytes;
}

} // namespace

ChunkNames collect_chunk_names(const Snapshot& snapshot) {
    ChunkNames names;
    for (const SavedPath& saved : snapshot.paths) {
        if (saved.kind == SavedPath::Kind::file) {
            insert_chunk_names(names, saved.content);
        }
    }
    for (const SavedRepository& repository : snapshot.repositories) {
        insert_chunk_names(names, repository.pack);
    }
    for (const SavedPath& saved : snapshot.retained) {
        insert_chunk_names(names, saved.content);
    }
    insert_chunk_names(names, snapshot.tree);
    return names;
}

std::uint64_t round_up_to_blocks(std::uint64_t size) {
    constexpr std::uint64_t k_block_size = 4096;
    return (size + k_block_size - 1) / k_block_size * k_block_size;
}

bool is_expired(const Snapshot& snapshot) {
    return state::get_current_time() - std::chrono::nanoseconds(snapshot.time) >
           k_snapshot_lifetime;
}

SnapshotStore::SnapshotStore(std::string directory, kit::FileDescriptor lock)
    : m_directory(std::move(directory)), m_lock(std::move(lock)) {}

kit::Result<SnapshotStore> SnapshotStore::open(std::string_view state_directory) {
    if (state_directory.empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "there is no home directory to keep snapshots in");
    }
    std::string directory = kit::join_path(state_directory, "undo/1");
    if (const auto created = kit::create_directories(directory); !created) {
        return kit::wrap_error(created.error(), "cannot create ", directory);
    }
    kit::FileDescriptor lock = kit::open_file(directory + "/lock", O_RDWR | O_CREAT);
    if (!lock) {
        return kit::wrap_error(kit::make_errno_error().error(), "cannot write in ", directory);
    }
    return SnapshotStore(std::move(directory), std::move(lock));
}

std::string SnapshotStore::get_chunk_path(std::string_view name) const {
    return kit::concat(m_directory, "/chunks/", name);
}

std::string SnapshotStore::get_snapshot_path(std::string_view id) const {
    return kit::concat(m_directory, "/snapshots/", id);
}

std::string SnapshotStore::get_trash_path(std::string_view name) const {
    return kit::concat(m_directory, "/trash/", name);
}

kit::Error SnapshotStore::wrap_write_error(const kit::Error& error) const {
    return kit::wrap_error(error, "cannot write in ", m_directory).error();
}

kit::Result<> SnapshotStore::acquire_lease() {
    if (m_lease || (m_has_subdirectories && !m_locked_directory.empty())) {
        return {};
    }
    return kit::create_directories(m_directory + "/chunks")
        .and_then([&] { return kit::create_directories(m_directory + "/snapshots"); })
        .and_then([&]() -> kit::Result<> {
            m_has_subdirectories = true;
            if (!m_locked_directory.empty()) {
                return {};
            }
            return Lease::create_in_directory(get_leases_path()).transform([&](Lease&& lease) {
                m_lease.emplace(std::move(lease));
            });
        });
}

kit::Result<> SnapshotStore::pin_chunks(std::string_view content) {
    return acquire_lease().and_then(
        [&] { return m_lease ? m_lease->pin_chunks(content) : kit::Result<>{}; });
}

kit::Result<std::string> SnapshotStore::make_temporary_directory() {
    return acquire_lease()
        .and_then([&]() -> kit::Result<std::string> {
            std::string path = m_lease->get_directory() + "/XXXXXX";
            if (mkdtemp(path.data()) == nullptr) {
                return kit::make_errno_error();
            }
            return path;
        })
        .transform_error([&](const kit::Error& error) { return wrap_write_error(error); });
}

kit::Result<std::string> SnapshotStore::write_temporary_file(const FileChunk& chunk,
                                                             Durability durability) {
    return acquire_lease().and_then([&]() -> kit::Result<std::string> {
        std::string path = (m_lease ? m_lease->get_directory() : m_locked_directory) + "/next";
        const kit::FileDescriptor file = kit::open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
        if (!file) {
            return kit::make_errno_error();
        }
        m_written_bytes += round_up_to_blocks(chunk.bytes.size());
        return (clone_chunk(chunk, file, path) ? kit::Result<>{}
                                               : kit::write_all_bytes(file.get(), chunk.bytes))
            .and_then([&] {
                return durability == Durability::synced ? kit::sync_file(file) : kit::Result<>{};
            })
            .transform([&] { return std::move(path); });
    });
}

kit::Result<> SnapshotStore::write_chunk(std::string_view name, const FileChunk& chunk) {
    const std::string path = get_chunk_path(name);
    const bool exists = kit::get_link_status(path).has_value();
    // The comparison is cheap, and lets a save repair a damaged chunk.
    if (exists && kit::read_file(path) == chunk.bytes) {
        return {};
    }
    return write_temporary_file(chunk, Durability::buffered)
        .and_then([&](const std::string& source) {
            if (exists) {
                return std::rename(source.c_str(), path.c_str()) == 0 ? kit::Result<>{}
                                                                      : kit::make_errno_error();
            }
            // A copy that another saver has just added may be synced already, so it stays.
            const kit::Result<> renamed = kit::rename_if_absent(source, path);
            return renamed || renamed.error().code == std::errc::file_exists ? kit::Result<>{}
                                                                             : renamed;
        });
}

kit::Result<> SnapshotStore::append_chunk(ChunkList& content, const FileChunk& chunk) {
    const std::string name = state::hash_to_hex(chunk.bytes);
    return pin_chunks(name)
        .and_then([&] { return write_chunk(name, chunk); })
        .transform([&] { content += name; })
        .transform_error([&](const kit::Error& error) { return wrap_write_error(error); });
}

kit::Result<ChunkList> SnapshotStore::write_content(std::string_view bytes) {
    ChunkList content;
    for (std::size_t offset = 0; offset < bytes.size(); offset += k_chunk_size) {
        if (auto stored = append_chunk(content, {bytes.substr(offset, k_chunk_size)}); !stored) {
            return std::unexpected(std::move(stored.error()));
        }
    }
    return content;
}

kit::FileDescriptor SnapshotStore::open_chunk(std::string_view name) const {
    // The pruner can move a chunk to the trash and back between these attempts.
    const std::string path = get_chunk_path(name);
    for (const std::string& candidate : {path, get_trash_path(name), path}) {
        if (kit::FileDescriptor file = kit::open_file(candidate, O_RDONLY | O_NONBLOCK)) {
            return file;
        }
    }
    return kit::FileDescriptor();
}

kit::Result<> SnapshotStore::read_content(std::string_view content, const ChunkSink& sink) const {
    for (std::size_t offset = 0; offset < content.size(); offset += k_chunk_name_length) {
        const std::string_view name = content.substr(offset, k_chunk_name_length);
        const kit::FileDescriptor file = open_chunk(name);
        const auto chunk =
            file ? kit::read_all_bytes(file.get(), k_chunk_size) : kit::make_errno_error();
        if (!chunk || state::hash_to_hex(*chunk) != name) {
            return kit::make_error(std::errc::bad_message, "the saved copy is damaged");
        }
        if (auto consumed = sink(*chunk); !consumed) {
            return consumed;
        }
    }
    return {};
}

bool SnapshotStore::has_content(std::string_view content) const {
    for (std::size_t offset = 0; offset < content.size(); offset += k_chunk_name_length) {
        if (!open_chunk(content.substr(offset, k_chunk_name_length))) {
            return false;
        }
    }
    return true;
}

std::string SnapshotStore::generate_unused_id() const {
    // Excludes vowels, which could form words, and characters that resemble 0 and 1.
    constexpr std::string_view k_id_alphabet = "23456789bcdfghjkmnpqrstvwxz";
    std::string id(4, ' ');
    do {
        for (char& letter : id) {
            letter = k_id_alphabet[arc4random_uniform(k_id_alphabet.size())];
        }
    } while (kit::get_link_status(get_snapshot_path(id)));
    return id;
}

kit::Result<> SnapshotStore::sync_chunks(const Snapshot& snapshot) const {
    // Reused chunks too: a buffered save may have written them.
    const ChunkNames names = collect_chunk_names(snapshot);
    if (names.size() > k_max_fsync_count) {
        return kit::sync_file_system(m_lock);
    }
    for (const std::string& name : names) {
        if (auto synced = kit::sync_file(open_chunk(name)); !synced) {
            return synced;
        }
    }
    return kit::sync_directory(get_chunk_path(""));
}

kit::Result<> SnapshotStore::sync_directories() const {
    kit::Result<> synced = kit::sync_directory(get_snapshot_path(""));
    // Any ancestor that this user can write may have been created for the store.
    for (std::string path = m_directory;
         synced && path != "/" && access(path.c_str(), R_OK | W_OK) == 0;
         path.resize(kit::get_parent_path(path).size())) {
        synced = kit::sync_directory(path);
    }
    return synced;
}

kit::Result<> SnapshotStore::commit_snapshot(Snapshot& snapshot, Durability durability) {
    const bool must_sync = durability == Durability::synced;
    const auto add_record = [&]() -> kit::Result<> {
        while (true) {
            const auto source = write_temporary_file({serialize_snapshot(snapshot)}, durability);
            if (!source) {
                return std::unexpected(source.error());
            }
            if (auto renamed = kit::rename_if_absent(*source, get_snapshot_path(snapshot.id));
                renamed || renamed.error().code != std::errc::file_exists) {
                return renamed;
            }
            snapshot.id = generate_unused_id();
        }
    };
    return acquire_lease()
        .and_then([&] { return must_sync ? sync_chunks(snapshot) : kit::Result<>{}; })
        .and_then(add_record)
        .and_then([&] { return must_sync ? sync_directories() : kit::Result<>{}; })
        .transform_error([&](const kit::Error& error) { return wrap_write_error(error); });
}

kit::Result<> SnapshotStore::replace_snapshot(const Snapshot& snapshot, Durability durability) {
    const bool must_sync = durability == Durability::synced;
    return (must_sync ? sync_chunks(snapshot) : kit::Result<>{})
        .and_then([&] { return write_temporary_file({serialize_snapshot(snapshot)}, durability); })
        .and_then([&](const std::string& source) {
            return kit::rename_if_present(source, get_snapshot_path(snapshot.id));
        })
        .and_then([&] { return must_sync ? sync_directories() : kit::Result<>{}; })
        .transform_error([&](const kit::Error& error) { return wrap_write_error(error); });
}

kit::Result<> SnapshotStore::set_status(std::string_view id, Snapshot::SnapshotStatus status) {
    return read_snapshot(id).and_then([&](Snapshot&& snapshot) -> kit::Result<> {
        if (std::exchange(snapshot.status, status) == status) {
            return {};
        }
        // Synced, so that a power failure cannot replace a durable record with an empty file.
        return write_temporary_file({serialize_snapshot(snapshot)}, Durability::synced)
            .and_then([&](const std::string& source) -> kit::Result<> {
                // A record that was deleted meanwhile must not be recreated.
                return kit::rename_if_present(source, get_snapshot_path(id));
            });
    });
}

kit::Result<Snapshot> SnapshotStore::read_snapshot(std::string_view id) const {
    auto snapshot =
        kit::read_file(get_snapshot_path(id), k_max_record_size).and_then(parse_snapshot);
    if (snapshot && snapshot->id != id) {
        return kit::make_error(std::errc::bad_message, "the snapshot record is damaged");
    }
    return snapshot;
}

kit::Result<> SnapshotStore::delete_snapshot(std::string_view id) const {
    return unlink(get_snapshot_path(id).c_str()) == 0 || errno == ENOENT ? kit::Result<>{}
                                                                         : kit::make_errno_error();
}

kit::Result<> SnapshotStore::lock_project(std::string_view project) {
    if (!m_restore_lock) {
        m_restore_lock = kit::open_file(m_directory + "/restore-lock", O_RDWR | O_CREAT);
    }
    // Each project locks one byte.
    kit::Result<> locked = kit::try_lock_byte(
        m_restore_lock, static_cast<off_t>(state::compute_checksum(project) >> 2U));
    if (!locked && locked.error().code == std::errc::device_or_resource_busy) {
        return kit::make_error(std::errc::device_or_resource_busy, "another undo of ", project,
                               " is running or suspended");
    }
    return locked;
}

kit::Result<> read_chunks(std::string_view path,
                          const std::function<kit::Result<>(const FileChunk&)>& sink,
                          std::uint64_t offset) {
    const kit::FileDescriptor file = kit::open_file(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    if (!file || (offset != 0 && lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0)) {
        return kit::make_errno_error();
    }
    const auto buffer = std::make_unique_for_overwrite<std::array<char, k_chunk_size>>();
    std::size_t size = 0;
    for (ssize_t count = 1; count != 0;) {
        count = kit::read_some_bytes(file.get(), buffer->data() + size, k_chunk_size - size);
        if (count < 0) {
            return kit::make_errno_error();
        }
        size += static_cast<std::size_t>(count);
        if (size == k_chunk_size || (count == 0 && size != 0)) {
            if (auto consumed = sink({{buffer->data(), size}, &file, offset}); !consumed) {
                return consumed;
            }
            offset += std::exchange(size, 0);
        }
    }
    return {};
}

} // namespace gatehouse::snapshot
