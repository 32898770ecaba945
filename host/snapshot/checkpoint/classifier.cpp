#include "snapshot/checkpoint/classifier.hpp"

#include "support/state/directories.hpp"

#include <gatehouse/kit/file_classifier.hpp>
#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/path_globs.hpp>

#include <algorithm>

namespace gatehouse::snapshot {

bool is_excluded_path(const ProjectState& project, std::string_view path) {
    const state::Directories& directories = state::get_directories();
    if (path == directories.state || path == directories.cache) {
        return true;
    }
    return std::ranges::any_of(project.settings.exclude, [&](std::string_view glob) {
        glob = glob.substr(0, glob.find_last_not_of('/') + 1);
        return kit::matches_path_glob(glob, path, project.root, directories.home);
    });
}

bool PathClassifier::is_ignored(const std::string& path) {
    const TrackedRepository* repository = m_pass.find_repository(path);
    if (repository == nullptr || repository->tree.path == path) {
        return false;
    }
    const auto [answer, is_new] = m_answers.try_emplace(path, false);
    if (is_new) {
        m_questions[repository->tree.path].append(path).push_back('\0');
    }
    return answer->second;
}

void PathClassifier::ask_git() {
    for (const auto& [root, paths] : std::exchange(m_questions, {})) {
        const auto result = kit::Git::open_without_discovery(root, m_pass.deadline)
                                .start_command({"check-ignore", "-z", "--stdin"}, paths)
                                .wait_for_result();
        if (result) {
            for (const std::string_view path : kit::split(result->output, '\0')) {
                m_answers[std::string(path)] = true;
            }
        }
    }
}

bool PathClassifier::is_skipped(const std::string& directory, const kit::DirectoryEntry& entry,
                                std::span<const kit::DirectoryEntry> siblings) {
    using enum kit::DirectoryClass;
    const std::string path = kit::join_path(directory, entry.name);
    if (entry.name == ".git" || is_excluded_path(m_pass.state, path)) {
        return true;
    }
    if (entry.type != S_IFDIR) {
        const auto is_regenerable = [&](kit::DirectoryClass location) {
            return kit::DirectoryContext{.directory_class = location}.classify_file(entry.name) ==
                   kit::FileClass::regenerable;
        };
        return is_regenerable(versioned) || (is_regenerable(ignored) && is_ignored(path));
    }
    if (kit::is_regenerable_directory(entry.name, {}, versioned)) {
        return true;
    }
    if (!kit::is_regenerable_directory(entry.name, {}, ignored)) {
        return false;
    }
    // In an ignored directory, a name such as `out` may be data.
    kit::DirectoryContext parent;
    if (is_ignored(directory)) {
        parent.may_have_output = parent.enter_subdirectory("", siblings).may_have_output;
    }
    return is_ignored(path) && parent.enter_subdirectory(entry.name).is_regenerable();
}

bool PathClassifier::has_regenerable_contents(const std::string& directory,
                                              std::span<const kit::DirectoryEntry> entries) {
    using enum kit::DirectoryClass;
    if (directory == m_pass.state.root) {
        return false;
    }
    const std::string_view name = kit::get_base_name(directory);
    const bool is_versioned = m_pass.find_repository(directory) != nullptr;
    if (kit::is_regenerable_directory(name, entries, is_versioned ? versioned : unversioned)) {
        return true;
    }
    // A name that decides by itself was handled by `is_skipped`.
    return !kit::is_regenerable_directory(name, {}, ignored) &&
           kit::is_regenerable_directory(name, entries, ignored) && is_ignored(directory);
}

} // namespace gatehouse::snapshot
