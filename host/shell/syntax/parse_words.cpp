#include "shell/syntax/parser.hpp"
#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell::syntax {
namespace {

using PartKind = WordPart::Kind;

constexpr bool is_separator(char c) {
    return c == ' ' || c == '\n' || c == '\t' || c == ';' || c == '&' || c == '|' || c == '(' ||
           c == ')' || c == '<' || c == '>';
}

constexpr bool is_quote_or_expansion_char(char c) {
    return c == '\\' || c == '\'' || c == '"' || c == '$' || c == '`';
}

using kit::is_digit;

} // namespace

std::size_t get_identifier_length(std::string_view text) {
    if (text.empty() || is_digit(text.front())) {
        return 0;
    }
    return static_cast<std::size_t>(std::ranges::find_if_not(text, kit::is_word_character) -
                                    text.begin());
}

std::optional<std::size_t> find_value_offset(std::string_view text) {
    constexpr std::size_t k_max_subscript_length = 512;
    std::size_t offset = get_identifier_length(text);
    if (offset == 0) {
        return std::nullopt;
    }
    if (text.substr(offset).starts_with('[')) {
        int nesting_depth = 0;
        for (const char c : text.substr(offset, k_max_subscript_length)) {
            ++offset;
            nesting_depth += static_cast<int>(c == '[') - static_cast<int>(c == ']');
            if (nesting_depth == 0) {
                break;
            }
        }
    }
    offset += text.substr(offset).starts_with('+') ? 1UZ : 0UZ;
    return text.substr(offset).starts_with('=') ? std::optional(offset + 1) : std::nullopt;
}

void Parser::skip_blanks() {
    while (consume_token(" ") || consume_token("\t") || consume_token("\\\n")) {
    }
    if (peek_char() == '#') {
        m_offset = std::min(m_text.find('\n', m_offset), m_text.size());
    }
}

void Parser::skip_newlines() {
    for (skip_blanks(); consume_token("\n"); skip_blanks()) {
        parse_heredoc_bodies();
    }
}

bool Parser::is_at_word() const {
    return !is_at_end() && (!is_separator(peek_char()) ||
                            ((peek_char() == '<' || peek_char() == '>') && peek_char(1) == '('));
}

/// Returns the next word if it is short enough to be a reserved word.
std::string_view Parser::peek_keyword() {
    constexpr std::size_t k_max_keyword_length = std::string_view("function").size();
    skip_blanks();
    for (std::size_t size = 0; size <= k_max_keyword_length; ++size) {
        const bool continued = peek_char(size) == '\\' && peek_char(size + 1) == '\n';
        if (m_offset + size == m_text.size() ||
            is_separator(peek_char(continued ? size + 2 : size))) {
            return m_text.substr(m_offset, size);
        }
    }
    return {};
}

bool Parser::consume_keyword(std::string_view word) {
    return peek_keyword() == word && consume_token(word);
}

Word Parser::parse_required_word(WordPosition position) {
    skip_blanks();
    const Word found = parse_word(position);
    require_syntax(!found.source.empty());
    return found;
}

