#include "generators.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::secrets::testing {
namespace {

TEST_CASE("A private key's body is redacted in any layout, whole or truncated") {
    const std::string label =
        GENERATE("PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK");
    const std::string gap = GENERATE("\n", "\r\n", "\\n", " ", "\n    ", "\n    12\t", "\n  12→",
                                     "\nkeys/a.pem:12:", "\\n\" +\n  \"", "\n-", "\n# ");
    SecretGenerator generator;
    std::string body;
    for (int line = 0; line < 5; ++line) {
        body += generator.make_text(64, k_base64) + gap;
    }
    body += generator.make_text(22) + "==";
    const std::string header = kit::concat("-----BEGIN ", label, "-----", gap);
    const std::string footer = kit::concat(gap, "-----END ", label, "-----\ndone\n");
    const std::string marker = "[redacted:private-key]";
    CHECK(redact_text(header + body + footer) == header + marker + footer);
    CHECK(redact_text(header + body.substr(0, 110)) == header + marker);
    CHECK(redact_text(body.substr(44) + footer) == marker + footer);
}

TEST_CASE("The lines after a truncated private key are not redacted") {
    const std::string header = kit::concat("-----BEGIN ", "PRIVATE KEY-----\n");
    const std::string rest = "\n==> README.md <==\nRun make, then open the HTML report.\n";
    CHECK(redact_text(header + SecretGenerator().make_text(64) + rest) ==
          header + "[redacted:private-key]" + rest);
}

TEST_CASE("A PuTTY key's private lines are redacted") {
    const std::string context = "Private-Lines: 1\n@@\nPrivate-MAC: 0a1b\n";
    CHECK(redact_text(fill_context(context, SecretGenerator().make_text(48))) ==
          fill_context(context, "[redacted:private-key]"));
}

} // namespace
} // namespace gatehouse::secrets::testing
