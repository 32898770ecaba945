#include "support/state/directories.hpp"

#include "platform/system.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <array>
#include <climits>

namespace gatehouse::state {
namespace {

/// Returns an empty string unless `variable` is an absolute path, as the XDG specification
/// requires.
std::string read_directory_variable(const char* variable) {
    const std::string_view directory = kit::get_environment_variable(variable);
    return directory.starts_with('/') ? kit::make_absolute_path("/", directory) : "";
}

std::string resolve_xdg_directory(const char* variable, std::string_view home,
                                  std::string_view default_subdirectory) {
    if (const std::string base_directory = read_directory_variable(variable);
        !base_directory.empty()) {
        return kit::make_absolute_path(base_directory, "gatehouse");
    }
    return home.empty()
               ? ""
               : kit::make_absolute_path(home, kit::concat(default_subdirectory, "/gatehouse"));
}

std::string prepend_working_directory(std::string_view path) {
    if (path.starts_with('/')) {
        return std::string(path);
    }
    std::array<char, PATH_MAX> working_directory{};
    return kit::concat(getcwd(working_directory.data(), working_directory.size()) == nullptr
                           ? ""
                           : working_directory.data(),
                       '/', path);
}

std::string find_install_prefix() {
    const std::string program =
        kit::resolve_path(prepend_working_directory(platform::get_executable_path()));
    const std::string_view directory = kit::get_parent_path(program);
    const std::string_view parent_directory = kit::get_parent_path(directory);
    const std::string_view prefix = directory.ends_with("/lib/gatehouse")
                                        ? kit::get_parent_path(parent_directory)
                                        : parent_directory;
    return std::string(prefix == "/" ? "" : prefix);
}

Directories resolve_directories() {
    const std::string home = read_directory_variable("HOME");
    return {.home = home,
            .config = resolve_xdg_directory("XDG_CONFIG_HOME", home, ".config"),
            .state = resolve_xdg_directory("XDG_STATE_HOME", home, ".local/state"),
            .cache = resolve_xdg_directory("XDG_CACHE_HOME", home, ".cache"),
            .prefix = find_install_prefix()};
}

} // namespace

const Directories& get_directories() {
    static const Directories directories = resolve_directories();
    return directories;
}

std::string make_absolute_path(std::string_view path) {
    return kit::make_absolute_path("/", prepend_working_directory(path));
}

} // namespace gatehouse::state
