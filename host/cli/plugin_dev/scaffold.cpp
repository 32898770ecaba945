#include "cli/plugin_dev/scaffold.hpp"

#include "cli/install/files.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.h>

#include <algorithm>
#include <map>

namespace gatehouse::plugin_dev {
namespace {

using kit::concat;

constexpr std::string_view k_template_extension = ".in";

std::string replace_substrings(std::string_view text, std::string_view substring,
                               std::string_view replacement) {
    return kit::join(text | std::views::split(substring) |
                         std::views::transform([](auto part) { return std::string_view(part); }),
                     replacement);
}

/// Returns the PATHS argument of find_package, or an empty string if the install prefix's bin
/// directory is on PATH, where CMake already searches.
std::string format_cmake_search_paths() {
    const std::string& prefix = state::get_directories().prefix;
    const bool is_on_path = std::ranges::any_of(
        kit::split(kit::get_environment_variable("PATH"), ':'), [&](std::string_view directory) {
            return directory.starts_with('/') && kit::resolve_path(directory) == prefix + "/bin";
        });
    std::string bracket_padding;
    while (concat(prefix, ']').contains(concat(']', bracket_padding, ']'))) {
        bracket_padding += '=';
    }
    return is_on_path ? ""
                      : concat(" PATHS [", bracket_padding, '[', prefix, ']', bracket_padding, ']');
}

std::string expand_template(std::string text, std::string_view name) {
    text = replace_substrings(text, "@NAME@", name);
    text = replace_substrings(text, "@PATTERN@", replace_substrings(name, ".", "\\."));
    text = replace_substrings(text, "@SDK@", concat(GH_SDK_MAJOR, '.', GH_SDK_MINOR));
    return replace_substrings(text, "@PATHS@", format_cmake_search_paths());
}

} // namespace

kit::Result<> write_plugin_project(std::string_view name) {
    const std::string source = state::get_directories().get_data_directory() + "/template";
    const auto entries = kit::read_sorted_names(source);
    if (!entries) {
        return kit::wrap_error(entries.error(), "cannot read the template ", source);
    }
    std::map<std::string, std::string> files;
    for (const std::string& entry : *entries) {
        const std::string path = kit::join_path(source, entry);
        const auto text = kit::read_file(path);
        if (!text) {
            return kit::wrap_error(text.error(), "cannot read ", path);
        }
        files[kit::join_path(name, entry.substr(0, entry.rfind(k_template_extension)))] =
            expand_template(*text, name);
    }
    if (files.empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory, "the template ", source,
                               " is empty");
    }
    if (mkdir(std::string(name).c_str(), ACCESSPERMS) != 0) {
        return kit::wrap_error(kit::make_errno_error().error(), "cannot create ", name);
    }
    for (const auto& [path, text] : files) {
        if (const auto written = cli::create_file(path, text); !written) {
            return kit::wrap_error(written.error(), "cannot write ", path);
        }
    }
    return {};
}

} // namespace gatehouse::plugin_dev
