#include <gatehouse/kit/code_tokens.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::kit {
namespace {

std::size_t get_string_token_length(std::string_view code, StringLimit limit) {
    for (std::size_t offset = 1; offset < code.size(); offset += code[offset] == '\\' ? 2 : 1) {
        if (code[offset] == code.front()) {
            return offset + 1;
        }
        if (code[offset] == '\n' && limit == StringLimit::end_of_line) {
            return offset;
        }
    }
    return code.size();
}

} // namespace

std::string_view take_code_token(std::string_view& code, StringLimit limit) {
    const std::string_view word(code.begin(), std::ranges::find_if_not(code, is_word_character));
    const std::string_view token =
        code.substr(0, is_string_token(code) ? get_string_token_length(code, limit)
                                             : std::max(word.size(), 1UZ));
    code.remove_prefix(token.size());
    return token;
}

bool is_string_token(std::string_view token) {
    return token.starts_with('"') || token.starts_with('\'') || token.starts_with('`');
}

std::string_view strip_token_quotes(std::string_view token) {
    if (!is_string_token(token)) {
        return token;
    }
    const bool is_closed = token.size() > 1 && token.back() == token.front();
    return token.substr(1, token.size() - (is_closed ? 2 : 1));
}

} // namespace gatehouse::kit
