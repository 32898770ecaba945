// Brace expansion and pathname expansion.
#pragma once

#include "shell/syntax/placeholders.hpp"
#include "shell/syntax/syntax.hpp"

namespace gatehouse::shell {

using BraceAlternatives = std::vector<std::vector<syntax::WordPart>>;

/// Expands `{a,b}` and `{1..3}` in `parts`. If a numeric range exceeds `budget`, one placeholder
/// replaces all but its first number.
BraceAlternatives expand_braces(syntax::WordParts parts, kit::Arena& arena, WorkBudget& budget,
                                PlaceholderTable& placeholders);

struct GlobOptions {
    bool dotglob = false;
    bool globstar = false;
    bool nocaseglob = false;
};

/// In these patterns a backslash quotes the next character.
bool is_glob(std::string_view pattern);
void append_escaped_text(std::string& pattern, std::string_view text);
/// Returns whether matching `pattern` has bounded cost. Nested extglobs take exponential time.
bool is_tractable_pattern(std::string_view pattern);
bool matches_pattern(const std::string& pattern, std::string_view text, int flags = 0);

/// Returns the sorted paths that match `pattern`, or nullopt if the search exceeds `budget`.
std::optional<std::vector<std::string>> expand_glob(std::string_view pattern,
                                                    std::string_view directory,
                                                    const GlobOptions& options, WorkBudget& budget);

} // namespace gatehouse::shell
