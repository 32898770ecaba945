#include <gatehouse/kit/filtered_files.hpp>
#include <gatehouse/kit/loss_analyzer.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::kit {
namespace {

using Kind = LostFile::Kind;

/// Git matches each file against each pathspec, so above this count the whole tree is queried.
constexpr std::size_t k_max_pathspec_count = 64;
constexpr std::string_view k_timeout_message = "that took over five seconds";

/// A file in `.git` that git does not need, such as a stale lock.
bool is_disposable_git_file(std::string_view name) {
    return name.ends_with(".lock") || name.ends_with(".sample") || name.ends_with("_EDITMSG") ||
           is_one_of(name, {"FETCH_HEAD", "ORIG_HEAD", "gc.log", "gc.pid", ".DS_Store"});
}

/// A file that is tracked only to keep its directory in the repository.
bool is_placeholder(std::string_view name) {
    return name.starts_with("README") || is_one_of(name, {".gitkeep", ".keep", ".gitignore"});
}

/// Returns the work tree whose `.git` is or contains `path`.
std::optional<std::string> find_git_data_root(std::string_view path) {
    const std::size_t index = concat(path, "/").find("/.git/");
    return index == std::string::npos
               ? std::nullopt
               : std::optional(std::string(path.substr(0, std::max(index, 1UZ))));
}

/// Returns the S_IFMT of `path`, or 0 with errno set.
mode_t read_file_type(std::string_view path) {
    const auto info = get_link_status(path);
    return info ? info->st_mode & S_IFMT : 0;
}

/// Returns the topmost ancestor of `path` below `root` that is named like a regenerable directory,
/// or else `path`. Whether the ancestor is one depends on what git tracks in the whole of it.
std::string_view find_query_path(std::string_view path, std::string_view root) {
    std::string_view query = path;
    for (std::string_view ancestor = get_parent_path(path); ancestor.size() > root.size();
         ancestor = get_parent_path(ancestor)) {
        query = DirectoryContext{}.enter_subdirectory(get_base_name(ancestor)).is_regenerable()
                    ? ancestor
                    : query;
    }
    return query;
}

/// Returns the context of `directory` in `parent`. If it cannot be read, no marker file is seen,
/// which protects more files.
DirectoryContext enter_directory(DirectoryContext parent, std::string_view directory) {
    const DirectoryContext by_name = parent.enter_subdirectory(get_base_name(directory));
    if (by_name.is_regenerable()) {
        return by_name;
    }
    // No marker file is visible in an unreadable directory, so only its name classifies it.
    const auto entries = read_directory(directory);
    return entries ? parent.enter_subdirectory(get_base_name(directory), *entries) : by_name;
}

template <class Cache, class Compute>
DirectoryContext get_or_compute(Cache& cache, std::string_view directory, Compute compute) {
    const auto cached = cache.find(directory);
    return cached != cache.end() ? cached->second
                                 : cache.emplace(directory, compute()).first->second;
}

/// Git only warns of a directory that it cannot read, and lists nothing in it.
Result<std::string> read_complete_listing(GitJob job) {
    return job.wait_for_result().and_then(
        [](ProcessResult&& process_result) -> Result<std::string> {
            for (const std::string_view line : split_lines(process_result.error_output)) {
                if (line.contains("could not open directory") ||
                    (process_result.status != 0 && line.starts_with("fatal: "))) {
                    return make_error(std::errc::io_error, "git failed: ",
                                      truncate_text(trim(line.substr(line.find(':') + 1)), 300));
                }
            }
            if (process_result.status != 0) {
                return make_error(std::errc::io_error, "git exited with status ",
                                  process_result.status);
            }
            return std::move(process_result.output);
        });
}

/// Describes the commits and stashes that only this repository has. Empty if there are none.
Result<std::string> describe_unshared_history(const Git& git, bool detached) {
    // A clone of a tag has no remote branch to compare with.
    GitJob commit_job =
        git.start_command({"rev-list", "--ignore-missing", "HEAD", "--branches", "--not",
                           "--remotes", detached ? "--tags" : "--remotes"});
    const auto stash_count = git.count_stashes();
    const auto commits = commit_job.wait_for_output();
    if (!commits || !stash_count) {
        return std::unexpected(commits ? stash_count.error() : commits.error());
    }
    std::vector<std::string> parts;
    if (!commits->empty()) {
        parts.push_back(format_count(split_lines(*commits).size(), "unpushed commit"));
    }
    if (*stash_count != 0) {
        parts.push_back(format_count(*stash_count, "stash", "stashes"));
    }
    return join(parts, ", ");
}

bool has_remote(const Git& git) {
    return std::ranges::any_of(git.get_settings(), [](const GitSetting& setting) {
        return setting.key.starts_with("remote.") && setting.key.ends_with(".url");
    });
}

std::vector<std::string> make_pathspecs(std::span<const std::string> paths, std::string_view root) {
    if (paths.empty() || paths.size() > k_max_pathspec_count ||
        std::ranges::contains(paths, root)) {
        return {":/"};
    }
    std::vector<std::string> pathspecs;
    for (const std::string& path : paths) {
        pathspecs.push_back(concat(":(top,literal)", relative_to(path, root)));
    }
    return pathspecs;
}

Kind get_loss_kind(const IrreplaceableFile& file) {
    if (file.directory_class == DirectoryClass::unversioned) {
        return Kind::unversioned;
    }
    return file.file_class == FileClass::unclassified ? Kind::unclassified : Kind::irreplaceable;
}

} // namespace

