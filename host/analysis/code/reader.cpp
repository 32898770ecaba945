// A single error-tolerant pass over the tokens. Unsupported syntax evaluates to an unknown value,
// but its bracketed subexpressions are still searched for calls.
#include "analysis/code/tokens.hpp"
#include "analysis/code/values.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <utility>

namespace gatehouse::analysis {
namespace {

using Kind = CodeToken::Kind;

constexpr std::size_t k_max_nesting_depth = 200;
/// Names and variables are copied at each use, so only those within these limits are tracked.
constexpr std::size_t k_max_name_length = 200;
constexpr std::size_t k_max_variable_size = 4096;
constexpr std::size_t k_max_copied_bytes = 16UZ * 1024 * 1024;

std::string join_dotted_name(std::string_view head, std::string_view name) {
    return kit::concat(head.size() > k_max_name_length ? "" : head, ".", name);
}

std::size_t estimate_value_size(const CodeValue& value) {
    std::size_t total = 16 + value.prefix.size() + (value.string ? value.string->size() : 0);
    for (const std::string& choice : value.possible_values) {
        total += 16 + choice.size();
    }
    for (const CodeValue& item : value.items ? std::span(*value.items) : std::span<CodeValue>()) {
        total += estimate_value_size(item);
    }
    return total;
}

/// The state of an operand while its `.name`, `(...)` and `[...]` suffixes are parsed.
struct PostfixExpression {
    std::string source_name{};
    CodeValue value{};
    CodeValue receiver{};
};

/// The tokens and calls before the `for` of a comprehension.
struct ComprehensionHead {
    std::size_t first_token = 0, end_token = 0;
    std::size_t first_call = 0, end_call = 0;
};

class CodeAnalyzer {
public:
    CodeAnalyzer(std::string_view code, CodeLanguage language)
        : m_code(kit::strip_bom(code)), m_is_python(language == CodeLanguage::python),
          m_tokens(tokenize_code(code, language)) {}

    CodeAnalysis analyze_tokens() && {
        while (peek_token().kind != Kind::end) {
            parse_expression();
            take_token();
        }
        return std::move(m_result);
    }

private:
    const CodeToken& peek_token(std::size_t offset = 0) const {
        return m_tokens[std::min(m_token_index + offset, m_tokens.size() - 1)];
    }

    const CodeToken& take_token() {
        const CodeToken& token = peek_token();
        m_token_index += token.kind == Kind::end ? 0 : 1;
        return token;
    }

    bool accept_token(std::string_view expected) {
        return peek_token().has_text(expected) && take_token().has_text(expected);
    }

    bool is_at_any_token(std::initializer_list<std::string_view> candidates) const {
        return peek_token().kind != Kind::string && kit::is_one_of(peek_token().text, candidates);
    }

    /// Skips newlines that do not terminate a statement.
    void skip_continuation_newlines() {
        while (peek_token().kind == Kind::line_end &&
               (m_is_python ? m_bracket_depth > 0 : peek_token(1).has_text("."))) {
            take_token();
        }
    }

    bool is_at_expression_end() {
        skip_continuation_newlines();
        return peek_token().kind == Kind::end || is_at_any_token({"\n", ",", ";", ")", "]", "}"});
    }

    std::string_view get_source_since(std::size_t first) const {
        const std::size_t begin = m_tokens[first].begin;
        return first < m_token_index ? m_code.substr(begin, m_tokens[m_token_index - 1].end - begin)
                                     : "";
    }

    CodeValue parse_expression() {
        CodeValue value;
        const bool empty = is_at_expression_end();
        const std::size_t first = m_token_index;
        ComprehensionHead head{.first_token = first, .first_call = m_result.calls.size()};
        if (!empty) {
            value = parse_operand();
        }
        while (!is_at_expression_end()) {
            if (head.end_token == 0 && m_is_python && m_bracket_depth > 0 &&
                peek_token().has_text("for")) {
                head.end_token = m_token_index;
                head.end_call = m_result.calls.size();
            }
            if (accept_token("+") || peek_token().kind == Kind::string) {
                value = concatenate_values(std::move(value), parse_operand());
            } else if (accept_token("/")) {
                value = join_path_values(std::move(value), parse_operand());
            } else {
                parse_operand();
                value = {};
            }
        }
        value.text = get_source_since(first);
        reparse_comprehension_head(head);
        return value;
    }

