#include "shell/syntax/parser.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell::syntax {
namespace {

using NodeKind = Node::Kind;
using Join = sdk::Step::Join;

bool is_list_terminator(std::string_view word) {
    return kit::is_one_of(word, {"then", "elif", "else", "fi", "do", "done", "esac", "}"});
}

bool is_unary_test(std::string_view word) {
    return word.size() == 2 && word[0] == '-' &&
           std::string_view("abcdefghknoprstuvwxzGLNORS").contains(word[1]);
}

bool is_binary_test(std::string_view word) {
    return kit::is_one_of(word, {"=", "==", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge",
                                 "-nt", "-ot", "-ef"});
}

std::string_view merge_source_ranges(std::string_view first, std::string_view last) {
    return {first.begin(), last.end()};
}

std::string get_unquoted_text(const Word& word) {
    return kit::join(word.parts | std::views::transform(&WordPart::text), "");
}

} // namespace

const Node& parse_script(std::string_view text, kit::Arena& arena, WorkBudget& budget) {
    return Parser(text, arena, budget).parse_program();
}

bool is_declaration_builtin(std::string_view command) {
    return kit::is_one_of(command, {"export", "local", "declare", "typeset", "readonly"});
}

const Node& Parser::parse_program() {
    std::size_t complete_node_count = 0;
    std::size_t begin = 0;
    try {
        for (skip_newlines(); !is_at_end(); skip_newlines()) {
            begin = m_offset;
            require_syntax(parse_statement() || is_at_end());
            complete_node_count = m_nodes.size();
        }
    } catch (const SyntaxError&) {
        m_nodes.resize(complete_node_count);
        m_nodes.push_back({.kind = NodeKind::unparsed, .source = m_text.substr(begin)});
    }
    return *m_arena->make_object(make_parent_node(NodeKind::sequence, 0));
}

Node Parser::make_parent_node(NodeKind kind, std::size_t first) {
    Node node{.kind = kind, .children = pop_to_arena(m_nodes, first)};
    if (!node.children.empty()) {
        node.source =
            merge_source_ranges(node.children.front().source, node.children.back().source);
    }
    return node;
}

bool Parser::is_at_list_end() {
    skip_newlines();
    return is_at_end() || peek_char() == ')' || get_remaining_text().starts_with(";;") ||
           get_remaining_text().starts_with(";&") || is_list_terminator(peek_keyword()) ||
           (m_in_substitution && peek_char() == '}');
}

/// Parses one statement and returns whether another may follow.
bool Parser::parse_statement() {
    Node node = parse_and_or_list();
    skip_blanks();
    node.background = consume_token("&");
    m_nodes.push_back(node);
    return node.background || peek_char() == '\n' ||
           (peek_char(1) != ';' && peek_char(1) != '&' && consume_token(";"));
}

Node Parser::parse_list() {
    const std::size_t first = m_nodes.size();
    while (!is_at_list_end() && parse_statement()) {
    }
    return make_parent_node(NodeKind::sequence, first);
}

Node Parser::parse_list_until(std::string_view closer) {
    const Node node = parse_list();
    require_syntax(consume_token(closer));
    return node;
}

/// Parses a non-empty list, then the keyword `closer` unless it is empty.
Node Parser::parse_body(std::string_view closer) {
    const Node node = parse_list();
    require_syntax(!node.children.empty() && (closer.empty() || consume_keyword(closer)));
    return node;
}

Node Parser::parse_and_or_list() {
    const std::size_t first = m_nodes.size();
    for (Join join = Join::always;;) {
        Node node = parse_pipeline();
        node.join = join;
        skip_blanks();
        join = peek_char() == '&' ? Join::on_success : Join::on_failure;
        const bool has_next = consume_token("&&") || consume_token("||");
        if (!has_next && m_nodes.size() == first) {
            return node;
        }
        m_nodes.push_back(node);
        if (!has_next) {
            return make_parent_node(NodeKind::and_or_list, first);
        }
        skip_newlines();
    }
}

