#include <gatehouse/kit/dotenv.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::kit {
namespace {

constexpr std::string_view k_quotes = "\"'`";

bool is_ascii(char byte) {
    return static_cast<signed char>(byte) >= 0;
}

/// JavaScript's whitespace and line terminators include characters outside ASCII.
bool is_possible_space(char byte) {
    return !is_ascii(byte) || byte <= ' ';
}

std::string_view skip_spaces(std::string_view text) {
    return {std::ranges::find_if_not(text, is_possible_space), text.end()};
}

/// Returns whether a key may start right after `text`.
bool is_key_position(std::string_view text) {
    const auto trim_trailing_spaces = [&] {
        text = text.substr(0, text.find_last_not_of(" \t\v\f") + 1);
    };
    trim_trailing_spaces();
    if (constexpr std::string_view k_export = "export"; text.ends_with(k_export)) {
        text.remove_suffix(k_export.size());
        trim_trailing_spaces();
    }
    return text.empty() || is_possible_space(text.back());
}

/// Parses the value in `text`, which starts after the `=`.
DotenvValue parse_dotenv_value(std::string_view text) {
    constexpr std::size_t k_max_length = 8192;
    text = text.substr(0, k_max_length);
    // A quoted value may start on a later line.
    if (const auto next = skip_spaces(text); next.empty() || k_quotes.contains(next.front())) {
        text = next;
    }
    const std::size_t end = text.find_first_of("#\r\n");
    const bool is_truncated = end == std::string_view::npos && text.size() > k_max_length / 2;
    text = trim(text.substr(0, end));
    if (text.size() > 1 && k_quotes.contains(text.front()) && text.back() == text.front()) {
        text = text.substr(1, text.size() - 2);
    }
    const auto is_plain = [](char byte) {
        return is_ascii(byte) && byte >= ' ' && !k_quotes.contains(byte) && byte != '\\';
    };
    return {text, !is_truncated && std::ranges::all_of(text, is_plain)};
}

} // namespace

std::vector<DotenvValue> find_dotenv_values(std::string_view text, std::string_view name) {
    std::vector<DotenvValue> values;
    for (std::size_t index = text.find(name); index != std::string_view::npos;
         index = text.find(name, index + name.size())) {
        const std::string_view rest = skip_spaces(text.substr(index + name.size()));
        if ((rest.starts_with('=') || rest.starts_with(':')) &&
            is_key_position(text.substr(0, index))) {
            // After a colon, even an unquoted value may be on the next line.
            const std::string_view value = rest.substr(1);
            values.push_back(parse_dotenv_value(rest.front() == ':' ? skip_spaces(value) : value));
        }
    }
    return values;
}

} // namespace gatehouse::kit
