// Matches the patterns of token formats, without backtracking.
#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <boost/crc.hpp>

namespace gatehouse::secrets {
namespace {

using Segments = kit::PackedTable<Segment>;

/// Whether a word can start at `offset`, which it also can after `\n`, `%3D` or a color code.
bool is_word_start(std::string_view text, std::size_t offset) {
    if (!k_alphanumeric.contains(get_byte(text, offset - 1)) ||
        !k_alphanumeric.contains(get_byte(text, offset)) || get_byte(text, offset - 2) == '\\' ||
        get_byte(text, offset - 3) == '%' ||
        get_text_before(text, offset, 6).starts_with("\\u00")) {
        return true;
    }
    constexpr ByteSet k_parameters = make_byte_set("0-9;");
    return (text[offset - 1] == 'm' || text[offset - 1] == 'K') &&
           get_byte(text, skip_backward(text, offset - 1, k_parameters, 16) - 1) == '[';
}

/// Returns the end of the `\n` or color code that `offset` is inside, or `offset`.
std::size_t skip_escape_sequence(std::string_view text, std::size_t offset) {
    if (get_byte(text, offset - 1) == '\\') {
        return offset + 1;
    }
    constexpr ByteSet k_parameters = make_byte_set("0-9;");
    const std::size_t begin = skip_backward(text, offset, k_parameters, 16);
    const std::size_t end = skip_forward(text, offset, k_parameters, 16);
    return get_text_before(text, begin, 2) == "\x1b[" && get_byte(text, end) == 'm' ? end + 1
                                                                                    : offset;
}

std::optional<std::size_t> match_backward(std::string_view text, std::size_t offset,
                                          const Segments& segments, std::size_t anchor_index) {
    for (std::size_t index = anchor_index; index-- > 0;) {
        const Segment segment = segments[index];
        if (!text.substr(0, offset).ends_with(segment.literal)) {
            return std::nullopt;
        }
        offset -= segment.literal.size();
        const std::size_t begin = skip_backward(text, offset, segment.alphabet, segment.max_length);
        if (offset - begin < segment.min_length) {
            return std::nullopt;
        }
        offset = std::min(skip_escape_sequence(text, begin), offset - segment.min_length);
    }
    return offset;
}

struct ForwardMatch {
    std::size_t end = 0;
    std::size_t first_run_end = 0;
    /// The offset of the pattern's `<secret>` marker, or 0.
    std::size_t secret_begin = 0;
    bool is_complete = false;
};

ForwardMatch match_forward(std::string_view text, std::size_t offset, const Segments& segments,
                           std::size_t first_index) {
    ForwardMatch match{.end = offset};
    ByteSet last_alphabet;
    for (std::size_t index = first_index; index < segments.size(); ++index) {
        const Segment segment = segments[index];
        if (!text.substr(match.end).starts_with(segment.literal)) {
            return match;
        }
        if (segment.literal.empty() && segment.max_length == 0) {
            match.secret_begin = match.end;
            continue;
        }
        const std::size_t begin = match.end + segment.literal.size();
        match.end = skip_forward(text, begin, segment.alphabet, segment.max_length);
        if (match.first_run_end == 0 && segment.literal.empty()) {
            match.first_run_end = match.end;
        }
        if (match.end - begin < segment.min_length) {
            return match;
        }
        // The run may have consumed the literal that follows it.
        const std::string_view next =
            index + 1 < segments.size() ? segments[index + 1].literal : "";
        if (!text.substr(match.end).starts_with(next)) {
            const std::size_t from = begin + segment.min_length;
            match.end =
                std::min(match.end, text.substr(0, match.end + next.size()).find(next, from));
        }
        last_alphabet = segment.alphabet;
    }
    match.is_complete = !(last_alphabet | k_alphanumeric).contains(get_byte(text, match.end));
    return match;
}

/// Whether the match is a coincidence inside base64 data.
bool is_inside_base64(std::string_view text, Range token) {
    constexpr std::size_t k_context_length = 24;
    constexpr ByteSet k_encoded = k_base64 | k_base64url;
    const std::size_t begin = skip_backward(text, token.begin, k_encoded, k_context_length);
    const std::size_t end = skip_forward(text, token.end, k_encoded, k_context_length);
    const auto is_encoded = [&](std::size_t from, std::size_t to) {
        const std::string_view context = text.substr(from, to - from);
        return context.size() == k_context_length && has_any(context, k_uppercase) &&
               measure_randomness(context) >= 40;
    };
    return is_encoded(begin, token.begin) || is_encoded(token.end, end);
}

/// `token` is without its prefix.
bool has_valid_checksum(std::string_view token, Checksum checksum) {
    constexpr std::string_view k_base62_digits =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    constexpr std::size_t k_checksum_length = 6;
    if (checksum == Checksum::none || token.size() <= k_checksum_length) {
        return false;
    }
    std::uint64_t expected = 0;
    for (const char c : token.substr(token.size() - k_checksum_length)) {
        expected = (expected * k_base62_digits.size()) + k_base62_digits.find(c);
    }
    boost::crc_32_type crc;
    crc.process_block(token.begin(), token.end() - k_checksum_length);
    return crc.checksum() == expected;
}

bool is_random_token(std::string_view body, const PackedPattern& pattern, bool is_whole_word) {
    // An identifier may have a token's prefix and length, but it has several words.
    const bool has_words = std::ranges::count(body, '_') + std::ranges::count(body, '-') > 2 &&
                           !has_any(body, k_digits);
    const std::size_t min_randomness = is_whole_word && !has_words ? 28 : 42;
    const bool is_numeric = is_whole_word && !has_any(body, k_letters);
    if (body.size() < 8 || (!is_numeric && measure_randomness(body) < min_randomness)) {
        return false;
    }
    return !is_example_value(body) &&
           std::ranges::none_of(kit::split(pattern.examples, ' '),
                                [body](auto example) { return body.contains(example); });
}

/// Returns the end of a token whose pattern ends at `offset`. It includes padding, and a random
/// continuation that the pattern does not describe, which would otherwise leak.
std::size_t find_token_end(std::string_view text, std::size_t offset) {
    const std::string_view tail =
        text.substr(offset, skip_forward(text, offset, k_base64url, 256) - offset);
    if (tail.size() > 8 && measure_randomness(tail) >= 45) {
        offset += tail.size();
    }
    const std::size_t padded_end = skip_forward(text, offset, make_byte_set("="), 2);
    return k_alphanumeric.contains(get_byte(text, padded_end)) ? offset : padded_end;
}

/// Matches from the anchor segment at `offset`, and returns the offset at which to resume.
std::size_t match_pattern(Scan& scan, std::size_t offset, const PackedPattern& pattern) {
    const std::string_view text = scan.text;
    if (pattern.anchor_index == 0 && !is_word_start(text, offset)) {
        return offset;
    }
    const Segments segments(pattern.segments);
    const ForwardMatch match = match_forward(text, offset, segments, pattern.anchor_index);
    // Two characters are too little evidence for a token that is cut short.
    const bool is_truncated = !match.is_complete &&
                              segments[pattern.anchor_index].literal.size() > 2 &&
                              is_truncated_after(text, match.end);
    if (!match.is_complete && !is_truncated) {
        return match.first_run_end;
    }
    const auto begin = match_backward(text, offset, segments, pattern.anchor_index);
    if (!begin || !is_word_start(text, *begin) || is_inside_base64(text, {*begin, match.end})) {
        return match.end;
    }
    const std::size_t secret_begin = std::max(*begin, match.secret_begin);
    const std::string_view body =
        scan.get_text({std::max(*begin + segments[0].literal.size(), secret_begin), match.end});
    // A wrong checksum does not exempt a token: with one mistyped character it still leaks.
    if (has_valid_checksum(body, pattern.checksum) ||
        is_random_token(body, pattern, match.is_complete && get_byte(text, *begin - 1) != '_')) {
        scan.secrets.push_back(
            {secret_begin, find_token_end(text, match.end), pattern.name, SecretKind::token});
    }
    return match.end;
}

/// Whether `context`, from a keyword up to a value, introduces a credential.
bool is_credential_context(std::string_view context) {
    const std::string lowered = kit::to_lowercase(context);
    return (has_substring(lowered, {"key", "token", "secret", "auth", "pass"}) ||
            lowered.ends_with("(\"") || lowered.ends_with("('")) &&
           !has_substring(lowered, {"_id", "-id", " id", "id\"", "id:", "sha", "hash", "commit",
                                    "public", "/", "@", "#"});
}

} // namespace

std::size_t match_token(Scan& scan, Range trigger, const PackedPattern& pattern) {
    return match_pattern(scan, trigger.begin, pattern);
}

std::size_t match_keyword_token(Scan& scan, Range trigger, const PackedPattern& pattern) {
    constexpr std::size_t k_max_distance = 48;
    constexpr ByteSet k_separators = make_byte_set(" \t=:") | k_quotes;
    const std::string_view text = scan.text;
    const std::size_t limit = skip_forward(text, trigger.end, k_graphic | k_blanks, k_max_distance);
    std::size_t resume_offset = trigger.end;
    for (std::size_t offset = trigger.end + 1; offset < limit; ++offset) {
        if (offset < resume_offset || !k_separators.contains(text[offset - 1]) ||
            k_separators.contains(text[offset]) ||
            skip_forward(text, offset, k_graphic - k_quotes, 8) < offset + 8) {
            continue;
        }
        if (is_credential_context(text.substr(trigger.begin, offset - trigger.begin))) {
            resume_offset = match_pattern(scan, offset, pattern);
        }
    }
    return resume_offset;
}

} // namespace gatehouse::secrets
