// Validates config files against config.schema.json, to which the build adds each bundled
// plugin's options.schema.json. Editors use the same schema.
#pragma once

#include "config/file_reader.hpp"

namespace gatehouse::config {

/// How the values of one key in several layers combine: the schema keyword `x-merge`.
enum class MergeRule : std::uint8_t {
    /// A list is appended, a map's members are merged, and a scalar is replaced. The options of a
    /// plugin are replaced as a whole.
    by_type,
    replace,
    append,
    members,
    /// The value has no effect under this key.
    ignore
};

/// The schema of one value in a config.json.
class ConfigSchema {
public:
    /// Returns the schema of a whole config.json.
    static ConfigSchema get_root_schema();
    /// Returns the schema of the value of `plugins.NAME`.
    static ConfigSchema get_plugin_schema(std::string_view name);

    MergeRule get_merge_rule() const;
    /// Returns the plugin that this key configures (the keyword `x-aliasOf`), or an empty string.
    std::string_view get_aliased_plugin() const;
    /// Returns the keys that the schema names.
    std::vector<std::string_view> list_keys() const;

    /// Returns nullopt if `key` is not allowed in this map.
    std::optional<ConfigSchema> find_member_schema(std::string_view key) const;
    /// Returns a description of the expected value if `value` is invalid. Does not check children.
    std::optional<std::string> find_unmet_constraint(sdk::Value value) const;

    /// Warns of unknown keys, duplicate keys and values of the wrong type. Missing rule fields are
    /// reported by the plugin that reads the rule. `name` identifies `value` in messages.
    void validate_value(ConfigFileReader& reader, const std::string& file, sdk::Value value,
                        std::string_view name = "the file") const;

private:
    explicit ConfigSchema(sdk::Value node);

    void validate_members(ConfigFileReader& reader, const std::string& file, sdk::Value map) const;
    std::string format_unknown_key_hint(std::string_view unknown_key) const;
    std::vector<std::string> find_key_paths(std::string_view key) const;

    /// The node as written, whose keywords override those of the node that it refers to.
    sdk::Value m_source_node;
    sdk::Value m_node;
};

} // namespace gatehouse::config
