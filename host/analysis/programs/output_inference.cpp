#include "analysis/programs/output_inference.hpp"

#include "analysis/code/one_liner.hpp"
#include "shell/syntax/printing.hpp"
#include "shell/syntax/syntax.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/code_tokens.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

/// Consumes `text` through the first unescaped `closer`, and returns the text before `closer`.
std::string_view consume_until(std::string_view& text, char closer) {
    std::size_t size = 0;
    while (size < text.size() && text[size] != closer) {
        size = std::min(size + (text[size] == '\\' ? 2 : 1), text.size());
    }
    const std::string_view consumed = text.substr(0, size);
    text.remove_prefix(std::min(size + 1, text.size()));
    return consumed;
}

/// Replaces `%s`, `%p` and `%(refname)` in `format` with `unknown_marker`.
std::string replace_format_specifiers(std::string_view format, std::string_view unknown_marker) {
    std::string text(consume_until(format, '%'));
    while (!format.empty()) {
        const std::size_t size = format.starts_with('(') ? format.find(')') : 0;
        format.remove_prefix(std::min(size, format.size() - 1) + 1);
        text.append(unknown_marker).append(consume_until(format, '%'));
    }
    return shell::decode_escapes(text, shell::EscapeDialect::format).text;
}

/// Consumes a call's arguments from `code` and concatenates their string literals.
std::string consume_call_arguments(std::string_view& code, std::string_view unknown_marker) {
    std::string text;
    for (int paren_depth = 0;
         !code.empty() && !std::string_view(";}|>\n").contains(code.front());) {
        const std::string_view token = kit::take_code_token(code, kit::StringLimit::end_of_code);
        paren_depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
        if (token == ")" && paren_depth <= 0) {
            break;
        }
        if (token.size() > 1 && token.find_first_of("\"'") == 0) {
            text += shell::decode_escapes(token.substr(1, token.size() - 2),
                                          shell::EscapeDialect::format)
                        .text;
        } else if (token == ",") {
            text += ' ';
        } else if (!std::string_view(" \t().+").contains(token) &&
                   !text.ends_with(unknown_marker)) {
            text += unknown_marker;
        }
    }
    return text;
}

std::vector<std::string> extract_call_arguments(std::string_view code,
                                                std::initializer_list<std::string_view> names,
                                                std::string_view unknown_marker) {
    std::vector<std::string> texts;
    while (!code.empty()) {
        const std::string_view token = kit::take_code_token(code, kit::StringLimit::end_of_code);
        if (kit::is_one_of(token, names)) {
            const std::string text = consume_call_arguments(code, unknown_marker);
            texts.push_back(token == "printf" ? replace_format_specifiers(text, unknown_marker)
                                              : text);
        } else if (token.size() > 1 && token.starts_with('`')) {
            texts.emplace_back(token.substr(1, token.size() - 2));
        }
    }
    return texts;
}

std::string_view get_awk_program(Words arguments) {
    const auto parsed_arguments =
        kit::parse_arguments(arguments, {.options = "F= v= f=", .stop_at_operand = true});
    return parsed_arguments.operands.empty() || parsed_arguments.has_option("f")
               ? ""
               : parsed_arguments.operands.front().text;
}

std::string decode_base64(std::string_view text) {
    constexpr std::string_view k_digits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string bytes;
    std::size_t bits = 0;
    std::size_t count = 0;
    for (const char c : text) {
        if (const std::size_t digit = k_digits.find(c); digit != std::string_view::npos) {
            bits = (bits << 6U) | digit;
            count += 6;
        }
        if (count >= 8) {
            count -= 8;
            bytes += static_cast<char>(bits >> count);
        }
    }
    return bytes;
}

/// Applies `s/pattern/replacement/` to `line`. A non-literal `pattern` is assumed to match the
/// entire line.
std::string apply_sed_substitution(std::string_view line, std::string_view pattern,
                                   std::string_view replacement, WorkBudget& budget) {
    std::size_t begin = pattern == "$" ? line.size() : 0;
    std::size_t size = pattern == "^" || pattern == "$" ? 0 : line.size();
    if (pattern.find_first_of("^$*[(\\") == std::string_view::npos) {
        begin = line.find(pattern);
        size = pattern.size();
    } else if (pattern.starts_with('^') && !pattern.contains('.')) {
        size = 0;
    }
    if (begin == std::string_view::npos) {
        return std::string(line);
    }
    std::string text(line.substr(0, begin));
    for (std::size_t index = 0; index < replacement.size(); ++index) {
        const bool escaped = replacement[index] == '\\' && index + 1 < replacement.size();
        const std::string_view next = replacement.substr(escaped ? ++index : index, 1);
        const bool is_backreference =
            escaped ? shell::parse_integer(next).has_value() : next == "&";
        budget.consume(is_backreference ? size : 1);
        text += is_backreference ? line.substr(begin, size) : next;
    }
    return text.append(line.substr(begin + size));
}

