// Runs random programs, which the hook cannot read, in random repositories, and then takes them
// back with `undo` or `rewind`.
#include "checkpoint_helpers.hpp"
#include "generator.hpp"

#include <gatehouse/kit/directories.hpp>

#include <map>

namespace gatehouse::test {
namespace {

/// The value of each file, index entry, ref and stash entry, by "KIND NAME".
using ProjectState = std::map<std::string, std::string>;

constexpr std::string_view k_ignored_and_nested_script = R"sh(
    echo last > last; git add last; git commit -qm Last -- last
    printf '%s\n' .env data/ node_modules/ nested/ > .git/info/exclude
    mkdir -p data/raw node_modules/left; echo A=1 > .env; chmod 600 .env; seq 50 > data/raw/rows.csv
    echo cached > node_modules/left/index.js
    git init -q --template= -b main nested; cd nested
    echo kept > kept; echo inner > inner; git add .
    git -c user.name=Dev -c user.email=dev@example.invalid commit -qm Inner
    echo edit >> inner; echo loose > loose; cd ..
)sh";

const ChoiceList& get_statement_templates() {
    static const ChoiceList choices{
        "rm -f FILE LOOSE",
        "rm -rf DIRECTORY",
        "rm -rf data .env",
        "rm -rf nested/*",
        "find DIRECTORY -type f -delete",
        ": > FILE",
        "echo other-N > LOOSE",
        "echo other-N > .env",
        "echo more-N >> data/raw/rows.csv",
        "sed -i 's/./X/' FILE",
        "chmod 755 FILE LOOSE",
        "chmod 600 FILE",
        "mv -f LOOSE FILE",
        "mv DIRECTORY moved",
        "rm -f LOOSE; ln -s FILE LOOSE",
        "rm -f FILE; mkdir FILE; echo inside-N > FILE/inside",
        "rm -rf DIRECTORY; echo file-N > DIRECTORY",
        "rm -rf data; mkdir -p ../outside/raw; ln -s ../outside data",
        "mkdir -p made/deep; echo made-N > made/deep/file",
        "git add -A",
        "git reset -q",
        "git reset -q --hard",
        "git checkout -q -- .",
        "git clean -qfd",
        "git clean -qfdx -e node_modules",
        "git rm -qrf DIRECTORY",
        "git stash -qu",
        "git stash drop -q",
        "git stash clear",
        "git branch -qD side",
        "git reset -q --hard HEAD~1",
        "git -C nested reset -q --hard",
        "git -C nested clean -qf",
        "git -C nested add -A",
    };
    return choices;
}

std::string generate_program(UndoCaseGenerator& generator, bool may_move_head) {
    std::string program = "umask 022; set +e; exec 2> /dev/null\n";
    for (std::size_t count = 1 + generator.generate_integer(3); count > 0; --count) {
        program +=
            generator.expand_template(generator.choose_item(get_statement_templates())) + '\n';
    }
    if (may_move_head) {
        program +=
            generator.choose_item({"git commit -qam Program", "git switch -qf side", "", ""});
    }
    return program + "\ntrue\n";
}

void add_file_states(ProjectState& state, const Sandbox& sandbox, const std::string& directory) {
    for (const kit::DirectoryEntry& entry :
         kit::read_directory(sandbox.get_path(directory)).value()) {
        const std::string name = kit::join_path(directory, entry.name);
        const std::string path = sandbox.get_path(name);
        if (entry.type == S_IFLNK) {
            state["file " + name] = "link to " + kit::read_link_target(path).value();
        } else if (entry.type == S_IFREG) {
            state["file " + name] =
                kit::concat("mode ", kit::get_link_status(path).value().st_mode & ALLPERMS, ": ",
                            sandbox.read_file(name));
        } else if (entry.name != ".git") {
            add_file_states(state, sandbox, name);
        }
    }
}

ProjectState read_project_state(const Sandbox& sandbox) {
    ProjectState state;
    add_file_states(state, sandbox, ".");
    const std::string listing = sandbox.run_script(R"sh(
        git ls-files --format='index %(path)%x09%(objectmode) %(objectname)'
        git -C nested ls-files --format='index nested/%(path)%x09%(objectmode) %(objectname)'
        git for-each-ref --format='ref %(refname)%09%(objectname)' refs/heads
        git stash list --format='stash %H%x09%gs')sh");
    for (std::string_view line : kit::split_lines(listing)) {
        const std::string key(kit::take_field(line, '\t'));
        state[key] = line;
    }
    return state;
}

/// Returns the items of `state` whose key starts with one of `prefixes`.
ProjectState filter_state(ProjectState state, ChoiceList prefixes) {
    std::erase_if(state, [&](const auto& item) {
        return std::ranges::none_of(
            prefixes, [&](std::string_view prefix) { return item.first.starts_with(prefix); });
    });
    return state;
}

/// Returns a line for each item of `expected` that `actual` lacks or has with another value.
std::string format_missing_items(const ProjectState& expected, const ProjectState& actual) {
    std::string lines;
    for (const auto& [key, value] : expected) {
        const auto found = actual.find(key);
        if (found == actual.end() || found->second != value) {
            const std::string line =
                kit::concat(key, ": expected ", value.substr(0, 80), ", found ",
                            found == actual.end() ? "nothing" : found->second.substr(0, 80));
            lines += kit::escape_control_characters(line) + '\n';
        }
    }
    return lines;
}

void check_equal_states(const ProjectState& expected, const ProjectState& actual) {
    ProjectState extra = actual;
    std::erase_if(extra, [&](const auto& item) { return expected.contains(item.first); });
    CHECK_THAT(format_missing_items(expected, actual) +
                   (extra.empty() ? "" : "unexpected:\n" + format_missing_items(extra, {})),
               Catch::Equals(""));
}

void check_rewind(const Sandbox& sandbox, const ProjectState& before, const ProjectState& after) {
    INFO(run_successfully(sandbox, {"rewind", "--yes"}));
    ProjectState expected = filter_state(before, {"file", "index"});
    expected.merge(filter_state(after, {"ref", "stash"}));
    check_equal_states(expected, read_project_state(sandbox));
    if (expected != after) {
        INFO(run_successfully(sandbox, {"undo", "--yes"}));
        check_equal_states(after, read_project_state(sandbox));
    }
}

/// Undo leaves the files that the program created, so `before` must be a subset of the result.
void check_undo(const Sandbox& sandbox, const ProjectState& before, const ProjectState& after) {
    const kit::ProcessResult result = sandbox.run_gatehouse({"undo", "--yes"});
    INFO(result.output << result.error_output);
    const ProjectState restored = read_project_state(sandbox);
    const ChoiceList other_kinds{"file", "ref", "stash"};
    CHECK_THAT(format_missing_items(filter_state(before, other_kinds), restored),
               Catch::Equals(""));
    // A call that only stages has no history entry.
    if (filter_state(before, other_kinds) != filter_state(after, other_kinds) ||
        result.status == 0) {
        check_equal_states(filter_state(before, {"index"}), filter_state(restored, {"index"}));
    }
}

TEST_CASE("Undo and rewind take back random programs", "[checkpoint-property]") {
    const unsigned first_seed = get_environment_number("SEED", 1);
    for (unsigned seed = first_seed; seed < first_seed + get_environment_number("ROUNDS", 6);
         ++seed) {
        UndoCaseGenerator generator(seed);
        const Sandbox sandbox;
        sandbox.run_script(kit::concat(generate_repository_script(generator),
                                       "mkdir -p .git/info\n", k_ignored_and_nested_script));
        send_prompt(sandbox, "Tidy the project.");
        const bool is_rewind = seed % 2 == 0;
        const ProjectState before = read_project_state(sandbox);
        std::string programs;
        for (std::size_t count = is_rewind ? 1 + generator.generate_integer(3) : 1; count > 0;
             --count) {
            const std::string program = generate_program(generator, is_rewind);
            programs += program;
            run_opaque_call(sandbox, program);
        }
        INFO("SEED=" << seed << ":\n" << programs);
        if (is_rewind) {
            check_rewind(sandbox, before, read_project_state(sandbox));
        } else {
            check_undo(sandbox, before, read_project_state(sandbox));
        }
    }
}

} // namespace
} // namespace gatehouse::test
