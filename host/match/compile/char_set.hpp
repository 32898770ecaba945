// Sets of code points, and their Unicode properties.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

namespace gatehouse::match {

inline constexpr char32_t k_max_ascii = 0x7f;
inline constexpr char32_t k_max_code_point = 0x10ffff;

/// The case-folding rules for case-insensitive matching.
enum class CaseFolding : std::uint8_t { none, ascii, python, javascript };

class CharSet {
public:
    struct CodePointRange {
        char32_t first = 0;
        char32_t last = 0;
        bool operator==(const CodePointRange&) const = default;
    };

    CharSet() = default;
    explicit CharSet(char32_t code_point) : m_ranges{{code_point, code_point}} {}
    /// `ranges` may be unsorted and may overlap.
    explicit CharSet(std::vector<CodePointRange> ranges);
    CharSet(std::initializer_list<CodePointRange> ranges) : CharSet(std::vector(ranges)) {}

    /// Returns the ranges in ascending order. They neither overlap nor touch.
    std::span<const CodePointRange> get_ranges() const { return m_ranges; }
    bool empty() const { return m_ranges.empty(); }
    std::size_t size() const;
    std::u32string list_code_points() const;
    bool contains(char32_t character) const;
    bool contains(const CharSet& other) const;

    bool operator==(const CharSet&) const = default;
    CharSet operator~() const;
    CharSet operator|(const CharSet& other) const;
    CharSet operator&(const CharSet& other) const;
    CharSet operator-(const CharSet& other) const { return *this & ~other; }

    /// Returns this set plus the case variants of each member under `folding`.
    CharSet fold_case(CaseFolding folding) const;

private:
    void append_range(CodePointRange range);

    std::vector<CodePointRange> m_ranges;
};

/// The Unicode general categories L, Nd, and Nl with No, and their union.
struct UnicodeCategories {
    CharSet letters, digits, other_numbers, alphanumerics;
    /// Python's `\w`.
    CharSet word;
};
const UnicodeCategories& get_unicode_categories();

/// The ASCII-only `\w` and `\d`.
CharSet make_ascii_word_set();
CharSet make_ascii_digit_set();

/// Encodes `text` as UTF-8. Surrogates are encoded like other code points.
std::string encode_utf8(std::u32string_view text);

} // namespace gatehouse::match
