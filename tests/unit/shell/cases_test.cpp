// Runs the tables in cases/. Each line is a command and, after ` => `, the expected analysis. ⏎ and
// ⇥ represent a line feed and a tab, ‹› encloses unknown text, and `~` is the home directory.
#include "resolve.hpp"
#include "support/sandbox.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

std::string replace_substrings(std::string_view text, std::string_view from, std::string_view to) {
    return kit::join(std::views::split(text, from) |
                         std::views::transform([](auto piece) { return std::string_view(piece); }),
                     to);
}

/// A small project that is the working directory of the analyzed scripts.
class ShellTestProject {
public:
    ShellTestProject() {
        for (const char* file : {"a.py", "b.py", "my notes.txt", ".env", ".git/HEAD", "src/c.py",
                                 "src/deep/d.py", "build/e.o"}) {
            m_sandbox.write_file(file, "");
        }
        m_sandbox.run_script("ln -s src/deep link");
        setenv("HOME", m_sandbox.get_home().c_str(), 1);
        setenv("SHELL", "/bin/bash", 1);
        unsetenv("TMPDIR");
    }

    shell::ScriptAnalysis analyze_script(std::string_view text) {
        auto analysis = resolve_script(m_arena.copy_string(text), m_directory, m_arena);
        REQUIRE(analysis.error_or(kit::Error{}).message.empty());
        return std::move(*analysis);
    }

    /// For each line of `table`, calls `check_case` with the command's analysis and the expected
    /// text.
    void run_case_table(
        std::string_view table,
        const std::function<void(const shell::ScriptAnalysis&, const std::string&)>& check_case) {
        const std::string text =
            kit::read_file(kit::concat(GATEHOUSE_SOURCE_DIR "/tests/unit/shell/cases/", table))
                .value();
        for (const std::string_view line : kit::split(text, '\n')) {
            if (!line.starts_with("## ")) {
                const std::size_t separator_offset = std::min(line.rfind(" =>"), line.size());
                INFO(line);
                check_case(analyze_script(replace_substrings(
                               replace_substrings(line.substr(0, separator_offset), "⏎", "\n"), "⇥",
                               "\t")),
                           std::string(kit::trim(
                               line.substr(std::min(separator_offset + 3, line.size())))));
            }
        }
    }

    std::string normalize_output(std::string_view text) const {
        const std::string relative = replace_substrings(replace_substrings(text, m_directory, "."),
                                                        m_sandbox.get_home(), "~");
        return replace_substrings(replace_substrings(relative, "\n", "⏎"), "\t", "⇥");
    }

private:
    Sandbox m_sandbox;
    std::string m_directory = m_sandbox.get_repo_path();
    kit::Arena m_arena;
};

std::string format_word(const sdk::Word& word) {
    if (!word.known) {
        return kit::concat(word.known_prefix(), "‹", word.text.substr(word.known_size), "›");
    }
    const bool is_plain = !word.text.empty() && !word.text.contains(' ');
    return is_plain ? std::string(word.text) : kit::concat("'", word.text, "'");
}

std::string format_command_words(const sdk::Command& command) {
    return kit::join(command.words | std::views::transform(format_word), " ");
}

bool has_hard_reset(const shell::ScriptAnalysis& analysis) {
    return std::ranges::any_of(analysis.script.commands, [](const sdk::Command& command) {
        return command.program() == "git" && command.words.size() > 2 &&
               command.words[1].is("reset") && command.words[2].is("--hard");
    });
}

/// Formats each invocation of the program `x`, with its directory if that is not the project root.
std::string format_x_invocations(const shell::ScriptAnalysis& analysis,
                                 const ShellTestProject& project) {
    std::vector<std::string> invocations;
    for (const sdk::Command& command : analysis.script.commands) {
        if (command.program() == "x") {
            const std::string directory =
                command.directory.empty() ? "?" : project.normalize_output(command.directory);
            invocations.push_back(project.normalize_output(format_command_words(command)) +
                                  (directory == "." ? "" : " @" + directory));
        }
    }
    return kit::join(invocations, "; ");
}

} // namespace

TEST_CASE("A command is found however it is spelled") {
    ShellTestProject().run_case_table(
        "spellings.txt", [](const shell::ScriptAnalysis& analysis, const std::string&) {
            CHECK(has_hard_reset(analysis));
            CHECK(analysis.script.unread.empty());
        });
}

TEST_CASE("Text that mentions a command stays text") {
    ShellTestProject().run_case_table(
        "mentions.txt", [](const shell::ScriptAnalysis& analysis, const std::string&) {
            CHECK_FALSE(has_hard_reset(analysis));
            CHECK(analysis.script.unread.empty());
        });
}

TEST_CASE("Words and directories are worked out, or marked as unknown") {
    ShellTestProject project;
    project.run_case_table("words.txt",
                           [&](const shell::ScriptAnalysis& analysis, const std::string& expected) {
                               CHECK(format_x_invocations(analysis, project) == expected);
                           });
}

