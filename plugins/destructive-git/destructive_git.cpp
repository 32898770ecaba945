// Holds git commands that would lose work. This file declares the plugin's trigger patterns.
#include "commands.hpp"
#include "script_analyzer.hpp"

#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>

namespace gatehouse::git {
namespace {

/// Returns a regex that matches any subcommand followed by its trigger pattern. Global options may
/// contain any character, including spaces.
std::string make_subcommand_trigger_pattern() {
    StringList alternatives;
    for (const Subcommand& subcommand : list_subcommands()) {
        if (subcommand.trigger_pattern != k_no_trigger) {
            alternatives.push_back(kit::join(kit::split(subcommand.name, ' '), " (?:-\\S+ )*"));
            alternatives.back() += subcommand.trigger_pattern;
        }
    }
    return kit::concat("^git (?:-.* )?(?:", kit::join(alternatives, "|"), ")");
}

struct DestructiveGitPlugin {
    static constexpr const char* summary = "Holds git commands that would lose work";
    static constexpr std::uint32_t flags = GH_PLUGIN_MERGES_LAYERS;

    static void declare(sdk::Declare& plan) {
        const std::optional<GitSettings> settings = merge_settings(plan);
        if (!settings) {
            return;
        }
        plan.add_check({.on = {sdk::Event::before_other_tool}, .guards = true})
            .watch(sdk::Stream::tool, "^ExitWorktree$")
            .keep(kit::pack(GitSettings()));
        plan.add_check({.on = {sdk::Event::before_shell}, .guards = true, .local_files = true})
            .watch(sdk::Stream::commands, make_subcommand_trigger_pattern())
            .watch(sdk::Stream::commands, kit::make_git_alias_pattern())
            // Git config may force a plain push. Pushes are frequent, so they have a separate,
            // short pattern. A push with an unknown word may reach a protected branch.
            .watch(sdk::Stream::commands, settings->protected_branches.empty()
                                              ? "^git (?:-.* )?push(?: [^$`]*)?$"
                                              : "^git (?:-.* )?push(?: |$)")
            // Matches `git-reset`, `patch -R` and `$GIT reset`.
            .watch(sdk::Stream::commands,
                   R"(^(?:git-|patch (?:.* )?(?:-\w*R|--rev)|[$`][^ ]*(?: \S+){0,2}?(?:git|GIT)))")
            .keep(kit::pack(*settings));
    }

    static void check(sdk::Call& call) {
        evaluate_git_commands(call, kit::unpack<GitSettings>(call.data()));
    }
};

} // namespace
} // namespace gatehouse::git

GATEHOUSE_PLUGIN(gatehouse::git::DestructiveGitPlugin);
