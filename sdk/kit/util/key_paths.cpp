#include <gatehouse/kit/key_paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::kit {

sdk::Value get_nested_value(sdk::Value root, std::string_view key_path) {
    for (const std::string_view key : kit::split(key_path, '.')) {
        root = root[key];
    }
    return root;
}

std::vector<Setting> find_settings(sdk::Value root, std::string_view key_path) {
    std::vector<Setting> level{{"", root}};
    for (const std::string_view key : split(key_path, '.')) {
        std::vector<Setting> next;
        for (const auto& [path, map] : level) {
            for (const sdk::Value member : key == "*" ? map.members() : std::vector{map[key]}) {
                next.push_back({concat(path, path.empty() ? "" : ".", member.key()), member});
            }
        }
        level = std::move(next);
    }
    std::vector<Setting> settings;
    for (const auto& [path, value] : level) {
        for (const sdk::Value item : value.is_list() ? value.items() : std::vector{value}) {
            if (item.is_scalar()) {
                settings.push_back({path, item});
            }
        }
    }
    return settings;
}

} // namespace gatehouse::kit
