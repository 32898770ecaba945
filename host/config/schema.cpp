#include "config/schema.hpp"

#include "config_schema.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <functional>

namespace gatehouse::config {
namespace {

using kit::concat;
using sdk::Value;

constexpr std::size_t k_max_quoted_value_length = 60;

struct SchemaType {
    std::string_view name;
    std::string_view description;
    bool (*matches_value)(Value);
};

constexpr std::array<SchemaType, 5> k_schema_types{{
    {"array", "a list", [](Value value) { return value.is_list(); }},
    {"boolean", "true or false", [](Value value) { return value.boolean().has_value(); }},
    {"integer", "a whole number", [](Value value) { return value.integer().has_value(); }},
    {"object", "a map", [](Value value) { return value.is_map(); }},
    // Plugins read any scalar as text, so YAML's unquoted `true` and `404` are valid strings.
    {"string", "text", [](Value value) { return value.is_scalar(); }},
}};

std::string quote_truncated_text(std::string_view text) {
    return concat('"', kit::truncate_text(text, k_max_quoted_value_length), '"');
}

std::string format_actual_value(Value value) {
    if (value.is_scalar()) {
        return value.is_string() ? quote_truncated_text(value.text())
                                 : kit::truncate_text(value.text(), k_max_quoted_value_length);
    }
    return value.is_list() ? "a list" : "a map";
}

Value get_schema_document() {
    static kit::Arena arena;
    static const Value parsed = json::parse_jsonc(k_schema, arena).value();
    return parsed;
}

/// Returns the target of the JSON pointer in the `$ref` of `node`, or `node` if it has none.
Value resolve_schema_reference(Value node) {
    if (node["$ref"].is_null()) {
        return node;
    }
    Value target = get_schema_document();
    for (const std::string_view key : kit::split(node["$ref"].text().substr(1), '/')) {
        target = target[key];
    }
    return target;
}

} // namespace

ConfigSchema::ConfigSchema(Value node)
    : m_source_node(node), m_node(resolve_schema_reference(node)) {}

ConfigSchema ConfigSchema::get_root_schema() {
    return ConfigSchema(get_schema_document());
}

ConfigSchema ConfigSchema::get_plugin_schema(std::string_view name) {
    const Value plugins = get_schema_document()["properties"]["plugins"];
    const Value bundled = plugins["properties"][name];
    return ConfigSchema(bundled.is_null() ? plugins["additionalProperties"] : bundled);
}

MergeRule ConfigSchema::get_merge_rule() const {
    if (!get_aliased_plugin().empty()) {
        return MergeRule::ignore;
    }
    constexpr auto k_rules =
        std::to_array<std::pair<std::string_view, MergeRule>>({{"replace", MergeRule::replace},
                                                               {"append", MergeRule::append},
                                                               {"members", MergeRule::members},
                                                               {"ignore", MergeRule::ignore}});
    const Value keyword = (m_source_node["x-merge"].is_null() ? m_node : m_source_node)["x-merge"];
    for (const auto& [name, rule] : k_rules) {
        if (keyword.text() == name) {
            return rule;
        }
    }
    return MergeRule::by_type;
}

std::string_view ConfigSchema::get_aliased_plugin() const {
    return m_source_node["x-aliasOf"].text();
}

std::vector<std::string_view> ConfigSchema::list_keys() const {
    return sdk::abi::each(m_node["properties"].members(), std::mem_fn(&Value::key));
}

std::optional<ConfigSchema> ConfigSchema::find_member_schema(std::string_view key) const {
    const Value property_schema = m_node["properties"][key];
    const Value node = property_schema.is_null() ? m_node["additionalProperties"] : property_schema;
    return node.is_false() ? std::nullopt : std::optional(ConfigSchema(node));
}

std::optional<std::string> ConfigSchema::find_unmet_constraint(Value value) const {
    if (const auto choices = m_node["enum"].strings(); !choices.empty()) {
        return std::ranges::contains(choices, value.text())
                   ? std::nullopt
                   : std::optional("one of " + kit::join(choices, ", "));
    }
    if (const auto minimum = m_node["minimum"].integer(), maximum = m_node["maximum"].integer();
        minimum && maximum && (value.integer() < minimum || value.integer() > maximum)) {
        return concat("a whole number from ", *minimum, " to ", *maximum);
    }
    std::vector<std::string_view> expected;
    for (const SchemaType& type : k_schema_types) {
        if (m_node["type"].text() == type.name ||
            std::ranges::contains(m_node["type"].strings(), type.name)) {
            if (type.matches_value(value)) {
                return std::nullopt;
            }
            expected.push_back(type.description);
        }
    }
    return expected.empty() ? std::nullopt : std::optional(kit::join(expected, ", or "));
}

void ConfigSchema::validate_value(ConfigFileReader& reader, const std::string& file, Value value,
                                  std::string_view name) const {
    // A null counts as absent, as in a YAML list whose items are all commented out.
    if (m_node.is_null() || value.is_null()) {
        return;
    }
    if (const auto expected = find_unmet_constraint(value)) {
        reader.report_warning(
            {file, value.line(),
             concat(name, " should be ", *expected, ", not ", format_actual_value(value))});
        return;
    }
    validate_members(reader, file, value);
    for (const Value item : value.items()) {
        ConfigSchema(m_node["items"])
            .validate_value(reader, file, item, concat("each item of ", name));
    }
}

void ConfigSchema::validate_members(ConfigFileReader& reader, const std::string& file,
                                    Value map) const {
    std::map<std::string_view, std::uint32_t> line_by_key;
    for (const Value value : map.members()) {
        if (reader.has_reached_warning_limit(file)) {
            return;
        }
        const std::string name = quote_truncated_text(value.key());
        if (const auto [first, is_new] = line_by_key.emplace(value.key(), value.line()); !is_new) {
            reader.report_warning({file, value.line(),
                                   concat(name, " is also on line ", first->second,
                                          ", and only the last one counts")});
        }
        if (const auto schema = find_member_schema(value.key())) {
            schema->validate_value(reader, file, value, name);
        } else {
            reader.report_warning(
                {file, value.line(),
                 concat("unknown key ", name, "; ", format_unknown_key_hint(value.key()))});
        }
    }
}

std::string ConfigSchema::format_unknown_key_hint(std::string_view unknown_key) const {
    if (const auto paths = find_key_paths(unknown_key); !paths.empty()) {
        return "it belongs at " + kit::join(paths, " or ");
    }
    auto keys = list_keys();
    std::erase(keys, "$schema");
    if (const auto closest_match =
            kit::find_closest_match(unknown_key.substr(0, k_max_quoted_value_length), keys)) {
        return concat("did you mean ", quote_truncated_text(*closest_match), '?');
    }
    return keys.empty() ? "there are no options here"
                        : "the keys here are " + kit::join(keys, ", ");
}

std::vector<std::string> ConfigSchema::find_key_paths(std::string_view key) const {
    std::vector<std::string> paths;
    for (const Value child : m_node["properties"].members()) {
        if (child.key() == key) {
            paths.emplace_back(key);
        }
        for (const std::string& child_path : ConfigSchema(child).find_key_paths(key)) {
            paths.push_back(concat(child.key(), '.', child_path));
        }
    }
    return paths;
}

} // namespace gatehouse::config
