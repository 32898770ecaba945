// Emits a syntax tree as a PCRE2 pattern. It avoids PCRE2's flags and shorthand classes, whose
// semantics differ from Python's and between releases.
#include "match/compile/emit.hpp"
#include "match/compile/syntax.hpp"
#include "match/runtime/regex.hpp"

#include <format>
#include <utility>

namespace gatehouse::match {
namespace {

using Kind = Node::Kind;

constexpr Count k_max_repeat_count = 65535;
/// No text is this long, so a larger count changes nothing.
constexpr Count k_max_text_length = 1024 * k_max_repeat_count;
constexpr std::string_view k_callout = "(?C)";
constexpr std::string_view k_any_character = "\\p{Any}";

std::string format_character(char32_t character) {
    if (character >= 0xd800 && character <= 0xdfff) { // A surrogate is not UTF-8.
        return std::format("\\x{{{:x}}}", static_cast<std::uint32_t>(character));
    }
    if (character >= k_max_ascii) {
        return encode_utf8({&character, 1});
    }
    const auto ascii = static_cast<char>(character);
    return std::string_view("\\^$.|?*+()[]{}-:=").contains(ascii) ? std::string{'\\', ascii}
                                                                  : std::string{ascii};
}

/// Removes complete Unicode categories, which need hundreds of ranges, from `set` and returns their
/// property escapes.
std::string extract_unicode_properties(CharSet& set) {
    std::string names;
    const auto extract_category = [&](const CharSet& category, std::string_view name) {
        if (set.contains(category)) {
            set = set - category;
            names += name;
        }
    };
    extract_category(get_unicode_categories().alphanumerics, "\\p{Xan}");
    extract_category(get_unicode_categories().letters, "\\p{L}");
    extract_category(get_unicode_categories().digits, "\\p{Nd}");
    extract_category(get_unicode_categories().other_numbers, "\\p{Nl}\\p{No}");
    return names;
}

std::string format_ranges(const CharSet& set) {
    std::string text;
    for (const auto [first, last] : set.get_ranges()) {
        text += first == last ? format_character(first)
                              : format_character(first) + '-' + format_character(last);
    }
    return text;
}

std::string format_character_class(const CharSet& set) {
    constexpr std::size_t k_max_explicit_range_count = 32;
    if (set.size() == 1) {
        return format_ranges(set);
    }
    // Fast path for the most common large set, which is slow to decompose.
    if (set.get_ranges().size() > k_max_explicit_range_count &&
        set == get_unicode_categories().word) {
        return "[_\\p{Xan}]";
    }
    CharSet included = set;
    CharSet excluded = ~set;
    const bool has_many_ranges = set.get_ranges().size() > k_max_explicit_range_count;
    const std::string included_properties =
        has_many_ranges ? extract_unicode_properties(included) : "";
    const std::string excluded_properties =
        has_many_ranges ? extract_unicode_properties(excluded) : "";
    const bool negate = included.get_ranges().size() > excluded.get_ranges().size();
    if (set.empty() || (negate && set.size() <= k_max_code_point)) {
        return kit::concat("[^", format_ranges(excluded), excluded_properties, ']');
    }
    return kit::concat('[', format_ranges(included), included_properties, ']');
}

/// Returns whether every match of `node` starts (if `at_start`) or ends with a member of `set`.
bool has_edge_character(const Node& node, const CharSet& set, bool at_start) {
    const auto has_edge = [&](const Node& child) {
        return has_edge_character(child, set, at_start);
    };
    switch (node.kind) {
    case Kind::character: return set.contains(node.characters);
    case Kind::sequence:
        return !node.is_empty_sequence() &&
               has_edge(at_start ? node.get_first_child() : node.children.back());
    case Kind::alternation: return std::ranges::all_of(node.children, has_edge);
    case Kind::repeat: return node.count.min > 0 && has_edge(node.get_first_child());
    case Kind::capture: return has_edge(node.get_first_child());
    default: return false;
    }
}

/// Returns one character set for each leading position of every match of `node`.
std::vector<const CharSet*> get_prefix_sets(const Node& node) {
    std::vector<const CharSet*> prefix_sets;
    for (const Node& item :
         node.kind == Kind::sequence ? std::span(node.children) : std::span(&node, 1)) {
        if (item.kind == Kind::character) {
            prefix_sets.push_back(&item.characters);
        } else if (item.width.max > 0) {
            break;
        }
    }
    return prefix_sets;
}

/// Returns whether at most one of `alternatives` can match at any offset, so that backtracking does
/// not multiply the work.
bool are_mutually_exclusive(std::span<const Node> alternatives) {
    constexpr std::size_t k_max_compared_alternatives = 16;
    if (alternatives.size() > k_max_compared_alternatives) {
        return false;
    }
    const auto prefixes = sdk::abi::each(alternatives, get_prefix_sets);
    const auto has_overlap = [](const CharSet* left, const CharSet* right) {
        return !(*left & *right).empty();
    };
    for (auto current = prefixes.begin(); current != prefixes.end(); ++current) {
        for (const auto& other : std::span(prefixes.begin(), current)) {
            const auto [current_mismatch, other_mismatch] =
                std::ranges::mismatch(*current, other, has_overlap);
            if (current_mismatch == current->end() || other_mismatch == other.end()) {
                return false;
            }
        }
    }
    return true;
}

std::string format_quantifier(CountRange count, QuantifierMode quantifier_mode) {
    std::string text = kit::concat('{', count.min);
    if (!count.is_fixed()) {
        text += count.max == k_unbounded ? "," : kit::concat(',', count.max);
    }
    return text + (quantifier_mode == QuantifierMode::lazy ? "}?" : "}");
}

/// Returns `item` with a quantifier, split into blocks if `count` exceeds PCRE2's limit.
std::string format_repetition(const std::string& item, CountRange count,
                              QuantifierMode quantifier_mode) {
    const auto [min, max] = CountRange{std::min(count.min, k_max_text_length),
                                       count.max >= k_max_text_length ? k_unbounded : count.max};
    if (min <= k_max_repeat_count && (max <= k_max_repeat_count || max == k_unbounded)) {
        return item + format_quantifier({min, max}, quantifier_mode);
    }
    const auto repeat_item = [&](Count min_count, Count max_count) {
        return item + format_quantifier({min_count, max_count}, quantifier_mode);
    };
    const auto repeat_block = [&](Count min_count, Count max_count) {
        return kit::concat("(?:", repeat_item(k_max_repeat_count, k_max_repeat_count), k_callout,
                           ')', format_quantifier({min_count, max_count}, quantifier_mode));
    };
    const std::string required = repeat_block(min / k_max_repeat_count, min / k_max_repeat_count) +
                                 repeat_item(min % k_max_repeat_count, min % k_max_repeat_count);
    const Count optional_count = max - min;
    if (max == k_unbounded || optional_count <= k_max_repeat_count) {
        return required + repeat_item(0, max == k_unbounded ? max : optional_count);
    }
    const Count block_count = optional_count / k_max_repeat_count;
    return kit::concat(required, "(?:", repeat_block(block_count, block_count),
                       repeat_item(0, optional_count % k_max_repeat_count), '|',
                       repeat_block(0, block_count - 1), repeat_item(0, k_max_repeat_count - 1),
                       ')');
}

class Pcre2Emitter {
public:
    std::string emit_node(const Node& node) {
        switch (node.kind) {
        case Kind::character: return format_character_class(node.characters);
        case Kind::sequence: return emit_sequence(node.children);
        case Kind::alternation:
            return kit::concat(emit_alternation(node.children),
                               are_mutually_exclusive(node.children) ? "" : k_callout);
        case Kind::repeat: return emit_repetition(node);
        case Kind::capture:
            return kit::concat("(?<g", node.group, '>', emit_node(node.get_first_child()), ')');
        case Kind::atomic: return emit_atomic_group(node.get_first_child());
        case Kind::look_ahead:
            return kit::concat(node.negated ? "(?!" : "(?=", emit_node(node.get_first_child()),
                               ')');
        case Kind::look_behind: return emit_lookbehind(node);
        case Kind::start: return "\\A";
        case Kind::end: return "\\z";
        case Kind::end_of_last_line: return "\\Z";
        case Kind::boundary: return emit_boundary(node);
        case Kind::backreference:
            return kit::concat(node.caseless ? "(?i:" : "(?:", "\\k<g", node.group, ">)");
        case Kind::conditional:
            return kit::concat("(?(<g", node.group, ">)", emit_node(node.get_first_child()), '|',
                               emit_node(node.children.back()), ')');
        }
        std::unreachable();
    }

private:
    /// A boundary adjacent to a word character needs only one lookaround.
    std::string emit_sequence(std::span<const Node> items) {
        std::string text;
        for (std::size_t i = 0; i < items.size(); ++i) {
            const Node& item = items[i];
            const bool is_boundary = item.kind == Kind::boundary && !item.negated;
            if (is_boundary && i + 1 < items.size() &&
                has_edge_character(items[i + 1], item.characters, true)) {
                text += kit::concat("(?<!", format_character_class(item.characters), ')');
            } else if (is_boundary && i > 0 &&
                       has_edge_character(items[i - 1], item.characters, false)) {
                text += kit::concat("(?!", format_character_class(item.characters), ')');
            } else {
                text += emit_node(item);
            }
        }
        return text;
    }

