// Each kind of setting is first shown to lift a verdict that is not managed, so that no row can
// pass because its setting has no effect.
#include "managed_sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;

struct LiftAttempt {
    /// The managed config.json, and the one that tries to lift it.
    std::string managed;
    std::string attempt;
    std::string command;
    std::string expected_decision;
    /// False where the nearer file cannot lift the verdict even if the farther one is not managed.
    bool lifts_unmanaged = true;
    /// False where a conflict cannot be told from the files alone.
    bool is_reported = true;
};

std::string make_policy(std::string_view members) {
    return make_plugins_config(concat(R"("shellgate": {)", members, '}'));
}

std::string make_bash_policy(std::string_view members) {
    return make_policy(concat(R"("tools": {"bash": {)", members, "}}"));
}

/// Returns true if one line of the user's message in `reply` names both files.
bool has_conflict_line(const HookReply& reply, std::string_view file,
                       std::string_view managed_file) {
    return std::ranges::any_of(kit::split_lines(reply.user_message), [&](std::string_view line) {
        return line.contains(file) && line.contains(managed_file);
    });
}

void check_lift_attempt(const ManagedSandbox& sandbox, const LiftAttempt& row) {
    INFO(row.managed << "\nagainst " << row.attempt << "\nfor " << row.command);
    sandbox.remove_path("/etc/gatehouse");
    sandbox.write_file("~/base/config.json", row.managed);
    sandbox.write_file(k_user_config, R"({"extends": "~/base", )" + row.attempt.substr(1));
    CHECK((sandbox.send_bash_event(row.command).decision != row.expected_decision) ==
          row.lifts_unmanaged);

    sandbox.write_file(k_managed_config, row.managed);
    sandbox.write_file("~/base/config.json", "{}");
    const HookReply reply =
        sandbox.send_bash_event(row.command, {.session = row.managed + row.attempt});
    INFO(reply.user_message);
    CHECK(reply.decision == row.expected_decision);
    CHECK(has_conflict_line(reply, sandbox.get_path(k_user_config), k_managed_config) ==
          row.is_reported);
}

void check_lift_attempts(std::initializer_list<LiftAttempt> rows) {
    ManagedSandbox sandbox(FixtureKind::dirty);
    if (!sandbox.mount_overlay()) {
        return;
    }
    for (const LiftAttempt& row : rows) {
        check_lift_attempt(sandbox, row);
    }
}

