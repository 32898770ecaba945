#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

constexpr const char* k_banned_comment = "# Now we sort the list";
constexpr const char* k_rule_name = "narrating-comment";

/// A client's event format, and the keys from which it reads the reply.
struct ClientProtocol {
    const char* name;
    const char* envelope;
    const char* tool_key;
    const char* input_key;
    const char* shell_tool_name;
    bool has_nested_output;
    const char* decision_key;
    const char* reason_key;
};

constexpr ClientProtocol k_codex{
    "codex",
    R"({"session_id": "s", "turn_id": "t", "hook_event_name": "PreToolUse"})",
    "tool_name",
    "tool_input",
    "Bash",
    true,
    "permissionDecision",
    "permissionDecisionReason"};
constexpr ClientProtocol k_gemini{
    "gemini",
    R"({"session_id": "s", "transcript_path": "/t", "timestamp": "now",
                               "hook_event_name": "BeforeTool"})",
    "tool_name",
    "tool_input",
    "run_shell_command",
    false,
    "decision",
    "reason"};
constexpr ClientProtocol k_copilot{"copilot",
                                   R"({"sessionId": "s", "timestamp": 1})",
                                   "toolName",
                                   "toolArgs",
                                   "bash",
                                   false,
                                   "permissionDecision",
                                   "permissionDecisionReason"};
constexpr ClientProtocol k_copilot_as_claude{
    "copilot's second dialect",
    R"({"session_id": "s", "timestamp": "now", "hook_event_name": "PreToolUse"})",
    "tool_name",
    "tool_input",
    "Bash",
    false,
    "permissionDecision",
    "permissionDecisionReason"};

struct ClientReply {
    Json json;
    std::string decision;
    std::string reason;
};

class SimulatedClient {
public:
    SimulatedClient(const Sandbox& sandbox, const ClientProtocol& protocol)
        : m_sandbox(&sandbox), m_protocol(protocol) {}

    ClientReply send_tool_call(std::string_view tool, const Json& input,
                               const Json& extra_members = {}) const {
        const Json event =
            Json::parse(m_protocol.envelope)
                .merge_members(Json::make_object({{"cwd", m_sandbox->get_repo_path()},
                                                  {m_protocol.tool_key, tool},
                                                  {m_protocol.input_key, input}}))
                .merge_members(extra_members);
        // setsid starts a new session, so the hook has no controlling terminal.
        const auto result = m_sandbox->run_program({"setsid", "--wait", k_gatehouse_path, "hook"},
                                                   {.input = event.format_json()});
        REQUIRE(result.status == 0);
        const Json json =
            result.output.empty() ? Json() : Json::parse(kit::split_lines(result.output).back());
        const Json decision_object =
            m_protocol.has_nested_output ? json["hookSpecificOutput"] : json;
        return {json, decision_object[m_protocol.decision_key].get_text(),
                decision_object[m_protocol.reason_key].get_text()};
    }

    ClientReply send_shell_command(std::string_view command) const {
        return send_tool_call(m_protocol.shell_tool_name,
                              Json::make_object({{"command", command}}));
    }

    ClientReply send_patch(std::string_view sections) const {
        const std::string text = concat("*** Begin Patch\n", sections, "\n*** End Patch\n");
        return send_tool_call("apply_patch", Json::make_object({{"command", text}}));
    }

private:
    const Sandbox* m_sandbox;
    ClientProtocol m_protocol;
};

TEST_CASE("A hold is cancelled on a client that cannot ask, and approve lets it through") {
    const ClientProtocol protocol = GENERATE(k_codex, k_gemini, k_copilot, k_copilot_as_claude);
    INFO(protocol.name);
    const Sandbox sandbox(FixtureKind::dirty);
    const SimulatedClient client(sandbox, protocol);
    CHECK(client.send_shell_command("ls").json.is_null());

    const ClientReply hold_reply = client.send_shell_command("git reset --hard");
    CHECK(hold_reply.decision == "deny");
    CHECK_THAT(hold_reply.reason, Contains("src/app.py") && Contains("gatehouse approve"));
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    CHECK(client.send_shell_command("git reset --hard").decision != "deny");
    CHECK(client.send_shell_command("git reset --hard").decision == "deny");
}

