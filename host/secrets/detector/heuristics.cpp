#include "secrets/detector/heuristics.hpp"

#include "secrets/detector/characters.hpp"

#include <gatehouse/kit/slices.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

/// For each letter, the letters that commonly follow it in English and in identifiers.
constexpr auto k_common_successors = [] {
    constexpr auto k_rows = std::to_array<std::string_view>({"bcdgiklmnprstuvwxy",
                                                             "aeilorsuy",
                                                             "acehiklortu",
                                                             "abdeiorsu",
                                                             "acdefglmnpqrstvwxy",
                                                             "aefiloru",
                                                             "aehilnoru",
                                                             "aeiotu",
                                                             "abcdefglmnoprstvxz",
                                                             "aeosu",
                                                             "aeis",
                                                             "adeilostuy",
                                                             "abeimopu",
                                                             "acdefginostuvy",
                                                             "abcdfgiklmnoprstuvw",
                                                             "aehiloprstu",
                                                             "u",
                                                             "acdegikmnorstuvy",
                                                             "acehiopstuwy",
                                                             "acehioprstuy",
                                                             "abcefgilmnprst",
                                                             "aeio",
                                                             "aehinor",
                                                             "aeipt",
                                                             "eilmnops",
                                                             "aeio"});
    std::array<ByteSet, 26> sets;
    std::ranges::transform(k_rows, sets.begin(), parse_byte_set);
    return sets;
}();

/// The starts of test values, and of the example credentials in RFC 5849, 6749, 6750 and 7617.
constexpr auto k_example_prefixes = std::to_array<std::string_view>(
    {"QWxhZGRpbj", "mF_9.B5f", "2YotnFZFEj", "tGzv3JOkF0", "czZCaGRSa3", "h480djs9", "ad180jjd",
     "0685bd9184", "45ghiukl", "test-", "9djdj82h", "kkk9d7dh"});

/// Returns from 0 for a pair that is usual in a word to 2 for an unusual one.
std::size_t score_pair(char first, char second) {
    if (!kit::is_letter(first) || !kit::is_letter(second)) {
        return 2;
    }
    if (k_lowercase.contains(first) && k_uppercase.contains(second)) {
        return 1;
    }
    const auto row = static_cast<std::size_t>(to_lowercase(first) - 'a');
    return k_common_successors[row].contains(to_lowercase(second)) ? 0 : 2;
}

bool is_hash_or_location(std::string_view value) {
    constexpr auto k_prefixes = std::to_array<std::string_view>(
        {"sha1-",    "SHA256:", "sha256", "sha384", "sha512",    "md5:",     "$2a$",   "$2b$",
         "$2y$",     "$5$",     "$6$",    "$y$",    "$argon2",   "$apr1$",   "pbkdf2", "scrypt:",
         "arn:",     "urn:",    "data:",  "ENC[",   "./",        "../",      "~/",     "pk_live_",
         "pk_test_", "MIIBIj",  "MIGfMA", "MFkw",   "AAAAB3Nza", "AAAAC3Nza"});
    constexpr std::size_t k_max_path_randomness = 45;
    return std::ranges::any_of(k_prefixes,
                               [&](auto prefix) { return value.starts_with(prefix); }) ||
           has_substring(value, {"://", "::", "->", "(?:", "=\""}) ||
           has_any_suffix(value, {".pem", ".key", ".json", ".txt", ".js", ".p12", ".com"}) ||
           (value.starts_with('/') && measure_randomness(value) < k_max_path_randomness);
}

/// Returns the length of the longest run of letters, digits and symbols that do not join words.
std::size_t measure_longest_part(std::string_view value) {
    std::size_t longest = 0;
    std::size_t length = 0;
    for (const char c : value) {
        length = c == '_' || c == '-' || c == '.' || c == ':' || c == ',' ? 0 : length + 1;
        longest = std::max(longest, length);
    }
    return longest;
}

