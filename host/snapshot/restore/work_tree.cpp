#include "snapshot/restore/work_tree.hpp"

#include "snapshot/restore/atomic_write.hpp"
#include "snapshot/restore/state_cache.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::snapshot {
namespace {

/// One file that differs between two commits.
struct TreeChange {
    std::string name;
    kit::GitBlob from;
    kit::GitBlob to;
};

std::vector<TreeChange> read_tree_changes(const kit::Git& git, const std::string& from,
                                          const std::string& to) {
    const std::string listing = unwrap_result(git.run_command(
        {"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to}));
    std::vector<TreeChange> changes;
    for (std::string_view rest = listing; !rest.empty();) {
        const auto fields = kit::split(kit::take_field(rest).substr(1), ' ');
        changes.push_back({.name = std::string(kit::take_field(rest)),
                           .from = kit::make_git_blob(fields.at(0), fields.at(2)),
                           .to = kit::make_git_blob(fields.at(1), fields.at(3))});
    }
    return changes;
}

bool is_intent_to_add(const StagedFile& file) {
    return file.versions.starts_with(StagedFile::k_intent_to_add_prefix);
}

/// Returns whether `file` has exactly one index entry, at stage 0. Only those have flags.
bool is_merged(const StagedFile& file) {
    return !is_intent_to_add(file) && file.versions.ends_with(" 0\n");
}

/// Returns the input for `git update-index -z --index-info` that adds `files`.
std::string format_index_entries(std::span<const StagedFile> files) {
    std::string entries;
    for (const StagedFile& file : files) {
        for (const std::string_view version : kit::split_lines(file.versions)) {
            entries += is_intent_to_add(file) ? "" : kit::concat(version, '\t', file.name, '\0');
        }
    }
    return entries;
}

std::string format_name_list(const std::set<std::string, std::less<>>& names) {
    return kit::join(names, std::string_view("\0", 1));
}

/// Runs git on the index file in `temporary_directory`, so that it takes no lock in the repository.
std::string run_with_temporary_index(const kit::Git& git, const std::string& temporary_directory,
                                     std::vector<std::string> arguments,
                                     std::string_view input = {},
                                     std::vector<std::string> environment = {}) {
    arguments.insert(arguments.begin(),
                     {"-c", "core.splitIndex=false", "-c", "index.sparse=false"});
    environment.push_back(kit::concat("GIT_INDEX_FILE=", temporary_directory, "/index"));
    return unwrap_result(git.start_command(arguments, input, environment).wait_for_output());
}

void remove_with_empty_parents(std::string path, std::string_view top_directory) {
    while (path != top_directory && remove(path.c_str()) == 0) {
        path.resize(kit::get_parent_path(path).size());
    }
}

} // namespace

WorkTree::WorkTree(const std::string& directory, SnapshotStore& store)
    : m_store(store), m_git(open_git(kit::resolve_path(directory))),
      m_repository(
          unwrap_result(kit::Git::open_other_repository(directory, m_git.get_deadline()))) {}

std::string WorkTree::get_path(std::string_view name) const {
    return kit::join_path(m_git.get_directory(), name);
}

WorkTree::FileNameSet
WorkTree::find_names_outside_sparse_checkout(std::span<const StagedFile> files) const {
    FileNameSet names;
    if (files.empty() || !m_repository.find_bool_setting("core.sparsecheckout").value_or(false)) {
        return names;
    }
    // `sparse-checkout check-rules` needs git 2.41, so git applies the rules to a temporary index.
    const std::string directory = unwrap_result(m_store.make_temporary_directory());
    const std::string empty_tree = unwrap_result(m_store.make_temporary_directory());
    const auto run_git = [&](std::vector<std::string> arguments, std::string_view input = {}) {
        return run_with_temporary_index(
            open_git(empty_tree), directory, std::move(arguments), input,
            {"GIT_DIR=" + m_repository.get_git_dir(), "GIT_WORK_TREE=" + empty_tree});
    };
    run_git({"update-index", "-z", "--index-info"}, format_index_entries(files));
    run_git({"sparse-checkout", "reapply"});
    const std::string listing = run_git({"ls-files", "-t", "-z"});
    for (const std::string_view line : kit::split(listing, '\0')) {
        if (line.starts_with('S')) {
            names.emplace(line.substr(2));
        }
    }
    return names;
}

WorkTree::IndexFlags WorkTree::read_flags(std::span<const StagedFile> files) const {
    const std::string listing = unwrap_result(m_git.run_command({"ls-files", "-v", "-z"}));
    std::map<std::string_view, char> tags;
    for (const std::string_view line : kit::split(listing, '\0')) {
        tags.emplace(line.substr(2), line.front());
    }
    IndexFlags flags;
    std::vector<StagedFile> new_files;
    for (const StagedFile& file : files | std::views::filter(is_merged)) {
        const auto tag = tags.find(file.name);
        if (tag == tags.end()) {
            if (!kit::get_link_status(get_path(file.name))) {
                new_files.push_back(file);
            }
            continue;
        }
        if (tag->second == 'S' || tag->second == 's') {
            flags.skip_worktree.insert(file.name);
        }
        if (tag->second == 'h' || tag->second == 's') {
            flags.assume_unchanged.insert(file.name);
        }
    }
    flags.skip_worktree.merge(find_names_outside_sparse_checkout(new_files));
    return flags;
}

void WorkTree::write_entries(std::span<const StagedFile> files, const IndexFlags& flags) const {
    const std::string null_object(
        m_repository.find_setting("extensions.objectformat") == "sha256" ? 64 : 40, '0');
    std::string removals;
    for (const StagedFile& file : files) {
        removals += kit::concat("0 ", null_object, '\t', file.name, '\0');
    }
    // A sparse index would collapse the entries before their flags are set.
    const auto update_index = [&](const char* option, const char* last, std::string_view input) {
        if (!input.empty()) {
            unwrap_result(m_git.run_command(
                {"-c", "index.sparse=false", "update-index", option, "-z", last}, input));
        }
    };
    const DeferredSignals deferred_signals;
    update_index("--add", "--index-info", removals + format_index_entries(files));
    update_index("--skip-worktree", "--stdin", format_name_list(flags.skip_worktree));
    update_index("--assume-unchanged", "--stdin", format_name_list(flags.assume_unchanged));
}

/// Only `git add -N` makes such entries, from files on disk, so it runs on placeholder files.
void WorkTree::add_intent_to_add_entries(std::span<const StagedFile> files) const {
    if (std::ranges::none_of(files, is_intent_to_add)) {
        return;
    }
    const std::string directory = unwrap_result(m_store.make_temporary_directory());
    for (const StagedFile& file : files | std::views::filter(is_intent_to_add)) {
        const std::string path = kit::join_path(directory, file.name);
        const std::string mode = file.versions.substr(StagedFile::k_intent_to_add_prefix.size(), 6);
        unwrap_result(kit::create_directories(kit::get_parent_path(path)));
        unwrap_result(mode == "120000"
                          ? write_symlink_atomically(path, "nowhere")
                          : kit::replace_file(
                                path, "", mode == "100755" ? S_IRWXU : kit::k_private_file_mode));
    }
    unwrap_result(m_git
                      .start_command({"add", "--intent-to-add", "--force", "--sparse",
                                      "--ignore-removal", ":/"},
                                     {}, {"GIT_WORK_TREE=" + directory})
                      .wait_for_output());
}

void WorkTree::write_index(std::span<const StagedFile> files) const {
    const IndexFlags flags = read_flags(files);
    const DeferredSignals deferred_signals;
    write_entries(files, flags);
    add_intent_to_add_entries(files);
}

std::string WorkTree::export_files(const std::string& commit, const FileNameSet& names) const {
    const std::string directory = unwrap_result(m_store.make_temporary_directory());
    const std::string prefix = directory + "/files/";
    if (!names.empty()) {
        // The whole tree, because git reads .gitattributes files from the index.
        run_with_temporary_index(m_git, directory, {"read-tree", commit});
        run_with_temporary_index(m_git, directory,
                                 {"checkout-index", "--prefix=" + prefix, "-z", "--stdin"},
                                 format_name_list(names));
    }
    return prefix;
}

void WorkTree::install_file(const std::string& source, std::string_view name,
                            bool is_tracked) const {
    const std::string path = get_path(name);
    const std::string_view parent = kit::get_parent_path(path);
    const auto existing = kit::get_link_status(path);
    // An untracked file, a submodule's contents or a link in place of a parent is newer work.
    const bool is_replaceable =
        existing ? is_tracked && !S_ISDIR(existing->st_mode) : errno != ENOTDIR;
    if (!is_replaceable || kit::resolve_path(parent) != parent) {
        return;
    }
    const auto status = kit::get_link_status(source);
    const auto write_path = [&]() -> kit::Result<> {
        if (!status) {
            return kit::make_error(std::errc::io_error, "git did not check out the file");
        }
        if (S_ISDIR(status->st_mode)) { // A submodule.
            return remove_recursively(path).and_then(
                [&] { return kit::create_directories(path, ACCESSPERMS); });
        }
        if (const auto target = kit::read_link_target(source)) {
            return write_symlink_atomically(path, *target);
        }
        return write_file_atomically(
            path, status->st_mode & ALLPERMS, [&](const SnapshotStore::ChunkSink& sink) {
                return read_chunks(source,
                                   [&](const FileChunk& chunk) { return sink(chunk.bytes); });
            });
    };
    unwrap_result(
        kit::create_directories(parent, ACCESSPERMS)
            .and_then(write_path)
            .transform_error(kit::make_error_wrapper(kit::concat("cannot write ", path))));
}

void WorkTree::switch_commit(const std::string& from, const std::string& to,
                             const Snapshot& snapshot) const {
    FileNameSet staged;
    FileNameSet edited;
    for (const kit::GitStatusEntry& entry :
         unwrap_result(m_git.read_status({.untracked = kit::GitStatusQuery::UntrackedMode::none}))
             .entries) {
        (entry.staged == '.' ? edited : staged).insert(entry.path);
    }
    std::vector<TreeChange> changes = read_tree_changes(m_git, from, to);
    std::erase_if(changes, [&](const TreeChange& change) { return staged.contains(change.name); });
    std::vector<StagedFile> entries;
    entries.reserve(changes.size());
    for (const auto& [name, old_blob, blob] : changes) {
        entries.push_back(
            {name, blob.is_present() ? kit::concat(blob.mode, ' ', blob.object, " 0\n") : ""});
    }
    const IndexFlags flags = read_flags(entries);
    std::erase_if(changes, [&](const TreeChange& change) {
        return edited.contains(change.name) || flags.skip_worktree.contains(change.name) ||
               std::ranges::binary_search(snapshot.paths, get_path(change.name), {},
                                          &SavedPath::path);
    });
    FileNameSet names_to_write;
    for (const TreeChange& change : changes) {
        if (change.to.is_present()) {
            names_to_write.insert(change.name);
        }
    }

    // Filters run here, before anything changes. The index is written last: to a retry, a file that
    // was already switched looks edited, so it stays, and then it matches its new entry.
    const std::string prefix = export_files(to, names_to_write);
    for (const TreeChange& change : changes) {
        if (!change.to.is_present() || (change.from.is_submodule() && !change.to.is_submodule())) {
            remove_with_empty_parents(get_path(change.name), m_git.get_directory());
        }
    }
    for (const TreeChange& change : changes) {
        if (change.to.is_present()) {
            install_file(prefix + change.name, change.name, change.from.is_present());
        }
    }
    write_entries(entries, flags);
}

} // namespace gatehouse::snapshot
