// Extracts Hyperscan prefilters. Literals compile a hundred times faster than regexes and produce a
// smaller database, so a regex is used only for a pattern that has no rare literals.
//
// No prefilter contains a line feed. PatternSet handles multi-line subjects separately.
#include "match/compile/emit.hpp"
#include "match/compile/hyperscan_emitter.hpp"
#include "match/compile/syntax.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace gatehouse::match {
namespace {

using Kind = Node::Kind;

constexpr std::size_t k_max_literal_count = 128;
constexpr std::size_t k_max_literal_length = 200;
constexpr std::size_t k_max_encoding_count = 24;
constexpr std::size_t k_max_regex_length = 2000;
/// A cost is the probability of a false positive at one text offset. Each literal adds this
/// overhead.
constexpr double k_literal_cost = 4e-6;
constexpr double k_max_rare_probability = 1.0 / 200;

/// A prefix of some matches of a subpattern.
struct PrefixLiteral {
    std::string bytes{};
    bool at_start = false;
    bool at_end = false;
    /// `bytes` covers the subpattern so far, so the next node may be appended.
    bool is_extendable = true;
    /// The literal omits a constraint of the pattern.
    bool is_approximate = false;
    bool has_caseless_letter = false;
    bool has_cased_letter = false;

    auto operator<=>(const PrefixLiteral&) const = default;

