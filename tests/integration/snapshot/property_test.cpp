// Holds, executes and undoes a random destructive command in a random repository.
#include "generator.hpp"
#include "support/sandbox.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using kit::concat;

/// Omits directories: like git, undo does not track a directory that has no files to save.
constexpr std::string_view k_fingerprint_script = R"sh(
    find . -name .git -prune -o ! -type d -printf '%y %m %p %l\n' | sort
    find . -name .git -prune -o -type f -print0 | sort -z | xargs -0r cksum
    git ls-files --stage; git status --porcelain; git for-each-ref; git symbolic-ref HEAD
    git stash list --format='%H %gs'; git fsck --no-dangling --no-progress 2>&1)sh";

constexpr std::string_view k_prune_script =
    "[ ! -d .git ] || { git reflog expire --expire-unreachable=now HEAD main; "
    "git prune --expire=now; }";

const ChoiceList& get_command_templates() {
    static const ChoiceList choices{
        "git reset --hard",
        "git reset --hard HEAD~1",
        "git reset --hard HEAD~2",
        "git reset --hard side",
        "git clean -fd",
        "git clean -f DIRECTORY",
        "git checkout -- .",
        "git checkout HEAD -- DIRECTORY",
        "git restore .",
        "git restore --staged --worktree .",
        "git rm -rf DIRECTORY",
        "git checkout -f",
        "git stash drop",
        "git stash drop 'stash@{1}'",
        "git stash clear",
        "git branch -D side",
        "git branch -f side",
        "rm -rf DIRECTORY",
        "rm -rf .git",
        "rm -f FILE LOOSE",
        "rm -rf ./*",
        "echo blank > FILE",
        "truncate -cs 0 FILE",
        "cp ../spare FILE",
        "find DIRECTORY -type f -delete",
    };
    return choices;
}

/// Returns the lines of `text` that are not in `other`.
std::string subtract_lines(std::string_view text, std::string_view other) {
    auto lines = kit::split_lines(text);
    std::erase_if(lines,
                  [&](auto line) { return std::ranges::contains(kit::split_lines(other), line); });
    return kit::join(lines, "\n");
}

TEST_CASE("Undo brings back the same bytes, modes, index and refs", "[property]") {
    const unsigned first_seed = get_environment_number("SEED", 1);
    unsigned undo_count = 0;
    for (unsigned seed = first_seed; seed < first_seed + get_environment_number("ROUNDS", 10);
         ++seed) {
        UndoCaseGenerator generator(seed);
        const Sandbox sandbox;
        const std::string setup_script = generate_repository_script(generator);
        const std::string command =
            generator.expand_template(generator.choose_item(get_command_templates()));
        INFO("SEED=" << seed << ": " << command);
        sandbox.run_script(setup_script);
        const std::string before = sandbox.run_script(k_fingerprint_script);
        const HookReply reply = sandbox.send_bash_event(command);
        CHECK(reply.decision != "deny");
        if (sandbox.run_gatehouse({"undo", "--list"}).output.empty()) {
            continue; // No snapshot was saved.
        }
        sandbox.run_script(concat("umask 022; { ", command, "; } || true\n", k_prune_script));
        const kit::ProcessResult undo_result = sandbox.run_gatehouse({"undo", "--yes"});
        const std::string after =
            sandbox.run_script(concat("set +e", k_fingerprint_script, "; true"));
        INFO(reply.text << '\n' << undo_result.output << undo_result.error_output);
        INFO("lost:\n"
             << subtract_lines(before, after) << "\ngained:\n"
             << subtract_lines(after, before));
        CHECK(bool(after == before));
        undo_count += undo_result.status == 0 ? 1 : 0;
    }
    CHECK(undo_count > 0);
    if (!kit::get_environment_variable("ROUNDS").empty()) {
        WARN(undo_count << " rounds had something to undo");
    }
}

} // namespace
} // namespace gatehouse::test
