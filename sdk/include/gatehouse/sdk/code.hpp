// The calls and imports of inline Python and JavaScript. plugin.h documents each field.
#pragma once

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::sdk {

enum class CodeLanguage : std::uint8_t {
    python = GH_LANGUAGE_PYTHON,
    javascript = GH_LANGUAGE_JAVASCRIPT
};

struct CodeValue {
    std::string_view text{};
    std::string_view keyword{};
    std::optional<std::string> string{};
    /// The known prefix of the value, if `string` is unknown.
    std::string prefix{};
    std::optional<std::vector<CodeValue>> items{};
    std::vector<std::string> possible_values{};
    std::string qualified_name{};

    static CodeValue from(const gh_code_value* raw) {
        CodeValue value{.text = abi::view(raw->text),
                        .keyword = abi::view(raw->keyword),
                        .possible_values = abi::texts<std::string>(raw->possible_values),
                        .qualified_name = std::string(abi::view(raw->qualified_name))};
        (abi::has(raw->flags, GH_CODE_VALUE_STRING) ? value.string.emplace() : value.prefix) =
            abi::view(raw->string);
        if (abi::has(raw->flags, GH_CODE_VALUE_ITEMS)) {
            value.items = abi::each(std::span(raw->items, raw->item_count), from);
        }
        return value;
    }
};

struct CodeCall {
    std::string callee{};
    std::string qualified_name{};
    std::string_view text{};
    std::vector<CodeValue> arguments{};
    CodeValue receiver{};
    std::string shell_text{};

    /// Returns the positional argument at `index`, or else the argument named `keyword`, or null.
    const CodeValue* find_argument(std::size_t index, std::string_view keyword = {}) const {
        if (index < arguments.size() && arguments[index].keyword.empty()) {
            return &arguments[index];
        }
        return keyword.empty() ? nullptr : find_keyword_argument(keyword);
    }

    /// Returns the argument named `keyword`, or that member of an object argument, or null.
    const CodeValue* find_keyword_argument(std::string_view keyword) const {
        for (const CodeValue& argument : arguments) {
            if (argument.keyword == keyword) {
                return &argument;
            }
            for (std::size_t index = 0; argument.items && index < argument.items->size(); ++index) {
                if ((*argument.items)[index].keyword == keyword) {
                    return &(*argument.items)[index];
                }
            }
        }
        return nullptr;
    }

    static CodeCall from(const gh_code_call* raw) {
        return {.callee = std::string(abi::view(raw->callee)),
                .qualified_name = std::string(abi::view(raw->qualified_name)),
                .text = abi::view(raw->text),
                .arguments =
                    abi::each(std::span(raw->arguments, raw->argument_count), CodeValue::from),
                .receiver = CodeValue::from(raw->receiver),
                .shell_text = std::string(abi::view(raw->shell_text))};
    }
};

struct CodeAnalysis {
    std::vector<CodeCall> calls{};
    std::vector<std::string> imports{};
    /// False if a whole piece of the code is unknown, or is past the nesting limit.
    bool is_complete = true;
    /// False if part of the text is not known until run time.
    bool is_known = true;

    static CodeAnalysis from(const gh_code& raw) {
        return {.calls = abi::each(std::span(raw.calls, raw.call_count), CodeCall::from),
                .imports = abi::texts<std::string>(raw.imports),
                .is_complete = !abi::has(raw.flags, GH_CODE_INCOMPLETE),
                .is_known = !abi::has(raw.flags, GH_CODE_UNKNOWN)};
    }
};

/// Reads the inline code of the command at `command_index`. Without a `language`, returns nullopt
/// unless the program is a known interpreter.
inline std::optional<CodeAnalysis> read_code(const Call& call, const Script& script,
                                             std::uint32_t command_index,
                                             std::optional<CodeLanguage> language = {}) {
    const gh_code* raw =
        call.raw()->read_code(call.raw(), script.raw, command_index,
                              language ? static_cast<std::uint32_t>(*language) : GH_NONE);
    return raw == nullptr ? std::nullopt : std::optional(CodeAnalysis::from(*raw));
}

} // namespace gatehouse::sdk
