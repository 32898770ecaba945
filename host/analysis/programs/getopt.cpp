#include "analysis/programs/getopt.hpp"

#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::analysis {
namespace {

/// The number of colons after each option's name: 1 if it requires a value, 2 if that is optional.
using GetoptOptions = std::map<std::string_view, std::size_t>;

/// Moves an option's name of `length` bytes, and its colons, from `text` to `options`.
void take_getopt_option(std::string_view& text, std::size_t length, GetoptOptions& options) {
    const std::size_t end = std::min(text.find_first_not_of(':', length), text.size());
    options[text.substr(0, length)] = end - length;
    text.remove_prefix(end);
}

GetoptOptions parse_getopt_options(std::string_view short_options,
                                   std::span<const sdk::Word> long_options) {
    GetoptOptions options;
    short_options.remove_prefix(
        std::min(short_options.find_first_not_of("+:"), short_options.size()));
    while (!short_options.empty()) {
        take_getopt_option(short_options, 1, options);
    }
    for (const sdk::Word& word : long_options) {
        for (std::string_view text = word.text; !text.empty();) {
            take_getopt_option(text, std::min(text.find_first_of(":, \t\n"), text.size()), options);
            text.remove_prefix(std::min(text.find_first_not_of(", \t\n"), text.size()));
        }
    }
    options.erase("");
    return options;
}

std::string format_getopt_grammar(const GetoptOptions& options) {
    std::string grammar;
    for (const auto& [name, colon_count] : options) {
        if (name.find_first_of("?=|") == std::string_view::npos) {
            grammar.append(name).append(colon_count == 1 ? "=" : "");
            grammar.append(colon_count > 1 ? "? " : " ");
        }
    }
    return grammar;
}

std::optional<std::string> format_getopt_output(const kit::ParsedArguments& parameters,
                                                const GetoptOptions& options, bool is_quoted) {
    std::string output;
    const auto append_value = [&](std::string_view value) {
        output += is_quoted ? " '" : " ";
        for (const char character : value) {
            output += is_quoted && character == '\'' ? R"('\'')" : std::string_view(&character, 1);
        }
        output += is_quoted ? "'" : "";
    };
    for (const kit::ParsedOption& option : parameters.options) {
        const std::size_t colon_count = options.at(option.name);
        if (colon_count < 2 && option.value.has_value() != (colon_count == 1)) {
            return std::nullopt;
        }
        output += kit::concat(option.name.size() == 1 ? " -" : " --", option.name);
        if (colon_count > 0) {
            append_value(option.value.value_or(sdk::Word{}).text);
        }
    }
    output += " --";
    std::ranges::for_each(parameters.operands, append_value, &sdk::Word::text);
    return output + '\n';
}

} // namespace

std::optional<std::string> predict_getopt_output(std::span<const sdk::Word> arguments) {
    const auto settings = kit::parse_arguments(
        arguments, {.options = "a|alternative l|longoptions= n|name= o|options= q|quiet s|shell= "
                               "u|unquoted",
                    .allows_abbreviations = true,
                    .stop_at_operand = true});
    const std::vector<sdk::Word> long_options = settings.get_values("longoptions");
    std::span<const sdk::Word> words = settings.operands;
    auto short_options = settings.find_value("options");
    if (!short_options && !words.empty()) {
        short_options = words.front();
        words = words.subspan(1);
    }
    // With `--alternative`, a word such as `-force` may be a long option.
    const auto is_predictable = [&](const sdk::Word& word) {
        const bool is_ambiguous = settings.has_option("alternative") && word.text.size() > 2 &&
                                  word.text[0] == '-' && word.text[1] != '-';
        return word.known && !is_ambiguous;
    };
    if (!short_options || !short_options->known || short_options->text.starts_with('-') ||
        !settings.unrecognised.empty() || !std::ranges::all_of(words, is_predictable) ||
        !std::ranges::all_of(long_options, &sdk::Word::known)) {
        return std::nullopt;
    }
    const GetoptOptions options = parse_getopt_options(short_options->text, long_options);
    const std::string grammar = format_getopt_grammar(options);
    const auto parameters =
        kit::parse_arguments(words, {.options = grammar,
                                     .allows_abbreviations = true,
                                     .stop_at_operand = short_options->text.starts_with('+')});
    // The traditional form, which starts with the option string, does not quote.
    const bool is_quoted =
        arguments.front().text.starts_with('-') && !settings.has_option("unquoted");
    return parameters.unrecognised.empty() ? format_getopt_output(parameters, options, is_quoted)
                                           : std::nullopt;
}

} // namespace gatehouse::analysis
