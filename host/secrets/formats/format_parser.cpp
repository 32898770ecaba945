#include "secrets/formats/formats.hpp"

#include <gatehouse/kit/text.hpp>

#include <charconv>
#include <stdexcept>

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_max_pattern_count = 64;
constexpr std::size_t k_max_pattern_length = 256;
constexpr std::uint32_t k_max_segment_length = 4096;
constexpr std::uint32_t k_max_leading_length = 128;
constexpr std::size_t k_min_variable_length = 8;

constexpr auto k_named_alphabets = std::to_array<std::pair<std::string_view, ByteSet>>({
    {"digit", k_digits},
    {"hex", make_byte_set("0-9a-f")},
    {"HEX", make_byte_set("0-9A-F")},
    {"letter", k_letters},
    {"lower", k_lowercase | k_digits},
    {"upper", k_uppercase | k_digits},
    {"alnum", k_alphanumeric},
    {"word", k_alphanumeric | make_byte_set("_")},
    {"base32", make_byte_set("A-Z2-7")},
    {"base64", k_base64},
    {"base64url", k_base64url},
});

/// Unwinds the parser to `parse_format`.
struct FormatError : std::runtime_error {
    FormatError(std::uint32_t error_line, const std::string& message)
        : std::runtime_error(message), line(error_line) {}

    std::uint32_t line;
};

template <class... Parts>
[[noreturn]] void throw_format_error(sdk::Value source, const Parts&... parts) {
    throw FormatError(source.line(), kit::concat(parts...));
}

ByteSet parse_alphabet(sdk::Value source, std::string_view text) {
    if (text.size() > 2 && text.starts_with('[') && text.ends_with(']')) {
        const ByteSet set = parse_byte_set(text.substr(1, text.size() - 2));
        if ((set.low | set.high) != 0) {
            return set;
        }
    }
    for (const auto& [name, set] : k_named_alphabets) {
        if (name == text) {
            return set;
        }
    }
    throw_format_error(source, "unknown alphabet \"", text, "\"");
}

std::uint32_t parse_segment_length(sdk::Value source, std::string_view text) {
    std::uint32_t length = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), length);
    if (error != std::errc{} || end != text.end() || length > k_max_segment_length) {
        throw_format_error(source, "length \"", text, "\" is not a number from 0 to ",
                           k_max_segment_length);
    }
    return length;
}

/// Parses `hex:32`, `hex:32-64` or `hex:32+`.
ParsedSegment parse_variable_segment(sdk::Value source, std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos) {
        throw_format_error(source, "segment <", text,
                           "> has no length; expected <ALPHABET:LENGTH>");
    }
    ParsedSegment segment{.alphabet = parse_alphabet(source, text.substr(0, colon))};
    const std::string_view range = text.substr(colon + 1);
    if (range.ends_with('+')) {
        segment.min_length = parse_segment_length(source, range.substr(0, range.size() - 1));
        segment.max_length = k_unbounded_length;
        return segment;
    }
    const std::size_t dash = range.find('-');
    segment.min_length = parse_segment_length(source, range.substr(0, dash));
    segment.max_length = parse_segment_length(source, range.substr(dash + 1));
    if (segment.max_length < std::max(segment.min_length, 1U)) {
        throw_format_error(source, "length range ", range, " is empty or reversed");
    }
    return segment;
}

/// Removes a bracketed group from the start of `text`, and returns its content.
std::string_view take_group(sdk::Value source, std::string_view& text, char closing) {
    const std::size_t end = text.find(closing);
    if (end == std::string_view::npos) {
        throw_format_error(source, "missing \"", closing, "\" after \"", text, "\"");
    }
    const std::string_view content = text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    return content;
}

void append_literal(Pattern& pattern, std::string_view literal) {
    if (!pattern.empty() && !pattern.back().literal.empty()) {
        pattern.back().literal += literal;
    } else if (!literal.empty()) {
        pattern.push_back({.literal = std::string(literal)});
    }
}

void append_variable_segment(sdk::Value source, Pattern& pattern, std::string_view text) {
    if (text == "secret") {
        pattern.emplace_back();
        return;
    }
    if (text != "uuid") {
        pattern.push_back(parse_variable_segment(source, text));
        return;
    }
    for (const std::uint32_t length : {8U, 4U, 4U, 4U, 12U}) {
        append_literal(pattern, length == 8 ? "" : "-");
        pattern.push_back({{}, make_byte_set("0-9a-f"), length, length});
    }
}

std::vector<Pattern> expand_alternatives(sdk::Value source, const std::vector<Pattern>& patterns,
                                         std::string_view alternatives) {
    std::vector<Pattern> expanded;
    for (auto count = std::ranges::count(alternatives, '|') + 1; count > 0; --count) {
        const std::string_view literal = kit::take_field(alternatives, '|');
        for (const Pattern& pattern : patterns) {
            append_literal(expanded.emplace_back(pattern), literal);
        }
    }
    if (expanded.size() > k_max_pattern_count) {
        throw_format_error(source, "pattern has more than ", k_max_pattern_count, " alternatives");
    }
    return expanded;
}

bool is_secret_marker(const ParsedSegment& segment) {
    return segment.literal.empty() && segment.max_length == 0;
}

