// Predicts the paths that `find` would print, delete or pass to a program.
#include "analysis/effects/command_context.hpp"
#include "analysis/effects/find_expression.hpp"

#include <gatehouse/kit/file_classifier.hpp>

#include <unistd.h>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

/// Traverses directories as find would, and collects the files that reach the requested action.
class FindTraversal {
public:
    struct FileMatch {
        PathOperand operand;
        /// The match includes all descendants of the path.
        bool is_recursive = false;
        /// The path is a directory that was not traversed.
        bool is_skipped = false;
    };

    /// `action` is "-delete", "-print" or a program.
    FindTraversal(const CommandContext& context, const FindCommand& find, std::string_view action)
        : m_context(&context), m_find(&find), m_action(action) {}

    std::optional<std::vector<FileMatch>> collect_matches() && {
        for (const PathOperand& start : m_context->expand_operands(m_find->start_paths)) {
            const bool follows_links = m_find->follows_all_links || m_find->follows_start_links;
            const std::string path = m_context->resolve_operand(
                start, follows_links ? SymlinkPolicy::follow : SymlinkPolicy::no_follow);
            const auto info = kit::get_link_status(m_context->state->get_current_path(path));
            if (path.empty()) {
                return std::nullopt;
            }
            if (info || m_context->state->is_directory(path)) {
                visit_file(start.text, path, info ? info->st_mode & S_IFMT : S_IFDIR);
            }
        }
        return m_context->is_past_deadline() ? std::nullopt : std::optional(std::move(m_matches));
    }

private:
    struct ExpressionOutcome {
        Tristate runs_action = Tristate::no;
        bool prunes = false;
    };

    void visit_file(std::string display_path, std::string path, mode_t type) {
        if (const auto info = S_ISLNK(type) && m_find->follows_all_links
                                  ? kit::get_file_status(path)
                                  : std::nullopt) {
            type = info->st_mode & S_IFMT;
            path = kit::resolve_path(path);
        }
        const VisitedFile file{std::move(display_path), m_context->state->get_current_path(path),
                               type};
        ExpressionOutcome outcome;
        if (m_directory_stack.size() >= m_find->min_depth) {
            const Tristate result = evaluate_node(m_find->expression, file, Tristate::yes, outcome);
            outcome.runs_action =
                m_find->has_actions || m_action != "-print" ? outcome.runs_action : result;
        }
        const bool is_recursive = outcome.runs_action == Tristate::yes && m_action == "-delete" &&
                                  S_ISDIR(type) && !m_find->has_tests &&
                                  m_find->max_depth == SIZE_MAX;
        if (outcome.runs_action != Tristate::no) {
            const auto certainty =
                outcome.runs_action == Tristate::yes ? Certainty::exact : Certainty::possible;
            m_matches.push_back(
                {.operand = {file.display_path, certainty, true}, .is_recursive = is_recursive});
        }
        if (S_ISDIR(type) && !is_recursive && (!outcome.prunes || m_find->depth_first)) {
            visit_directory(file.display_path, path);
        }
    }

    void visit_directory(const std::string& display_path, const std::string& path) {
        if (m_directory_stack.size() >= m_find->max_depth ||
            std::ranges::contains(m_directory_stack, path) || m_context->is_past_deadline()) {
            return;
        }
        // Regenerable directories contain most of a project's files, and those rarely matter.
        // An unreadable directory is skipped too, so that it does not count as empty.
        if (kit::is_regenerable_directory(kit::get_base_name(path), {},
                                          kit::DirectoryClass::versioned) ||
            (access(path.c_str(), R_OK | X_OK) != 0 && errno == EACCES)) {
            m_matches.push_back(
                {.operand = {display_path, Certainty::possible, true}, .is_skipped = true});
            return;
        }
        m_directory_stack.push_back(path);
        for (const kit::DirectoryEntry& entry : m_context->state->list_entries(path)) {
            visit_file(kit::join_path(display_path, entry.name), kit::join_path(path, entry.name),
                       entry.type);
        }
        m_directory_stack.pop_back();
    }

    static Tristate negate_tristate(Tristate value) {
        return static_cast<Tristate>(std::to_underlying(Tristate::yes) - std::to_underlying(value));
    }