Word Parser::parse_word(WordPosition position) {
    const std::size_t begin = m_offset;
    const std::size_t first = m_parts.size();
    const auto offset = position == WordPosition::assignment
                            ? find_value_offset(get_remaining_text())
                            : std::nullopt;
    const std::size_t value = begin + offset.value_or(0);
    // Inside a subscript, or the parentheses of an extglob or regex, separators are literal.
    std::size_t nesting_depth = 0;
    m_budget->consume(sizeof(Word));
    while (!is_at_end() && (nesting_depth > 0 || !skip_glob_qualifiers(begin))) {
        const char c = peek_char();
        const bool after_pattern =
            m_offset > begin && std::string_view("?*+@!").contains(m_text[m_offset - 1]);
        if (parse_quoting() || parse_expansion(false)) {
            continue;
        }
        if (!is_separator(c)) {
            const std::size_t text_begin = m_offset++;
            while (!is_at_end() && !is_separator(peek_char()) &&
                   !is_quote_or_expansion_char(peek_char())) {
                ++m_offset;
            }
            add_text(get_text_since(text_begin), false);
        } else if (c == '(' && offset && m_offset == value) {
            parse_array_literal();
        } else if (nesting_depth == 0 && is_at_word()) {
            parse_substitution(PartKind::process, false);
        } else if (nesting_depth > 0 || m_offset < value ||
                   (c == '(' && after_pattern && peek_char(1) != ')') ||
                   (position == WordPosition::regex && (c == '(' || c == '|'))) {
            nesting_depth += static_cast<std::size_t>(c == '(');
            nesting_depth -= static_cast<std::size_t>(c == ')' && nesting_depth > 0);
            add_text(m_text.substr(m_offset++, 1), false);
        } else {
            break;
        }
    }
    require_syntax(nesting_depth == 0);
    return {.source = get_text_since(begin),
            .parts = pop_to_arena(m_parts, first),
            .is_assignment = offset.has_value()};
}

/// Skips a zsh glob qualifier such as `(.)` or `(N)`. Qualifiers only restrict the matches.
bool Parser::skip_glob_qualifiers(std::size_t begin) {
    if (peek_char() != '(' || m_offset == begin ||
        std::string_view("+@!=").contains(m_text[m_offset - 1])) {
        return false;
    }
    const std::size_t size = get_remaining_text().find_first_not_of("./@N", 1);
    const bool found = size > 1 && size != std::string_view::npos && peek_char(size) == ')' &&
                       (peek_char(size + 1) == '\0' || is_separator(peek_char(size + 1))) &&
                       get_text_since(begin).contains('*');
    m_offset += found ? size + 1 : 0;
    return found;
}

Word Parser::make_word(const WordPart& part) {
    return {.source = part.text, .parts = {m_arena->make_object(part), 1}};
}

void Parser::add_text(std::string_view text, bool quoted) {
    m_budget->consume(sizeof(WordPart));
    m_parts.push_back({.quoted = quoted, .text = text});
}

/// Adds at least one character, then all characters up to the next of `delimiters`.
void Parser::add_text_until(std::string_view delimiters, bool quoted) {
    const std::size_t begin = m_offset++;
    while (!is_at_end() && std::ranges::find(delimiters, peek_char()) == delimiters.end()) {
        ++m_offset;
    }
    add_text(get_text_since(begin), quoted);
}

void Parser::add_expansion(PartKind kind, std::size_t begin, bool quoted,
                           const Expansion& expansion) {
    m_budget->consume(sizeof(WordPart) + sizeof(Expansion));
    m_parts.push_back({.kind = kind,
                       .quoted = quoted,
                       .text = get_text_since(begin),
                       .expansion = m_arena->make_object(expansion)});
}

/// Parses any quoting construct outside double quotes. Returns false if there is none.
bool Parser::parse_quoting() {
    if (peek_char() == '\\') {
        parse_escape({});
    } else if (consume_token("\"") || consume_token("$\"")) {
        parse_double_quoted_string();
    } else if (consume_token("$'")) {
        parse_ansi_c_string();
    } else if (consume_token("'")) {
        const std::size_t end = m_text.find('\'', m_offset);
        require_syntax(end != std::string_view::npos);
        add_text(m_text.substr(m_offset, end - m_offset), true);
        m_offset = end + 1;
    } else {
        return false;
    }
    return true;
}

/// Parses a backslash escape. An empty `escapable` allows any character.
void Parser::parse_escape(std::string_view escapable) {
    if (consume_token("\\\n")) {
        return;
    }
    if (m_offset + 1 < m_text.size() && (escapable.empty() || escapable.contains(peek_char(1)))) {
        ++m_offset;
    }
    add_text(m_text.substr(m_offset++, 1), true);
}