/// Before a simple command, `time` is not consumed, so it is evaluated as a wrapper.
bool Parser::consume_time_keyword() {
    const std::size_t begin = m_offset;
    if (!consume_keyword("time")) {
        return false;
    }
    consume_keyword("-p");
    consume_keyword("--");
    if (is_at_compound_command() ||
        kit::is_one_of(peek_keyword(), {"!", "time", "coproc", "function"}) ||
        find_value_offset(get_remaining_text())) {
        return true;
    }
    m_offset = begin;
    return false;
}

Node Parser::parse_pipeline() {
    skip_blanks();
    const std::size_t begin = m_offset;
    bool negated = false;
    while (consume_time_keyword() || peek_keyword() == "!") {
        negated = negated != consume_keyword("!");
    }
    skip_blanks();
    if (m_offset > begin && (is_at_end() || peek_char() == '\n' || peek_char() == ';')) {
        m_budget->consume(2 * sizeof(Node));
        return {.kind = NodeKind::expression, .source = get_text_since(begin)};
    }
    const std::size_t first = m_nodes.size();
    Node node = parse_command();
    for (skip_blanks(); peek_char(1) != '|' && (consume_token("|&") || consume_token("|"));
         skip_blanks()) {
        m_nodes.push_back(node);
        skip_newlines();
        node = parse_command();
    }
    if (m_nodes.size() > first) {
        m_nodes.push_back(node);
        node = make_parent_node(NodeKind::pipeline, first);
    }
    node.negated = negated;
    node.source = merge_source_ranges(m_text.substr(begin), node.source);
    return node;
}

Node Parser::parse_command() {
    m_budget->consume(2 * sizeof(Node));
    if (is_at_compound_command()) {
        return parse_compound_command();
    }
    const std::size_t begin = m_offset;
    if (consume_keyword("function")) {
        return parse_function_definition(begin, parse_required_word());
    }
    const std::string_view first = peek_keyword();
    require_syntax(!is_list_terminator(first) && !kit::is_one_of(first, {"in", "]]", "!"}));
    return first == "coproc" ? parse_coprocess() : parse_simple_command();
}

bool Parser::is_at_compound_command() {
    return kit::is_one_of(peek_keyword(),
                          {"{", "if", "while", "until", "for", "select", "case", "[["}) ||
           peek_char() == '(';
}

Node Parser::parse_compound_command() {
    const auto depth_guard = m_budget->enter_nesting_level();
    const std::size_t begin = m_offset;
    const std::size_t first_child = m_nodes.size();
    const std::size_t first_word = m_words.size();
    const std::size_t first_redirect = m_redirects.size();
    Node node{.kind = parse_compound_contents()};
    do {
        node.source = get_text_since(begin);
        skip_blanks();
    } while (parse_redirect());
    node.children = pop_to_arena(m_nodes, first_child);
    node.words = pop_to_arena(m_words, first_word);
    node.redirects = pop_to_arena(m_redirects, first_redirect);
    return node;
}

/// Pushes the children onto `m_nodes` and the words onto `m_words`.
NodeKind Parser::parse_compound_contents() {
    if (const std::size_t begin = m_offset; parse_arithmetic(begin, false)) {
        m_words.push_back(
            {.source = get_text_since(begin), .parts = pop_to_arena(m_parts, m_parts.size() - 1)});
        return NodeKind::expression;
    }
    if (consume_token("(")) {
        m_nodes.push_back(parse_body(""));
        require_syntax(consume_token(")"));
        return NodeKind::subshell;
    }
    const std::string_view opener = peek_keyword();
    m_offset += opener.size();
    if (opener == "{") {
        m_nodes.push_back(parse_body("}"));
        return NodeKind::group;
    }
    if (opener == "if") {
        parse_if_clause();
        return NodeKind::conditional;
    }
    if (opener == "case") {
        parse_case_clause();
        return NodeKind::case_clause;
    }
    if (opener == "[[") {
        parse_test_command();
        return NodeKind::expression;
    }
    if (opener == "for" || opener == "select") {
        return parse_for_loop();
    }
    Node condition = parse_body("do");
    condition.negated = opener == "until";
    m_nodes.push_back(condition);
    m_nodes.push_back(parse_body("done"));
    return NodeKind::loop;
}

