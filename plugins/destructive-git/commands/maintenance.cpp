// Stash commands, and commands that delete git's recovery data: reflogs and unreachable objects.
#include "commands.hpp"
#include "measure/retained_changes.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::git {
namespace {

constexpr std::string_view k_stash_ref = "refs/stash";

constexpr RiskRule k_drop_stash_rule{
    .rule = "drop-stash",
    .reason = "deletes stashed work.",
    .lesson = "A stash entry is usually the only copy, and every work tree shares the one list.",
    .alternative = "Use `git stash pop`, which drops an entry only once it is applied, or keep it "
                   "with `git stash branch NAME`."};

constexpr RiskRule k_prune_rule{
    .rule = "prune",
    .reason = "forgets commits that could still be recovered.",
    .lesson = "Reflogs and unreachable objects are how a bad reset, rebase or drop gets undone.",
    .alternative = "Run plain `git gc`, which keeps recent ones."};

/// A snapshot keeps the pruned commits, but not the reflog entries or other unreachable objects.
void set_prune_rule(GitCommandContext& context) {
    context.set_risk_rule(k_prune_rule);
    context.loss.exceeds_stakes = true;
}

/// Returns `name` in the form that git lists: "1" and "refs/stash@{1}" become "stash@{1}".
std::string get_stash_operand(const GitCommandContext& context) {
    return kit::normalize_stash_name(
        context.arguments.operands.empty() ? "" : context.arguments.operands.front().text);
}

/// Formats the file names in `entry`. They identify it, since most entries have the default
/// message.
std::string format_stash_files(const GitCommandContext& context, std::string_view entry) {
    constexpr std::size_t k_max_detailed_entry_count = 10;
    constexpr std::size_t k_max_file_list_length = 80;
    if (context.loss.items.size() >= k_max_detailed_entry_count) {
        return "";
    }
    const auto names = context.get_repository().get_git().run_command(
        {"diff-tree", "-r", "-z", "--name-only", kit::concat(entry, "^"), std::string(entry)});
    const std::string file_list = kit::join(kit::split(names.value_or(""), '\0'), ", ");
    return file_list.empty()
               ? ""
               : kit::concat("  (", kit::truncate_text(file_list, k_max_file_list_length), ')');
}

void evaluate_stash_drop(GitCommandContext& context) {
    const std::string name = get_stash_operand(context);
    const auto history = context.script_context->get_prior_commands();
    // An apply followed by a drop of the same entry is equivalent to a pop.
    if (!history.empty() && history.back().is_guaranteed &&
        history.back().state_change.applied_stash == name) {
        context.state_change.flags |= GH_GIT_MODIFIES_WORK_TREE;
        return;
    }
    context.set_risk_rule(k_drop_stash_rule);
    const std::array newest_entry{sdk::Word{.text = "0"}};
    measure_stash_drop(context, context.arguments.operands.empty() ? WordSpan(newest_entry)
                                                                   : context.arguments.operands);
}

void evaluate_stash_clear(GitCommandContext& context) {
    context.set_risk_rule(k_drop_stash_rule);
    measure_stash_drop(context, {});
}

/// Returns the `rev-list` option for the expiry date in `date_argument`, or else in `config_key`.
/// Returns an empty string if everything expires, and nullopt if nothing does.
std::optional<std::string> make_expiry_filter(GitCommandContext& context,
                                              std::optional<sdk::Word> date_argument,
                                              std::string_view config_key) {
    const std::string date =
        date_argument
            ? context.resolve_word(*date_argument, "now")
            : std::string(
                  context.get_repository().get_git().find_setting(config_key).value_or("never"));
    if (kit::is_one_of(date, {"never", "false"})) {
        return std::nullopt;
    }
    return kit::is_one_of(date, {"now", "all", "0"}) ? "" : "--until=" + date;
}

StringList list_commits(const GitCommandContext& context, StringList arguments,
                        std::string_view date_filter, std::string_view input = {}) {
    if (!date_filter.empty()) {
        arguments.insert(arguments.begin() + 1, std::string(date_filter));
    }
    const std::string listing = context.get_repository().run_git(arguments, input);
    return {std::from_range, kit::split_lines(listing) | std::views::transform([](auto line) {
                                 return std::string(line);
                             })};
}

/// Measures expiring the reflogs of `refs`, or of all refs if `refs` is empty.
void measure_reflog_expiry(GitCommandContext& context, StringList refs,
                           const std::string& date_filter, bool includes_stash) {
    const auto is_stash = [](const std::string& name) {
        return kit::is_one_of(name, {"stash", k_stash_ref});
    };
    StringList stash_commits;
    if (context.get_repository().get_refs().contains(k_stash_ref)) {
        stash_commits =
            list_commits(context, {"rev-list", "-g", std::string(k_stash_ref), "--"}, "");
        if (includes_stash && (refs.empty() || std::ranges::any_of(refs, is_stash))) {
            measure_stash_drop(context, {}, date_filter);
        }
    }
    StringList arguments{"rev-list", "-g", "--ignore-missing",
                         refs.empty() ? "--all" : "--end-of-options"};
    arguments.append_range(refs);
    measure_orphaned_commits(context,
                             list_commits(context, append_pathspecs(arguments, {}), date_filter),
                             {}, stash_commits);
}

/// Considers only an explicit expiry date, because git's default expiry is routine maintenance.
std::optional<std::string> make_reflog_expiry_filter(GitCommandContext& context) {
    const auto expiry_filter =
        make_expiry_filter(context, context.arguments.find_value("expire"), "gc.reflogexpire");
    const auto unreachable_filter = make_expiry_filter(
        context, context.arguments.find_value("expire-unreachable"), "gc.reflogexpireunreachable");
    return unreachable_filter && expiry_filter != "" ? unreachable_filter : expiry_filter;
}

void evaluate_reflog_expire(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("dry-run") ||
        (arguments.operands.empty() && !arguments.has_option("all"))) {
        return;
    }
    set_prune_rule(context);
    if (const auto date_filter = make_reflog_expiry_filter(context)) {
        // Configured expiry dates do not apply to the stash.
        measure_reflog_expiry(context, copy_word_texts(arguments.operands), *date_filter,
                              arguments.has_option("expire") ||
                                  arguments.has_option("expire-unreachable"));
    }
}