// ---- Git state ----

const std::string& LossAnalyzer::find_work_tree_root(std::string_view path) {
    const std::string_view directory = get_parent_path(path);
    if (const auto cached = m_work_tree_roots.find(directory); cached != m_work_tree_roots.end()) {
        return cached->second;
    }
    std::string work_tree_root;
    if (is_work_tree(directory)) {
        work_tree_root = directory;
    } else if (directory.size() > 1) {
        work_tree_root = find_work_tree_root(directory);
    }
    return m_work_tree_roots.emplace(directory, std::move(work_tree_root)).first->second;
}

void LossAnalyzer::register_repository(const Git& git) {
    m_registered_repositories.emplace(git.get_work_tree(), git);
    m_work_tree_roots.emplace(git.get_work_tree(), git.get_work_tree());
}

void LossAnalyzer::register_path(std::string_view path) {
    const std::string target_path = find_git_data_root(path).value_or(std::string(path));
    const std::string& root = find_work_tree_root(target_path);
    std::vector<std::string>& paths = m_registered_paths[root];
    if (!root.empty() && paths.size() <= k_max_pathspec_count) {
        const std::string_view query = find_query_path(target_path, root);
        if (!std::ranges::contains(paths, query)) {
            paths.emplace_back(query);
        }
    }
}

Result<LossAnalyzer::WorkTree> LossAnalyzer::read_work_tree(const std::string& root,
                                                            const Result<Git>& git,
                                                            std::span<const std::string> paths) {
    if (!git) {
        return std::unexpected(git.error());
    }
    const GitStatusQuery query{.pathspecs = make_pathspecs(paths, root), .ignored = true};
    std::vector<std::string> arguments{"ls-files", "-z", "-v", "--stage", "--full-name", "--"};
    arguments.append_range(query.pathspecs);
    GitJob tracked_job = git->start_command(arguments);
    const auto status =
        read_complete_listing(git->start_status_query(query)).transform(parse_git_status);
    const auto tracked = tracked_job.wait_for_output();
    if (!status || !tracked) {
        return std::unexpected(status.error_or(tracked.error_or(Error{})));
    }
    const auto filtered = find_filtered_files(*git, query.pathspecs, status->entries);
    if (!filtered) {
        return std::unexpected(filtered.error());
    }
    WorkTree tree{.root = root, .git = *git, .detached = status->branch.empty()};
    for (std::string_view line : split(*tracked, '\0')) {
        const std::string_view head = take_field(line, '\t');
        // Any tag other than H marks a file that git does not check for edits.
        const State file_state = head.starts_with('H') ? State::clean : State::hidden_edit;
        tree.states.emplace(join_path(root, line),
                            head.substr(2).starts_with("160000") ? State::submodule : file_state);
    }
    PathMap<bool> filter_differences;
    for (const FilteredFile& file : *filtered) {
        filter_differences.emplace(file.path, file.differs);
        if (file.differs) {
            tree.states[join_path(root, file.path)] = State::hidden_edit;
        }
    }
    for (const GitStatusEntry& entry : status->entries) {
        using enum GitStatusEntry::Kind;
        State& state = tree.states[make_absolute_path(root, entry.path)];
        const bool is_edited = entry.unstaged != '.' && !filter_differences.contains(entry.path);
        if (entry.kind == ignored) {
            state = State::ignored;
        } else if (entry.kind == untracked) {
            state = State::untracked;
        } else if ((entry.kind == unmerged && state != State::submodule) ||
                   (state == State::clean && is_edited)) {
            state = State::edited;
        } else if (state == State::clean && entry.staged != '.') {
            state = State::staged;
        }
    }
    return tree;
}