    Tristate evaluate_node(const FindNode& node, const VisitedFile& file, Tristate reached,
                           ExpressionOutcome& outcome) const {
        if (reached == Tristate::no) {
            return Tristate::maybe;
        }
        if (node.name == "!") {
            return negate_tristate(evaluate_node(node.children.front(), file, reached, outcome));
        }
        if (node.children.empty()) {
            outcome.runs_action =
                std::max(outcome.runs_action, is_requested_action(node) ? reached : Tristate::no);
            outcome.prunes = outcome.prunes || (node.name == "-prune" && reached == Tristate::yes);
            return node.name == "-a" ? Tristate::yes : evaluate_find_test(node, file);
        }
        Tristate result = node.name == "-o" ? Tristate::no : Tristate::yes;
        for (const FindNode& child : node.children) {
            if (node.name == "-a") {
                result = std::min(result,
                                  evaluate_node(child, file, std::min(reached, result), outcome));
            } else if (node.name == "-o") {
                const Tristate is_evaluated = std::min(reached, negate_tristate(result));
                result = std::max(result, evaluate_node(child, file, is_evaluated, outcome));
            } else {
                result = evaluate_node(child, file, reached, outcome);
            }
        }
        return result;
    }

    bool is_requested_action(const FindNode& node) const {
        if (node.name.starts_with("-exec")) {
            return kit::get_base_name(node.value.text) == m_action;
        }
        return node.name == m_action || (node.name == "-print0" && m_action == "-print");
    }

    const CommandContext* m_context;
    const FindCommand* m_find;
    std::string_view m_action;
    /// The directories that are being traversed, used to detect symlink cycles.
    std::vector<std::string> m_directory_stack;
    std::vector<FileMatch> m_matches;
};

std::optional<PathListing> make_find_listing(const CommandContext& context, const FindCommand& find,
                                             std::string_view action) {
    auto matches = FindTraversal(context, find, action).collect_matches();
    if (!matches) {
        return std::nullopt;
    }
    PathListing listing{.preserves_spaces = find.prints_nul};
    for (FindTraversal::FileMatch& match : *matches) {
        listing.is_exact =
            listing.is_exact && (match.is_skipped || match.operand.certainty == Certainty::exact);
        (match.is_skipped ? listing.skipped_directories : listing.items)
            .push_back(std::move(match.operand.text));
    }
    return listing;
}

} // namespace

std::optional<PathListing> predict_find_output(const CommandContext& context) {
    const auto find = parse_find_command(context.command->arguments());
    return find && !find->has_custom_output ? make_find_listing(context, *find, "-print")
                                            : std::nullopt;
}

std::optional<PathListing> predict_find_exec_paths(const CommandContext& context,
                                                   std::string_view program) {
    const auto find = parse_find_command(context.command->arguments());
    auto listing = find ? make_find_listing(context, *find, program) : std::nullopt;
    if (listing) {
        listing->preserves_spaces = true;
        // Make the paths absolute, because `-execdir` runs the program in another directory.
        for (auto* paths : {&listing->items, &listing->skipped_directories}) {
            for (std::string& path : *paths) {
                path =
                    path.starts_with('/') ? path : kit::join_path(context.command->directory, path);
            }
        }
    }
    return listing;
}

void record_find(const CommandContext& context, const kit::ParsedArguments&) {
    const auto words = context.command->arguments();
    if (std::ranges::none_of(words, [](const sdk::Word& word) { return word.is("-delete"); })) {
        return;
    }
    const auto find = parse_find_command(words);
    const auto matches =
        find ? FindTraversal(context, *find, "-delete").collect_matches() : std::nullopt;
    if (!matches) {
        const PathOperand unknown{"what find matches", Certainty::unknown};
        context.state->record_effect(
            context.make_effect(Kind::remove, unknown, SymlinkPolicy::no_follow));
        return;
    }
    for (const FindTraversal::FileMatch& match : *matches) {
        if (context.is_past_deadline()) {
            return;
        }
        FileEffect effect =
            context.make_effect(Kind::remove, match.operand, SymlinkPolicy::no_follow);
        effect.recursive = match.is_recursive;
        context.state->record_effect(std::move(effect));
    }
}

} // namespace gatehouse::analysis
