#include "analysis/code/inline_code.hpp"
#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

constexpr std::string_view k_unknown_word = R"("$not_known")";

std::vector<sdk::Word> extract_stdin_code(const sdk::Command& command,
                                          const kit::ParsedArguments& arguments) {
    const bool from_input = arguments.operands.empty() || arguments.operands.front().is("-");
    return from_input && command.input ? std::vector{*command.input} : std::vector<sdk::Word>{};
}

std::vector<sdk::Word> extract_python_code(const sdk::Command& command) {
    const kit::ParsedArguments arguments = kit::parse_arguments(
        command.arguments(), {.options = "c= m= W= X=", .stop_at_operand = true});
    for (const kit::ParsedOption& option : arguments.options) {
        if (option.name == "c" || option.name == "m") {
            return option.name == "c" && option.value ? std::vector{*option.value}
                                                      : std::vector<sdk::Word>{};
        }
    }
    return extract_stdin_code(command, arguments);
}

std::vector<sdk::Word> extract_javascript_code(const sdk::Command& command) {
    auto words = command.arguments();
    const bool is_eval = !words.empty() && words.front().is("eval");
    if (is_eval || (!words.empty() && words.front().is("run"))) {
        words = words.subspan(1);
    }
    const kit::ParsedArguments arguments = kit::parse_arguments(
        words, {.options = "e|eval= p|print r|require= import= loader= input-type= C|conditions=",
                .stop_at_operand = true});
    std::vector<sdk::Word> code = arguments.get_values("eval");
    if (code.empty() && (is_eval || arguments.has_option("print")) && !arguments.operands.empty()) {
        code.push_back(arguments.operands.front());
    }
    if (code.empty()) {
        code = extract_stdin_code(command, arguments);
    }
    code.append_range(arguments.get_values("require"));
    return code;
}

std::string format_shell_word(const CodeValue& value) {
    return value.string ? kit::quote_shell_word(*value.string) : std::string(k_unknown_word);
}

std::string format_shell_words(const CodeValue* list) {
    if (list == nullptr) {
        return {};
    }
    if (!list->items) {
        return std::string(k_unknown_word.substr(1, k_unknown_word.size() - 2));
    }
    std::string text;
    for (const CodeValue& item : *list->items) {
        text += item.keyword.empty() ? format_shell_word(item) + " " : "";
    }
    return text;
}

std::optional<std::string> format_shell_command(const CodeCall& call) {
    const CodeValue* first = call.find_argument(0, "args");
    if (first == nullptr) {
        return std::nullopt;
    }
    if (kit::is_one_of(call.qualified_name, {"child_process.execFile", "child_process.execFileSync",
                                             "child_process.spawn", "child_process.spawnSync"})) {
        const CodeValue* shell = call.find_keyword_argument("shell");
        const bool is_shell_text = shell != nullptr && shell->text != "false" && first->string;
        return kit::concat(is_shell_text ? *first->string : format_shell_word(*first), " ",
                           format_shell_words(call.find_argument(1)));
    }
    if (kit::is_one_of(call.qualified_name,
                       {"os.system", "os.popen", "subprocess.run", "subprocess.call",
                        "subprocess.Popen", "subprocess.check_call", "subprocess.check_output",
                        "subprocess.getoutput", "subprocess.getstatusoutput", "child_process.exec",
                        "child_process.execSync", "Bun.spawn", "Bun.spawnSync"})) {
        return first->string ? *first->string : format_shell_words(first);
    }
    return std::nullopt;
}

} // namespace

std::optional<CodeLanguage> detect_language(std::string_view program) {
    const std::string_view name = program.substr(0, program.find_last_not_of("0123456789.") + 1);
    if (kit::is_one_of(name, {"python", "pypy"})) {
        return CodeLanguage::python;
    }
    if (kit::is_one_of(name, {"node", "nodejs", "bun", "deno", "tsx", "ts-node"})) {
        return CodeLanguage::javascript;
    }
    return std::nullopt;
}

std::vector<sdk::Word> extract_inline_code(const sdk::Command& command, CodeLanguage language) {
    return language == CodeLanguage::python ? extract_python_code(command)
                                            : extract_javascript_code(command);
}

CodeAnalysis analyze_inline_code(const sdk::Command& command, CodeLanguage language) {
    CodeAnalysis combined;
    for (const sdk::Word& code : extract_inline_code(command, language)) {
        CodeAnalysis part = analyze_code(code.text, language);
        combined.is_complete =
            combined.is_complete && part.is_complete && (code.known || code.known_size > 0);
        combined.is_known = combined.is_known && code.known;
        std::ranges::move(part.calls, std::back_inserter(combined.calls));
        combined.imports.append_range(part.imports);
    }
    for (CodeCall& call : combined.calls) {
        call.shell_text = extract_shell_text(call).value_or("");
    }
    return combined;
}

std::optional<std::string> extract_shell_text(const CodeCall& call) {
    const auto text = format_shell_command(call);
    const CodeValue* directory = call.find_keyword_argument("cwd");
    return text && directory != nullptr
               ? kit::concat("cd ", format_shell_word(*directory), "\n", *text)
               : text;
}

} // namespace gatehouse::analysis
