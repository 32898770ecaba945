#include "secrets/detector/names.hpp"

#include "secrets/detector/characters.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

/// Removes the last word of a name such as `DB_PASS` or `clientSecret`, and returns it lower-cased.
std::string take_last_word(std::string_view& name) {
    constexpr ByteSet k_joiners = make_byte_set("0-9_. -");
    const std::size_t end = skip_backward(name, name.size(), k_joiners);
    std::size_t begin = skip_backward(name, end, k_lowercase);
    begin = skip_backward(name, begin, k_uppercase, begin == end ? end : 1);
    std::string word = kit::to_lowercase(name.substr(begin, end - begin));
    name = name.substr(0, begin);
    return word;
}

NameKind classify_key_name(std::string_view qualifier, bool is_upper_case) {
    if (kit::is_one_of(qualifier,
                       {"api", "access", "secret", "private", "account", "auth", "master",
                        "license", "signing", "encryption", "app", "subscription"})) {
        return NameKind::credential;
    }
    if (kit::is_one_of(qualifier,
                       {"foreign", "sort",   "cache",  "partition", "row",     "object",  "site",
                        "host",    "gpg",    "pgp",    "socket",    "dedup",   "hash",    "index",
                        "query",   "map",    "lock",   "file",      "blob",    "issue",   "unique",
                        "item",    "node",   "entity", "record",    "message", "task",    "job",
                        "state",   "lookup", "group",  "content",   "asset",   "request", "run"})) {
        return NameKind::other;
    }
    if (kit::is_one_of(qualifier, {"", "this", "self", "primary", "project"}) ||
        qualifier.size() == 1) {
        return NameKind::ambiguous;
    }
    if (is_upper_case) {
        return NameKind::credential;
    }
    return kit::is_one_of(qualifier,
                          {"priv",           "application", "client",   "admin",     "service",
                           "shared",         "hmac",        "consumer", "write",     "functions",
                           "session",        "jwt",         "aes",      "sdk",       "server",
                           "unseal",         "recovery",    "deploy",   "ingestion", "integration",
                           "instrumentation"})
               ? NameKind::probable
               : NameKind::qualified_key;
}

NameKind classify_last_word(std::string_view last, std::string_view previous,
                            std::string_view name) {
    if (has_any_suffix(last, {"password", "passwd", "passphrase", "dbpass", "sshpass", "storepass",
                              "keypass", "requirepass", "masterauth", "bindpw", "rootpw",
                              "authpass", "smtppass"})) {
        return NameKind::password;
    }
    if (kit::is_one_of(last, {"pass", "pwd", "pw", "passcode"})) {
        const bool is_other_pass =
            kit::is_one_of(previous, {"old", "single", "two", "multi"}) || name == "proxy_pass";
        return is_other_pass ? NameKind::ambiguous : NameKind::password;
    }
    if (last == "key") {
        const NameKind kind = classify_key_name(previous, !has_any(name, k_lowercase));
        // A header, such as `Fastly-Key`.
        return kind == NameKind::qualified_key && name.ends_with("-Key") ? NameKind::probable
                                                                         : kind;
    }
    if (kit::is_one_of(last, {"tokens", "secrets", "passwords", "psk"}) ||
        (last == "keys" && previous == "api")) {
        return NameKind::qualified_key;
    }
    if (has_any_suffix(last, {"secret", "token", "apikey", "secretkey", "accesskey", "privatekey",
                              "authkey", "appkey", "presharedkey"}) ||
        has_any_suffix(name, {"_auth", "_AUTH", "_PAT"})) {
        return NameKind::credential;
    }
    if (kit::is_one_of(last, {"authorization", "authentication", "credential", "credentials",
                              "creds", "pat", "salt", "pepper", "bearer", "licensekey"}) ||
        (last == "string" && previous == "secret") || name == "appid") {
        return NameKind::probable;
    }
    const bool is_ambiguous =
        kit::is_one_of(last, {"auth", "cookie", "session", "sessionid", "jsessionid", "sig"}) ||
        (last == "signature" && kit::is_one_of(previous, {"amz", "goog"}));
    return is_ambiguous ? NameKind::ambiguous : NameKind::other;
}

/// Classifies a name whose last word only qualifies it: `TOKEN_GITHUB`, `apiKeyStaging`.
NameKind classify_suffixed_name(std::string_view last, std::string_view rest) {
    if (kit::is_one_of(last,
                       {"id",     "ids",       "name",    "file",     "path",        "dir",
                        "url",    "uri",       "type",    "hash",     "digest",      "sha",
                        "md",     "arn",       "ref",     "version",  "fingerprint", "uuid",
                        "prefix", "address",   "mint",    "account",  "checksum",    "guid",
                        "chars",  "alphabet",  "charset", "pattern",  "regex",       "sid",
                        "public", "signature", "program", "contract", "accessor",    "etag"})) {
        return NameKind::other;
    }
    const std::string word = take_last_word(rest);
    const bool is_key = word == "key" && kit::is_one_of(take_last_word(rest), {"api", "secret"});
    return is_key || kit::is_one_of(word, {"secret", "token", "password", "apikey"})
               ? NameKind::qualified_key
               : NameKind::other;
}

} // namespace

NameKind classify_name(const std::string_view name) {
    std::string_view rest = name;
    std::string last = take_last_word(rest);
    if (kit::is_one_of(last, {"base", "value", "data", "hex", "b", "v", "prod", "dev", "production",
                              "staging", "live", "old", "new", "primary", "secondary"})) {
        last = take_last_word(rest);
    }
    const std::string_view qualifiers = rest;
    const std::string previous = take_last_word(rest);
    if (kit::is_one_of(previous, {"next", "page", "continuation", "pagination", "sync", "public",
                                  "pub", "publishable", "hashed", "csrf", "xsrf", "cancel",
                                  "idempotency", "first", "second", "max"}) ||
        (last == "token" && previous == "key")) {
        return NameKind::other;
    }
    const NameKind kind = classify_last_word(last, previous, name);
    if (kind == NameKind::other) {
        return classify_suffixed_name(last, qualifiers);
    }
    // These usually name a switch or a reference.
    return kit::is_one_of(previous, {"no", "ask", "with", "show", "use", "skip", "has", "is",
                                     "generate", "prompt", "existing", "pull"})
               ? NameKind::ambiguous
               : kind;
}

} // namespace gatehouse::secrets
