#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <ranges>

namespace gatehouse::kit {
namespace {

/// The length of a PATH_MAX relative path joined to a PATH_MAX directory.
constexpr std::size_t k_max_resolved_path_length = 2UZ * PATH_MAX;

/// Applies the component `name` to `path`. An empty `path` represents the root.
void append_path_component(std::string& path, std::string_view name) {
    if (name == "..") {
        path.resize(std::min(path.rfind('/'), path.size()));
    } else if (name != ".") {
        path.append("/").append(name);
    }
}

} // namespace

std::string make_absolute_path(std::string_view directory, std::string_view path) {
    std::string result;
    for (const std::string_view part : {path.starts_with('/') ? "" : directory, path}) {
        for (const std::string_view name : split(part, '/')) {
            append_path_component(result, name);
        }
    }
    return result.empty() ? "/" : result;
}

// realpath(3) is not used: it fails on a file that does not exist yet, the common case here.
std::string resolve_path(std::string_view path) {
    // The kernel rejects a path this long, and resolving each component would take quadratic time.
    if (path.size() >= k_max_resolved_path_length ||
        (path.starts_with('/') && is_known_symlink_free(path))) {
        return make_absolute_path("/", path);
    }
    constexpr int k_kernel_link_limit = 40;
    std::string resolved;
    std::vector<std::string> pending;
    const auto push_components = [&](std::string_view names) {
        for (const std::string_view name : split(names, '/') | std::views::reverse) {
            pending.emplace_back(name);
        }
    };
    push_components(path);
    for (int link_count = 0; !pending.empty();) {
        append_path_component(resolved, pending.back());
        pending.pop_back();
        correct_letter_case(resolved);
        if (const auto target = read_link_target(resolved);
            target && ++link_count <= k_kernel_link_limit) {
            resolved.resize(target->starts_with('/') ? 0 : resolved.rfind('/'));
            push_components(*target);
        }
    }
    return resolved.empty() ? "/" : resolved;
}

std::string_view get_parent_path(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    return slash == std::string_view::npos ? "" : path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string_view get_base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

bool is_in_directory(std::string_view path, std::string_view directory) {
    return !directory.empty() && path.starts_with(directory) &&
           (path.size() == directory.size() || directory.ends_with('/') ||
            path[directory.size()] == '/');
}

std::string_view relative_to(std::string_view path, std::string_view directory) {
    if (!is_in_directory(path, directory)) {
        return path;
    }
    return path == directory ? "."
                             : path.substr(directory.size() + (directory.ends_with('/') ? 0 : 1));
}

std::string_view remove_volume_prefix(std::string_view path) {
    constexpr std::string_view k_data_volume = "/System/Volumes/Data";
    constexpr std::string_view k_private = "/private";
    if (is_in_directory(path, k_data_volume)) {
        path = path == k_data_volume ? "/" : path.substr(k_data_volume.size());
    }
    const bool is_link_target = is_in_directory(path, "/private/etc") ||
                                is_in_directory(path, "/private/tmp") ||
                                is_in_directory(path, "/private/var");
    return is_link_target ? path.substr(k_private.size()) : path;
}

bool is_temporary_path(std::string_view path) {
    const std::string tmpdir = make_absolute_path("/", get_environment_variable("TMPDIR"));
    path = remove_volume_prefix(path);
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"/tmp", "/var/tmp", remove_volume_prefix(tmpdir)},
        [&](auto directory) {
            return directory != "/" && path != directory && is_in_directory(path, directory);
        });
}

bool glob_matches(std::string_view glob, std::string_view text) {
    return fnmatch(std::string(glob).c_str(), std::string(text).c_str(), FNM_NOESCAPE) == 0;
}

std::string_view get_environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

} // namespace gatehouse::kit
