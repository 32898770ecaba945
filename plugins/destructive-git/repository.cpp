#include "repository.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::git {

Repository Repository::with_directory(std::string directory) const {
    Repository other(m_git.with_directory(std::move(directory)));
    other.m_cache = m_cache;
    return other;
}

const std::string& Repository::get_root() const {
    return m_git.get_work_tree().empty() ? m_git.get_git_dir() : m_git.get_work_tree();
}

std::string Repository::make_absolute_path(std::string_view path) const {
    return kit::make_absolute_path(get_root(), path);
}

std::string Repository::get_state_path(std::string_view name) const {
    return kit::join_path(m_git.get_git_dir(), name);
}

bool Repository::has_state_file(std::string_view name) const {
    if (kit::get_link_status(get_state_path(name))) {
        return true;
    }
    return name.ends_with("_HEAD") &&
           m_git.find_setting("extensions.refstorage").value_or("files") != "files" &&
           !resolve_objects({std::string(name)}).front().empty();
}

std::string Repository::run_git(const StringList& arguments, std::string_view input) const {
    std::string key =
        kit::pack(StringList{m_git.get_directory(), kit::pack(arguments), std::string(input)});
    auto found = m_cache->outputs.find(key);
    if (found == m_cache->outputs.end()) {
        found = m_cache->outputs
                    .emplace(std::move(key), unwrap_or_throw(m_git.run_command(arguments, input)))
                    .first;
    }
    return found->second;
}

PendingListing Repository::start_listing(ListingFormat format, const StringList& arguments,
                                         const StringList& pathspecs) const {
    const auto start = [&](const StringList& paths) {
        return m_git.start_command(append_pathspecs(arguments, paths));
    };
    return m_cache->listings.start_listing(m_git, {kit::pack(arguments), format, start}, pathspecs);
}

PendingListing Repository::start_status(const StringList& pathspecs,
                                        kit::GitStatusQuery::UntrackedMode untracked) const {
    const auto start = [&](const StringList& paths) {
        return m_git.start_status_query({.pathspecs = paths, .untracked = untracked});
    };
    const std::string key = kit::concat("status ", std::to_underlying(untracked));
    return m_cache->listings.start_listing(m_git, {key, ListingFormat::status, start}, pathspecs);
}

bool Repository::may_be_revision(std::string_view name) const {
    if (name.ends_with("^{tree}") || name.ends_with("^{commit}")) {
        name = name.substr(0, name.rfind('^'));
    }
    // These are operators, root refs, object ids, and the ids at the end of `git describe` output.
    const auto has_only_characters = [](std::string_view text, std::string_view characters) {
        return text.find_first_not_of(characters) == std::string_view::npos;
    };
    constexpr std::size_t k_min_id_length = 4;
    const std::size_t suffix = name.rfind("-g");
    const std::string_view id = suffix == std::string_view::npos ? name : name.substr(suffix + 2);
    if (name.find_first_of("~^:@") != std::string_view::npos || name.ends_with(k_head) ||
        has_only_characters(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") ||
        (id.size() >= k_min_id_length && has_only_characters(id, "0123456789abcdefABCDEF"))) {
        return true;
    }
    return !kit::find_descendants(get_refs(), kit::concat("refs/remotes/", name)).empty() ||
           std::ranges::any_of(
               std::array{"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"},
               [&](const char* prefix) { return get_refs().contains(kit::concat(prefix, name)); });
}

std::optional<std::string> Repository::find_cached_object(const std::string& name) const {
    // Listing every ref is faster only over many queries.
    constexpr std::size_t k_max_direct_query_count = 8;
    if (const auto found = m_cache->resolve_objects.find(name);
        found != m_cache->resolve_objects.end()) {
        return found->second;
    }
    if (name.contains('\n') ||
        (m_cache->object_query_count >= k_max_direct_query_count && !may_be_revision(name))) {
        return "";
    }
    return std::nullopt;
}

StringList Repository::resolve_objects(const StringList& names) const {
    StringList object_ids(names.size());
    std::string batch_input;
    std::vector<std::size_t> queried_indexes;
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (auto object = find_cached_object(names[index])) {
            object_ids[index] = std::move(*object);
        } else {
            batch_input.append(names[index]).push_back('\n');
            queried_indexes.push_back(index);
        }
    }
    if (queried_indexes.empty()) {
        return object_ids;
    }
    ++m_cache->object_query_count;
    // Git exits with an error on some names, such as the upstream of a branch that has none.
    const kit::ProcessResult result = unwrap_or_throw(
        m_git.start_command({"cat-file", "--batch-check=%(objectname)"}, batch_input)
            .wait_for_result());
    for (const auto& [index, line] :
         std::views::zip(queried_indexes, kit::split_lines(result.output))) {
        object_ids[index] = line.contains(' ') ? "" : line;
        // "HEAD:./name" depends on the directory.
        if (!names[index].contains("./")) {
            m_cache->resolve_objects.emplace(names[index], object_ids[index]);
        }
    }
    return object_ids;
}

std::string Repository::resolve_commit(std::string_view revision) const {
    // A commit message search (`:/text`) would treat the suffix as part of the search text.
    return resolve_objects({kit::concat(revision, revision.starts_with(":/") ? "" : "^{commit}")})
        .front();
}

