#include "analysis/effects/path_history.hpp"

#include <gatehouse/kit/line_endings.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::analysis {
namespace {

using ReadState = sdk::FileContent::ReadState;

constexpr std::size_t k_max_content_size = 64 * kit::k_mebibyte;

sdk::FileContent read_disk_content(const std::string& path) {
    if (auto bytes = kit::read_file(path, k_max_content_size)) {
        return {.text = std::move(*bytes)};
    }
    const bool is_missing = !path.empty() && !kit::get_file_status(path);
    return {.state = is_missing ? ReadState::missing : ReadState::unknown};
}

std::string normalize_text(std::string_view text) {
    return kit::normalize_line_endings(kit::strip_bom(text));
}

/// Returns false if `edit.before` is not in `text`, because some clients then use fuzzy matching.
bool apply_edit(std::string& text, const sdk::Edit& edit) {
    const std::string before = normalize_text(edit.before);
    const std::string after = normalize_text(edit.after);
    if (before.empty()) {
        text += after;
        return true;
    }
    std::string result;
    std::size_t copied_size = 0;
    for (std::size_t match_offset = text.find(before); match_offset != std::string::npos;
         match_offset = edit.everywhere ? text.find(before, copied_size) : std::string::npos) {
        result.append(text, copied_size, match_offset - copied_size).append(after);
        copied_size = match_offset + before.size();
    }
    text = std::move(result.append(text, copied_size));
    return copied_size != 0;
}

void apply_write(sdk::FileContent& content, const sdk::Write& write) {
    if (write.kind == sdk::Write::Kind::remove) {
        content = {.state = ReadState::missing};
        return;
    }
    if (write.kind == sdk::Write::Kind::replace) {
        content = {};
    }
    bool is_known = write.exact && content.state != ReadState::unknown;
    if (write.kind == sdk::Write::Kind::edit) {
        content.text = normalize_text(content.text);
        for (const sdk::Edit& edit : write.edits) {
            is_known = apply_edit(content.text, edit) && is_known;
        }
    } else {
        content.text += write.added;
    }
    content.state = is_known ? ReadState::known : ReadState::unknown;
}

/// Returns true if `effect` is a redirection of `command` or an output of `tee`.
bool is_stream_write(const FileEffect& effect, const sdk::Command& command) {
    const auto is_target = [&](const sdk::Redirect& redirect) {
        return redirect.kind != sdk::Redirect::Kind::read && !redirect.path.empty() &&
               (redirect.path == effect.path || kit::resolve_path(redirect.path) == effect.path);
    };
    return (effect.kind == Kind::replace || effect.kind == Kind::append) && effect.source.empty() &&
           (command.program() == "tee" || std::ranges::any_of(command.redirects, is_target));
}

bool removes_path(const FileEffect& effect) {
    return effect.kind == Kind::remove || effect.kind == Kind::move;
}

/// Returns the work tree if `pathspecs` of `change` cover all of it, untracked files included.
std::optional<std::string> find_covered_work_tree(const sdk::GitChange& change,
                                                  std::span<const std::string> pathspecs) {
    if (!change.has_flag(GH_GIT_INCLUDES_UNTRACKED) || pathspecs.size() != 1 ||
        change.directory.empty()) {
        return std::nullopt;
    }
    const std::string directory = kit::resolve_path(change.directory);
    auto root = kit::find_ancestor_containing(directory, ".git");
    const bool covers_root = pathspecs.front() == kit::k_root_pathspec ||
                             (pathspecs.front() == "." && root == directory);
    return covers_root ? root : std::nullopt;
}

} // namespace

PathHistory::PathHistory(const sdk::Script& script, std::span<const sdk::Write> writes,
                         const StepOrder& order, SimulatedState& state)
    : m_script(&script), m_order(&order) {
    index_content_changes(writes, state.get_effects());
    index_moves(state.get_effects());
    index_copies(state.get_effects());
    index_git_changes(state.get_git_state().get_changes());
}

