#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <random>

namespace gatehouse::test {
namespace {

using kit::concat;
using StringList = std::vector<std::string>;

struct SuggestedCall {
    std::string command;
    std::string notes{};
};

/// `probe LABEL STATUS` needs approval. It prints its directory and environment.
void install_probe(Sandbox& sandbox) {
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"shellgate": {"tools": {"bash": {"ask": ["probe"]}}}}})");
    sandbox.write_file("~/bin/probe",
                       "#!/bin/sh\necho \"$1 $PWD ${A-} ${B-} $(umask) $3\"\nexit $2\n");
    sandbox.run_script("chmod +x ~/bin/probe; mkdir -p d/d/d/d/d/d/d/d/d/d/d/d");
}

std::vector<SuggestedCall> parse_calls(std::string_view reason) {
    std::vector<SuggestedCall> calls;
    for (const std::string_view line : kit::split_lines(reason)) {
        if (const std::string label = concat(calls.size() + 1, ". "); line.starts_with(label)) {
            calls.push_back({std::string(line.substr(label.size()))});
        } else if (!calls.empty()) {
            calls.back().notes += line;
        }
    }
    return calls;
}

/// Returns a script that runs `calls` in one shell, under the conditions in their notes.
std::string format_replay(const std::vector<SuggestedCall>& calls) {
    std::string script;
    for (std::size_t number = 1; const auto& [command, notes] : calls) {
        std::string condition = "true";
        if (notes.contains("succeed") || notes.contains("fail")) {
            condition += notes.contains("succeed") ? " && [ $status = 0 ]" : " && [ $status != 0 ]";
        }
        constexpr std::string_view k_group_note = "only if step ";
        if (const std::size_t offset = notes.find(k_group_note); offset != std::string::npos) {
            condition += concat(" && [ \"$ran",
                                std::stoi(notes.substr(offset + k_group_note.size())), "\" ]");
        }
        script +=
            concat("if ", condition, "; then ", command, "\nstatus=$? ran", number++, "=1; fi\n");
    }
    return script;
}

StringList run_script(const Sandbox& sandbox, std::string_view script) {
    const auto result =
        sandbox.run_program({"bash", "-c", concat("PATH=~/bin:$PATH\n", script, "\nwait")});
    const auto views = kit::split_lines(result.output);
    StringList lines(views.begin(), views.end());
    std::ranges::sort(lines);
    return lines;
}

class ChainGenerator {
public:
    explicit ChainGenerator(unsigned seed) : m_random_engine(seed) {}

    std::string make_list(int depth) {
        std::string list = make_element(depth);
        for (std::size_t count = 1 + (m_random_engine() % 3); count > 0; --count) {
            list += pick_text({"; ", "; ", "\n", " && ", " && ", " || "});
            list += make_element(depth);
        }
        return list;
    }

private:
    std::string pick_text(std::initializer_list<std::string_view> choices) {
        return std::string(std::span(choices)[m_random_engine() % choices.size()]);
    }

    std::string make_probe() {
        const unsigned label = ++m_probe_count;
        return concat("probe p", label, pick_text({" 0", " 0", " 1"}), pick_text({"", " \"$C\""}));
    }

    std::string make_element(int depth) {
        std::string setup = pick_text({"cd d", "cd d", "export A=1", "export B=2$A", "C=3",
                                       "unset A", "umask 077", "cd d || exit"});
        switch (m_random_engine() % (depth > 0 ? 20 : 14)) {
        case 0:
        case 1:
        case 2: return setup;
        case 3: return concat(setup, " | ", make_probe());
        case 4:
            return pick_text({"true", "f() { cd d; }; f", "if true; then cd d; fi",
                              "C=$(cd d; pwd)", "for C in 4; do :; done", "eval 'cd d'",
                              "command cd d"});
        case 14:
        case 15: return concat("( ", make_list(depth - 1), " )");
        case 16: return concat("{ ", make_list(depth - 1), "; }");
        case 17: {
            const std::string shell = pick_text({"sh", "A=5 bash", "env B=6 sh"});
            return concat(shell, " -c ", kit::quote_shell_word(concat(setup, "; ", make_probe())));
        }
        case 18: return concat("{ ", setup, " & ", make_probe(), "; }");
        case 19: return concat("{ pushd d >/dev/null; ", make_probe(), "; popd >/dev/null; }");
        default: return make_probe();
        }
    }

    std::mt19937 m_random_engine;
    unsigned m_probe_count = 0;
};

TEST_CASE("suggested calls run in the directory and environment that bash gives the steps") {
    Sandbox sandbox;
    install_probe(sandbox);
    constexpr unsigned k_chain_count = 400;
    unsigned split_count = 0;
    for (unsigned seed = 0; seed < k_chain_count; ++seed) {
        const std::string chain = ChainGenerator(seed).make_list(2);
        const HookReply reply = sandbox.send_bash_event(chain);
        if (const auto calls = parse_calls(reply.reason); !calls.empty()) {
            CAPTURE(seed, chain, reply.reason);
            CHECK(run_script(sandbox, format_replay(calls)) == run_script(sandbox, chain));
            ++split_count;
        }
    }
    CHECK(split_count > k_chain_count / 5);
}

TEST_CASE("a preparing step reaches only the steps of its own shell") {
    const auto [chain, expected] = GENERATE(table<std::string, StringList>({
        {"(cd d; ls); probe", {"(cd d && ls)", "probe"}},
        {"(export A=1; ls) && probe", {"(export A=1 && ls)", "probe"}},
        {"sh -c 'cd d; ls'; probe", {"sh -c 'cd d && ls'", "probe"}},
        {"cd d; sudo bash -c 'ls; probe' x",
         {"(cd d && sudo bash -c ls x)", "(cd d && sudo bash -c probe x)"}},
        {"{ cd d; ls; }; probe # done", {"(cd d && ls)", "(cd d && probe)"}},
        {"cd d & ls; probe", {"ls", "probe"}},
        {"ls && cd d && probe", {"ls", "(cd d && probe)"}},
        {"cd d || exit; ls; probe", {"({ cd d || exit; } && ls)", "({ cd d || exit; } && probe)"}},
    }));
    Sandbox sandbox;
    install_probe(sandbox);
    StringList commands;
    for (const SuggestedCall& call : parse_calls(sandbox.send_bash_event(chain).reason)) {
        commands.push_back(call.command);
    }
    CHECK(commands == expected);
}

TEST_CASE("a chain with no equivalent calls is refused without suggestions") {
    Sandbox sandbox;
    install_probe(sandbox);
    for (const std::string_view chain :
         {"ls && cd d; probe", "ls || cd d; probe", "f() { cd d; }; f; probe", "ls; probe $?",
          "A=$(git rev-parse HEAD); ls; probe $A", "{ ls; probe; } > log", "read A; probe",
          "cat > a <<END\nls\nEND\nprobe", "trap 'ls' EXIT; ls; probe", "ls & wait; probe",
          "for A in 1; do ls; done; probe $A", "eval 'cd d; ls'; probe", "ls || exit; probe",
          "cd d || ls; probe", "! { ls; ls; } && probe", "exec > log; probe"}) {
        const HookReply reply = sandbox.send_bash_event(chain);
        CAPTURE(chain, reply.reason);
        CHECK(reply.decision == "deny");
        CHECK(parse_calls(reply.reason).empty());
        CHECK(reply.reason.contains("needs approval"));
    }
}

} // namespace
} // namespace gatehouse::test
