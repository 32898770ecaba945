// Decides which of a call's changes to the index, the refs and the stash list are losses.
#include "snapshot/capture/repository.hpp"
#include "snapshot/checkpoint/line_comparison.hpp"
#include "snapshot/checkpoint/pass.hpp"

#include <gatehouse/kit/directories.hpp>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

/// A commit's changes are judged by this many of its files, in this many other commits.
constexpr std::size_t k_max_compared_file_count = 100;
constexpr std::size_t k_max_compared_tip_count = 10;

template <class Item, class Name>
const Item* find_by_name(const std::vector<Item>& sorted_items, std::string_view name,
                         Name Item::* member) {
    const auto found = std::ranges::lower_bound(sorted_items, name, {}, member);
    return found != sorted_items.end() && (*found).*member == name ? &*found : nullptr;
}

class RepositoryLossDetector {
public:
    RepositoryLossDetector(Pass& pass, TrackedCall& call, const RepositoryChange& change,
                           const Snapshot& hold)
        : m_pass(pass), m_call(call), m_before(change.before), m_after(change.after),
          m_git(kit::Git::open_without_discovery(change.after.tree.path,
                                                 kit::make_deadline(kit::k_measurement_timeout))),
          m_saved{.path = change.after.tree.path} {
        const auto held =
            std::ranges::find(hold.repositories, m_saved.path, &SavedRepository::path);
        if (held != hold.repositories.end()) {
            m_held = *held;
        }
    }

    void detect_losses() {
        compare_refs();
        compare_stashes();
        const bool has_commits = !m_saved.refs.empty() || !m_saved.stashes.empty();
        compare_staged_files();
        if (!has_commits && m_saved.staged.empty()) {
            return;
        }
        if (has_commits) {
            RepositoryCapture capture{.saved = m_saved, .retained_commits = {}};
            for (const SavedRef& ref : m_after.refs) {
                capture.retained_commits.push_back(ref.object);
            }
            // Without a pack, the objects stay in the object database until git prunes them.
            m_saved.pack = m_pass.get_store()
                               .write_content(pack_objects(m_git, capture).value_or(""))
                               .value_or("");
        } else {
            m_saved.pack = m_before.tree.pack;
        }
        m_call.repositories.push_back(std::move(m_saved));
    }

private:
    /// A version that may be lost, as git object names.
    struct BlobChange {
        std::string name;
        std::string baseline;
        std::string version;
    };

    std::string run_git(const std::vector<std::string>& arguments) const {
        return m_git.run_command(arguments).value_or("");
    }

    void add_loss(LostItem::Kind kind, std::string name, bool is_saved = true) {
        m_call.new_losses.push_back({.kind = kind, .name = std::move(name), .is_saved = is_saved});
    }

    bool has_object(const std::string& object) const {
        return m_git.run_command({"cat-file", "-e", object}).has_value();
    }

    /// Returns the files that `commit` adds or modifies since `base`, which may be empty.
    std::vector<BlobChange> list_blob_changes(const std::string& base,
                                              const std::string& commit) const {
        const std::string listing = base.empty()
                                        ? run_git({"ls-tree", "-r", "-z", "--name-only", commit})
                                        : run_git({"diff-tree", "-r", "-z", "--name-only",
                                                   "--diff-filter=AMT", base, commit});
        std::vector<BlobChange> changes;
        for (const std::string_view name : kit::split(listing, '\0')) {
            changes.push_back({.name = std::string(name),
                               .baseline = base.empty() ? "" : kit::concat(base, ':', name),
                               .version = kit::concat(commit, ':', name)});
        }
        changes.resize(std::min(changes.size(), k_max_compared_file_count));
        return changes;
    }

    /// Returns the prefixes, such as "HEAD:", of the places in git where changes may remain.
    const std::vector<std::string>& list_locations() {
        if (m_locations.empty()) {
            m_locations = {":0:", "HEAD:"};
            const std::string tips = run_git(
                {"for-each-ref", "--sort=-committerdate", "--format=%(objectname)",
                 kit::concat("--count=", k_max_compared_tip_count), "refs/heads", "refs/remotes"});
            for (const std::string_view tip : kit::split_lines(tips)) {
                m_locations.push_back(kit::concat(tip, ':'));
            }
            if (!m_after.stashes.empty()) {
                m_locations.insert(m_locations.end(),
                                   {"refs/stash:", "refs/stash^2:", "refs/stash^3:"});
            }
        }
        return m_locations;
    }

