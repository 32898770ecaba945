// Extracts secret values from variables and credential files, which the detector then finds in any
// context.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::secrets {

/// Shorter values are neither collected nor searched for.
inline constexpr std::size_t k_min_known_value_length = 8;

/// Never store this in a cache, a log or a reply.
struct KnownValue {
    std::string name;
    std::string value;
};

/// Adds a secret `value` and its escaped and base64 encodings. Ignores anything else.
void collect_variable(std::string_view name, std::string_view value,
                      std::vector<KnownValue>& values);

/// `environment` is a null-terminated array of `NAME=value`, like `environ`.
void collect_environment(const char* const* environment, std::vector<KnownValue>& values);

/// Reads the text of a `.env` file, or of a credential file: INI, TOML, YAML, JSON, netrc, a list
/// of URLs or a private key.
void collect_file_text(std::string_view text, std::vector<KnownValue>& values);

} // namespace gatehouse::secrets
