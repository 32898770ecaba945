#include "match/compile/char_set.hpp"

#include "match/runtime/utf8.hpp"

#include <gatehouse/kit/utf8.hpp>

#include <unicase.h>
#include <unictype.h>

#include <algorithm>
#include <iterator>
#include <map>

namespace gatehouse::match {
namespace {

// Later planes hold no letters or numbers, and only the first two have letter case.
constexpr char32_t k_end_of_letters = 0x40000;
constexpr char32_t k_end_of_cases = 0x20000;

char32_t fold_ascii_case(char32_t character) {
    return character <= k_max_ascii ? uc_tolower(character) : character;
}

/// Python compares in lowercase, and also equates letters with the same uppercase form, such as s
/// and ſ.
char32_t fold_python_case(char32_t character) {
    switch (character) { // Pairs whose shared upper case is several characters long.
    case 0x1fd3: return 0x390;
    case 0x1fe3: return 0x3b0;
    case 0xfb06: return 0xfb05;
    default: return uc_tolower(uc_toupper(uc_tolower(character)));
    }
}

char32_t fold_javascript_case(char32_t character) {
    const char32_t upper = uc_toupper(character);
    const bool maps_to_ascii = character > k_max_ascii && upper <= k_max_ascii;
    return maps_to_ascii || character > 0xffff ? character : upper;
}

/// Maps each character that has case variants to all of its variants.
using CaseVariantTable = std::map<char32_t, std::u32string>;

CaseVariantTable build_case_table(char32_t (*fold_character)(char32_t), char32_t end) {
    CaseVariantTable cases;
    for (char32_t character = 0; character < end; ++character) {
        if (const char32_t key = fold_character(character); key != character) {
            cases.try_emplace(key, 1, key).first->second += character;
        }
    }
    for (const auto& [key, variants] : CaseVariantTable(cases)) {
        for (const char32_t character : variants) {
            cases[character] = variants;
        }
    }
    return cases;
}

template <auto Key, char32_t End> const CaseVariantTable& get_cached_case_table() {
    static const CaseVariantTable cases = build_case_table(Key, End);
    return cases;
}

const CaseVariantTable& get_case_table(CaseFolding folding) {
    switch (folding) {
    case CaseFolding::python: return get_cached_case_table<fold_python_case, k_end_of_cases>();
    case CaseFolding::javascript:
        return get_cached_case_table<fold_javascript_case, k_end_of_cases>();
    default: return get_cached_case_table<fold_ascii_case, k_max_ascii>();
    }
}

UnicodeCategories build_unicode_categories() {
    std::vector<CharSet::CodePointRange> letters;
    std::vector<CharSet::CodePointRange> digits;
    std::vector<CharSet::CodePointRange> others;
    for (char32_t character = 0; character < k_end_of_letters; ++character) {
        const auto has_category = [&](std::uint32_t mask) {
            return uc_is_general_category_withtable(character, mask);
        };
        if (!has_category(UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N)) {
            continue;
        }
        auto& numbers = has_category(UC_CATEGORY_MASK_Nd) ? digits : others;
        auto& ranges = has_category(UC_CATEGORY_MASK_L) ? letters : numbers;
        if (ranges.empty() || ranges.back().last + 1 != character) {
            ranges.push_back({character, character});
        }
        ranges.back().last = character;
    }
    UnicodeCategories found{CharSet(letters), CharSet(digits), CharSet(others), {}, {}};
    found.alphanumerics = found.letters | found.digits | found.other_numbers;
    found.word = found.alphanumerics | CharSet('_');
    return found;
}

} // namespace

CharSet::CharSet(std::vector<CodePointRange> ranges) {
    std::ranges::sort(ranges, {}, &CodePointRange::first);
    for (const CodePointRange range : ranges) {
        append_range(range);
    }
}

void CharSet::append_range(CodePointRange range) {
    if (m_ranges.empty() || range.first > m_ranges.back().last + 1) {
        m_ranges.push_back(range);
    } else {
        m_ranges.back().last = std::max(m_ranges.back().last, range.last);
    }
}

std::size_t CharSet::size() const {
    std::size_t count = 0;
    for (const CodePointRange range : m_ranges) {
        count += range.last - range.first + 1;
    }
    return count;
}

std::u32string CharSet::list_code_points() const {
    std::u32string code_points;
    for (const CodePointRange range : m_ranges) {
        for (char32_t character = range.first; character <= range.last; ++character) {
            code_points += character;
        }
    }
    return code_points;
}

bool CharSet::contains(char32_t character) const {
    const auto found = std::ranges::lower_bound(m_ranges, character, {}, &CodePointRange::last);
    return found != m_ranges.end() && found->first <= character;
}

bool CharSet::contains(const CharSet& other) const {
    auto this_range = m_ranges.begin();
    return std::ranges::all_of(other.m_ranges, [&](CodePointRange range) {
        while (this_range != m_ranges.end() && this_range->last < range.last) {
            ++this_range;
        }
        return this_range != m_ranges.end() && this_range->first <= range.first;
    });
}

CharSet CharSet::operator~() const {
    CharSet complement;
    complement.m_ranges.reserve(m_ranges.size() + 1);
    char32_t next = 0;
    for (const CodePointRange range : m_ranges) {
        if (range.first > next) {
            complement.m_ranges.push_back({next, range.first - 1});
        }
        next = range.last + 1;
    }
    if (next <= k_max_code_point) {
        complement.m_ranges.push_back({next, k_max_code_point});
    }
    return complement;
}

CharSet CharSet::operator|(const CharSet& other) const {
    std::vector<CodePointRange> merged;
    std::ranges::merge(m_ranges, other.m_ranges, std::back_inserter(merged), {},
                       &CodePointRange::first, &CodePointRange::first);
    CharSet result;
    for (const CodePointRange range : merged) {
        result.append_range(range);
    }
    return result;
}

CharSet CharSet::operator&(const CharSet& other) const {
    CharSet intersection;
    auto this_range = m_ranges.begin();
    auto other_range = other.m_ranges.begin();
    while (this_range != m_ranges.end() && other_range != other.m_ranges.end()) {
        const CodePointRange overlap{std::max(this_range->first, other_range->first),
                                     std::min(this_range->last, other_range->last)};
        if (overlap.first <= overlap.last) {
            intersection.m_ranges.push_back(overlap);
        }
        ++(this_range->last < other_range->last ? this_range : other_range);
    }
    return intersection;
}

CharSet CharSet::fold_case(CaseFolding folding) const {
    if (folding == CaseFolding::none) {
        return *this;
    }
    const CaseVariantTable& cases = get_case_table(folding);
    std::vector<CodePointRange> ranges = m_ranges;
    for (const CodePointRange range : m_ranges) {
        const auto end = cases.upper_bound(range.last);
        for (auto entry = cases.lower_bound(range.first); entry != end; ++entry) {
            for (const char32_t variant : entry->second) {
                ranges.push_back({variant, variant});
            }
        }
    }
    return CharSet(std::move(ranges));
}

const UnicodeCategories& get_unicode_categories() {
    static const UnicodeCategories found = build_unicode_categories();
    return found;
}

CharSet make_ascii_word_set() {
    return {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
}

CharSet make_ascii_digit_set() {
    return {CharSet::CodePointRange{'0', '9'}};
}

std::string encode_utf8(std::u32string_view text) {
    std::string bytes;
    for (const char32_t character : text) {
        kit::append_utf8(bytes, character);
    }
    return bytes;
}

} // namespace gatehouse::match
