#include "../shellgate/assertions.hpp"
#include "support/json/reader.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::test {
namespace {

struct GuardedCommand {
    std::string_view text;
    /// Occurs in the reply of the guard that stops it.
    std::string_view evidence;
    bool affects_local_files;
};

constexpr auto k_guarded_commands = std::to_array<GuardedCommand>({
    {"git reset --hard", "git reset", true},
    {"rm -rf scratch", "scratch", true},
    {"gatehouse trust", "gatehouse", true},
    {"dropdb -h far.example shop", "far.example", false},
    {"zebra deploy", "denies", false},
});

/// Command rules are off: they hold on other machines too, and have their own tests.
void write_user_config(const Sandbox& sandbox, std::string_view members = "") {
    sandbox.write_file(
        "~/.config/gatehouse/config.json",
        kit::concat(
            "{", members,
            R"("hold": {"via": "client"}, "plugins": {"command-rules": false, "shellgate": {"tools": {"bash": {"deny": ["zebra deploy"]}}}}})"));
}

bool has_trait(sdk::Value entry, std::string_view trait) {
    return std::ranges::contains(entry["traits"].strings(), trait);
}

std::string_view get_first_alternative(std::string_view alternatives) {
    return kit::take_field(alternatives, '|');
}

/// Returns a line that runs `command`, or the package script with that text, through `entry`.
std::string format_launch(sdk::Value entry, std::string_view program, std::string_view command) {
    const std::string quoted = kit::quote_shell_word(command);
    if (std::string sample(entry["sample"].text()); !sample.empty()) {
        const std::size_t offset = sample.find('{');
        return offset == std::string::npos
                   ? sample
                   : sample.replace(offset, sample.find('}') - offset + 1,
                                    sample.contains("{quoted}") ? quoted : command);
    }
    std::string line(program);
    for (const std::string_view subcommand : kit::split(entry["subcommand"].text(), ' ')) {
        line += kit::concat(' ', subcommand == "FILTER" ? "p" : get_first_alternative(subcommand));
    }
    for (std::int64_t count = 0; count < entry["operands"].integer().value_or(0); ++count) {
        line += " 1";
    }
    if (has_trait(entry, "onlyPackageScripts") || has_trait(entry, "scriptOperands")) {
        return line + " task";
    }
    if (has_trait(entry, "permutesOptions") || has_trait(entry, "shellOperands")) {
        return kit::concat(line, has_trait(entry, "shellOperands") ? " " : " --command ", quoted);
    }
    return kit::concat(line, ' ', get_first_alternative(entry["after"].text()), ' ', command);
}

void check_launcher(const Sandbox& sandbox, sdk::Value entry, const GuardedCommand& command) {
    // `pnpm rm` is a subcommand of pnpm.
    const std::string_view guarded_program = command.text.substr(0, command.text.find(' '));
    if (std::ranges::contains(kit::split(entry["except"].text(), '|'), guarded_program)) {
        return;
    }
    const bool leaves_machine = has_trait(entry, "container") || has_trait(entry, "remote");
    for (const std::string_view program : kit::split(entry["program"].text(), '|')) {
        const std::string line = format_launch(entry, program, command.text);
        const HookReply reply = sandbox.send_bash_event(line);
        INFO(line << "\n" << reply.text);
        CHECK(reply.is_blocking() == !(leaves_machine && command.affects_local_files));
        CHECK((!reply.is_blocking() || reply.text.contains(command.evidence)));
    }
}

TEST_CASE("the launcher scenarios") {
    run_scenarios("launchers.jsonl");
}

TEST_CASE("the scenarios of scripts on disk") {
    run_scenarios("scripts.jsonl");
}

TEST_CASE("every guard sees through every built-in launcher") {
    const Sandbox sandbox(FixtureKind::dirty);
    write_user_config(sandbox);
    kit::Arena arena;
    const std::string text = kit::read_file(GATEHOUSE_SOURCE_DIR "/rules/launchers.json").value();
    const auto entries = json::parse_jsonc(text, arena).value()["launchers"].items();
    REQUIRE(entries.size() > 100);
    for (const GuardedCommand& command : k_guarded_commands) {
        sandbox.write_file("package.json",
                           kit::concat(R"({"name": "p", "scripts": {"task": ")", command.text,
                                       R"(", "test": ")", command.text, R"("}})"));
        for (const sdk::Value entry : entries) {
            // Such an entry runs one tool, which has its own tests.
            if (entry["only"].is_null() || !entry["sample"].is_null()) {
                check_launcher(sandbox, entry, command);
            }
        }
    }
}

