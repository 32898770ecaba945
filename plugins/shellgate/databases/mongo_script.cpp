#include "databases/mongo_script.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <span>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

struct JavaScriptToken {
    enum class Kind : std::uint8_t { identifier, string, symbol };

    Kind kind = Kind::symbol;
    /// For a string, the text excludes the quotes.
    Text text{};

    bool is_symbol(Text symbol) const { return kind == Kind::symbol && text == symbol; }
};

class JavaScriptLexer {
public:
    explicit JavaScriptLexer(Text code) : m_code(code) {}

    std::vector<JavaScriptToken> take_tokens() && {
        while (!(m_code = kit::trim(m_code)).empty()) {
            take_token();
        }
        return std::move(m_tokens);
    }

private:
    void take_token() {
        const char first = m_code.front();
        if (m_code.starts_with("//")) {
            take_characters(m_code.find('\n'));
        } else if (m_code.starts_with("/*")) {
            take_characters(m_code.find("*/", 2));
            take_characters(2);
        } else if (first == '\'' || first == '"' || first == '`' || is_regex_start()) {
            take_literal(first);
        } else if (first == '}' && !m_closes_template.empty() && m_closes_template.back()) {
            m_closes_template.pop_back();
            take_literal('`');
        } else if (kit::is_word_character(first)) {
            const auto* end = std::ranges::find_if_not(m_code, kit::is_word_character);
            m_tokens.push_back({JavaScriptToken::Kind::identifier,
                                take_characters(static_cast<std::size_t>(end - m_code.begin()))});
        } else {
            if (first == '{') {
                m_closes_template.push_back(false);
            } else if (first == '}' && !m_closes_template.empty()) {
                m_closes_template.pop_back();
            }
            m_tokens.push_back({JavaScriptToken::Kind::symbol, take_characters(1)});
        }
    }

    /// A slash is a division operator only after an operand.
    bool is_regex_start() const {
        return m_code.starts_with('/') && !m_tokens.empty() &&
               m_tokens.back().kind == JavaScriptToken::Kind::symbol &&
               Text("(,:=[!&|?").contains(m_tokens.back().text);
    }

    /// Takes a literal up to `closing_quote`. A template literal is interrupted by `${`.
    void take_literal(char closing_quote) {
        take_characters(1);
        const bool is_template = closing_quote == '`';
        std::size_t end = 0;
        while (end < m_code.size() && m_code[end] != closing_quote &&
               !m_code.substr(end).starts_with(is_template ? "${" : "\n")) {
            end += m_code[end] == '\\' ? 2U : 1U;
        }
        m_tokens.push_back({JavaScriptToken::Kind::string, take_characters(end)});
        if (m_code.starts_with("${")) {
            m_closes_template.push_back(true);
            take_characters(1);
        }
        take_characters(1);
    }

    Text take_characters(std::size_t size) {
        const Text taken = m_code.substr(0, size);
        m_code.remove_prefix(taken.size());
        return taken;
    }

    Text m_code;
    std::vector<JavaScriptToken> m_tokens;
    /// For each open brace, whether it is the `${` of a template literal.
    std::vector<bool> m_closes_template;
};

bool is_mongo_drop(Text name) {
    return kit::is_one_of(name, {"drop", "dropDatabase", "dropIndex", "dropIndexes",
                                 "dropSearchIndex", "dropUser", "dropAllUsers", "dropRole",
                                 "dropAllRoles", "dropAllUsersFromDatabase",
                                 "dropAllRolesFromDatabase", "deleteMany", "updateMany"});
}

/// Returns true if the token at `index` names a destructive method, command or bulk operation.
bool is_destructive_name(std::span<const JavaScriptToken> tokens, std::size_t index) {
    // An index before the first token wraps around, and so is also out of range.
    const auto get_token = [&](std::size_t token_index) {
        return token_index < tokens.size() ? tokens[token_index] : JavaScriptToken();
    };
    const Text name = tokens[index].text;
    const JavaScriptToken previous = get_token(index - 1);
    const JavaScriptToken next = get_token(index + 1);
    const bool is_method_call =
        (previous.is_symbol(".") && next.is_symbol("(")) ||
        (previous.is_symbol("[") && next.is_symbol("]") && get_token(index + 2).is_symbol("("));
    if (is_method_call) {
        // `remove` is the legacy `deleteMany`. After `explain()`, it is not executed.
        return is_mongo_drop(name) || (name == "remove" && get_token(index - 4).text != "explain");
    }
    const std::size_t parenthesis_index = index - (previous.is_symbol("{") ? 2 : 1);
    if (get_token(parenthesis_index).is_symbol("(") &&
        kit::is_one_of(get_token(parenthesis_index - 1).text, {"runCommand", "adminCommand"})) {
        return is_mongo_drop(name) || name == "delete";
    }
    return kit::is_one_of(name, {"deleteMany", "updateMany"}) && previous.is_symbol("{") &&
           next.is_symbol(":");
}

} // namespace

std::vector<MongoStep> parse_mongo_steps(Text script) {
    const std::vector<JavaScriptToken> tokens = JavaScriptLexer(script).take_tokens();
    std::vector<MongoStep> steps;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const Text name = tokens[index].text;
        const bool has_string_argument = index + 2 < tokens.size() &&
                                         tokens[index + 1].is_symbol("(") &&
                                         tokens[index + 2].kind == JavaScriptToken::Kind::string;
        if (has_string_argument && kit::is_one_of(name, {"load", "connect", "Mongo"})) {
            steps.push_back({name == "load" ? MongoStep::Kind::include : MongoStep::Kind::connect,
                             tokens[index + 2].text});
        } else if (is_destructive_name(tokens, index)) {
            steps.push_back({MongoStep::Kind::drop, name});
        }
    }
    return steps;
}

} // namespace gatehouse::shellgate::team
