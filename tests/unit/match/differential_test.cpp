// Compares random patterns with Python and Node. The environment variables SEED and ROUNDS set the
// first seed and the iteration count.
//
// An oracle reads one line of texts and then one pattern per line, each encoded as `x` and hex
// digits. For each pattern it prints "refused", or for each text "-" or the offsets "begin,end".
#include "match/compile/translate.hpp"
#include "match/runtime/owned_set.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <format>
#include <random>
#include <ranges>
#include <set>

namespace gatehouse::test {
namespace {

using namespace std::literals;
using TokenList = std::vector<std::string_view>;

/// Space-separated token lists for generating patterns and texts. `·` represents a space.
struct RegexDialect {
    sdk::Syntax syntax;
    std::vector<std::string> oracle_command;
    std::string_view flags, atoms, groups, quantifiers, malformed_tokens, text_tokens;
};

constexpr std::string_view k_shared_atoms =
    R"(a a b b c ab abc bca cabba s k i K A é É ß ſ ı σ · _ 1 - . . \w \W \d \D \s \S \b \b \B ^ $ )"
    R"([ab] [^a] [a-c] [^\W\d] [\w-] [\s\S] [^\s] [^·] [A-Z] [à-ü] [^\x00-\x7f] [\Wa] \. \x41 \u00e9 )"
    R"(\r \n \t \0 \101 [\b] { } ] )";
constexpr std::string_view k_shared_text_tokens =
    "a a a b b b c c ab abc bca cabba A B s S k K i I é "
    "É ß ẞ ſ K İ ı σ ς Σ · · _ 1 ٣ ² - . { ] \t \r "
    "\x1c \u00a0 \u2028 \u0301 \ufeff 中 ";

RegexDialect make_python_dialect() {
    return {
        .syntax = sdk::Syntax::python,
        .oracle_command = {"python3", GATEHOUSE_SOURCE_DIR "/tests/unit/match/oracle.py"},
        .flags = "(?i) (?i) (?a) (?s) (?m) (?x) (?ai) (?i)(?s) (?#c)(?u)",
        .atoms = R"(\A \Z \1 \1 \2 (?P=n) 😀 \U0001f600 []a] [^]] \N{DIGIT·ONE} \udcff (?#c))",
        .groups = "( ( ( (?: (?: (?= (?! (?<= (?<! (?> (?P<n> (?i: (?-i: (?s: (?x: (?(1)",
        .quantifiers = "* + ? *? +? ?? {2} {1,2} {,2} {2,} {0} {,} {1,3}?",
        .malformed_tokens =
            R"x(( ) [ ] { } \ | * + ? - ^ , # · (? (?P (?P< > < = ! : 0 1 8 \8 \x \u \N \p \z )x"
            R"x(\K \h \e \400 (?i) (?L) (?a (?u (?t) (?- (?( {2,1} {4294967295} *+ i m x)x",
        .text_tokens = "😀 \xff \xc3 \x85"};
}

RegexDialect make_javascript_dialect() {
    return {.syntax = sdk::Syntax::javascript,
            .oracle_command = {"node", GATEHOUSE_SOURCE_DIR "/tests/unit/match/oracle.mjs"},
            .flags = "",
            .atoms = R"(\A \Z \k [] [^] \cA \c \8 \p{L} [\d-a] [\c1] \u{2} \x4 a{,2})",
            .groups = "( ( (?: (?: (?= (?! (?<= (?<! (?<n> (?i: (?-i: (?s: (?m:",
            .quantifiers = "* + ? *? +? ?? {2} {1,2} {2,} {0} {1,3}?",
            .malformed_tokens =
                R"x(( ) [ ] { } \ | * + ? - ^ , (? (?< (?P< > < = ! : 0 \9 \x \u \k< \k<m> (?i) )x"
                R"x((?i (?- {2,1} *+ i m n)x",
            .text_tokens = "Z p{L} \x01"};
}

class PatternGenerator {
public:
    PatternGenerator(const RegexDialect& dialect, unsigned seed)
        : m_dialect(&dialect), m_random_engine(seed) {}

    std::string generate_pattern() {
        std::string text = sample_one_in_n(3) ? choose_token(m_dialect->flags) : "";
        m_uses_malformed_tokens = sample_one_in_n(4);
        return text + generate_alternation(2);
    }

    std::string generate_line() {
        std::string text;
        for (std::size_t size = generate_integer(9); size > 0; --size) {
            text += sample_one_in_n(60)
                        ? "\0"s
                        : choose_token(kit::concat(k_shared_text_tokens, m_dialect->text_tokens));
        }
        return text;
    }

private:
    std::size_t generate_integer(std::size_t limit) { return m_random_engine() % limit; }
    bool sample_one_in_n(std::size_t denominator) { return generate_integer(denominator) == 0; }

    std::string choose_token(std::string_view list) {
        const TokenList tokens = kit::split(list, ' ');
        std::string token(tokens.empty() ? "" : tokens[generate_integer(tokens.size())]);
        const std::size_t placeholder_offset = token.find("·");
        return placeholder_offset == std::string::npos
                   ? token
                   : token.replace(placeholder_offset, "·"sv.size(), " ");
    }

    std::string generate_alternation(int depth) {
        std::string text;
        for (std::size_t size = sample_one_in_n(20) ? 0 : 1 + generate_integer(3); size > 0;
             --size) {
            text += generate_term(depth);
        }
        return sample_one_in_n(5) ? text + '|' + generate_alternation(depth) : text;
    }

