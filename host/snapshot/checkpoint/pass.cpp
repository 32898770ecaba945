#include "snapshot/checkpoint/pass.hpp"

#include "platform/file_clock.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::snapshot {
namespace {

constexpr std::uint64_t k_max_checkpoint_bytes = 1024 * kit::k_mebibyte;

/// Fails only on an error of the store. A timeout leaves `version` pending, with the chunks so far.
/// `has_progress` becomes true after the first chunk, which is copied even after the deadline.
kit::Result<> copy_version(Pass& pass, const std::string& path, FileVersion& version,
                           bool& has_progress) {
    if (S_ISLNK(version.mode)) {
        const auto target = kit::read_link_target(path);
        version.state = target ? FileState::saved : FileState::unreadable;
        version.content = target.value_or("");
        return {};
    }
    const auto change = pass.changes.find(path);
    const std::string_view previous_content =
        change != pass.changes.end() && change->second.before.has_chunks()
            ? std::string_view(change->second.before.content)
            : "";
    ChunkList content = std::exchange(version.content, {});
    std::uint64_t size = content.size() / k_chunk_name_length * k_chunk_size;
    kit::Result<> stored;
    const auto copy_chunk = [&](const FileChunk& chunk) -> kit::Result<> {
        if (std::exchange(has_progress, true) && pass.is_past_deadline()) {
            return kit::make_error(std::errc::timed_out, "past the checkpoint's deadline");
        }
        // The file may be growing.
        size += chunk.bytes.size();
        if (size > pass.state.settings.max_file_bytes) {
            return kit::make_error(std::errc::file_too_large, "over the size limit");
        }
        // A racy file is usually unchanged, and the manifest has kept its chunks in the store.
        if (const std::string name = state::hash_to_hex(chunk.bytes);
            previous_content.contains(name)) {
            content += name;
            return {};
        }
        stored = pass.get_store().append_chunk(content, chunk);
        return stored;
    };
    const auto copied = read_chunks(path, copy_chunk, size);
    if (copied) {
        version.state = FileState::saved;
        version.content = std::move(content);
        version.size = size;
    } else if (stored && copied.error().code == std::errc::timed_out) {
        version.content = std::move(content);
        pass.state.has_pending_files = true;
    } else if (stored) {
        version.state = copied.error().code == std::errc::file_too_large ? FileState::too_large
                                                                         : FileState::unreadable;
    }
    return stored;
}

/// Returns the sizes and paths of the files to copy, smallest first.
std::vector<std::pair<std::uint64_t, std::string>> list_pending_files(Pass& pass) {
    std::vector<std::pair<std::uint64_t, std::string>> files;
    const auto add_file = [&](const std::string& path, const FileVersion& version) {
        if (version.state == FileState::pending) {
            files.emplace_back(version.size, path);
        }
    };
    if (pass.has_walked && pass.state.has_pending_files) {
        pass.state.has_pending_files = false;
        pass.manifest.visit_unsaved_files(add_file);
    } else {
        for (const auto& [path, change] : pass.changes) {
            add_file(path, pass.manifest.edit_file(path).version);
        }
    }
    std::ranges::sort(files);
    return files;
}

} // namespace

std::string get_projects_directory() {
    const std::string& directory = state::get_directories().state;
    return directory.empty() ? "" : directory + "/undo/1/projects";
}

std::string make_project_key(std::string_view root) {
    return state::hash_to_hex(root);
}

std::uint64_t compute_session_hash(std::string_view client, std::string_view session) {
    return state::compute_checksum(kit::concat(client, '\n', session)) | 1U;
}

std::uint64_t compute_file_stamp(const struct stat& status) {
    const std::array<std::int64_t, 5> fields{
        kit::get_change_time(status).count(), kit::get_modification_time(status).count(),
        status.st_size, static_cast<std::int64_t>(status.st_ino), status.st_mode};
    return state::compute_checksum({reinterpret_cast<const char*>(fields.data()), sizeof fields}) |
           1U;
}

Pass::Pass(std::string_view project_key, std::chrono::milliseconds timeout)
    : manifest(kit::join_path(get_projects_directory(), project_key)), state(manifest.get_state()),
      deadline(kit::make_deadline(timeout)), start_time(state::get_current_time().count()),
      file_time(platform::get_file_clock_time()) {}

SnapshotStore& Pass::get_store() {
    if (!m_store) {
        m_store.emplace(get_value_or_throw(SnapshotStore::open(state::get_directories().state)));
        m_store->use_locked_directory(manifest.get_directory());
    }
    return *m_store;
}

std::uint64_t Pass::compute_trusted_stamp(const struct stat& status) const {
    using namespace std::chrono_literals;
    const std::chrono::nanoseconds change_time = kit::get_change_time(status);
    // Some file systems round their times down to one or two seconds.
    const std::chrono::nanoseconds resolution = change_time % 1s == 0s ? 2s : 0s;
    // A time far in the future is from another clock, and would be racy at every pass.
    const bool is_racy = change_time + resolution >= file_time && change_time < file_time + 1min;
    return is_racy ? 0 : compute_file_stamp(status);
}

TrackedRepository* Pass::find_repository(std::string_view path) {
    for (TrackedRepository& repository : state.repositories | std::views::reverse) {
        if (kit::is_in_directory(path, repository.tree.path)) {
            return &repository;
        }
    }
    return nullptr;
}

FileChange& Pass::record_change(const std::string& path, const FileVersion& before,
                                std::int64_t change_time) {
    const auto [entry, is_new] = changes.try_emplace(path);
    FileChange& change = entry->second;
    if (is_new) {
        change = {.path = path, .before = before, .time = change_time};
        if (const TrackedRepository* repository = find_repository(path)) {
            change.repository = repository->tree.path;
            change.commit = repository->tree.head_commit;
        }
    }
    return change;
}

void Pass::retain_version(const std::string& path, const FileVersion& version) {
    if (version.has_chunks() && !version.is_clean) {
        state.retained.push_back({.path = path, .content = version.content});
    }
}

void Pass::add_problem(std::string problem) {
    if (!std::ranges::contains(problems, problem)) {
        problems.push_back(std::move(problem));
    }
}

kit::Result<std::string> read_version(Pass& pass, const FileVersion& version) {
    if (!version.has_chunks()) {
        return version.content;
    }
    std::string bytes;
    return pass.get_store()
        .read_content(version.content,
                      [&](std::string_view chunk) {
                          bytes += chunk;
                          return kit::Result<>{};
                      })
        .transform([&] { return std::move(bytes); });
}

void save_changed_files(Pass& pass) {
    std::uint64_t total_bytes = 0;
    bool has_progress = false;
    for (const auto& [size, path] : list_pending_files(pass)) {
        FileVersion& version = pass.manifest.edit_file(path).version;
        if (size > pass.state.settings.max_file_bytes) {
            version.state = FileState::too_large;
            continue;
        }
        if (has_progress &&
            (total_bytes + size > k_max_checkpoint_bytes || pass.is_past_deadline())) {
            pass.state.has_pending_files = true;
            continue;
        }
        total_bytes += size;
        if (const auto copied = copy_version(pass, path, version, has_progress); !copied) {
            pass.add_problem("unsaved work could not be saved: " + copied.error().message);
            pass.state.has_pending_files = true;
            break;
        }
    }
    for (auto& [path, change] : pass.changes) {
        change.after = pass.manifest.edit_file(path).version;
    }
}

} // namespace gatehouse::snapshot