void evaluate_reflog_drop(GitCommandContext& context) {
    set_prune_rule(context);
    measure_reflog_expiry(context, copy_word_texts(context.arguments.operands), "", true);
}

void evaluate_reflog_delete(GitCommandContext& context) {
    if (context.arguments.has_option("dry-run")) {
        return;
    }
    for (const sdk::Word& entry : context.arguments.operands) {
        if (kit::normalize_stash_name(entry.text).starts_with("stash@")) {
            context.set_risk_rule(k_drop_stash_rule);
            measure_stash_drop(context, {&entry, 1});
            continue;
        }
        set_prune_rule(context);
        if (const std::string commit =
                context.get_repository().resolve_commit(context.resolve_word(entry, k_head));
            !commit.empty()) {
            measure_orphaned_commits(context, {commit});
        }
    }
}

void measure_pruned_commits(GitCommandContext& context,
                            const std::optional<std::string>& date_filter) {
    if (!date_filter) {
        return;
    }
    const std::string fsck_output = context.get_repository().run_git(
        {"fsck", "--connectivity-only", "--dangling", "--no-progress"});
    std::string dangling_commits;
    for (const std::string_view line : kit::split_lines(fsck_output)) {
        if (line.starts_with("dangling commit ")) {
            dangling_commits.append(line.substr(line.rfind(' ') + 1)).push_back('\n');
        }
    }
    if (!dangling_commits.empty()) {
        measure_orphaned_commits(
            context,
            list_commits(context, {"rev-list", "--no-walk", "--stdin"}, *date_filter,
                         dangling_commits),
            {}, list_commits(context, {"rev-list", "--no-walk", "--reflog", "--all"}, ""));
    }
}

void evaluate_gc(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    if (arguments.has_option("auto") ||
        (!context.has_known_directory() && !arguments.find_value("prune"))) {
        return;
    }
    set_prune_rule(context);
    // Configured expiry dates count as routine maintenance, unless they expire everything
    // immediately.
    if (make_reflog_expiry_filter(context) == "") {
        measure_reflog_expiry(context, {}, "", false);
    }
    const auto date_filter =
        make_expiry_filter(context, arguments.find_value("prune"), "gc.pruneexpire");
    if (!arguments.has_option("no-prune") && (arguments.find_value("prune") || date_filter == "")) {
        measure_pruned_commits(context, date_filter);
    }
}

