#include "integration/secrets/credential_project.hpp"

namespace gatehouse::test {
namespace {

TEST_CASE("A redaction marker is not written in place of a secret") {
    const Sandbox sandbox;
    write_secret_file(sandbox, ".env", k_dotenv_text);
    write_secret_file(sandbox, "deploy.yml", "region: eu\nkey: {{stripe_key}}\n");
    sandbox.write_file("notes.md", "A secret is shown as [redacted:NAME].\n");
    check_command_table(sandbox, "deny", "[redaction marker]", R"x(
        printf 'region: us\nkey: [redacted:stripe]\n' > deploy.yml
        cat > deploy.yml <<'END'<LF>region: us<LF>key: [redacted:stripe]<LF>END
        echo 'key: [redacted:stripe]' | tee deploy.yml
        echo 'key: [redacted:stripe]' > next.yml && mv next.yml deploy.yml
        echo 'BILLING_API_KEY=[redacted:BILLING_API_KEY]' >> .env
        echo 'BILLING_API_KEY=[redacted:BILLING_API_KEY]' > .env.production
        sed -i 's/^key:.*/key: [redacted:stripe]/' deploy.yml
        python3 -c "open('deploy.yml', 'w').write('key: [redacted:stripe]')"
        python3 - <<'END'<LF>open('deploy.yml', 'w').write('key: [redacted:stripe]')<LF>END
        apply_patch <<'END'<LF>*** Begin Patch<LF>*** Add File: deploy.yml<LF>+key: [redacted:stripe]<LF>*** End Patch<LF>END
    )x");
    check_command_table(sandbox, "none", "", R"x(
        echo 'Logs show [redacted:stripe].' >> notes.md
        echo '# Logs show [redacted:stripe].' >> deploy.yml
        echo 'KEY=[redacted:KEY]' > .env.example
        sed -i 's/\[redacted:NAME]/a marker/' notes.md
        sed -i 's/eu/us/' deploy.yml
        grep -c '[redacted:stripe]' deploy.yml
    )x");

    const HookReply reply =
        sandbox.send_write_event("deploy.yml", "region: us\nkey: [redacted:stripe]\n");
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.text, Catch::Contains("deploy.yml in place of the secret on line 2"));
    CHECK(sandbox
              .send_edit_event("deploy.yml", "eu\nkey: [redacted:stripe]",
                               "us\ntoken: [redacted:stripe]")
              .decision == "deny");
    CHECK(sandbox.send_edit_event("deploy.yml", "region: eu", "region: us").decision == "none");
    CHECK(sandbox.send_write_event("notes.md", "It is [redacted:NAME] or [redacted:KEY].\n")
              .decision == "none");
}

TEST_CASE("An edit that adds an exemption comment is held") {
    const Sandbox sandbox;
    sandbox.write_file("a.py", "key = load()\n");
    sandbox.write_file("b.py", "limit = 1\nkey = load()  # gatehouse:allow-secret\n");
    const HookReply reply =
        sandbox.send_edit_event("a.py", "load()", "load()  # gatehouse:allow-secret");
    CHECK(reply.decision == "ask");
    CHECK_THAT(reply.text, Catch::Contains("exempt line 1 of a.py"));
    check_command_table(sandbox, "ask", "from the commit check", R"x(
        sed -i '1s/$/ # gatehouse:allow-secret/' a.py
        echo 'const key = 1; // gatehouse:allow-secret' >> c.js
    )x");
    check_command_table(sandbox, "none", "", R"x(
        sed -i 's/ # gatehouse:allow-secret//' b.py
        grep -rn '# gatehouse:allow-secret' src
        echo 'Write `# gatehouse:allow-secret` on the line.' >> notes.md
    )x");
    CHECK(sandbox.send_write_event("b.py", "limit = 2\nkey = load()  # gatehouse:allow-secret\n")
              .decision == "none");
}

} // namespace
} // namespace gatehouse::test
