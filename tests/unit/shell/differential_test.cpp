// Compares the parser with bash and shfmt on seeded random scripts. Only printf is executed.
#include "resolve.hpp"
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <map>
#include <random>
#include <set>

namespace gatehouse::test {
namespace {

/// Maps each nonterminal, written as `%` and a capital letter, to its productions. The first
/// production ends the recursion.
using GeneratorGrammar = std::map<char, std::vector<std::string_view>>;

class ScriptGenerator {
public:
    explicit ScriptGenerator(GeneratorGrammar grammar) : m_grammar(std::move(grammar)) {}

    std::size_t generate_integer(std::size_t bound) { return m_random_engine() % bound; }

    std::string expand_production(std::string_view production, int depth) {
        std::string text;
        for (std::size_t offset = 0; offset < production.size(); ++offset) {
            const auto rule = production[offset] == '%' && offset + 1 < production.size()
                                  ? m_grammar.find(production[offset + 1])
                                  : m_grammar.end();
            if (rule != m_grammar.end()) {
                text += expand_production(
                    rule->second[depth > 0 ? generate_integer(rule->second.size()) : 0], depth - 1);
                ++offset;
            } else if (production[offset] == '@' && production.substr(offset).starts_with("@@")) {
                text += kit::concat('c', ++m_program_name_count);
                ++offset;
            } else {
                text += production[offset];
            }
        }
        return text;
    }

private:
    GeneratorGrammar m_grammar;
    std::mt19937 m_random_engine{2718};
    unsigned m_program_name_count = 0;
};

/// Each `@@` expands to a unique program name.
GeneratorGrammar make_script_grammar() {
    return {
        {'L',
         {"%C", "%C", "%C; %C", "%C && %C", "%C ||\n%C", "%C | %C", "%C & %C", "! %C",
          "%C # ) ' @\n%C", "@@ <<E\n' %Q\nE\n%C", "@@ <<-'E' | @@\n\t$(c0\n\tE\n%C"}},
        {'C',
         {"@@", "@@ %W", "@@ %W %W", "v=%W @@", "@@ %R", "%R @@ %W", "v=(%W %W) ", "( %L )",
          "{ %L; } %R", "if %L; then %L; elif %L\nthen %L; else %L; fi", "while %L; do %L; done",
          "for v in %W; do @@; done", "for ((;;)); do %L; done",
          "case %W in a|b) %L;; (%W) %L;& *) esac", "[[ %W == %W && ( -n %W ) ]]", "(( 1 < %A ))",
          "@@ \\\n %W"}},
        {'W',
         {"a", "'; c0 \"'", "\"%Q\"", "\\;", "$'\\''", "a#b", "$u", "$( %L )", "`@@ a`", "<( %L )",
          "${u#%W}", "$((%A))", "a%Wb", "do", "}"}},
        {'Q', {"a", "; c0 ", "\\$(c0)", "$( %C )", "`@@`", "${u%%a}", "%Q%Q", "$((%A))"}},
        {'A', {"1", "(%A) << 2", "$(@@)", "u > %A"}},
        {'R', {">f", "2>&1", "<<<%W", ">> %W", "&>f", "3< %W"}},
    };
}

GeneratorGrammar make_word_grammar() {
    return {
        {'W',
         {"a",
          "%W%W",
          "%W%W%W",
          "'%S'",
          "\"%D\"",
          "\"%D%D\"",
          "%P",
          "%P",
          "$'%E%E'",
          "\\ ",
          "\\\\",
          "\\\"",
          "\\\n",
          "{%W,%W}",
          "{1..3}",
          "{c..a}",
          "{08..11..2}",
          "{a}",
          "é",
          "''",
          ",",
          "-",
          "/",
          "z*",
          "?.py",
          "[ab].p?",
          "$(printf %s %W)",
          "$(echo %W %W)",
          "`echo a  b`"}},
        {'S', {"", "a b", "$s", "\\", "\"", "*", "\n"}},
        {'D',
         {"", " ", "'", "\\a", "\\$s", "\\\\", "\\\"", "*", "{a,b}", "%P", "%P", "$(echo %W)"}},
        {'E', {"a", "\\n", "\\'", "\\x41", "\\101", "\\cA", "\\e", "\\q", "\\\\", "\""}},
        {'P',
         {"${s}",        "${e}",          "${p}",    "${g}",     "${1}",     "$@",      "$*",
          "$#",          "${v[@]}",       "${v[*]}", "${v[1]}",  "${#v[@]}", "${#p}",   "${e:-%O}",
          "${n-%O}",     "${s:+%O}",      "${e+%O}", "${p#*/}",  "${p##*/}", "${p%.*}", "${p%%.*}",
          "${p/\\//%O}", "${p//[ab]/%O}", "${p/#a}", "${p:1:3}", "${p: -2}", "${p^^}",  "${v[@]:1}",
          "${@:2}",      "${v[@]/a/b}",   "${!r}",   "${!v[@]}"}},
        {'O', {"a", "a b", "\"a  b\"", "$p", "\"$s\"", ""}},
    };
}

void collect_programs(const Json& node, std::set<std::string>& programs) {
    if (node["Type"].get_text() == "CallExpr" && node.has_member("Args")) {
        programs.insert(
            node["Args"].get_items().front()["Parts"].get_items().front()["Value"].get_text());
    }
    for (const Json& item : node.get_items()) {
        collect_programs(item, programs);
    }
    for (const auto& [name, member] : node.get_members()) {
        if (!name.ends_with("Pos") && name != "End") {
            collect_programs(member, programs);
        }
    }
}

bool is_fully_parsed(const std::string& text) {
    kit::Arena arena;
    return resolve_script(text, "", arena).value().script.unread.empty();
}

/// Also checks stderr, because a syntax error inside `[[ ]]` does not affect bash's exit status.
bool is_accepted_by_bash(const Sandbox& sandbox, const std::string& text) {
    const auto result = sandbox.run_program({"bash", "-O", "extglob", "-n"}, {.input = text});
    return result.status == 0 && !result.error_output.contains("expected") &&
           !result.error_output.contains("syntax error");
}

} // namespace

TEST_CASE("We find the same commands as shfmt") {
    const Sandbox sandbox;
    ScriptGenerator generator(make_script_grammar());
    std::size_t compared_count = 0;
    for (int iteration = 0; iteration < 150; ++iteration) {
        const std::string text = generator.expand_production("%L", 5);
        const auto shfmt_result =
            sandbox.run_program({"shfmt", "--to-json", "-ln", "bash"}, {.input = text});
        if (shfmt_result.status != 0 || !is_accepted_by_bash(sandbox, text)) {
            continue;
        }
        std::set<std::string> expected;
        collect_programs(Json::parse(shfmt_result.output), expected);
        kit::Arena arena;
        const sdk::Script script = resolve_script(text, "", arena).value().script;
        std::set<std::string> actual;
        for (const sdk::Command& command : script.commands) {
            actual.emplace(command.program());
        }
        actual.erase("");
        CAPTURE(text);
        CHECK(script.unread.empty());
        CHECK(actual == expected);
        ++compared_count;
    }
    CHECK(compared_count > 100);
}

TEST_CASE("We parse a damaged script whenever bash does, and seldom otherwise") {
    constexpr int k_iteration_count = 600;
    constexpr std::string_view k_mutation_characters = " \n;&|()<>{}'\"`$\\#";
    const Sandbox sandbox;
    ScriptGenerator generator(make_script_grammar());
    int false_accept_count = 0;
    for (int iteration = 0; iteration < k_iteration_count; ++iteration) {
        std::string text = generator.expand_production("%L", 3);
        const std::size_t offset = generator.generate_integer(text.size());
        const std::size_t size = generator.generate_integer(3);
        const std::string_view replacement =
            k_mutation_characters.substr(generator.generate_integer(k_mutation_characters.size()));
        text.replace(offset, size, replacement.substr(0, generator.generate_integer(2)));
        const bool is_valid = is_accepted_by_bash(sandbox, text);
        // Bash defers parsing the contents of backticks, heredocs and `$((` until execution.
        const bool has_deferred_syntax =
            text.contains('`') || text.contains("<<") || text.contains("$((");
        CAPTURE(text);
        CHECK((is_fully_parsed(text) || !is_valid || has_deferred_syntax));
        false_accept_count += static_cast<int>(is_fully_parsed(text) && !is_valid);
    }
    CHECK(false_accept_count < k_iteration_count / 100);
}

TEST_CASE("Words expand as they do in bash") {
    const std::string setup =
        "s=' a  b '; e=; p=a/b.tar.gz; g='*.py'; r=p; v=(a 'b c' ''); unset n; "
        "set -- 1 '2 3'\n";
    const Sandbox sandbox;
    sandbox.write_file("a.py", "");
    sandbox.write_file("b.py", "");
    const std::string directory = sandbox.get_repo_path();
    setenv("SHELL", "/bin/bash", 1);
    ScriptGenerator generator(make_word_grammar());
    std::vector<std::string> lines(2000);
    std::ranges::generate(lines,
                          [&] { return generator.expand_production("printf '[%s]' - %W\n", 4); });
    sandbox.write_file("~/script", setup + kit::join(lines, "printf '\\0'\n"));
    const std::string bash_output = sandbox.run_script("LC_ALL=C bash ~/script");
    const auto expected = kit::split(bash_output, '\0');
    REQUIRE(expected.size() == lines.size());
    std::size_t known_count = 0;
    for (const auto& [line, output] : std::views::zip(lines, expected)) {
        kit::Arena arena;
        const auto analysis = resolve_script(arena.copy_string(setup + line), directory, arena);
        const auto arguments = analysis.value().script.commands.back().arguments().subspan(1);
        if (std::ranges::all_of(arguments, &sdk::Word::known)) {
            CAPTURE(line);
            CHECK("[" + kit::join(arguments | std::views::transform(&sdk::Word::text), "][") +
                      "]" ==
                  output);
            ++known_count;
        }
    }
    CHECK(known_count > lines.size() * 95 / 100);
}

} // namespace gatehouse::test
