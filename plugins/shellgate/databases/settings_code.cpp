#include "databases/settings_code.hpp"

#include <gatehouse/kit/code_tokens.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr Text k_variable_name_characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

Text skip_characters(Text text, Text characters) {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

bool is_variable_name(Text text) {
    return text.size() > 1 && text[0] >= 'A' &&
           text.find_first_not_of(k_variable_name_characters) == Text::npos;
}

std::string strip_comments(Text code) {
    std::string stripped;
    while (!code.empty()) {
        const bool after_whitespace = stripped.empty() || Text(" \t\n,").contains(stripped.back());
        if (after_whitespace && (code.starts_with("//") || code.starts_with('#'))) {
            code.remove_prefix(std::min(code.find('\n'), code.size()));
        } else if (after_whitespace && code.starts_with("/*")) {
            code.remove_prefix(std::min(code.find("*/"), code.size() - 2) + 2);
        } else {
            stripped += kit::take_code_token(code);
        }
    }
    return stripped;
}

/// Returns `code` up to the comma, semicolon, newline or closing bracket that ends the expression.
Text get_leading_expression(Text code) {
    code = skip_characters(code, " \t\r\n");
    Text rest = code;
    for (int depth = 0; !rest.empty(); kit::take_code_token(rest)) {
        depth += (Text("([{").contains(rest[0]) ? 1 : 0) - (Text(")]}").contains(rest[0]) ? 1 : 0);
        if (depth < 0 || (depth == 0 && Text(",;\n").contains(rest[0]))) {
            break;
        }
    }
    return code.substr(0, code.size() - rest.size());
}

} // namespace

SettingsEvaluator::SettingsEvaluator(const ToolInvocation& invocation, Text file,
                                     std::vector<std::string> dotenv)
    : m_invocation(&invocation), m_text(strip_comments(invocation.read_file(file).text)),
      m_display_path(invocation.get_display_path(invocation.get_absolute_path(file))),
      m_dotenv(std::move(dotenv)) {}

std::optional<SourcedValue> SettingsEvaluator::find_variable(Text name) const {
    return m_invocation->find_variable(name, m_dotenv);
}

std::optional<SourcedValue> SettingsEvaluator::evaluate_expression(Text expression) const {
    return evaluate_expression(expression, 0);
}

std::optional<SourcedValue> SettingsEvaluator::find_value(Text scope, Text key) const {
    return evaluate_expression(find_key_expression(scope, key));
}

std::optional<SourcedValue> SettingsEvaluator::evaluate_address(Text expression,
                                                                Text default_variable) const {
    if (!is_computed_expression(expression, 0)) {
        return evaluate_expression(expression);
    }
    if (auto default_value = default_variable.empty() || expression.contains('=')
                                 ? std::nullopt
                                 : find_variable(default_variable)) {
        return default_value;
    }
    const Text start = skip_characters(expression, " \t\r\n<%=($");
    const std::size_t size = start.find_first_not_of(kit::concat(k_identifier_characters, '.'));
    return SourcedValue{kit::concat("$(", start.substr(0, size), ')'), m_display_path};
}

bool SettingsEvaluator::is_computed_expression(Text expression, int depth) const {
    expression = kit::trim(expression);
    if (expression.empty() ||
        matches_alias(kit::to_lowercase(expression), "none|null|nil|undefined")) {
        return false;
    }
    if (expression.find_first_not_of(k_identifier_characters) == Text::npos && depth < 3) {
        if (const Text definition = find_key_expression(m_text, expression); !definition.empty()) {
            return is_computed_expression(definition, depth + 1);
        }
    }
    bool has_source = false;
    while (!expression.empty()) {
        if (expression.starts_with("==") || expression.starts_with("!=")) {
            return true;
        }
        const Text token = kit::take_code_token(expression);
        has_source = has_source || kit::is_string_token(token) || is_variable_name(token);
    }
    return !has_source;
}

std::optional<SourcedValue> SettingsEvaluator::evaluate_expression(Text expression,
                                                                   int depth) const {
    // Settings have few tokens. The limits also bound the evaluation of cyclic constants.
    constexpr int k_max_token_count = 64;
    const bool is_one_name =
        kit::trim(expression).find_first_not_of(k_identifier_characters) == Text::npos;
    for (int count = 0; !expression.empty() && count < k_max_token_count; ++count) {
        expression = skip_characters(expression, " \t\r\n.()");
        if (expression.empty()) {
            break;
        }
        const Text token = kit::take_code_token(expression);
        std::optional<SourcedValue> found;
        if (is_one_name && depth < 3) {
            found = evaluate_expression(find_key_expression(m_text, token), depth + 1);
        }
        if (!found && is_variable_name(kit::strip_token_quotes(token)) && token != "ENV") {
            found = find_variable(kit::strip_token_quotes(token));
        } else if (kit::is_string_token(token)) {
            found = evaluate_string(kit::strip_token_quotes(token));
        }
        if (found) {
            return found;
        }
    }
    return std::nullopt;
}

/// Expands the variable in each `${…}`, `#{…}` or `{…}` of `text`.
std::optional<SourcedValue> SettingsEvaluator::evaluate_string(Text text) const {
    std::string expanded;
    for (std::size_t open = text.find('{'); open != Text::npos; open = text.find('{')) {
        const std::size_t close = text.find('}', open);
        if (close == Text::npos) {
            break;
        }
        const bool has_sigil = open > 0 && Text("$#").contains(text[open - 1]);
        const Text inner_expression = text.substr(open + 1, close - open - 1);
        expanded += text.substr(0, has_sigil ? open - 1 : open);
        expanded += inner_expression.contains('{') ? "$unknown"
                                                   : evaluate_expression(inner_expression, 2)
                                                         .value_or(SourcedValue{"$unknown", ""})
                                                         .text;
        text.remove_prefix(close + 1);
    }
    expanded += text;
    return expanded.empty() ? std::nullopt : std::optional(SourcedValue{expanded, m_display_path});
}

bool is_string_literal(Text expression) {
    expression = kit::trim(expression);
    const Text token = expression.empty() ? "" : kit::take_code_token(expression);
    return !token.empty() && expression.empty() && kit::is_string_token(token) &&
           !token.contains('{') && !is_variable_name(kit::strip_token_quotes(token));
}

Text find_key_expression(Text code, Text key) {
    while (!code.empty()) {
        if (kit::strip_token_quotes(kit::take_code_token(code)) != key) {
            continue;
        }
        const Text rest = skip_characters(code, " \t]");
        if (rest.starts_with("=>")) {
            return get_leading_expression(rest.substr(2));
        }
        if (rest.starts_with(':') || (rest.starts_with('=') && !rest.starts_with("=="))) {
            return get_leading_expression(rest.substr(1));
        }
    }
    return {};
}

} // namespace gatehouse::shellgate::team
