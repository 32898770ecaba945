#include "engine/marshal.hpp"

#include "support/state/directories.hpp"

namespace gatehouse::engine {
namespace {

using sdk::abi::flag;
using sdk::abi::str;

template <class Items, class Convert>
auto transform_into_arena(const Items& items, kit::Arena& arena, Convert convert) {
    return arena.copy_range(sdk::abi::each(items, convert));
}

gh_redirect marshal_redirect(const sdk::Redirect& redirect) {
    return {.kind = std::to_underlying(redirect.kind),
            .target = redirect.target.raw(),
            .path = str(redirect.path)};
}

gh_step marshal_step(const sdk::Step& step) {
    return {.source = str(step.source),
            .join = std::to_underlying(step.join),
            .role = std::to_underlying(step.role)};
}

gh_edit marshal_edit(const sdk::Edit& edit) {
    return {.before = str(edit.before),
            .after = str(edit.after),
            .everywhere = flag(edit.everywhere, 1)};
}

const gh_command* marshal_command(const sdk::Command& command, std::uint32_t index,
                                  kit::Arena& arena) {
    const auto words =
        transform_into_arena(command.words, arena, [](const auto& word) { return word.raw(); });
    const auto redirects = transform_into_arena(command.redirects, arena, marshal_redirect);
    return arena.make_object(gh_command{.size = sizeof(gh_command),
                                        .flags = flag(command.assigns, GH_COMMAND_ASSIGNS) |
                                                 flag(command.wraps, GH_COMMAND_WRAPS) |
                                                 flag(command.opaque, GH_COMMAND_OPAQUE) |
                                                 flag(command.function, GH_COMMAND_FUNCTION) |
                                                 flag(command.input.has_value(), GH_COMMAND_INPUT),
                                        .source = str(command.source),
                                        .words = words.data(),
                                        .word_count = words.size(),
                                        .redirects = redirects.data(),
                                        .redirect_count = redirects.size(),
                                        .environment = command.environment,
                                        .directory = str(command.directory),
                                        .input = command.input.value_or(sdk::Word{}).raw(),
                                        .piped_from = command.piped_from.value_or(GH_NONE),
                                        .parent = command.parent.value_or(GH_NONE),
                                        .step = command.step,
                                        .index = index,
                                        .launch = command.launch.raw(),
                                        .input_channel = command.input_channel.raw(),
                                        .output_channel = command.output_channel.raw()});
}

} // namespace

const gh_places* marshal_places(kit::Arena& arena) {
    const state::Directories& directories = state::get_directories();
    return arena.make_object(
        gh_places{.size = sizeof(gh_places),
                  .home = str(directories.home),
                  .config = str(directories.config),
                  .state = str(directories.state),
                  .cache = str(directories.cache),
                  .prefix = str(directories.prefix),
                  .rules = str(arena.copy_string(directories.get_rules_directory())),
                  .managed = str(state::k_managed_directory)});
}

const gh_script* marshal_script(const sdk::Script& script, kit::Arena& arena) {
    std::uint32_t index = 0;
    const auto commands =
        transform_into_arena(script.commands, arena, [&](const sdk::Command& command) {
            return marshal_command(command, index++, arena);
        });
    const auto steps = transform_into_arena(script.steps, arena, marshal_step);
    const auto unread = transform_into_arena(script.unread, arena, str);
    return arena.make_object(gh_script{.size = sizeof(gh_script),
                                       .source = str(script.source),
                                       .commands = commands.data(),
                                       .command_count = commands.size(),
                                       .steps = steps.data(),
                                       .step_count = steps.size(),
                                       .unread = {.items = unread.data(), .count = unread.size()}});
}

std::span<const gh_write*> marshal_writes(std::span<const sdk::Write> writes, kit::Arena& arena) {
    return transform_into_arena(writes, arena, [&](const sdk::Write& write) -> const gh_write* {
        const auto edits = transform_into_arena(write.edits, arena, marshal_edit);
        return arena.make_object(gh_write{.size = sizeof(gh_write),
                                          .kind = std::to_underlying(write.kind),
                                          .path = str(write.path),
                                          .real_path = str(write.real_path),
                                          .added = str(write.added),
                                          .exact = flag(write.exact, 1),
                                          .command = write.command.value_or(GH_NONE),
                                          .edits = edits.data(),
                                          .edit_count = edits.size()});
    });
}

} // namespace gatehouse::engine