    /// Parses `head` again after the loop variable is bound. Nested comprehensions are not
    /// reparsed.
    void reparse_comprehension_head(const ComprehensionHead& head) {
        if (head.end_token == 0 || std::exchange(m_is_reparsing, true)) {
            return;
        }
        const auto calls = m_result.calls.begin();
        m_result.calls.erase(calls + static_cast<std::ptrdiff_t>(head.first_call),
                             calls + static_cast<std::ptrdiff_t>(head.end_call));
        const std::size_t end = std::exchange(m_token_index, head.first_token);
        while (m_token_index < head.end_token && !is_at_expression_end()) {
            parse_operand();
        }
        m_token_index = end;
        m_is_reparsing = false;
    }

    /// Parses the members up to the closing bracket. The opening bracket is already consumed.
    std::vector<CodeValue> parse_members(std::string_view keyword_separator) {
        std::vector<CodeValue> found;
        ++m_bracket_depth;
        while (peek_token().kind != Kind::end && !is_at_any_token({")", "]", "}"})) {
            if (accept_token(",") || accept_token(";") || accept_token("\n")) {
                continue;
            }
            std::string_view keyword;
            if (peek_token().kind == Kind::name && peek_token(1).has_text(keyword_separator)) {
                keyword = take_token().text;
                take_token();
            }
            found.push_back(parse_expression());
            found.back().keyword = keyword;
        }
        --m_bracket_depth;
        take_token();
        return found;
    }

    CodeValue parse_operand() {
        if (m_recursion_depth == k_max_nesting_depth) {
            m_result.is_complete = false;
            take_token();
            return {};
        }
        ++m_recursion_depth;
        while (is_at_any_token({"await", "new"})) {
            take_token();
        }
        CodeValue value = is_at_expression_end() || parse_declaration()
                              ? CodeValue{}
                              : parse_postfix_expression();
        if (m_is_python && peek_token().has_text("as") && peek_token(1).kind == Kind::name) {
            take_token();
            // A file is its own context manager. Others may bind a different object.
            const bool is_file =
                value.qualified_name == "open" || value.qualified_name.ends_with(".open");
            bind_variable(
                take_token().text,
                {.prefix = value.prefix, .qualified_name = is_file ? value.qualified_name : ""});
        }
        --m_recursion_depth;
        return value;
    }

    CodeValue parse_postfix_expression() {
        if (peek_token().kind == Kind::punctuation && !is_at_any_token({"(", "[", "{"})) {
            take_token();
            return {};
        }
        PostfixExpression postfix = parse_primary_expression();
        while (!is_at_expression_end()) {
            if (peek_token().has_text(".") && peek_token(1).kind == Kind::name) {
                take_token();
                select_member(postfix, take_token().text);
            } else if (accept_token("(")) {
                parse_call(postfix);
            } else if (accept_token("[")) {
                const auto index = parse_members(":");
                select_member(postfix, index.size() == 1 ? index.front().string.value_or("") : "");
            } else {
                break;
            }
        }
        return std::move(postfix.value);
    }

    PostfixExpression parse_primary_expression() {
        const CodeToken& token = take_token();
        if (token.kind == Kind::name) {
            return {.source_name = std::string(token.text), .value = look_up_variable(token.text)};
        }
        if (token.kind != Kind::punctuation) {
            return {.value = {.string = token.kind == Kind::string ? std::optional(token.value)
                                                                   : std::nullopt}};
        }
        auto items = parse_members(":");
        if (token.has_text("(") && items.size() == 1 &&
            !m_tokens[m_token_index - 2].has_text(",")) {
            return {.source_name = items.front().qualified_name, .value = std::move(items.front())};
        }
        return {.value = {.items = std::move(items)}};
    }

    CodeValue look_up_variable(std::string_view name) {
        const auto variable = m_variables.find(name);
        if (variable == m_variables.end()) {
            return {.qualified_name = std::string(name)};
        }
        m_copied_bytes += estimate_value_size(variable->second);
        return m_copied_bytes > k_max_copied_bytes
                   ? CodeValue{.qualified_name = variable->second.qualified_name}
                   : variable->second;
    }

    static void select_member(PostfixExpression& postfix, std::string_view name) {
        postfix.source_name = join_dotted_name(postfix.source_name, name);
        postfix.receiver = std::move(postfix.value);
        postfix.value = evaluate_member(postfix.receiver,
                                        join_dotted_name(postfix.receiver.qualified_name, name));
    }

