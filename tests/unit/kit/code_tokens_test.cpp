#include <gatehouse/kit/code_tokens.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

std::string join_code_tokens(std::string_view code, kit::StringLimit limit) {
    std::vector<std::string_view> tokens;
    while (!code.empty()) {
        tokens.push_back(kit::take_code_token(code, limit));
    }
    return kit::join(tokens, "|");
}

} // namespace

TEST_CASE("code is split into words, strings and single characters") {
    using enum kit::StringLimit;
    CHECK(join_code_tokens(R"(db_1=f("a\"b",'c'))", end_of_line) == R"(db_1|=|f|(|"a\"b"|,|'c'|))");
    CHECK(join_code_tokens("'a\nb'", end_of_line) == "'a|\n|b|'");
    CHECK(join_code_tokens("'a\nb'", end_of_code) == "'a\nb'");
    CHECK(join_code_tokens("'a\\", end_of_code) == "'a\\");
    CHECK(kit::strip_token_quotes("'a'") == "a");
    CHECK(kit::strip_token_quotes("'ab") == "ab");
    CHECK(kit::strip_token_quotes("'").empty());
}

} // namespace gatehouse::test