std::string simulate_sed(std::string text, Words arguments, WorkBudget& budget) {
    const auto parsed_arguments = kit::parse_arguments(arguments, {.options = "e|expression="});
    std::vector<Word> scripts = parsed_arguments.get_values("expression");
    scripts.append_range(parsed_arguments.operands | std::views::take(scripts.empty() ? 1 : 0));
    for (const Word& word : scripts) {
        for (auto script = kit::trim(word.text); script.size() > 1 && script.starts_with('s');) {
            const char delimiter = script[1];
            script.remove_prefix(2);
            const std::string_view pattern = consume_until(script, delimiter);
            const std::string_view replacement = consume_until(script, delimiter);
            consume_until(script, ';');
            script = kit::trim(script);
            budget.consume(text.size() * (16 + (pattern.size() / 16)));
            std::string edited;
            for (const std::string_view line : kit::split(text, '\n')) {
                edited += apply_sed_substitution(line, pattern, replacement, budget) + '\n';
            }
            text = std::move(edited);
        }
    }
    return text;
}

/// Returns whether `program` prints a subset of its input lines, with few or no changes.
bool is_line_filter(std::string_view program) {
    return kit::is_one_of(program, {"cat", "grep", "egrep", "rg", "sort", "uniq", "head", "tail",
                                    "tac", "tr", "cut", "envsubst"});
}

/// Returns the argument of `find -printf` or `--format`, or an empty string.
std::string_view find_format_argument(Words words) {
    for (std::size_t index = 1; index < words.size(); ++index) {
        if (kit::is_one_of(words[index - 1].text, {"-printf", "--format"})) {
            return words[index].text;
        }
        if (words[index].text.starts_with("--format=")) {
            return words[index].text.substr(words[index].text.find('=') + 1);
        }
    }
    return {};
}

std::string simulate_filter(const sdk::Command& command, std::string text,
                            std::string_view unknown_marker, WorkBudget& budget) {
    const std::string_view program = command.program();
    if (program == "sed") {
        return simulate_sed(text.empty() ? std::string(unknown_marker) : std::move(text),
                            command.arguments(), budget);
    }
    if (program == "awk" || program == "gawk") {
        return kit::join(extract_call_arguments(get_awk_program(command.arguments()),
                                                {"print", "printf"}, unknown_marker),
                         "\n");
    }
    if (program == "base64") {
        return command.words.size() > 1 && !text.contains(unknown_marker) ? decode_base64(text)
                                                                          : "";
    }
    if (program == "rev") {
        return text.contains(unknown_marker) ? "" : std::string(text.rbegin(), text.rend());
    }
    return is_line_filter(program)
               ? std::move(text)
               : replace_format_specifiers(find_format_argument(command.words), unknown_marker);
}

} // namespace

std::string infer_output(std::span<const sdk::Command> commands, std::uint32_t producer,
                         std::string_view unknown_marker, WorkBudget& budget) {
    std::vector<const sdk::Command*> pipeline;
    for (sdk::Index index = producer; index && *index < commands.size();) {
        pipeline.push_back(&commands[*index]);
        index = pipeline.back()->input ? std::nullopt : pipeline.back()->piped_from;
    }
    std::string text(pipeline.empty() ? "" : pipeline.back()->input.value_or(Word{}).text);
    for (const sdk::Command* command : pipeline | std::views::reverse) {
        budget.consume(text.size());
        for (const Word& word : command->words) {
            budget.consume(WorkBudget::k_word_cost + (8 * word.text.size()));
        }
        text = simulate_filter(*command, std::move(text), unknown_marker, budget);
    }
    return kit::trim(text) == unknown_marker ? "" : text;
}

std::string extract_one_liner_code(std::string_view program, Words arguments) {
    const bool may_call = std::ranges::any_of(arguments, [](const Word& word) {
        return word.text.contains("system") || word.text.contains("exec") ||
               word.text.contains("passthru") || word.text.contains('`');
    });
    if (!may_call) {
        return {};
    }
    if (program.ends_with("awk")) {
        return std::string(get_awk_program(arguments));
    }
    // The operand of `=~` is a search pattern, not a command.
    const auto parsed_arguments = parse_one_liner(program, arguments);
    return parsed_arguments && !parsed_arguments->code.contains("=~") ? parsed_arguments->code : "";
}

std::vector<std::string> infer_system_calls(std::string_view code, std::string_view unknown_marker,
                                            WorkBudget& budget) {
    budget.consume(16 * code.size());
    return extract_call_arguments(code, {"system", "exec", "shell_exec", "passthru"},
                                  unknown_marker);
}

} // namespace gatehouse::analysis