/// Most removals are of build output. One git process, instead of four, can confirm that git
/// neither tracks anything there nor would add anything.
std::optional<LossAnalyzer::WorkTree>
LossAnalyzer::read_ignored_work_tree(const std::string& root,
                                     std::span<const std::string> paths) const {
    if (paths.empty() || paths.size() > k_max_pathspec_count) {
        return std::nullopt;
    }
    WorkTree tree{.root = root, .git = Git::open_without_discovery(root, m_options.deadline)};
    for (const std::string& path : paths) {
        const DirectoryContext parent{.may_have_output = get_parent_path(path) == root};
        if (!parent.enter_subdirectory(get_base_name(path)).is_regenerable() &&
            parent.classify_file(get_base_name(path)) != FileClass::regenerable &&
            read_file_type(path) != 0) {
            return std::nullopt;
        }
        tree.states.emplace(path, State::ignored);
    }
    std::vector<std::string> arguments{"ls-files", "--cached", "--others", "--exclude-standard",
                                       "--"};
    arguments.append_range(make_pathspecs(paths, root));
    const bool is_ignored = read_complete_listing(tree.git.start_command(arguments)) == "";
    return is_ignored ? std::optional(std::move(tree)) : std::nullopt;
}

const Result<LossAnalyzer::WorkTree>& LossAnalyzer::load_work_tree(const std::string& root) {
    if (const auto cached = m_work_trees.find(root); cached != m_work_trees.end()) {
        return cached->second;
    }
    const std::vector<std::string>& paths = m_registered_paths[root];
    const auto read_tree = [&]() -> Result<WorkTree> {
        if (const auto git = m_registered_repositories.find(root);
            git != m_registered_repositories.end()) {
            return read_work_tree(root, git->second, paths);
        }
        if (auto ignored = read_ignored_work_tree(root, paths)) {
            return std::move(*ignored);
        }
        return read_work_tree(root, Git::open_other_repository(root, m_options.deadline), paths);
    };
    return m_work_trees.emplace(root, read_tree()).first->second;
}

// ---- Directory contexts ----

bool LossAnalyzer::is_temporary_or_cache_path(std::string_view path) const {
    return is_temporary_path(path) || is_in_directory(path, join_path(m_options.home, ".cache"));
}

DirectoryContext LossAnalyzer::read_unversioned_context(std::string_view directory) {
    if (directory.size() <= 1 || is_in_directory(m_options.home, directory)) {
        return {.directory_class = DirectoryClass::unversioned};
    }
    return get_or_compute(m_unversioned_contexts, directory, [&] {
        return enter_directory(read_unversioned_context(get_parent_path(directory)), directory);
    });
}

DirectoryContext LossAnalyzer::read_unversioned_parent_context(std::string_view path) {
    return is_temporary_or_cache_path(path)
               ? DirectoryContext{.directory_class = DirectoryClass::temporary}
               : read_unversioned_context(get_parent_path(path));
}

DirectoryContext LossAnalyzer::read_versioned_context(const WorkTree& tree,
                                                      std::string_view directory) {
    if (directory.size() <= tree.root.size()) {
        return {.directory_class = DirectoryClass::versioned};
    }
    return get_or_compute(m_versioned_contexts, directory, [&] {
        return enter_directory(read_versioned_context(tree, get_parent_path(directory)), directory);
    });
}

