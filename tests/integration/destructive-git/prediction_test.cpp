// For a random repository and command, the hold's impact and stakes must match exactly what
// executing the command loses. The environment variables ROUNDS and SEED set the iteration count
// and the first seed.
#include "execution.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <map>
#include <random>

namespace gatehouse::test {
namespace {

using ChoiceList = std::initializer_list<std::string_view>;

constexpr std::array k_tracked_files{"README.md",   "src/app.py",  "src/util.py",
                                     "docs/api.md", "docs/faq.md", "tests/test_app.py"};
constexpr std::array k_untracked_files{"notes.txt", "src/two words.py", "scratch/idea.py",
                                       "RELEASE.md", "docs/side.md"};

// `$f` is a file path, and `$a` and `$b` are new markers.
constexpr std::array k_tracked_states{"",
                                      "",
                                      R"(work "$f" $a)",
                                      R"(work "$f" $a)",
                                      R"(work "$f" $a; git add "$f")",
                                      R"(work "$f" $a; git add "$f"; work "$f" $b)",
                                      R"(work "$f" $a; git add "$f"; git show "HEAD:$f" > "$f")",
                                      R"(rm "$f")",
                                      R"(git rm -q --cached "$f"; work "$f" $a)"};
constexpr std::array k_untracked_states{"",
                                        R"(work "$f" $a)",
                                        R"(work "$f" $a)",
                                        R"(work "$f" $a; git add "$f")",
                                        R"(work "$f" $a; git add -N "$f")",
                                        R"(work "$f" $a; git add "$f"; rm "$f")"};

class GitCaseGenerator {
public:
    explicit GitCaseGenerator(unsigned seed) : m_random_engine(seed) {}

    std::string generate_setup_script() {
        std::string script;
        for (int count = generate_integer(3); count > 0; --count) {
            const std::string name = create_marker("");
            script += kit::concat("work CHANGELOG.md ", name, "; git stash -qm 'Add ", name, "'\n");
        }
        script += kit::concat("git switch -qc side; commit docs/side.md ", create_marker(""), '\n',
                              choose_item({"", "git push -qu origin side", "git tag keep"}),
                              "\ngit switch -q main\n", choose_item({"", "", "", "git switch -qd"}),
                              '\n');
        for (int count = generate_integer(3); count > 0; --count) {
            const std::string name = create_marker("");
            script += kit::concat("commit ", name, ".md ", name, '\n');
        }
        for (const char* file : k_tracked_files) {
            script += generate_file_state(file, k_tracked_states);
        }
        for (const char* file : k_untracked_files) {
            script += generate_file_state(file, k_untracked_states);
        }
        return script;
    }

    std::string generate_command() {
        const std::string revision =
            choose_item({"HEAD", "HEAD~1", "side", "origin/release", "v1.0"});
        const std::string paths = choose_item(
            {".", "src", "docs README.md", "'*.py'", "src/app.py", ". ':!src'", "RELEASE.md"});
        const std::string target = choose_item({"side", "merged", "main"});
        return "git " +
               choose_item({
                   kit::concat("reset ", choose_item({"--hard ", "--hard ", "--merge ", "--keep "}),
                               revision),
                   kit::concat("reset -q -- ", paths),
                   kit::concat("checkout ", choose_item({"", revision}), " -- ", paths),
                   kit::concat("checkout --no-overlay ", revision, " -- ", paths),
                   kit::concat("checkout ", choose_item({"-f ", "-f ", "", "-fB side "}), target),
                   kit::concat("switch ", choose_item({"--discard-changes ", "-C side "}), target),
                   kit::concat("restore ", choose_item({"", "-SW ", "-S "}), paths),
                   kit::concat("restore ", choose_item({"", "-SW "}), "-s ", revision, ' ', paths),
                   kit::concat("clean ", choose_item({"-f ", "-fd ", "-fdx ", "-fde '*.py' "}),
                               paths),
                   kit::concat("rm -r ", choose_item({"-f ", "-f --cached ", ""}),
                               choose_item({"src", "docs"})),
                   kit::concat("read-tree --reset -u ", revision),
                   kit::concat("checkout-index -f ", choose_item({"-a", "README.md"})),
                   kit::concat("branch ",
                               choose_item({"-D side", "-f side v1.0", "-M merged side"})),
                   kit::concat("stash ", choose_item({"drop", "drop 1", "clear"})),
                   kit::concat("push origin ",
                               choose_item({":side", ":release", "+v1.0^{}:refs/heads/side",
                                            "-f side:release"})),
               });
    }

