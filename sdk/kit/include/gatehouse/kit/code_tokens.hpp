// Splits source code whose language is not known exactly, such as a framework's settings or an awk
// program, by the lexical rules that awk, Perl, PHP, Ruby, Python and JavaScript have in common.
#pragma once

#include <cstdint>
#include <string_view>

namespace gatehouse::kit {

/// Where a string ends if its closing quote has not been reached.
enum class StringLimit : std::uint8_t { end_of_line, end_of_code };

/// Removes and returns the first token of the non-empty `code`: a string with its quotes, a run of
/// word characters, or one other character.
std::string_view take_code_token(std::string_view& code,
                                 StringLimit limit = StringLimit::end_of_line);
bool is_string_token(std::string_view token);
/// Returns a string `token` without its quotes, and any other token unchanged.
std::string_view strip_token_quotes(std::string_view token);

} // namespace gatehouse::kit
