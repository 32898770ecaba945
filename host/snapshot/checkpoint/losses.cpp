// Decides which of a call's changes to files are losses.
#include "snapshot/checkpoint/line_comparison.hpp"
#include "snapshot/checkpoint/pass.hpp"

#include <gatehouse/kit/directories.hpp>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

constexpr std::uint64_t k_max_moved_text_bytes = 16 * kit::k_mebibyte;
/// Bounds the number of git processes and the blobs that are in memory.
constexpr std::size_t k_loss_batch_size = 512;
constexpr std::size_t k_max_new_commit_count = 8;

/// Whether `path` is a file that an editor or a database removes in normal operation.
bool is_transient_file(std::string_view path) {
    for (const std::string_view suffix : {"-wal", "-shm", "-journal", ".wal", "~"}) {
        if (path.ends_with(suffix) &&
            kit::get_link_status(path.substr(0, path.size() - suffix.size()))) {
            return true;
        }
    }
    const std::string_view name = kit::get_base_name(path);
    return kit::glob_matches(".*.sw[a-p]", name) || name.starts_with(".#") ||
           name.starts_with(".~lock.");
}

/// Returns the file's present content, or an empty string if it has been deleted.
kit::Result<std::string> read_new_content(Pass& pass, const FileChange& change) {
    if (!change.after.is_file() || change.after.state == FileState::saved) {
        return read_version(pass, change.after);
    }
    if (auto target = kit::read_link_target(change.path)) {
        return *std::move(target);
    }
    return kit::read_file(change.path, pass.state.settings.max_file_bytes);
}

/// Returns the prefixes, such as "HEAD:", of the places in git that may have received content.
std::vector<std::string> list_copy_locations(const Pass& pass, std::string_view root) {
    std::vector<std::string> prefixes{":0:", "HEAD:", "refs/stash:", "refs/stash^3:"};
    for (const auto& [before, after] : pass.repository_changes) {
        if (after.tree.path != root) {
            continue;
        }
        for (const SavedStash& stash : after.stashes) {
            if (!std::ranges::contains(before.stashes, stash.object, &SavedStash::object)) {
                prefixes.insert(prefixes.end(), {stash.object + ":", stash.object + "^3:"});
            }
        }
        std::string revisions;
        for (const SavedRef& ref : after.refs) {
            revisions += kit::concat(ref.object, '\n');
        }
        for (const SavedRef& ref : before.refs) {
            revisions += kit::concat('^', ref.object, '\n');
        }
        const auto commits =
            kit::Git::open_without_discovery(root, kit::make_deadline(kit::k_measurement_timeout))
                .run_command({"rev-list", "--ignore-missing", "--stdin",
                              kit::concat("--max-count=", k_max_new_commit_count)},
                             revisions)
                .value_or("");
        for (const std::string_view commit : kit::split_lines(commits)) {
            prefixes.push_back(kit::concat(commit, ':'));
        }
    }
    return prefixes;
}

class FileLossDetector {
public:
    FileLossDetector(Pass& pass, TrackedCall& call) : m_pass(pass), m_call(call) {}

    void detect_losses(std::span<FileChange* const> changes, const Snapshot& hold) {
        std::map<std::string, std::vector<FileChange*>> candidates;
        for (FileChange* change : changes) {
            const bool is_intended = change->is_known_effect &&
                                     change->before.content_author != Author::user &&
                                     find_known_effect(m_call, change->path)->destination.empty();
            if (is_intended || std::ranges::binary_search(m_call.shred_targets, change->path) ||
                !is_loss_candidate(m_pass, *change) || is_moved_or_copied(*change)) {
                continue;
            }
            if (std::ranges::binary_search(hold.paths, change->path, {}, &SavedPath::path)) {
                change->is_loss = true; // The hold has reported it, but `undo` ranks by this flag.
            } else {
                candidates[find_repository_root(*change)].push_back(change);
            }
        }
        for (const auto& [root, group] : candidates) {
            const std::vector<std::string> locations = list_copy_locations(m_pass, root);
            for (std::size_t offset = 0; offset < group.size(); offset += k_loss_batch_size) {
                compare_contents(root, locations,
                                 std::span(group).subspan(
                                     offset, std::min(k_loss_batch_size, group.size() - offset)));
            }
        }
    }

private:
    static std::string find_repository_root(const FileChange& change) {
        return change.repository.empty()
                   ? kit::find_ancestor_containing(kit::get_parent_path(change.path), ".git")
                         .value_or("")
                   : change.repository;
    }

    bool is_moved_or_copied(const FileChange& change) {
        const FileVersion& before = change.before;
        if (const KnownEffect* effect = find_known_effect(m_call, change.path);
            effect != nullptr && !effect->destination.empty() && !change.after.is_file() &&
            kit::get_link_status(effect->destination + change.path.substr(effect->path.size()))) {
            return true;
        }
        if (!m_contents) {
            collect_contents();
        }
        if (before.state != FileState::saved) {
            return m_new_sizes.contains(before.size);
        }
        // Two files that were always equal are not copies of each other.
        const auto found = m_contents->find(before.content);
        return found != m_contents->end() && (found->second || before.is_copy);
    }

    void collect_contents() {
        m_contents.emplace();
        m_pass.manifest.visit_unsaved_files(
            [&](const std::string& path, const FileVersion& version) {
                const auto change = m_pass.changes.find(path);
                const bool is_changed = change != m_pass.changes.end();
                if (version.state == FileState::saved) {
                    (*m_contents)[version.content] |= version.is_copy || is_changed;
                }
                if (is_changed && !change->second.before.is_file()) {
                    m_new_sizes.insert(version.size);
                }
            });
    }