    std::string generate_term(int depth) {
        if (m_uses_malformed_tokens && sample_one_in_n(2)) {
            return choose_token(m_dialect->malformed_tokens);
        }
        std::string text;
        if (depth > 0 && sample_one_in_n(4)) {
            text = choose_token(m_dialect->groups);
            text += generate_alternation(depth - 1) + ')';
        } else {
            text = choose_token(kit::concat(k_shared_atoms, m_dialect->atoms));
        }
        return sample_one_in_n(4) ? text + choose_token(m_dialect->quantifiers) : text;
    }

    const RegexDialect* m_dialect;
    std::mt19937 m_random_engine;
    bool m_uses_malformed_tokens = false;
};

std::string encode_hex(std::string_view bytes) {
    std::string text = "x";
    for (const char byte : bytes) {
        text += std::format("{:02x}", static_cast<unsigned char>(byte));
    }
    return text;
}

std::string run_oracle(const RegexDialect& dialect, const std::vector<std::string>& patterns,
                       const std::vector<std::string>& texts) {
    const std::string input = kit::join(texts | std::views::transform(encode_hex), " ") + '\n' +
                              kit::join(patterns | std::views::transform(encode_hex), "\n");
    const auto result = kit::run_process({.arguments = dialect.oracle_command, .input = input},
                                         kit::make_deadline(5min));
    REQUIRE(result);
    INFO(result->error_output);
    REQUIRE(result->status == 0);
    return result->output;
}

/// The patterns that both implementations accept, and the oracle's result for each pattern and
/// text.
struct AcceptedPatterns {
    std::vector<std::string> sources;
    std::vector<match::TranslatedPattern> patterns;
    std::vector<TokenList> spans;
};

AcceptedPatterns compare_accepted_patterns(const RegexDialect& dialect,
                                           const std::vector<std::string>& sources,
                                           const TokenList& oracle_results) {
    REQUIRE(oracle_results.size() == sources.size());
    AcceptedPatterns accepted;
    for (const auto& [source, oracle_result] : std::views::zip(sources, oracle_results)) {
        const auto pattern = match::translate_pattern(source, dialect.syntax);
        INFO(source << "  " << (pattern ? "accepted" : pattern.error().message));
        CHECK(pattern.has_value() == (oracle_result != "refused"));
        if (pattern && oracle_result != "refused") {
            accepted.sources.push_back(source);
            accepted.patterns.push_back(*pattern);
            accepted.spans.push_back(kit::split(oracle_result, ' '));
        }
    }
    return accepted;
}

using MatchIndexSet = std::set<std::pair<std::size_t, std::size_t>>;

/// Compares `matches`, a set of (pattern index, text index), with the oracle's results for the
/// first `text_count` texts.
void compare_match_results(const AcceptedPatterns& accepted, const std::vector<std::string>& texts,
                           std::size_t text_count, const MatchIndexSet& matches) {
    for (std::size_t pattern_index = 0; pattern_index < accepted.sources.size(); ++pattern_index) {
        for (std::size_t text_index = 0; text_index < text_count; ++text_index) {
            const std::string_view span = accepted.spans[pattern_index][text_index];
            if (matches.contains({pattern_index, text_index}) != (span != "-")) {
                FAIL_CHECK(accepted.sources[pattern_index]
                           << "  on  " << kit::escape_control_characters(texts[text_index])
                           << "  should give  " << span);
                break;
            }
        }
    }
}

void compare_with_oracle(const RegexDialect& dialect, unsigned seed) {
    constexpr std::size_t k_pattern_count = 400;
    constexpr std::size_t k_line_count = 150;
    constexpr std::size_t k_text_count = 190;
    INFO("SEED=" << seed);
    PatternGenerator generator(dialect, seed);
    std::vector<std::string> sources(k_pattern_count);
    std::ranges::generate(sources, [&] { return generator.generate_pattern(); });
    std::vector<std::string> texts(k_text_count);
    std::string file;
    for (std::size_t i = 0; i < k_text_count; ++i) {
        texts[i] = generator.generate_line();
        if (i < k_line_count) {
            file += texts[i] + (texts[i].ends_with('\r') || i % 3 == 0 ? "\r\n" : "\n");
        } else {
            texts[i] += '\n' + generator.generate_line();
        }
    }
    const std::string oracle_results = run_oracle(dialect, sources, texts);
    const AcceptedPatterns accepted =
        compare_accepted_patterns(dialect, sources, kit::split_lines(oracle_results));
    REQUIRE(accepted.patterns.size() > k_pattern_count / 3);
    match::OwnedPatternSet set(match::compile_patterns(accepted.patterns));

    MatchIndexSet line_matches;
    for (const match::PatternMatch& hit : set->find_all_lines(file)) {
        line_matches.emplace(hit.pattern, hit.line - 1);
    }
    compare_match_results(accepted, texts, k_line_count, line_matches);

    MatchIndexSet whole_text_matches;
    for (std::size_t i = 0; i < k_text_count; ++i) {
        for (const match::PatternMatch& hit : set->match_whole_text(texts[i])) {
            whole_text_matches.emplace(hit.pattern, i);
        }
    }
    compare_match_results(accepted, texts, k_text_count, whole_text_matches);
}

void run_differential_test(const RegexDialect& dialect) {
    const auto get_environment_number = [](const char* name, unsigned default_value) {
        const std::string text(kit::get_environment_variable(name));
        return text.empty() ? default_value : static_cast<unsigned>(std::stoul(text));
    };
    for (unsigned iteration = 0; iteration < get_environment_number("ROUNDS", 4); ++iteration) {
        compare_with_oracle(dialect, get_environment_number("SEED", 1) + iteration);
    }
}

TEST_CASE("Python's re refuses the same patterns and matches the same lines") {
    run_differential_test(make_python_dialect());
}

TEST_CASE("JavaScript refuses the same patterns and matches the same lines") {
    run_differential_test(make_javascript_dialect());
}

} // namespace
} // namespace gatehouse::test
