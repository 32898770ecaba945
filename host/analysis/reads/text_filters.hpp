// Simulates the programs that print part of a text. Each result has at least the characters that
// the program would print, and nullopt means that the command cannot be simulated.
#pragma once

#include "analysis/effects/posix_regex.hpp"
#include "analysis/reads/reader_table.hpp"

namespace gatehouse::analysis {

using FilterResult = std::optional<std::string>;

/// `path` is the file that `text` comes from, or empty for standard input.
FilterResult simulate_filter(const ReaderCall& call, std::string_view text, std::string_view path);
/// Returns true if the filter prints the names in its input and not their values.
bool prints_only_names(const ReaderCall& call);

FilterResult simulate_grep(const ReaderCall& call, std::string_view text, std::string_view path);
FilterResult simulate_sed(const ReaderCall& call, std::string_view text);
/// Supports a Perl one-liner that is also a sed script, such as `s/=.*//`.
FilterResult simulate_perl(const ReaderCall& call, std::string_view text);
FilterResult simulate_awk(const ReaderCall& call, std::string_view text);
FilterResult simulate_jq(const ReaderCall& call, std::string_view text);
/// Returns true if the jq `program` ends in a function such as `keys` or `length`.
bool is_jq_summary(std::string_view program);

enum class RegexDialect : std::uint8_t { basic, extended, perl };

/// The result is false if `pattern` is invalid or may take too long. A Perl pattern's lookarounds
/// become groups, so its match may be longer than Perl's.
PosixRegex compile_filter_regex(std::string_view pattern, RegexDialect dialect,
                                bool ignores_case = false);
/// Replaces the first match of `regex` in `line`, or with `is_global` every match. `replacement`
/// may have `&` and `\1`. Returns false if there is no match.
bool substitute_matches(std::string& line, const PosixRegex& regex, std::string_view replacement,
                        bool is_global);
/// Removes the text up to the next unescaped `delimiter` from `text`, with the delimiter. Returns
/// that text, or nullopt if there is no delimiter.
std::optional<std::string> take_delimited_text(std::string_view& text, char delimiter);
/// Removes the leading digits from `text` and returns their value, or nullopt if there are none.
std::optional<std::size_t> take_count(std::string_view& text);

} // namespace gatehouse::analysis
