// Finds the credentials that their position identifies: in URLs, headers, SQL, calls and commands.
#include "secrets/detector/command_arguments.hpp"
#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

#include <gatehouse/kit/slices.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/urls.hpp>

namespace gatehouse::secrets {
namespace {

constexpr ByteSet k_userinfo_bytes = k_graphic - k_quotes - make_byte_set("<>\\");
constexpr ByteSet k_line_bytes = k_graphic | k_blanks;
constexpr std::size_t k_min_bare_token_length = 20;

/// Its position marks `password` as one, so it need not be random unless `host` is an example.
bool is_login_password(const Scan& scan, std::string_view password, std::string_view user = {},
                       std::string_view host = {}) {
    if (scan.accepts_literal(password) || is_secret_value(password, NameKind::password)) {
        return true;
    }
    return password.size() >= 6 && !password.ends_with("1234") && password != user &&
           has_only(password, k_graphic) && has_any(password, k_letters) &&
           (has_any(password, k_digits) || measure_randomness(password) >= 45) &&
           !is_reference(password) && !is_example_value(password) &&
           !is_common_password(password) &&
           !has_substring(host, {"example", "localhost", "127.0.0.1", ".test", ".invalid"});
}

/// Returns the URL's text from `begin`, which follows `://`, to its end or to another URL.
std::string_view find_url_rest(const Scan& scan, std::size_t begin) {
    const std::string_view text = scan.text.substr(begin, kit::k_max_url_length);
    // In a command, a quote before the first `@` may be part of the password.
    bool allows_any_byte = scan.policy == ValuePolicy::any_literal;
    std::size_t end = 0;
    for (; end < text.size() && (text[end] != ':' || !text.substr(end).starts_with("://")); ++end) {
        if (allows_any_byte ? k_whitespace.contains(text[end])
                            : !k_userinfo_bytes.contains(text[end])) {
            break;
        }
        allows_any_byte = allows_any_byte && text[end] != '@';
    }
    return text.substr(0, end);
}

void match_url_user(Scan& scan, std::string_view user) {
    if (user.size() >= k_min_bare_token_length &&
        (is_secret_value(user, NameKind::credential) ||
         (scan.accepts_literal(user) && has_any(user, k_digits) && !user.contains('.')))) {
        scan.add_secret(user, "url-token", SecretKind::url_password);
    }
}

/// Matches `user:password` in a URL that is cut off before the `@`.
void match_truncated_password(Scan& scan, std::string_view url, std::size_t url_begin) {
    const std::string_view user = kit::slice_before(url, "@/:[");
    if (!url.substr(user.size()).starts_with(':') || kit::has_leading_host(user)) {
        return;
    }
    std::string_view password = url.substr(user.size() + 1);
    password = password.substr(0, std::min(password.find("..."), password.find("…")));
    const std::size_t end = url_begin + user.size() + 1 + password.size();
    if (!kit::is_number(kit::slice_before(password, "/")) && is_truncated_after(scan.text, end) &&
        ((end < scan.text.size() && scan.accepts_literal(password)) ||
         (!password.contains('/') && is_secret_value(password, NameKind::password)))) {
        scan.add_secret(password, "url-password", SecretKind::url_password);
    }
}

/// Returns the positional string literals in the argument list that starts at `offset`.
std::vector<std::string_view> list_string_arguments(std::string_view text, std::size_t offset) {
    constexpr std::size_t k_max_arguments_length = 400;
    const std::string_view arguments = text.substr(offset, k_max_arguments_length);
    std::vector<std::string_view> literals;
    char previous = '(';
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const char c = arguments[index];
        if (std::string_view("()[]{};").contains(c)) {
            break;
        }
        if (c == '"' || c == '\'') {
            const std::size_t end = arguments.find(c, index + 1);
            if (end == std::string_view::npos) {
                break;
            }
            if (previous == '(' || previous == ',') {
                literals.push_back(arguments.substr(index + 1, end - index - 1));
            }
            index = end;
        }
        const bool is_bytes_prefix = c == 'b' && k_quotes.contains(get_byte(arguments, index + 1));
        previous = k_whitespace.contains(c) || is_bytes_prefix ? previous : c;
    }
    return literals;
}

bool is_bare_token(std::string_view value, NameKind kind) {
    return value.size() >= k_min_bare_token_length && measure_randomness(value) >= 45 &&
           has_any(value, k_digits) && is_secret_value(value, kind);
}

} // namespace