/// Whether `value` starts with a conventional variable: `$DB_HOST1`, `$dbHost` or `${x}`.
bool has_leading_variable(std::string_view value) {
    if (!value.starts_with('$')) {
        return false;
    }
    const std::string_view name = kit::slice_before(value.substr(1), "$/:.-\"'\\");
    if (name.empty()) {
        return value.size() == 1;
    }
    if (kit::is_digit(name[0]) || name == "@") {
        return name.size() == 1;
    }
    return name[0] == '{' || has_only(name, make_byte_set("A-Z0-9_")) ||
           has_only(name, make_byte_set("A-Za-z_"));
}

/// Returns `value` in lower case, with letters in place of the digits and symbols that imitate
/// them.
std::string normalize_password(std::string_view value) {
    constexpr std::string_view k_substitutes = "@4031$5";
    constexpr std::string_view k_originals = "aaoeiss";
    std::string word = kit::to_lowercase(value);
    for (char& c : word) {
        c = k_substitutes.contains(c) ? k_originals[k_substitutes.find(c)] : c;
    }
    return word;
}

/// Whether `value` has the classes of characters that a secret of a name of `kind` needs.
bool has_secret_alphabet(std::string_view value, NameKind kind) {
    constexpr std::size_t k_min_single_case_length = 24;
    const bool has_digit = has_any(value, k_digits);
    const bool is_mixed_case = has_any(value, k_lowercase) && has_any(value, k_uppercase);
    const bool is_encoded = has_only(value, k_base64 | make_byte_set("_.=:~|%-"));
    if (kind <= NameKind::qualified_key) {
        // Under a name that is only `key`, hexadecimal is usually a hash or an identifier.
        const bool is_plain_key = kind == NameKind::qualified_key &&
                                  value.size() >= k_min_single_case_length &&
                                  has_only(value, k_alphanumeric);
        return is_encoded && has_digit && (is_mixed_case || is_plain_key);
    }
    return has_any(value, k_letters) && (kind == NameKind::password || is_encoded || has_digit) &&
           (has_digit || is_mixed_case || value.size() >= 16);
}

} // namespace

std::size_t measure_randomness(std::string_view value) {
    constexpr ByteSet k_scored = k_graphic - make_byte_set("_./:=,-");
    std::size_t score = 0;
    std::size_t pair_count = 0;
    for (std::size_t index = 1; index < value.size(); ++index) {
        const char first = value[index - 1];
        const char second = value[index];
        if (k_scored.contains(first) && k_scored.contains(second) &&
            !(kit::is_digit(first) && kit::is_digit(second))) {
            score += score_pair(first, second);
            ++pair_count;
        }
    }
    return pair_count == 0 ? 0 : score * 50 / pair_count;
}

bool is_example_value(std::string_view value) {
    std::size_t predictable_count = 0;
    for (std::size_t index = 1; index < value.size(); ++index) {
        const int step = value[index] - value[index - 1];
        predictable_count += step == 0 || step == 1 ? 1 : 0;
    }
    // A long token may contain a counting sequence, as in an account number.
    const bool has_sequence = value.size() < predictable_count + 24 &&
                              has_substring(value, {"12345678", "abcdefg", "ABCDEFG", "a1b2c3d4",
                                                    "abc123", "deadbeef", "sdf", "sdkf"});
    return predictable_count * 2 > value.size() || has_sequence ||
           has_substring(value, {"EXAMPLE",     "example",     "Example",  "your",     "YOUR",
                                 "Your",        "xxxxx",       "XXXXX",    "*****",    "changeme",
                                 "CHANGEME",    "dummy",       "DUMMY",    "fake",     "FAKE",
                                 "placeholder", "PLACEHOLDER", "redacted", "REDACTED", "sample",
                                 "SAMPLE"}) ||
           std::ranges::any_of(k_example_prefixes,
                               [value](auto prefix) { return value.starts_with(prefix); });
}

