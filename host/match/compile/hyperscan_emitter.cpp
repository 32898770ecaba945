#include "match/compile/hyperscan_emitter.hpp"

#include "match/runtime/utf8.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <format>
#include <utility>

namespace gatehouse::match {
namespace {

using Kind = Node::Kind;

/// Hyperscan unrolls counted repeats, and is slow to compile long ones.
constexpr Count k_max_unrolled_length = 24;

/// Hyperscan accepts anchors only at the start and end of a pattern.
struct PatternPosition {
    bool is_first = false;
    bool is_last = false;
};

std::string format_byte_class(const CharSet& bytes) {
    if (bytes.empty()) {
        return R"([^\x00-\xff])";
    }
    std::string text = "[";
    for (const auto [first, last] : bytes.get_ranges()) {
        text += first == last ? format_hex_escape(first)
                              : format_hex_escape(first) + '-' + format_hex_escape(last);
    }
    return text + ']';
}

std::string emit_relaxed_node(const Node& node, PatternPosition position);

std::string emit_relaxed_character(const CharSet& set) {
    const CharSet non_ascii = get_non_ascii_subset(set);
    return format_byte_class(get_ascii_subset(set) | get_lead_bytes(non_ascii)) +
           (non_ascii.empty() ? "" : R"([\x80-\xbf]*)");
}

std::string emit_relaxed_repetition(const Node& node) {
    const Node& item = node.get_first_child();
    const Count unrolled =
        k_max_unrolled_length / std::clamp<Count>(item.width.min, 1, k_max_unrolled_length);
    const Count min = std::min(node.count.min, item.width.is_fixed() ? unrolled : 1);
    std::string text;
    bool bounded = node.count.max <= (item.width.is_fixed() ? unrolled : 1);
    if (item.kind == Kind::character && !get_non_ascii_subset(item.characters).empty()) {
        text = format_byte_class(get_ascii_subset(item.characters) |
                                 CharSet{CharSet::CodePointRange{0x80, 0xff}});
        bounded = false;
    } else {
        text = emit_relaxed_node(item, {});
    }
    if (text.empty() || node.count.max == 0) {
        return "";
    }
    return kit::concat("(?:", text, "){", min, ',', bounded ? std::to_string(node.count.max) : "",
                       '}');
}

std::string emit_relaxed_sequence(std::span<const Node> items, PatternPosition position) {
    std::string text;
    for (const Node& item : items) {
        text += emit_relaxed_node(item, {.is_first = position.is_first && &item == &items.front(),
                                         .is_last = position.is_last && &item == &items.back()});
    }
    return text;
}

std::string emit_relaxed_alternation(std::span<const Node> alternatives, PatternPosition position) {
    std::vector<std::string> branches;
    for (const Node& alternative : alternatives) {
        branches.push_back(emit_relaxed_node(alternative, position));
    }
    return kit::concat("(?:", kit::join(branches, "|"), ')');
}

std::string emit_relaxed_node(const Node& node, PatternPosition position) {
    switch (node.kind) {
    case Kind::character: return emit_relaxed_character(node.characters);
    case Kind::sequence:
    case Kind::capture:
    case Kind::atomic: return emit_relaxed_sequence(node.children, position);
    case Kind::alternation:
    case Kind::conditional: return emit_relaxed_alternation(node.children, position);
    case Kind::repeat: return emit_relaxed_repetition(node);
    case Kind::look_ahead:
    case Kind::look_behind:
    case Kind::boundary: return "";
    case Kind::start: return position.is_first ? "^" : "";
    case Kind::end:
    case Kind::end_of_last_line: return position.is_last ? R"(\r?$)" : "";
    case Kind::backreference: return ".*";
    }
    std::unreachable();
}

} // namespace

CharSet get_ascii_subset(const CharSet& set) {
    return set & CharSet{{0, '\n' - 1}, {'\n' + 1, k_max_ascii}};
}

CharSet get_non_ascii_subset(const CharSet& set) {
    return set & CharSet{CharSet::CodePointRange{k_max_ascii + 1, k_max_code_point}};
}

bool has_invalid_bytes(const CharSet& set) {
    return !(set & CharSet{CharSet::CodePointRange{k_surrogate_escape_base + 0x80,
                                                   k_surrogate_escape_base + 0xff}})
                .empty();
}

CharSet get_lead_bytes(const CharSet& non_ascii) {
    if (has_invalid_bytes(non_ascii)) {
        return {CharSet::CodePointRange{0x80, 0xff}};
    }
    const auto get_lead_byte = [](char32_t character) -> char32_t {
        return static_cast<unsigned char>(encode_utf8({&character, 1}).front());
    };
    std::vector<CharSet::CodePointRange> leads;
    for (const auto [first, last] : non_ascii.get_ranges()) {
        leads.push_back({get_lead_byte(first), get_lead_byte(last)});
    }
    return CharSet(std::move(leads));
}

std::string format_hex_escape(char32_t byte) {
    return std::format("\\x{:02x}", static_cast<std::uint8_t>(byte));
}

std::string emit_hyperscan_pattern(const Node& tree) {
    const std::string regex = emit_relaxed_node(tree, {.is_first = true, .is_last = true});
    // Hyperscan reports every match end offset, but one per line is sufficient.
    return regex.contains('$') ? regex : regex + ".*$";
}

} // namespace gatehouse::match
