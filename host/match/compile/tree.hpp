// The syntax-independent regex tree, with flags resolved. Both parsers produce it and both emitters
// consume it.
#pragma once

#include "match/compile/char_set.hpp"

#include <limits>
#include <optional>

namespace gatehouse::match {

using Count = std::uint64_t;
inline constexpr Count k_unbounded = std::numeric_limits<Count>::max();

struct CountRange {
    Count min = 0;
    Count max = 0;

    bool is_fixed() const { return min == max; }
};

enum class QuantifierMode : std::uint8_t { greedy, lazy, possessive };

struct Node {
    enum class Kind : std::uint8_t {
        /// Matches one member of `characters`.
        character,
        sequence,
        alternation,
        repeat,
        capture,
        atomic,
        look_ahead,
        look_behind,
        start,
        end,
        /// The end, or just before a line feed that ends the text.
        end_of_last_line,
        /// Matches between a member of `characters` and a non-member.
        boundary,
        /// Matches the text that `group` captured.
        backreference,
        /// The first child if `group` has captured, else the second.
        conditional
    };

    Kind kind = Kind::sequence;
    std::vector<Node> children{};
    CharSet characters{};
    /// The minimum and maximum match length, in characters.
    CountRange width{};
    /// The repetition count, for `Kind::repeat`.
    CountRange count{};
    QuantifierMode quantifier_mode = QuantifierMode::greedy;
    Count group = 0;
    /// For a lookaround or boundary.
    bool negated = false;
    /// For a backreference.
    bool caseless = false;

    const Node& get_first_child() const { return children.front(); }
    bool is_empty_sequence() const { return kind == Kind::sequence && children.empty(); }
};

Node make_character_class(CharSet characters);
Node make_sequence(std::vector<Node> items);
Node make_alternation(std::vector<Node> alternatives);
Node make_repetition(Node item, CountRange count, QuantifierMode quantifier_mode);
Node make_capture_group(Node inner, Count group);
Node make_atomic_group(Node inner);
Node make_lookaround(Node::Kind direction, Node inner, bool negated);
/// Returns the multi-line `^` for a lookbehind `direction`, or `$` for a lookahead.
Node make_line_anchor(Node::Kind direction, const CharSet& line_ends);
Node make_conditional(Count group, Node if_captured, Node if_not_captured);

template <class... Nodes> std::vector<Node> make_node_list(Nodes... items) {
    std::vector<Node> result;
    (result.push_back(std::move(items)), ...);
    return result;
}

template <class Test> bool has_matching_node(const Node& node, const Test& predicate) {
    bool found = predicate(node);
    for (const Node& child : node.children) {
        found = found || has_matching_node(child, predicate);
    }
    return found;
}

/// Removes the capture groups that no backreference or conditional refers to.
Node remove_unreferenced_captures(Node tree);

/// Returns a tree that matches in the same texts, but with different spans: `\w+=.*` becomes `\w=`.
/// This removes repetitions that make a backtracking search quadratic.
Node trim_outer_repetitions(Node tree);

/// Returns the subpattern after the leading anchored repetition of a pattern like
/// `^(?:"[^"]*"|[^"])*?TODO`. It must match for `tree` to match. Returns nullopt for other
/// patterns.
std::optional<Node> extract_required_suffix(const Node& tree);

} // namespace gatehouse::match
