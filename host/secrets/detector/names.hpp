// Classifies the names of variables, options, headers and fields.
#pragma once

#include <cstdint>
#include <string_view>

namespace gatehouse::secrets {

/// In ascending order of the probability that a value is a secret.
enum class NameKind : std::uint8_t {
    other,
    /// Usually names something else: `key`, `session`, `existingSecret`.
    ambiguous,
    /// A key of an unknown purpose: `weatherKey`.
    qualified_key,
    /// Names a secret, or its file or type: `credentials`, `client_key`.
    probable,
    credential,
    password,
};

NameKind classify_name(std::string_view name);

/// Whether any value of `name` is a secret, as for `DB_PASS`, `--api-key` and `clientSecret`.
inline bool is_secret_name(std::string_view name) {
    return classify_name(name) >= NameKind::credential;
}

} // namespace gatehouse::secrets
