#include "generators.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::secrets::testing {
namespace {

TEST_CASE("A value from a credential file is redacted in any context") {
    const auto [file, name] = GENERATE(table<std::string, std::string>({
        {"PORT=3000\nBILLING_API_KEY=@@\n", "BILLING_API_KEY"},
        {"export DB_PASS=\"@@\" # production\r\n", "DB_PASS"},
        {"DATABASE_URL=postgres://app:@@@db/app\n", "DATABASE_URL"},
        {"DB=\"Server=db;Password=@@;Encrypt=true\"\n", "DB"},
        {"FEED=https://feed.corp/a?token=@@&b=2\n", "FEED"},
        {"[default]\naws_secret_access_key = @@\n", "aws_secret_access_key"},
        {"//registry.corp/:_authToken=@@\n", "_authToken"},
        {R"({"auths":{"registry.corp":{"auth":"@@"}}})", "auth"},
        {"github.com:\n    oauth_token: @@\n", "oauth_token"},
        {"machine a login b password @@\n", "password"},
        {"db:5432:app:me:@@\n", "password"},
        {"https://me:@@@git.corp\n", "url-password"},
        {"@@\n", "token"},
    }));
    const std::string value = SecretGenerator().make_text(28);
    std::vector<KnownValue> values;
    collect_file_text(fill_context(file, value), values);
    for (const auto* context : {"@@", "a@@b", "ab@@\n", "got@@ 3000", "got @@ postgres"}) {
        CHECK(redact_text(fill_context(context, value), values) ==
              fill_context(context, "[redacted:" + name + "]"));
    }
}

TEST_CASE("Short, common and public values are not collected") {
    std::vector<KnownValue> values;
    collect_file_text("DB_PASSWORD=postgres\nSECRET=changeme\nAPI_KEY=your-key-here\nTOKEN=x1\n"
                      "HOST=db1.corp.internal\nPRIVATE_KEY=/etc/ssl/a1.pem\nPASS=${OTHER_1}\n"
                      "URL=postgres://postgres:postgres@db/a\nJWT_SECRET=development\n"
                      "SSH_KEY=id_ed25519_work\n",
                      values);
    const auto environment = std::to_array<const char*>(
        {"PWD=/tmp/tmp.x8Kq2Zr7", "SSH_AUTH_SOCK=/tmp/ssh-Xq3/agent.1", "EMPTY", nullptr});
    collect_environment(environment.data(), values);
    CHECK(values.empty());
}

TEST_CASE("A chosen password is redacted when escaped or encoded") {
    const auto environment = std::to_array<const char*>({"DB_PASSWORD=Blue\"Whale 42", nullptr});
    std::vector<KnownValue> values;
    collect_environment(environment.data(), values);
    for (const auto* text : {"Blue\"Whale 42", "Blue\\\"Whale 42", "Blue%22Whale%2042"}) {
        CHECK(redact_text(text, values) == "[redacted:DB_PASSWORD]");
    }
    CHECK(redact_text("Qmx1ZSJXaGFsZSA0Mg==", values) == "[redacted:DB_PASSWORD]g==");
}

TEST_CASE("Either end of a known value is redacted at a truncation") {
    const std::string value = SecretGenerator().make_text(32, make_byte_set("0-9a-f"));
    const std::vector<KnownValue> values = {{"KEY", value}};
    for (std::size_t length = 8; length < value.size(); ++length) {
        CHECK(redact_text("a " + value.substr(0, length), values) == "a [redacted:KEY]");
        CHECK(redact_text("..." + value.substr(32 - length) + " a", values) ==
              "...[redacted:KEY] a");
    }
}

} // namespace
} // namespace gatehouse::secrets::testing
