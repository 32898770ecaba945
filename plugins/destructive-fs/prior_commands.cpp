#include "prior_commands.hpp"

#include <gatehouse/kit/directories.hpp>

#include <algorithm>
#include <ranges>

namespace gatehouse::fs {

bool has_index_changes(const sdk::Call& call) {
    const auto command_count = static_cast<std::uint32_t>(call.script().commands.size());
    return std::ranges::any_of(std::views::iota(0U, command_count), [&](std::uint32_t index) {
        return sdk::predict_git_change(call, call.script(), index).has_flag(GH_GIT_REPLACES_STAGED);
    });
}

void drop_preserved_files(const sdk::Call& call, const sdk::FileEffect& effect,
                          kit::PathLoss& path_loss) {
    if (effect.command_index == 0) {
        return;
    }
    path_loss.drop_losses_if([&](const kit::LostFile& loss) {
        const sdk::PathState state = sdk::predict_path_state(call, effect.command_index, loss.path);
        const bool is_saved_in_git = !state.saved_work_tree.empty() &&
                                     state.saved_work_tree == path_loss.repository &&
                                     !loss.is_nested &&
                                     (loss.kind == kit::LostFile::Kind::edited ||
                                      loss.kind == kit::LostFile::Kind::untracked);
        // An explicitly named file is saved without a hold, whether or not it is copied.
        return state.is_moved || (state.is_copied && !effect.is_explicit) || is_saved_in_git;
    });
}

std::optional<std::string_view> find_interfering_command(const sdk::Call& call,
                                                         const sdk::FileEffect& effect,
                                                         const kit::PathLoss& path_loss) {
    if (effect.command_index == 0 || effect.kind != sdk::FileEffect::Kind::remove ||
        path_loss.repository.empty()) {
        return std::nullopt;
    }
    const sdk::PathState state = sdk::predict_path_state(call, effect.command_index, effect.path);
    const sdk::Index cause =
        path_loss.ignored ? state.ignores_changed_by : state.changes_applied_by;
    if (!cause) {
        return std::nullopt;
    }
    const kit::DirectoryContext context =
        kit::DirectoryContext{}.enter_subdirectory(kit::get_base_name(effect.path));
    const bool may_contain_work = kit::get_link_status(effect.path)
                                      ? !effect.is_explicit || !path_loss.recoverable.empty()
                                      : effect.recursive && !context.is_regenerable();
    if (!may_contain_work || context.directory_class == kit::DirectoryClass::regenerable) {
        return std::nullopt;
    }
    return call.script().commands[*cause].source;
}

} // namespace gatehouse::fs