    /// Returns the names of the `changes` that remain neither in the working tree nor in git.
    std::vector<std::string> find_lost_blobs(const std::vector<BlobChange>& changes) {
        std::vector<std::string> lost;
        if (changes.empty()) {
            return lost;
        }
        std::vector<std::string> names;
        for (const BlobChange& change : changes) {
            names.insert(names.end(), {change.version, change.baseline});
            for (const std::string& location : list_locations()) {
                names.push_back(location + change.name);
            }
        }
        const auto blobs =
            read_git_blobs(m_git, names).value_or(std::vector<std::string>(names.size()));
        const std::vector<std::string> moved_texts = read_grown_files(m_pass);
        const LineSet moved_lines(std::vector<std::string_view>(std::from_range, moved_texts));
        const std::size_t stride = names.size() / changes.size();
        for (std::size_t index = 0; index < changes.size(); ++index) {
            const auto versions = std::span(blobs).subspan(index * stride, stride);
            const std::string path = kit::join_path(m_saved.path, changes[index].name);
            const std::string current = kit::read_link_target(path).value_or(
                kit::read_file(path, m_pass.state.settings.max_file_bytes).value_or(""));
            if (!std::ranges::binary_search(moved_texts, versions[0]) &&
                is_version_lost({.before = versions[0],
                                 .baseline = versions[1],
                                 .after = current,
                                 .copies = {std::from_range, versions.subspan(2)}},
                                moved_lines)) {
                lost.push_back(changes[index].name);
            }
        }
        return lost;
    }

    /// Whether the reflog shows that an amend or a rebase moved `ref` from its old value.
    bool is_rewritten(const SavedRef& ref) const {
        const std::string log =
            run_git({"reflog", "show", "-n", "200", "--format=%H %gs", ref.name, "--"});
        bool has_rewrite = false;
        for (std::string_view line : kit::split_lines(log)) {
            if (kit::take_field(line, ' ') == ref.object) {
                return has_rewrite;
            }
            const std::string_view action = kit::take_field(line, ':');
            has_rewrite = has_rewrite || action == "commit (amend)" ||
                          action.starts_with("rebase") ||
                          (action.starts_with("pull") && action.ends_with(')'));
        }
        return false;
    }

    bool is_ref_lost(const SavedRef& ref) {
        std::vector<std::string> arguments{"rev-list",   "--boundary", ref.object, "--not",
                                           "--branches", "--tags",     "--remotes"};
        if (!m_after.tree.head_commit.empty()) {
            arguments.push_back(m_after.tree.head_commit);
        }
        const std::string commits = run_git(arguments);
        if (commits.empty() || is_rewritten(ref)) {
            return false;
        }
        std::string base;
        for (const std::string_view line : kit::split_lines(commits)) {
            if (base.empty() && line.starts_with('-')) {
                base = line.substr(1);
            }
        }
        const std::vector<BlobChange> changes = list_blob_changes(base, ref.object);
        // After a squash merge, later commits may have rewritten some of the files.
        return !changes.empty() && 2 * find_lost_blobs(changes).size() >= changes.size();
    }

    void compare_refs() {
        for (const SavedRef& ref : m_before.refs) {
            const SavedRef* current = find_by_name(m_after.refs, ref.name, &SavedRef::name);
            if ((current != nullptr && current->object == ref.object) ||
                std::ranges::contains(m_held.refs, ref.name, &SavedRef::name)) {
                continue;
            }
            if (is_ref_lost(ref)) {
                add_loss(LostItem::Kind::ref, ref.name);
                m_saved.refs.push_back(ref);
            } else if (current == nullptr && ref.name != "HEAD") {
                if (has_object(ref.object)) {
                    m_saved.refs.push_back(ref);
                } else {
                    add_loss(LostItem::Kind::ref, ref.name, false);
                }
            }
        }
    }

    void compare_stashes() {
        for (const SavedStash& stash : m_before.stashes) {
            if (std::ranges::contains(m_after.stashes, stash.object, &SavedStash::object) ||
                std::ranges::contains(m_held.stashes, stash.object, &SavedStash::object)) {
                continue;
            }
            if (!has_object(stash.object)) {
                add_loss(LostItem::Kind::stash, stash.message, false);
                continue;
            }
            std::vector<BlobChange> changes = list_blob_changes(stash.object + "^1", stash.object);
            changes.append_range(list_blob_changes("", stash.object + "^3"));
            if (!find_lost_blobs(changes).empty()) {
                add_loss(LostItem::Kind::stash, stash.message);
                m_saved.stashes.push_back(stash);
            }
        }
    }

