// A value that is unknown until run time is embedded in text as a short placeholder marker. The
// marker is preserved by joining, splitting, piping and reparsing, and is converted to source text
// only in the result.
#pragma once

#include "shell/syntax/budget.hpp"

#include <functional>

namespace gatehouse::shell {

using sdk::Word;
using Words = std::span<const Word>;

/// Removes and returns the first element of `words`, or an empty word if there is none.
inline Word take_word(Words& words) {
    return words.empty() ? Word{} : std::exchange(words, words.subspan(1)).front();
}

/// Replaces the random part of the output of `mktemp`.
inline constexpr std::string_view k_temporary_name = "XXXXXXmktemp";

struct Placeholder {
    std::string_view source_text{};
    sdk::Index producer{};
    /// It represents the output of the command `source_text`, not part of a word in the source.
    bool is_output = false;
    /// It represents files that were omitted because of the listing limit.
    bool has_omitted_files = false;
    /// Possible values from the script's text, one per line, such as `-f` for `$(test -d x && echo
    /// -f)`.
    std::string_view likely_text{};
    /// The elements of an array literal that is being assigned.
    std::optional<Words> elements{};
};

class PlaceholderTable {
public:
    PlaceholderTable(kit::Arena& arena, WorkBudget& budget) : m_arena(&arena), m_budget(&budget) {}

    /// Registers `placeholder` and returns a word that consists of its marker.
    Word make_placeholder(const Placeholder& placeholder);
    /// Returns a word that views `text` and records the offset of its first marker.
    Word make_word(std::string_view text) const;
    /// Returns the placeholder if `text` is exactly one marker, otherwise null.
    const Placeholder* find_exact(std::string_view text) const;
    /// Returns whether any placeholder in `text` has `flag` set.
    bool has_flag(std::string_view text, bool Placeholder::* flag) const;
    bool has_output(std::string_view text) const { return has_flag(text, &Placeholder::is_output); }
    /// Returns `text` with each marker replaced by `replacement(placeholder, marker)`.
    std::string_view replace_markers(
        std::string_view text,
        const std::function<std::string(const Placeholder&, std::string_view)>& replacement);
    std::string_view remove_output_markers(std::string_view text);
    /// Returns `text` with each marker replaced by its source text.
    std::string_view format_source_text(std::string_view text);
    /// Converts `word` to the form that checks receive.
    Word to_public_word(Word word);

private:
    struct MarkerMatch {
        std::size_t offset = std::string_view::npos;
        const Placeholder* placeholder = nullptr;
    };

    MarkerMatch find_first_marker(std::string_view text) const;

    kit::Arena* m_arena;
    WorkBudget* m_budget;
    std::vector<const Placeholder*> m_placeholders;
};

} // namespace gatehouse::shell
