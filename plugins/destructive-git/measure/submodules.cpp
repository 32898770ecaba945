// Measures the submodules that a command resets.
#include "measure.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::git {

void measure_submodule_overwrites(GitCommandContext& context, const OverwriteRequest& request) {
    const Repository& superproject = context.get_repository();
    for (const IndexEntry& submodule : superproject.list_submodules(request.pathspecs)) {
        const std::string recorded_commit =
            request.source.empty()
                ? submodule.blob.object
                : std::string(
                      kit::trim(superproject.get_git()
                                    .run_command({"rev-parse",
                                                  kit::concat(request.source, ':', submodule.path)})
                                    .value_or(submodule.blob.object)));
        context.measure_in_repository(superproject.make_absolute_path(submodule.path), [&] {
            measure_submodule_reset(context, recorded_commit, true);
        });
    }
}

void measure_submodule_reset(GitCommandContext& context, std::string_view commit,
                             bool is_recursive) {
    const std::string source = context.get_repository().resolve_commit(commit);
    measure_overwrite(context, {.source = source.empty() ? std::string(k_head) : source,
                                .updates_index = true,
                                .updates_work_tree = true,
                                .includes_submodules = is_recursive});
    measure_head_move(context, commit);
}

} // namespace gatehouse::git
