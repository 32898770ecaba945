// Finds a value that is assigned to a secret's name.
#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_max_name_length = 96;
constexpr std::size_t k_min_value_length = 8;
constexpr ByteSet k_qualified_name_bytes = k_base64url | make_byte_set(".");

std::size_t find_quoted_end(std::string_view text, std::size_t begin,
                            const Assignment& assignment) {
    ByteSet delimiters;
    delimiters.insert(assignment.quote);
    delimiters.insert('\\');
    std::size_t end = skip_forward(text, begin, k_graphic - delimiters);
    while (!assignment.is_quote_escaped && get_byte(text, end) == '\\' &&
           (std::string_view("/\\\"$").contains(get_byte(text, end + 1)) ||
            text.substr(end + 1).starts_with("u00"))) {
        end = skip_forward(text, end + 2, k_graphic - delimiters);
    }
    return end;
}

/// Whether `assignment` starts a line of a configuration file, where a value may contain any
/// punctuation. A file name, a line number, `export` and list markers may precede it.
bool is_configuration_line(std::string_view text, const Assignment& assignment) {
    constexpr ByteSet k_margin = make_byte_set("0-9 \t:+#-");
    const std::size_t margin = skip_backward(text, assignment.name.begin, k_margin, 64);
    return assignment.separator <= Separator::colon &&
           (margin == 0 || text[margin - 1] == '\n' || text[margin] == ':' ||
            has_any_suffix(text.substr(0, margin), {"export", "→", "ENV", "set"}));
}

/// Whether an unquoted value is code: a call, a subscript or a member access.
bool is_expression(std::string_view value, char next) {
    constexpr ByteSet k_identifier = k_alphanumeric | make_byte_set("_$");
    constexpr ByteSet k_callee = k_identifier | make_byte_set(".");
    constexpr ByteSet k_operators = make_byte_set(".?!|=:+*/-");
    if (next == '(' || next == '[' || next == '{') {
        return true;
    }
    const std::size_t first_end = skip_forward(value, 0, k_identifier);
    const std::size_t callee_end = skip_forward(value, 0, k_callee);
    const char after_callee = get_byte(value, callee_end);
    const bool has_brackets =
        ((after_callee == '(' && value.contains(')')) ||
         (after_callee == '[' && value.contains(']'))) &&
        (has_any_suffix(value, {")", "]"}) || measure_randomness(value.substr(0, callee_end)) < 40);
    const bool is_member_access = value.size() < 40 && value.contains('.') &&
                                  has_only(value, k_identifier | k_operators) &&
                                  (first_end < 5 || measure_randomness(value) < 55);
    const bool is_constant = (value.starts_with("0x") && value.size() < 34) ||
                             (value.contains('_') && has_only(value, k_identifier) &&
                              (!has_any(value, k_lowercase) || measure_randomness(value) < 50));
    return has_brackets || is_member_access || is_constant ||
           has_any_suffix(value, {",", ";", "("});
}

std::size_t find_unquoted_end(std::string_view text, std::size_t begin,
                              const Assignment& assignment, NameKind kind) {
    constexpr ByteSet k_unquoted_bytes = k_graphic - k_quotes - make_byte_set(",;&<>(){}[]\\");
    constexpr ByteSet k_field_bytes = k_graphic - k_quotes - make_byte_set(";\\");
    constexpr ByteSet k_period = make_byte_set(".");
    if (assignment.separator == Separator::element) {
        return skip_forward(text, begin, k_graphic - make_byte_set("<]"));
    }
    // A field of a connection string.
    if (kind == NameKind::password && assignment.separator == Separator::equals &&
        get_text_before(text, assignment.name.begin, 2).contains(';') &&
        k_uppercase.contains(text[assignment.name.begin])) {
        return skip_forward(text, begin, k_field_bytes);
    }
    std::size_t end = skip_forward(text, begin, k_unquoted_bytes);
    // In a password, `&` ends the value only if another parameter follows.
    while (kind == NameKind::password && get_byte(text, end) == '&' &&
           get_byte(text, end + 1) != '&' && !text.substr(end).starts_with("&amp;") &&
           get_byte(text, skip_forward(text, end + 1, k_qualified_name_bytes)) != '=') {
        end = skip_forward(text, end + 1, k_unquoted_bytes);
    }
    if (is_configuration_line(text, assignment)) {
        const std::size_t word_end = skip_forward(text, end, k_graphic - k_quotes);
        const std::string_view rest = text.substr(end, word_end - end);
        const bool has_more_fields = rest.contains('=') && !rest.starts_with('(') &&
                                     (kind != NameKind::password || rest.size() > 16);
        if (!has_more_fields && !rest.contains("\\n") && !has_any_suffix(rest, {";", ","}) &&
            !k_quotes.contains(get_byte(text, word_end)) &&
            (rest.size() > 1 || assignment.separator == Separator::equals)) {
            end = word_end;
        }
    }
    return std::max(begin, skip_backward(text, end, k_period));
}

