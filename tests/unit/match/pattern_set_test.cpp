#include "match/compile/translate.hpp"
#include "match/runtime/owned_set.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using sdk::Syntax;

std::string compile_pattern_sources(const std::vector<std::string>& sources,
                                    Syntax syntax = Syntax::python) {
    std::vector<match::TranslatedPattern> patterns;
    for (const std::string& source : sources) {
        const auto pattern = match::translate_pattern(source, syntax);
        INFO(source << ": " << pattern.error_or(kit::Error{}).message);
        REQUIRE(pattern);
        patterns.push_back(*pattern);
    }
    return match::compile_patterns(patterns);
}

/// Formats each of `hits` as "line:pattern", with the suffix "?" if it is undecided.
std::string format_hits(const std::vector<match::PatternMatch>& hits) {
    std::vector<std::string> formatted_hits;
    formatted_hits.reserve(hits.size());
    for (const match::PatternMatch& hit : hits) {
        formatted_hits.push_back(kit::concat(hit.line, ':', hit.pattern, hit.undecided ? "?" : ""));
    }
    return kit::join(formatted_hits, " ");
}

std::string repeat_text(std::size_t count, std::string_view text) {
    return kit::join(std::vector(count, text), "");
}

struct MatchCase {
    std::string pattern;
    std::string text;
    bool should_match;
};

void check_match_cases(Syntax syntax, const std::vector<MatchCase>& cases) {
    for (const auto& [pattern, text, should_match] : cases) {
        INFO(pattern << " on " << kit::truncate_text(kit::escape_control_characters(text), 80));
        CHECK(format_hits(match::OwnedPatternSet(compile_pattern_sources({pattern}, syntax))
                              ->find_first_lines(text)) == (should_match ? "1:0" : ""));
    }
}

TEST_CASE("Hits come by line and then pattern, without line ends") {
    match::OwnedPatternSet set(compile_pattern_sources({"beta$", "^$", "alpha", R"(\s$)"}));
    const std::string_view text = "alpha beta\r\n\nalpha alpha \nbeta";
    CHECK(format_hits(set->find_all_lines(text)) == "1:0 1:2 2:1 3:2 3:3 4:0");
    CHECK(format_hits(set->find_first_lines(text)) == "1:0 1:2 2:1 3:3");
    CHECK(set->find_first_lines(text).front().text == "alpha beta");
    CHECK(set->find_all_lines("").empty());
    CHECK(format_hits(set->match_whole_text("")) == "1:1");
    CHECK(match::OwnedPatternSet(compile_pattern_sources({}))->find_all_lines(text).empty());
}

TEST_CASE("Python's rarer syntax keeps its meaning") {
    check_match_cases(Syntax::python, {{"a*+a", "aaa", false},
                                       {"(?:ab)++c", "ababc", true},
                                       {R"(\N{EM DASH})", "a—b", true},
                                       {R"(\N{CJK UNIFIED IDEOGRAPH-4E2D})", "中", true},
                                       {R"((?a:\w)\w)", "éé", false},
                                       {R"((?a)x(?u:\w))", "xé", true},
                                       {R"((ab)c(?<=\1c))", "abc", true},
                                       {R"((?i)(é)\1)", "éÉ", true},
                                       {R"(a[\ud800-\udfff]b)",
                                        "a\xed\xa0\x80"
                                        "b",
                                        true},
                                       {"^a.b$",
                                        "a\xff"
                                        "b",
                                        true},
                                       {"^a{70000}$", repeat_text(70000, "a"), true},
                                       {"^a{70000}$", repeat_text(70001, "a"), false},
                                       {"^a{2,70000}$", repeat_text(70000, "a"), true},
                                       {"^a{2,70000}$", repeat_text(70001, "a"), false},
                                       {"^a{1,4294967294}$", "aaa", true}});
}

