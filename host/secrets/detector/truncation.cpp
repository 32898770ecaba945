// Recognizes where a client or a tool has cut its output.
#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_max_notice_length = 64;
constexpr std::string_view k_ellipsis = "…";

bool has_truncation_word(std::string_view text) {
    return has_substring(text, {"truncated", "TRUNCATED", "Truncated", "omitted", "OMITTED"});
}

/// Returns the extent of a notice such as `... [12 lines truncated] ...` or `…9 tokens truncated…`
/// around `word`, or an empty range.
Range find_truncation_notice(std::string_view text, Range word) {
    constexpr ByteSet k_notice_bytes = k_alphanumeric | make_byte_set(" ,:-");
    constexpr ByteSet k_delimiters = make_byte_set("[]<>.") | k_whitespace;
    std::size_t begin = skip_backward(text, word.begin, k_notice_bytes, k_max_notice_length);
    std::size_t end = skip_forward(text, word.end, k_notice_bytes, k_max_notice_length);
    const std::string_view before = text.substr(0, begin);
    if (before.ends_with(k_ellipsis) && text.substr(end).starts_with(k_ellipsis)) {
        return {begin - k_ellipsis.size(), end + k_ellipsis.size()};
    }
    if (!before.ends_with('[') && !before.ends_with('<') && !before.ends_with("...")) {
        return {};
    }
    begin = skip_backward(text, begin, k_delimiters, 12);
    end = skip_forward(text, end, k_delimiters, 12);
    return {begin, end};
}

void add_fragment(Scan& scan, std::size_t begin, std::size_t end) {
    const std::string_view run = scan.text.substr(begin, end - begin);
    if (has_any(run, k_uppercase) && has_any(run, k_lowercase) && measure_randomness(run) >= 45 &&
        is_secret_value(run, NameKind::password)) {
        scan.secrets.push_back({begin, end, "truncated-secret", SecretKind::fragment});
    }
}

} // namespace

bool is_truncated_after(std::string_view text, std::size_t offset) {
    const std::string_view rest = text.substr(offset, k_max_notice_length);
    if (rest.empty() || rest.starts_with("...") || rest.starts_with(k_ellipsis)) {
        return true;
    }
    const std::string_view notice = rest.substr(skip_forward(rest, 0, k_whitespace));
    return (notice.starts_with('[') || notice.starts_with('<') || notice.starts_with("...") ||
            notice.starts_with(k_ellipsis)) &&
           has_truncation_word(notice);
}

bool is_truncated_before(std::string_view text, std::size_t offset) {
    const std::string_view before = get_text_before(text, offset, k_max_notice_length);
    const std::string_view notice = kit::trim(before);
    return before.empty() || before.ends_with("...") || before.ends_with(k_ellipsis) ||
           ((notice.ends_with(']') || notice.ends_with('>') || notice.ends_with("...")) &&
            has_truncation_word(notice));
}

/// The cut may have removed a secret's prefix or name, so any random run beside it is redacted.
std::size_t match_truncated_fragments(Scan& scan, Range trigger) {
    constexpr ByteSet k_fragment_bytes = k_base64 | k_base64url;
    const Range notice = find_truncation_notice(scan.text, trigger);
    if (notice.begin == notice.end) {
        return trigger.end;
    }
    add_fragment(scan, skip_backward(scan.text, notice.begin, k_fragment_bytes), notice.begin);
    const std::size_t end = skip_forward(scan.text, notice.end, k_fragment_bytes);
    add_fragment(scan, notice.end, end);
    return notice.end;
}

} // namespace gatehouse::secrets
