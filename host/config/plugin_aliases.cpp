#include "config/plugin_aliases.hpp"

#include "config/schema.hpp"
#include "support/json/reader.hpp"

#include <map>

namespace gatehouse::config {
namespace {

using ValueByPlugin = std::map<std::string_view, sdk::Value>;

void collect_aliases(sdk::Value map, const ConfigSchema& schema, ValueByPlugin& aliases) {
    for (const std::string_view key : schema.list_keys()) {
        const sdk::Value value = map[key];
        const auto member_schema = schema.find_member_schema(key);
        if (value.is_null() || !member_schema || member_schema->find_unmet_constraint(value)) {
            continue;
        }
        if (const std::string_view plugin = member_schema->get_aliased_plugin(); !plugin.empty()) {
            aliases.emplace(plugin, value);
        } else {
            collect_aliases(value, *member_schema, aliases);
        }
    }
}

void copy_member(json::TreeBuilder& builder, std::string_view key, sdk::Value value) {
    builder.set_next_key(key, value.line());
    builder.add_subtree(value);
}

} // namespace

sdk::Value expand_plugin_aliases(sdk::Value config, kit::Arena& arena) {
    ValueByPlugin aliases;
    collect_aliases(config, ConfigSchema::get_root_schema(), aliases);

    json::TreeBuilder builder(arena);
    builder.open_container(GH_MAP);
    for (const sdk::Value member : config.members()) {
        if (member.key() != "plugins") {
            copy_member(builder, member.key(), member);
        }
    }
    const sdk::Value plugins = config["plugins"];
    builder.set_next_key("plugins", plugins.line());
    builder.open_container(GH_MAP);
    for (const sdk::Value member : plugins.members()) {
        copy_member(builder, member.key(), member);
    }
    for (const auto& [plugin, value] : aliases) {
        if (plugins[plugin].is_null()) {
            copy_member(builder, plugin, value);
        }
    }
    builder.close_container();
    builder.close_container();
    return builder.finish_tree();
}

} // namespace gatehouse::config