std::size_t match_url_password(Scan& scan, Range trigger) {
    constexpr ByteSet k_scheme_bytes = k_alphanumeric | make_byte_set("+");
    constexpr ByteSet k_host_bytes = k_base64url | make_byte_set(".");
    const std::string_view url = find_url_rest(scan, trigger.end);
    if (!url.contains('@')) {
        match_truncated_password(scan, url, trigger.end);
        return trigger.end;
    }
    const std::string_view user = kit::slice_before(url, "@/:");
    const std::string_view scheme =
        scan.get_text({skip_backward(scan.text, trigger.begin, k_scheme_bytes, 16), trigger.begin});
    if (const auto end = kit::find_password_end(scheme, url)) {
        const std::string_view password = kit::slice_after(url.substr(0, *end), ":");
        const std::string_view host =
            url.substr(*end, skip_forward(url, *end + 1, k_host_bytes) - *end);
        const bool is_password = is_login_password(scan, password, user, host);
        if (is_password) {
            scan.add_secret(password, "url-password", SecretKind::url_password);
        }
        // In `TOKEN:x-oauth-basic@` and `KEY:@` the user is the secret.
        if (!is_password || !has_any(password, k_digits)) {
            match_url_user(scan, user);
        }
    } else if (url.substr(user.size()).starts_with('@')) {
        match_url_user(scan, user);
    }
    return trigger.end;
}

/// Go's `user:password@tcp(host)`, and `jdbc:oracle:thin:user/password@host`.
std::size_t match_dsn_password(Scan& scan, Range trigger) {
    constexpr std::size_t k_max_login_length = 256;
    const std::string_view text = scan.text;
    const bool is_oracle = text[trigger.begin] != '@';
    std::string_view login = scan.get_text(
        is_oracle ? Range{trigger.end,
                          skip_forward(text, trigger.end, k_userinfo_bytes, k_max_login_length)}
                  : Range{skip_backward(text, trigger.begin, k_userinfo_bytes, k_max_login_length),
                          trigger.begin + 1});
    if (const std::size_t scheme_end = login.find("://"); scheme_end != std::string_view::npos) {
        login.remove_prefix(scheme_end + 3);
    }
    if (login.contains('@') && !login.starts_with('@')) {
        const std::string_view password =
            kit::slice_after(login.substr(0, login.rfind('@')), is_oracle ? "/" : ":");
        if (is_login_password(scan, password)) {
            scan.add_secret(password, "url-password", SecretKind::url_password);
        }
    }
    return trigger.end;
}

/// `IDENTIFIED [WITH plugin] BY 'x'`, and `SET PASSWORD FOR user = 'x'`.
std::size_t match_sql_password(Scan& scan, Range trigger) {
    constexpr std::size_t k_max_clause_length = 80;
    const std::string_view text = scan.text;
    const std::string clause = kit::to_lowercase(scan.get_text(
        {trigger.end - 1, skip_forward(text, trigger.end, k_line_bytes, k_max_clause_length)}));
    const bool is_identified = to_lowercase(text[trigger.begin]) == 'i';
    const std::string_view keyword = is_identified ? " by " : "=";
    const std::size_t position = clause.find(keyword);
    if (position == std::string::npos) {
        return trigger.end;
    }
    const std::size_t begin =
        skip_forward(text, trigger.end - 1 + position + keyword.size(), k_blanks, 8);
    const char quote = get_byte(text, begin);
    std::string_view password;
    if (quote == '\'' || quote == '"') {
        password = find_quoted_literal(text.substr(begin + 1), quote);
    } else if (is_identified &&
               kit::to_lowercase(get_text_before(text, trigger.begin, k_max_clause_length))
                   .contains("user ")) {
        constexpr ByteSet k_identifier_bytes = k_alphanumeric | make_byte_set("_#$");
        password = scan.get_text({begin, skip_forward(text, begin, k_identifier_bytes, 128)});
    }
    if (scan.accepts_literal(password) || is_secret_value(password, NameKind::password) ||
        is_chosen_password(password, true)) {
        scan.add_secret(password, "password");
    }
    return begin + password.size();
}

std::size_t match_authorization(Scan& scan, Range trigger) {
    constexpr ByteSet k_token68 = k_base64 | make_byte_set("_.~=|:%!-");
    constexpr ByteSet k_punctuation = make_byte_set(".:!");
    const std::size_t end = skip_forward(scan.text, trigger.end, k_token68);
    std::string_view value = scan.get_text({trigger.end, end});
    value = value.substr(0, skip_backward(value, value.size(), k_punctuation));
    if (is_secret_value(value, NameKind::credential)) {
        scan.add_secret(value, "authorization");
    }
    return end - std::min(end, trigger.end - trigger.begin);
}