/// Returns the offset after the scheme in `Token x` or `Zoho-oauthtoken x`, or `begin`.
std::size_t skip_authorization_scheme(std::string_view text, std::size_t begin,
                                      std::string_view name) {
    constexpr ByteSet k_scheme_bytes = k_letters | make_byte_set("-");
    const std::size_t end = skip_forward(text, begin, k_scheme_bytes, 24);
    if (get_byte(text, end) != ' ') {
        return begin;
    }
    const bool is_scheme =
        name.ends_with("uthorization") || name.ends_with("UTHORIZATION") ||
        kit::is_one_of(text.substr(begin, end - begin), {"Token", "token", "Bot", "ApiKey", "Key"});
    return is_scheme ? end + 1 : begin;
}

/// Whether the syntax of `assignment` is also common in prose and code, so that its value must be
/// more clearly random.
bool is_weak_assignment(std::string_view name, const Assignment& assignment) {
    return assignment.separator == Separator::expression ||
           (assignment.separator == Separator::blank && name[0] != '-');
}

bool is_accepted_value(std::string_view name, const Assignment& assignment, std::string_view value,
                       NameKind kind) {
    const bool is_quoted = assignment.quote != '\0';
    if (!is_weak_assignment(name, assignment)) {
        return is_secret_value(value, kind);
    }
    // In `"Bearer " + f(x) + "`, the quote closes a string.
    const bool is_code = has_substring(value, {"Key", "Token", "Password", "Secret", "+$"}) ||
                         (value.contains('(') && value.contains(')')) || value.starts_with(')');
    return !is_code && is_secret_value(value, kind) &&
           (is_quoted || (has_any(value, k_digits) && measure_randomness(value) >= 45));
}

/// Appends the value of `assignment` if it is random. Returns the value's end.
std::size_t match_random_value(Scan& scan, const Assignment& assignment, NameKind kind) {
    const std::string_view text = scan.text;
    const std::string_view name = scan.get_text(assignment.name);
    const std::size_t begin = skip_authorization_scheme(text, assignment.value_begin, name);
    const bool is_quoted = assignment.quote != '\0';
    const std::size_t end = is_quoted ? find_quoted_end(text, begin, assignment)
                                      : find_unquoted_end(text, begin, assignment, kind);
    const std::string_view value = scan.get_text({begin, end});
    const char next = get_byte(text, end);
    if (value.size() < k_min_value_length ||
        (is_quoted ? next == ' ' : is_expression(value, next))) {
        return end;
    }
    const std::string_view secret_name = kind == NameKind::password ? "password" : "secret";
    if (kind == NameKind::credential && is_truncated_after(text, end)) {
        kind = NameKind::password; // Has the lowest minimum length.
    }
    const bool is_chosen = secret_name == "password" &&
                           (is_quoted || !is_weak_assignment(name, assignment)) &&
                           is_chosen_password(value, is_quoted);
    if (is_chosen || is_accepted_value(name, assignment, value, kind)) {
        scan.add_secret(value, secret_name);
    }
    return end;
}

/// Returns the whole name around `trigger`.
Range find_name(std::string_view text, Range trigger) {
    const std::size_t word_end = trigger.end - (text[trigger.end - 1] == '=' ? 1 : 0);
    Range name{skip_backward(text, trigger.begin, k_qualified_name_bytes, k_max_name_length),
               skip_forward(text, word_end, k_base64url, k_max_name_length)};
    // The `n` of a `\n` is not part of it.
    if (get_byte(text, name.begin - 1) == '\\' && name.begin < trigger.begin) {
        ++name.begin;
    }
    return name;
}

