// The ECMAScript 2025 pattern syntax without the `u` flag, including the Annex B extensions.
#include "match/compile/syntax.hpp"

#include <unictype.h>

#include <map>
#include <set>
#include <utility>

namespace gatehouse::match {
namespace {

using Kind = Node::Kind;

CharSet make_line_terminator_set() {
    return {{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}};
}

CharSet make_javascript_whitespace_set() {
    return {{'\t', '\r'},     {' ', ' '},       {0xa0, 0xa0},     {0x1680, 0x1680},
            {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f},
            {0x3000, 0x3000}, {0xfeff, 0xfeff}};
}

bool is_identifier_part(char32_t character) {
    return character == '$' || character == 0x200c || character == 0x200d ||
           uc_is_property_id_continue(character);
}

bool is_javascript_identifier(std::u32string_view name) {
    return !name.empty() &&
           (name.front() == '$' || name.front() == '_' || uc_is_property_id_start(name.front())) &&
           std::ranges::all_of(name, is_identifier_part);
}

/// The meaning of `\1` and `\k` depends on all groups in the pattern, including later ones.
struct GroupCounts {
    Count groups = 0;
    bool has_names = false;
};

GroupCounts count_groups(PatternScanner scanner) {
    GroupCounts counts;
    bool in_class = false;
    while (!scanner.is_at_end()) {
        const char32_t character = scanner.consume_char();
        if (character == '\\') {
            scanner.consume_char("\\ at end of pattern");
        } else if (character == '[' || character == ']') {
            in_class = character == '[';
        } else if (character == '(' && !in_class) {
            const bool is_unnamed = scanner.peek_char() != '?';
            const bool is_named = scanner.consume_token(U"?<") && !scanner.is_at_any(U"=!");
            counts.groups += is_unnamed || is_named ? 1 : 0;
            counts.has_names = counts.has_names || is_named;
        }
    }
    return counts;
}

class JavaScriptParser {
public:
    explicit JavaScriptParser(std::string_view text)
        : m_scanner(text), m_group_counts(count_groups(m_scanner)) {}

    Node parse_pattern() {
        Node tree = parse_alternation();
        if (!m_scanner.is_at_end()) {
            m_scanner.throw_syntax_error("unmatched ')'");
        }
        for (const auto& [name, groups] : m_names) {
            if (groups.empty()) {
                m_scanner.throw_syntax_error(
                    kit::concat("no group is named '", encode_utf8(name), "'"));
            }
        }
        return tree;
    }

private:
    bool has_flag(char32_t letter) const { return m_flags.contains(letter); }
    CaseFolding get_case_folding() const {
        return has_flag('i') ? CaseFolding::javascript : CaseFolding::none;
    }

    /// Two groups may share a name if they are in different alternatives.
    Node parse_alternation() {
        const std::set<std::u32string> outer_names = m_used_names;
        std::set<std::u32string> merged_names;
        std::vector<Node> branches;
        do {
            branches.push_back(parse_sequence());
            merged_names.merge(std::exchange(m_used_names, outer_names));
        } while (m_scanner.consume_token(U"|"));
        m_used_names = std::move(merged_names);
        return make_alternation(std::move(branches));
    }

    Node parse_sequence() {
        std::vector<Node> items;
        while (!m_scanner.is_at_end() && !m_scanner.is_at_any(U"|)")) {
            if (m_scanner.parse_quantifier(true)) {
                m_scanner.throw_syntax_error("nothing to repeat");
            }
            std::optional<Node> assertion_node = parse_assertion();
            items.push_back(assertion_node ? std::move(*assertion_node)
                                           : parse_repetition(parse_atom()));
        }
        return make_sequence(std::move(items));
    }

    Node parse_repetition(Node item) {
        const std::optional<CountRange> count = m_scanner.parse_quantifier(true);
        if (!count) {
            return item;
        }
        if (count->min > count->max) {
            m_scanner.throw_syntax_error("numbers out of order in {} quantifier");
        }
        return make_repetition(std::move(item), *count,
                               m_scanner.consume_token(U"?") ? QuantifierMode::lazy
                                                             : QuantifierMode::greedy);
    }

