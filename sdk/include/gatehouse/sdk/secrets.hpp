// The host's secret detector, and the redaction marker.
#pragma once

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::sdk {

/// Where secrets overlap, the earliest kind names the result. plugin.h describes each.
enum class SecretKind : std::uint8_t {
    private_key = GH_SECRET_PRIVATE_KEY,
    known_value = GH_SECRET_KNOWN_VALUE,
    token = GH_SECRET_TOKEN,
    url_password = GH_SECRET_URL_PASSWORD,
    assignment = GH_SECRET_ASSIGNMENT,
    fragment = GH_SECRET_FRAGMENT
};

/// Which literal values are secrets, besides what is recognized by its format or context.
enum class KnownValues : std::uint8_t {
    none = GH_VALUES_NONE,
    /// Those in the project's .env files, the environment and the usual credential files.
    machine = GH_VALUES_MACHINE,
    /// Those, and the text's own: it is the content of a credential file.
    credential_file = GH_VALUES_CREDENTIAL_FILE
};

struct Secret {
    std::size_t begin = 0;
    std::size_t end = 0;
    /// The format's or variable's name. It is never part of the secret.
    std::string_view name{};
    SecretKind kind = SecretKind::token;
};

/// A redaction marker is the prefix, a secret's name and the suffix.
inline constexpr std::string_view k_redaction_prefix = "[redacted:";
inline constexpr std::string_view k_redaction_suffix = "]";

namespace abi {

inline std::vector<Secret> convert_secrets(gh_secrets raw) {
    return each(std::span(raw.items, raw.count), [](const gh_secret& secret) {
        return Secret{.begin = secret.begin,
                      .end = secret.end,
                      .name = view(secret.name),
                      .kind = static_cast<SecretKind>(secret.kind)};
    });
}

} // namespace abi

/// Returns the secrets in `text`, sorted and disjoint.
inline std::vector<Secret> find_secrets(const Call& call, std::string_view text,
                                        KnownValues values = KnownValues::machine) {
    return abi::convert_secrets(
        call.raw()->find_secrets(call.raw(), abi::str(text), static_cast<std::uint32_t>(values)));
}

/// Returns the secrets in `call.get_output()`, for a check with `CheckOptions::secrets`.
inline std::vector<Secret> get_output_secrets(const Call& call) {
    return abi::convert_secrets(call.raw()->output->secrets);
}

/// Returns `text` with a redaction marker in place of each of `secrets`, which are sorted and
/// disjoint.
inline std::string redact_secrets(std::string_view text, std::span<const Secret> secrets) {
    std::string redacted;
    redacted.reserve(text.size());
    std::size_t offset = 0;
    for (const Secret& secret : secrets) {
        redacted.append(text.substr(offset, secret.begin - offset));
        redacted.append(k_redaction_prefix).append(secret.name).append(k_redaction_suffix);
        offset = secret.end;
    }
    return redacted.append(text.substr(offset));
}

} // namespace gatehouse::sdk