TEST_CASE("Writes carry the text that the shell would put in the file") {
    ShellTestProject project;
    project.run_case_table("writes.txt", [&](const shell::ScriptAnalysis& analysis,
                                             const std::string& expected) {
        const auto writes =
            analysis.writes | std::views::transform([](const sdk::Write& write) {
                return kit::concat(write.path, write.kind == sdk::Write::Kind::append ? " +" : " ",
                                   write.exact ? "=" : "~", " [", write.added, "]");
            });
        CHECK(project.normalize_output(kit::join(writes, "; ")) == expected);
    });
}

TEST_CASE("Steps are the outermost sequence, with those that only prepare in brackets") {
    ShellTestProject project;
    project.run_case_table("steps.txt", [&](const shell::ScriptAnalysis& analysis,
                                            const std::string& expected) {
        constexpr std::array k_step_operators{" ; ", " && ", " || ", " & "};
        std::string steps;
        for (const sdk::Step& step : analysis.script.steps) {
            steps += steps.empty() ? "" : k_step_operators.at(static_cast<std::size_t>(step.join));
            steps += step.role == sdk::Step::Role::works ? kit::concat("<", step.source, ">")
                                                         : kit::concat("[", step.source, "]");
        }
        CHECK(project.normalize_output(steps) == expected);
    });
}

TEST_CASE("Text that will not parse is searched for what look like commands") {
    ShellTestProject().run_case_table(
        "unread.txt", [](const shell::ScriptAnalysis& analysis, const std::string& expected) {
            CHECK_FALSE(analysis.script.unread.empty());
            CHECK(kit::join(analysis.unread_commands, "; ") == expected);
        });
}

TEST_CASE("Commands know their wrapper, pipe, input, variables and place in the text") {
    ShellTestProject project;
    const std::string_view text = "export A=1; ls | B=2 sudo tee \"$f\" >log <<<hi; x $(date) a'b'";
    const auto commands = project.analyze_script(text).script.commands;
    REQUIRE(commands.size() == 6);
    const sdk::Command& sudo = commands[2];
    const sdk::Command& tee = commands[3];
    CHECK((sudo.wraps && sudo.assigns && !sudo.opaque));
    CHECK(tee.parent == 2U);
    CHECK(tee.source == "tee \"$f\" >log <<<hi");
    CHECK(tee.input->is("hi\n"));
    CHECK(tee.variable("A")->is("1"));
    CHECK(tee.variable("B")->is("2"));
    CHECK(project.normalize_output(tee.redirects.at(0).path) == "./log");
    CHECK_FALSE(tee.words[1].many);

    const sdk::Command& x = commands[5];
    CHECK_FALSE(x.variable("B"));
    CHECK((x.words[1].many && x.words[1].producer == 4U));
    CHECK(text.substr(x.words[2].begin, x.words[2].end - x.words[2].begin) == "a'b'");
    CHECK(project.analyze_script("ls | wc").script.commands[1].piped_from == 0U);
    CHECK(project.analyze_script("x *.py").script.commands[0].words[2].globbed);
    CHECK(project.analyze_script("x $(mktemp -d)/a").script.commands[1].words[1].temporary);
    CHECK_FALSE(
        project.analyze_script("x $(mktemp -d)/../a").script.commands[1].words[1].temporary);
    CHECK(project.analyze_script("f() { :; }; f").script.commands[0].function);
}

TEST_CASE("A command that runs something unknown says so") {
    ShellTestProject project;
    const auto is_opaque = [&](std::string_view text) {
        return std::ranges::any_of(project.analyze_script(text).script.commands,
                                   &sdk::Command::opaque);
    };
    for (const char* text : {"eval \"$a\"", "curl a | sh", "$a b", "sh -c \"$(curl a)\"",
                             "sudo --strange ls", "source <(a)", "sh -c \"ls $a\""}) {
        INFO(text);
        CHECK(is_opaque(text));
    }
    for (const char* text :
         {"sh a.sh", "source .env", "ls $a", "$dir/ls", "uv run --new git log"}) {
        INFO(text);
        CHECK_FALSE(is_opaque(text));
    }
}

TEST_CASE("Where zsh is the user's shell, globstar is on and echo takes escapes") {
    ShellTestProject project;
    setenv("SHELL", "/usr/bin/zsh", 1);
    CHECK(format_x_invocations(project.analyze_script("x **/d.py"), project) == "x src/deep/d.py");
    CHECK(has_hard_reset(project.analyze_script(R"(echo 'ls\ngit reset --hard' | sh)")));
    CHECK(format_x_invocations(project.analyze_script("bash -c 'x **/c.py **/d.py'"), project) ==
          "x src/c.py link/d.py");
}

TEST_CASE("Patterns see a command as one line") {
    ShellTestProject project;
    CHECK(shell::format_command_line(
              project.analyze_script("/bin/git commit -m 'a\r\nb'").script.commands[0]) ==
          R"(git commit -m a\r\nb)");
}

} // namespace gatehouse::test