void Parser::parse_if_clause() {
    do {
        m_nodes.push_back(parse_body("then"));
        m_nodes.push_back(parse_body(""));
    } while (consume_keyword("elif"));
    if (consume_keyword("else")) {
        m_nodes.push_back(parse_body(""));
    }
    require_syntax(consume_keyword("fi"));
}

NodeKind Parser::parse_for_loop() {
    skip_blanks();
    if (const std::size_t begin = m_offset; parse_arithmetic(begin, false)) {
        const Word header{.source = get_text_since(begin),
                          .parts = pop_to_arena(m_parts, m_parts.size() - 1)};
        m_nodes.push_back({.kind = NodeKind::expression,
                           .source = header.source,
                           .words = {m_arena->make_object(header), 1}});
        parse_loop_body();
        return NodeKind::loop;
    }
    m_words.push_back(parse_required_word());
    skip_newlines();
    if (consume_keyword("in")) {
        for (skip_blanks(); is_at_word(); skip_blanks()) {
            m_words.push_back(parse_word());
        }
    } else {
        m_words.push_back(make_word({.kind = WordPart::Kind::parameter,
                                     .quoted = true,
                                     .text = "$@",
                                     .expansion = m_arena->make_object(Expansion{.name = "@"})}));
    }
    parse_loop_body();
    return NodeKind::for_loop;
}

void Parser::parse_loop_body() {
    skip_blanks();
    consume_token(";");
    skip_newlines();
    const bool braced = consume_keyword("{");
    require_syntax(braced || consume_keyword("do"));
    m_nodes.push_back(parse_body(braced ? "}" : "done"));
}

void Parser::parse_case_clause() {
    m_words.push_back(parse_required_word());
    skip_newlines();
    require_syntax(consume_keyword("in"));
    for (skip_newlines(); peek_keyword() != "esac"; skip_newlines()) {
        parse_case_item();
        if (!consume_token(";;&") && !consume_token(";;") && !consume_token(";&")) {
            break;
        }
    }
    require_syntax(consume_keyword("esac"));
}

void Parser::parse_case_item() {
    const std::size_t begin = m_offset;
    const std::size_t first = m_words.size();
    m_budget->consume(2 * sizeof(Node));
    consume_token("(");
    do {
        m_words.push_back(parse_required_word());
        skip_blanks();
    } while (consume_token("|"));
    require_syntax(consume_token(")"));
    const Node* commands = m_arena->make_object(parse_list());
    m_nodes.push_back({.kind = NodeKind::case_item,
                       .source = get_text_since(begin),
                       .words = pop_to_arena(m_words, first),
                       .children = {commands, 1}});
}

/// Only the operands of `[[ ]]` can execute commands, so operators are validated and discarded.
void Parser::parse_test_command() {
    std::size_t paren_depth = 0;
    do {
        skip_newlines();
        while (consume_keyword("!") || (consume_token("(") && ++paren_depth > 0)) {
            skip_newlines();
        }
        parse_test_primary();
        for (skip_newlines(); paren_depth > 0 && consume_token(")"); skip_newlines()) {
            --paren_depth;
        }
    } while (consume_token("&&") || consume_token("||"));
    require_syntax(paren_depth == 0 && consume_keyword("]]"));
}

void Parser::parse_test_primary() {
    const auto add_operand = [&](WordPosition position) {
        require_syntax(peek_keyword() != "]]");
        m_words.push_back(parse_required_word(position));
    };
    add_operand(WordPosition::argument);
    const std::string_view operation = peek_keyword();
    if (is_unary_test(m_words.back().source) || consume_token("<") || consume_token(">")) {
        add_operand(WordPosition::argument);
    } else if (is_binary_test(operation)) {
        m_offset += operation.size();
        add_operand(operation == "=~" ? WordPosition::regex : WordPosition::argument);
    } else {
        require_syntax(peek_char() != '\n');
    }
}