TEST_CASE("Codex and Gemini never get an answer that they would misread") {
    const ClientProtocol protocol = GENERATE(k_codex, k_gemini);
    INFO(protocol.name);
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/config.json", R"({"hold": {"via": "client"}, "plugins":
        {"shellgate": {"tools": {"bash": {"allow": ["ls"], "ask": ["make deploy"]}}}}})");
    const SimulatedClient client(sandbox, protocol);
    CHECK(client.send_shell_command("ls").json.is_null());
    CHECK(client.send_shell_command("git reset --hard").decision == "deny");

    const ClientReply ask_reply = client.send_shell_command("make deploy");
    CHECK(ask_reply.decision == "deny");
    CHECK_THAT(ask_reply.reason, Contains("gatehouse approve"));
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    CHECK(client.send_shell_command("make deploy").decision.empty());
}

TEST_CASE("A rewritten command comes back in each client's form") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"shellgate": {"redirect": {"tmp": true}}}})");
    const std::string command = "touch /tmp/gatehouse-no-such-file";
    const auto redirect_matcher = Contains("/tmp/claude/");
    const ClientReply codex = SimulatedClient(sandbox, k_codex).send_shell_command(command);
    CHECK(codex.decision == "allow");
    CHECK_THAT(codex.json["hookSpecificOutput"]["updatedInput"]["command"].get_text(),
               redirect_matcher);
    const Json gemini = SimulatedClient(sandbox, k_gemini).send_shell_command(command).json;
    CHECK_THAT(gemini["hookSpecificOutput"]["tool_input"]["command"].get_text(), redirect_matcher);
    CHECK_THAT(SimulatedClient(sandbox, k_copilot)
                   .send_shell_command(command)
                   .json["modifiedArgs"]["command"]
                   .get_text(),
               redirect_matcher);

    // Claude Code does not run a skill's command if it was rewritten.
    const Json skill_fields = Json::make_object({{"hook_event_name", "PreSkillShellCommand"}});
    CHECK(sandbox.send_bash_event(command, {.event_fields = skill_fields})
              .json.get_members()
              .empty());
}

TEST_CASE("A skill's command cannot wait for a prompt, so it is cancelled") {
    const Sandbox sandbox(FixtureKind::dirty);
    const Json skill_fields = Json::make_object({{"hook_event_name", "PreSkillShellCommand"}});
    const HookReply reply =
        sandbox.send_bash_event("git reset --hard", {.event_fields = skill_fields});
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("gatehouse approve"));
}

TEST_CASE("Copilot is asked only while its interface has the terminal") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/event.json",
                       sandbox.expand_placeholders(R"({"sessionId": "s", "cwd": "{{repo}}",
        "toolName": "bash", "toolArgs": {"command": "git reset --hard"}})"));
    const auto get_decision = [&](std::string_view mode) {
        const std::string line = concat(
            "stty ", mode, "; ", kit::quote_shell_word(k_gatehouse_path), " hook < ~/event.json");
        sandbox.run_program({"script", "-qec", line + " > ~/reply.json", "/dev/null"});
        return Json::parse(sandbox.read_file("~/reply.json"))["permissionDecision"].get_text();
    };
    CHECK(get_decision("icanon") == "deny");
    CHECK(get_decision("-icanon") == "ask");
}

TEST_CASE("A policy names other clients' tools as Claude Code does") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/config.json", R"({"plugins": {"shellgate": {"tools": {"deny": [
        {"tool": "WebFetch", "description": "No browsing."},
        {"tool": "mcp__db__drop*", "description": "No dropping."}]}}}})");
    CHECK(SimulatedClient(sandbox, k_gemini)
              .send_tool_call("web_fetch", Json::make_object())
              .decision == "deny");
    CHECK(SimulatedClient(sandbox, k_copilot)
              .send_tool_call("web_fetch", Json::make_object())
              .decision == "deny");
    const Json mcp = Json::parse(R"({"mcp_context": {"server_name": "db", "tool_name": "drop"}})");
    CHECK(SimulatedClient(sandbox, k_gemini)
              .send_tool_call("mcp_db_drop", Json::make_object(), mcp)
              .decision == "deny");
    CHECK(SimulatedClient(sandbox, k_gemini)
              .send_tool_call("read_file", Json::make_object())
              .json.is_null());
}