bool is_reference(std::string_view value) {
    constexpr std::size_t k_max_variable_randomness = 45;
    const bool is_variable =
        (value.starts_with('$') || value.starts_with('%') || value.starts_with('@')) &&
        has_only(value.substr(1), k_base64url | make_byte_set("%.:")) &&
        (!has_any(value, k_lowercase) || measure_randomness(value) < k_max_variable_randomness);
    return is_variable || has_substring(value, {"${", "$(", "{{", "#{", "%(", "<%", "[redacted"}) ||
           (value.contains('<') && value.ends_with('>')) ||
           (value.starts_with('{') && value.ends_with('}')) ||
           (value.starts_with('[') && value.ends_with(']'));
}

bool is_placeholder(std::string_view value) {
    value.remove_prefix(skip_forward(value, 0, make_byte_set("\\\"'")));
    return value.empty() || has_leading_variable(value) || value.contains("$(") ||
           value.starts_with('`') || std::ranges::count(value, '`') > 1 ||
           value.starts_with("{{") ||
           kit::is_one_of(value, {"true", "false", "null", "True", "False", "None", "NULL", "nil",
                                  "%s", "?", "-", "undefined"});
}

bool is_common_password(std::string_view value) {
    constexpr std::string_view k_common_words =
        " password passwd pass pwd secret postgres root admin mysql redis guest test testing user"
        " qwerty letmein minioadmin default development production mypassword mysecret welcome"
        " mysecretpassword supersecret token testpassword testpass rootpassword localhost "
        "undefined ";
    const std::string word = normalize_password(
        value.substr(0, skip_backward(value, value.size(), k_graphic - k_letters)));
    return k_common_words.contains(kit::concat(' ', word, ' '));
}

bool is_chosen_password(std::string_view value, bool is_quoted) {
    constexpr ByteSet k_symbols = make_byte_set("!@#$%^&*");
    constexpr ByteSet k_password_bytes = k_base64url | k_symbols | make_byte_set("+?.~");
    return value.size() >= 10 && value.size() <= 64 && has_only(value, k_password_bytes) &&
           has_any(value, k_digits) && has_any(value, k_lowercase) && has_any(value, k_uppercase) &&
           (is_quoted || has_any(value, k_symbols)) && k_alphanumeric.contains(value[0]) &&
           !is_example_value(value) && !is_common_password(value) && !is_hash_or_location(value) &&
           !has_substring(normalize_password(value), {"password", "test", "change"});
}

bool is_secret_value(std::string_view value, NameKind kind) {
    constexpr auto k_min_lengths = std::to_array<std::size_t>({SIZE_MAX, 20, 20, 12, 12, 8});
    if (value.size() < k_min_lengths[std::to_underlying(kind)] || !has_only(value, k_graphic) ||
        !has_secret_alphabet(value, kind)) {
        return false;
    }
    const std::size_t min_randomness =
        has_any(value, k_digits) && kind > NameKind::qualified_key ? 34 : 42;
    return measure_randomness(value) >= min_randomness && measure_longest_part(value) >= 7 &&
           !is_reference(value) && !is_example_value(value) && !is_hash_or_location(value) &&
           !is_common_password(value);
}

bool is_identifier_label(std::string_view word) {
    const std::string label = kit::to_lowercase(word);
    return has_any_suffix(label, {"_id", "-id"}) || word.ends_with("Id") ||
           has_substring(label,
                         {"sha1", "sha2", "sha5", "md5", "hash", "sum", "public", "=", "/"}) ||
           kit::is_one_of(label,
                          {"id",       "h1",      "uuid",  "sha",       "commit",  "fingerprint",
                           "digest",   "request", "trace", "integrity", "address", "version",
                           "revision", "etag",    "name",  "named",     "file",    "in",
                           "at",       "from",    "on",    "by"});
}

bool is_other_meaning(std::string_view name, std::string_view value) {
    return (name == "PWD" && value.starts_with('/')) || (name == "pass" && kit::is_number(value)) ||
           value.starts_with("id=");
}

bool has_leading_key(std::string_view text) {
    constexpr std::size_t k_max_key_length = 40;
    const std::size_t end = skip_forward(text, 0, make_byte_set("A-Za-z0-9_ "), k_max_key_length);
    return end > 0 && get_byte(text, end) == '=';
}

} // namespace gatehouse::secrets
