// The Bash syntax tree. Each `source` is a view of the parsed text, so it also gives the source
// range.
#pragma once

#include "shell/syntax/budget.hpp"

namespace gatehouse::shell::syntax {

struct Expansion;
struct Node;

struct WordPart {
    enum class Kind : std::uint8_t {
        text,
        parameter,  ///< `$x`, `${x:-y}`
        command,    ///< `$(x)`, and backticks
        process,    ///< `<(x)`, `>(x)`
        arithmetic, ///< `$((x))`
        array       ///< The `(x y)` of an assignment
    };

    Kind kind = Kind::text;
    bool quoted = false;
    /// For `Kind::text`, the text after quote removal. For other kinds, the source text.
    std::string_view text{};
    const Expansion* expansion = nullptr;

    bool is_unquoted_text() const { return kind == Kind::text && !quoted; }
};

using WordParts = std::span<const WordPart>;

struct Word {
    std::string_view source{};
    WordParts parts{};
    /// `x=y`, before a command or after a declaration builtin such as `export`.
    bool is_assignment = false;
};

struct Expansion {
    /// The `#` of `${#x}` or the `!` of `${!x}`.
    char prefix = 0;
    std::string_view name{};
    WordParts subscript{};
    std::string_view operation{};
    /// The operand of `operation`, or an arithmetic expression.
    WordParts operand{};
    WordParts replacement{};
    const Node* body = nullptr;
    std::span<const Word> elements{};
};

struct Redirect {
    /// The `2` of `2>&1`, or the `{name}` of `{name}>file`.
    std::string_view descriptor{};
    std::string_view operation{};
    /// For a heredoc, its body.
    const Word* target = nullptr;
};

struct Node {
    enum class Kind : std::uint8_t {
        simple,      ///< words
        sequence,    ///< children
        and_or_list, ///< children, joined by `&&` and `||`
        pipeline,    ///< children
        subshell,    ///< children: the body
        group,       ///< children: the body, or several bodies in order
        conditional, ///< children: alternating conditions and bodies, then an optional `else` body
        loop,        ///< `while`, `until` and `for ((`. children: the condition and the body
        for_loop,    ///< `for` and `select`. words: the name, then the list; children: the body
        case_clause, ///< `case`. words: the subject; children: the case items
        case_item,   ///< words: the patterns; children: the body
        expression,  ///< `[[ ]]` and `(( ))`. words: the operands
        function,    ///< words: the name; children: the body
        coprocess,   ///< children: the command
        unparsed     ///< Text that failed to parse
    };

    Kind kind = Kind::simple;
    /// The operator between this node and the previous node of an and-or list.
    sdk::Step::Join join = sdk::Step::Join::always;
    bool background = false;
    bool negated = false;
    std::string_view source{};
    std::span<const Word> words{};
    std::span<const Redirect> redirects{};
    std::span<const Node> children{};

    /// Returns whether this node only groups other commands.
    bool is_list() const {
        return kind == Kind::sequence || kind == Kind::and_or_list || kind == Kind::subshell ||
               kind == Kind::group;
    }
};

/// Parses `text` into a sequence node. The text from the first statement with a syntax error onward
/// becomes one `unparsed` child.
const Node& parse_script(std::string_view text, kit::Arena& arena, WorkBudget& budget);

/// Returns the length of the variable name at the start of `text`, or 0.
std::size_t get_identifier_length(std::string_view text);
/// Returns the offset of the value if `text` starts like `x=`, `x+=` or `x[1]=`.
std::optional<std::size_t> find_value_offset(std::string_view text);
/// Returns whether `command` takes assignments as arguments, as `export` does.
bool is_declaration_builtin(std::string_view command);

} // namespace gatehouse::shell::syntax