TEST_CASE("JavaScript's rarer syntax keeps its meaning") {
    check_match_cases(Syntax::javascript, {{R"((?<=git\s+)push)", "git   push", true},
                                           {R"((?<!git\s+)push)", "git   push", false},
                                           {R"(^(?:(a)|b)\1c)", "bc", true},
                                           {R"(^\1(a)$)", "a", true},
                                           {R"((?<q>['"])x\k<q>)", "'x\"", false},
                                           {R"(^(?:(?<n>a)|(?<n>b))\k<n>$)", "bb", true},
                                           {R"(\ud83d\ude00)", "😀", true}});
}

TEST_CASE("A refusal names its cause") {
    const auto [source, cause] = GENERATE(table<std::string, std::string>(
        {{"widget(", "missing ), unterminated subpattern"},
         {R"(ab\p{L})", R"(bad escape \p at position 2)"},
         {"(?<=a|bc)d", "look-behind requires fixed-width pattern"},
         {"a(?i)b", "global flags not at the start"},
         {"z{99999999999999999999}", "the repetition number is too large"},
         {"caf\xe9", "not UTF-8"},
         {"(?:ab){60000}", "too large"},
         {repeat_text(100'000, "("), "nested more than 200 deep"}}));
    CHECK_THAT(match::translate_pattern(source, Syntax::python)
                   .error_or(kit::Error{.message = "accepted"})
                   .message,
               Catch::Contains(cause));
}

TEST_CASE("A simple dispatch pattern needs no PCRE2") {
    auto pattern = match::translate_pattern("^git (reset|clean)( |$)", Syntax::python);
    REQUIRE(pattern);
    pattern->exact_source = "(";
    match::OwnedPatternSet set(match::compile_patterns({&*pattern, 1}));
    CHECK(format_hits(set->find_all_lines("git reset\ngit cleaner\nx git clean\ngit clean -f")) ==
          "1:0 4:0");
}

TEST_CASE("A long path is told from its neighbours without PCRE2") {
    const std::string home = "/" + repeat_text(12, "long-name/");
    auto pattern = match::translate_pattern(kit::concat('^', home, R"(cache\b.*)"), Syntax::python);
    REQUIRE(pattern);
    pattern->simplified_source = "(";
    match::OwnedPatternSet set(match::compile_patterns({&*pattern, 1}));
    CHECK(format_hits(set->find_all_lines(kit::concat(home, "code\n", home, "cache\n"))) == "2:0?");
}

TEST_CASE("A runaway pattern is undecided and hides nothing") {
    const std::string backtracking_line = repeat_text(60, "a") + "!a\n";
    match::OwnedPatternSet set(compile_pattern_sources({R"(^(a+)+\1$)", "!"}));
    CHECK(format_hits(set->find_first_lines(repeat_text(20'000, backtracking_line) + "aaa\n")) ==
          "1:0? 1:1 20001:0");
    CHECK(format_hits(set->find_all_lines(backtracking_line + backtracking_line)) ==
          "1:0? 1:1 2:0? 2:1");
    CHECK(set->find_match(0, backtracking_line, 0).undecided);
}

TEST_CASE("Work that PCRE2's own limit would not count is bounded too") {
    const std::string pattern = GENERATE("a.*b.*c", R"(a\w*+[bc])", "a(?=.*b)", "a[ab]{60000}[bc]");
    const std::string line = "cb " + repeat_text(2'000'000, "a") + " c";
    const std::string hits = format_hits(
        match::OwnedPatternSet(compile_pattern_sources({pattern}))->find_first_lines(line));
    CHECK((hits.empty() || hits == "1:0?"));
}

TEST_CASE("A pattern that walks past strings is decided on a line of any length") {
    const std::string pattern = R"(^(?>"[^"]*+"|[^"#]+|.)*?(?<!&)# now\b)";
    const std::string many_strings = repeat_text(1'000'000, R"("now",)");
    const std::string few_strings = repeat_text(1000, R"("now",)");
    check_match_cases(Syntax::python, {{pattern, many_strings + "# nowhere", false},
                                       {pattern, many_strings + "&# now", false},
                                       {pattern, few_strings + R"("# now")", false},
                                       {pattern, few_strings + "# now", true}});
}

TEST_CASE("Long lines and many matches are decided") {
    const std::string line = repeat_text(300'000, "word");
    check_match_cases(Syntax::python, {{R"(\w+\.run\(.*)", line + " x.run(", true},
                                       {".*secret.*", line + "secret", true},
                                       {R"(^(?:word)+$)", line, true},
                                       {R"(\bword\b)", line, false}});
    CHECK(match::OwnedPatternSet(compile_pattern_sources({R"(\bx\w)"}))
              ->find_all_lines(repeat_text(100'000, "xy xy\n"))
              .size() == 100'000);
}

TEST_CASE("find gives offsets, and sees the text before its start") {
    match::OwnedPatternSet set(
        compile_pattern_sources({R"(\s*-n \S+)", "^a", "(?<=é)b+"}, Syntax::javascript));
    const auto find_span = [&](std::uint32_t pattern, std::string_view text,
                               std::size_t start_offset) {
        const sdk::Search search = set->find_match(pattern, text, start_offset);
        return search.found ? kit::concat(search.begin, ',', search.end) : "-";
    };
    CHECK(find_span(0, "k  -n web -n db", 0) == "1,9");
    CHECK(find_span(0, "k  -n web -n db", 9) == "9,15");
    CHECK(find_span(0, "\xff -n web", 0) == "1,8");
    CHECK(find_span(1, "aa", 1) == "-");
    CHECK(find_span(1, "aa", 3) == "-");
    CHECK(find_span(2, "ébb", 2) == "2,4");
}

TEST_CASE("Patterns without literals take room in proportion to their number") {
    std::vector<std::string> sources;
    sources.reserve(60);
    for (int i = 0; i < 60; ++i) {
        sources.push_back(
            kit::concat("^[a-", static_cast<char>('b' + (i % 20)), "]+ \\w{", 3 + (i / 20), "}$"));
    }
    const std::string bytes = compile_pattern_sources(sources);
    CHECK(bytes.size() <
          12 * compile_pattern_sources({sources.begin(), sources.begin() + 6}).size());
    CHECK(format_hits(match::OwnedPatternSet(bytes)->find_all_lines("z abc\nu abcd\nt abc")) ==
          "2:39 3:18 3:19");
}

TEST_CASE("Literals that share parts are told apart, however many there are") {
    const int count = GENERATE(30, 100, 400);
    std::vector<std::string> sources{"Item", "(?i)^item_x$"};
    std::string text =
        "item_xy\nITEM_X\n" + repeat_text(3000, "an item that is quite some way in\n");
    std::string expected = "2:1";
    for (int i = 0; i < count; ++i) {
        sources.push_back(kit::concat("<", i * 111, ">|word", i, "_and_more", i, "!!!!"));
        text += kit::concat("word", i, "_and_more", i, i % 2 == 0 ? "!!!!\n" : "!!!\n");
        expected += i % 2 == 0 ? kit::concat(' ', 3003 + i, ':', 2 + i) : "";
    }
    const std::string bytes = compile_pattern_sources(sources);
    CHECK(format_hits(match::OwnedPatternSet(bytes)->find_all_lines(text)) == expected);
    CHECK(bytes.size() < 800 * sources.size());
}

TEST_CASE("A database that Hyperscan rejects costs only time") {
    std::string bytes = compile_pattern_sources({"alpha", R"(\bbeta\b)"});
    bytes[match::PatternSet::k_alignment + 5] ^= 1; // Corrupts the database version.
    CHECK(format_hits(match::OwnedPatternSet(bytes)->find_all_lines("beta\nalphabet")) ==
          "1:1 2:0");
}

} // namespace
} // namespace gatehouse::test