    bool is_exact() const {
        return is_extendable && !is_approximate && !(has_caseless_letter && has_cased_letter);
    }
};

using PrefixLiterals = std::vector<PrefixLiteral>;

PrefixLiterals set_literal_flag(PrefixLiterals literals, bool PrefixLiteral::* flag, bool value) {
    for (PrefixLiteral& literal : literals) {
        literal.*flag = value;
    }
    return literals;
}

PrefixLiterals finalize_literals(PrefixLiterals literals) {
    return set_literal_flag(std::move(literals), &PrefixLiteral::is_extendable, false);
}

/// Returns the byte sequences that match one member of `set`, or nullopt if there are more than
/// `k_max_encoding_count`.
std::optional<PrefixLiterals> enumerate_encodings(const CharSet& set) {
    constexpr std::size_t k_max_non_ascii_count = 8;
    const CharSet ascii = get_ascii_subset(set);
    if (ascii.size() > k_max_encoding_count) {
        return std::nullopt;
    }
    PrefixLiterals result;
    for (const char32_t character : ascii.list_code_points()) {
        const bool letter = is_ascii_letter(character);
        const bool has_both_cases = letter && ascii.contains(character ^ 0x20U);
        if (!has_both_cases || character >= 'a') {
            result.push_back({.bytes = encode_utf8({&character, 1}),
                              .has_caseless_letter = has_both_cases,
                              .has_cased_letter = letter && !has_both_cases});
        }
    }
    if (ascii.size() == set.size()) {
        return result;
    }
    const CharSet non_ascii = get_non_ascii_subset(set);
    if (non_ascii.size() <= k_max_non_ascii_count && !has_invalid_bytes(non_ascii)) {
        // The ſ of a caseless s is already rare, and extending it would double the list.
        for (const char32_t character : non_ascii.list_code_points()) {
            result.push_back(
                {.bytes = encode_utf8({&character, 1}), .is_extendable = ascii.empty()});
        }
    } else {
        for (const char32_t byte : get_lead_bytes(non_ascii).list_code_points()) {
            result.push_back({.bytes = {static_cast<char>(byte)}, .is_extendable = false});
        }
    }
    return result.size() <= k_max_encoding_count ? std::optional(result) : std::nullopt;
}

PrefixLiterals extend_literals(PrefixLiterals literals, const Node& node);

void append_literal(PrefixLiteral& literal, const PrefixLiteral& suffix) {
    literal.bytes += suffix.bytes;
    literal.is_extendable = suffix.is_extendable && literal.bytes.size() < k_max_literal_length;
    literal.has_caseless_letter |= suffix.has_caseless_letter;
    literal.has_cased_letter |= suffix.has_cased_letter;
}

/// Fast path: returns the literal if `node` is one ASCII character or one case-insensitive letter.
std::optional<PrefixLiteral> find_single_literal(const Node& node) {
    const auto ranges = node.characters.get_ranges();
    if (node.kind != Kind::character || ranges.empty() || ranges.back().last > k_max_ascii) {
        return std::nullopt;
    }
    const char32_t character = ranges.back().last;
    const bool letter = is_ascii_letter(character);
    const bool has_both_cases = letter && node.characters.contains(character ^ 0x20U);
    if (node.characters.size() != (has_both_cases ? 2 : 1) || character == '\n') {
        return std::nullopt;
    }
    return PrefixLiteral{.bytes = {static_cast<char>(character)},
                         .has_caseless_letter = has_both_cases,
                         .has_cased_letter = letter && !has_both_cases};
}

PrefixLiterals extend_with_character(PrefixLiterals literals, const CharSet& set) {
    const std::optional<PrefixLiterals> suffixes = enumerate_encodings(set);
    if (!suffixes) {
        return finalize_literals(std::move(literals));
    }
    std::erase_if(literals, [](const PrefixLiteral& literal) { return literal.at_end; });
    PrefixLiterals extended;
    for (const PrefixLiteral& literal : literals) {
        for (const PrefixLiteral& suffix : *suffixes) {
            append_literal(extended.emplace_back(literal), suffix);
        }
    }
    return extended;
}

PrefixLiterals extend_with_repetition(PrefixLiterals literals, const Node& node) {
    const auto [min, max] = node.count;
    for (Count iteration = 0; iteration < std::min<Count>(min, k_max_literal_length); ++iteration) {
        literals = extend_literals(std::move(literals), node.get_first_child());
    }
    if (min > k_max_literal_length || (min > 0 && max > min + 1)) {
        return finalize_literals(std::move(literals));
    }
    if (max > min) {
        const PrefixLiterals with_extra_iteration =
            extend_literals(literals, node.get_first_child());
        literals.append_range(max == min + 1 ? with_extra_iteration
                                             : finalize_literals(with_extra_iteration));
    }
    return node.quantifier_mode == QuantifierMode::possessive
               ? set_literal_flag(literals, &PrefixLiteral::is_approximate, true)
               : literals;
}

PrefixLiterals extend_with_alternation(const PrefixLiterals& literals, const Node& node) {
    PrefixLiterals result;
    for (const Node& alternative : node.children) {
        if (result.size() <= k_max_literal_count) {
            result.append_range(extend_literals(literals, alternative));
        }
    }
    return result;
}

/// All `literals` must be extendable. A result longer than `k_max_literal_count` may be incomplete.
PrefixLiterals extend_with_node(PrefixLiterals literals, const Node& node) {
    switch (node.kind) {
    case Kind::character: return extend_with_character(std::move(literals), node.characters);
    case Kind::sequence:
    case Kind::capture:
        return std::ranges::fold_left(node.children, std::move(literals), extend_literals);
    case Kind::alternation: return extend_with_alternation(literals, node);
    case Kind::repeat: return extend_with_repetition(std::move(literals), node);
    case Kind::atomic:
        return set_literal_flag(extend_literals(std::move(literals), node.get_first_child()),
                                &PrefixLiteral::is_approximate, true);
    case Kind::look_ahead:
    case Kind::look_behind:
    case Kind::boundary:
        return set_literal_flag(std::move(literals), &PrefixLiteral::is_approximate, true);
    case Kind::start:
        std::erase_if(literals,
                      [](const PrefixLiteral& literal) { return !literal.bytes.empty(); });
        return set_literal_flag(std::move(literals), &PrefixLiteral::at_start, true);
    case Kind::end:
    case Kind::end_of_last_line:
        return set_literal_flag(std::move(literals), &PrefixLiteral::at_end, true);
    case Kind::backreference:
    case Kind::conditional: return finalize_literals(std::move(literals));
    }
    std::unreachable();
}

PrefixLiterals extend_literals(PrefixLiterals literals, const Node& node) {
    if (const std::optional<PrefixLiteral> suffix = find_single_literal(node)) {
        std::erase_if(literals, [](const PrefixLiteral& candidate) {
            return candidate.is_extendable && candidate.at_end;
        });
        for (PrefixLiteral& literal : literals) {
            if (literal.is_extendable) {
                append_literal(literal, *suffix);
            }
        }
        return literals;
    }
    const auto finished = std::ranges::partition(literals, &PrefixLiteral::is_extendable);
    PrefixLiterals extendable(std::from_range,
                              std::ranges::subrange(literals.begin(), finished.begin()) |
                                  std::views::as_rvalue);
    literals.erase(literals.begin(), finished.begin());
    if (!extendable.empty()) {
        PrefixLiterals extended = extend_with_node(extendable, node);
        if (literals.size() + extended.size() > k_max_literal_count) {
            extended = finalize_literals(std::move(extendable));
        }
        literals.append_range(extended | std::views::as_rvalue);
    }
    return literals;
}

/// Estimates the probability that `literal` occurs at a random offset in source code.
double estimate_match_probability(const PrefixLiteral& literal) {
    if (literal.bytes.empty()) {
        return 1;
    }
    double inverse_probability = (literal.at_start ? 8 : 1) * (literal.at_end ? 8 : 1);
    for (const char byte : literal.bytes) {
        if (byte == ' ') {
            inverse_probability *= 4;
        } else if (byte >= 'a' && byte <= 'z') {
            inverse_probability *= 8;
        } else {
            inverse_probability *= byte > ' ' && byte <= '~' ? 16 : 64;
        }
    }
    return 1 / inverse_probability;
}

/// Keeps the lowest-cost literal list among those considered.
class LiteralSelector {
public:
    void consider_literals(const PrefixLiterals& literals) {
        double cost = 0;
        for (const PrefixLiteral& literal : literals) {
            cost += estimate_match_probability(literal) + k_literal_cost;
        }
        // On a tie prefer the later list: it is longer, and a path's suffix is more selective than
        // its prefix.
        if (cost <= m_cost) {
            m_cost = cost;
            m_literals = literals;
        }
    }

