// Decides which call, if any, made each change, and who the file's author now is.
#include "snapshot/checkpoint/pass.hpp"

#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::snapshot {
namespace {

using Phase = TrackedCall::Phase;

/// A change time can lag the clock by one tick.
constexpr std::int64_t k_clock_tick_nanoseconds = 10'000'000;
constexpr std::size_t k_max_removed_content_count = 256;

bool has_same_content(const FileVersion& first, const FileVersion& second) {
    return first.state == FileState::saved && second.state == FileState::saved &&
           first.content == second.content && S_ISLNK(first.mode) == S_ISLNK(second.mode);
}

bool is_committed(const FileVersion& version) {
    return version.state == FileState::committed || version.is_clean;
}

FileChange* find_call_change(TrackedCall& call, std::string_view path) {
    const auto found = std::ranges::lower_bound(call.changes, path, {}, &FileChange::path);
    return found != call.changes.end() && found->path == path ? &*found : nullptr;
}

class Attributor {
public:
    Attributor(Pass& pass, std::optional<std::size_t> current)
        : m_pass(pass), m_calls(pass.state.calls), m_current(current) {}

    void attribute_all() {
        std::erase_if(m_pass.changes,
                      [&](const auto& item) { return discard_if_unchanged(item.second); });
        for (const auto& [path, change] : m_pass.changes) {
            if (!change.after.is_file()) {
                Author& author = m_deleted_name_authors[kit::get_base_name(path)];
                author = std::max(author, change.before.content_author);
            }
        }
        std::map<std::size_t, std::vector<FileChange*>> changes_by_call;
        for (auto& [path, change] : m_pass.changes) {
            const auto index = is_git_operation(change) ? std::nullopt : find_call(change);
            if (index) {
                set_authors(m_calls[*index], change);
                changes_by_call[*index].push_back(&change);
            } else {
                m_pass.retain_version(path, change.before);
            }
        }
        const auto git_call = m_pass.repository_changes.empty() ? std::nullopt : find_call({});
        if (git_call) {
            changes_by_call[*git_call];
        }
        for (const auto& [index, changes] : changes_by_call) {
            record_call_changes(index, changes, index == git_call);
        }
        remember_removed_contents();
    }

private:
    /// A racy or touched file keeps its authors.
    bool discard_if_unchanged(const FileChange& change) {
        const FileVersion& before = change.before;
        if (!before.is_file() && !change.after.is_file()) {
            return true;
        }
        if (!has_same_content(before, change.after) || before.mode != change.after.mode) {
            return false;
        }
        FileEntry& entry = m_pass.manifest.edit_file(change.path);
        FileVersion& version = entry.version;
        if (version.is_clean) {
            m_pass.retain_version(change.path, before);
        } else if (before.is_clean && !change.is_dirty && entry.stamp != 0) {
            version = {.state = FileState::committed, .is_tracked = true, .mode = before.mode};
        } else if (!(before.is_clean && change.is_dirty)) {
            const bool is_tracked = version.is_tracked;
            version = before;
            version.is_tracked = is_tracked;
        }
        return true;
    }

    /// Whether git changed a file that had no unsaved work, as a checkout does.
    bool is_git_operation(const FileChange& change) const {
        if (is_committed(change.after)) {
            return is_committed(change.before) ||
                   (!change.before.is_file() && !change.before.is_tracked && has_new_head(change));
        }
        return is_committed(change.before) && !change.after.is_file() && has_new_head(change) &&
               !std::ranges::binary_search(m_pass.state.deleted_paths, change.path);
    }

    bool has_new_head(const FileChange& change) const {
        const TrackedRepository* repository = m_pass.find_repository(change.path);
        return repository != nullptr && repository->tree.head_commit != change.commit;
    }

    /// Returns zero if `call` cannot have made `change`, and more the likelier it is. An empty path
    /// stands for a change to the index or refs.
    int score_call(std::size_t index, const FileChange& change) const {
        const TrackedCall& call = m_calls[index];
        const KnownEffect* effect = find_known_effect(call, change.path);
        const bool is_known = effect != nullptr;
        if (!call.is_opaque && !is_known) {
            return 0;
        }
        // A closed call was compared when it closed, which covered the unsaved and listed files.
        const bool was_compared =
            change.path.empty() || change.before.is_unsaved() || !call.is_opaque;
        if (!call.is_open() && (was_compared || change.time > call.end_time)) {
            return 0;
        }
        if (!was_compared && change.time < call.begin_time - k_clock_tick_nanoseconds) {
            return 0;
        }
        const bool is_named =
            !change.path.empty() && call.command.contains(kit::get_base_name(change.path));
        const bool is_in_interval = change.path.empty() || change.time >= call.begin_time;
        // A call that moves a file does not explain its loss if another call ran beside it.
        const bool is_failed_move =
            is_known && !effect->destination.empty() && !kit::get_link_status(effect->destination);
        if (is_failed_move) {
            return 1;
        }
        return 2 + (is_known ? 32 : 0) + (call.phase == Phase::background ? 0 : 16) +
               (is_in_interval ? 8 : 0) + (is_named ? 4 : 0) + (index == m_current ? 2 : 0);
    }

