#include "cli/install/managed.hpp"

#include "cli/install/registration.hpp"
#include "support/ownership.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/key_paths.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {

kit::Result<> create_managed_parents(std::string_view path) {
    const mode_t previous_mask = umask(S_IWGRP | S_IWOTH);
    kit::Result<> created = kit::create_directories(kit::get_parent_path(path), ACCESSPERMS);
    umask(previous_mask);
    return created;
}

bool has_managed_bypass(const clients::Client& client) {
    const auto& [description, pin_file, pin_key] = client.managed_bypass;
    if (description.empty() || pin_file.empty()) {
        return !description.empty();
    }
    const auto document = load_settings(client, std::string(pin_file));
    return !document || kit::get_nested_value(document->get_value(), pin_key).boolean() != true;
}

std::string format_managed_bypass(const clients::Client& client) {
    if (!has_managed_bypass(client)) {
        return "A user cannot switch it off.";
    }
    const auto& [description, pin_file, pin_key] = client.managed_bypass;
    return kit::concat("A user can still switch it off ", description, '.',
                       pin_file.empty() ? ""
                                        : kit::concat(" To prevent that, set ", pin_key,
                                                      " to true in ", pin_file, '.'));
}

std::optional<std::string> find_replaceable_program_path() {
    const std::string program = state::get_directories().get_program_path();
    for (std::string_view path = program; path != "/"; path = kit::get_parent_path(path)) {
        if (const auto status = kit::get_file_status(path);
            status && !support::check_owner(*status, support::OwnerPolicy::root_only)) {
            return std::string(path);
        }
    }
    return std::nullopt;
}

} // namespace gatehouse::cli
