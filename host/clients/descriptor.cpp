#include "clients/descriptor.hpp"

#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

namespace gatehouse::clients {

using kit::concat;

std::string Client::get_user_directory() const {
    if (directory_variable != nullptr &&
        !kit::get_environment_variable(directory_variable).empty()) {
        return state::make_absolute_path(
            concat(kit::get_environment_variable(directory_variable), '/', variable_subdirectory));
    }
    constexpr std::string_view k_config_prefix = ".config/";
    if (const std::string_view config_home = kit::get_environment_variable("XDG_CONFIG_HOME");
        directory.starts_with(k_config_prefix) && config_home.starts_with('/')) {
        return kit::make_absolute_path(config_home, directory.substr(k_config_prefix.size()));
    }
    const std::string_view home = kit::get_environment_variable("HOME");
    if (!home.starts_with('/')) {
        throw std::runtime_error("HOME is not set, so the agents' settings cannot be found");
    }
    return kit::make_absolute_path(home, directory);
}

const SettingsFile* Client::find_registration_file(SettingsScope scope) const {
    const auto* found = std::ranges::find_if(files, [&](const SettingsFile& file) {
        return file.role == SettingsFile::Role::registration && file.scope == scope;
    });
    return found == files.end() ? nullptr : found;
}

const SettingsFile& Client::get_registration_file(SettingsScope scope) const {
    const SettingsFile* file = find_registration_file(scope);
    if (file == nullptr) {
        throw std::runtime_error("it has no settings file for hooks in this scope");
    }
    return *file;
}

std::string Client::resolve_path(const SettingsFile& file, std::string_view project) const {
    if (file.path_variable != nullptr &&
        !kit::get_environment_variable(file.path_variable).empty()) {
        return state::make_absolute_path(kit::get_environment_variable(file.path_variable));
    }
    return kit::make_absolute_path(
        file.scope == SettingsScope::user ? get_user_directory() : std::string(project), file.path);
}

bool Client::is_installed() const {
    return kit::is_directory(get_user_directory()) ||
           std::ranges::any_of(
               kit::split(kit::get_environment_variable("PATH"), ':'), [&](auto entry) {
                   const std::string path = concat(entry, '/', program);
                   return access(path.c_str(), X_OK) == 0 && !kit::is_directory(path);
               });
}

std::string Client::format_command(std::string_view subcommand, SettingsScope scope) const {
    return concat("gatehouse ", subcommand, " --client ", name,
                  scope == SettingsScope::project ? " --project" : "",
                  scope == SettingsScope::managed ? " --managed" : "");
}

} // namespace gatehouse::clients
