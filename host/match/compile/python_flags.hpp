// The inline flags of Python's `re`, and the character classes that depend on them.
#pragma once

#include "match/compile/syntax.hpp"

namespace gatehouse::match {

inline constexpr std::u32string_view k_flag_letters = U"aiLmstux";

/// The set of active inline flags.
class InlineFlags {
public:
    bool has_flag(char32_t letter) const { return (m_bits & get_flag_bit(letter)) != 0; }
    bool has_common_flag(InlineFlags other) const { return (m_bits & other.m_bits) != 0; }
    void add_flag(char32_t letter) { m_bits |= get_flag_bit(letter); }

    InlineFlags apply_modifiers(InlineFlags enabled, InlineFlags disabled) const {
        const unsigned replaced = enabled.has_flag('u') ? get_flag_bit('a') : 0;
        InlineFlags flags;
        flags.m_bits = (m_bits | enabled.m_bits) & ~(disabled.m_bits | replaced);
        return flags;
    }

    CaseFolding get_case_folding() const {
        const CaseFolding kind = has_flag('a') ? CaseFolding::ascii : CaseFolding::python;
        return has_flag('i') ? kind : CaseFolding::none;
    }

private:
    static unsigned get_flag_bit(char32_t letter) { return 1U << k_flag_letters.find(letter); }

    unsigned m_bits = 0;
};

inline CharSet make_word_set(InlineFlags flags) {
    return flags.has_flag('a') ? make_ascii_word_set() : get_unicode_categories().word;
}

inline CharSet make_python_whitespace_set(InlineFlags flags) {
    if (flags.has_flag('a')) {
        return {{'\t', '\r'}, {' ', ' '}};
    }
    return {{'\t', '\r'},     {0x1c, ' '},      {0x85, 0x85},     {0xa0, 0xa0},
            {0x1680, 0x1680}, {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f},
            {0x205f, 0x205f}, {0x3000, 0x3000}};
}

} // namespace gatehouse::match