    std::optional<Node> parse_assertion() {
        if (m_scanner.consume_token(U"^")) {
            return has_flag('m') ? make_line_anchor(Kind::look_behind, make_line_terminator_set())
                                 : Node{.kind = Kind::start};
        }
        if (m_scanner.consume_token(U"$")) {
            return has_flag('m') ? make_line_anchor(Kind::look_ahead, make_line_terminator_set())
                                 : Node{.kind = Kind::end};
        }
        for (const bool negated : {false, true}) {
            if (m_scanner.consume_token(negated ? U"\\B" : U"\\b")) {
                return Node{.kind = Kind::boundary,
                            .characters = make_ascii_word_set(),
                            .negated = negated};
            }
            if (m_scanner.consume_token(negated ? U"(?<!" : U"(?<=")) {
                return make_lookaround(Kind::look_behind, parse_group_body(), negated);
            }
        }
        return std::nullopt;
    }

    Node parse_atom() {
        if (m_scanner.consume_token(U"(")) {
            return parse_group();
        }
        if (m_scanner.consume_token(U"[")) {
            return make_character_class(parse_character_class());
        }
        if (m_scanner.consume_token(U".")) {
            return make_character_class(~(has_flag('s') ? CharSet() : make_line_terminator_set()));
        }
        if (std::optional<Node> backreference = parse_backreference()) {
            return std::move(*backreference);
        }
        return make_character_class(parse_class_atom(false).fold_case(get_case_folding()));
    }

    std::optional<Node> parse_backreference() {
        if (m_group_counts.has_names && m_scanner.consume_token(U"\\k<")) {
            std::vector<Node> backreferences;
            for (const Count group : m_names[parse_group_name()]) {
                backreferences.push_back(make_backreference(group));
            }
            return make_sequence(std::move(backreferences));
        }
        const std::size_t start = m_scanner.get_position();
        if (m_scanner.consume_token(U"\\") && m_scanner.peek_char() != '0') {
            if (const auto group = m_scanner.parse_number(10);
                group && *group <= m_group_counts.groups) {
                return make_backreference(*group);
            }
        }
        m_scanner.set_position(start);
        return std::nullopt;
    }

    /// A backreference to a `group` that has not captured matches the empty string.
    Node make_backreference(Count group) const {
        if (!m_closed_groups.contains(group)) {
            return {};
        }
        return make_conditional(group,
                                {.kind = Kind::backreference,
                                 .width = {0, k_unbounded},
                                 .group = group,
                                 .caseless = has_flag('i')},
                                {});
    }

    /// Parses one character, or a class escape such as `\d`.
    CharSet parse_class_atom(bool in_class) {
        if (!m_scanner.consume_token(U"\\")) {
            return CharSet(m_scanner.consume_char("unterminated character class"));
        }
        if (!m_scanner.is_at_any(U"dDsSwW")) {
            return CharSet(parse_escape(in_class));
        }
        const char32_t letter = m_scanner.consume_char();
        CharSet set;
        switch (letter | 0x20U) {
        case 'd': set = make_ascii_digit_set(); break;
        case 's': set = make_javascript_whitespace_set(); break;
        default: set = make_ascii_word_set();
        }
        return letter >= 'a' ? set : ~set;
    }

    char32_t parse_escape(bool in_class) {
        if (const auto octal =
                m_scanner.parse_number(8, {1, m_scanner.peek_char() <= '3' ? 3U : 2U})) {
            return static_cast<char32_t>(*octal);
        }
        if (m_scanner.peek_char() == 'c') {
            const char32_t next = m_scanner.peek_char(1);
            const bool control =
                in_class ? make_ascii_word_set().contains(next) : is_ascii_letter(next);
            return control && m_scanner.consume_token(U"c") ? m_scanner.consume_char() % 32 : U'\\';
        }
        const char32_t letter = m_scanner.consume_char();
        if (letter == 'k' && m_group_counts.has_names) {
            m_scanner.throw_syntax_error("invalid named reference");
        }
        switch (letter) {
        case 'b': return '\b';
        case 'x': return static_cast<char32_t>(m_scanner.parse_number(16, {2, 2}).value_or(letter));
        case 'u': return parse_unicode_escape().value_or(letter);
        default: return decode_control_escape(letter).value_or(letter);
        }
    }

    /// Parses the digits after `\u`. A surrogate pair becomes one code point, as in the subject
    /// text.
    std::optional<char32_t> parse_unicode_escape() {
        const std::optional<Count> high = m_scanner.parse_number(16, {4, 4});
        if (!high) {
            return std::nullopt;
        }
        const std::size_t saved_position = m_scanner.get_position();
        if (*high >> 10U == 0x36 && m_scanner.consume_token(U"\\u")) {
            if (const Count low = m_scanner.parse_number(16, {4, 4}).value_or(0);
                low >> 10U == 0x37) {
                return static_cast<char32_t>(0x10000 + ((*high & 0x3ffU) << 10U) + (low & 0x3ffU));
            }
        }
        m_scanner.set_position(saved_position);
        return static_cast<char32_t>(*high);
    }

