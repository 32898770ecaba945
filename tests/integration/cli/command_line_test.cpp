#include "support/sandbox.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <set>

namespace gatehouse::test {
namespace {

using Catch::Contains;
using kit::concat;
using ArgumentList = std::vector<std::string>;

std::vector<std::string> list_completions(const Sandbox& sandbox,
                                          const ArgumentList& partial_arguments) {
    ArgumentList arguments{"complete", "--"};
    arguments.append_range(partial_arguments);
    const std::string output = sandbox.run_gatehouse(arguments).output;
    ArgumentList words;
    for (const std::string_view row : kit::split_lines(output)) {
        words.emplace_back(row.substr(0, row.find('\t')));
    }
    return words;
}

TEST_CASE("Every listed command has help with an example, and a row in the manual") {
    const Sandbox sandbox;
    const std::string overview = sandbox.run_gatehouse({"--help"}).output;
    CHECK_THAT(overview, Contains("  hook ") && !Contains("build-plan"));
    const std::string manual = sandbox.read_file(GATEHOUSE_SOURCE_DIR "/docs/commands.md");
    const ArgumentList names = list_completions(sandbox, {""});
    REQUIRE_FALSE(names.empty());
    CHECK(std::set(std::from_range, names).size() == names.size());
    for (const std::string& name : names) {
        const auto help = sandbox.run_gatehouse({name, "--help"});
        CHECK(help.status == 0);
        CHECK_THAT(help.output, Contains("Examples") && Contains("gatehouse " + name));
        CHECK(sandbox.run_gatehouse({"help", name}).output == help.output);
        CHECK_THAT(overview, Contains(concat("  ", name, ' ')));
        CHECK_THAT(manual, Contains("`" + name));
    }
    CHECK_THAT(sandbox.run_gatehouse({"--version"}).output, Catch::StartsWith("gatehouse "));
}

TEST_CASE("Misuse exits 2 and says what was probably meant") {
    const auto [words, error] = GENERATE(table<ArgumentList, std::string>({
        {{"isntall"}, "Did you mean 'install'?"},
        {{"plugin", "lst"}, "Did you mean 'list'?"},
        {{"install", "--projcet"}, "Did you mean '--project'?"},
        {{"install", "--proj"}, "Did you mean '--project'?"},
        {{"install", "--client=gemni"}, "Did you mean 'gemini'?"},
        {{"install", "--client"}, "'--client' is missing"},
        {{"install", "now"}, "unexpected argument 'now'"},
        {{"explain", "git", "status"}, "as in: gatehouse explain 'git reset --hard'"},
        {{"scan", "--range", ""}, "--range was given an empty"},
        {{"scan", "--range", "..HEAD"}, "the range has no start"},
        {{"completion"}, "SHELL is missing"},
        {{"\x1b[2J"}, "\\x1b[2J"},
    }));
    const auto result = Sandbox().run_gatehouse(words);
    CHECK(result.status == 2);
    CHECK(result.output.empty());
    CHECK_THAT(result.error_output, Contains(error) && Contains("usage: gatehouse"));
}

TEST_CASE("An error is one line, and exits 1") {
    const Sandbox sandbox;
    const auto result_without_home = sandbox.run_gatehouse({"install"}, {.environment = {"HOME"}});
    CHECK(result_without_home.status == 1);
    CHECK(result_without_home.error_output ==
          "error: HOME is not set, so the agents' settings cannot be found\n");
    CHECK(sandbox.run_program({"sh", "-c", "\"$0\" --help > /dev/full", k_gatehouse_path}).status ==
          1);
}

TEST_CASE("A removed working directory stops only the commands that need it") {
    const Sandbox sandbox;
    const auto run_in_removed_directory = [&](std::string_view words) {
        return sandbox.run_program(
            {"sh", "-c", concat("rmdir ../gone; \"$0\" ", words), k_gatehouse_path},
            {.cwd = "gone"});
    };
    for (const char* words : {"config", "explain ls", "init", "install --project", "scan"}) {
        CHECK_THAT(run_in_removed_directory(words).error_output,
                   Contains("the working directory has been removed"));
    }
    for (const char* words : {"install --client claude", "uninstall", "init --user", "log"}) {
        CHECK(run_in_removed_directory(words).status == 0);
    }
}

TEST_CASE("A home that is kept in git is not the project of a directory in it") {
    const Sandbox sandbox;
    sandbox.run_script("git init -q ~");
    sandbox.run_gatehouse({"init"}, {.cwd = "~/notes"});
    sandbox.run_gatehouse({"rules", "new", "mine"}, {.cwd = "~/notes"});
    CHECK(sandbox.has_path("~/notes/.gatehouse/config.json"));
    CHECK(sandbox.has_path("~/notes/.gatehouse/rules/mine.md"));
}

TEST_CASE("Colour appears only on a terminal, and not with NO_COLOR") {
    const Sandbox sandbox;
    const ArgumentList terminal_command{
        "script", "-qec", kit::quote_shell_word(k_gatehouse_path) + " --help", "/dev/null"};
    CHECK_THAT(sandbox.run_program(terminal_command, {.environment = {"TERM=xterm"}}).output,
               Contains("\x1b[1m"));
    CHECK_THAT(
        sandbox.run_program(terminal_command, {.environment = {"TERM=xterm", "NO_COLOR=1"}}).output,
        Contains("Usage") && !Contains("\x1b"));
    CHECK_THAT(sandbox.run_gatehouse({"--help"}, {.environment = {"TERM=xterm"}}).output,
               !Contains("\x1b"));
}

TEST_CASE("Completion follows the table") {
    Sandbox sandbox;
    CHECK(list_completions(sandbox, {"inst"}) == ArgumentList{"install"});
    CHECK(list_completions(sandbox, {"help", "doc"}) == ArgumentList{"doctor"});
    CHECK(list_completions(sandbox, {"plugin", "li"}) == ArgumentList{"list"});
    CHECK(list_completions(sandbox, {"install", "--p"}) == ArgumentList{"--project"});
    CHECK(list_completions(sandbox, {"install", "--client", "co"}) ==
          ArgumentList{"codex", "copilot"});
    CHECK(list_completions(sandbox, {"install", "--client=g"}) == ArgumentList{"--client=gemini"});
    CHECK(list_completions(sandbox, {"explain", "--file", ""}) == ArgumentList{":paths"});
    CHECK(list_completions(sandbox, {"completion", "bash", ""}).empty());

    sandbox.set_environment(concat("PATH=", kit::get_parent_path(k_gatehouse_path), ':',
                                   kit::get_environment_variable("PATH")));
    CHECK(sandbox.run_script(R"(source <(gatehouse completion bash)
                    COMP_WORDS=(gatehouse install --client = g) COMP_CWORD=4
                    _gatehouse
                    echo "${COMPREPLY[@]}")") == "gemini\n");
}

} // namespace
} // namespace gatehouse::test