    std::optional<std::size_t> find_call(const FileChange& change) const {
        std::optional<std::size_t> best;
        int best_score = 1;
        for (std::size_t index = 0; index < m_calls.size(); ++index) {
            // A call that begins in this pass has not run yet.
            if (m_calls[index].begin_time == m_pass.start_time) {
                continue;
            }
            if (const int score = score_call(index, change); score >= best_score) {
                best = index;
                best_score = score;
            }
        }
        return best;
    }

    /// Returns the author of other files, present or recently removed, with the content `version`.
    Author find_content_author(const FileVersion& version) {
        if (!m_content_authors) {
            m_content_authors.emplace();
            const auto add_version = [&](const FileVersion& other) {
                if (other.state == FileState::saved) {
                    Author& author = (*m_content_authors)[state::compute_checksum(other.content)];
                    author = std::max(author, other.content_author);
                }
            };
            for (const ContentAuthor& removed : m_pass.state.removed_contents) {
                (*m_content_authors)[removed.content_hash] = removed.author;
            }
            m_pass.manifest.visit_unsaved_files(
                [&](const std::string& path, const FileVersion& other) {
                    if (!m_pass.changes.contains(path)) {
                        add_version(other);
                    }
                });
            for (const auto& [path, change] : m_pass.changes) {
                add_version(change.before);
            }
        }
        const auto found = m_content_authors->find(state::compute_checksum(version.content));
        return version.content.empty() || found == m_content_authors->end() ? Author::none
                                                                            : found->second;
    }

    /// Whether `call` may have taken content out of a stash entry.
    bool may_restore_user_content(const TrackedCall& call) const {
        return call.command.contains("stash") ||
               std::ranges::any_of(m_pass.repository_changes, [&](const RepositoryChange& item) {
                   return item.before.stashes.size() > item.after.stashes.size();
               });
    }

    Author find_writer(const TrackedCall& call, FileChange& change) {
        const KnownEffect* effect = find_known_effect(call, change.path);
        const Author writer =
            effect != nullptr && effect->is_agent_content ? Author::agent : Author::generated;
        if (call.phase == Phase::abandoned || call.phase == Phase::background) {
            return Author::user;
        }
        if (writer == Author::agent || has_same_content(change.before, change.after)) {
            return writer;
        }
        if (const Author source = find_content_author(change.after); source != Author::none) {
            change.after.is_copy = true;
            return source;
        }
        if (may_restore_user_content(call)) {
            return Author::user;
        }
        // The destination of a move that also edited the file, or whose source has no copy.
        const auto source = m_deleted_name_authors.find(kit::get_base_name(change.path));
        return source == m_deleted_name_authors.end() ? writer : std::max(writer, source->second);
    }

    void set_authors(TrackedCall& call, FileChange& change) {
        change.is_known_effect = find_known_effect(call, change.path) != nullptr;
        if (const FileChange* earlier = find_call_change(call, change.path);
            earlier != nullptr && has_same_content(earlier->after, change.before)) {
            change.before = earlier->after;
        }
        const FileVersion& before = change.before;
        FileVersion& after = change.after;
        if (!after.is_unsaved() || after.is_clean) {
            return;
        }
        const Author writer = find_writer(call, change);
        after.author = std::max(before.author, writer);
        after.content_author = std::max(before.content_author, writer);
        const std::uint64_t session_hash = compute_session_hash(call.client, call.session);
        const bool is_only_session =
            before.author == Author::none || before.session_hash == session_hash;
        after.session_hash = is_only_session ? session_hash : 0;
    }

    void record_call_changes(std::size_t index, const std::vector<FileChange*>& changes,
                             bool has_git_changes) {
        if (m_calls[index].phase == Phase::background) {
            // The user may edit between two passes, so each gets an entry with its own versions.
            TrackedCall copy = m_calls[index];
            copy.id.clear();
            copy.changes.clear();
            copy.repositories.clear();
            copy.is_loss = false;
            copy.phase = Phase::abandoned;
            copy.begin_time = copy.end_time = m_pass.start_time - 1;
            copy.tree = m_pass.state.tree;
            index = m_calls.size();
            m_calls.push_back(std::move(copy));
        }
        TrackedCall& call = m_calls[index];
        const Snapshot hold =
            call.hold_snapshot_id.empty()
                ? Snapshot{}
                : m_pass.get_store().read_snapshot(call.hold_snapshot_id).value_or(Snapshot{});
        detect_file_losses(m_pass, call, changes, hold);
        if (has_git_changes) {
            for (const RepositoryChange& change : m_pass.repository_changes) {
                detect_repository_losses(m_pass, call, change, hold);
            }
        }
        std::vector<FileChange> added;
        for (FileChange* change : changes) {
            store_authors(call, *change);
            if (FileChange* earlier = find_call_change(call, change->path)) {
                merge_change(*earlier, *change);
            } else {
                added.push_back(*change);
            }
        }
        call.changes.append_range(added);
        std::ranges::sort(call.changes, {}, &FileChange::path);
        record_directories(call, changes);
    }