    void parse_call(PostfixExpression& postfix) {
        const std::size_t begin = m_tokens[m_token_index - 1].end;
        if (postfix.source_name.ends_with(".forEach") || postfix.source_name.ends_with(".map")) {
            bind_callback_parameter(make_loop_variable(postfix.receiver));
        }
        CodeCall code_call{.callee = postfix.source_name,
                           .qualified_name = postfix.value.qualified_name,
                           .arguments = parse_members(m_is_python ? "=" : ":"),
                           .receiver = std::exchange(postfix.receiver, {})};
        code_call.text =
            m_code.substr(begin, std::max(m_tokens[m_token_index - 1].begin, begin) - begin);
        const CodeValue* module = code_call.find_argument(0);
        if (module != nullptr && module->string &&
            kit::is_one_of(code_call.qualified_name,
                           {"require", "import", "__import__", "importlib.import_module"})) {
            postfix.source_name = record_import(*module->string);
            postfix.value = {.qualified_name = postfix.source_name};
            if (!m_is_python) {
                return;
            }
        } else {
            postfix.value = evaluate_call(code_call);
        }
        // In JavaScript, `name(a) {` defines a method.
        if (m_is_python || !peek_token().has_text("{")) {
            m_result.calls.push_back(std::move(code_call));
        }
    }

    /// Parses `x =>` or `(x) =>`, and binds `x` to `value`.
    void bind_callback_parameter(CodeValue value) {
        const std::size_t brackets =
            peek_token().has_text("(") && peek_token(2).has_text(")") ? 1 : 0;
        if (peek_token(brackets).kind == Kind::name &&
            peek_token(1 + (2 * brackets)).has_text("=>")) {
            bind_variable(peek_token(brackets).text, std::move(value));
            m_token_index += 2 + (2 * brackets);
        }
    }

    /// Records an import of `module`, and returns its dotted name.
    std::string record_import(std::string_view module) {
        module.remove_prefix(module.starts_with("node:") ? module.find(':') + 1 : 0);
        std::string name = m_result.imports.emplace_back(module);
        std::ranges::replace(name, '/', '.');
        return name;
    }

    void bind_variable(std::string_view name, CodeValue value) {
        if (estimate_value_size(value) > k_max_variable_size) {
            value = {};
        }
        if (value.qualified_name.empty() || value.qualified_name.size() > k_max_name_length) {
            value.qualified_name = name;
        }
        m_variables[name] = std::move(value);
    }

    /// Parses a name binding, or a keyword after which a bracket does not start a call.
    bool parse_declaration() {
        if (peek_token().kind != Kind::name) {
            return false;
        }
        if (m_is_python ? is_at_any_token({"import", "from"})
                        : peek_token().has_text("import") && !peek_token(1).has_text("(")) {
            m_is_python ? parse_python_import() : parse_javascript_import();
        } else if (is_at_any_token({"def", "class", "function"})) {
            take_token();
            m_token_index += peek_token().kind == Kind::name ? 1UZ : 0UZ;
            invalidate_parameters();
        } else if (!m_is_python && is_at_any_token({"const", "let", "var"}) &&
                   peek_token(1).has_text("{")) {
            take_token();
            parse_destructuring();
        } else if (!parse_binding()) {
            return is_at_any_token({"if",     "elif",   "else",   "while",  "for",    "in",
                                    "of",     "return", "and",    "or",     "not",    "with",
                                    "switch", "catch",  "except", "typeof", "assert", "yield",
                                    "async",  "is",     "raise",  "throw",  "del",    "lambda",
                                    "do",     "try"}) &&
                   take_token().kind == Kind::name;
        }
        return true;
    }

    bool parse_binding() {
        const std::string_view name = peek_token().text;
        const CodeToken& next_token = peek_token(1);
        const bool is_loop_variable =
            m_token_index > 0 && (next_token.has_text("of") || next_token.has_text("in")) &&
            kit::is_one_of(m_tokens[m_token_index - 1].text, {"for", "const", "let", "var", ","});
        if (is_loop_variable) {
            m_token_index += 2;
            bind_variable(name, make_loop_variable(parse_operand()));
        } else if (next_token.has_text("=")) {
            // A reassignment has a known value only if it is not inside a branch.
            const bool is_uncertain = m_variables.contains(name) && !is_at_top_level_statement();
            m_token_index += 2;
            CodeValue value = parse_expression();
            bind_variable(name, is_uncertain ? CodeValue{} : std::move(value));
        } else if (next_token.has_text("+=") || next_token.has_text("/=") ||
                   next_token.has_text("=>")) {
            m_token_index += 2;
            bind_variable(name, {});
        } else {
            return false;
        }
        return true;
    }

