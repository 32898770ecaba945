#include "generators.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::secrets::testing {
namespace {

TEST_CASE("Every bundled pattern is redacted") {
    const std::vector<std::string_view> bare_contexts = {"@@",
                                                         "before @@ after",
                                                         R"({"log":"line\n@@\n"})",
                                                         "\x1b[32m@@\x1b[0m",
                                                         "print('@@')\r\n",
                                                         "\xff\xfe@@\xc3",
                                                         "<td>@@</td>",
                                                         "| prod | `@@` |"};
    const std::vector<std::string_view> keyword_contexts = {
        "_API_KEY=@@\n", "Token: '@@'", "_secret = \"@@\"", ".Api(\"@@\")", " auth token @@ "};
    SecretGenerator generator;
    REQUIRE(get_bundled_formats().size() >= 300);
    for (const Format& format : get_bundled_formats()) {
        const std::string keyword = format.keywords.empty() ? "" : format.keywords.back();
        std::size_t case_count = 0;
        std::size_t found_count = 0;
        for (const Pattern& pattern : format.patterns) {
            for (const auto context : keyword.empty() ? bare_contexts : keyword_contexts) {
                const std::string token = generator.make_token(pattern, format.checksum);
                const std::size_t begin = keyword.size() + context.find("@@");
                const auto secrets =
                    get_bundled_detector().find_secrets(keyword + fill_context(context, token));
                ++case_count;
                if (!secrets.empty() && secrets.front().begin >= begin &&
                    secrets.back().end == begin + token.size() &&
                    secrets.back().kind == SecretKind::token) {
                    ++found_count;
                }
            }
        }
        // A short random token sometimes reads like words.
        CAPTURE(format.name);
        CHECK(found_count + 1 >= case_count);
    }
}

TEST_CASE("A token is redacted under its format's name") {
    SecretGenerator generator;
    for (const auto& [prefix, name] : {std::pair{"ghp_", "github"},
                                       {"sk_live_", "stripe"},
                                       {"glpat-", "gitlab"},
                                       {"acme_live_", "api-key"}}) {
        CHECK(redact_text(prefix + generator.make_text(36)) ==
              kit::concat("[redacted:", name, ']'));
    }
    const std::string publishable_key = "pk_live_" + generator.make_text(36);
    CHECK(redact_text(publishable_key) == publishable_key);
}

TEST_CASE("The text before a secret marker is kept") {
    SecretGenerator generator;
    CHECK(redact_text("https://mainnet.infura.io/v3/" +
                      generator.make_text(32, make_byte_set("0-9a-f"))) ==
          "https://mainnet.infura.io/v3/[redacted:infura]");
    CHECK(redact_text(kit::concat("AKIA", generator.make_text(16, k_uppercase), ',',
                                  generator.make_text(40))) ==
          "[redacted:aws-access-key],[redacted:aws-secret-key]");
}

TEST_CASE("A valid checksum proves a token that reads like an example") {
    const Format format =
        parse_format_text("a: {pattern: 'abc_<[x]:20><alnum:6>', checksum: crc32-base62}").value();
    const std::string table = compile_table({&format, 1});
    std::string token = SecretGenerator().make_token(format.patterns[0], format.checksum);
    CHECK(Detector(table).find_secrets(token).size() == 1);
    token.back() = token.back() == 'a' ? 'b' : 'a';
    CHECK(Detector(table).find_secrets(token).empty());
}

TEST_CASE("A user's format works from an unaligned table") {
    const Format format = parse_format_text("acme: acme_(eu|us)_<[a-k0-9]:20-24>\n").value();
    const std::string bytes = " " + compile_table({&format, 1});
    const Detector detector(std::string_view(bytes).substr(1));
    SecretGenerator generator;
    const ByteSet alphabet = make_byte_set("a-k0-9");
    for (const std::size_t length : {19UZ, 20UZ, 24UZ, 25UZ}) {
        const std::string text = "acme_us_" + generator.make_text(length, alphabet) + "\n";
        CHECK(detector.find_secrets(text).size() == (length == 20 || length == 24 ? 1 : 0));
    }
    CHECK_THROWS_AS(Detector(std::string_view(bytes).substr(1, 100)), std::out_of_range);
}

TEST_CASE("A format error names its line and cause") {
    const auto [entry, cause] = GENERATE(table<std::string, std::string>({
        {"a: abc_<hexx:32>", "unknown alphabet \"hexx\""},
        {"a: abc_<hex>", "has no length"},
        {"a: abc_<hex:x>", "not a number"},
        {"a: abc_<hex:32-16>", "reversed"},
        {"a: abc_<hex:32", "missing \">\""},
        {"a: (abc|d<hex:32>", "missing \")\""},
        {"a: abc_<hex:4>", "at least 8"},
        {"a: <hex:32>", "needs keywords"},
        {"a: <hex:8+>_a_<hex:8>", "longer than 128"},
        {"a: <secret><hex:8>_a_<hex:8>", "must follow"},
        {"a: abc_<hex:32><secret>", "at least 8"},
        {"a: []", "has no pattern"},
        {"a: {keywords: abc}", "has no pattern"},
        {"a: {keywords: ab, pattern: '<hex:32>'}", "at least 3"},
        {"a: {regex: x}", "unknown key \"regex\""},
        {"a: {checksum: md5}", "unknown checksum"},
        {"A B: abc_<hex:32>", "lower-case"},
    }));
    const auto formats = parse_format_text("valid: abc_<hex:32>\n" + entry);
    REQUIRE_FALSE(formats);
    CHECK(formats.error().line == 2);
    CHECK_THAT(formats.error().message, Catch::Contains(cause));
}

TEST_CASE("A token at a truncation does not leak in part") {
    const std::string body = SecretGenerator().make_text(36);
    const std::string notice = GENERATE("\n\n... [120 lines truncated] ...\n\n",
                                        "…900 tokens truncated…", "\n[... 7 bytes omitted ...]\n");
    CHECK(redact_text("got ghp_" + body.substr(0, 20)) == "got [redacted:github]");
    CHECK(redact_text("ghp_" + body.substr(0, 20) + notice + body.substr(20) + " ok") ==
          "[redacted:github]" + notice + "[redacted:truncated-secret] ok");
    CHECK(redact_text("ConnectionPool" + notice + "getElementById") ==
          "ConnectionPool" + notice + "getElementById");
}

TEST_CASE("A secret after many repeated triggers is found") {
    const std::string unit = GENERATE("sk-proj-", "eyJ-", "token=", "key=\"", "://a:", "Bearer ",
                                      "-----END PRIVATE KEY-----", "[truncated]", "mysql -p",
                                      "cookie:", "auth('", "identified ");
    std::string text;
    while (text.size() < 100'000) {
        text += unit;
    }
    text += "\n\nsk_live_" + SecretGenerator().make_text(24);
    CHECK(redact_text(text).ends_with("\n[redacted:stripe]"));
}

} // namespace
} // namespace gatehouse::secrets::testing
