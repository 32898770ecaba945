// Finds the body of a private key as a chain of long base64 runs. The gaps between the runs may
// hold line numbers, file names, diff markers, quotes or escapes.
#include "secrets/detector/heuristics.hpp"
#include "secrets/detector/matchers.hpp"

namespace gatehouse::secrets {
namespace {

constexpr ByteSet k_key_bytes = k_base64 | make_byte_set("=");
constexpr std::size_t k_min_key_line_length = 40;
/// Fits a path and a line number, or the headers of an encrypted key.
constexpr std::size_t k_max_key_gap_length = 200;

bool is_key_line(std::string_view run) {
    return run.size() >= k_min_key_line_length && has_any(run, k_uppercase) &&
           (run.contains("AAAA") || measure_randomness(run) >= 35);
}

/// Returns the first base64 run from `offset` on, without the letter of an escape such as `\n`.
Range find_next_run(std::string_view text, std::size_t offset, std::size_t limit) {
    while (offset < limit && !k_key_bytes.contains(text[offset])) {
        const bool is_escape =
            text[offset] == '\\' && k_lowercase.contains(get_byte(text, offset + 1));
        offset += is_escape ? 2 : 1;
    }
    return {offset, skip_forward(text, offset, k_key_bytes)};
}

bool is_key_fragment(std::string_view run) {
    return has_any(run, k_letters) &&
           (run.ends_with('=') || (has_any(run, k_uppercase) && measure_randomness(run) >= 30));
}

/// Whether `run` can be a line shorter than the rest: the last, or one that is cut off.
bool is_short_key_line(std::string_view text, Range run) {
    const std::string_view line = text.substr(run.begin, run.end - run.begin);
    if (text.substr(skip_forward(text, run.end, k_whitespace, 16)).starts_with("----")) {
        return has_any(line, k_letters);
    }
    return is_key_fragment(line) && (is_truncated_after(text, run.end) ||
                                     std::string_view("\r\n\\\"'").contains(text[run.end]));
}

/// Appends the body that starts at or after `offset`, and returns its end.
std::size_t match_key_body(Scan& scan, std::size_t offset, std::size_t limit) {
    const std::string_view text = scan.text;
    Range body{0, offset};
    std::size_t line_count = 0;
    bool has_short_line = false;
    while (offset < limit && offset - body.end < k_max_key_gap_length) {
        const Range run =
            find_next_run(text, offset, std::min(limit, offset + k_max_key_gap_length));
        const std::string_view gap = text.substr(offset, run.begin - offset);
        if (gap.contains("----") || run.begin >= limit) {
            break;
        }
        const std::string_view line = text.substr(run.begin, run.end - run.begin);
        const bool is_long = is_key_line(line);
        // A PGP checksum, which starts with `=`, follows the last line.
        const bool can_be_short = line_count > 0
                                      ? !has_short_line || line.starts_with('=')
                                      : line.size() >= 12 && is_truncated_after(text, run.end);
        const bool is_short = !is_long && can_be_short && is_short_key_line(text, run);
        if (is_long || is_short) {
            body = {line_count++ == 0 ? run.begin : body.begin, run.end};
            has_short_line = is_short;
        }
        offset = run.end;
    }
    if (line_count > 0) {
        scan.secrets.push_back({body.begin, body.end, "private-key", SecretKind::private_key});
    }
    return body.end;
}

/// Appends the body that ends before `footer`, for a key whose header is cut off.
void match_headerless_key(Scan& scan, std::size_t footer) {
    const std::string_view text = scan.text;
    std::size_t start = footer;
    for (std::size_t end = footer;
         end > 0 && start - end < k_max_key_gap_length && !text.substr(0, end).ends_with("----");) {
        const std::size_t begin = skip_backward(text, end, k_key_bytes);
        if (is_key_line(text.substr(begin, end - begin))) {
            start = begin;
        } else if (start < footer && is_truncated_before(text, begin) &&
                   is_key_fragment(text.substr(begin, end - begin))) {
            // Overlaps the body, so that the two are merged.
            scan.secrets.push_back({begin, start + 2, "private-key", SecretKind::private_key});
            break;
        }
        end = begin == end ? end - 1 : begin;
    }
    if (start < footer) {
        match_key_body(scan, start - (get_byte(text, start - 1) == '\\' ? 1 : 0), footer);
    }
}

} // namespace

std::size_t match_private_key(Scan& scan, Range trigger) {
    constexpr ByteSet k_label_bytes = k_uppercase | k_digits | k_blanks;
    constexpr ByteSet k_dashes = make_byte_set("-");
    const std::string_view text = scan.text;
    const std::size_t label_begin = skip_backward(text, trigger.begin, k_label_bytes, 32);
    const std::size_t label_end = skip_forward(text, trigger.end, k_label_bytes, 8);
    if (get_byte(text, label_begin - 1) != '-' || get_byte(text, label_end) != '-') {
        return trigger.end;
    }
    const std::string_view label = text.substr(label_begin, label_end - label_begin);
    if (label.contains("BEGIN ")) {
        return match_key_body(scan, skip_forward(text, label_end, k_dashes, 5), text.size());
    }
    if (label.contains("END ") && get_text_before(text, label_begin, 4) == "----") {
        match_headerless_key(scan, skip_backward(text, label_begin, k_dashes, 6));
    }
    return trigger.end;
}

std::size_t match_putty_key(Scan& scan, Range trigger) {
    return match_key_body(scan, trigger.end, scan.text.size());
}

} // namespace gatehouse::secrets
