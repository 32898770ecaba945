// Compiles the secret detector's formats and settings for a plan.
#pragma once

#include "plan/builder/resolved_config.hpp"
#include "secrets/formats/formats.hpp"

namespace gatehouse::plan {

/// Returns the formats of `rules/secrets/`. Throws std::runtime_error if one is invalid.
std::vector<secrets::Format> parse_bundled_formats();

/// Returns the valid formats that `config` defines, and adds a warning for each other one.
std::vector<secrets::Format> parse_configured_formats(config::Config& config);

/// Returns the detector's table, of the bundled formats and the configured ones.
std::string compile_secret_table(const ResolvedConfig& resolved_config);

/// Returns the packed `SecretSettings` that the secrets plugin has merged and shared.
std::string pack_secret_settings(const ResolvedConfig& resolved_config);

} // namespace gatehouse::plan