NameKind classify_name_in_context(std::string_view text, Range name, bool is_prose) {
    const std::string_view word = text.substr(name.begin, name.end - name.begin);
    const char previous = get_byte(text, name.begin - 1);
    const std::string lower_word = kit::to_lowercase(word.substr(0, 6));
    if (lower_word == "pass" && is_prose) {
        return NameKind::other;
    }
    if (kit::is_one_of(lower_word, {"key", "sig"}) && (previous == '?' || previous == '&')) {
        return NameKind::qualified_key;
    }
    if (previous != ' ' || !kit::is_one_of(lower_word, {"key", "token"})) {
        return classify_name(word);
    }
    // A label of two words, such as `API key:` or `page token:`.
    const std::size_t begin = skip_backward(text, name.begin - 1, k_letters, 16);
    const NameKind kind = classify_name(text.substr(begin, name.end - begin));
    if (lower_word == "token") {
        return kind == NameKind::other ? kind : NameKind::credential;
    }
    return kind == NameKind::qualified_key ? NameKind::ambiguous
                                           : std::min(kind, NameKind::probable);
}

void match_nearby_token(Scan& scan, Range name, const std::optional<Assignment>& assignment) {
    const std::string_view text = scan.text;
    const bool is_prose = assignment && assignment->separator == Separator::blank;
    const bool is_label = assignment && assignment->separator == Separator::colon;
    const std::string_view token =
        find_nearby_token(text, name.end, is_prose || is_label ? k_max_nearby_word_count : 2);
    // A path's last component names a file or a package.
    if (token.empty() || get_byte(text, name.begin - 1) == '/') {
        return;
    }
    const NameKind kind = classify_name_in_context(text, name, is_prose);
    const bool is_key_in_prose = kind != NameKind::other && is_prose &&
                                 to_lowercase(text[name.end - 1]) == 'y' &&
                                 is_secret_value(token, NameKind::ambiguous);
    if (kind >= NameKind::probable || is_key_in_prose) {
        scan.add_secret(token, kind == NameKind::password ? "password" : "secret");
    }
}

/// Rejects most words of prose and code before their name is classified.
bool has_long_value(std::string_view text, const Assignment& assignment) {
    const std::size_t begin = assignment.value_begin;
    return skip_forward(text, begin, k_graphic, k_min_value_length) == begin + k_min_value_length ||
           assignment.separator != Separator::blank;
}

/// Returns the offset at which to resume.
std::size_t match_assigned_value(Scan& scan, const Assignment& assignment) {
    const std::string_view text = scan.text;
    const Range name = assignment.name;
    if (scan.policy == ValuePolicy::random && !has_long_value(text, assignment)) {
        return name.end;
    }
    const bool is_prose = assignment.separator == Separator::blank && text[name.begin] != '-';
    const NameKind kind = classify_name_in_context(text, name, is_prose);
    if (kind == NameKind::other) {
        return name.end;
    }
    if (scan.policy == ValuePolicy::any_literal) {
        if (const std::string_view value = find_literal_value(text, assignment, kind);
            scan.accepts_literal(value)) {
            scan.add_secret(value, "secret");
            return scan.secrets.back().end;
        }
    }
    if (is_prose && kind < NameKind::probable) {
        return name.end;
    }
    // A rejected value may contain another assignment, as a URL does, so its end is scanned again.
    constexpr std::size_t k_rescanned_length = 256;
    const std::size_t end = match_random_value(scan, assignment, kind);
    return end - std::min(end - name.end, k_rescanned_length);
}

} // namespace

bool Scan::accepts_literal(std::string_view value) const {
    return policy == ValuePolicy::any_literal && !is_placeholder(value);
}

std::size_t match_assignment(Scan& scan, Range trigger) {
    const std::string_view text = scan.text;
    const Range name = find_name(text, trigger);
    // A longer run is encoded data.
    if (name.end - name.begin >= k_max_name_length) {
        return name.end;
    }
    const std::optional<Assignment> assignment = parse_assignment(text, name);
    const std::size_t secret_count = scan.secrets.size();
    const std::size_t resume_offset =
        assignment ? match_assigned_value(scan, *assignment) : name.end;
    if (scan.secrets.size() == secret_count) {
        match_nearby_token(scan, name, assignment);
    }
    return resume_offset;
}

} // namespace gatehouse::secrets