void validate_pattern(sdk::Value source, const Pattern& pattern, const Format& format) {
    std::size_t variable_length = 0;
    for (const ParsedSegment& segment : pattern) {
        variable_length = is_secret_marker(segment) ? 0 : variable_length + segment.min_length;
    }
    if (variable_length < k_min_variable_length) {
        throw_format_error(source, "pattern needs at least ", k_min_variable_length,
                           " variable characters, such as <alnum:32>");
    }
    if (!format.keywords.empty()) {
        return;
    }
    const std::size_t anchor_index = find_anchor_index(pattern);
    if (anchor_index == pattern.size()) {
        throw_format_error(source, "pattern needs keywords, a prefix of 2 characters or an infix "
                                   "of 3 characters");
    }
    // These segments are scanned backward from every occurrence of the infix.
    for (const ParsedSegment& segment : std::span(pattern).first(anchor_index)) {
        if (is_secret_marker(segment)) {
            throw_format_error(source, "<secret> must follow the prefix or infix");
        }
        if (segment.max_length > k_max_leading_length) {
            throw_format_error(source, "a segment before the infix is longer than ",
                               k_max_leading_length, " characters");
        }
    }
}

void parse_pattern(sdk::Value source, Format& format) {
    std::string_view text = source.text();
    if (text.empty() || text.size() > k_max_pattern_length) {
        throw_format_error(source, "pattern must be a string of 1 to ", k_max_pattern_length,
                           " characters");
    }
    std::vector<Pattern> patterns(1);
    while (!text.empty()) {
        if (text.starts_with('<')) {
            const std::string_view segment = take_group(source, text, '>');
            for (Pattern& pattern : patterns) {
                append_variable_segment(source, pattern, segment);
            }
        } else if (text.starts_with('(')) {
            patterns = expand_alternatives(source, patterns, take_group(source, text, ')'));
        } else {
            const std::string_view literal = text.substr(0, text.find_first_of("<("));
            text.remove_prefix(literal.size());
            for (Pattern& pattern : patterns) {
                append_literal(pattern, literal);
            }
        }
    }
    for (Pattern& pattern : patterns) {
        validate_pattern(source, pattern, format);
        format.patterns.push_back(std::move(pattern));
    }
}

std::vector<sdk::Value> get_one_or_many(sdk::Value value) {
    return value.is_list() ? value.items() : std::vector{value};
}

std::vector<std::string> parse_words(sdk::Value member) {
    std::vector<std::string> words;
    for (const sdk::Value item : get_one_or_many(member)) {
        if (item.text().size() < 3 || !has_only(item.text(), k_graphic)) {
            throw_format_error(item, "each of \"", member.key(),
                               "\" must have at least 3 ASCII characters and no space");
        }
        words.emplace_back(item.text());
    }
    return words;
}

void parse_format_option(sdk::Value member, Format& format) {
    if (member.key() == "keywords") {
        for (const std::string& word : parse_words(member)) {
            format.keywords.push_back(kit::to_lowercase(word));
        }
    } else if (member.key() == "examples") {
        format.examples = parse_words(member);
    } else if (member.key() == "checksum") {
        if (member.text() != "crc32-base62") {
            throw_format_error(member, "unknown checksum \"", member.text(),
                               "\"; expected crc32-base62");
        }
        format.checksum = Checksum::crc32_base62;
    } else if (member.key() != "pattern") {
        throw_format_error(member, "unknown key \"", member.key(),
                           "\"; expected pattern, keywords, checksum or examples");
    }
}

Format parse_format_entry(sdk::Value entry) {
    if (entry.key().empty() || !has_only(entry.key(), make_byte_set("a-z0-9-"))) {
        throw_format_error(entry, "name \"", entry.key(),
                           "\" must consist of lower-case letters, digits and hyphens");
    }
    Format format{.name = std::string(entry.key())};
    for (const sdk::Value member : entry.members()) {
        parse_format_option(member, format);
    }
    const sdk::Value patterns = entry.is_map() ? entry["pattern"] : entry;
    if (patterns.is_null() || get_one_or_many(patterns).empty()) {
        throw_format_error(entry, "format \"", entry.key(), "\" has no pattern");
    }
    for (const sdk::Value pattern : get_one_or_many(patterns)) {
        parse_pattern(pattern, format);
    }
    return format;
}

} // namespace

std::size_t find_anchor_index(const Pattern& pattern) {
    const auto get_length = [](const ParsedSegment& segment) { return segment.literal.size(); };
    const auto longest = std::ranges::max_element(pattern, {}, get_length);
    if (get_length(pattern.front()) < 3 && get_length(*longest) >= 3) {
        return static_cast<std::size_t>(longest - pattern.begin());
    }
    // A prefix of 2 characters is indexed with the first character of the next segment.
    const bool is_indexable = get_length(pattern.front()) > 2 ||
                              (get_length(pattern.front()) == 2 && pattern[1].min_length > 0);
    return is_indexable ? 0 : pattern.size();
}

kit::Result<Format> parse_format(sdk::Value member) try {
    return parse_format_entry(member);
} catch (const FormatError& error) {
    return kit::make_parse_error(std::errc::invalid_argument, error.line, error.what());
}

} // namespace gatehouse::secrets