void PathHistory::index_content_changes(std::span<const sdk::Write> writes,
                                        std::span<const FileEffect> effects) {
    std::set<std::string_view> stream_targets;
    for (const sdk::Write& write : writes) {
        m_content_changes[write.real_path].push_back(
            {.command_index = write.command.value_or(0), .write = &write});
        stream_targets.insert(write.real_path);
    }
    for (const FileEffect& effect : effects) {
        if (effect.writes_content()) {
            m_first_writers.emplace(effect.path, effect.command_index);
        }
        if (!m_ignores_changed_by && kit::get_base_name(effect.path) == ".gitignore" &&
            (effect.is_destructive() || effect.kind == Kind::move || effect.kind == Kind::edit)) {
            m_ignores_changed_by = effect.command_index;
        }
        const bool is_listed_write =
            stream_targets.contains(effect.path) &&
            is_stream_write(effect, m_script->commands[effect.command_index]);
        if (effect.certainty == Certainty::exact && effect.kind != Kind::attributes &&
            effect.kind != Kind::create && !is_listed_write) {
            m_content_changes[effect.path].push_back(
                {.command_index = effect.command_index, .effect = &effect});
        }
    }
}

void PathHistory::index_moves(std::span<const FileEffect> effects) {
    for (std::size_t index = 1; index < effects.size(); ++index) {
        const FileEffect& move = effects[index - 1];
        const FileEffect& destination = effects[index];
        if (move.kind == Kind::move && move.certainty == Certainty::exact &&
            destination.certainty == Certainty::exact && destination.source == move.path) {
            m_moves.emplace(move.path, &destination);
        }
    }
}

void PathHistory::index_copies(std::span<const FileEffect> effects) {
    const auto is_copy = [&](const FileEffect& effect) {
        return effect.kind == Kind::replace && effect.certainty == Certainty::exact &&
               !effect.is_link && !effect.source.empty() &&
               m_script->commands[effect.command_index].program() == "cp";
    };
    std::set<std::string_view, std::less<>> destroyed_paths;
    const std::span remaining_effects(std::ranges::find_if(effects, is_copy), effects.end());
    for (const FileEffect& effect : remaining_effects | std::views::reverse) {
        if (is_copy(effect) && !effect.path.starts_with("/dev/null") &&
            kit::find_self_or_ancestor(destroyed_paths, effect.path) == destroyed_paths.end() &&
            kit::find_descendants(destroyed_paths, effect.path).empty()) {
            m_copies[effect.source] = effect.command_index;
        }
        if (effect.is_destructive() || effect.kind == Kind::move) {
            destroyed_paths.insert(effect.path);
        }
    }
}

void PathHistory::index_git_changes(std::span<const sdk::GitChange> changes) {
    // Maps each work tree to the command that staged all its files.
    std::map<std::string, std::uint32_t> staged_work_trees;
    for (std::uint32_t index = 0; index < changes.size(); ++index) {
        const sdk::GitChange& change = changes[index];
        if (!m_changes_applied_by &&
            (change.has_flag(GH_GIT_MODIFIES_WORK_TREE) || !change.applied_stash.empty())) {
            m_changes_applied_by = index;
        }
        if (auto staged_root = find_covered_work_tree(change, change.staged_pathspecs)) {
            staged_work_trees[*staged_root] = index;
        } else if (auto stashed_root = find_covered_work_tree(change, change.saved_pathspecs)) {
            m_saved_work_trees.emplace(*stashed_root, index);
        } else if (change.has_flag(GH_GIT_UNSTAGES)) {
            staged_work_trees.clear();
        } else if (change.has_flag(GH_GIT_COMMITS_INDEX) && !change.directory.empty()) {
            const auto staged = staged_work_trees.find(
                kit::find_ancestor_containing(kit::resolve_path(change.directory), ".git")
                    .value_or(""));
            if (staged != staged_work_trees.end() && has_succeeded(staged->second, index)) {
                m_saved_work_trees.emplace(staged->first, index);
            }
        }
    }
}

bool PathHistory::has_succeeded(std::uint32_t earlier, std::uint32_t later) const {
    return m_order->get_prior_status(earlier, later) == sdk::PriorStatus::has_succeeded;
}