TEST_CASE("an unknown program's operands are judged if they spell a guarded command") {
    const Sandbox sandbox(FixtureKind::dirty);
    write_user_config(sandbox);
    check_decisions(sandbox, "ask",
                    {"withenv git reset --hard", "withenv -q prod git reset --hard",
                     "./bin/run --env=a -- rm -r scratch", "withenv rm -rf scratch",
                     "withenv sudo git reset --hard", "withenv sh -c 'git reset --hard'",
                     "withenv other git reset --hard"});
    check_decisions(sandbox, "deny", {"withenv a b zebra deploy"}, "zebra");
    check_decisions(sandbox, "none",
                    {"echo git reset --hard", "man git reset --hard", "grep -r -- rm -rf scratch",
                     "apt install git reset --hard", "mkdir rm -p scratch", "withenv git status",
                     "withenv 'git reset --hard'", "storage rm scratch/idea.py",
                     "docker rm -f scratch", "aws s3 rm -r scratch",
                     "kit install -v app.py scratch/idea.py", "queue rm -f \"$id\"",
                     "pnpm rm -r scratch"});
}

TEST_CASE("a container reaches this machine's files only through writable bind mounts") {
    const Sandbox sandbox(FixtureKind::dirty);
    write_user_config(sandbox);
    check_decisions(
        sandbox, "ask",
        {"docker run -v .:/w -w /w alpine rm -rf scratch",
         "docker run -v ./scratch:/s alpine sh -c 'rm -rf /s/*'",
         "podman run --mount type=bind,src=$PWD,dst=/w alpine sh -c 'cd /w && rm -r scr*'",
         "docker run -v $PWD:/w --entrypoint rm alpine -rf /w/scratch"},
        "idea.py");
    check_decisions(sandbox, "ask", {"docker run -v $PWD:/w alpine git -C /w reset --hard"},
                    "app.py");
    check_decisions(sandbox, "none",
                    {"docker run -v $PWD:/w:ro alpine rm -rf /w/scratch",
                     "docker run -v data:/w alpine rm -rf /w/scratch",
                     "docker run -v $PWD:/w alpine rm -rf scratch /usr /etc",
                     "docker run -v $PWD:/w -w /w alpine rm -rf /var/lib ../home",
                     "docker run -v $PWD:/w -v /w/scratch alpine rm -rf /w/scratch",
                     "docker -H ssh://far run -v $PWD:/w alpine rm -rf /w/scratch",
                     "docker exec app rm -rf $PWD/scratch",
                     "ssh far \"cd $PWD && rm -rf scratch; : > $PWD/scratch/idea.py\""});
}

TEST_CASE("every guard sees the commands that git and inline code run") {
    const Sandbox sandbox(FixtureKind::dirty);
    write_user_config(sandbox);
    sandbox.run_script("git config alias.ship '!zebra'");
    check_decisions(sandbox, "deny",
                    {"git rebase -x 'zebra deploy' HEAD", "git bisect run zebra deploy",
                     "git ship deploy", "git -c alias.go='!zebra deploy' go",
                     "git config alias.go '!zebra deploy'; git go",
                     R"x(node -e "require('child_process').execSync('zebra deploy')")x",
                     R"x(perl -e 'system("zebra deploy")')x"},
                    "zebra");
    check_decisions(sandbox, "none",
                    {"git ship status", "git commit -m 'zebra deploy'",
                     R"x(python3 -c "print('zebra deploy')")x"});
}

TEST_CASE("a package script is one step, and the policy's default does not apply in it") {
    const Sandbox sandbox(FixtureKind::dirty);
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"hold": {"via": "client"}, "plugins": {"shellgate": {"default": "deny",
        "tools": {"bash": {"allow": ["npm run", "uv run"], "ask": ["zebra"]}}}}})");
    sandbox.write_file(
        "package.json",
        R"({"scripts": {"check": "tsc && jest", "clean": "rm -rf $OUT", "loop": "npm run loop",
        "broken": "tsc 'x", "ship": "tsc && jest", "postship": "tsc; zebra"}})");
    check_decisions(
        sandbox, "allow",
        {"uv run pytest", "npm run check", "npm run clean", "npm run loop", "npm run broken"});
    check_decisions(sandbox, "ask", {"npm run ship", "uv run zebra"}, "zebra");
}

TEST_CASE("config adds launchers and text programs, and a repository's wait for trust") {
    const Sandbox sandbox(FixtureKind::dirty);
    const std::string members =
        R"("launchers": [{"program": "runner", "options": "x|command="}], "textPrograms": ["notes"], )";
    write_user_config(sandbox);
    sandbox.write_file(".gatehouse/config.json", "{" + members + "}");
    check_decisions(sandbox, "ask", {"notes git reset --hard"});
    check_decisions(sandbox, "none", {"runner -x 'git reset --hard'"});
    write_user_config(sandbox, members);
    check_decisions(sandbox, "none", {"notes git reset --hard"});
    check_decisions(sandbox, "ask", {"runner -x 'git reset --hard'"}, "app.py");
}

} // namespace
} // namespace gatehouse::test