void Parser::parse_double_quoted_string() {
    const std::size_t first = m_parts.size();
    while (!consume_token("\"")) {
        require_syntax(!is_at_end());
        if (peek_char() == '\\') {
            parse_escape("$`\"\\");
        } else if (!parse_expansion(true)) {
            add_text_until("$`\"\\", true);
        }
    }
    if (m_parts.size() == first) {
        add_text({}, true);
    }
}

void Parser::parse_ansi_c_string() {
    const std::size_t begin = m_offset;
    while (peek_char() != '\'') {
        m_offset += peek_char() == '\\' ? 2UZ : 1UZ;
        require_syntax(!is_at_end());
    }
    const std::string text = decode_escapes(get_text_since(begin), EscapeDialect::quoted).text;
    add_text(m_arena->copy_string(std::string_view(text).substr(0, text.find('\0'))), true);
    ++m_offset;
}

bool Parser::parse_expansion(bool quoted) {
    const std::size_t begin = m_offset;
    if (peek_char() == '`') {
        parse_backticks(quoted);
        return true;
    }
    if (!consume_token("$")) {
        return false;
    }
    if (const std::string_view name = parse_parameter_name(false); !name.empty()) {
        add_expansion(PartKind::parameter, begin, quoted, {.name = name});
    } else if (peek_char() == '{' && !std::string_view(" \t\n|").contains(peek_char(1))) {
        parse_parameter_expansion(quoted);
    } else if (consume_token("[")) {
        const auto depth_guard = m_budget->enter_nesting_level();
        add_expansion(PartKind::arithmetic, begin, quoted,
                      {.operand = parse_balanced_text('[', ']')});
    } else if (peek_char() != '(' && peek_char() != '{') {
        add_text(get_text_since(begin), quoted);
    } else if (!parse_arithmetic(begin, quoted)) {
        m_offset = begin;
        parse_substitution(PartKind::command, quoted);
    }
    return true;
}

/// Parses `$(…)`, `<(…)`, `>(…)` or `${ …; }`.
void Parser::parse_substitution(PartKind kind, bool quoted) {
    const auto depth_guard = m_budget->enter_nesting_level();
    const ScopedRestore substitution_guard(m_in_substitution, true);
    const std::size_t begin = m_offset++;
    const bool braced = consume_token("{|") || consume_token("{") || !consume_token("(");
    // A newline inside the substitution does not start the body of an outer heredoc.
    std::vector<PendingHeredoc> outer_heredocs = std::exchange(m_heredocs, {});
    const Node* commands = m_arena->make_object(parse_list_until(braced ? "}" : ")"));
    outer_heredocs.append_range(m_heredocs);
    m_heredocs = std::move(outer_heredocs);
    add_expansion(kind, begin, quoted, {.body = commands});
}

void Parser::parse_backticks(bool quoted) {
    const auto depth_guard = m_budget->enter_nesting_level();
    const std::size_t begin = m_offset++;
    const std::string_view escapable = quoted ? "$`\\\"" : "$`\\";
    std::string text;
    while (!consume_token("`")) {
        require_syntax(!is_at_end());
        m_offset +=
            static_cast<std::size_t>(peek_char() == '\\' && escapable.contains(peek_char(1)));
        text += m_text[m_offset++];
    }
    m_budget->consume(text.size());
    const std::string_view source_text = m_text.substr(begin + 1, m_offset - begin - 2);
    add_expansion(
        PartKind::command, begin, quoted,
        {.body = &parse_script(text == source_text ? source_text : m_arena->copy_string(text),
                               *m_arena, *m_budget)});
}

