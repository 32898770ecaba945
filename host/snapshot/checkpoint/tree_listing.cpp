// A tree listing is a packed `ListingHeader` and then directory records that have only unsaved
// files and custom modes. A later entry overrides an earlier one. It is stored in segments that end
// at directories chosen by hash, so that successive listings share most of their chunks.
#include "snapshot/checkpoint/pass.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::snapshot {
namespace {

constexpr std::uint64_t k_directories_per_segment = 32;
constexpr std::size_t k_min_segment_size = 16UZ * 1024;

constexpr std::uint32_t k_listing_format = 1;

struct ListingHeader {
    std::uint32_t format = k_listing_format;
    std::uint32_t umask = 0;
    std::vector<RepositoryTree> repositories{};
    std::vector<std::string> deleted_paths{};
};

struct TreeListing {
    ListingHeader header{};
    std::map<std::string, FileVersion> files{};
    std::map<std::string, std::uint32_t, std::less<>> directory_modes{};
    std::set<std::string> empty_directories{};
    std::set<std::string> unreadable_directories{};
};

ChunkList write_segment(Pass& pass, std::string_view segment) {
    // The manifest keeps the previous listing's chunks in the store.
    if (std::string name = state::hash_to_hex(segment); pass.state.tree.contains(name)) {
        return name;
    }
    return get_value_or_throw(pass.get_store().write_content(segment));
}

ChunkList write_current_listing(Pass& pass) {
    ListingHeader header{.umask = pass.state.umask, .deleted_paths = pass.state.deleted_paths};
    for (const TrackedRepository& repository : pass.state.repositories) {
        if (repository.is_readable) {
            header.repositories.push_back(repository.tree);
        }
    }
    ChunkList listing;
    std::string segment = kit::pack(header);
    std::string entries;
    for (DirectoryRecord record : pass.manifest.list_records()) {
        if (!record.is_in_walk() || record.header.state == DirectoryState::regenerable ||
            (record.unsaved_count == 0 && !record.has_custom_modes && !record.entries.empty() &&
             record.header.state == DirectoryState::walked)) {
            continue;
        }
        if (record.header.mode == 0) {
            record.header.state = DirectoryState::unreadable; // The walk has not reached it.
        }
        entries.clear();
        record.visit_entries([&](PackedEntry entry) {
            if (entry.state >= FileState::saved || entry.has_custom_mode(pass.state.umask)) {
                entry.stamp = 0;
                kit::packing::encode_value(entries, entry);
            }
        });
        record.header.stamp = 0;
        record.entries = entries;
        kit::packing::encode_value(segment, record);
        if (segment.size() > k_min_segment_size &&
            state::compute_checksum(record.path) % k_directories_per_segment == 0) {
            listing += write_segment(pass, std::exchange(segment, {}));
        }
    }
    return segment.empty() ? listing : listing + write_segment(pass, segment);
}

/// Returns records that take back the changes since `call` began.
std::string format_reverted_changes(const Pass& pass, const TrackedCall& call) {
    std::map<std::string_view, const FileChange*> earliest;
    for (const TrackedCall& other : pass.state.calls) {
        for (const FileChange& change : other.changes) {
            if (other.begin_time >= call.begin_time) {
                earliest.emplace(change.path, &change);
            }
        }
    }
    for (const auto& [path, change] : pass.changes) {
        if (change.time >= call.begin_time) {
            earliest.emplace(path, &change);
        }
    }
    std::string records;
    for (const auto& [path, change] : earliest) {
        const auto parent = pass.manifest.find_directory(kit::get_parent_path(path));
        if (!kit::is_in_directory(path, pass.state.root) ||
            (parent && parent->state != DirectoryState::walked)) {
            continue;
        }
        const std::string name = kit::concat(kit::get_base_name(path), '\0');
        const std::string details = kit::pack(change->before);
        const std::string entry = kit::pack(PackedEntry{
            .terminated_name = name, .state = change->before.state, .details = details});
        kit::packing::encode_value(
            records, DirectoryRecord{.path = kit::get_parent_path(path), .entries = entry});
    }
    return records;
}

TreeListing read_tree_listing(const SnapshotStore& store, std::string_view chunks) {
    std::string bytes;
    get_value_or_throw(store.read_content(chunks, [&](std::string_view chunk) {
        bytes += chunk;
        return kit::Result<>{};
    }));
    if (const auto format = kit::unpack<std::uint32_t>(bytes); format != k_listing_format) {
        throw std::runtime_error(kit::concat("its listing has the unknown format ", format));
    }
    std::string_view rest = bytes;
    TreeListing listing{.header = kit::packing::decode_value<ListingHeader>(rest)};
    for (const std::string& path : listing.header.deleted_paths) {
        listing.files[path] = {.is_tracked = true};
    }
    while (!rest.empty()) {
        const auto record = kit::packing::decode_value<DirectoryRecord>(rest);
        if (record.header.state == DirectoryState::unreadable) {
            listing.unreadable_directories.emplace(record.path);
        } else if (record.is_in_walk()) {
            listing.directory_modes.emplace(record.path, record.header.mode);
            if (record.entries.empty()) {
                listing.empty_directories.emplace(record.path);
            }
        }
        record.visit_entries([&](const PackedEntry& entry) {
            std::string path = kit::join_path(record.path, entry.get_name());
            listing.unreadable_directories.erase(path);
            listing.files[std::move(path)] = entry.unpack_version();
        });
    }
    return listing;
}

} // namespace

