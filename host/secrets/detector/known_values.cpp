#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

#include <gatehouse/kit/slices.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

/// Omits the last character if it also depends on the bytes that follow.
std::string encode_base64_prefix(std::string_view bytes) {
    constexpr std::string_view k_base64_digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string encoded;
    std::uint32_t bits = 0;
    std::uint32_t bit_count = 0;
    for (const char c : bytes) {
        bits = (bits << 8) | static_cast<unsigned char>(c);
        for (bit_count += 8; bit_count >= 6; bit_count -= 6) {
            encoded += k_base64_digits[(bits >> (bit_count - 6)) % 64];
        }
    }
    return encoded;
}

void add_with_encodings(std::string_view name, std::string_view value,
                        std::vector<KnownValue>& values) {
    constexpr std::string_view k_hex_digits = "0123456789ABCDEF";
    std::string percent_encoded;
    std::string escaped;
    for (const char c : value) {
        const auto byte = static_cast<unsigned char>(c);
        percent_encoded += k_base64url.contains(c) || c == '.' || c == '~'
                               ? std::string{c}
                               : std::string{'%', k_hex_digits[byte / 16], k_hex_digits[byte % 16]};
        escaped += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
    values.emplace_back(std::string(name), std::string(value));
    for (const std::string& encoded : {percent_encoded, escaped}) {
        if (encoded != value) {
            values.emplace_back(std::string(name), encoded);
        }
    }
    // One encoding for each offset modulo 3 at which the value can start in the encoded data.
    for (std::size_t offset = 0; offset < 3; ++offset) {
        values.emplace_back(std::string(name), encode_base64_prefix(value.substr(offset)));
    }
}

void collect_url_passwords(std::string_view name, std::string_view text,
                           std::vector<KnownValue>& values) {
    Scan scan{.text = text};
    for (std::size_t offset = text.find("://"); offset != std::string_view::npos;) {
        offset = text.find("://", match_url_password(scan, {offset, offset + 3}));
    }
    for (const Secret& secret : scan.secrets) {
        if (secret.end - secret.begin >= k_min_known_value_length) {
            add_with_encodings(name, text.substr(secret.begin, secret.end - secret.begin), values);
        }
    }
}

/// Adds each line of a private key, so that an excerpt without the header is found too.
void collect_private_keys(std::string_view text, std::vector<KnownValue>& values) {
    constexpr std::string_view k_label = "PRIVATE KEY";
    Scan scan{.text = text};
    for (std::size_t offset = text.find(k_label); offset != std::string_view::npos;) {
        offset = text.find(k_label, match_private_key(scan, {offset, offset + k_label.size()}));
    }
    std::size_t offset = 0;
    for (const Secret& secret : scan.secrets) {
        for (offset = std::max(offset, secret.begin); offset < secret.end;) {
            const std::size_t end = skip_forward(text, offset, k_base64);
            if (end - offset >= 32) {
                values.emplace_back("private-key", std::string(text.substr(offset, end - offset)));
            }
            offset = end + (get_byte(text, end) == '\\' ? 2 : 1);
        }
    }
}

/// A chosen password counts without being random, unless it could also be an ordinary word.
bool is_distinctive_value(std::string_view name, std::string_view value) {
    const NameKind kind = classify_name(name);
    if (kind == NameKind::other || value.size() < k_min_known_value_length) {
        return false;
    }
    if (is_secret_value(value, kind)) {
        return true;
    }
    const bool is_plain_text = has_only(value, k_letters | make_byte_set("_. -"));
    const bool is_passphrase = kind == NameKind::password && value.size() >= 20;
    // `SSH_KEY=id_ed25519_work` and `REDIS_KEY=cache:v1:users` name other things.
    const std::string lower_name = kit::to_lowercase(name);
    const bool is_other_key =
        lower_name.ends_with("key") && !has_substring(lower_name, {"secret", "api"});
    return kind >= NameKind::credential && !is_other_key && (!is_plain_text || is_passphrase) &&
           (kind == NameKind::password || value.size() >= 12) && has_any(value, k_letters) &&
           !std::string_view("/~.").contains(value[0]) &&
           (kind == NameKind::password || !value.contains('/')) && !is_reference(value) &&
           !is_example_value(value) && !is_common_password(value);
}

/// Adds the secret fields of a query or connection string, under the name `label`.
void collect_fields(std::string_view label, std::string_view fields, char separator,
                    std::vector<KnownValue>& values) {
    while (!fields.empty()) {
        std::string_view value = kit::take_field(fields, separator);
        const std::string_view name = kit::trim(kit::take_field(value, '='));
        if (is_distinctive_value(name, value)) {
            add_with_encodings(label, value, values);
        }
    }
}

/// Removes a quoted string from the start of `text`, and returns its content.
std::string take_quoted_value(std::string_view& text) {
    const char quote = text[0];
    std::string value;
    std::size_t index = 1;
    for (; index < text.size() && text[index] != quote; ++index) {
        const bool is_escape = quote == '"' && text[index] == '\\' &&
                               std::string_view("\"\\$/").contains(get_byte(text, index + 1));
        index += is_escape ? 1 : 0;
        value += text[index];
    }
    text.remove_prefix(std::min(index + 1, text.size()));
    return value;
}

/// Reads each `name = value`, `name: value` and `"name": "value"` of `line`.
void collect_assignments(std::string_view line, std::vector<KnownValue>& values) {
    for (std::size_t separator = line.find_first_of("=:"); separator != std::string_view::npos;
         separator = line.find_first_of("=:")) {
        const std::size_t name_end = skip_backward(line, separator, k_blanks | k_quotes);
        const std::size_t name_begin = skip_backward(line, name_end, k_base64url);
        const std::string_view name = line.substr(name_begin, name_end - name_begin);
        line.remove_prefix(skip_forward(line, separator + 1, k_blanks));
        if (k_quotes.contains(get_byte(line, 0))) {
            collect_variable(name, take_quoted_value(line), values);
        } else if ((classify_name(name) != NameKind::other || has_substring(line, {"://", ";"})) &&
                   !line.starts_with('{') && !line.starts_with("//")) {
            collect_variable(name, kit::trim(line.substr(0, line.find(" #"))), values);
            return;
        }
    }
}

/// Reads the lines without names: those of .netrc and .pgpass, and a file of one token.
void collect_positional_values(std::string_view line, bool is_only_line,
                               std::vector<KnownValue>& values) {
    bool is_password = false;
    for (std::size_t offset = 0; offset < line.size();) {
        const std::size_t end = skip_forward(line, offset, k_graphic);
        const std::string_view word = line.substr(offset, end - offset);
        if (is_password && !line.starts_with('#')) {
            collect_variable("password", word, values);
        }
        is_password = word == "password";
        offset = skip_forward(line, end + 1, k_blanks);
    }
    if (std::ranges::count(line, ':') == 4 && !has_any(line, k_blanks | k_quotes)) {
        const std::string_view port = line.substr(line.find(':') + 1);
        if (port.starts_with("*:") || kit::is_number(port.substr(0, port.find(':')))) {
            collect_variable("password", line.substr(line.rfind(':') + 1), values);
        }
    } else if (is_only_line && has_only(line, k_base64url | make_byte_set("."))) {
        collect_variable("token", line, values);
    }
}

} // namespace

