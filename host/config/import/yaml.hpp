#pragma once

#include "support/json/reader.hpp"

namespace gatehouse::importer {

/// Parses one YAML 1.2 document, with aliases and `<<`. A comment-only `text` is an empty map.
kit::Result<sdk::Value> parse_yaml(std::string_view text, kit::Arena& arena);

} // namespace gatehouse::importer
