// Brings the manifest's entries up to date with the file system. A new or changed file becomes
// `FileState::pending`; later steps find out whether git has it, and copy it.
#include "snapshot/checkpoint/classifier.hpp"
#include "snapshot/checkpoint/pass.hpp"

#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/file_system.hpp>

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace gatehouse::snapshot {
namespace {

bool is_missing_error(int error_number) {
    return error_number == ENOENT || error_number == ENOTDIR;
}

bool is_saved_type(mode_t mode) {
    return S_ISREG(mode) || S_ISLNK(mode);
}

/// Returns whether `status` differs from `entry`, which it then replaces.
bool update_file_entry(const Pass& pass, FileEntry& entry, const struct stat& status) {
    FileVersion& version = entry.version;
    if (version.is_file() && entry.stamp == compute_file_stamp(status)) {
        return false;
    }
    entry.stamp = pass.compute_trusted_stamp(status);
    version = {.state = FileState::pending,
               .author = Author::user,
               .content_author = Author::user,
               .is_tracked = version.is_tracked,
               .mode = status.st_mode,
               .size = static_cast<std::uint64_t>(status.st_size),
               .first_seen_time = version.is_file() ? version.first_seen_time : pass.start_time};
    return true;
}

class Walker {
public:
    Walker(Pass& pass, bool is_reclassifying)
        : m_pass(pass), m_classifier(pass), m_is_reclassifying(is_reclassifying) {}

    void walk() {
        std::vector<std::string> paths;
        if (m_is_reclassifying) {
            for (const DirectoryRecord& record : m_pass.manifest.list_records()) {
                if (record.is_in_walk()) {
                    paths.emplace_back(record.path);
                }
            }
        } else {
            for (const DirectoryRecord& record :
                 find_changed_directories(m_pass, CheckScope::all_entries)) {
                paths.emplace_back(record.path);
            }
        }
        if (!is_in_walk(m_pass.state.root)) {
            m_is_first_walk = true;
            add_directory(m_pass.state.root);
        }
        paths.append_range(std::exchange(m_new_directories, {}));
        // One round for each level of new directories, so that git answers a level at once.
        for (; !paths.empty(); paths = std::exchange(m_new_directories, {})) {
            scan_directories(paths);
        }
    }

private:
    struct Listing {
        std::string path;
        struct stat status{};
        /// Sorted by name. Absent if the directory has the same names as before.
        std::optional<std::vector<kit::DirectoryEntry>> entries{};
    };

    bool is_in_walk(std::string_view path) const {
        const auto header = m_pass.manifest.find_directory(path);
        return header && header->state < DirectoryState::detached;
    }

    bool has_timed_out() {
        m_pass.is_complete = m_pass.is_complete && !m_pass.is_past_deadline();
        return m_pass.is_past_deadline();
    }

    void scan_directories(const std::vector<std::string>& paths) {
        // A bounded batch keeps the work that a timeout discards small.
        constexpr std::size_t k_max_batch_size = 2048;
        for (std::size_t index = 0; index < paths.size() && !has_timed_out();) {
            std::vector<Listing> listings;
            for (; index < paths.size() && listings.size() < k_max_batch_size; ++index) {
                if (auto listing = has_timed_out() ? std::nullopt : read_listing(paths[index])) {
                    collect_questions(*listing);
                    listings.push_back(*std::move(listing));
                }
            }
            m_classifier.ask_git();
            for (const Listing& listing : listings) {
                // Its parent, which sorts first, may have removed it.
                if (!has_timed_out() && is_in_walk(listing.path)) {
                    apply_listing(listing);
                }
            }
        }
    }

    std::optional<Listing> read_listing(const std::string& path) {
        DirectoryHeader& header = m_pass.manifest.edit_directory(path).header;
        const auto status = kit::get_link_status(path);
        if (status ? !S_ISDIR(status->st_mode) : is_missing_error(errno)) {
            if (path == m_pass.state.root) {
                remove_directory(path, m_pass.start_time);
            }
            return std::nullopt;
        }
        if (status && !m_is_reclassifying && header.stamp == compute_file_stamp(*status)) {
            return Listing{.path = path, .status = *status};
        }
        header.stamp = 0;
        auto entries = kit::read_directory(path);
        if (!status || !entries) {
            header.state = DirectoryState::unreadable;
            return std::nullopt;
        }
        std::ranges::sort(*entries, {}, &kit::DirectoryEntry::name);
        set_repository(path, std::ranges::contains(*entries, ".git", &kit::DirectoryEntry::name));
        return Listing{.path = path, .status = *status, .entries = *std::move(entries)};
    }

    void set_repository(const std::string& path, bool has_git_entry) {
        std::vector<TrackedRepository>& repositories = m_pass.state.repositories;
        const auto position = std::ranges::lower_bound(
            repositories, path, {},
            [](const TrackedRepository& repository) -> auto& { return repository.tree.path; });
        const bool is_known = position != repositories.end() && position->tree.path == path;
        if (has_git_entry && !is_known) {
            // `git init` creates `.git` before it is valid, so `refresh_repositories` tests that.
            repositories.insert(position, {.tree = {.path = path}});
        } else if (!has_git_entry && is_known) {
            position->stamp = 0;
        }
    }

    /// The classification of a known entry stands, which keeps git out of ordinary walks.
    bool is_skipped(const Listing& listing, const EditedDirectory& directory,
                    const kit::DirectoryEntry& entry) {
        const auto known = directory.entries.find(entry.name);
        if (known != directory.entries.end() && !m_is_reclassifying) {
            const FileEntry& previous = known->second;
            if (previous.version.state == FileState::skipped && previous.stamp == entry.type) {
                return true;
            }
            if (entry.type == S_IFDIR ? previous.version.state == FileState::directory
                                      : previous.version.is_file()) {
                return false;
            }
        }
        return m_classifier.is_skipped(listing.path, entry, *listing.entries);
    }

    bool has_regenerable_contents(const Listing& listing, const EditedDirectory& directory) {
        using enum kit::DirectoryClass;
        if (directory.header.state == DirectoryState::regenerable && !m_is_reclassifying) {
            return kit::is_regenerable_directory(kit::get_base_name(listing.path), *listing.entries,
                                                 ignored);
        }
        return m_classifier.has_regenerable_contents(listing.path, *listing.entries);
    }

    void collect_questions(const Listing& listing) {
        const EditedDirectory& directory = m_pass.manifest.edit_directory(listing.path);
        if (listing.entries && !has_regenerable_contents(listing, directory)) {
            for (const kit::DirectoryEntry& entry : *listing.entries) {
                is_skipped(listing, directory, entry);
            }
        }
    }

    void apply_listing(const Listing& listing) {
        EditedDirectory& directory = m_pass.manifest.edit_directory(listing.path);
        const std::int64_t change_time = kit::get_change_time(listing.status).count();
        directory.header.mode = listing.status.st_mode & ALLPERMS;
        directory.header.stamp = m_pass.compute_trusted_stamp(listing.status);
        if (listing.entries && has_regenerable_contents(listing, directory)) {
            directory.header.state = DirectoryState::regenerable;
            for (auto& [name, entry] : directory.entries) {
                remove_entry(kit::join_path(listing.path, name), entry, std::nullopt);
            }
            return;
        }
        if (listing.entries) {
            directory.header.state = DirectoryState::walked;
            update_names(listing, directory, change_time);
        }
        const kit::FileDescriptor handle = kit::open_directory_handle(listing.path);
        for (auto& [name, entry] : directory.entries) {
            const bool is_new_file = entry.version.state == FileState::absent && entry.stamp != 0;
            if (!is_new_file && !entry.version.is_file()) {
                continue;
            }
            struct stat status{};
            const bool exists =
                fstatat(handle.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
            if (exists && is_saved_type(status.st_mode)) {
                update_file(listing.path, name, entry, status);
                continue;
            }
            directory.header.stamp = 0;
            if (exists || is_new_file || is_missing_error(errno)) {
                remove_entry(kit::join_path(listing.path, name), entry, change_time);
            }
        }
    }

    /// Leaves each new file absent with a nonzero stamp. A skipped entry's stamp is its type.
    void update_names(const Listing& listing, EditedDirectory& directory,
                      std::int64_t change_time) {
        for (auto& [name, entry] : directory.entries) {
            if (!std::ranges::binary_search(*listing.entries, name, {},
                                            &kit::DirectoryEntry::name)) {
                remove_entry(kit::join_path(listing.path, name), entry, change_time);
            }
        }
        for (const kit::DirectoryEntry& found : *listing.entries) {
            const bool is_directory = found.type == S_IFDIR;
            const bool must_skip = is_skipped(listing, directory, found);
            const std::string path = kit::join_path(listing.path, found.name);
            FileEntry& entry = directory.entries[found.name];
            if (is_directory ? entry.version.is_file()
                             : !entry.version.is_file() || !is_saved_type(found.type)) {
                remove_entry(path, entry, change_time);
            }
            if (must_skip || (!is_directory && !is_saved_type(found.type))) {
                remove_entry(path, entry, std::nullopt);
                entry = {.stamp = found.type, .version = {.state = FileState::skipped}};
            } else if (is_directory) {
                entry = {.version = {.state = FileState::directory}};
                add_directory(path);
            } else if (!entry.version.is_file()) {
                entry.stamp = 1;
            }
        }
    }

    void update_file(const std::string& directory, const std::string& name, FileEntry& entry,
                     const struct stat& status) {
        const FileVersion before = entry.version;
        if (!update_file_entry(m_pass, entry, status)) {
            return;
        }
        if (m_is_first_walk && !before.is_file()) {
            m_pass.state.has_pending_files = true;
        } else {
            m_pass.record_change(kit::join_path(directory, name), before,
                                 kit::get_change_time(status).count());
        }
    }

    void add_directory(const std::string& path) {
        if (!is_in_walk(path)) {
            m_pass.manifest.edit_directory(path).header = {.state = DirectoryState::walked,
                                                           .first_seen_time = m_pass.start_time};
            m_new_directories.push_back(path);
        }
    }

    /// Without `deletion_time`, the entry still exists but is no longer covered.
    void remove_entry(const std::string& path, FileEntry& entry,
                      std::optional<std::int64_t> deletion_time) {
        if (entry.version.state == FileState::directory) {
            remove_directory(path, deletion_time);
        } else if (entry.version.is_file() && deletion_time) {
            m_pass.record_change(path, entry.version, *deletion_time);
        } else {
            m_pass.retain_version(path, entry.version);
        }
        entry = {};
    }

    void remove_directory(const std::string& path, std::optional<std::int64_t> deletion_time) {
        EditedDirectory& directory = m_pass.manifest.edit_directory(path);
        for (auto& [name, entry] : directory.entries) {
            remove_entry(kit::join_path(path, name), entry, deletion_time);
        }
        m_pass.removed_directories.emplace(path, directory.header.mode);
        directory.header = {};
    }

    Pass& m_pass;
    PathClassifier m_classifier;
    bool m_is_reclassifying;
    bool m_is_first_walk = false;
    std::vector<std::string> m_new_directories;
};

} // namespace

void walk_project(Pass& pass, bool is_reclassifying) {
    Walker(pass, is_reclassifying).walk();
    pass.has_walked = true;
}

void scan_unsaved_files(Pass& pass) {
    for (const DirectoryRecord& record :
         find_changed_directories(pass, CheckScope::unsaved_files)) {
        pass.manifest.edit_directory(record.path); // Makes each lookup logarithmic.
        record.visit_entries([&](const PackedEntry& entry) {
            if (entry.state >= FileState::saved) {
                scan_file(pass, kit::join_path(record.path, entry.get_name()));
            }
        });
    }
}

void scan_file(Pass& pass, const std::string& path) {
    FileEntry entry = pass.manifest.find_file(path);
    const FileVersion before = entry.version;
    const auto status = kit::get_link_status(path);
    if (status && is_saved_type(status->st_mode)) {
        if (before.state != FileState::directory && update_file_entry(pass, entry, *status)) {
            pass.record_change(path, before.is_file() ? before : FileVersion{},
                               kit::get_change_time(*status).count());
            pass.manifest.edit_file(path) = std::move(entry);
        }
    } else if (before.is_file() && (status || is_missing_error(errno))) {
        const auto parent = kit::get_link_status(kit::get_parent_path(path));
        pass.record_change(path, before,
                           parent ? kit::get_change_time(*parent).count() : pass.start_time);
        pass.manifest.edit_file(path) = {};
    }
}

} // namespace gatehouse::snapshot