    std::string emit_alternation(std::span<const Node> alternatives) {
        std::vector<std::string> branches;
        for (const Node& alternative : alternatives) {
            branches.push_back(emit_node(alternative));
        }
        return kit::concat("(?:", kit::join(branches, "|"), ')');
    }

    /// An atomic group is never backtracked into, so its top-level alternation needs no callout.
    std::string emit_atomic_group(const Node& inner) {
        return kit::concat("(?>",
                           inner.kind == Kind::alternation ? emit_alternation(inner.children)
                                                           : emit_node(inner),
                           ')');
    }

    std::string emit_repetition(const Node& node) {
        const bool single = node.get_first_child().kind == Kind::character;
        std::string text = single ? emit_node(node.get_first_child())
                                  : "(?:" + emit_node(node.get_first_child()) + ')';
        if (node.quantifier_mode != QuantifierMode::possessive) {
            text = format_repetition(text, node.count, node.quantifier_mode);
        } else { // Python also never backtracks into an earlier iteration.
            text = "(?>" +
                   format_repetition(single ? text : "(?>" + text + ')', node.count,
                                     node.quantifier_mode) +
                   ')';
        }
        // The mandatory iterations may fail late, before any callout has counted their work.
        if (const Count steps = node.width.min / Regex::k_bytes_per_callout_unit; steps > 0) {
            text.insert(0, kit::concat("(?C", std::min<Count>(steps, 255), ')'));
        }
        return node.count.is_fixed() ? text : kit::concat(text, k_callout);
    }

