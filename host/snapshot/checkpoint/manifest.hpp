// A project's manifest: one record for each directory, and the `ProjectState`. Like the rest of
// this directory's internals it reports a failure by throwing std::runtime_error.
#pragma once

#include "snapshot/checkpoint/state.hpp"

#include <gatehouse/kit/pack.hpp>

#include <deque>
#include <map>
#include <stdexcept>

namespace gatehouse::snapshot {

template <class T> T get_value_or_throw(kit::Result<T> result) {
    if (!result) {
        throw std::runtime_error(result.error().message);
    }
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

inline constexpr std::uint64_t k_manifest_magic = 0x34'74'6e'69'6f'70'6b'63; // "ckpoint4"

enum class DirectoryState : std::uint8_t {
    walked,
    /// Regenerable because of a marker file in it. It has no entries.
    regenerable,
    unreadable,
    /// Outside the walk. It has only the files that file tools changed.
    detached,
    removed
};

struct DirectoryHeader {
    DirectoryState state = DirectoryState::detached;
    /// Zero if the directory must be read again.
    std::uint64_t stamp = 0;
    std::uint32_t mode = 0;
    std::int64_t first_seen_time = 0;
};

/// An entry of a `DirectoryRecord`, read in place.
struct PackedEntry {
    std::string_view terminated_name;
    std::uint64_t stamp = 0;
    FileState state = FileState::absent;
    std::uint16_t mode = 0;
    /// A packed `FileVersion`, for unsaved work only.
    std::string_view details;

    std::string_view get_name() const {
        return terminated_name.substr(0, terminated_name.size() - 1);
    }
    FileVersion unpack_version() const;
    /// Whether it is a committed file whose mode is not that of a checkout under `umask`.
    bool has_custom_mode(std::uint32_t umask) const;
};

/// A directory, read in place.
struct DirectoryRecord {
    std::string_view path;
    DirectoryHeader header{};
    std::uint32_t unsaved_count = 0;
    /// Whether an entry has a custom mode.
    bool has_custom_modes = false;
    /// A sequence of `PackedEntry`, sorted by name.
    std::string_view entries{};

    bool is_in_walk() const { return header.state < DirectoryState::detached; }

    template <class Visitor> void visit_entries(const Visitor& visitor) const {
        for (std::string_view rest = entries; !rest.empty();) {
            visitor(kit::packing::decode_value<PackedEntry>(rest));
        }
    }
};

struct FileEntry {
    /// Zero if the timestamp was racy, so that the content must be compared.
    std::uint64_t stamp = 0;
    FileVersion version{};
};

/// A directory that is being changed.
struct EditedDirectory {
    DirectoryHeader header{};
    std::map<std::string, FileEntry, std::less<>> entries{};

    /// Returns the record, whose entries are in `storage`.
    DirectoryRecord pack_record(std::string_view path, std::uint32_t umask,
                                std::string& storage) const;
};

class Manifest {
public:
    /// Locks and reads the manifest in `directory`. A missing or damaged one is empty.
    explicit Manifest(std::string directory);
    Manifest(const Manifest&) = delete;
    Manifest& operator=(const Manifest&) = delete;
    ~Manifest();

    const std::string& get_directory() const { return m_directory; }
    ProjectState& get_state() { return m_state; }
    /// Returns false if the state or the base was missing or damaged.
    bool is_intact() const { return m_is_intact; }

    /// Returns all records, sorted by path. Invalidates the results of `edit_directory`.
    const std::vector<DirectoryRecord>& list_records();
    /// Creates a detached directory if `path` has none.
    EditedDirectory& edit_directory(std::string_view path);
    /// Creates an absent entry if `path` has none.
    FileEntry& edit_file(std::string_view path);
    std::optional<DirectoryHeader> find_directory(std::string_view path) const;
    /// Returns an absent entry if `path` has none.
    FileEntry find_file(std::string_view path) const;

    /// Calls `visitor(path, version)` for each unsaved file. It may edit the manifest.
    void
    visit_unsaved_files(const std::function<void(const std::string&, const FileVersion&)>& visitor);

    /// Writes what has changed. After a failure or a kill the previous version is intact.
    void save();

private:
    /// The position of the current state in the `state` file, stored at its start.
    struct Slot {
        std::uint64_t magic = 0;
        std::uint64_t offset = 0;
        std::uint64_t size = 0;
        std::uint64_t checksum = 0;
    };

    void load_state();
    bool load_base();
    void write_base();
    std::string get_base_path(std::uint64_t checksum) const;
    const DirectoryRecord* find_record(std::string_view path) const;
    /// Adds the sorted `records` to `m_records` and to `m_overlay`.
    void merge_records(const std::vector<DirectoryRecord>& records);

    std::string m_directory;
    kit::FileDescriptor m_file;
    Slot m_slot;
    bool m_is_intact = false;
    ProjectState m_state;
    /// The mapped base file, which is immutable. Zero and empty if there is none.
    std::uint64_t m_base_checksum = 0;
    std::span<char> m_base;
    /// The records that differ from the base. They are stored with the state.
    std::vector<DirectoryRecord> m_overlay;
    std::vector<DirectoryRecord> m_records;
    std::map<std::string, EditedDirectory, std::less<>> m_edited;
    /// Owns the bytes of `m_overlay`.
    std::deque<std::string> m_storage;
};

} // namespace gatehouse::snapshot