    void store_authors(const TrackedCall& call, FileChange& change) {
        FileVersion& after = change.after;
        if (!after.is_unsaved() || after.is_clean) {
            return;
        }
        if (change.is_loss) {
            // The lost content is reported once. What replaced it is the call's.
            const KnownEffect* effect = find_known_effect(call, change.path);
            after.content_author =
                effect != nullptr && effect->is_agent_content ? Author::agent : Author::generated;
        }
        FileVersion& version = m_pass.manifest.edit_file(change.path).version;
        version = after;
        if (call.phase != Phase::completed) {
            version.author = Author::user;
            version.content_author = call.is_open() ? Author::user : after.content_author;
        }
    }

    /// An entry has one version of each file: the first, unless only a later one is a loss.
    void merge_change(FileChange& earlier, const FileChange& later) {
        const bool is_replaced = later.is_loss && !earlier.is_loss;
        m_pass.retain_version(later.path, is_replaced ? earlier.before : later.before);
        if (is_replaced) {
            earlier = later;
        }
        earlier.after = later.after;
    }

    void record_directories(TrackedCall& call, const std::vector<FileChange*>& changes) {
        std::set<std::string_view> known;
        for (const DirectoryMode& directory : call.directories) {
            known.insert(directory.path);
        }
        std::vector<DirectoryMode> added;
        for (const FileChange* change : changes) {
            for (std::string_view path = kit::get_parent_path(change->path);
                 change->before.is_file() && path != "/" && known.insert(path).second;
                 path = kit::get_parent_path(path)) {
                added.push_back({.path = std::string(path), .mode = read_directory_mode(path)});
            }
        }
        call.directories.append_range(added);
    }

    std::uint32_t read_directory_mode(std::string_view path) const {
        if (const auto found = m_pass.removed_directories.find(path);
            found != m_pass.removed_directories.end()) {
            return found->second;
        }
        if (const auto header = m_pass.manifest.find_directory(path); header && header->mode != 0) {
            return header->mode;
        }
        const auto status = kit::get_link_status(path);
        return status ? status->st_mode & ALLPERMS : S_IRWXU;
    }

    void remember_removed_contents() {
        std::vector<ContentAuthor>& removed = m_pass.state.removed_contents;
        for (const auto& [path, change] : m_pass.changes) {
            const FileVersion& before = change.before;
            if (before.state == FileState::saved && before.content_author >= Author::agent &&
                (!change.after.is_unsaved() || change.after.is_clean)) {
                removed.push_back({.content_hash = state::compute_checksum(before.content),
                                   .author = before.content_author});
            }
        }
        if (removed.size() > k_max_removed_content_count) {
            removed.erase(removed.begin(), removed.end() - k_max_removed_content_count);
        }
    }

    Pass& m_pass;
    std::vector<TrackedCall>& m_calls;
    std::optional<std::size_t> m_current;
    std::optional<std::map<std::uint64_t, Author>> m_content_authors;
    std::map<std::string_view, Author> m_deleted_name_authors;
};

} // namespace

const KnownEffect* find_known_effect(const TrackedCall& call, std::string_view path) {
    const KnownEffect* found = nullptr;
    for (const KnownEffect& effect : call.effects) {
        if (!path.empty() && kit::is_in_directory(path, effect.path) &&
            (found == nullptr || effect.path.size() >= found->path.size())) {
            found = &effect;
        }
    }
    return found;
}

void attribute_changes(Pass& pass, std::optional<std::size_t> current) {
    if (!pass.changes.empty() || !pass.repository_changes.empty()) {
        Attributor(pass, current).attribute_all();
    }
}

void confirm_authors(Pass& pass, const TrackedCall& call) {
    for (const FileChange& change : call.changes) {
        FileVersion& version = pass.manifest.edit_file(change.path).version;
        if (has_same_content(version, change.after) && !version.is_clean) {
            version.author = change.after.author;
            version.content_author = change.after.content_author;
        }
    }
}

} // namespace gatehouse::snapshot
