#include "cli/command.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <charconv>

namespace gatehouse::cli {

std::optional<std::string> CommandInvocation::find_flag_value(std::string_view flag) const {
    const std::vector<std::string> flag_values = get_flag_values(flag);
    return flag_values.empty() ? std::nullopt : std::optional(flag_values.back());
}

std::vector<std::string> CommandInvocation::get_flag_values(std::string_view flag) const {
    std::vector<std::string> flag_values;
    for (const auto& [name, text] : flags) {
        if (name == flag) {
            flag_values.push_back(text);
        }
    }
    return flag_values;
}

std::optional<std::size_t> CommandInvocation::parse_integer_flag(std::string_view flag) const {
    return find_flag_value(flag).transform([&](const std::string& text) {
        std::size_t parsed = 0;
        const char* const end = text.data() + text.size();
        const auto [parsed_end, error] = std::from_chars(text.data(), end, parsed);
        if (error != std::errc{} || parsed_end != end) {
            throw UsageError(kit::concat("--", flag, " takes a whole number, not '", text, "'"));
        }
        return parsed;
    });
}

std::optional<std::string> CommandInvocation::find_operand(std::size_t index) const {
    return index < operands.size() ? std::optional(operands[index]) : std::nullopt;
}

void CommandInvocation::check_exclusive_flags(std::initializer_list<std::string_view> names) const {
    std::string_view first_flag;
    for (const std::string_view name : names) {
        if (!has_flag(name)) {
            continue;
        }
        if (!first_flag.empty()) {
            throw UsageError(
                kit::concat("--", first_flag, " and --", name, " cannot be used together"));
        }
        first_flag = name;
    }
}

const Command* Command::find_subcommand(std::string_view word) const {
    const auto found = std::ranges::find(subcommands, word, &Command::name);
    return found == subcommands.end() ? nullptr : &*found;
}

} // namespace gatehouse::cli