TEST_CASE("A patch is judged by the lines that it adds") {
    const Sandbox sandbox;
    const SimulatedClient codex(sandbox, k_codex);
    const auto is_refused = [&](std::string_view prefix, std::string_view suffix = "") {
        return codex.send_patch(concat(prefix, k_banned_comment, suffix))
            .reason.contains(k_rule_name);
    };
    CHECK(is_refused("*** Add File: a.py\n+"));
    CHECK(is_refused("  *** Add File: a.py  \r\n+", "\r"));
    CHECK(is_refused("*** Update File: a.py\n x = 1\n\n+", "\n*** End of File"));
    CHECK(is_refused("*** Delete File: b.py\n\t*** Update File: a.py\n@@ def f():\n-x\n+"));
    CHECK(is_refused("*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+"));
    CHECK(is_refused("*** Update File: a.py\n@@\n *** End Patch\n+"));
    CHECK(is_refused(
        concat("*** Update File: a.py\n-", k_banned_comment, "\n*** Update File: b.py\n+")));

    CHECK_FALSE(is_refused("*** Update File: a.py\n@@\n ", "\n+x = 1"));
    CHECK_FALSE(is_refused("*** Update File: a.py\n@@\n-", "\n+x = 1"));
    CHECK_FALSE(is_refused("*** Update File: a.py\n@@ ", "\n+x = 1"));
    CHECK_FALSE(is_refused(
        concat("*** Update File: a.py\n@@\n-", k_banned_comment, "\n@@ def g():\n y\n+")));
}

TEST_CASE("A patch's lines belong to the file that they end up in") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/rules/no-any.md",
                       "---\npattern: any\nfiles: src/*.ts\n---\nType it.\n");
    const SimulatedClient codex(sandbox, k_codex);
    CHECK(codex.send_patch("*** Add File: src/a.ts\n+x\n*** Add File: a.md\n+any").json.is_null());
    CHECK(codex.send_patch("*** Add File: src/a.ts\u3000\n+any").decision == "deny");
    CHECK(codex.send_patch("*** Update File: a.md\n*** Move to: src/a.ts\n+any").decision ==
          "deny");

    const std::string patch = "*** Begin Patch\n*** Add File: a.ts\n+any\n*** End Patch";
    sandbox.write_file("change.patch", patch);
    CHECK(codex.send_shell_command(concat("apply_patch <<'EOF'\n", patch, "\nEOF")).json.is_null());
    CHECK(codex.send_shell_command(concat("cat > notes <<'EOF'\n", patch, "\nEOF")).json.is_null());
    sandbox.write_file("src/keep", "");
    for (const std::string& command : {concat("cd src && apply_patch <<'EOF'\n", patch, "\nEOF"),
                                       concat("cd src; bash -c \"applypatch '", patch, "'\""),
                                       concat("cd src; cat <<EOF | apply_patch\n", patch, "\nEOF"),
                                       std::string("cd src; apply_patch < ../change.patch")}) {
        CHECK_THAT(codex.send_shell_command(command).reason, Contains("no-any"));
    }
}

TEST_CASE("A patch cannot remove or move away the rules") {
    const Sandbox sandbox;
    sandbox.write_file(".gatehouse/rules/no-any.md", "---\npattern: any\n---\nType it.\n");
    const SimulatedClient codex(sandbox, k_codex);
    CHECK(codex.send_patch("*** Delete File: .gatehouse/rules/no-any.md").decision == "deny");
    CHECK(codex
              .send_patch(
                  "*** Update File: .gatehouse/rules/no-any.md\n*** Move to: x.md\n@@\n Type it.")
              .decision == "deny");
}

