#include "cli/command_rule_template.hpp"

#include "cli/command.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::cli {
namespace {

bool is_plain_shell_word(std::string_view word) {
    return std::ranges::all_of(word, [](char character) {
        return kit::is_word_character(character) || std::string_view("-.:/=+@").contains(character);
    });
}

bool is_option_word(std::string_view word) {
    return word.starts_with('-');
}

/// Quotes `text` unless it is a plain scalar in any YAML context. A JSON string is valid YAML.
std::string format_yaml_scalar(std::string_view text) {
    const bool is_plain = std::ranges::all_of(text, [](char character) {
        return kit::is_word_character(character) || std::string_view("-./= ").contains(character);
    });
    return is_plain && kit::to_lowercase(text) != "null" && !text.starts_with("- ")
               ? std::string(text)
               : json::JsonWriter().write_string(text).take_json();
}

} // namespace

std::string format_command_rule_file(std::string_view command, std::string_view reason) {
    const std::vector<std::string_view> words = kit::split(command, ' ');
    const auto first_option = std::ranges::find_if(words, is_option_word);
    const std::span options(first_option, words.end());
    const auto is_valid_option = [](std::string_view word) {
        const std::size_t name_offset = word.find_first_not_of('-');
        return is_option_word(word) && name_offset <= 2 && word[name_offset] != '=' &&
               !word.ends_with('=');
    };
    if (first_option == words.begin() || words.front().ends_with('/') ||
        !std::ranges::all_of(words, is_plain_shell_word) ||
        !std::ranges::all_of(options, is_valid_option)) {
        throw UsageError("--command takes a program, its subcommand and then its options, with no "
                         "shell syntax, such as 'deployer data wipe --force --env=live'");
    }
    const std::span subcommand(words.begin() + 1, first_option);
    const std::string_view program = kit::get_base_name(words.front());
    const std::string sample = kit::join(words, " ");

    std::string text = kit::concat(
        "program: ", format_yaml_scalar(program),
        "\nvalueOptions: []  # Options that take a value, such as [--env, -e]\nrules:\n  - name: ",
        format_yaml_scalar(kit::get_base_name(subcommand.empty() ? program : subcommand.back())),
        '\n');
    if (!subcommand.empty()) {
        text +=
            kit::concat("    subcommand: ", format_yaml_scalar(kit::join(subcommand, " ")), '\n');
    }
    std::vector<std::string> required_options;
    for (const std::string_view option : options) {
        required_options.push_back(format_yaml_scalar(option));
    }
    reason = kit::trim(reason);
    return kit::concat(text, "    with: [", kit::join(required_options, ", "), "]\n",
                       "    without: [--dry-run]\n    reason: ",
                       format_yaml_scalar(reason.empty() ? "This command needs approval." : reason),
                       "\n    shouldMatch: [", format_yaml_scalar(sample), "]\n    shouldPass: [",
                       format_yaml_scalar(sample + " --dry-run"), "]\n");
}

} // namespace gatehouse::cli
