// The output of `echo` and `printf`, and the backslash escapes that they share with `$'…'`.
#pragma once

#include "shell/syntax/placeholders.hpp"

namespace gatehouse::shell {

enum class EscapeDialect : std::uint8_t { quoted, format, echo };

struct UnescapedText {
    std::string text;
    /// A `\c` escape terminated the output.
    bool is_truncated = false;
};

UnescapedText decode_escapes(std::string_view text, EscapeDialect dialect);

/// Placeholders in `arguments` are preserved. `decodes_escapes` is equivalent to a leading `-e`.
std::string format_echo_output(Words arguments, bool decodes_escapes);
/// `arguments[0]` is the format string. Returns nullopt if the output cannot be computed.
std::optional<std::string> format_printf_output(Words arguments, WorkBudget& budget);

/// Parses all of `text` as a decimal integer, or returns nullopt.
std::optional<long> parse_integer(std::string_view text);

} // namespace gatehouse::shell
