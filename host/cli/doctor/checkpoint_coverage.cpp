#include "cli/doctor/checkpoint_coverage.hpp"

#include "snapshot/checkpoint/history.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::cli {

std::vector<DiagnosticResult> check_checkpoint_coverage(const support::CheckpointOptions& options,
                                                        std::string_view directory) {
    using enum DiagnosticStatus;
    constexpr std::size_t k_max_listed_path_count = 10;
    if (!options.is_enabled) {
        return {{note, "Checkpoints are off, so what a program destroys cannot be undone"}};
    }
    const std::string project = snapshot::find_project_root(directory);
    if (snapshot::is_excluded_root(project)) {
        return {
            {note, "Checkpoints do not cover " + project + ", which is not a project's directory"}};
    }
    const auto uncovered = snapshot::list_uncovered_paths(project);
    if (!uncovered) {
        return {{note, "Checkpoints cannot be read: " + uncovered.error().message}};
    }
    std::vector<DiagnosticResult> checks{
        {ok, "Checkpoints are on. They do not cover a program's effects outside the project, or "
             "its removal of .git"}};
    if (!options.exclude.empty()) {
        checks.push_back({note, "Checkpoints exclude " + kit::join(options.exclude, ", ")});
    }
    for (const auto& [path, cause] : *uncovered | std::views::take(k_max_listed_path_count)) {
        checks.push_back(
            {note, kit::concat("No checkpoint of ", kit::relative_to(path, project), ": ", cause)});
    }
    if (uncovered->size() > k_max_listed_path_count) {
        checks.push_back({note, "No checkpoint of " +
                                    kit::format_count(uncovered->size() - k_max_listed_path_count,
                                                      "other path")});
    }
    return checks;
}

} // namespace gatehouse::cli
