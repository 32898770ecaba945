#include "analysis/effects/git_state.hpp"

#include "analysis/effects/command_context.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

using sdk::GitChange;
using sdk::abi::flag;

std::vector<std::string> make_root_pathspecs() {
    return {std::string(kit::k_root_pathspec)};
}

GitChange predict_add(const kit::ParsedArguments& arguments) {
    GitChange change{.flags = GH_GIT_RARELY_FAILS | GH_GIT_REPLACES_STAGED};
    if (arguments.has_option("intent-to-add")) {
        change.flags |= GH_GIT_INTENDS_TO_ADD;
    } else if (arguments.has_option("partly") ||
               !std::ranges::all_of(arguments.operands, &sdk::Word::known)) {
        change.flags |= GH_GIT_MODIFIES_INDEX;
    } else {
        const bool updates_only = arguments.has_option("update");
        change.flags |= flag(!updates_only, GH_GIT_INCLUDES_UNTRACKED) |
                        flag(arguments.has_option("force"), GH_GIT_INCLUDES_IGNORED);
        change.staged_pathspecs =
            arguments.operands.empty() && (updates_only || arguments.has_option("all"))
                ? make_root_pathspecs()
                : copy_word_texts(arguments.operands);
    }
    return change;
}

GitChange predict_commit(const kit::ParsedArguments& arguments) {
    const bool commits_index = arguments.has_option("include") ||
                               (arguments.operands.empty() && !arguments.has_option("only"));
    return {.flags = GH_GIT_CREATES_COMMIT | flag(commits_index, GH_GIT_COMMITS_INDEX),
            .saved_pathspecs = arguments.has_option("all") ? make_root_pathspecs()
                                                           : copy_word_texts(arguments.operands)};
}

GitChange predict_stash_push(const kit::ParsedArguments& arguments,
                             std::span<const sdk::Word> pathspecs) {
    // One pathspec that matches no tracked file makes the whole command fail.
    GitChange change{
        .flags = GH_GIT_ADDS_STASH | flag(pathspecs.size() < 2, GH_GIT_RARELY_FAILS) |
                 flag(arguments.has_option("include-untracked") || arguments.has_option("all"),
                      GH_GIT_INCLUDES_UNTRACKED)};
    if (!arguments.has_option("partly")) {
        change.saved_pathspecs =
            pathspecs.empty() ? make_root_pathspecs() : copy_word_texts(pathspecs);
    }
    return change;
}

GitChange predict_stash(const kit::ParsedArguments& arguments) {
    const std::span operands(arguments.operands);
    if (operands.empty() || arguments.separator_index == 0) {
        return predict_stash_push(arguments, operands);
    }
    const std::string_view action = operands.front().text;
    if (action == "push" || action == "save") {
        // The operands of `save` are its message.
        return predict_stash_push(arguments,
                                  operands.subspan(action == "push" ? 1 : operands.size()));
    }
    if (action == "apply") {
        return {.applied_stash =
                    kit::normalize_stash_name(operands.size() > 1 ? operands[1].text : "")};
    }
    if (action == "pop" || action == "branch") {
        return {.flags = GH_GIT_MODIFIES_WORK_TREE | GH_GIT_REMOVES_STASH};
    }
    if (kit::is_one_of(action, {"drop", "clear", "list", "show"}) || arguments.options.empty()) {
        return {.flags = flag(action == "drop", GH_GIT_REMOVES_STASH)};
    }
    return predict_stash_push(arguments, operands);
}

GitChange predict_reset(const kit::ParsedArguments& arguments) {
    const auto mode_option =
        std::ranges::find_last_if(arguments.options, [](const kit::ParsedOption& option) {
            return kit::is_one_of(option.name, {"soft", "mixed", "hard", "merge", "keep"});
        });
    const std::string_view mode =
        mode_option.empty() || mode_option.front().negated ? "mixed" : mode_option.front().name;
    // The content of the commits that the branch leaves becomes unsaved work.
    const bool rewinds = arguments.operands.size() == 1 && arguments.separator_index != 0 &&
                         arguments.operands[0].text.find_first_of("~^") != std::string_view::npos;
    return {.flags = GH_GIT_REPLACES_STAGED |
                     flag(mode == "mixed" || mode == "keep", GH_GIT_UNSTAGES) |
                     flag(rewinds && mode == "mixed", GH_GIT_MODIFIES_WORK_TREE) |
                     flag(rewinds && mode == "soft", GH_GIT_MODIFIES_INDEX)};
}

/// Handles `restore` and `rm`.
GitChange predict_unstaging(const kit::ParsedArguments& arguments) {
    const bool unstages = arguments.has_option("cached") && !arguments.has_option("worktree");
    return {.flags = GH_GIT_REPLACES_STAGED | flag(unstages, GH_GIT_UNSTAGES)};
}

GitChange predict_read_tree(const kit::ParsedArguments& arguments) {
    return {.flags = flag(!arguments.has_option("u"), GH_GIT_UNSTAGES)};
}

GitChange predict_apply(const kit::ParsedArguments& arguments) {
    return {.flags =
                arguments.has_option("cached") ? GH_GIT_MODIFIES_INDEX : GH_GIT_MODIFIES_WORK_TREE};
}

GitChange predict_update_index(const kit::ParsedArguments& arguments) {
    return {.flags = flag(arguments.has_option("no-skip-worktree"), GH_GIT_CLEARS_SKIP_WORKTREE)};
}

GitChange predict_init(const kit::ParsedArguments&) {
    return {.flags = GH_GIT_CREATES_REPOSITORY};
}