std::string_view Parser::parse_parameter_name(bool braced) {
    const std::size_t begin = m_offset;
    m_offset += get_identifier_length(get_remaining_text());
    if (m_offset == begin && is_digit(peek_char())) {
        do {
            ++m_offset;
        } while (braced && is_digit(peek_char()));
    } else if (m_offset == begin && std::string_view("@*#?-$!").contains(peek_char())) {
        ++m_offset;
    }
    return get_text_since(begin);
}

void Parser::parse_parameter_expansion(bool quoted) {
    const auto depth_guard = m_budget->enter_nesting_level();
    const std::size_t begin = m_offset++ - 1;
    Expansion found;
    if ((peek_char() == '#' || peek_char() == '!') && peek_char(1) != '}' && peek_char(1) != ':') {
        found.prefix = m_text[m_offset++];
    }
    // zsh needs `${=x}` and `${~x}` for splitting and globbing, which bash does by default.
    m_offset += static_cast<std::size_t>(peek_char() == '=' || peek_char() == '~');
    if (peek_char() != '$' || (peek_char(1) != '(' && peek_char(1) != '{')) {
        found.name = parse_parameter_name(true);
    }
    if (consume_token("[")) {
        found.subscript = parse_balanced_text('[', ']');
    }
    for (const std::string_view operation :
         {":-", ":=", ":?", ":+", "-", "=",  "?", "+",  "##", "#", "%%",
          "%",  "//", "/#", "/%", "/", "^^", "^", ",,", ",",  ":"}) {
        if (consume_token(operation)) {
            found.operation = operation;
            break;
        }
    }
    // Double quotes around the expansion do not quote its pattern.
    const bool has_pattern = found.operation.find_first_of("#%/^,") == 0;
    const bool replaces = found.operation.starts_with('/');
    found.operand = parse_operand(replaces ? "/}" : "}", quoted && !has_pattern);
    if (consume_token("/")) {
        found.replacement = parse_operand("}", false);
    }
    ++m_offset;
    add_expansion(PartKind::parameter, begin, quoted, found);
}

/// Parses up to, but not including, the first of `closers`.
WordParts Parser::parse_operand(std::string_view closers, bool quoted) {
    const std::size_t first = m_parts.size();
    // Within double quotes, single quotes are literal but still escape `closers`.
    bool in_single_quotes = false;
    while (in_single_quotes || !closers.contains(peek_char())) {
        require_syntax(!is_at_end());
        if (quoted && (peek_char() == '\'' || (in_single_quotes && peek_char() == '"'))) {
            in_single_quotes = in_single_quotes != (peek_char() == '\'');
            add_text(m_text.substr(m_offset++, 1), true);
        } else if (quoted && peek_char() == '\\') {
            const bool quote_follows = peek_char(1) == '\'' && !in_single_quotes;
            parse_escape("$`\"\\}");
            if (quote_follows) {
                add_text(m_text.substr(m_offset++, 1), true);
            }
        } else if (!quoted && (get_remaining_text().starts_with("<(") ||
                               get_remaining_text().starts_with(">("))) {
            parse_substitution(PartKind::process, false);
        } else if (((in_single_quotes && peek_char() == '$') || !parse_quoting()) &&
                   !parse_expansion(quoted)) {
            add_text_until("/}$`\"'\\<>", quoted);
        }
    }
    return pop_to_arena(m_parts, first);
}

/// Parses through the `closer` that matches an already consumed `opener`.
WordParts Parser::parse_balanced_text(char opener, char closer) {
    const std::size_t first = m_parts.size();
    for (std::size_t nesting_depth = 1; peek_char() != closer || nesting_depth > 1;) {
        require_syntax(!is_at_end());
        if (peek_char() == opener || peek_char() == closer) {
            nesting_depth = peek_char() == opener ? nesting_depth + 1 : nesting_depth - 1;
            m_budget->check_depth(nesting_depth - 1);
            add_text(m_text.substr(m_offset++, 1), true);
        } else if (!parse_quoting() && !parse_expansion(true)) {
            add_text_until("()[]$`\"'\\", true);
        }
    }
    ++m_offset;
    return pop_to_arena(m_parts, first);
}