void collect_variable(std::string_view name, std::string_view value,
                      std::vector<KnownValue>& values) {
    if (value.size() < k_min_known_value_length || name == "PWD") {
        return;
    }
    // The name appears in the redaction marker.
    const std::string_view label = !name.empty() && has_only(name, k_base64url) ? name : "secret";
    if (value.contains("PRIVATE KEY")) {
        collect_private_keys(value, values);
    } else if (value.contains("://")) {
        collect_url_passwords(label, value, values);
        collect_fields(label, kit::slice_after(value, "?;"), '&', values);
    } else if (is_distinctive_value(name, value)) {
        add_with_encodings(label, value, values);
    }
    collect_fields(label, value.contains(';') ? value : "", ';', values);
}

void collect_environment(const char* const* environment, std::vector<KnownValue>& values) {
    for (; *environment != nullptr; ++environment) {
        std::string_view value = *environment;
        const std::string_view name = kit::take_field(value, '=');
        collect_variable(name, value, values);
    }
}

void collect_file_text(std::string_view text, std::vector<KnownValue>& values) {
    collect_private_keys(text, values);
    const std::vector<std::string_view> lines = kit::split_lines(kit::trim(kit::strip_bom(text)));
    for (const std::string_view line : lines) {
        const std::string_view name = line.substr(0, skip_forward(line, 0, k_base64url));
        collect_url_passwords(get_byte(line, name.size()) == '=' ? name : "url-password", line,
                              values);
        collect_assignments(line, values);
        collect_positional_values(kit::trim(line), lines.size() == 1, values);
    }
}

} // namespace gatehouse::secrets
