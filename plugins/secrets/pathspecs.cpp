#include "pathspecs.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/path_globs.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::secrets {
namespace {

/// Removes the magic from the front of `pathspec`, and returns it in its long form.
std::string take_pathspec_magic(std::string_view& pathspec) {
    if (pathspec.starts_with(":(")) {
        return std::string(kit::take_field(pathspec, ')'));
    }
    if (!pathspec.starts_with(':')) {
        return "";
    }
    const std::string_view signs = pathspec.substr(0, pathspec.find_first_not_of(":/!^"));
    pathspec.remove_prefix(signs.size());
    return kit::concat(signs.contains('/') ? "top," : "",
                       signs.contains('!') || signs.contains('^') ? "exclude" : "");
}

} // namespace

Pathspecs::Pathspecs(std::span<const std::string> texts, std::string_view directory,
                     std::string_view work_tree) {
    bool has_inclusion = texts.empty();
    for (std::string_view text : texts) {
        const std::string magic = take_pathspec_magic(text);
        Pattern pattern{
            .path = kit::make_absolute_path(magic.contains("top") ? work_tree : directory, text),
            .is_excluded = magic.contains("exclude"),
            .is_glob =
                !magic.contains("literal") && text.find_first_of("*?[") != std::string_view::npos,
            .ignores_case = magic.contains("icase")};
        if (text.starts_with('/')) {
            pattern.path = kit::join_path(kit::resolve_path(kit::get_parent_path(pattern.path)),
                                          kit::get_base_name(pattern.path));
        }
        has_inclusion = has_inclusion || !pattern.is_excluded;
        if (!pattern.is_excluded) {
            m_sorted_paths.push_back(pattern.path);
        }
        if (pattern.is_excluded || pattern.is_glob || pattern.ignores_case) {
            m_patterns.push_back(std::move(pattern));
        }
    }
    if (!has_inclusion) {
        m_sorted_paths.emplace_back(directory);
    }
    std::ranges::sort(m_sorted_paths);
}

bool Pathspecs::matches_path(std::string_view path) const {
    bool is_included = false;
    for (std::string_view ancestor = path; ancestor.size() > 1 && !is_included;
         ancestor = kit::get_parent_path(ancestor)) {
        is_included = std::ranges::binary_search(m_sorted_paths, ancestor, std::less());
    }
    for (const Pattern& pattern : m_patterns) {
        const std::string glob =
            pattern.ignores_case ? kit::to_lowercase(pattern.path) : pattern.path;
        const std::string text = pattern.ignores_case ? kit::to_lowercase(path) : std::string(path);
        if (kit::is_in_directory(text, glob) ||
            (pattern.is_glob && kit::matches_path_glob(glob, text, "/"))) {
            if (pattern.is_excluded) {
                return false;
            }
            is_included = true;
        }
    }
    return is_included;
}

} // namespace gatehouse::secrets