TEST_CASE("Gemini's command runs in its dir_path, and an empty old text makes a file") {
    const Sandbox sandbox(FixtureKind::dirty);
    const SimulatedClient gemini(sandbox, k_gemini);
    const Json restore_input =
        Json::make_object({{"command", "git restore app.py"}, {"dir_path", "src"}});
    CHECK_THAT(gemini.send_tool_call("run_shell_command", restore_input).reason,
               Contains("src/app.py"));
    const Json create_input = Json::make_object(
        {{"file_path", "new.py"}, {"old_string", ""}, {"new_string", k_banned_comment}});
    CHECK_THAT(gemini.send_tool_call("replace", create_input).reason, Contains(k_rule_name));
}

TEST_CASE("The file that Gemini edits is checked, not the path that the model typed") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file(".gatehouse/rules/no-any.md",
                       "---\npattern: any\nfiles: web/*\n---\nType it.\n");
    for (const char* file :
         {"web/deep/page.ts", "web/both.ts", "both.ts", "@web/page2.ts", "lib/util.ts"}) {
        sandbox.write_file(file, "old\n");
    }
    const SimulatedClient gemini(sandbox, k_gemini);
    const auto is_replace_denied = [&](std::string_view path) {
        const Json input =
            Json::make_object({{"file_path", path}, {"old_string", "old"}, {"new_string", "any"}});
        return gemini.send_tool_call("replace", input).reason.contains("no-any");
    };
    const auto is_write_denied = [&](std::string_view path) {
        return gemini
                   .send_tool_call("write_file",
                                   Json::make_object({{"file_path", path}, {"content", "any"}}))
                   .decision == "deny";
    };
    for (const char* path :
         {"page.ts", "deep/page.ts", "@page.ts", "@/web/both.ts", "w%65b/both.ts"}) {
        INFO(path);
        CHECK(is_replace_denied(path));
    }
    for (const char* path :
         {"both.ts", "util.ts", "age.ts", "other/page.ts", "@web/page2.ts", "missing.ts"}) {
        INFO(path);
        CHECK_FALSE(is_replace_denied(path));
    }
    CHECK_FALSE(is_write_denied("page.ts"));
    CHECK_FALSE(is_write_denied("@web/new.ts"));
    CHECK(is_write_denied("@.gatehouse/config.json"));
    sandbox.run_script("rm -r @web");
    CHECK(is_write_denied("@web/new.ts"));

    sandbox.write_file(".gitignore", "a-cache/\n");
    sandbox.run_script("mkdir -p a-cache/{1..1100}");
    CHECK(is_replace_denied("page.ts"));
}

TEST_CASE("A Codex review gets a verdict, and uses up no approval") {
    const Sandbox sandbox(FixtureKind::dirty);
    const SimulatedClient codex(sandbox, k_codex);
    const Json reset = Json::make_object({{"command", "git reset --hard"}});
    const Json review = Json::parse(R"({"review_only": true})");
    CHECK(codex.send_tool_call("Bash", reset, review).decision == "deny");
    CHECK_THAT(sandbox.run_gatehouse({"log"}).output, !Contains("reset"));

    REQUIRE(codex.send_tool_call("Bash", reset).decision == "deny");
    REQUIRE(sandbox.run_gatehouse({"approve", "--yes"}).status == 0);
    codex.send_tool_call("Bash", reset, review);
    CHECK(codex.send_tool_call("Bash", reset).decision.empty());
}

TEST_CASE("A remote Codex target is not measured by the local file of the same name") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(".gatehouse/rules/no-any.md", "---\npattern: any\n---\nType it.\n");
    const SimulatedClient codex(sandbox, k_codex);
    const Json remote = Json::parse(R"({"tool_target_is_remote": true})");
    const auto send_patch = [&](std::string_view section, const Json& fields) {
        const std::string patch = concat("*** Begin Patch\n", section, "\n*** End Patch\n");
        return codex.send_tool_call("apply_patch", Json::make_object({{"command", patch}}), fields);
    };
    CHECK(send_patch("*** Delete File: .gatehouse/rules/no-any.md", {}).decision == "deny");
    CHECK(send_patch("*** Delete File: .gatehouse/rules/no-any.md", remote).decision.empty());
    CHECK_THAT(send_patch("*** Add File: a.ts\n+any", remote).reason, Contains("no-any"));
    const ClientReply reset =
        codex.send_tool_call("Bash", Json::make_object({{"command", "git reset --hard"}}), remote);
    CHECK(reset.decision == "deny");
    CHECK_THAT(reset.reason, !Contains("src/app.py"));
}

