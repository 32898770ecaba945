#include "shell/syntax/placeholders.hpp"

#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::shell {
namespace {

// A marker is a byte that is invalid in UTF-8, followed by the placeholder index in continuation
// bytes. None of these bytes is a shell metacharacter.
constexpr char k_marker_lead_byte = '\xFF';
constexpr std::size_t k_marker_size = 6;
constexpr unsigned k_digit_bits = 6;
constexpr unsigned k_digit_mask = 0x3F;
constexpr unsigned k_digit_tag = 0x80;

/// Nested substitutions would otherwise repeat their text at each level.
constexpr std::size_t k_max_source_text_length = 4096;

std::optional<std::size_t> decode_marker_index(std::string_view marker) {
    std::size_t number = 0;
    for (const char c : marker.substr(1) | std::views::reverse) {
        const unsigned digit = static_cast<unsigned char>(c);
        if ((digit & ~k_digit_mask) != k_digit_tag) {
            return std::nullopt;
        }
        number = (number << k_digit_bits) | (digit & k_digit_mask);
    }
    return marker.size() == k_marker_size ? std::optional(number) : std::nullopt;
}

} // namespace

Word PlaceholderTable::make_placeholder(const Placeholder& placeholder) {
    std::array<char, k_marker_size> marker{k_marker_lead_byte};
    std::size_t number = m_placeholders.size();
    for (char& digit : marker | std::views::drop(1)) {
        digit = static_cast<char>(k_digit_tag | (number & k_digit_mask));
        number >>= k_digit_bits;
    }
    m_budget->consume(sizeof(Placeholder) +
                      std::min(placeholder.source_text.size(), k_max_source_text_length));
    Placeholder stored = placeholder;
    if (placeholder.source_text.size() > k_max_source_text_length) {
        stored.source_text = m_arena->copy_string(
            kit::truncate_text(placeholder.source_text, k_max_source_text_length));
    }
    // Reparsed code has markers in its source text.
    stored.source_text = format_source_text(stored.source_text);
    m_placeholders.push_back(m_arena->make_object(stored));
    return {.text = std::string_view(m_arena->copy_range(marker)), .known = false};
}

PlaceholderTable::MarkerMatch PlaceholderTable::find_first_marker(std::string_view text) const {
    constexpr std::size_t k_bytes_per_cost = 64;
    for (std::size_t from = 0; !m_placeholders.empty() && from < text.size();) {
        const std::size_t offset = std::min(text.find(k_marker_lead_byte, from), text.size());
        m_budget->consume(((offset - from) / k_bytes_per_cost) + 2);
        const auto number = offset < text.size()
                                ? decode_marker_index(text.substr(offset, k_marker_size))
                                : std::nullopt;
        if (number && *number < m_placeholders.size()) {
            return {.offset = offset, .placeholder = m_placeholders[*number]};
        }
        from = offset + 1;
    }
    return {};
}

Word PlaceholderTable::make_word(std::string_view text) const {
    const MarkerMatch first = find_first_marker(text);
    if (first.placeholder == nullptr) {
        return {.text = text};
    }
    return {.text = text, .known = false, .known_size = static_cast<std::uint32_t>(first.offset)};
}

const Placeholder* PlaceholderTable::find_exact(std::string_view text) const {
    return text.size() == k_marker_size ? find_first_marker(text).placeholder : nullptr;
}

bool PlaceholderTable::has_flag(std::string_view text, bool Placeholder::* flag) const {
    for (MarkerMatch next = find_first_marker(text); next.placeholder != nullptr;
         next = find_first_marker(text)) {
        if (next.placeholder->*flag) {
            return true;
        }
        text.remove_prefix(next.offset + k_marker_size);
    }
    return false;
}

std::string_view PlaceholderTable::replace_markers(
    std::string_view text,
    const std::function<std::string(const Placeholder&, std::string_view)>& replacement) {
    MarkerMatch next = find_first_marker(text);
    if (next.placeholder == nullptr) {
        return text;
    }
    std::string result;
    for (; next.placeholder != nullptr; next = find_first_marker(text)) {
        const std::size_t previous_size = result.size();
        result += text.substr(0, next.offset);
        result += replacement(*next.placeholder, text.substr(next.offset, k_marker_size));
        m_budget->consume(result.size() - previous_size);
        text.remove_prefix(next.offset + k_marker_size);
    }
    m_budget->consume(text.size());
    return m_arena->copy_string(result.append(text));
}

std::string_view PlaceholderTable::remove_output_markers(std::string_view text) {
    return replace_markers(text, [](const Placeholder& placeholder, std::string_view marker) {
        return std::string(placeholder.is_output ? "" : marker);
    });
}

std::string_view PlaceholderTable::format_source_text(std::string_view text) {
    return replace_markers(text, [](const Placeholder& placeholder, std::string_view) {
        return placeholder.is_output ? kit::concat("$(", placeholder.source_text, ")")
                                     : std::string(placeholder.source_text);
    });
}

Word PlaceholderTable::to_public_word(Word word) {
    if (word.known) {
        m_budget->consume(word.text.size() / 4);
        const std::size_t name = word.text.find(k_temporary_name);
        word.temporary = name != std::string_view::npos && !word.text.substr(name).contains("/..");
        word.many = false;
        return word;
    }
    if (const Placeholder* placeholder = find_exact(word.text)) {
        word.producer = placeholder->producer;
    }
    word.text = format_source_text(word.text);
    return word;
}

} // namespace gatehouse::shell