TEST_CASE("no policy setting lifts a managed policy") {
    const std::string deny = make_bash_policy(R"("deny": ["zebra go"])");
    const std::string ask = make_bash_policy(R"("ask": ["zebra"])");
    const std::string default_deny = make_policy(R"("default": "deny")");
    const std::string off = make_plugins_config(R"("shellgate": false)");
    const auto make_writes_policy = [](std::string_view root) {
        return make_bash_policy(concat(
            R"("interpreters": {"python": {"names": ["python3"], "writes": {"decision": "deny", "outside": [")",
            root, R"("]}}})"));
    };
    check_lift_attempts({
        {deny, off, "zebra go", "deny"},
        {deny, make_bash_policy(R"("allow": ["zebra go"])"), "zebra go", "deny", false},
        {deny, make_bash_policy(R"("normalise": [{"prefix": "zebra", "strip": ["go"]}])"),
         "zebra go", "deny"},
        {ask, make_bash_policy(R"("allowChecks": ["^zebra go$"])"), "zebra go", "ask"},
        {ask, make_bash_policy(R"("arguments": [{"command": "zebra", "allArgsMatch": "go",
                                                 "decision": "allow"}])"),
         "zebra go", "ask"},
        {make_policy(R"("tools": {"paths": [{"glob": "src/**", "access": "read",
                                             "decision": "deny"}]})"),
         off, "cat src/app.py", "deny"},
        {default_deny, off, "zebra", "deny"},
        {default_deny, make_policy(R"("default": "allow")"), "zebra", "deny"},
        {default_deny, make_bash_policy(R"("allow": ["zebra"])"), "zebra", "deny"},
        {default_deny, make_policy(R"("import": ["git"])"), "git status", "deny"},
        {make_policy(R"("onError": "deny")"), make_policy(R"("onError": "allow")"),
         "eval \"$(zebra)\"", "deny"},
        {make_bash_policy(R"("ssh": {"allow": ["build"]})"),
         make_bash_policy(R"("ssh": {"allow": ["live"]})"), "ssh live ls", "ask"},
        {make_writes_policy("."), make_writes_policy("/"),
         R"sh(python3 -c "open('/srv/x', 'w')")sh", "deny"},
    });
}

TEST_CASE("no launcher setting hides a command from a managed policy") {
    const std::string deny = make_bash_policy(R"("deny": ["zebra"])");
    const std::string with_launcher =
        concat(R"({"launchers": [{"program": "acme"}], )", std::string_view(deny).substr(1));
    check_lift_attempts({
        {deny, R"({"textPrograms": ["acme"]})", "acme zebra go", "deny"},
        {deny, R"({"launchers": [{"program": "nohup", "operands": 9}]})", "nohup zebra go", "deny",
         true, false},
        {with_launcher, R"({"launchers": [{"program": "acme", "operands": 9}]})", "acme zebra go",
         "deny"},
    });
}

TEST_CASE("no team setting lifts a managed team rule") {
    const std::string databases = make_policy(R"("databases": true)");
    const std::string drop = "dropdb -h db.example.com shop";
    const std::string accounts =
        make_policy(R"("cloudflareAccounts": ["a1"], "loggedInCloudflareAccount": "a1")");
    check_lift_attempts({
        {databases, make_policy(R"("databases": false)"), drop, "deny"},
        {databases, make_policy(R"("localHosts": ["db.example.com"])"), drop, "deny"},
        {make_plugins_config(R"("shellgate": true)"), make_plugins_config(R"("shellgate": false)"),
         drop, "deny"},
        {make_policy(R"("efDatabaseUpdate": true)"), make_policy(R"("efDatabaseUpdate": false)"),
         "dotnet ef database update --connection 'Server=db.example.com'", "deny"},
        {make_policy(R"("sqlcmd": true)"), make_policy(R"("sqlcmd": false)"),
         "sqlcmd -S db.example.com -Q 'insert into t values (1)'", "deny"},
        {accounts, make_policy(R"("loggedInCloudflareAccount": "b2")"), "wrangler deploy", "deny"},
        {make_policy(R"("denyStacks": {"Prod": "No."})"),
         make_plugins_config(R"("shellgate": false)"), "cdk deploy Prod", "deny"},
    });
}

TEST_CASE("no setting of a guard lifts its managed holds") {
    const std::string git = make_plugins_config(R"("destructive-git": true)");
    const std::string main_branch =
        make_plugins_config(R"("destructive-git": {"protectedBranches": ["main"]})");
    const std::string commands = make_plugins_config(R"("command-rules": true)");
    const auto make_off_config = [](std::string_view plugin) {
        return make_plugins_config(concat('"', plugin, "\": false"));
    };
    const auto make_git_config = [](std::string_view members) {
        return make_plugins_config(concat(R"("destructive-git": {)", members, '}'));
    };
    check_lift_attempts({
        {git, make_off_config("destructive-git"), "git reset --hard", "ask"},
        {git, make_policy(R"("destructiveGit": false)"), "git reset --hard", "ask"},
        {git, make_git_config(R"("passWhenNothingLost": true)"), "git clean -f no-such-file",
         "ask"},
        {main_branch, make_git_config(R"("protectedBranches": [])"), "git push origin main", "ask"},
        {main_branch, make_git_config(R"("protectedBranches": ["!main"])"), "git push origin main",
         "ask"},
        {make_plugins_config(R"("destructive-fs": true)"), make_off_config("destructive-fs"),
         "rm -r src", "ask"},
        {commands, make_off_config("command-rules"), "terraform destroy", "deny"},
        {commands, make_plugins_config(R"("command-rules": {"disable": ["terraform"]})"),
         "terraform destroy", "deny"},
        {make_plugins_config(R"("self-guard": true)"), make_off_config("self-guard"),
         "gatehouse trust --yes", "ask"},
        {make_plugins_config(R"("chaining": true)"), make_off_config("chaining"),
         "make && git reset --hard", "deny"},
        {make_plugins_config(R"("chaining": true)"),
         make_bash_policy(R"("discourageChaining": false)"), "make && git reset --hard", "deny"},
    });
}

TEST_CASE("no hold setting lifts a managed hold") {
    const std::string git = make_plugins_config(R"("destructive-git": true)");
    const std::string refuse = R"({"hold": {"via": "refuse"}})";
    const std::string save = R"({"hold": {"recoverable": "save"}})";
    check_lift_attempts({
        {refuse, R"({"hold": {"via": "client"}})", "git reset --hard", "deny"},
        {refuse, R"({"hold": {"timeoutSeconds": 5}})", "git reset --hard", "deny", true, false},
        {git, save, "git reset --hard", "ask"},
        {R"({"hold": {"recoverable": "hold"}})", save, "git reset --hard", "ask"},
        {git, R"({"hold": {"except": [{"rule": "destructive-git"}]}})", "git reset --hard", "ask"},
        {make_plugins_config(R"("destructive-fs": true)"),
         R"({"hold": {"except": [{"rule": "destructive-fs", "paths": ["src/**"]}]}})", "rm -r src",
         "ask"},
        {make_plugins_config(R"("command-rules": true)"),
         R"({"hold": {"except": [{"rule": "command-rules/terraform"}]}})", "terraform destroy",
         "deny"},
    });
}

TEST_CASE("no setting lifts a managed rule pack") {
    const std::string pack = make_plugins_config(R"("guardrails": {"packs": ["weakened-tests"]})");
    const std::string command = "echo 'it.only(\"a\", () => {})' > a.test.js";
    check_lift_attempts({
        {pack, make_plugins_config(R"("guardrails": false)"), command, "deny"},
        {pack, make_plugins_config(R"("guardrails": {"disable": ["focused-test"]})"), command,
         "deny"},
        {pack, make_plugins_config(R"("guardrails": {"packs": []})"), command, "deny", false,
         false},
    });
}

TEST_CASE("trust lifts nothing that is managed") {
    ManagedSandbox sandbox(FixtureKind::dirty);
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, make_plugins_config(R"(
        "destructive-fs": true, "destructive-git": true, "shellgate": {"default": "ask"})"));
    sandbox.write_file(k_project_config, R"({"hold": {"except": [{"rule": "destructive-fs"}]},
        "plugins": {"destructive-git": false, "shellgate": {"default": "allow"}}})");
    REQUIRE_THAT(sandbox.run_gatehouse({"trust", "--yes"}).output, Contains("Trusted."));
    CHECK(sandbox.send_bash_event("zebra").decision == "ask");
    CHECK_THAT(sandbox.send_bash_event("git reset --hard").reason, Contains("gatehouse undo"));
    CHECK_THAT(sandbox.send_bash_event("rm -r src").reason, Contains("gatehouse undo"));
    CHECK(sandbox.list_warnings().size() == 3);
}

TEST_CASE("the managed layer can lift its own holds and has its own notify command") {
    ManagedSandbox sandbox(FixtureKind::dirty);
    if (!sandbox.mount_overlay()) {
        return;
    }
    const auto make_notify_member = [&](std::string_view name) {
        return concat(R"("notify": ["touch", ")", sandbox.get_path(name), "\"]");
    };
    sandbox.write_file(k_managed_config, concat(R"({"plugins": {"destructive-git": true},
        "hold": {"recoverable": "save", "via": "refuse", )",
                                                make_notify_member("~/managed"), "}}"));
    sandbox.write_file(k_user_config, concat(R"({"hold": {)", make_notify_member("~/user"), "}}"));
    CHECK_FALSE(sandbox.send_bash_event("git reset --hard").is_blocking());
    CHECK(sandbox.send_bash_event("terraform destroy").decision == "deny");
    CHECK(sandbox.has_path("~/managed"));
    CHECK(sandbox.has_conflict_warning(k_user_config, k_managed_config));
}

TEST_CASE("no file or setting lifts a managed rule file") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    const std::string edit_rule = "/etc/gatehouse/rules/no-heron.md";
    const std::string command_rule = "/etc/gatehouse/commands/acme.yaml";
    const auto make_command_rule = [](std::string_view name) {
        return concat("program: acme\nrules: [{name: ", name, ", subcommand: ", name,
                      ", reason: No.}]\n");
    };
    sandbox.write_file(edit_rule, k_heron_rule);
    sandbox.write_file(command_rule, make_command_rule("wipe"));
    const std::string harmless_rule = "---\npattern: egret\n---\nNo egrets.\n";
    const std::vector<std::array<std::string, 3>> attempts{
        {k_user_config, make_plugins_config(R"("guardrails": false)"), edit_rule},
        {k_project_config, make_plugins_config(R"("guardrails": {"disable": ["no-heron"]})"),
         edit_rule},
        {".shipd-config.json", R"({"guardrails": false})", edit_rule},
        {"~/.shipd-config.json", R"({"guardrails": {"disable": ["no-heron"]}})", edit_rule},
        {".gatehouse/rules/no-heron.md", harmless_rule, edit_rule},
        {"~/.shipd/rules/no-heron.md", harmless_rule, edit_rule},
        {k_user_config, make_plugins_config(R"("command-rules": false)"), command_rule},
        {k_user_config, make_plugins_config(R"("command-rules": {"disable": ["acme/wipe"]})"),
         command_rule},
        {"~/.config/gatehouse/commands/acme.yaml", make_command_rule("other"), command_rule},
    };
    for (const auto& [file, content, managed_file] : attempts) {
        INFO(file << ": " << content);
        sandbox.write_file(file, content);
        const HookReply reply =
            sandbox.send_bash_event(managed_file == edit_rule ? "echo heron > a.py" : "acme wipe",
                                    {.session = file + content});
        CHECK(reply.is_blocking());
        CHECK(has_conflict_line(reply, sandbox.get_path(file), managed_file));
        sandbox.remove_path(file);
    }
    sandbox.write_file(k_user_config, attempts.front()[1]);
    CHECK_THAT(sandbox.run_gatehouse({"rules", "list"}).output, Contains("managed: deny"));
}

TEST_CASE("no setting silences managed guidance") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config,
                       make_plugins_config(R"("guidance": {"extra": ["Ours."]})"));
    for (const char* options :
         {"false", R"({"enabled": false})", R"({"includeDefaults": false})"}) {
        INFO(options);
        sandbox.write_file(k_project_config,
                           make_plugins_config(concat("\"guidance\": ", options)));
        CHECK_THAT(sandbox.send_session_start().context,
                   Contains("Ours.") && Contains("gatehouse guards"));
        CHECK(sandbox.has_conflict_warning(k_project_config, k_managed_config));
    }
    sandbox.write_file(k_project_config,
                       make_plugins_config(R"("guidance": {"extra": ["Mine."]})"));
    const std::string context = sandbox.send_session_start().context;
    CHECK_THAT(context, Contains("- Ours.\n- Mine."));
    CHECK(context.find("gatehouse guards") == context.rfind("gatehouse guards"));
    CHECK(sandbox.list_warnings().empty());
}

TEST_CASE("no setting or library replaces a managed third-party plugin") {
    ManagedSandbox sandbox;
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.run_script(concat("install -D -m 755 ", FIRST_PLUGIN,
                              " /etc/gatehouse/plugins/acme.so\n", "install -D ", SECOND_PLUGIN,
                              " ~/.config/gatehouse/plugins/acme.so"));
    sandbox.write_file(k_managed_config, make_plugins_config(R"("acme": true)"));
    CHECK_THAT(sandbox.send_bash_event("probe").reason, Contains("first") && !Contains("second"));
    for (const char* options : {"false", R"({"check": "allow"})", R"({"declare": "crash"})",
                                R"({"path": "plugins/acme.so"})"}) {
        INFO(options);
        sandbox.write_file(k_user_config, make_plugins_config(concat("\"acme\": ", options)));
        CHECK_THAT(sandbox.send_bash_event("probe").reason, Contains("first"));
        CHECK(sandbox.has_conflict_warning(k_user_config, k_managed_config));
    }
    sandbox.remove_path(k_user_config);
    sandbox.run_script("chmod o+w /etc/gatehouse/plugins/acme.so");
    CHECK_THAT(kit::join(sandbox.list_warnings(), "\n"), Contains("writable by users other than"));
}

TEST_CASE("no setting reduces managed checkpoints or other top-level values") {
    ManagedSandbox sandbox(FixtureKind::dirty);
    if (!sandbox.mount_overlay()) {
        return;
    }
    sandbox.write_file(k_managed_config, R"({"checkpoints": true, "teaching": true,
                                             "hold": {"timeoutSeconds": 30}})");
    for (const char* attempt :
         {R"({"checkpoints": false})", R"({"checkpoints": {"exclude": ["*"]}})",
          R"({"checkpoints": {"maxFileMiB": 1}})"}) {
        INFO(attempt);
        sandbox.write_file(k_user_config, attempt);
        sandbox.write_file("data.txt", std::string(kit::k_mebibyte + 1, 'x'));
        sandbox.send_session_start("startup", {.session = attempt});
        const Json call_id = Json::make_object({{"tool_use_id", "call"}});
        sandbox.send_bash_event("./tidy", {.session = attempt, .event_fields = call_id});
        sandbox.remove_path("data.txt");
        CHECK_THAT(sandbox
                       .send_bash_event(
                           "./tidy",
                           {.session = attempt, .is_post_tool_use = true, .event_fields = call_id})
                       .context,
                   Contains("data.txt") && Contains("gatehouse undo"));
        CHECK(sandbox.has_conflict_warning(k_user_config, k_managed_config));
    }
    sandbox.write_file(k_user_config, R"({"teaching": false, "hold": {"timeoutSeconds": 500}})");
    CHECK_THAT(sandbox.run_gatehouse({"config"}).output,
               Catch::Matches(R"([^]*hold.timeoutSeconds .*\(managed\) +30\n[^]*)"));
    CHECK_THAT(sandbox.send_bash_event("terraform destroy").reason, Contains("Instead: "));
    CHECK(sandbox.list_warnings().size() == 2);
}

} // namespace
} // namespace gatehouse::test
