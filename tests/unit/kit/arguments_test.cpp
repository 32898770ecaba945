#include <gatehouse/kit/arguments.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::kit {
namespace {

constexpr OptionGrammar k_sample_git_grammar{.options =
                                                 "f|force force-with-lease? n|dry-run e|exclude= d",
                                             .allows_abbreviations = true,
                                             .allows_negations = true};

/// Splits `line` at spaces and parses the words. Each word is known only up to its first `$`.
ParsedArguments parse_test_command_line(std::string_view line,
                                        const OptionGrammar& grammar = k_sample_git_grammar) {
    std::vector<sdk::Word> words;
    for (const std::string_view text : split(line, ' ')) {
        const bool is_known = !text.contains('$');
        words.push_back({.text = text,
                         .known = is_known,
                         .known_size = is_known ? 0 : static_cast<std::uint32_t>(text.find('$'))});
    }
    return parse_arguments(words, grammar);
}

std::string format_parsed_arguments(const ParsedArguments& arguments) {
    std::vector<std::string> parts;
    parts.reserve(arguments.options.size());
    for (const ParsedOption& option : arguments.options) {
        parts.push_back(concat(option.negated ? "!" : "", option.name,
                               option.value ? concat('=', option.value->text) : ""));
    }
    for (const sdk::Word& word : arguments.operands) {
        parts.push_back(concat('<', word.text, '>'));
    }
    for (const sdk::Word& word : arguments.unrecognised) {
        parts.push_back(concat('?', word.text));
    }
    return join(parts, " ");
}

} // namespace

TEST_CASE("options are read as getopt and git read them") {
    const auto [line, expected] = GENERATE(table<std::string, std::string>({
        {"-fd src", "force d <src>"},
        {"-fe*.log -e tmp", "force exclude=*.log exclude=tmp"},
        {"--exclude=a --exclude -f", "exclude=a exclude=-f"},
        {"--force-with-lease main", "force-with-lease <main>"},
        {"--force-with-lease=main", "force-with-lease=main"},
        {"--dry --force-w", "dry-run force-with-lease"},
        {"--forc", "?--forc"},
        {"--no-force", "!force"},
        {"- -- -f", "<-> <-f>"},
        {"-fx --what", "force ?-fx ?--what"},
        {"$FLAGS -$X", "<$FLAGS> ?-$X"},
        {"-e", "exclude"},
    }));
    INFO(line);
    CHECK(format_parsed_arguments(parse_test_command_line(line)) == expected);
}

TEST_CASE("the last mention of an option counts") {
    CHECK(parse_test_command_line("-ff").count_option("force") == 2);
    CHECK_FALSE(parse_test_command_line("-f --no-force").has_option("force"));
    CHECK(parse_test_command_line("-ea -eb").find_value("exclude")->is("b"));
    CHECK(parse_test_command_line("-ea --no-exclude -eb").get_values("exclude").size() == 1);
    CHECK(parse_test_command_line("a -- b").separator_index == 1);
}

TEST_CASE("a value keeps what is known of it") {
    const sdk::Word value = *parse_test_command_line("--exclude=src/$X").find_value("exclude");
    CHECK_FALSE(value.known);
    CHECK(value.known_prefix() == "src/");
}

TEST_CASE("a wrapper's options end at its first operand") {
    CHECK(format_parsed_arguments(parse_test_command_line(
              "-u root rm -u", {.options = "u=", .stop_at_operand = true})) == "u=root <rm> <-u>");
}

} // namespace gatehouse::kit