bool PathHistory::is_moved(std::uint32_t command_index, std::string_view path) const {
    const auto move = kit::find_self_or_ancestor(m_moves, path);
    if (move == m_moves.end()) {
        return false;
    }
    // A move into an existing directory rarely fails.
    const FileEffect& destination = *move->second;
    const auto status = m_order->get_prior_status(destination.command_index, command_index);
    return status == sdk::PriorStatus::has_succeeded ||
           (status == sdk::PriorStatus::has_run &&
            kit::is_directory(kit::get_parent_path(destination.path)));
}

sdk::PathState PathHistory::get_path_state(std::uint32_t command_index,
                                           std::string_view path) const {
    const auto keep_if_earlier = [&](sdk::Index index) {
        return index && *index < command_index ? index : std::nullopt;
    };
    const auto writer = m_first_writers.find(path);
    const auto copy = kit::find_self_or_ancestor(m_copies, path);
    const auto saved = kit::find_self_or_ancestor(m_saved_work_trees, path);
    sdk::PathState state{
        .is_written = writer != m_first_writers.end() && writer->second < command_index,
        .is_moved = is_moved(command_index, path),
        .is_copied = copy != m_copies.end() && has_succeeded(copy->second, command_index),
        .changes_applied_by = keep_if_earlier(m_changes_applied_by),
        .ignores_changed_by = keep_if_earlier(m_ignores_changed_by)};
    if (saved != m_saved_work_trees.end() && has_succeeded(saved->second, command_index) &&
        !state.changes_applied_by) {
        state.saved_work_tree = saved->first;
    }
    return state;
}

std::vector<PathHistory::ContentChange>
PathHistory::list_content_changes(std::uint32_t command_index, std::string_view path) const {
    std::vector<ContentChange> found;
    const auto applies_to_path = [&](const ContentChange& change, bool is_ancestor) {
        if (change.effect != nullptr && removes_path(*change.effect)) {
            return m_order->get_prior_status(change.command_index, command_index) !=
                   sdk::PriorStatus::may_be_skipped;
        }
        return change.command_index < command_index &&
               (!is_ancestor || (change.effect != nullptr && !change.effect->source.empty()));
    };
    for (std::string_view ancestor = path; ancestor.size() > 1;
         ancestor = kit::get_parent_path(ancestor)) {
        if (const auto changes = m_content_changes.find(ancestor);
            changes != m_content_changes.end()) {
            std::ranges::copy_if(changes->second, std::back_inserter(found),
                                 [&](const ContentChange& change) {
                                     return applies_to_path(change, ancestor != path);
                                 });
        }
    }
    std::ranges::stable_sort(found, {}, &ContentChange::command_index);
    std::ranges::reverse(found);
    return found;
}

sdk::FileContent PathHistory::read_content(std::uint32_t command_index, std::string path) const {
    // Go back to the last change that determines the whole file, following copies and moves.
    std::vector<ContentChange> later_changes;
    sdk::FileContent content;
    for (bool has_source = true; has_source;) {
        const auto changes = list_content_changes(command_index, path);
        const auto origin = std::ranges::find_if(changes, [](const ContentChange& change) {
            return change.write != nullptr
                       ? change.write->kind == sdk::Write::Kind::replace
                       : removes_path(*change.effect) || !change.effect->source.empty();
        });
        later_changes.insert(later_changes.end(), changes.begin(), origin);
        has_source =
            origin != changes.end() && origin->effect != nullptr && !removes_path(*origin->effect);
        if (has_source) {
            path.replace(0, origin->effect->path.size(), origin->effect->source);
            command_index = origin->command_index;
        } else if (origin == changes.end()) {
            content = read_disk_content(path);
        } else {
            content = {.state = ReadState::missing};
            if (origin->write != nullptr) {
                apply_write(content, *origin->write);
            }
        }
    }
    for (const ContentChange& change : later_changes | std::views::reverse) {
        if (change.write != nullptr) {
            apply_write(content, *change.write);
        } else {
            content.state = ReadState::unknown;
        }
    }
    return content;
}

} // namespace gatehouse::analysis