std::size_t match_cookies(Scan& scan, Range trigger) {
    constexpr ByteSet k_header_bytes = k_line_bytes - k_quotes - make_byte_set("\\");
    constexpr ByteSet k_separator_bytes = k_blanks | k_quotes | make_byte_set(":");
    const std::string_view text = scan.text;
    const std::size_t begin = skip_forward(text, trigger.end, k_separator_bytes, 6);
    if (!scan.get_text({trigger.end, begin}).contains(':')) {
        return trigger.end;
    }
    const std::string_view header =
        scan.get_text({begin, skip_forward(text, begin, k_header_bytes)});
    if (header.contains('=') && text[trigger.end] == ':' && scan.accepts_literal(header)) {
        scan.add_secret(header, "cookie");
    }
    for (std::string_view rest = header; !rest.empty();) {
        std::string_view value = kit::trim(kit::take_field(rest, ';'));
        const std::string_view name = kit::take_field(value, '=');
        value = kit::slice_before(value, " ,");
        if (has_only(name, k_base64url | make_byte_set(".")) &&
            is_bare_token(value, NameKind::credential)) {
            scan.add_secret(value, "cookie");
        }
    }
    return begin + header.size();
}

/// `Client("KEY")`, `login("user", "PASSWORD")`, `auth=("user", "PASSWORD")`.
std::size_t match_call_arguments(Scan& scan, Range trigger) {
    const std::string_view text = scan.text;
    const std::size_t name_end = skip_forward(text, trigger.end, k_letters, 24);
    std::size_t offset = skip_forward(text, name_end, make_byte_set("=: "), 3);
    if (text.substr(offset).starts_with(".new(") || text.substr(offset).starts_with("new(")) {
        offset = text.find('(', offset);
    }
    const char bracket = get_byte(text, offset);
    const char initial = to_lowercase(text[trigger.begin]);
    if (bracket != '(' && (bracket != '[' || initial != 'a')) {
        return name_end;
    }
    const bool takes_password =
        !kit::is_one_of(kit::to_lowercase(scan.get_text(trigger)), {"client", "hmac"});
    const std::vector<std::string_view> literals = list_string_arguments(text, offset + 1);
    for (std::size_t index = 0; index < literals.size(); ++index) {
        const std::string_view value = literals[index];
        if (is_bare_token(value, NameKind::qualified_key)) {
            scan.add_secret(value, "secret");
        } else if (takes_password && index > 0 && !value.contains('.') &&
                   has_any(value, k_digits) && measure_randomness(value) >= 45 &&
                   is_secret_value(value, NameKind::password)) {
            scan.add_secret(value, "password");
        }
    }
    return offset;
}

std::size_t match_command_arguments(Scan& scan, Range trigger) {
    constexpr std::size_t k_max_command_length = 1024;
    const std::string_view text = scan.text;
    std::size_t end = skip_forward(text, trigger.end, k_line_bytes, k_max_command_length);
    while (text.substr(end - 1).starts_with("\\\n") && end - trigger.end < k_max_command_length) {
        end = skip_forward(text, end + 1, k_line_bytes, k_max_command_length);
    }
    const std::string_view command =
        scan.get_text({skip_backward(text, trigger.begin, k_line_bytes, 128), end});
    if (!has_substring(command, {" -", "sqlplus ", "vault login "})) {
        return end;
    }
    for (const std::string_view value : find_command_secrets(command)) {
        if (!has_any_suffix(value, {",", ";"}) &&
            (is_secret_value(value, NameKind::password) || is_chosen_password(value, false))) {
            scan.add_secret(value, "password");
        }
    }
    return end;
}

std::string_view find_nearby_token(std::string_view text, std::size_t offset, int max_word_count) {
    constexpr ByteSet k_gap_bytes = k_blanks | k_quotes | make_byte_set(":({*|[");
    constexpr ByteSet k_first_gap_bytes = k_gap_bytes | make_byte_set("]=,&?!>\\");
    constexpr ByteSet k_word_bytes = k_base64 | make_byte_set("_.~=-");
    constexpr ByteSet k_period = make_byte_set(".");
    std::array<std::string_view, k_max_nearby_word_count> words;
    for (int index = 0; index < max_word_count; ++index) {
        const std::size_t begin =
            skip_forward(text, offset, index == 0 ? k_first_gap_bytes : k_gap_bytes, 12);
        if (begin == offset) {
            break;
        }
        offset = skip_forward(text, begin, k_word_bytes, 1024);
        const std::size_t end = skip_backward(text, offset, k_period, offset - begin);
        const std::string_view word = text.substr(begin, end - begin);
        if (word.size() >= k_min_bare_token_length) {
            const bool is_token = !word.substr(0, word.size() - 2).contains('=') &&
                                  get_byte(text, offset) != '(' &&
                                  is_bare_token(word, NameKind::credential) &&
                                  std::ranges::none_of(words, is_identifier_label);
            return is_token ? word : "";
        }
        if (word.empty() || end != offset) {
            break;
        }
        words.at(static_cast<std::size_t>(index)) = word;
    }
    return {};
}

} // namespace gatehouse::secrets
