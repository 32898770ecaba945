// The `re` syntax of Python 3.11. Error messages match Python's.
#include "match/compile/python_flags.hpp"
#include "match/compile/syntax.hpp"

#include <unictype.h>
#include <uniname.h>

#include <map>
#include <utility>

namespace gatehouse::match {
namespace {

using Kind = Node::Kind;

constexpr Count k_repeat_limit = 0xffffffff;
constexpr std::u32string_view k_verbose_whitespace = U" \t\n\r\v\f";

bool is_python_identifier(std::u32string_view name) {
    return !name.empty() && (name.front() == '_' || uc_is_property_xid_start(name.front())) &&
           std::ranges::all_of(name, uc_is_property_xid_continue);
}

std::optional<char32_t> find_character_by_name(const std::string& name) {
    constexpr std::string_view k_ideograph = "CJK UNIFIED IDEOGRAPH-";
    if (name.starts_with(k_ideograph)) {
        PatternScanner digits(std::string_view(name).substr(k_ideograph.size()));
        const auto character = static_cast<char32_t>(digits.parse_number(16, {4, 5}).value_or(0));
        const bool known = digits.is_at_end() && uc_is_property_unified_ideograph(character);
        return known ? std::optional(character) : std::nullopt;
    }
    const char32_t character = unicode_name_character(name.c_str());
    return character == UNINAME_INVALID ? std::nullopt : std::optional(character);
}

class PythonParser {
public:
    explicit PythonParser(std::string_view text) : m_scanner(text) {}

    Node parse_pattern() {
        parse_global_flags();
        Node tree = parse_alternation();
        if (!m_scanner.is_at_end()) {
            m_scanner.throw_syntax_error("unbalanced parenthesis");
        }
        if (m_max_condition_group > m_group_widths.size()) {
            m_scanner.throw_syntax_error(
                kit::concat("invalid group reference ", m_max_condition_group));
        }
        return tree;
    }

private:
    void parse_global_flags() {
        for (skip_comments(); m_scanner.peek_char() == '(' && m_scanner.peek_char(1) == '?';
             skip_comments()) {
            const std::size_t start = m_scanner.get_position();
            m_scanner.consume_token(U"(?");
            const InlineFlags saved_flags = m_flags;
            const bool has_flags = m_scanner.is_at_any(k_flag_letters);
            m_flags = parse_flag_letters(m_flags);
            if (!has_flags || !m_scanner.consume_token(U")")) {
                m_flags = saved_flags;
                m_scanner.set_position(start);
                return;
            }
            check_character_flags(m_flags);
        }
    }

    InlineFlags parse_flag_letters(InlineFlags flags = {}) {
        while (m_scanner.is_at_any(k_flag_letters)) {
            flags.add_flag(m_scanner.consume_char());
        }
        return flags;
    }

    void check_character_flags(InlineFlags flags) const {
        if (flags.has_flag('L')) {
            m_scanner.throw_syntax_error(
                "bad inline flags: cannot use 'L' flag with a str pattern");
        }
        if (flags.has_flag('a') && flags.has_flag('u')) {
            m_scanner.throw_syntax_error("bad inline flags: flags 'a' and 'u' are incompatible");
        }
    }

    /// Skips past the first unescaped `terminator`. Returns false if the pattern ends first.
    bool skip_past_terminator(char32_t terminator) {
        while (!m_scanner.is_at_end()) {
            const char32_t character = m_scanner.consume_char();
            if (character == terminator) {
                return true;
            }
            if (character == '\\') {
                m_scanner.consume_char("bad escape (end of pattern)");
            }
        }
        return false;
    }

    void skip_comments() {
        while (true) {
            if (m_flags.has_flag('x') && m_scanner.is_at_any(k_verbose_whitespace)) {
                m_scanner.consume_char();
            } else if (m_flags.has_flag('x') && m_scanner.consume_token(U"#")) {
                skip_past_terminator('\n');
            } else if (!m_scanner.consume_token(U"(?#")) {
                return;
            } else if (!skip_past_terminator(')')) {
                m_scanner.throw_syntax_error("missing ), unterminated comment");
            }
        }
    }

    Node parse_alternation() {
        std::vector<Node> branches = make_node_list(parse_sequence());
        while (m_scanner.consume_token(U"|")) {
            branches.push_back(parse_sequence());
        }
        return make_alternation(std::move(branches));
    }

    Node parse_sequence() {
        std::vector<Node> items;
        for (skip_comments(); !m_scanner.is_at_end() && !m_scanner.is_at_any(U"|)");
             skip_comments()) {
            reject_quantifier("nothing to repeat");
            std::optional<Node> anchor_node = parse_anchor();
            items.push_back(anchor_node ? std::move(*anchor_node) : parse_repetition(parse_atom()));
        }
        return make_sequence(std::move(items));
    }

