#pragma once

#include "config/file_reader.hpp"

namespace gatehouse::importer {

/// The two keys of a .shipd-config.json that gatehouse uses.
struct ShipdConfig {
    /// Has the structure of config.json.
    sdk::Value value;
    /// Overrides the name of the .shipd directory.
    std::optional<std::string_view> directory_name;
};

std::optional<ShipdConfig> read_shipd_config(config::ConfigFileReader& reader,
                                             const std::string& file);

} // namespace gatehouse::importer
