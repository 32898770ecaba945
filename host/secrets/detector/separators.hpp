// Parses the syntax between a name and its value, in any common language.
#pragma once

#include "secrets/detector/characters.hpp"

#include <optional>

namespace gatehouse::secrets {

enum class Separator : std::uint8_t {
    /// `name=value`.
    equals,
    /// `name = value`, `name := value`, `name => value`.
    spaced_equals,
    /// `name: value`, or a `value` field after a `name` field.
    colon,
    /// `name: |`, with the value on the following lines.
    block_scalar,
    /// `${name:-value}`.
    default_value,
    /// `<name>value</name>`.
    element,
    /// `"name", "value"`.
    comma,
    /// `name("value")`, `name == "value"`, `name || "value"`, `name = wrap("value")`.
    expression,
    /// `name value`.
    blank,
};

struct Assignment {
    Range name;
    Separator separator = Separator::equals;
    /// The value's opening quote, or NUL.
    char quote = '\0';
    /// The quote follows a backslash, as in JSON inside a string.
    bool is_quote_escaped = false;
    std::size_t value_begin = 0;
};

/// Returns nullopt unless a separator follows `name`.
std::optional<Assignment> parse_assignment(std::string_view text, Range name);

} // namespace gatehouse::secrets