    void consider_prefixes(std::span<const Node> items) {
        PrefixLiterals literals{PrefixLiteral{}};
        for (const Node& item : items | std::views::take(k_max_literal_length)) {
            literals = extend_literals(std::move(literals), item);
            consider_literals(literals);
            if (std::ranges::none_of(literals, &PrefixLiteral::is_extendable)) {
                break;
            }
        }
    }

    const PrefixLiterals& get_best_literals() const { return m_literals; }

private:
    PrefixLiterals m_literals{PrefixLiteral{}};
    double m_cost = 1;
};

PrefixLiterals extract_required_literals(const Node& node);

/// Returns the union of the required literals of each child of `node`.
PrefixLiterals extract_child_literals(const Node& node) {
    const bool optional = node.negated || (node.kind == Kind::repeat && node.count.min == 0);
    if (node.children.empty() || optional) {
        return {PrefixLiteral{}};
    }
    PrefixLiterals result;
    for (const Node& alternative : node.children) {
        result.append_range(extract_required_literals(alternative));
    }
    return result;
}

/// Returns the literals of the lowest-cost subsequence of `node`.
PrefixLiterals extract_required_literals(const Node& node) {
    const auto items = node.kind == Kind::sequence ? std::span(node.children) : std::span(&node, 1);
    LiteralSelector selector;
    for (std::size_t first = 0; first < items.size(); ++first) {
        // Removing a leading literal character from a subsequence cannot lower its cost.
        if (first == 0 || !find_single_literal(items[first - 1])) {
            selector.consider_prefixes(items.subspan(first));
        }
        selector.consider_literals(extract_child_literals(items[first]));
    }
    return selector.get_best_literals();
}

/// Removes the literals that have another literal as a prefix, because that prefix matches wherever
/// they do.
PrefixLiterals remove_subsumed_literals(PrefixLiterals literals) {
    std::ranges::sort(literals);
    PrefixLiterals kept;
    for (const PrefixLiteral& literal : literals) {
        const auto is_subsumed_by = [&](const PrefixLiteral& other) {
            return literal.bytes.starts_with(other.bytes) && !other.at_start && !other.at_end &&
                   (other.has_caseless_letter || !literal.has_caseless_letter);
        };
        if (kept.empty() || !is_subsumed_by(kept.back())) {
            kept.push_back(literal);
        }
    }
    return kept;
}

std::vector<Prefilter> make_prefilters(PrefixLiterals literals, bool whole_pattern) {
    std::ranges::sort(literals);
    literals.erase(std::ranges::unique(literals).begin(), literals.end());
    std::vector<Prefilter> prefilters;
    for (const PrefixLiteral& literal : literals) {
        prefilters.push_back({.text = literal.bytes,
                              .flags = {.caseless = literal.has_caseless_letter,
                                        .at_start = literal.at_start,
                                        .at_end = literal.at_end,
                                        .is_exact_match = whole_pattern && literal.is_exact()}});
    }
    return prefilters;
}

} // namespace

std::optional<std::vector<Prefilter>> extract_prefilters(const Node& tree) {
    const auto is_rare = [](const PrefixLiteral& literal) {
        return estimate_match_probability(literal) < k_max_rare_probability;
    };
    const auto is_empty = [](const PrefixLiteral& literal) { return literal.bytes.empty(); };
    const PrefixLiterals full_literals = extend_literals({PrefixLiteral{}}, tree);
    if (std::ranges::all_of(full_literals, &PrefixLiteral::is_exact) &&
        std::ranges::all_of(full_literals, is_rare)) {
        return make_prefilters(full_literals, true);
    }
    const PrefixLiterals required_literals = extract_required_literals(tree);
    if (!std::ranges::all_of(required_literals, is_rare) && tree.width.min > 0) {
        if (std::string regex = emit_hyperscan_pattern(tree); regex.size() <= k_max_regex_length) {
            return std::vector{Prefilter{.text = std::move(regex), .is_regex = true}};
        }
    }
    return std::ranges::any_of(required_literals, is_empty)
               ? std::nullopt
               : std::optional(make_prefilters(remove_subsumed_literals(required_literals), false));
}

} // namespace gatehouse::match
