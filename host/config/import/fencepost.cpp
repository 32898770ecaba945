#include "config/import/fencepost.hpp"

#include "config/import/yaml.hpp"
#include "config/plugin_aliases.hpp"
#include "config/schema.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::importer {
namespace {

using config::ConfigFileReader;
using config::ConfigLayer;
using kit::concat;
using sdk::Value;

constexpr std::array<std::string_view, 2> k_policy_default_keys{"default", "onError"};
constexpr std::string_view k_preset_extension = ".yaml";
constexpr std::size_t k_max_quoted_policy_text_length = 60;

Value get_layer_policy(const ConfigLayer& layer) {
    return layer.value["plugins"][k_policy_plugin];
}

Value convert_policy_to_config(Value policy, kit::Arena& arena) {
    json::TreeBuilder builder(arena);
    builder.open_container(GH_MAP);
    builder.set_next_key("plugins");
    builder.open_container(GH_MAP);
    builder.set_next_key(k_policy_plugin, policy.line());
    builder.add_subtree(policy);
    builder.close_container();
    builder.close_container();
    return config::expand_plugin_aliases(builder.finish_tree(), arena);
}

std::vector<Value> list_import_names(Value policy) {
    const Value names = policy["import"];
    std::vector<Value> import_names = names.is_scalar() ? std::vector{names} : names.items();
    std::erase_if(import_names, [](Value name) { return !name.is_scalar(); });
    return import_names;
}

/// Under `tools`, every scalar except two boolean options is a rule.
bool has_rule(Value value) {
    if (value.is_scalar()) {
        return !kit::is_one_of(value.key(), {"discourageChaining", "offerManualRun"});
    }
    return std::ranges::any_of(value.is_list() ? value.items() : value.members(), has_rule);
}

std::string get_preset_directory() {
    return state::get_directories().get_rules_directory() + "/presets";
}

std::vector<std::string> list_preset_names(support::InputTracker& inputs) {
    std::vector<std::string> names;
    // The names are only suggestions. Reading a preset reports an unreadable directory.
    const auto entries = inputs.list_directory(get_preset_directory());
    for (const std::string& entry : entries.value_or(std::vector<std::string>())) {
        if (entry.ends_with(k_preset_extension)) {
            names.push_back(entry.substr(0, entry.size() - k_preset_extension.size()));
        }
    }
    std::ranges::sort(names);
    return names;
}

Value make_ask_defaults_config(std::span<const std::string_view> keys, kit::Arena& arena) {
    json::TreeBuilder policy(arena);
    policy.open_container(GH_MAP);
    for (const std::string_view key : keys) {
        policy.set_next_key(key);
        policy.add_scalar(GH_STRING, "ask");
    }
    policy.close_container();
    return convert_policy_to_config(policy.finish_tree(), arena);
}

} // namespace

std::vector<std::string> list_fencepost_files(ConfigFileReader& reader,
                                              std::string_view directory) {
    const std::string fragment_directory = kit::join_path(directory, ".claude/fencepost/config");
    const auto names = reader.get_inputs().list_directory(fragment_directory);
    if (!names) {
        reader.report_warning(
            {fragment_directory, 0, "this directory is skipped: " + names.error().message});
    }
    std::vector<std::string> paths;
    for (const std::string& name :
         names.value_or(std::vector<std::string>()) | std::views::reverse) {
        if (!name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"))) {
            paths.push_back(kit::join_path(fragment_directory, name));
        }
    }
    return paths.empty() ? std::vector{kit::join_path(directory, ".claude/fencepost.yaml")} : paths;
}

std::optional<Value> read_fencepost_config(ConfigFileReader& reader, const std::string& file) {
    const auto policy = reader.read_map(file, parse_yaml, ConfigFileReader::ProblemSeverity::error);
    if (!policy || !validate_policy_defaults(reader, file, *policy)) {
        return std::nullopt;
    }
    config::ConfigSchema::get_plugin_schema(k_policy_plugin).validate_value(reader, file, *policy);
    return convert_policy_to_config(*policy, reader.get_arena());
}

