#include "shell/expand/mounts.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell {

const gh_mount* find_mount(sdk::Launch launch, std::string_view path) {
    const gh_mount* innermost = nullptr;
    for (const gh_mount& mount : launch.get_mounts()) {
        if (kit::is_in_directory(path, sdk::abi::view(mount.target)) &&
            (innermost == nullptr || mount.target.size >= innermost->target.size)) {
            innermost = &mount;
        }
    }
    return innermost;
}

std::string map_to_local_path(sdk::Launch launch, std::string_view path) {
    if (launch.is_local()) {
        return std::string(path);
    }
    const gh_mount* mount = find_mount(launch, path);
    if (mount == nullptr) {
        return kit::concat(k_unmapped_root, kit::make_absolute_path("/", path));
    }
    return kit::make_absolute_path(sdk::abi::view(mount->source),
                                   kit::concat("./", path.substr(mount->target.size)));
}

} // namespace gatehouse::shell
