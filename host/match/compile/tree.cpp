#include "match/compile/tree.hpp"

#include <algorithm>
#include <set>

namespace gatehouse::match {
namespace {

using Kind = Node::Kind;

Count add_saturating(Count left, Count right) {
    return left > k_unbounded - right ? k_unbounded : left + right;
}

Count multiply_saturating(Count left, Count right) {
    return right != 0 && left > k_unbounded / right ? k_unbounded : left * right;
}

Node make_unary_node(Kind kind, Node inner) {
    const CountRange width = inner.width;
    return {.kind = kind, .children = make_node_list(std::move(inner)), .width = width};
}

Node make_branching_node(Kind kind, std::vector<Node> alternatives) {
    CountRange width{k_unbounded, 0};
    for (const Node& alternative : alternatives) {
        width = {std::min(width.min, alternative.width.min),
                 std::max(width.max, alternative.width.max)};
    }
    return {.kind = kind, .children = std::move(alternatives), .width = width};
}

bool is_group_reference(const Node& node) {
    return node.kind == Kind::backreference || node.kind == Kind::conditional;
}

Node filter_captures(Node node, const std::set<Count>& groups) {
    for (Node& child : node.children) {
        child = filter_captures(std::move(child), groups);
    }
    if (node.kind == Kind::capture && !groups.contains(node.group)) {
        return std::move(node.children.front());
    }
    return node.kind == Kind::sequence ? make_sequence(std::move(node.children)) : std::move(node);
}

enum class PatternSide : std::uint8_t { front, back };

Node trim_repetitions(Node node, PatternSide side) {
    if (node.kind == Kind::repeat && node.quantifier_mode != QuantifierMode::possessive) {
        return make_repetition(std::move(node.children.front()), {node.count.min, node.count.min},
                               QuantifierMode::greedy);
    }
    if (node.kind == Kind::alternation) {
        for (Node& child : node.children) {
            child = trim_repetitions(std::move(child), side);
        }
        const bool optional = std::ranges::any_of(node.children, &Node::is_empty_sequence);
        return optional ? Node{} : make_alternation(std::move(node.children));
    }
    if (node.kind != Kind::sequence) {
        return node;
    }
    const std::size_t size = node.children.size();
    for (std::size_t i = 0; i < size; ++i) {
        Node& outermost = node.children[side == PatternSide::front ? i : size - 1 - i];
        outermost = trim_repetitions(std::move(outermost), side);
        if (!outermost.is_empty_sequence()) {
            break;
        }
    }
    return make_sequence(std::move(node.children));
}

} // namespace

Node make_character_class(CharSet characters) {
    return {.kind = Kind::character, .characters = std::move(characters), .width = {1, 1}};
}

Node make_sequence(std::vector<Node> items) {
    Node result;
    for (Node& item : items) {
        result.width = {add_saturating(result.width.min, item.width.min),
                        add_saturating(result.width.max, item.width.max)};
        if (item.kind == Kind::sequence) {
            std::ranges::move(item.children, std::back_inserter(result.children));
        } else {
            result.children.push_back(std::move(item));
        }
    }
    return std::move(result.children.size() == 1 ? result.children.front() : result);
}

Node make_alternation(std::vector<Node> alternatives) {
    return alternatives.size() == 1
               ? std::move(alternatives.front())
               : make_branching_node(Kind::alternation, std::move(alternatives));
}

Node make_repetition(Node item, CountRange count, QuantifierMode quantifier_mode) {
    const auto is_capture = [](const Node& node) { return node.kind == Kind::capture; };
    if (count.max == 0 && !has_matching_node(item, is_capture)) {
        return {};
    }
    if (count.min == 1 && count.max == 1 && quantifier_mode != QuantifierMode::possessive) {
        return item;
    }
    Node node = make_unary_node(Kind::repeat, std::move(item));
    node.width = {multiply_saturating(node.width.min, count.min),
                  multiply_saturating(node.width.max, count.max)};
    node.count = count;
    node.quantifier_mode = quantifier_mode;
    return node;
}

Node make_capture_group(Node inner, Count group) {
    Node node = make_unary_node(Kind::capture, std::move(inner));
    node.group = group;
    return node;
}

Node make_atomic_group(Node inner) {
    return make_unary_node(Kind::atomic, std::move(inner));
}

Node make_lookaround(Kind direction, Node inner, bool negated) {
    return {.kind = direction, .children = make_node_list(std::move(inner)), .negated = negated};
}

Node make_line_anchor(Kind direction, const CharSet& line_ends) {
    return make_lookaround(direction, make_character_class(~line_ends), true);
}

Node make_conditional(Count group, Node if_captured, Node if_not_captured) {
    Node node = make_branching_node(
        Kind::conditional, make_node_list(std::move(if_captured), std::move(if_not_captured)));
    node.group = group;
    return node;
}

Node remove_unreferenced_captures(Node tree) {
    std::set<Count> groups;
    has_matching_node(tree, [&](const Node& node) {
        if (is_group_reference(node)) {
            groups.insert(node.group);
        }
        return false;
    });
    return filter_captures(std::move(tree), groups);
}

Node trim_outer_repetitions(Node tree) {
    if (has_matching_node(tree, is_group_reference)) {
        return tree;
    }
    return trim_repetitions(trim_repetitions(std::move(tree), PatternSide::front),
                            PatternSide::back);
}

std::optional<Node> extract_required_suffix(const Node& tree) {
    const std::vector<Node>& items = tree.children;
    const bool has_leading_repetition =
        tree.kind == Kind::sequence && items.size() > 2 && items[0].kind == Kind::start &&
        items[1].kind == Kind::repeat && items[1].count.max == k_unbounded &&
        items[1].get_first_child().kind != Kind::character;
    if (!has_leading_repetition || has_matching_node(tree, is_group_reference)) {
        return std::nullopt;
    }
    return trim_outer_repetitions(make_sequence({items.begin() + 2, items.end()}));
}

} // namespace gatehouse::match
