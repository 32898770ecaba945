// Word expansion. expander.cpp has splitting, tildes and globs, and parameters.cpp has `${…}`.
#pragma once

#include "shell/expand/state.hpp"

#include <functional>

namespace gatehouse::shell {

/// Collects expanded text into words.
class FieldBuilder {
public:
    struct ExpandedField {
        std::string text;
        /// `text` with its quoted characters escaped.
        std::string pattern;
        /// True if the field produces a word. A quoted field does so even when empty.
        bool exists = false;
        bool may_be_multiple = false;
    };

    enum class ExpansionMode : std::uint8_t { text, pattern, words };

    FieldBuilder(ExpansionMode mode, WorkBudget& budget) : m_mode(mode), m_budget(&budget) {}

    bool is_splitting() const { return m_mode == ExpansionMode::words; }
    void append_text(const Word& fragment, bool quoted);
    /// Appends the result of an unquoted expansion, split at `separators`.
    void append_split_text(const Word& fragment, std::string_view separators);
    /// Ends a word, as between the items of `"$@"`.
    void end_word();
    /// Returns the field being built, which is the only field unless the mode is `words`.
    const ExpandedField& get_current_field() const { return m_current; }
    std::vector<ExpandedField> take_fields();

private:
    ExpansionMode m_mode;
    WorkBudget* m_budget;
    std::vector<ExpandedField> m_completed;
    ExpandedField m_current;
};

class WordExpander {
public:
    /// Records the commands of a substitution and returns its value.
    using SubstitutionHandler = std::function<Word(const syntax::WordPart&)>;

    WordExpander(kit::Arena& arena, WorkBudget& budget, PlaceholderTable& placeholders,
                 ShellState& state, SubstitutionHandler substitute)
        : m_arena(&arena), m_budget(&budget), m_placeholders(&placeholders), m_state(&state),
          m_substitute(std::move(substitute)) {}

    /// Appends the expansion of `word` to `words`.
    void expand_word(const syntax::Word& word, std::vector<Word>& words);
    /// Expands `word` without brace expansion, field splitting or globbing, as for an assignment or
    /// heredoc.
    Word expand_unsplit(const syntax::Word& word);
    /// Invalidates the variables that `expression` may modify.
    void evaluate_arithmetic(std::string_view expression);
    /// Returns whether an expansion since the last call has made a script file's shell exit.
    bool take_fatal_error() { return std::exchange(m_has_fatal_error, false); }

private:
    void expand_parts(syntax::WordParts parts, std::string_view source, std::vector<Word>& words);
    void add_word(const FieldBuilder::ExpandedField& field, std::vector<Word>& words);
    void add_parts(syntax::WordParts parts, std::string_view source, FieldBuilder& fields);
    void add_unquoted_text(std::string_view text, std::size_t tilde_offset, bool ends_word,
                           bool in_assignment, FieldBuilder& fields);
    void add_expansion(const syntax::WordPart& part, FieldBuilder& fields);
    void add_value(const Word& value, const syntax::WordPart& part, FieldBuilder& fields);
    Word expand_tilde(std::string_view prefix);
    Word expand_array(const syntax::WordPart& part);
    Word expand_parts_unsplit(syntax::WordParts parts);
    Word make_placeholder(const syntax::WordPart& part) {
        return m_placeholders->make_placeholder({.source_text = part.text});
    }

    std::string_view join_likely_lines(Words items);

    // Parameters
    struct ParameterValue {
        /// nullopt if the value is unknown.
        std::optional<Words> items;
        /// `@` or `*` if the expansion selects all elements, otherwise 0.
        char all_selector = 0;
        /// The possible values, if the actual value is unknown.
        Words candidates{};
    };

    void add_parameter(const syntax::WordPart& part, FieldBuilder& fields);
    ParameterValue lookup_parameter(const syntax::Expansion& parameter);
    ParameterValue lookup_parameter(std::string_view name, const std::optional<Word>& subscript);
    void apply_unset_rules(const syntax::Expansion& parameter, ParameterValue& value);
    Words get_candidate_values(std::string_view name);
    Words make_number_words(std::size_t first, std::size_t count);
    std::optional<Words> expand_length(Words items, bool counts_elements);
    bool add_conditional_expansion(const syntax::WordPart& part, ParameterValue& value,
                                   FieldBuilder& fields);
    std::optional<Words> apply_parameter_operator(const syntax::Expansion& parameter,
                                                  const ParameterValue& value);
    void add_items(const syntax::WordPart& part, const ParameterValue& value, FieldBuilder& fields);

    kit::Arena* m_arena;
    WorkBudget* m_budget;
    PlaceholderTable* m_placeholders;
    ShellState* m_state;
    SubstitutionHandler m_substitute;
    bool m_has_fatal_error = false;
};

} // namespace gatehouse::shell