    void compare_staged_files() {
        const bool has_new_head = m_before.tree.head_commit != m_after.tree.head_commit;
        std::vector<StagedFile> replaced;
        std::vector<BlobChange> unstaged;
        for (const StagedFile& file : m_before.tree.staged) {
            const StagedFile* current =
                find_by_name(m_after.tree.staged, file.name, &StagedFile::name);
            if ((current != nullptr && current->versions == file.versions) ||
                find_by_name(m_held.staged, file.name, &StagedFile::name) != nullptr) {
                continue;
            }
            replaced.push_back(file);
            const std::string blobs = format_blob_ids(file);
            // A conflict's stages come from commits, and `git add` replaces a version on purpose.
            if (current == nullptr && file.versions.ends_with(" 0\n") && !blobs.empty() &&
                unstaged.size() < k_max_compared_file_count && !is_file_change_known(file.name)) {
                unstaged.push_back(
                    {.name = file.name,
                     .baseline = kit::concat(m_before.tree.head_commit, "^{tree}:", file.name),
                     .version = std::string(kit::trim(blobs))});
            }
        }
        // A commit may contain a newer version than the one that was staged.
        const bool is_committed = has_new_head && m_saved.refs.empty();
        if (is_committed) {
            return;
        }
        for (const std::string& name : find_lost_blobs(unstaged)) {
            add_loss(LostItem::Kind::staged, kit::join_path(m_saved.path, name));
        }
        m_saved.staged = std::move(replaced);
        if (!has_new_head) {
            add_committed_entries();
        }
    }

    /// Adds the index entries that equalled HEAD's until the call staged their files, so that
    /// `undo` returns the whole index. A call that only stages has replaced nothing, and gets no
    /// entry.
    void add_committed_entries() {
        if (m_pass.changes.empty() && m_call.changes.empty() && m_saved.staged.empty() &&
            m_saved.refs.empty() && m_saved.stashes.empty()) {
            return;
        }
        std::set<std::string_view> names;
        for (const StagedFile& file : m_after.tree.staged) {
            if (find_by_name(m_before.tree.staged, file.name, &StagedFile::name) == nullptr &&
                find_by_name(m_held.staged, file.name, &StagedFile::name) == nullptr) {
                names.insert(file.name);
            }
        }
        if (names.empty()) {
            return;
        }
        std::vector<std::string> arguments{"ls-tree", "-r", "-z", "HEAD", "--"};
        if (names.size() <= k_max_compared_file_count) {
            arguments.append_range(names | std::views::transform(kit::make_literal_pathspec));
        }
        const auto listing = m_after.tree.head_commit.empty() ? "" : m_git.run_command(arguments);
        if (!listing) {
            return;
        }
        for (std::string_view name : kit::split(*listing, '\0')) {
            const auto fields = kit::split(kit::take_field(name, '\t'), ' ');
            if (names.erase(name) != 0) {
                m_saved.staged.push_back(
                    {.name = std::string(name),
                     .versions = kit::concat(fields.at(0), ' ', fields.at(2), " 0\n")});
            }
        }
        for (const std::string_view name : names) {
            m_saved.staged.push_back({.name = std::string(name)});
        }
        std::ranges::sort(m_saved.staged, {}, &StagedFile::name);
    }

    /// Whether the working file's change is already reported, or is one that is never reported.
    bool is_file_change_known(std::string_view name) const {
        const auto found = m_pass.changes.find(kit::join_path(m_saved.path, name));
        if (found == m_pass.changes.end()) {
            return false;
        }
        const FileChange& change = found->second;
        return change.is_loss || change.before.content_author == Author::generated ||
               (change.is_known_effect && change.before.content_author == Author::agent);
    }

    Pass& m_pass;
    TrackedCall& m_call;
    const TrackedRepository& m_before;
    const TrackedRepository& m_after;
    kit::Git m_git;
    SavedRepository m_saved;
    SavedRepository m_held;
    std::vector<std::string> m_locations;
};

} // namespace

void detect_repository_losses(Pass& pass, TrackedCall& call, const RepositoryChange& change,
                              const Snapshot& hold) {
    // Nothing can be restored into a repository that is gone or unreadable.
    if (change.after.is_readable) {
        RepositoryLossDetector(pass, call, change, hold).detect_losses();
    }
}

} // namespace gatehouse::snapshot