StringList Repository::hash_files(const StringList& paths) const {
    std::string listing;
    std::vector<std::size_t> hashed_indexes;
    for (std::size_t index = 0; index < paths.size(); ++index) {
        const std::string path = make_absolute_path(paths[index]);
        const auto file_status = kit::get_link_status(path);
        if (file_status && S_ISREG(file_status->st_mode) && !path.contains('\n') &&
            !path.ends_with('\r')) {
            listing += path + '\n';
            hashed_indexes.push_back(index);
        }
    }
    const std::string output =
        hashed_indexes.empty() ? "" : run_git({"hash-object", "--stdin-paths"}, listing);
    StringList object_ids(paths.size());
    for (const auto& [index, hash] : std::views::zip(hashed_indexes, kit::split_lines(output))) {
        object_ids[index] = hash;
    }
    return object_ids;
}

std::vector<IndexEntry> Repository::list_tracked_files(const StringList& pathspecs) const {
    const std::string listing = unwrap_or_throw(
        start_listing(ListingFormat::stages, {"ls-files", "-sz", "--full-name"}, pathspecs)
            .read_output());
    std::vector<IndexEntry> entries;
    for (std::string_view line : kit::split(listing, '\0')) {
        const std::string_view mode = kit::take_field(line, ' ');
        const std::string_view object = kit::take_field(line, ' ');
        kit::take_field(line, '\t');
        entries.push_back({.path = std::string(line), .blob = kit::make_git_blob(mode, object)});
    }
    return entries;
}

std::vector<IndexEntry> Repository::list_submodules(const StringList& pathspecs) const {
    if (!kit::get_link_status(make_absolute_path(".gitmodules"))) {
        return {};
    }
    std::vector<IndexEntry> entries = list_tracked_files(pathspecs);
    std::erase_if(entries, [&](const IndexEntry& entry) {
        return !entry.blob.is_submodule() ||
               !kit::get_link_status(make_absolute_path(entry.path + "/.git"));
    });
    return entries;
}

std::vector<kit::GitStatusEntry> Repository::list_changes(const StringList& pathspecs) const {
    using enum kit::GitStatusQuery::UntrackedMode;
    return kit::parse_git_status(unwrap_or_throw(start_status(pathspecs, none).read_output()))
        .entries;
}

const std::string& Repository::get_head_ref() const {
    if (!m_cache->get_head_ref) {
        const kit::ProcessResult result =
            unwrap_or_throw(m_git.start_command({"symbolic-ref", "-q", "HEAD"}).wait_for_result());
        m_cache->get_head_ref = result.status == 0 ? kit::trim(result.output) : k_head;
    }
    return *m_cache->get_head_ref;
}

const std::map<std::string, std::string, std::less<>>& Repository::get_refs() const {
    if (!m_cache->get_refs) {
        const std::string listing =
            run_git({"for-each-ref", "--format=%(refname) %(objectname) %(symref)"});
        m_cache->get_refs.emplace();
        for (std::string_view line : kit::split_lines(listing)) {
            const std::string_view name = kit::take_field(line, ' ');
            const std::string_view object = kit::take_field(line, ' ');
            if (line.empty()) {
                m_cache->get_refs->emplace(name, object);
            }
        }
    }
    return *m_cache->get_refs;
}

const std::vector<Worktree>& Repository::get_worktrees() const {
    if (!m_cache->get_worktrees) {
        const std::string listing = run_git({"worktree", "list", "--porcelain", "-z"});
        std::vector<Worktree>& entries = m_cache->get_worktrees.emplace();
        for (std::string_view line : kit::split(listing, '\0')) {
            const std::string_view label = kit::take_field(line, ' ');
            if (label == "worktree") {
                entries.push_back({.path = std::string(line)});
            } else if (label == "HEAD") {
                entries.back().commit = line;
            } else if (label == "branch") {
                entries.back().branch = line;
            } else if (label == "prunable") {
                entries.back().is_prunable = true;
            }
        }
    }
    return *m_cache->get_worktrees;
}

std::string make_location_key(const kit::GitLocation& location) {
    return kit::concat(location.directory, '\0', kit::join(location.options, "\n"), '\0',
                       kit::join(location.environment, "\n"));
}

StringList make_root_pathspecs(const StringList& paths) {
    constexpr std::size_t k_max_pathspec_count = 64;
    if (paths.size() > k_max_pathspec_count) {
        return {std::string(k_root_pathspec)};
    }
    StringList pathspecs;
    for (const std::string& path : paths) {
        pathspecs.push_back(":(top,literal)" + path);
    }
    return pathspecs;
}

std::string format_revision_range(const StringList& included, const StringList& excluded) {
    std::string input;
    for (const std::string& object : included) {
        input += object.empty() ? "" : object + '\n';
    }
    for (const std::string& object : excluded) {
        input += object.empty() ? "" : kit::concat('^', object, '\n');
    }
    return input;
}

StringList append_pathspecs(StringList arguments, const StringList& pathspecs) {
    arguments.emplace_back("--");
    arguments.append_range(pathspecs);
    return arguments;
}

} // namespace gatehouse::git