    CharSet parse_character_class() {
        const bool negated = m_scanner.consume_token(U"^");
        std::vector<CharSet::CodePointRange> ranges;
        while (!m_scanner.consume_token(U"]")) {
            CharSet item = parse_class_atom(true);
            if (m_scanner.peek_char(1) != ']' && m_scanner.consume_token(U"-")) {
                item = make_class_range(item, parse_class_atom(true));
            }
            ranges.append_range(item.get_ranges());
        }
        const CharSet set = CharSet(std::move(ranges)).fold_case(get_case_folding());
        return negated ? ~set : set;
    }

    /// If `from` or `to` is a class, the hyphen is literal.
    CharSet make_class_range(const CharSet& from, const CharSet& to) const {
        if (from.size() != 1 || to.size() != 1) {
            return from | CharSet('-') | to;
        }
        const CharSet::CodePointRange code_point_range{from.get_ranges().front().first,
                                                       to.get_ranges().front().first};
        if (code_point_range.first > code_point_range.last) {
            m_scanner.throw_syntax_error("range out of order in character class");
        }
        return {code_point_range};
    }

    Node parse_group_body() {
        Node inner = m_scanner.parse_nested_group([&] { return parse_alternation(); });
        if (!m_scanner.consume_token(U")")) {
            m_scanner.throw_syntax_error("unterminated group");
        }
        return inner;
    }

    /// Parses a group after its opening parenthesis.
    Node parse_group() {
        if (!m_scanner.consume_token(U"?")) {
            return parse_capture_group();
        }
        if (m_scanner.consume_token(U"<")) {
            const std::u32string text = parse_group_name();
            if (!m_used_names.insert(text).second) {
                m_scanner.throw_syntax_error("duplicate capture group name");
            }
            m_names[text].push_back(m_opened_group_count + 1);
            return parse_capture_group();
        }
        if (m_scanner.is_at_any(U"=!")) {
            const bool negated = m_scanner.consume_char() == '!';
            return make_lookaround(Kind::look_ahead, parse_group_body(), negated);
        }
        std::set<char32_t> outer_flags = std::exchange(m_flags, parse_flag_modifiers());
        Node inner = parse_group_body();
        m_flags = std::move(outer_flags);
        return inner;
    }

    Node parse_capture_group() {
        const Count number = ++m_opened_group_count;
        Node inner = parse_group_body();
        m_closed_groups.insert(number);
        return make_capture_group(std::move(inner), number);
    }

    /// Parses modifiers such as `i-s:` and returns the flags in effect inside the group.
    std::set<char32_t> parse_flag_modifiers() {
        std::set<char32_t> flags = m_flags;
        std::u32string seen;
        while (seen == U"-" || !m_scanner.consume_token(U":")) {
            if (!m_scanner.is_at_any(U"ims-") || seen.contains(m_scanner.peek_char())) {
                m_scanner.throw_syntax_error("invalid group");
            }
            seen += m_scanner.consume_char();
            if (seen.contains('-')) {
                flags.erase(seen.back());
            } else {
                flags.insert(seen.back());
            }
        }
        return flags;
    }

    /// Parses a group name and its closing `>`.
    std::u32string parse_group_name() {
        std::u32string text;
        while (!m_scanner.consume_token(U">")) {
            text += m_scanner.consume_token(U"\\u")
                        ? parse_unicode_escape().value_or(0)
                        : m_scanner.consume_char("invalid capture group name");
        }
        if (!is_javascript_identifier(text)) {
            m_scanner.throw_syntax_error("invalid capture group name");
        }
        return text;
    }

    PatternScanner m_scanner;
    GroupCounts m_group_counts;
    std::set<char32_t> m_flags;
    Count m_opened_group_count = 0;
    std::set<Count> m_closed_groups;
    /// Maps each defined or referenced name to its group numbers.
    std::map<std::u32string, std::vector<Count>> m_names;
    std::set<std::u32string> m_used_names;
};

} // namespace

Node parse_javascript(std::string_view text) {
    return JavaScriptParser(text).parse_pattern();
}

} // namespace gatehouse::match