    static std::string emit_boundary(const Node& node) {
        return std::format("(?:(?<={0})(?{1}{0})|(?<!{0})(?{2}{0}))",
                           format_character_class(node.characters), node.negated ? '=' : '!',
                           node.negated ? '!' : '=');
    }

    std::string emit_lookbehind(const Node& node) {
        const Node& inner = node.get_first_child();
        const std::string_view opener = node.negated ? "(?<!" : "(?<=";
        const auto is_complex = [](const Node& part) {
            return part.kind != Kind::character && part.kind != Kind::sequence;
        };
        if (!has_matching_node(inner, is_complex)) {
            return kit::concat(opener, emit_node(inner), ')');
        }
        if (inner.width.is_fixed()) { // PCRE2 cannot compute every width that Python can.
            return kit::concat(opener, "(?=", emit_node(inner), ')', k_any_character, '{',
                               inner.width.min, "})");
        }
        // JavaScript allows variable-width lookbehind. Capture the remaining text, then move
        // backward recursively until `inner` matches and is followed by exactly that text.
        const Count number = ++m_recursion_count;
        return std::format("(?{0}(?=(?<rest{1}>{3}*+)){4}(?<back{1}>{2}(?=\\k<rest{1}>\\z)|"
                           "(?<=(?={4}(?&back{1})){3})))",
                           node.negated ? '!' : '=', number, emit_node(inner), k_any_character,
                           k_callout);
    }

    Count m_recursion_count = 0;
};

} // namespace

std::string emit_pcre2_pattern(const Node& tree) {
    return Pcre2Emitter().emit_node(tree);
}

} // namespace gatehouse::match
