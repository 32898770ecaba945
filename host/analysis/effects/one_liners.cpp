// Predicts the effects of Perl and Ruby by translating calls to shell commands. The Python and
// JavaScript analyzer cannot parse their syntax, so only simple path expressions are recognized.
#include "analysis/code/one_liner.hpp"
#include "analysis/code/tokens.hpp"
#include "analysis/effects/command_context.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

using TokenKind = CodeToken::Kind;

/// Bounds the lookahead for arguments, which is repeated for each nested call.
constexpr std::size_t k_max_argument_token_count = 400;
constexpr std::size_t k_max_literal_path_length = 4096;

std::string_view find_equivalent_command(std::string_view receiver, std::string_view name) {
    if (kit::is_one_of(name, {"rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir",
                              "remove_entry", "remove_entry_secure"})) {
        return k_remove_tree_command;
    }
    if (kit::is_one_of(name, {"unlink", "rm_f", "remove_file"}) ||
        (receiver == "File" && name == "delete") ||
        (receiver == "FileUtils" && kit::is_one_of(name, {"rm", "remove"}))) {
        return "rm";
    }
    if (receiver == "File" && name == "write") {
        return k_edit_command;
    }
    return name == "chdir" ? "cd" : "";
}

bool is_any_token(const CodeToken& token, std::initializer_list<std::string_view> candidates) {
    return token.kind != TokenKind::string && kit::is_one_of(token.text, candidates);
}

bool is_string_literal(const CodeToken& token) {
    return token.kind == TokenKind::string && token.value.size() < k_max_literal_path_length &&
           (token.text.starts_with('\'') ||
            !(token.value.contains('$') || token.value.contains("#{")));
}

class OneLinerTranslator {
public:
    OneLinerTranslator(std::string_view code, std::span<const sdk::Word> operands)
        : m_code(kit::strip_bom(code)), m_tokens(tokenize_code(code, CodeLanguage::python)) {
        for (std::size_t index = 0;
             index < m_tokens.size() && m_candidate_paths.size() < k_max_literal_path_length;
             ++index) {
            if (const std::string glob = parse_glob_pattern(index); is_plain_glob(glob)) {
                m_candidate_paths += " " + glob;
            }
        }
        for (const sdk::Word& operand : operands.first(
                 code.contains("ARGV") || code.contains("shift") ? operands.size() : 0)) {
            m_candidate_paths +=
                " " + (operand.known ? kit::quote_shell_word(operand.text) : R"x("$(computed)")x");
        }
        m_uses_temporary_directory = std::ranges::any_of(m_tokens, [](const CodeToken& name) {
            return is_any_token(name, {"mktmpdir", "tmpdir", "tempdir"});
        });
    }

    std::string translate_code() && {
        std::string text;
        for (std::size_t index = 0; index < m_tokens.size(); ++index) {
            if (text.size() > kit::k_mebibyte) {
                return kit::concat(k_remove_tree_command, R"x( "$(too many paths)")x");
            }
            if (get_token(index).has_text("use")) {
                index = find_closing_token(index, {";", "\n"});
            } else if (get_token(index + 1).has_text("=")) {
                record_assignment(index);
            } else if (const auto command = find_command_for_call(index); !command.empty()) {
                const std::string paths = format_call_paths(index, command);
                text += paths.empty() ? "" : kit::concat(command, " --", paths, "\n");
            }
        }
        return text;
    }

private:
    /// Returns the last token if `index` is out of range in either direction.
    const CodeToken& get_token(std::size_t index) const {
        return m_tokens[std::min(index, m_tokens.size() - 1)];
    }

    std::size_t find_closing_token(std::size_t index,
                                   std::initializer_list<std::string_view> closing_tokens) const {
        const std::size_t last = std::min(index + k_max_argument_token_count, m_tokens.size());
        while (index < last && !is_any_token(get_token(index), closing_tokens)) {
            ++index;
        }
        return index;
    }

    std::string_view get_text_between(std::size_t open_index, std::size_t close_index) const {
        // The tokens of one interpolated string overlap.
        const std::size_t begin = get_token(open_index).end;
        return m_code.substr(begin, std::max(get_token(close_index).begin, begin) - begin);
    }

    /// Returns the pattern of `glob "x"`, `Dir.glob("x")`, `Dir["x"]` or `<x>` at `index`.
    std::string parse_glob_pattern(std::size_t index) const {
        if (get_token(index).has_text("<")) {
            const std::string_view text =
                get_text_between(index, find_closing_token(index + 1, {">", "<"}));
            return std::string(text.contains('*') ? text : "");
        }
        const CodeToken& pattern =
            get_token(index + (is_any_token(get_token(index + 1), {"(", "["}) ? 2 : 1));
        return is_any_token(get_token(index), {"glob", "Dir"}) && is_string_literal(pattern)
                   ? pattern.value
                   : "";
    }

    void record_assignment(std::size_t index) {
        if (is_string_literal(get_token(index + 2)) &&
            is_any_token(get_token(index + 3), {";", "\n"})) {
            m_variables[get_token(index).text] = get_token(index + 2).value;
        } else {
            m_variables.erase(get_token(index).text);
        }
    }