bool validate_policy_defaults(ConfigFileReader& reader, const std::string& file, Value policy) {
    const auto* const invalid_key =
        std::ranges::find_if(k_policy_default_keys, [&](std::string_view key) {
            return !policy[key].is_null() &&
                   !kit::is_one_of(policy[key].text(), {"allow", "ask", "deny"});
        });
    if (invalid_key == k_policy_default_keys.end()) {
        return true;
    }
    const Value value = policy[*invalid_key];
    const std::string actual_text =
        value.is_scalar()
            ? concat(", not \"", kit::truncate_text(value.text(), k_max_quoted_policy_text_length),
                     '"')
            : "";
    reader.report_problem(
        ConfigFileReader::ProblemSeverity::error,
        {file, value.line(),
         concat('"', *invalid_key, "\" must be allow, ask or deny", actual_text)});
    return false;
}

std::vector<ConfigLayer> PresetImporter::import_presets(std::span<const ConfigLayer> importers) {
    std::vector<ConfigLayer> presets;
    for (const ConfigLayer& importer : importers | std::views::reverse) {
        for (const Value name : list_import_names(get_layer_policy(importer))) {
            for (const std::string& preset : resolve_preset_names(importer, name)) {
                if (auto layer = m_imported_presets.insert(preset).second
                                     ? read_preset(preset, importer)
                                     : std::nullopt) {
                    presets.push_back(*std::move(layer));
                }
            }
        }
    }
    std::ranges::reverse(presets);
    return presets;
}

std::vector<std::string> PresetImporter::resolve_preset_names(const ConfigLayer& importer,
                                                              Value name) {
    // The user's own files always apply.
    if (name.text() == "user") {
        return {};
    }
    if (m_available_presets.empty()) {
        m_available_presets = list_preset_names(m_reader->get_inputs());
    }
    if (std::ranges::contains(m_available_presets, name.text())) {
        return {std::string(name.text())};
    }
    if (name.text() == "all") {
        std::vector<std::string> preset_names = m_available_presets;
        std::erase(preset_names, "secrets");
        return preset_names;
    }
    if (!m_reader->has_reached_warning_limit(importer.file)) {
        const std::string requested_name =
            kit::truncate_text(name.text(), k_max_quoted_policy_text_length);
        const auto closest_match = kit::find_closest_match(
            requested_name, std::vector<std::string_view>(std::from_range, m_available_presets));
        m_reader->report_warning(
            {importer.file, name.line(),
             concat("there is no preset \"", requested_name, "\"; ",
                    closest_match ? concat("did you mean \"", *closest_match, "\"?")
                                  : "the presets are " + kit::join(m_available_presets, ", "))});
    }
    return {};
}

std::optional<ConfigLayer> PresetImporter::read_preset(const std::string& preset,
                                                       ConfigLayer importer) {
    const std::string file = concat(get_preset_directory(), '/', preset, k_preset_extension);
    const auto policy = m_reader->get_inputs().read_file(file).and_then(
        [&](std::string_view text) { return parse_yaml(text, m_reader->get_arena()); });
    if (!policy) {
        m_reader->report_problem(ConfigFileReader::ProblemSeverity::error,
                                 {file, 0, policy.error().message});
        return std::nullopt;
    }
    importer.value = convert_policy_to_config(*policy, m_reader->get_arena());
    importer.preset = preset;
    return importer;
}

void ImpliedDefaults::record_layer(const ConfigLayer& layer) {
    const Value policy = get_layer_policy(layer);
    if (has_rule(policy["tools"]) || !list_import_names(policy).empty() ||
        !policy["default"].is_null()) {
        m_implying_layers.emplace(layer.directory, layer);
    }
}

void ImpliedDefaults::insert_implied_layer(std::vector<ConfigLayer>& layers,
                                           kit::Arena& arena) const {
    std::vector<std::string_view> unset_keys(std::from_range, k_policy_default_keys);
    for (std::size_t end = layers.size(); end > 0;) {
        const std::string directory = layers[end - 1].directory;
        std::size_t begin = end;
        for (; begin > 0 && layers[begin - 1].directory == directory; --begin) {
            const Value policy = get_layer_policy(layers[begin - 1]);
            std::erase_if(unset_keys, [&](std::string_view key) { return !policy[key].is_null(); });
        }
        if (const auto found = m_implying_layers.find(directory);
            found != m_implying_layers.end() && !unset_keys.empty()) {
            ConfigLayer implied = found->second;
            implied.value = make_ask_defaults_config(unset_keys, arena);
            layers.insert(layers.begin() + static_cast<std::ptrdiff_t>(end), implied);
            return;
        }
        end = begin;
    }
}

} // namespace gatehouse::importer
