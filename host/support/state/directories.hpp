#pragma once

#include <string>
#include <string_view>

namespace gatehouse::state {

/// The directory of the managed layer. No variable overrides it.
inline constexpr std::string_view k_managed_directory = "/etc/gatehouse";

/// The directories that gatehouse uses on this machine.
struct Directories {
    /// Empty if the user has no home directory. `config`, `state` and `cache` may then be empty
    /// too.
    std::string home;
    std::string config;
    std::string state;
    std::string cache;
    /// The installation prefix.
    std::string prefix;

    std::string get_program_path() const { return prefix + "/bin/gatehouse"; }
    std::string get_tool_path() const { return prefix + "/lib/gatehouse/gatehouse-tool"; }
    std::string get_plugins_directory() const { return prefix + "/lib/gatehouse/plugins"; }
    std::string get_data_directory() const { return prefix + "/share/gatehouse"; }
    std::string get_rules_directory() const { return get_data_directory() + "/rules"; }
};

/// Returns the directories, derived from the environment and the executable's path.
const Directories& get_directories();

/// Returns `path` made absolute relative to the process's working directory.
std::string make_absolute_path(std::string_view path);

} // namespace gatehouse::state