SavedPath make_saved_path(const std::string& path, const FileVersion& version) {
    return {.kind = S_ISLNK(version.mode) ? SavedPath::Kind::link : SavedPath::Kind::file,
            .path = path,
            .mode = S_ISLNK(version.mode) ? 0 : version.mode & ALLPERMS,
            .content = version.content};
}

void write_tree_listings(Pass& pass) try {
    pass.state.tree = write_current_listing(pass);
    for (TrackedCall& call : pass.state.calls) {
        if (call.tree.empty()) {
            const std::string records =
                call.begin_time == pass.start_time ? "" : format_reverted_changes(pass, call);
            call.tree = pass.state.tree + (records.empty() ? "" : write_segment(pass, records));
        }
    }
} catch (const std::runtime_error& error) {
    pass.state.tree.clear();
    pass.add_problem(kit::concat("unsaved work could not be saved: ", error.what()));
}

std::map<std::string, FileVersion> read_listed_files(const SnapshotStore& store,
                                                     std::string_view chunks) {
    return read_tree_listing(store, chunks).files;
}

TreeState parse_tree_listing(const SnapshotStore& store, std::string_view chunks) {
    TreeListing listing = read_tree_listing(store, chunks);
    TreeState tree{.repositories = std::move(listing.header.repositories),
                   .umask = listing.header.umask};
    std::map<std::string, SavedPath> paths;
    std::set<std::string> uncovered = std::move(listing.unreadable_directories);
    std::set<std::string> directories = std::move(listing.empty_directories);
    for (const auto& [path, version] : listing.files) {
        if (!version.is_file()) {
            if (version.is_tracked) {
                paths[path] = {.path = path};
            }
        } else if (!version.is_unsaved() || version.is_clean) {
            tree.committed_modes[path] = version.mode & ALLPERMS;
        } else if (version.state != FileState::saved ||
                   (version.has_chunks() && !store.has_content(version.content))) {
            uncovered.insert(path);
        } else {
            paths[path] = make_saved_path(path, version);
            directories.emplace(kit::get_parent_path(path));
        }
    }
    for (const std::string& path : directories) {
        const auto mode = listing.directory_modes.find(path);
        paths[path] = {.kind = SavedPath::Kind::directory,
                       .path = path,
                       .mode = mode == listing.directory_modes.end() ? 0755 : mode->second};
    }
    tree.paths.append_range(paths | std::views::values);
    tree.uncovered_paths.append_range(uncovered);
    return tree;
}

} // namespace gatehouse::snapshot