Node Parser::parse_function_definition(std::size_t begin, const Word& name) {
    skip_blanks();
    if (const std::size_t opener = m_offset; consume_token("(")) {
        skip_blanks();
        m_offset = consume_token(")") ? m_offset : opener;
    }
    skip_newlines();
    require_syntax(is_at_compound_command());
    const Node* commands = m_arena->make_object(parse_compound_command());
    return {.kind = NodeKind::function,
            .source = merge_source_ranges(m_text.substr(begin), commands->source),
            .words = {m_arena->make_object(name), 1},
            .children = {commands, 1}};
}

Node Parser::parse_coprocess() {
    const std::size_t begin = m_offset;
    consume_keyword("coproc");
    if (!is_at_compound_command()) {
        const std::size_t name =
            std::exchange(m_offset, m_offset + get_identifier_length(get_remaining_text()));
        const bool is_name_complete = !is_at_word();
        m_offset = is_name_complete && is_at_compound_command() ? m_offset : name;
    }
    const Node* inner = m_arena->make_object(is_at_compound_command() ? parse_compound_command()
                                                                      : parse_simple_command());
    return {.kind = NodeKind::coprocess,
            .source = merge_source_ranges(m_text.substr(begin), inner->source),
            .children = {inner, 1}};
}

Node Parser::parse_simple_command() {
    const std::size_t begin = m_offset;
    const std::size_t first_word = m_words.size();
    const std::size_t first_redirect = m_redirects.size();
    Node node;
    std::optional<std::string_view> name;
    for (;; skip_blanks()) {
        if (!parse_redirect()) {
            if (!is_at_word()) {
                break;
            }
            const bool may_assign = !name || is_declaration_builtin(*name) ||
                                    kit::is_one_of(*name, {"eval", "let", "alias"});
            Word next = parse_word(may_assign ? WordPosition::assignment : WordPosition::argument);
            next.is_assignment = next.is_assignment && (!name || is_declaration_builtin(*name));
            name = name || next.is_assignment ? name : next.source;
            m_words.push_back(next);
        }
        node.source = get_text_since(begin);
    }
    require_syntax(!node.source.empty());
    node.words = pop_to_arena(m_words, first_word);
    node.redirects = pop_to_arena(m_redirects, first_redirect);
    if (peek_char() == '(' && name == node.source) {
        const std::size_t closer = m_text.find_first_not_of(" \t", m_offset + 1);
        require_syntax(closer != std::string_view::npos && m_text[closer] == ')');
        return parse_function_definition(begin, node.words.front());
    }
    return node;
}

bool Parser::parse_redirect() {
    const std::size_t begin = m_offset;
    if (const std::size_t size =
            peek_char() == '{' ? get_identifier_length(get_remaining_text().substr(1)) : 0;
        size > 0 && peek_char(size + 1) == '}') {
        m_offset += size + 2;
    } else {
        m_offset = std::min(m_text.find_first_not_of("0123456789", m_offset), m_text.size());
    }
    Redirect found{.descriptor = get_text_since(begin)};
    const bool may_be_redirect =
        peek_char() == '<' || peek_char() == '>' || (peek_char() == '&' && m_offset == begin);
    if (may_be_redirect && !is_at_word()) {
        // `>!` is zsh's `>|`. Bash would write to a file named `!`, which is unlikely to be
        // intended.
        for (const std::string_view operation :
             {"<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">! ", ">", "&>>", "&>"}) {
            if (consume_token(operation)) {
                found.operation = operation;
                break;
            }
        }
    }
    if (found.operation.empty()) {
        m_offset = begin;
        return false;
    }
    Word* target = m_arena->make_object(parse_required_word());
    if (found.operation == "<<" || found.operation == "<<-") {
        m_heredocs.push_back({.body = target,
                              .delimiter = get_unquoted_text(*target),
                              .quoted = std::ranges::any_of(target->parts, &WordPart::quoted),
                              .strips_tabs = found.operation == "<<-"});
        *target = {};
    }
    found.target = target;
    m_redirects.push_back(found);
    return true;
}

} // namespace gatehouse::shell::syntax
