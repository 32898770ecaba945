#include "generators.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::secrets::testing {
namespace {

/// Whether exactly `value` is found in `context`.
bool is_found_exactly(std::string_view context, std::string_view value) {
    const auto secrets = get_bundled_detector().find_secrets(fill_context(context, value));
    return secrets.size() == 1 && secrets[0].begin == context.find("@@") &&
           secrets[0].end == secrets[0].begin + value.size();
}

TEST_CASE("Random values are found in any syntax") {
    const std::string_view context = GENERATE(
        as<std::string_view>{}, "BILLING_API_KEY=@@\n", "export SESSION_SECRET='@@'\n",
        "ENV DEPLOY_TOKEN @@\n", "SECRET_KEY_BASE=@@ rails s", "TOKEN=${TOKEN:-@@}",
        "+PAYMENTS_KEY=@@\n-OTHER=1", "app/.env:3:DB_PASS=@@\n",
        "  client_secret: @@ # production\n", "password: \"@@\"", "api_token: >-\n    @@\n",
        "- name: DB_PASSWORD\n  value: @@\n", R"({"name": "API_TOKEN", "value": "@@"})",
        R"({"accessToken":"@@","expires":3600})", R"("{\"clientSecret\":\"@@\"}")",
        "{'refresh_token': '@@'}", "[db]\npassword = @@\n", "spring.datasource.password=@@\n",
        "signing_key = \"\"\"@@\"\"\"", "<password>@@</password>",
        R"(<add key="ApiKey" value="@@" />)", "<key>APIKey</key>\n\t<string>@@</string>",
        R"(<server user="a" password="@@"/>)", "const apiKey: string = `@@`;", "token := \"@@\"",
        "var authToken string = \"@@\"", "const API_SECRET: &str = \"@@\";", "SECRET_KEY = b'@@'",
        "static const char secret[] = \"@@\";", "#define WIFI_PASSWORD \"@@\"", "'secret' => '@@',",
        "define('DB_PASSWORD', '@@');", "config.setPassword(\"@@\");", "env[\"API_KEY\"] = \"@@\"",
        "process.env.JWT_SECRET || '@@'", "os.getenv(\"API_TOKEN\", \"@@\")",
        "connect(user='a', passwd='@@')", "if (token === \"@@\") {",
        "> Authorization: Bearer @@\r\n", "Authorization: Basic @@\n", "Authorization: Token @@\n",
        "curl -H 'X-Api-Key: @@' url", "Cookie: theme=dark; session_token=@@; a=b",
        "deploy --token @@ --yes", "tool --api-key=@@", "java -Ddb.password=@@ -jar a.jar",
        "curl -u deploy:@@ url", "mysql -u root -p@@ shop",
        "GET /v1/items?limit=5&access_token=@@&page=2 HTTP/1.1", "level=info apikey=@@ status=200",
        "postgres://app:@@@db.internal:5432/app", "redis://:@@@cache:6379", "https://@@@git.corp/r",
        "Server=db;User Id=sa;Password=@@;Encrypt=true", "AccountName=a;AccountKey=@@;Suffix=b",
        "CREATE USER a IDENTIFIED BY '@@';", "ALTER ROLE a PASSWORD '@@';",
        "machine a.corp login b password @@\n", "//registry.corp/:_authToken=@@\n",
        "requirepass @@\n", "The new password is @@.\n", "API key: @@\n",
        "ENV['API_TOKEN'] ||= '@@'", "token: &shared @@\n", "Unseal Key 1: @@\n", "bindpw @@\n",
        "const apiKey =\n    \"@@\";", "let token = String::from(\"@@\");",
        R"(smtp.login("ops@corp.io", "@@"))", "Cookie: theme=dark; sid=@@; lang=en",
        "Authorization: Zoho-oauthtoken @@\n", "Fastly-Key: @@\n",
        "Incorrect API key provided: @@. Try again",
        "variable \"db_password\" {\n  default = \"@@\"\n}",
        R"(<wsse:Password Type="a">@@</wsse:Password>)", "sshpass -p @@ ssh host",
        "curl -u @@: url", "root:@@@tcp(db:3306)/shop", "https://@@:x-oauth-basic@git.corp/r",
        "CREATE USER a IDENTIFIED WITH b BY '@@';");
    SecretGenerator generator;
    std::size_t found_count = 0;
    for (std::size_t length = 20; length < 70; length += 5) {
        for (const ByteSet alphabet :
             {k_alphanumeric, make_byte_set("0-9a-f"), k_base64url, k_lowercase | k_digits}) {
            found_count += is_found_exactly(context, generator.make_text(length, alphabet)) ? 1 : 0;
        }
    }
    CAPTURE(context);
    CHECK(found_count >= 37);
}

TEST_CASE("Passwords with punctuation are found whole") {
    const std::string_view context =
        GENERATE(as<std::string_view>{}, "DB_PASSWORD=@@\n", "  password: @@\n", "pwd = '@@'",
                 R"({"password": "@@"})", "amqp://app:@@@broker.corp/");
    SecretGenerator generator;
    std::size_t found_count = 0;
    for (std::size_t index = 0; index < 60; ++index) {
        const auto password =
            generator.make_text(12 + (index % 12), k_alphanumeric | make_byte_set("!#$%^&*"));
        found_count += is_found_exactly(context, password) ? 1 : 0;
    }
    CAPTURE(context);
    CHECK(found_count >= 56);
}

TEST_CASE("A password of words and symbols is redacted") {
    CHECK(redact_text("Server=db;Password=Harbour!Seal42;") ==
          "Server=db;Password=[redacted:password];");
    CHECK(redact_text("password = userInput2024") == "password = userInput2024");
}

TEST_CASE("Placeholders, references and code are not redacted") {
    const std::string text = GENERATE(
        as<std::string>{}, "", "a", "key", "token = self._fp.read(1)[0]",
        "password = base64.b16encode(data[8:])", "password = os.environ[\"DB_PASSWORD\"]",
        "api_key: <your key>", "api-key: AIza<base64url:35>", "token = get_token(request)",
        "secret=sha256x2_digest(data)", "API_KEY=your-api-key-here", "secret: \"${CLIENT_SECRET}\"",
        "token: ${{ secrets.GITHUB_TOKEN }}", "PASSWORD=$DB_PASS_V2", "DB_PASSWORD=postgres",
        "password: changeme123", "password: P@ssw0rd", "MAX_TOKENS=4096",
        "token = self.oauth2Client.accessToken", "token: SyntaxKind.JsxText,",
        "{password:e.pw1x,a:1}", "secretName: tls-cert-prod-2024", "TOKEN_FILE=/run/secrets/k8s",
        "PWD=/home/a/src/x86_64", "key: \"componentDidMount\"",
        "private_key = \"./certs/k8s-p256.pem\"", "Basic authentication",
        "password: \"Password must have 8 characters\"", "Authorization: Bearer YOUR_ACCESS_TOKEN",
        "postgres://app:${DB_PASSWORD}@db/app", "https://user:password1@host/",
        "ssh://git@host:22/a@b", "http://localhost:8080/@scope/a1b2",
        "docker run -u 1000:1000 image", "sk_live_...",
        "git checkout sk-rework-the-importer-and-its-tests", "hf_hub_download",
        R"("needs authentication":"\u8A8D\u8A3C\u304C")",
        R"(c.startsWith("Bearer ")?c.slice(7).trim():"")", R"(f('Cannot pass "'+$n(C)+'" as a'))",
        "apiKey = Field('V2alpha1ApiKey', 2)", R"(#define SN_kx_ecdhe_psk "KxECDHE-PSK")",
        "apify_api_base_url_override_for_local_runs", "npm_config_cache=/a",
        "if token.startswith(\"github_pat_\"):", "token: [redacted:github]",
        "ghp_" + std::string(36, 'x'), std::string("AKIA") + "IOSFODNN7EXAMPLE",
        "if line == \"-----BEGIN RSA PRIVATE KEY-----\":");
    CHECK(redact_text(text) == text);
}

TEST_CASE("Hashes, identifiers and encoded data are not redacted") {
    SecretGenerator generator;
    const std::string hash = generator.make_text(40, make_byte_set("0-9a-f"));
    const std::string data = generator.make_text(86, k_base64);
    for (const std::string& text :
         {"commit " + hash, hash + "  secret.txt", "cache_key: " + hash, "key: " + hash,
          "token_id: " + hash, "password_hash=" + hash, "gitea commit " + hash,
          R"("integrity": "sha512-)" + data + "==\"", "nextPageToken: " + data, "b3PWD/" + data,
          "Next page token: " + data, "a/credentials v1.2.3 h1:" + data, "token for commit " + hash,
          "publicKey: " + data, "password: $2b$12$" + data, "ssh-ed25519 AAAAC3Nza" + data,
          "-----BEGIN CERTIFICATE-----\n" + data + "\n-----END CERTIFICATE-----",
          kit::concat(data, "/AKIA", generator.make_text(16, k_uppercase), '+', data),
          "data:image/png;base64," + generator.make_text(50'000, k_base64)}) {
        CAPTURE(text.substr(0, 100));
        CHECK(get_bundled_detector().find_secrets(text).empty());
    }
}

TEST_CASE("Every prefix and suffix of a text gives sorted, disjoint secrets within its bounds") {
    SecretGenerator generator;
    const std::string value = generator.make_text(44);
    const std::vector<KnownValue> known_values = {{"KEY", value}};
    const std::string text =
        fill_context(GENERATE(as<std::string_view>{}, "a://u:@@@h/ -u a:b mysql -p'x",
                              "\\\"api key\\\": b\\\"@@\\\" sig=.", "hf_@@…[9 omitted]…Zq7",
                              "-----BEGIN PRIVATE KEY-----\\n@@\\n-----END PRIVATE KEY-----",
                              "pass: |\n @@\xff twilio key="),
                     value);
    for (std::size_t begin = 0; begin < text.size(); ++begin) {
        for (std::size_t length = 0; begin + length <= text.size(); ++length) {
            if (begin > 0 && begin + length < text.size()) {
                continue;
            }
            const std::vector<char> bytes(&text[begin], &text[begin + length]);
            std::size_t offset = 0;
            for (const Secret& secret :
                 get_bundled_detector().find_secrets(std::string_view(bytes), known_values)) {
                REQUIRE(
                    (offset <= secret.begin && secret.begin < secret.end && secret.end <= length));
                offset = secret.end;
            }
        }
    }
}

} // namespace
} // namespace gatehouse::secrets::testing
