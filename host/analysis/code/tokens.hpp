#pragma once

#include "analysis/code/inline_code.hpp"

namespace gatehouse::analysis {

struct CodeToken {
    enum class Kind : std::uint8_t { name, string, punctuation, other, line_end, end };

    Kind kind = Kind::end;
    /// The source text. For punctuation synthesized from an interpolated string, only that symbol.
    std::string_view text{};
    std::size_t begin = 0;
    std::size_t end = 0;
    /// The content of a string literal, with escape sequences decoded.
    std::string value{};

    bool has_text(std::string_view expected) const {
        return kind != Kind::string && text == expected;
    }
};

/// Omits comments, and tokenizes `f"a{b}"` as `("a" + (b) + "")`. The last token is `end`.
std::vector<CodeToken> tokenize_code(std::string_view code, CodeLanguage language);

} // namespace gatehouse::analysis