void evaluate_prune(GitCommandContext& context) {
    if (!context.arguments.has_option("dry-run")) {
        set_prune_rule(context);
        const sdk::Word date =
            context.arguments.find_value("expire").value_or(sdk::Word{.text = "now"});
        measure_pruned_commits(context, make_expiry_filter(context, date, ""));
    }
}

void evaluate_repack(GitCommandContext& context) {
    const kit::ParsedArguments& arguments = context.arguments;
    const auto date = arguments.find_value("cruft-expiration");
    if (arguments.has_option("d") &&
        (date || (arguments.has_option("a") && !arguments.has_option("keep-unreachable")))) {
        set_prune_rule(context);
        measure_pruned_commits(
            context, make_expiry_filter(context, date.value_or(sdk::Word{.text = "now"}), ""));
    }
}

constexpr std::array k_maintenance_subcommands = std::to_array<Subcommand>({
    {"stash drop", k_always_trigger, evaluate_stash_drop},
    {"stash clear", k_always_trigger, evaluate_stash_clear},
    {"stash", k_no_trigger, nullptr},
    {"reflog expire", k_always_trigger, evaluate_reflog_expire,
     "n|dry-run all expire= expire-unreachable="},
    {"reflog delete", k_always_trigger, evaluate_reflog_delete, "n|dry-run"},
    {"reflog drop", k_always_trigger, evaluate_reflog_drop},
    {"gc", k_always_trigger, evaluate_gc, "prune? no-prune auto aggressive"},
    {"prune", k_always_trigger, evaluate_prune, "n|dry-run expire= exclude-promisor-objects"},
    {"repack", k_always_trigger, evaluate_repack,
     "a d A|k|cruft|keep-unreachable unpack-unreachable|cruft-expiration="},
    {"config", k_no_trigger, nullptr},
});

} // namespace

void measure_stash_drop(GitCommandContext& context, WordSpan names, std::string_view date_filter) {
    context.add_uncertainty_if_preceded_by(GH_GIT_ADDS_STASH, "adds an entry");
    // A stash index identifies a known entry only if no prior command renumbers the list.
    bool drops_all = names.empty();
    if (!drops_all && context.find_prior_command(GH_GIT_REMOVES_STASH) != nullptr) {
        drops_all = context.loss.is_worst_case = true;
    }
    std::set<std::string> requested_names;
    for (const sdk::Word& name : names) {
        drops_all = drops_all || !name.known;
        requested_names.insert(kit::normalize_stash_name(context.resolve_word(name, "")));
    }
    Repository& repo = context.get_repository();
    if (context.find_prior_command(GH_GIT_ADDS_STASH) != nullptr &&
        !repo.get_git().get_work_tree().empty()) {
        for (const kit::GitStatusEntry& entry :
             unwrap_or_throw(repo.get_git().read_status({})).entries) {
            context.loss.stakes.push_back({.path = repo.make_absolute_path(entry.path)});
        }
    }
    if (!repo.get_refs().contains(k_stash_ref)) {
        return;
    }
    const StringList objects =
        repo.resolve_objects({requested_names.begin(), requested_names.end()});
    // One entry that is not applied holds the command, so the later ones are not compared.
    bool is_each_applied = context.loss.uncertainties.empty();
    for (std::string_view line :
         list_commits(context, {"log", "-g", "--format=%H %gd %gs", std::string(k_stash_ref), "--"},
                      date_filter)) {
        const std::string_view object = kit::take_field(line, ' ');
        const std::string_view name = kit::take_field(line, ' ');
        if (drops_all || std::ranges::contains(objects, object)) {
            is_each_applied = is_each_applied && is_stash_applied(repo, std::string(object));
            context.loss.items.push_back(
                {.kind = WorkLoss::Kind::stash,
                 .text = kit::concat(name, ' ', line, format_stash_files(context, object)),
                 .is_expendable = is_each_applied});
            context.loss.stakes.push_back({.kind = sdk::Stake::Kind::stash,
                                           .path = repo.get_root(),
                                           .name = std::string(line),
                                           .object = std::string(object)});
        }
    }
}

SubcommandSpan get_maintenance_subcommands() {
    return k_maintenance_subcommands;
}

} // namespace gatehouse::git
