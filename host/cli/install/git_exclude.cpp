#include "cli/install/git_exclude.hpp"

#include "cli/install/files.hpp"

#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {
namespace {

using kit::concat;

constexpr std::chrono::seconds k_git_timeout{60};
constexpr mode_t k_exclude_file_mode = 0644;

kit::Result<std::string> run_git(const std::string& project,
                                 const std::vector<std::string>& arguments) {
    return kit::Git::open_without_discovery(project, kit::make_deadline(k_git_timeout))
        .run_command(arguments);
}

std::optional<std::string> find_exclude_file(const std::string& project) {
    const auto path = run_git(project, {"rev-parse", "--git-path", "info/exclude"});
    if (!path || !kit::get_link_status(project + "/.git")) {
        return std::nullopt;
    }
    return kit::resolve_path(kit::make_absolute_path(project, kit::trim(*path)));
}

std::string format_exclude_entry(std::string_view relative_path) {
    return concat("# Added by gatehouse install\n/", relative_path, '\n');
}

} // namespace

bool is_tracked(const std::string& project, std::string_view relative_path) {
    return run_git(project, {"ls-files", "--error-unmatch", std::string(relative_path)})
        .has_value();
}

kit::Result<bool> add_git_exclude(const std::string& project, std::string_view relative_path) {
    const auto path = find_exclude_file(project);
    if (!path || run_git(project, {"check-ignore", std::string(relative_path)})) {
        return false;
    }
    const auto text =
        kit::get_file_status(*path) ? kit::read_file(*path) : kit::Result<std::string>();
    if (!text || text->contains(format_exclude_entry(relative_path))) {
        return text.transform([](const std::string&) { return false; });
    }
    const std::string_view separator = text->empty() || text->ends_with('\n') ? "" : "\n";
    return rewrite_file(*path, concat(*text, separator, format_exclude_entry(relative_path)),
                        k_exclude_file_mode)
        .transform([] { return true; });
}

kit::Result<> remove_git_exclude(const std::string& project, std::string_view relative_path) {
    const auto path = find_exclude_file(project);
    std::string text = path ? kit::read_file(*path).value_or("") : "";
    const std::size_t entry_offset = text.find(format_exclude_entry(relative_path));
    if (entry_offset == std::string::npos) {
        return {};
    }
    return rewrite_file(*path,
                        text.erase(entry_offset, format_exclude_entry(relative_path).size()));
}

} // namespace gatehouse::cli