    void reject_quantifier(std::string_view message) {
        const std::size_t start = m_scanner.get_position();
        if (m_scanner.parse_quantifier(false)) {
            PatternScanner::throw_syntax_error(message, start);
        }
    }

    Node parse_repetition(Node item) {
        skip_comments();
        const std::optional<CountRange> count = m_scanner.parse_quantifier(false);
        if (!count) {
            return item;
        }
        if ((count->max == k_unbounded ? count->min : count->max) >= k_repeat_limit) {
            m_scanner.throw_syntax_error("the repetition number is too large");
        }
        if (count->min > count->max) {
            m_scanner.throw_syntax_error("min repeat greater than max repeat");
        }
        if (m_flags.has_flag('t')) {
            m_scanner.throw_syntax_error("the template flag allows no repeat");
        }
        QuantifierMode quantifier_mode = QuantifierMode::greedy;
        if (m_scanner.is_at_any(U"?+")) {
            quantifier_mode =
                m_scanner.consume_char() == '?' ? QuantifierMode::lazy : QuantifierMode::possessive;
        }
        skip_comments();
        reject_quantifier("multiple repeat");
        return make_repetition(std::move(item), *count, quantifier_mode);
    }

    std::optional<Node> parse_anchor() {
        if (m_flags.has_flag('m') && m_scanner.is_at_any(U"^$")) {
            return make_line_anchor(m_scanner.consume_char() == '^' ? Kind::look_behind
                                                                    : Kind::look_ahead,
                                    CharSet('\n'));
        }
        if (m_scanner.consume_token(U"^") || m_scanner.consume_token(U"\\A")) {
            return Node{.kind = Kind::start};
        }
        if (m_scanner.consume_token(U"$")) {
            return Node{.kind = Kind::end_of_last_line};
        }
        if (m_scanner.consume_token(U"\\Z")) {
            return Node{.kind = Kind::end};
        }
        if (m_scanner.consume_token(U"\\b")) {
            return Node{.kind = Kind::boundary, .characters = make_word_set(m_flags)};
        }
        if (m_scanner.consume_token(U"\\B")) { // It never matches in an empty text.
            Node empty =
                make_sequence(make_node_list(Node{.kind = Kind::start}, Node{.kind = Kind::end}));
            return make_sequence(
                make_node_list(make_lookaround(Kind::look_ahead, std::move(empty), true),
                               Node{.kind = Kind::boundary,
                                    .characters = make_word_set(m_flags),
                                    .negated = true}));
        }
        return std::nullopt;
    }

    Node parse_atom() {
        if (m_scanner.consume_token(U"(")) {
            return m_scanner.parse_nested_group([&] { return parse_group(); });
        }
        if (m_scanner.consume_token(U"[")) {
            return make_character_class(parse_character_class());
        }
        if (m_scanner.consume_token(U".")) {
            return make_character_class(~(m_flags.has_flag('s') ? CharSet() : CharSet('\n')));
        }
        if (std::optional<CharSet> class_escape_set = parse_class_escape()) {
            return make_character_class(std::move(*class_escape_set));
        }
        if (is_at_numbered_backreference()) {
            m_scanner.consume_char();
            return make_backreference(*m_scanner.parse_number(10, {1, 2}));
        }
        return make_character_class(
            CharSet(parse_character()).fold_case(m_flags.get_case_folding()));
    }

    bool is_at_numbered_backreference() const {
        const auto is_octal_digit = [&](std::size_t offset) {
            return m_scanner.peek_char(offset) >= '0' && m_scanner.peek_char(offset) <= '7';
        };
        return m_scanner.peek_char() == '\\' && m_scanner.peek_char(1) >= '1' &&
               m_scanner.peek_char(1) <= '9' &&
               !(is_octal_digit(1) && is_octal_digit(2) && is_octal_digit(3));
    }

    std::optional<CharSet> parse_class_escape() {
        if (m_scanner.peek_char() != '\\' ||
            !std::u32string_view(U"dDsSwW").contains(m_scanner.peek_char(1))) {
            return std::nullopt;
        }
        m_scanner.consume_char();
        const char32_t letter = m_scanner.consume_char();
        CharSet set;
        switch (letter | 0x20U) {
        case 'd':
            set = m_flags.has_flag('a') ? make_ascii_digit_set() : get_unicode_categories().digits;
            break;
        case 's': set = make_python_whitespace_set(m_flags); break;
        default: set = make_word_set(m_flags);
        }
        return letter >= 'a' ? set : ~set;
    }

