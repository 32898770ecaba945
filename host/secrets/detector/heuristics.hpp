// Classifies values: what is random, and what is a placeholder.
#pragma once

#include "secrets/detector/names.hpp"

namespace gatehouse::secrets {

/// Returns the percentage of adjacent characters that are unusual in words and identifiers. Those
/// score about 10, and random text 50 or more. Unlike Shannon entropy, it works on short values.
std::size_t measure_randomness(std::string_view value);

/// Whether `value` is a documented example or filler, such as `xxxx` or `12345678`.
bool is_example_value(std::string_view value);

/// Whether `value` is probably a variable, a template field or a redaction marker.
bool is_reference(std::string_view value);

/// Whether `value`, in a command, is empty, an expansion or a keyword such as `null`.
bool is_placeholder(std::string_view value);

/// Whether `value` is a well-known default such as `changeme` or `postgres1`.
bool is_common_password(std::string_view value);

/// Whether `value` is a password that a person made of words, digits and symbols. If it is a string
/// literal, `is_quoted`, it cannot be an identifier and needs no symbol.
bool is_chosen_password(std::string_view value, bool is_quoted);

/// Whether `value`, assigned to a name of `kind`, is random enough to be a secret.
bool is_secret_value(std::string_view value, NameKind kind);

/// Whether `word` introduces a random value that is public, as `commit` and `ID` do.
bool is_identifier_label(std::string_view word);

/// Whether `name=value` is the working directory, a pass number or the ID of a BuildKit secret.
bool is_other_meaning(std::string_view name, std::string_view value);

/// Whether `text` starts with `key=`, where the key may contain spaces.
bool has_leading_key(std::string_view text);

} // namespace gatehouse::secrets