/// Parses `((…))`. Returns false if the parentheses close separately, as in `((a); b)`.
bool Parser::parse_arithmetic(std::size_t begin, bool quoted) {
    const std::size_t opener = m_offset;
    if (!get_remaining_text().starts_with("((") || m_non_arithmetic_offsets.contains(opener)) {
        return false;
    }
    const auto depth_guard = m_budget->enter_nesting_level();
    const std::size_t heredoc_count = m_heredocs.size();
    m_offset += 2;
    const WordParts expression = parse_balanced_text('(', ')');
    if (consume_token(")")) {
        add_expansion(PartKind::arithmetic, begin, quoted, {.operand = expression});
        return true;
    }
    m_budget->consume((m_offset - opener) + expression.size_bytes());
    m_non_arithmetic_offsets.insert(opener);
    m_heredocs.resize(std::min(heredoc_count, m_heredocs.size()));
    m_offset = opener;
    return false;
}

void Parser::parse_array_literal() {
    const std::size_t begin = m_offset++;
    const std::size_t first = m_words.size();
    for (skip_newlines(); !consume_token(")"); skip_newlines()) {
        m_words.push_back(parse_required_word());
    }
    add_expansion(PartKind::array, begin, false, {.elements = pop_to_arena(m_words, first)});
}

void Parser::parse_heredoc_bodies() {
    for (const PendingHeredoc& heredoc : std::exchange(m_heredocs, {})) {
        const std::string_view text = consume_heredoc_text(heredoc);
        m_budget->consume(text.size());
        *heredoc.body =
            heredoc.quoted ? make_word({.quoted = true, .text = text})
                           : Word{.source = text,
                                  .parts = Parser(text, *m_arena, *m_budget).parse_heredoc_parts()};
    }
}

/// The end of input also terminates a heredoc.
std::string_view Parser::consume_heredoc_text(const PendingHeredoc& heredoc) {
    const std::size_t begin = m_offset;
    std::size_t end = m_offset;
    std::string stripped;
    for (bool continued = false; !is_at_end(); end = m_offset) {
        while (heredoc.strips_tabs && !continued && consume_token("\t")) {
        }
        const std::size_t line_begin = m_offset;
        const std::string_view line =
            get_remaining_text().substr(0, get_remaining_text().find('\n'));
        if (!continued && m_in_substitution && consume_token(heredoc.delimiter) &&
            peek_char() == ')') {
            break;
        }
        m_offset = std::min(line_begin + line.size() + 1, m_text.size());
        if (!continued && line == heredoc.delimiter) {
            break;
        }
        const std::size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
        continued = !heredoc.quoted && backslashes % 2 == 1;
        if (heredoc.strips_tabs) {
            stripped += get_text_since(line_begin);
        }
    }
    return heredoc.strips_tabs ? m_arena->copy_string(stripped) : m_text.substr(begin, end - begin);
}

/// Bash reports a syntax error in a heredoc only when expanding it, so the enclosing script remains
/// valid.
WordParts Parser::parse_heredoc_parts() {
    std::size_t complete_part_count = 0;
    std::size_t begin = 0;
    try {
        for (; !is_at_end(); complete_part_count = m_parts.size(), begin = m_offset) {
            if (peek_char() == '\\') {
                parse_escape("$`\\");
            } else if (!parse_expansion(true)) {
                add_text_until("$`\\", true);
            }
        }
    } catch (const SyntaxError&) {
        m_parts.resize(complete_part_count);
        m_offset = m_text.size();
        add_expansion(PartKind::command, begin, true,
                      {.body = m_arena->make_object(
                           Node{.kind = Node::Kind::unparsed, .source = get_text_since(begin)})});
    }
    return pop_to_arena(m_parts, 0);
}

} // namespace gatehouse::shell::syntax