    /// Parses one literal or escaped character.
    char32_t parse_character() {
        const std::size_t start = m_scanner.get_position();
        if (!m_scanner.consume_token(U"\\")) {
            return m_scanner.consume_char("unterminated character set");
        }
        const std::optional<char32_t> escaped = parse_escape();
        if (!escaped) {
            PatternScanner::throw_syntax_error("bad escape " + m_scanner.get_text_since(start),
                                               start);
        }
        return *escaped;
    }

    std::optional<char32_t> parse_escape() {
        const auto check_range = [](std::optional<Count> value, Count max_value) {
            return value && *value <= max_value ? std::optional(static_cast<char32_t>(*value))
                                                : std::nullopt;
        };
        if (const std::optional<Count> octal = m_scanner.parse_number(8, {1, 3})) {
            return check_range(octal, 0377);
        }
        const char32_t letter = m_scanner.consume_char("bad escape (end of pattern)");
        switch (letter) {
        case 'a': return '\a';
        case 'b': return '\b';
        case 'x': return check_range(m_scanner.parse_number(16, {2, 2}), k_max_code_point);
        case 'u': return check_range(m_scanner.parse_number(16, {4, 4}), k_max_code_point);
        case 'U': return check_range(m_scanner.parse_number(16, {8, 8}), k_max_code_point);
        case 'N':
            return m_scanner.consume_token(U"{")
                       ? find_character_by_name(encode_utf8(parse_name('}')))
                       : std::nullopt;
        case '8':
        case '9': return std::nullopt;
        default: return is_ascii_letter(letter) ? decode_control_escape(letter) : letter;
        }
    }

    CharSet parse_character_class() {
        const bool negated = m_scanner.consume_token(U"^");
        std::vector<CharSet::CodePointRange> explicit_ranges;
        CharSet class_escape_set;
        const auto is_at_range = [&] {
            return m_scanner.peek_char() == '-' && m_scanner.peek_char(1) != ']';
        };
        do {
            const std::size_t start = m_scanner.get_position();
            bool valid = true;
            if (const std::optional<CharSet> set = parse_class_escape()) {
                class_escape_set = class_escape_set | *set;
                valid = !is_at_range();
            } else {
                const char32_t first = parse_character();
                explicit_ranges.push_back({first, first});
                if (is_at_range() && m_scanner.consume_token(U"-")) {
                    valid = !parse_class_escape() &&
                            (explicit_ranges.back().last = parse_character()) >= first;
                }
            }
            if (!valid) {
                PatternScanner::throw_syntax_error(
                    "bad character range " + m_scanner.get_text_since(start), start);
            }
        } while (!m_scanner.consume_token(U"]"));
        const CharSet set =
            CharSet(std::move(explicit_ranges)).fold_case(m_flags.get_case_folding()) |
            class_escape_set;
        return negated ? ~set : set;
    }

    std::u32string parse_name(char32_t terminator) {
        std::u32string text;
        while (m_scanner.peek_char() != terminator) {
            text += m_scanner.consume_char("unterminated name");
        }
        m_scanner.consume_char();
        return text;
    }

    Count get_group_number(const std::u32string& text) const {
        const auto found = m_names.find(text);
        if (found == m_names.end()) {
            m_scanner.throw_syntax_error(
                kit::concat("unknown group name '", encode_utf8(text), "'"));
        }
        return found->second;
    }

    void check_group_closed(Count group) const {
        if (group > m_group_widths.size()) {
            m_scanner.throw_syntax_error(kit::concat("invalid group reference ", group));
        }
        if (!m_group_widths[group - 1]) {
            m_scanner.throw_syntax_error("cannot refer to an open group");
        }
        if (m_groups_before_look_behind && group > *m_groups_before_look_behind) {
            m_scanner.throw_syntax_error(
                "cannot refer to group defined in the same lookbehind subpattern");
        }
    }

    Node make_backreference(Count group) const {
        check_group_closed(group);
        return {.kind = Kind::backreference,
                .width = *m_group_widths[group - 1],
                .group = group,
                .caseless = m_flags.has_flag('i')};
    }

    Node close_group(Node inner) {
        if (!m_scanner.consume_token(U")")) {
            m_scanner.throw_syntax_error("missing ), unterminated subpattern");
        }
        return inner;
    }