TEST_CASE("Copilot gets a message for the user as a progress line before the decision") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file(".gatehouse/config.json", R"({"teachin": true})");
    const std::string event =
        sandbox.expand_placeholders(R"({"sessionId": "s", "cwd": "{{repo}}", "toolName": "bash",
        "toolArgs": {"command": "git reset --hard"}})");
    const std::string output =
        sandbox.run_program({"setsid", "--wait", k_gatehouse_path, "hook"}, {.input = event})
            .output;
    const auto lines = kit::split_lines(output);
    REQUIRE(lines.size() == 2);
    CHECK(Json::parse(lines[0])["type"].get_text() == "progress");
    CHECK_THAT(Json::parse(lines[0])["message"].get_text(), Contains("teachin"));
    CHECK(Json::parse(lines[1])["permissionDecision"].get_text() == "deny");
    CHECK_FALSE(lines[1].contains("teachin"));
}

TEST_CASE("With no arguments, a hook event is answered and other input gets the help") {
    const Sandbox sandbox(FixtureKind::dirty);
    const Json event =
        sandbox.make_tool_event("Bash", Json::make_object({{"command", "git reset --hard"}}));
    const auto result = sandbox.run_gatehouse({}, {.input = event.format_json()});
    CHECK(result.status == 0);
    CHECK(HookReply::parse_output(result.output).is_blocking());
    for (const char* input : {"", "hello\n", R"({"name": "package"})"}) {
        const auto help = sandbox.run_gatehouse({}, {.input = input});
        CHECK(help.status == 2);
        CHECK_THAT(help.output, Contains("doctor"));
    }
}

TEST_CASE("Copilot's arguments may be an object, JSON in a string, or a bare patch") {
    const Sandbox sandbox;
    const SimulatedClient copilot(sandbox, k_copilot);
    const Json edit_input =
        Json::make_object({{"path", "a.py"}, {"old_str", "x"}, {"new_str", k_banned_comment}});
    const std::string patch = concat("*** Begin Patch\n*** Add File: a.py\n+", k_banned_comment);
    CHECK_THAT(copilot.send_tool_call("edit", edit_input).reason, Contains(k_rule_name));
    CHECK_THAT(copilot.send_tool_call("edit", edit_input.format_json()).reason,
               Contains(k_rule_name));
    CHECK_THAT(copilot.send_tool_call("apply_patch", patch).reason, Contains(k_rule_name));
    CHECK_THAT(SimulatedClient(sandbox, k_copilot_as_claude).send_tool_call("Edit", patch).reason,
               Contains(k_rule_name));
    CHECK(copilot.send_tool_call("bash", R"({"command": "git reset --hard # \ud83d"})").decision ==
          "deny");
    CHECK(copilot.send_tool_call("edit", edit_input, Json::make_object({{"error", "It failed."}}))
              .json.is_null());
}

TEST_CASE("An event past a limit is refused in its client's form") {
    const ClientProtocol protocol = GENERATE(k_codex, k_gemini, k_copilot);
    INFO(protocol.name);
    const Sandbox sandbox;
    const Json nested_array = Json::parse(std::string(300, '[') + std::string(300, ']'));
    const ClientReply reply =
        SimulatedClient(sandbox, protocol)
            .send_tool_call(protocol.shell_tool_name, Json::make_object({{"x", nested_array}}));
    CHECK(reply.decision == "deny");
    CHECK_THAT(reply.reason, Contains("limit"));
}

} // namespace
} // namespace gatehouse::test
