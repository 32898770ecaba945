// Tests which files a command is predicted to affect, for each syntax.
#include "support/sandbox.hpp"
#include "support/scenario_runner.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <array>
#include <random>

namespace gatehouse::test {
namespace {

using kit::concat;

template <class Choices>
std::string_view choose_random_item(std::mt19937& random_engine, const Choices& choices) {
    return choices.at(random_engine() % choices.size());
}

std::string generate_find_expression(std::mt19937& random_engine, unsigned depth) {
    constexpr std::array k_tests{"-name '*.py'",    "-iname 'N*'", "-name '[a-d]*'",
                                 "-path '*/sub/*'", "-type f",     "-type l",
                                 "-empty",          "-size +1",    "-size -2k",
                                 "-mtime +3",       "-mmin -60",   "-regex '.*/[a-z]+\\.txt'",
                                 "-executable",     "-xtype f"};
    const auto operator_index = depth == 0 ? 0 : random_engine() % 4;
    if (operator_index == 0) {
        return std::string(choose_random_item(random_engine, k_tests));
    }
    const std::string left = generate_find_expression(random_engine, depth - 1);
    return operator_index == 1 ? concat("! ", left)
                               : concat("\\( ", left, operator_index == 2 ? " -o " : " ",
                                        generate_find_expression(random_engine, depth - 1), " \\)");
}

} // namespace

TEST_CASE("commands that lose files are stopped") {
    check_labelled_commands("fs");
    check_labelled_commands("harmful", "file-commands.jsonl");
}

TEST_CASE("commands that only look as if they did pass") {
    check_labelled_commands("lookalike", "file-commands.jsonl");
}

TEST_CASE("find -delete is held for exactly the files that the real find lists") {
    const Sandbox sandbox;
    sandbox.run_script(R"(mkdir -p top/sub/deep; cd top
        echo x > a.py; echo x > notes.txt; : > sub/blank.txt; head -c 3000 /dev/zero > sub/big.py
        echo x > sub/deep/Nested.md; echo x > run; chmod +x run; touch -d '10 days ago' a.py run
        ln -s a.py alias; ln -s sub door)");
    const std::string all_files = sandbox.run_script("find top ! -type d");
    std::mt19937 random_engine(6);
    for (int iteration = 0; iteration < 60; ++iteration) {
        constexpr std::array k_depths{"", "", "-maxdepth 1 ", "-mindepth 2 "};
        const std::string find_command =
            concat("find top ", choose_random_item(random_engine, k_depths), "! -type d ",
                   generate_find_expression(random_engine, 2));
        const std::string matched_files = sandbox.run_script(find_command);
        const HookReply reply = sandbox.send_bash_event(find_command + " -delete");
        INFO(find_command << '\n' << reply.reason);
        CHECK(reply.is_blocking() == !matched_files.empty());
        CHECK((reply.reason.empty() ||
               reply.reason.contains(
                   kit::format_count(kit::split_lines(matched_files).size(), "untracked file"))));
        for (const std::string_view file : kit::split_lines(all_files)) {
            CHECK((matched_files.contains(file) || !reply.reason.contains(file)));
        }
    }
}

} // namespace gatehouse::test