    std::string_view find_command_for_call(std::size_t index) const {
        // A name that is not a method and has no arguments is part of a pattern or a list of names.
        const CodeToken& next = get_token(index + 1);
        const bool is_called = is_any_token(get_token(index - 1), {".", ">"}) ||
                               next.kind == TokenKind::name || next.kind == TokenKind::string ||
                               is_any_token(next, {"(", "[", "%", "@", "<"});
        if (get_token(index).kind != TokenKind::name || !is_called ||
            is_any_token(get_token(index - 1), {"/", "def", "sub"})) {
            return {};
        }
        return find_equivalent_command(
            get_token(index - 1).has_text(".") ? get_token(index - 2).text : "",
            get_token(index).text);
    }

    /// Returns the call's paths as shell words, each after a space. Empty if the call is ignored.
    std::string format_call_paths(std::size_t call_index, std::string_view command) const {
        if (auto paths = format_receiver_path(call_index).or_else([&] {
                return format_argument_paths(call_index, command);
            })) {
            return std::move(*paths);
        }
        if (m_uses_temporary_directory && command != "cd") {
            return {};
        }
        if (!m_candidate_paths.empty() && command != "cd") {
            return m_candidate_paths;
        }
        // Writing or removing a single file with a computed name is too common to report.
        return command == k_remove_tree_command || command == "cd" ? R"x( "$(computed path)")x"
                                                                   : "";
    }

    /// Handles `Pathname("x").rmtree` and `path("x")->remove_tree`.
    std::optional<std::string> format_receiver_path(std::size_t call_index) const {
        const std::size_t close_index =
            call_index - (get_token(call_index - 1).has_text(">") ? 3 : 2);
        const bool is_method = is_any_token(get_token(call_index - 1), {".", ">"}) &&
                               get_token(close_index).has_text(")") &&
                               get_token(close_index - 2).has_text("(") &&
                               is_string_literal(get_token(close_index - 1));
        return is_method
                   ? std::optional(" " + kit::quote_shell_word(get_token(close_index - 1).value))
                   : std::nullopt;
    }

    /// Returns nullopt if any path argument is computed.
    std::optional<std::string> format_argument_paths(std::size_t call_index,
                                                     std::string_view command) const {
        std::string paths;
        for (std::size_t index = call_index + 1; !is_end_of_paths(index); ++index) {
            if (index > call_index + k_max_argument_token_count) {
                return std::nullopt;
            }
            if (is_any_token(get_token(index), {"qw", "w"})) {
                const std::size_t close_index = find_closing_token(index + 2, {")", "]", "}"});
                for (const std::string_view word :
                     kit::split(get_text_between(index + 1, close_index), ' ')) {
                    paths += " " + kit::quote_shell_word(word);
                }
                index = close_index;
            } else if (const auto path = find_string_value(get_token(index))) {
                paths += " " + kit::quote_shell_word(*path);
            } else if (!is_any_token(get_token(index), {"(", "[", "]", ",", "%"})) {
                return std::nullopt;
            }
            if (command == k_edit_command && !paths.empty() && get_token(index + 1).has_text(",")) {
                break;
            }
        }
        return paths.empty() ? std::nullopt : std::optional(paths);
    }

    /// Returns true if `index` is at the end of the call or at its options, which may be numbers.
    bool is_end_of_paths(std::size_t index) const {
        return get_token(index).kind == TokenKind::other ||
               is_any_token(get_token(index), {"", ")", ";", "\n", "{", "}", "|", "&", "or", "and",
                                               "if", "unless", "do", "end", "rescue", "true"}) ||
               (get_token(index - 1).has_text(",") &&
                is_any_token(get_token(index + 1), {":", "=>"}));
    }

    std::optional<std::string_view> find_string_value(const CodeToken& token) const {
        if (is_string_literal(token)) {
            return token.value;
        }
        const auto variable = m_variables.find(token.text);
        return variable == m_variables.end() ? std::nullopt : std::optional(variable->second);
    }

    std::string_view m_code;
    std::vector<CodeToken> m_tokens;
    std::map<std::string_view, std::string_view> m_variables;
    /// The code's globs and arguments. A computed path is assumed to be one of them.
    std::string m_candidate_paths;
    bool m_uses_temporary_directory = false;
};

} // namespace

void record_one_liner(const CommandContext& context) {
    const sdk::Command& command = *context.command;
    const auto one_liner = parse_one_liner(command.program(), command.arguments());
    if (!one_liner) {
        return;
    }
    std::string_view code = one_liner->code;
    std::span operands(one_liner->operands);
    if (code.empty() && command.input && (operands.empty() || operands.front().is("-"))) {
        code = command.input->text;
        operands = operands.subspan(operands.empty() ? 0 : 1);
    }
    if (const std::string text = OneLinerTranslator(code, operands).translate_code();
        !text.empty()) {
        record_shell_text(context, kit::concat(k_globstar, text), command.directory);
    }
}

} // namespace gatehouse::analysis