    /// Parses a group after its opening parenthesis.
    Node parse_group() {
        if (!m_scanner.consume_token(U"?")) {
            return parse_capture_group();
        }
        if (m_scanner.consume_token(U"P<")) {
            return parse_named_group();
        }
        if (m_scanner.consume_token(U"P=")) {
            return make_backreference(get_group_number(parse_name(')')));
        }
        if (m_scanner.is_at_any(U"=!")) {
            const bool negated = m_scanner.consume_char() == '!';
            return make_lookaround(Kind::look_ahead, close_group(parse_alternation()), negated);
        }
        if (m_scanner.consume_token(U"<=")) {
            return parse_lookbehind(false);
        }
        if (m_scanner.consume_token(U"<!")) {
            return parse_lookbehind(true);
        }
        if (m_scanner.consume_token(U">")) {
            return make_atomic_group(close_group(parse_alternation()));
        }
        if (m_scanner.consume_token(U"(")) {
            return parse_conditional();
        }
        if (!m_scanner.is_at_any(U":-") && !m_scanner.is_at_any(k_flag_letters)) {
            m_scanner.throw_syntax_error("unknown extension ?" +
                                         encode_utf8(std::u32string(1, m_scanner.consume_char())));
        }
        const InlineFlags outer = std::exchange(m_flags, parse_scoped_flags());
        Node inner = close_group(parse_alternation());
        m_flags = outer;
        return inner;
    }

    Node parse_capture_group() {
        m_group_widths.emplace_back();
        const Count number = m_group_widths.size();
        Node inner = close_group(parse_alternation());
        m_group_widths[number - 1] = inner.width;
        return make_capture_group(std::move(inner), number);
    }

    Node parse_named_group() {
        const std::u32string text = parse_name('>');
        if (!is_python_identifier(text)) {
            m_scanner.throw_syntax_error(
                kit::concat("bad character in group name '", encode_utf8(text), "'"));
        }
        if (!m_names.emplace(text, m_group_widths.size() + 1).second) {
            m_scanner.throw_syntax_error(
                kit::concat("redefinition of group name '", encode_utf8(text), "'"));
        }
        return parse_capture_group();
    }

    Node parse_lookbehind(bool negated) {
        const std::optional<Count> outer = m_groups_before_look_behind;
        m_groups_before_look_behind = outer.value_or(m_group_widths.size());
        Node inner = close_group(parse_alternation());
        m_groups_before_look_behind = outer;
        if (!inner.width.is_fixed()) {
            m_scanner.throw_syntax_error("look-behind requires fixed-width pattern");
        }
        return make_lookaround(Kind::look_behind, std::move(inner), negated);
    }

    Node parse_conditional() {
        const std::u32string text = parse_name(')');
        PatternScanner digits(kit::trim(encode_utf8(text)));
        digits.consume_token(U"+");
        const Count group = is_python_identifier(text) ? get_group_number(text)
                                                       : digits.parse_number(10).value_or(0);
        if (group == 0 || (!is_python_identifier(text) && !digits.is_at_end())) {
            m_scanner.throw_syntax_error(
                kit::concat("bad group name or number '", encode_utf8(text), "'"));
        }
        if (m_groups_before_look_behind) {
            check_group_closed(group);
        }
        m_max_condition_group = std::max(m_max_condition_group, group);
        Node if_captured = parse_sequence();
        Node if_not_captured = m_scanner.consume_token(U"|") ? parse_sequence() : Node{};
        if (m_scanner.peek_char() == '|') {
            m_scanner.throw_syntax_error("conditional backref with more than two branches");
        }
        return close_group(
            make_conditional(group, std::move(if_captured), std::move(if_not_captured)));
    }

    /// Parses modifiers such as `i-s:` and returns the flags in effect inside the group.
    InlineFlags parse_scoped_flags() {
        const InlineFlags enabled = parse_flag_letters();
        check_character_flags(enabled);
        if (m_scanner.peek_char() == ')') {
            m_scanner.throw_syntax_error("global flags not at the start of the expression");
        }
        if (m_scanner.consume_token(U"-") && !m_scanner.is_at_any(k_flag_letters)) {
            m_scanner.throw_syntax_error("missing flag");
        }
        const InlineFlags disabled = parse_flag_letters();
        if (!m_scanner.consume_token(U":")) {
            m_scanner.throw_syntax_error("unknown flag, or missing :");
        }
        if (disabled.has_flag('a') || disabled.has_flag('u') || disabled.has_flag('L') ||
            disabled.has_flag('t') || enabled.has_flag('t')) {
            m_scanner.throw_syntax_error("bad inline flags: a group cannot change that flag");
        }
        if (enabled.has_common_flag(disabled)) {
            m_scanner.throw_syntax_error("bad inline flags: flag turned on and off");
        }
        return m_flags.apply_modifiers(enabled, disabled);
    }

    PatternScanner m_scanner;
    InlineFlags m_flags;
    /// The width of each group so far. nullopt for a group that is still open.
    std::vector<std::optional<CountRange>> m_group_widths;
    std::map<std::u32string, Count> m_names;
    std::optional<Count> m_groups_before_look_behind;
    /// The highest group number that a conditional tests. The group may be defined later in the
    /// pattern.
    Count m_max_condition_group = 0;
};

} // namespace

Node parse_python(std::string_view text) {
    return PythonParser(text).parse_pattern();
}

} // namespace gatehouse::match
