#include <gatehouse/kit/path_globs.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::kit {
namespace {

/// Tries each `**/` of `glob` from `offset` on both as it is and removed.
bool matches_with_optional_directories(std::string_view glob, std::string_view text,
                                       std::size_t offset = 0, std::size_t depth = 0) {
    constexpr std::string_view k_any_directories = "**/";
    constexpr std::size_t k_max_depth = 6;
    const std::size_t position = glob.find(k_any_directories, offset);
    if (position == std::string_view::npos || depth == k_max_depth) {
        return glob_matches(glob, text) ||
               (glob.ends_with("/**") && glob_matches(glob, concat(text, '/')));
    }
    const std::size_t end = position + k_any_directories.size();
    return matches_with_optional_directories(glob, text, end, depth + 1) ||
           matches_with_optional_directories(concat(glob.substr(0, position), glob.substr(end)),
                                             text, position, depth + 1);
}

} // namespace

bool matches_path_glob(std::string_view glob, std::string_view path,
                       std::string_view root_directory, std::string_view home_directory) {
    if (!glob.contains('/') && glob_matches(glob, get_base_name(path))) {
        return true;
    }
    if (glob.starts_with('/')) {
        return matches_with_optional_directories(glob, path);
    }
    const bool is_in_home = glob.starts_with("~/");
    const std::string_view directory = is_in_home ? home_directory : root_directory;
    if (is_in_home || glob.starts_with("./")) {
        glob.remove_prefix(2);
    }
    return (is_in_directory(path, directory) || (!is_in_home && glob.starts_with("**/"))) &&
           matches_with_optional_directories(glob, relative_to(path, directory));
}

} // namespace gatehouse::kit