    /// Returns the name that a hold uses for the file, commit or stash entry that contains
    /// `marker`.
    std::string get_marker_location(std::string_view marker) const {
        marker.remove_prefix(marker.starts_with("remote-") ? marker.find('-') + 1 : 0);
        const auto file = m_file_by_marker.find(marker);
        return file == m_file_by_marker.end() ? kit::concat("Add ", marker) : file->second;
    }

private:
    int generate_integer(int limit) {
        return static_cast<int>(m_random_engine() % static_cast<unsigned>(limit));
    }

    std::string choose_item(ChoiceList choices) {
        return std::string(std::data(choices)[m_random_engine() % choices.size()]);
    }

    std::string create_marker(std::string_view file) {
        std::string name = kit::concat('w', m_marker_count++, 'x');
        if (!file.empty()) {
            m_file_by_marker[name] = file;
        }
        return name;
    }

    std::string generate_file_state(std::string_view file, std::span<const char* const> states) {
        const std::string first_marker = create_marker(file);
        return kit::concat("f='", file, "' a=", first_marker, " b=", create_marker(file), '\n',
                           states[m_random_engine() % states.size()], '\n');
    }

    std::mt19937 m_random_engine;
    std::map<std::string, std::string, std::less<>> m_file_by_marker;
    int m_marker_count = 0;
};

unsigned get_environment_number(const char* name, unsigned default_value) {
    const std::string text(kit::get_environment_variable(name));
    return text.empty() ? default_value : static_cast<unsigned>(std::stoul(text));
}

bool has_stake_for_location(const Sandbox& sandbox, const LossPrediction& prediction,
                            const std::string& location) {
    return std::ranges::any_of(prediction.stakes, [&](const Json& stake) {
        const std::string kind = stake["kind"].get_text();
        if (location.starts_with("Add ")) {
            return kind != "path" && kind != "staged";
        }
        return stake["name"].get_text() == location ||
               (kind == "path" &&
                kit::is_in_directory(sandbox.get_path(location), stake["path"].get_text()));
    });
}

} // namespace

TEST_CASE("a hold says what running the command loses") {
    const unsigned first_seed = get_environment_number("SEED", 1);
    for (unsigned seed = first_seed; seed < first_seed + get_environment_number("ROUNDS", 12);
         ++seed) {
        GitCaseGenerator generator(seed);
        const std::string setup = generator.generate_setup_script();
        const std::string command = generator.generate_command();
        const Sandbox sandbox(FixtureKind::clean);
        sandbox.write_file("~/.config/gatehouse/config.json",
                           R"({"plugins": {"destructive-git": {"passWhenNothingLost": true}}})");
        run_setup_script(sandbox, setup);
        const std::string state = sandbox.run_script("git status -sb");
        const LossPrediction prediction = predict_loss(sandbox, command);
        const ExecutionResult execution = execute_command(sandbox, command);
        INFO("seed " << seed << '\n'
                     << state << "$ " << command << '\n'
                     << prediction.format_impact());

        std::vector<std::string> locations;
        for (const std::string& marker : execution.lost_markers) {
            locations.push_back(generator.get_marker_location(marker));
            CHECK_THAT(prediction.format_impact(), Catch::Contains(locations.back()));
            CHECK(has_stake_for_location(sandbox, prediction, locations.back()));
        }
        if (!execution.succeeded) {
            continue;
        }
        CHECK(prediction.is_held == !execution.lost_markers.empty());
        for (const std::string& item : prediction.impact_items) {
            const bool is_lost = std::ranges::any_of(
                locations, [&](const std::string& location) { return item.contains(location); });
            const bool is_recoverable =
                item.ends_with("(another ref has it)") || item.ends_with("(regenerable, no undo)");
            INFO(item);
            CHECK((is_lost || is_recoverable));
        }
    }
}

} // namespace gatehouse::test