GitChange predict_config(const kit::ParsedArguments& arguments) {
    std::span operands(arguments.operands);
    if (!operands.empty() && operands.front().is("set")) {
        operands = operands.subspan(1);
    }
    if (operands.size() != 2 || !operands.front().text.contains('.')) {
        return {};
    }
    return {.setting = kit::concat(operands[0].text, '=', operands[1].text)};
}

struct GitChangePredictor {
    std::string_view subcommand;
    GitChange (*predict)(const kit::ParsedArguments&);
    /// The options that matter or take a value. With `inert`, the subcommand makes no such change.
    std::string_view options{};
    /// The operands are pathspecs, so the values of unknown ones are predicted.
    bool takes_pathspecs = false;
};

constexpr std::array k_git_change_predictors = std::to_array<GitChangePredictor>({
    {"add", predict_add,
     "A|all u|update f|force n|dry-run|inert N|intent-to-add "
     "p|patch|i|interactive|pathspec-from-file|partly",
     true},
    {"commit", predict_commit,
     "a|all o|only i|include p|patch|interactive|dry-run|inert m|message= F|file= C|reuse-message= "
     "c|reedit-message= t|template= author= date= fixup= squash= trailer= cleanup= S|gpg-sign? "
     "u|untracked-files? amend allow-empty",
     true},
    {"stash", predict_stash,
     "m|message= u|include-untracked a|all q|quiet "
     "k|keep-index p|patch|S|staged|pathspec-from-file|partly",
     true},
    {"reset", predict_reset, "soft mixed hard merge keep pathspec-from-file= U|unified="},
    {"restore", predict_unstaging, "s|source= S|staged|cached W|worktree"},
    {"rm", predict_unstaging, "cached n|dry-run|inert"},
    {"read-tree", predict_read_tree, "u reset n|dry-run|prefix|index-output|inert?"},
    {"apply", predict_apply, "stat|numstat|summary|dry-run|check|inert cached p= C="},
    {"update-index", predict_update_index, "no-skip-worktree"},
    {"init", predict_init},
    {"config", predict_config, "f|file= t|type= unset|unset-all|get-all|get-regexp|get|inert"},
});

/// Replaces each unknown word of `operands` with its predicted values, stored in `arena`.
void expand_pathspecs(const CommandContext& context, std::vector<sdk::Word>& operands,
                      kit::Arena& arena) {
    for (const sdk::Word& word : std::exchange(operands, {})) {
        const auto values = word.known ? std::nullopt : predict_word_values(context, word);
        if (!values || values->empty()) {
            operands.push_back(word);
            continue;
        }
        for (const std::string& value : *values) {
            operands.push_back({.text = arena.copy_string(value)});
        }
    }
}

GitChange predict_subcommand_change(const CommandContext& context,
                                    const kit::GitInvocation& invocation) {
    const auto* const predictor = std::ranges::find(
        k_git_change_predictors, invocation.words.front().text, &GitChangePredictor::subcommand);
    if (predictor == k_git_change_predictors.end()) {
        return {};
    }
    const std::string options = kit::concat(predictor->options, " h|help");
    kit::ParsedArguments arguments = kit::parse_arguments(
        std::span(invocation.words).subspan(1),
        {.options = options, .allows_abbreviations = true, .allows_negations = true});
    if (arguments.has_option("inert") || arguments.has_option("help")) {
        return {};
    }
    kit::Arena arena;
    if (predictor->takes_pathspecs) {
        expand_pathspecs(context, arguments.operands, arena);
    }
    GitChange change = predictor->predict(arguments);
    // A variable such as GIT_WORK_TREE or GIT_INDEX_FILE may direct the change elsewhere.
    if (change != GitChange{} && invocation.location.environment.empty() &&
        invocation.unknown_directory_reason.empty()) {
        change.directory = invocation.location.directory;
    }
    return change;
}

} // namespace

std::optional<std::string_view>
GitState::find_alias(kit::GitLocation location, std::string_view name, kit::Deadline deadline) {
    if (!kit::is_directory(location.directory)) {
        location.directory = m_default_directory;
    }
    location.options.insert_range(location.options.begin(), m_alias_options);
    const std::string key = kit::concat(location.directory, '\0', kit::join(location.options, "\n"),
                                        '\0', kit::join(location.environment, "\n"));
    auto config = m_configs.find(key);
    if (config == m_configs.end()) {
        config = m_configs.emplace(key, kit::Git::open(std::move(location), deadline)).first;
    }
    // If git cannot read its config, the command itself fails and changes nothing.
    return config->second ? kit::find_git_alias(*config->second, name) : std::nullopt;
}

kit::GitInvocation GitState::resolve_invocation(const CommandContext& context) {
    kit::GitInvocation invocation = kit::make_git_invocation(*context.command);
    const auto lookup_alias = [&](std::string_view name) {
        return context.is_past_deadline() ? std::nullopt
                                          : find_alias(invocation.location, name, context.deadline);
    };
    if (invocation.expand_aliases(*context.command, m_arena, lookup_alias)) {
        invocation.words.clear();
    }
    return invocation;
}

void GitState::record_command(const CommandContext& context) {
    const sdk::Command& command = *context.command;
    kit::GitInvocation invocation;
    if (kit::is_git_command(command)) {
        invocation = resolve_invocation(context);
    } else if (command.program() == "patch" && !command.function) {
        invocation = kit::make_git_invocation(command);
        invocation.words.insert(invocation.words.begin(), {.text = "apply"});
    }
    GitChange change =
        invocation.words.empty() ? GitChange{} : predict_subcommand_change(context, invocation);
    if (const std::string setting = kit::to_lowercase(change.setting);
        setting.starts_with("alias.") || setting.starts_with("help.autocorrect=")) {
        m_alias_options.insert(m_alias_options.end(), {"-c", change.setting});
    }
    m_changes.push_back(std::move(change));
}

} // namespace gatehouse::analysis