DirectoryContext LossAnalyzer::read_ignored_context(const WorkTree& tree,
                                                    std::string_view directory) {
    if (directory.size() <= tree.root.size()) {
        return {};
    }
    return get_or_compute(m_ignored_contexts, directory, [&] {
        const DirectoryContext parent = read_ignored_context(tree, get_parent_path(directory));
        const DirectoryContext context = enter_directory(parent, directory);
        const auto entry = find_self_or_ancestor(tree.states, directory);
        if (context.directory_class == DirectoryClass::regenerable ||
            (entry != tree.states.end() && entry->second == State::ignored)) {
            return context;
        }
        // `build/*` ignores the contents of a directory, but a tracked `bin` has sources in it.
        const auto is_source = [](const auto& file) {
            return file.second != State::ignored && !is_placeholder(get_base_name(file.first));
        };
        // What is ignored in `vendor` is a dependency even beside tracked ones.
        const bool is_output =
            context.is_regenerable() &&
            (get_base_name(directory) == "vendor" ||
             std::ranges::none_of(find_descendants(tree.states, directory), is_source));
        return is_output ? context : DirectoryContext{};
    });
}

bool LossAnalyzer::is_unprotected(std::string_view path) {
    return find_work_tree_root(path).empty() &&
           read_unversioned_parent_context(path).is_regenerable();
}

bool LossAnalyzer::is_disposable_repository(const std::string& root) {
    if (read_unversioned_parent_context(root).is_regenerable()) {
        return true;
    }
    const std::string& work_tree_root = find_work_tree_root(root);
    if (work_tree_root.empty() || work_tree_root == m_options.home ||
        !load_work_tree(work_tree_root)) {
        return false;
    }
    const auto& states = load_work_tree(work_tree_root)->states;
    const auto entry = find_self_or_ancestor(states, root);
    return entry != states.end() && entry->second == State::ignored;
}

// ---- Measurement ----

PathLoss LossAnalyzer::measure_path(const std::string& path, bool recursive) {
    if (std::chrono::steady_clock::now() > m_options.deadline) {
        return {.failure = std::string(k_timeout_message)};
    }
    const mode_t type = read_file_type(path);
    if (type == 0 && errno == EACCES) {
        return {.failure = concat("cannot read ", get_parent_path(path), ": permission denied")};
    }
    PathLoss result{.repository = find_work_tree_root(path)};
    if (!S_ISREG(type) && !S_ISLNK(type) && (!S_ISDIR(type) || !recursive)) {
        return result;
    }
    if (const auto root = find_git_data_root(path); root && is_work_tree(*root)) {
        measure_git_data(path, *root, result);
    } else if (result.repository.empty()) {
        search_path(path, type, read_unversioned_parent_context(path), result);
    } else if (const auto& tree = load_work_tree(result.repository)) {
        measure_work_tree_path(*tree, path, result);
    } else {
        result.failure = tree.error().message;
    }
    return result;
}

PathLoss LossAnalyzer::measure_work_tree(const Git& git) {
    PathLoss result{.repository = git.get_work_tree()};
    if (const auto tree = read_work_tree(git.get_work_tree(), git, {})) {
        measure_work_tree_path(*tree, tree->root, result);
    } else {
        result.failure = tree.error().message;
    }
    return result;
}

void LossAnalyzer::measure_work_tree_path(const WorkTree& tree, const std::string& path,
                                          PathLoss& result) {
    if (const auto entry = find_self_or_ancestor(tree.states, path); entry != tree.states.end()) {
        result.ignored = entry->second == State::ignored;
        measure_entry(tree, path, entry->second, result);
    }
    // The search of an ignored directory has covered everything in it.
    if (!result.ignored) {
        for (const auto& [descendant, state] : find_descendants(tree.states, path)) {
            measure_entry(tree, descendant, state, result);
        }
    }
}

