// Finds the discarded edits that are the session's own.
#include "measure.hpp"

#include <gatehouse/kit/paths.hpp>

#include <algorithm>

namespace gatehouse::git {
namespace {

/// Returns the absolute paths that the command spells out: not by a glob or another's output.
std::set<std::string> list_named_paths(const GitCommandContext& context, WordSpan operands) {
    std::set<std::string_view> literal_words;
    for (const sdk::Word& word : context.command->arguments()) {
        if (word.known && !word.globbed) {
            literal_words.insert(word.text);
        }
    }
    const Repository& repo = context.get_repository();
    const std::string directory = kit::resolve_path(repo.get_git().get_directory());
    std::set<std::string> paths;
    for (const sdk::Word& operand : operands) {
        if (!literal_words.contains(operand.text)) {
            continue;
        }
        const std::string path =
            operand.text.starts_with(k_root_pathspec)
                ? kit::make_absolute_path(repo.get_root(),
                                          operand.text.substr(k_root_pathspec.size()))
                : kit::make_absolute_path(directory, operand.text);
        paths.insert(kit::make_absolute_path(kit::resolve_path(kit::get_parent_path(path)),
                                             kit::get_base_name(path)));
    }
    return paths;
}

bool is_session_work(const gh_origin& origin) {
    return (origin.author == GH_AUTHOR_AGENT || origin.author == GH_AUTHOR_PROGRAM) &&
           sdk::abi::has(origin.flags, GH_ORIGIN_CHANGED_BY_SESSION);
}

} // namespace

void mark_session_edits(GitCommandContext& context, WordSpan operands) {
    if (context.loss.is_harmless() || !context.loss.uncertainties.empty()) {
        return;
    }
    const std::set<std::string> named_paths = list_named_paths(context, operands);
    std::vector<WorkLoss::LostItem*> items;
    std::vector<gh_str> paths;
    for (WorkLoss::LostItem& item : context.loss.items) {
        if (item.paths.size() == 1 && named_paths.contains(item.paths.front())) {
            items.push_back(&item);
            paths.push_back(sdk::abi::str(item.paths.front()));
        }
    }
    if (paths.empty()) {
        return;
    }
    if (const auto origins = context.script_context->get_call().read_origins(paths)) {
        for (std::size_t index = 0; index < items.size(); ++index) {
            items[index]->is_expendable = is_session_work((*origins)[index]);
        }
    }
}

} // namespace gatehouse::git
