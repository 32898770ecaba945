// Converts TOML on standard input to JSON on standard output. See kit::convert_toml_to_json.

// Codex accepts TOML 1.1.
#define TOML_ENABLE_UNRELEASED_FEATURES 1 // NOLINT(cppcoreguidelines-macro-usage)
#include <toml++/toml.h>

#include <iostream>
#include <iterator>

int main() try {
    const std::string text(std::istreambuf_iterator<char>(std::cin), {});
    const toml::table table = toml::parse(text);
    constexpr auto k_flags = toml::format_flags::quote_dates_and_times |
                             toml::format_flags::quote_infinities_and_nans |
                             toml::format_flags::allow_unicode_strings;
    return std::cout << toml::json_formatter(table, k_flags) << std::flush ? 0 : 1;
} catch (const toml::parse_error& error) {
    std::cerr << "line " << error.source().begin.line << ": " << error.description();
    return 1;
} catch (const std::exception& error) {
    std::cerr << error.what();
    return 1;
}