void LossAnalyzer::measure_entry(const WorkTree& tree, const std::string& path, State state,
                                 PathLoss& result) {
    if (state == State::clean || (state == State::staged && !m_options.index_changes)) {
        result.recoverable.push_back(path);
        return;
    }
    if (state == State::untracked &&
        read_versioned_context(tree, get_parent_path(path)).classify_file(get_base_name(path)) ==
            FileClass::regenerable) {
        result.disposable.push_back(path);
        return;
    }
    const mode_t type = read_file_type(path);
    if (type == 0) {
        return;
    }
    if (state == State::ignored) {
        // A dotfiles repository ignores the rest of the home directory, which is not build output.
        search_path(path, type,
                    tree.root == m_options.home ? read_unversioned_parent_context(path)
                                                : read_ignored_context(tree, get_parent_path(path)),
                    result);
    } else if (!S_ISDIR(type)) {
        result.losses.push_back({.kind = state == State::untracked ? Kind::untracked : Kind::edited,
                                 .path = path,
                                 .is_hidden = state == State::hidden_edit});
    } else if (is_work_tree(path)) {
        measure_repository(path, read_unversioned_parent_context(path).is_regenerable(), result);
    }
}

void LossAnalyzer::measure_git_data(const std::string& path, const std::string& root,
                                    PathLoss& result) {
    if (get_parent_path(path) != root || !S_ISDIR(read_file_type(path))) {
        if (!is_disposable_git_file(get_base_name(path))) {
            result.losses.push_back({.kind = Kind::git_data, .path = path});
        }
        return;
    }
    PathLoss repository_loss;
    measure_repository(root, is_disposable_repository(root), repository_loss);
    result.failure = repository_loss.failure;
    std::ranges::copy_if(repository_loss.losses, std::back_inserter(result.losses),
                         [&](const LostFile& loss) { return loss.path == path; });
}

void LossAnalyzer::measure_repository(const std::string& root, bool disposable, PathLoss& result) {
    const auto tree =
        read_work_tree(root, Git::open_other_repository(root, m_options.deadline), {});
    if (!tree) {
        result.failure = tree.error().message;
        return;
    }
    const std::size_t first_index = result.losses.size();
    const std::string git_path = join_path(root, ".git");
    // A worktree's or submodule's history and index are kept elsewhere.
    const bool has_history = S_ISDIR(read_file_type(git_path));
    for (const auto& [path, state] : tree->states) {
        measure_entry(*tree, path, has_history && state == State::staged ? State::edited : state,
                      result);
    }
    const bool has_unsaved_work =
        std::ranges::any_of(std::span(result.losses).subspan(first_index),
                            [](const LostFile& loss) { return loss.kind != Kind::unclassified; });
    const auto history =
        has_history ? describe_unshared_history(tree->git, tree->detached) : std::string();
    if (!history) {
        result.failure = history.error().message;
    } else if (!has_history) {
        result.recoverable.push_back(git_path);
    } else if (!disposable || !history->empty() || has_unsaved_work) {
        result.losses.push_back({.kind = Kind::repository, .path = git_path, .detail = *history});
    } else {
        result.disposable.push_back(result.losses.size() == first_index ? root : git_path);
    }
    const bool is_temporary_repository = disposable && has_history && !has_remote(tree->git);
    for (LostFile& loss : std::span(result.losses).subspan(first_index)) {
        loss.is_nested = true;
        loss.is_in_temporary_repository = is_temporary_repository;
    }
}

void LossAnalyzer::search_path(const std::string& path, mode_t type, DirectoryContext parent,
                               PathLoss& result) {
    auto search = find_irreplaceable_files(path, type, parent, m_options.deadline);
    if (!search) {
        result.failure = search.error().message;
        return;
    }
    result.disposable.append_range(search->regenerable_paths);
    for (IrreplaceableFile& file : search->files) {
        if (file.is_repository) {
            const bool disposable = file.directory_class != DirectoryClass::unversioned ||
                                    is_temporary_or_cache_path(file.path);
            measure_repository(file.path, disposable, result);
        } else {
            result.losses.push_back({.kind = get_loss_kind(file),
                                     .path = std::move(file.path),
                                     .byte_count = file.byte_count});
        }
    }
}

} // namespace gatehouse::kit
