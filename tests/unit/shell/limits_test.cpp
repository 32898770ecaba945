// Tests that the parser rejects input beyond a limit, and that padding within the limits never
// hides a command.
#include "resolve.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

std::string repeat_text(std::size_t count, std::string_view text) {
    return kit::join(std::views::repeat(text, count), "");
}

/// Returns the last command in `text`, or the error message if `text` is rejected.
std::string get_last_command_or_error(const std::string& text) {
    kit::Arena arena;
    const auto analysis = resolve_script(text, "/nowhere", arena);
    return analysis ? shell::format_command_line(analysis->script.commands.back())
                    : analysis.error().message;
}

bool has_command_line(const std::string& text, std::string_view line) {
    kit::Arena arena;
    const auto analysis = resolve_script(text, "/nowhere", arena);
    return analysis &&
           std::ranges::contains(analysis->script.commands, line, shell::format_command_line);
}

} // namespace

TEST_CASE("A command may be 8 MiB long") {
    const std::string text = "x #" + std::string(shell::k_size_limit - 3, 'a');
    CHECK(get_last_command_or_error(text) == "x");
    CHECK_THAT(get_last_command_or_error(text + 'a'), Catch::Contains("limit of 8 MiB"));
}

TEST_CASE("Each kind of nesting goes 200 deep") {
    const auto [opener, closer] = GENERATE(table<std::string, std::string>({
        {"( ", " )"},
        {"{ ", "; }"},
        {"a $(", ")"},
        {"a \"$(", ")\""},
        {"a <(", ")"},
        {"if a; then ", "; fi"},
        {"while a; do ", "; done"},
        {"for a in b; do ", "; done"},
        {"case a in a) ", ";; esac"},
        {"env ", ""},
        {"eval ", ""},
    }));
    CAPTURE(opener);
    const auto make_nested_script = [&](std::size_t depth) {
        return repeat_text(depth, opener) + "x y" + repeat_text(depth, closer);
    };
    CHECK(has_command_line(make_nested_script(shell::k_nesting_limit), "x y"));
    CHECK_THAT(get_last_command_or_error(make_nested_script(shell::k_nesting_limit + 1)),
               Catch::Contains("limit of 200"));
    CHECK_THAT(get_last_command_or_error(make_nested_script(5000)), Catch::Contains("limit"));
}

TEST_CASE("Endless nesting is refused, closed or not") {
    const std::string opener = GENERATE("(", "$(", "$((", "${a:-", "${a[", "$[", "f() { ", "{a,");
    CAPTURE(opener);
    const std::string text = repeat_text(100'000, opener);
    CHECK_THAT(get_last_command_or_error(opener == "{a," ? text + repeat_text(100'000, "}") : text),
               Catch::Contains("limit of 200"));
}

TEST_CASE("Short text that expands without bound is refused") {
    const std::string text = GENERATE(
        "a=aa; " + repeat_text(40, "a=$a$a; "),
        "a=(a a); " + repeat_text(40, "a=(${a[@]} ${a[@]}); "), "x " + repeat_text(40, "{a,b}"),
        repeat_text(40, "for a in b c; do ") + "x" + repeat_text(40, "; done"),
        "printf '" + repeat_text(200, "%999999s") + "' | x");
    CAPTURE(text);
    CHECK_THAT(get_last_command_or_error(text), Catch::Contains("expands past the limit"));
}

TEST_CASE("Endless recursion ends") {
    CHECK(get_last_command_or_error(":(){ :|:& };:; x") == "x");
    CHECK(get_last_command_or_error("f() { f a \"$@\"; }; f; x") == "x");
    CHECK(get_last_command_or_error("alias a=a; a; x") == "x");
    CHECK(get_last_command_or_error("echo 'sh s; . s' > s; sh s; x") == "x");
    CHECK_THAT(get_last_command_or_error("a='eval $a'; eval $a"), Catch::Contains("limit of 200"));
}

TEST_CASE("Long counts are not followed number by number") {
    CHECK(get_last_command_or_error("x a{1..1000000000}") == "x a1 a1..1000000000");
    CHECK(get_last_command_or_error(
              "for a in {1..900}; do for b in {1..900}; do c; done; done; x") == "x");
}

TEST_CASE("Branches and files that may be overwritten do not multiply") {
    CHECK(get_last_command_or_error(repeat_text(60, "a && b=\"$b c\"; d $b; ") + "x") == "x");
    CHECK(get_last_command_or_error("echo a > f; " + repeat_text(60, "b && cat f > g && mv g f; ") +
                                    "x") == "x");
}

TEST_CASE("Calls that multiply are read once for each way in which they differ") {
    std::string text = "f0() { :; }; ";
    for (int level = 0; level < 60; ++level) {
        text += kit::concat('f', level + 1, "() { f", level, "; f", level, "; }; ");
    }
    text += "f60; h() { $c $1; }; g() { h $1; }; n() { echo y; }; s() { d=$c; }; "
            "c=a; g z; g z; n | a; n | a; s; s; ";
    CHECK(has_command_line(text + "c=x; g z", "x z"));
    CHECK(has_command_line(text + "g y", "a y"));
    CHECK(has_command_line(text + "x $(n)", "x y"));
    CHECK(has_command_line(text + "d=b; s; d=b; s; $d y", "a y"));
    CHECK(has_command_line(text + "r() { sh t; }; r; r; echo x y > t; r", "x y"));
}

TEST_CASE("Padding hides no command") {
    const std::string padding =
        GENERATE(repeat_text(40, "for a in {1..3000}; do [[ a ]]; done; "),
                 repeat_text(5000, "a=1; "), "a && p=1; " + repeat_text(5000, "b $p; "),
                 "p=" + std::string(1'000'000, 'a') + "; " + repeat_text(10, "q=$p; "),
                 "g() { : " + repeat_text(5000, "a ") + "; }; " + repeat_text(30, "g; "));
    const std::string text = GENERATE(
        "f() { git \"$@\"; }; f reset --hard", "for c in 1 2 'git reset --hard'; do $c; done",
        "{git,reset,--hard}", "a && c=reset; git $c --hard", "a && c=--hard; git reset $c",
        "echo reset --hard | xargs git", "read c <<< 'git reset --hard'; $c",
        "c=git_reset_--hard; ${c//_/ }");
    CAPTURE(padding.substr(0, 40), text);
    CHECK(has_command_line(padding + text, "git reset --hard"));
}

TEST_CASE("A long list hides none of its items") {
    CHECK(has_command_line("for c in " + repeat_text(5000, "a ") + "'x y'; do $c; done", "x y"));
    CHECK(has_command_line("for c in {1..99999} 'x y'; do $c; done", "x y"));
    CHECK(has_command_line("while read c; do $c; done <<E\n" + repeat_text(5000, "a\n") + "x y\nE",
                           "x y"));
    CHECK(
        has_command_line("c=(); " + repeat_text(20'000, "c+=(a); ") + "c+=(x); ${c[-1]} y", "x y"));
    CHECK(has_command_line("c=; " + repeat_text(20'000, "c+='    '; ") + "c+='x y'; $c", "x y"));
}

TEST_CASE("A program that is one of too many files to list is refused") {
    CHECK_THAT(get_last_command_or_error("/bin/*(*(g|i|t)) reset --hard"),
               Catch::Contains("limit"));
}

} // namespace gatehouse::test