    /// Returns, for each of `changes`, its baseline and then its version at each of `locations`.
    static std::vector<std::string> read_git_versions(const std::string& root,
                                                      const std::vector<std::string>& locations,
                                                      std::span<FileChange* const> changes) {
        std::vector<std::string> names;
        for (const FileChange* change : changes) {
            const std::string_view name = kit::relative_to(change->path, root);
            names.push_back(
                kit::concat(change->commit.empty() ? "HEAD" : change->commit, ':', name));
            for (const std::string& location : locations) {
                names.push_back(kit::concat(location, name));
            }
        }
        // If git fails, nothing is known to be committed.
        std::vector<std::string> none(names.size());
        return root.empty()
                   ? none
                   : read_git_blobs(kit::Git::open_without_discovery(
                                        root, kit::make_deadline(kit::k_measurement_timeout)),
                                    names)
                         .value_or(none);
    }

    void compare_contents(const std::string& root, const std::vector<std::string>& locations,
                          std::span<FileChange* const> changes) {
        if (!m_moved_texts) {
            m_moved_texts = read_grown_files(m_pass);
            m_moved_lines = LineSet(std::vector<std::string_view>(std::from_range, *m_moved_texts));
        }
        const std::vector<std::string> blobs = read_git_versions(root, locations, changes);
        std::span<const std::string> rest = blobs;
        for (FileChange* change : changes) {
            const std::span<const std::string> versions = rest.first(locations.size() + 1);
            rest = rest.subspan(versions.size());
            const auto before = read_version(m_pass, change->before);
            const bool is_saved = before && change->before.state == FileState::saved;
            const auto after = read_new_content(m_pass, *change);
            if (!after) {
                continue;
            }
            change->is_loss =
                is_saved ? !std::ranges::binary_search(*m_moved_texts, *before) &&
                               is_version_lost({.before = *before,
                                                .baseline = versions.front(),
                                                .after = *after,
                                                .copies = {std::from_range, versions.subspan(1)}},
                                               m_moved_lines)
                         : after->empty() && versions.front().size() != change->before.size;
            if (change->is_loss) {
                add_lost_item(*change, *after, versions.front(), is_saved);
            }
        }
    }

    void add_lost_item(const FileChange& change, std::string_view after, std::string_view baseline,
                       bool is_saved) {
        LostItem::Kind kind = LostItem::Kind::overwritten;
        if (!change.after.is_file()) {
            kind = LostItem::Kind::deleted;
        } else if (after.empty()) {
            kind = LostItem::Kind::emptied;
        } else if (after == baseline) {
            kind = LostItem::Kind::reverted;
        }
        const KnownEffect* effect = find_known_effect(m_call, change.path);
        m_call.new_losses.push_back(
            {.kind = kind,
             .name = change.path,
             .is_known_effect = effect != nullptr && effect->destination.empty(),
             .is_saved = is_saved});
    }

    Pass& m_pass;
    TrackedCall& m_call;
    /// The saved contents in the tree, each with whether a call copied or moved it there.
    std::optional<std::map<std::string, bool, std::less<>>> m_contents;
    std::set<std::uint64_t> m_new_sizes;
    /// Sorted.
    std::optional<std::vector<std::string>> m_moved_texts;
    LineSet m_moved_lines;
};

} // namespace

std::vector<std::string> read_grown_files(Pass& pass) {
    std::vector<std::string> texts;
    std::uint64_t total_bytes = 0;
    for (const auto& [path, change] : pass.changes) {
        const bool has_grown = !change.before.is_file() || (change.after.is_unsaved() &&
                                                            change.after.size > change.before.size);
        if (change.after.is_file() && has_grown &&
            total_bytes + change.after.size <= k_max_moved_text_bytes) {
            texts.push_back(read_new_content(pass, change).value_or(""));
            total_bytes += texts.back().size();
        }
    }
    std::ranges::sort(texts);
    return texts;
}

bool is_loss_candidate(Pass& pass, const FileChange& change) {
    const FileVersion& before = change.before;
    const FileVersion& after = change.after;
    if (!before.is_unsaved() || before.state == FileState::forgotten || before.size == 0 ||
        before.content_author < Author::agent ||
        (after.state == FileState::saved && after.content == before.content) ||
        is_transient_file(change.path)) {
        return false;
    }
    if (!after.is_unsaved() || after.is_clean || after.size == 0) {
        return true;
    }
    if (before.state != FileState::saved || after.state != FileState::saved) {
        return false;
    }
    const std::string old_bytes = read_version(pass, before).value_or("");
    if (is_binary_content(old_bytes)) {
        return after.size < before.size / 2 || before.is_tracked;
    }
    const std::string new_bytes = read_version(pass, after).value_or("");
    // A tracked file that only gains lines may have been put back to its committed content.
    return has_missing_line(old_bytes, new_bytes) ||
           (before.is_tracked && before.content_author == Author::user && !change.is_known_effect &&
            after.size > before.size);
}

void detect_file_losses(Pass& pass, TrackedCall& call, std::span<FileChange* const> changes,
                        const Snapshot& hold) {
    FileLossDetector(pass, call).detect_losses(changes, hold);
}

} // namespace gatehouse::snapshot