    bool is_at_top_level_statement() const {
        const CodeToken& previous_token = m_tokens[m_token_index - 1];
        return m_bracket_depth == 0 &&
               (previous_token.has_text(";") ||
                (previous_token.has_text("\n") && previous_token.end == peek_token().begin));
    }

    void invalidate_parameters() {
        if (accept_token("(")) {
            for (const CodeValue& parameter : parse_members("=")) {
                bind_variable(parameter.keyword.empty() ? parameter.text : parameter.keyword, {});
            }
        }
    }

    std::string parse_dotted_name() {
        std::string name(peek_token().kind == Kind::name && !peek_token().has_text("import")
                             ? take_token().text
                             : "");
        while (accept_token(".")) {
            name.append(".").append(peek_token().has_text("import") ? "" : take_token().text);
        }
        return name;
    }

    void parse_python_import() {
        std::string from;
        if (accept_token("from")) {
            const std::size_t start = m_token_index;
            from = parse_dotted_name();
            if (!peek_token().has_text("import")) { // `yield from` or `raise ... from`
                m_token_index = start;
                return;
            }
            record_import(from);
        }
        take_token();
        const bool bracketed = accept_token("(");
        while (true) {
            while (bracketed && accept_token("\n")) {
            }
            const std::string_view first = peek_token().text;
            const std::string name = parse_dotted_name();
            const std::string qualified_name =
                from.empty() ? record_import(name) : join_dotted_name(from, name);
            if (accept_token("as")) {
                bind_variable(take_token().text, {.qualified_name = qualified_name});
            } else if (!from.empty()) {
                bind_variable(first, {.qualified_name = qualified_name});
            }
            if (!accept_token(",")) {
                return;
            }
        }
    }

    struct ImportAlias {
        std::string_view member, name;
    };

    /// `{a, b as c}` or `{a, b: c}`.
    std::vector<ImportAlias> parse_aliases() {
        std::vector<ImportAlias> aliases;
        for (take_token(); peek_token().kind != Kind::end && !accept_token("}");) {
            if (const CodeToken& member = take_token(); member.kind == Kind::name) {
                const bool renamed = accept_token("as") || accept_token(":");
                aliases.push_back({member.text, renamed ? take_token().text : member.text});
            }
        }
        return aliases;
    }

    void bind_aliases(std::span<const ImportAlias> aliases, const std::string& qualified_name) {
        for (const auto& [member, name] : aliases) {
            bind_variable(name, {.qualified_name = member.empty()
                                                       ? qualified_name
                                                       : join_dotted_name(qualified_name, member)});
        }
    }

    void parse_destructuring() {
        const auto aliases = parse_aliases();
        bind_aliases(aliases, accept_token("=") ? parse_expression().qualified_name : "");
    }

    void parse_javascript_import() {
        std::vector<ImportAlias> aliases;
        for (take_token(); peek_token().kind == Kind::name || is_at_any_token({"{", "*", ","});) {
            if (peek_token().has_text("{")) {
                aliases.append_range(parse_aliases());
            } else if (const CodeToken& name = take_token();
                       !kit::is_one_of(name.text, {"as", "from", "*", ","})) {
                aliases.push_back({.name = name.text});
            }
        }
        if (peek_token().kind == Kind::string) {
            bind_aliases(aliases, record_import(take_token().value));
        }
    }

    std::string_view m_code;
    bool m_is_python;
    std::vector<CodeToken> m_tokens;
    std::size_t m_token_index = 0;
    std::size_t m_bracket_depth = 0;
    std::size_t m_recursion_depth = 0;
    std::size_t m_copied_bytes = 0;
    bool m_is_reparsing = false;
    std::map<std::string_view, CodeValue> m_variables;
    CodeAnalysis m_result;
};

} // namespace

CodeAnalysis analyze_code(std::string_view code, CodeLanguage language) {
    return CodeAnalyzer(code, language).analyze_tokens();
}

} // namespace gatehouse::analysis
