#include "plan/reader/sharing.hpp"

#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::plan {
namespace {

/// Returns true if `relative_path`, one of its parents or one of its entries is a symlink.
bool has_symlink(std::string_view directory, std::string_view relative_path) {
    std::string path(directory);
    for (const std::string_view name : kit::split(relative_path, '/')) {
        path = kit::join_path(path, name);
        const auto status = kit::get_link_status(path);
        if (!status || !S_ISDIR(status->st_mode)) {
            return status && S_ISLNK(status->st_mode);
        }
    }
    const auto entries = kit::read_directory(path);
    return entries && std::ranges::contains(*entries, mode_t{S_IFLNK}, &kit::DirectoryEntry::type);
}

} // namespace

bool has_own_config(std::string_view directory, support::InputTracker& inputs) {
    for (const std::string_view name : {".gatehouse", ".shipd", ".shipd-config.json"}) {
        if (inputs.watch_presence(kit::join_path(directory, name))) {
            return true;
        }
    }
    // Most projects have this directory only for Claude Code's own files.
    const auto names = inputs.list_directory(kit::join_path(directory, ".claude"));
    return !names || std::ranges::any_of(*names, [](std::string_view name) {
        return name.starts_with("fencepost") || name.starts_with("hookify.");
    });
}

std::string_view find_config_root(std::string_view directory, support::InputTracker& inputs) {
    while (directory.size() > 1 && directory != state::get_directories().home &&
           !has_own_config(directory, inputs)) {
        directory = kit::get_parent_path(directory);
    }
    return directory;
}

bool can_share_plan(const Plan& plan, std::string_view root, std::string_view directory) {
    if (!plan.get_index().is_shareable) {
        return false;
    }
    const auto paths = kit::split(plan[plan.get_index().client_paths], '\n');
    for (; directory != root; directory = kit::get_parent_path(directory)) {
        if (std::ranges::any_of(
                paths, [&](std::string_view path) { return has_symlink(directory, path); })) {
            return false;
        }
    }
    return true;
}

std::string encode_plan_reference(std::string_view root, const support::InputTracker& inputs) {
    PlanEncoder encoder;
    const PlanIndex index{.inputs = encoder.add_section(inputs.pack_stamps()),
                          .shared_directory = root};
    return std::move(encoder).finish_plan(index);
}

} // namespace gatehouse::plan
