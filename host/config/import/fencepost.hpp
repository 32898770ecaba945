// Reads fencepost config files, and implements the conventions shared with `plugins.shellgate`.
#pragma once

#include "config/file_reader.hpp"

#include <set>

namespace gatehouse::importer {

/// The plugin whose options have the format of a fencepost file.
inline constexpr std::string_view k_policy_plugin = "shellgate";

/// Returns the fencepost files that may configure `directory`, nearest first.
std::vector<std::string> list_fencepost_files(config::ConfigFileReader& reader,
                                              std::string_view directory);

/// Reads the fencepost `file` and converts it to the structure of config.json.
std::optional<sdk::Value> read_fencepost_config(config::ConfigFileReader& reader,
                                                const std::string& file);

/// Reports an error and returns false unless `default` and `onError` in `policy` are valid.
bool validate_policy_defaults(config::ConfigFileReader& reader, const std::string& file,
                              sdk::Value policy);

/// Resolves `import` for the files of one directory. Each preset is imported at most once.
class PresetImporter {
public:
    explicit PresetImporter(config::ConfigFileReader& reader) : m_reader(&reader) {}

    /// Returns the layers of the presets that `importers` import. Both lists are nearest first.
    std::vector<config::ConfigLayer> import_presets(std::span<const config::ConfigLayer> importers);

private:
    std::vector<std::string> resolve_preset_names(const config::ConfigLayer& importer,
                                                  sdk::Value name);
    std::optional<config::ConfigLayer> read_preset(const std::string& preset,
                                                   config::ConfigLayer importer);

    config::ConfigFileReader* m_reader;
    std::vector<std::string> m_available_presets;
    std::set<std::string> m_imported_presets;
};

/// A fencepost file with a rule, import or `default` implies `ask` for an unset `default` or
/// `onError`. The implied values form a layer in that file's directory, so a nearer repository
/// needs trust to relax them, as it does for explicit values.
class ImpliedDefaults {
public:
    /// Must be called with the `layer` of each fencepost file.
    void record_layer(const config::ConfigLayer& layer);
    void insert_implied_layer(std::vector<config::ConfigLayer>& layers, kit::Arena& arena) const;

private:
    /// Keyed by directory.
    std::map<std::string, config::ConfigLayer> m_implying_layers;
};

} // namespace gatehouse::importer
