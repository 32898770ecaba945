// A loss is measured before any command runs. These functions correct it with the host's simulated
// state at the command that causes it.
#pragma once

#include <gatehouse/kit/loss_analyzer.hpp>
#include <gatehouse/sdk/effects.hpp>

namespace gatehouse::fs {

/// Returns true if a command of `call` may discard staged changes.
bool has_index_changes(const sdk::Call& call);
/// Removes from `path_loss` the files that are moved, copied, stashed or committed before `effect`.
void drop_preserved_files(const sdk::Call& call, const sdk::FileEffect& effect,
                          kit::PathLoss& path_loss);
/// Returns the source text of an earlier command that may leave unsaved work at `effect.path`.
std::optional<std::string_view> find_interfering_command(const sdk::Call& call,
                                                         const sdk::FileEffect& effect,
                                                         const kit::PathLoss& path_loss);

} // namespace gatehouse::fs
