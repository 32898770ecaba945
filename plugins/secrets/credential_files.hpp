// Recognizes the files that are meant to hold credentials, by their paths.
#pragma once

#include "settings.hpp"

namespace gatehouse::secrets {

/// Matches an interpreter whose code is on standard input, where no pattern is searched.
inline constexpr std::string_view k_input_code_pattern = "^(?:python3?|node)(?: -)?$";

bool is_credential_file(const sdk::Call& call, const Settings& settings, std::string_view path);
/// Returns true for a name such as `.env.example`.
bool is_example_file(std::string_view path);
/// Returns a regex that matches a path or command line that may name a credential file, or one of
/// the usual directories of such files.
std::string make_credential_file_pattern(const Settings& settings);

/// Returns the secrets in `text`, the content of the file at `path`.
std::vector<sdk::Secret> find_file_secrets(const sdk::Call& call, const Settings& settings,
                                           std::string_view path, std::string_view text);

inline std::string_view get_secret_value(std::string_view text, const sdk::Secret& secret) {
    return text.substr(secret.begin, secret.end - secret.begin);
}

/// Returns `path` as a reply shows it.
std::string format_path(const sdk::Call& call, std::string_view path);

} // namespace gatehouse::secrets
