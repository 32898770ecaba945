#include "commands/refspec.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::git {

std::optional<std::string> map_ref_name(std::string_view name, std::string_view source_pattern,
                                        std::string_view destination_pattern) {
    const std::size_t wildcard_index = source_pattern.find('*');
    if (wildcard_index == std::string_view::npos || !destination_pattern.contains('*')) {
        return name == source_pattern ? std::optional(std::string(destination_pattern))
                                      : std::nullopt;
    }
    if (name.size() < source_pattern.size() ||
        !name.starts_with(source_pattern.substr(0, wildcard_index)) ||
        !name.ends_with(source_pattern.substr(wildcard_index + 1))) {
        return std::nullopt;
    }
    return std::string(destination_pattern)
        .replace(destination_pattern.find('*'), 1,
                 name.substr(wildcard_index, name.size() + 1 - source_pattern.size()));
}

StringList get_remote_settings(const Repository& repo, std::string_view remote,
                               std::string_view key) {
    const std::string name = kit::concat("remote.", remote, '.', key);
    StringList values;
    for (const kit::GitSetting& setting : repo.get_git().get_settings()) {
        if (setting.key == name) {
            values.push_back(setting.value);
        }
    }
    return values;
}

std::string resolve_remote_name(const Repository& repo, std::string_view name_or_url) {
    for (const kit::GitSetting& setting : repo.get_git().get_settings()) {
        if (auto name = map_ref_name(setting.key, "remote.*.url", "*");
            name && setting.value == name_or_url) {
            return *name;
        }
    }
    return std::string(name_or_url);
}

std::string_view strip_branch_prefix(std::string_view branch) {
    return branch.starts_with(k_branch_prefix) ? branch.substr(k_branch_prefix.size()) : branch;
}

} // namespace gatehouse::git
