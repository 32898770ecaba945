#pragma once

#include <gatehouse/kit/error.hpp>

namespace gatehouse::kit {

/// Returns the TOML document `text` as JSON, or "line N: cause". It runs a program that is
/// installed below gatehouse's `prefix`, so callers do not link a TOML parser.
Result<std::string> convert_toml_to_json(std::string_view text, std::string_view prefix);

} // namespace gatehouse::kit
