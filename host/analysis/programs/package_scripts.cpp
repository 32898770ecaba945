#include "analysis/programs/package_scripts.hpp"

#include "shell/expand/mounts.hpp"
#include "support/json/reader.hpp"

#include <gatehouse/kit/directories.hpp>

namespace gatehouse::analysis {
namespace {

constexpr int k_max_workspace_depth = 3;
constexpr std::size_t k_file_access_cost = 2048;

} // namespace

std::string PackageScriptRunner::get_manifest_path(std::string_view directory) const {
    return shell::map_to_local_path(m_state->get_launch(),
                                    kit::join_path(directory, "package.json"));
}

sdk::Value PackageScriptRunner::read_manifest(std::string_view directory) {
    const std::string path = get_manifest_path(directory);
    m_budget->consume(path.size());
    // The script's own version of the file replaces the one on disk.
    if (TextStream* const written =
            m_shell->open_input_file({.text = kit::join_path(directory, "package.json")});
        written != nullptr && get_stream_text(*written).known) {
        m_budget->consume(4 * get_stream_text(*written).text.size());
        return json::parse_jsonc(get_stream_text(*written).text, *m_arena).value_or(sdk::Value());
    }
    const auto [entry, is_new] = m_cache->manifests.try_emplace(path);
    if (is_new) {
        const std::string text = kit::read_file(path).value_or("");
        m_budget->consume(k_file_access_cost + text.size());
        entry->second =
            json::parse_jsonc(m_arena->copy_string(text), *m_arena).value_or(sdk::Value());
    }
    return entry->second;
}

std::string_view PackageScriptRunner::find_package_directory() {
    std::string_view directory = m_state->get_directory();
    while (!directory.empty() && read_manifest(directory).is_null()) {
        directory = directory == "/" ? "" : kit::get_parent_path(directory);
    }
    return directory;
}

bool PackageScriptRunner::run_script(const CommandCall& call, std::string_view name,
                                     Words arguments) {
    const std::string_view directory = find_package_directory();
    const sdk::Value scripts =
        directory.empty() ? sdk::Value() : read_manifest(directory)["scripts"];
    m_budget->consume(scripts.raw().count);
    name = kit::is_one_of(name, {"t", "tst"}) && scripts[name].is_null() ? "test" : name;
    const sdk::Value script = scripts[name];
    // A script may have the same name as the tool that it runs, or be recursive.
    const auto is_same_script = [&](const gh_value* active) {
        return sdk::Value(active).key() == name && sdk::Value(active).text() == script.text() &&
               (active == &script.raw() || m_shell->has_tracked_files());
    };
    if (!script.is_string() || std::ranges::any_of(m_cache->active_scripts, is_same_script)) {
        return false;
    }
    m_shell->write_unknown_output(call);
    const ScopedRestore active_guard(m_cache->active_scripts);
    m_cache->active_scripts.push_back(&script.raw());
    run_script_text(call, directory, scripts[kit::concat("pre", name)], {});
    run_script_text(call, directory, script,
                    arguments.subspan(!arguments.empty() && arguments[0].is("--") ? 1 : 0));
    run_script_text(call, directory, scripts[kit::concat("post", name)], {});
    return true;
}

void PackageScriptRunner::run_matching_scripts(const CommandCall& call, std::string_view pattern) {
    const std::string_view directory = find_package_directory();
    if (directory.empty()) {
        return;
    }
    for (const sdk::Value script : read_manifest(directory)["scripts"].members()) {
        m_budget->consume(WorkBudget::k_word_cost);
        if (kit::glob_matches(pattern, script.key())) {
            run_script(call, script.key(), {});
        }
    }
}

void PackageScriptRunner::run_script_text(const CommandCall& call, std::string_view directory,
                                          sdk::Value script, Words arguments) {
    if (!script.is_string()) {
        return;
    }
    gh_launch launch = get_current_launch();
    launch.script_file = sdk::abi::str(m_arena->copy_string(get_manifest_path(directory)));
    launch.script_name = sdk::abi::str(script.key());
    launch.script_line = script.line();
    // The package manager appends the quoted arguments to the script's text.
    std::string text(script.text());
    for (const Word& argument : arguments) {
        text += kit::concat(' ', kit::quote_shell_word(argument.text));
    }
    const bool is_opaque = (*m_commands)[call.index].opaque;
    run_launched(launch, [&] {
        *m_descriptors = m_descriptors->make_inherited();
        m_state->set_directory(directory);
        run_in_shell(call, make_word(text));
    });
    (*m_commands)[call.index].opaque = is_opaque;
}

void PackageScriptRunner::collect_packages(const std::string& directory, int depth,
                                           std::vector<std::string>& packages) {
    m_budget->consume(k_file_access_cost);
    // A directory that the user cannot read has no package that the package manager could run.
    const auto entries =
        kit::read_directory(shell::map_to_local_path(m_state->get_launch(), directory));
    if (!entries) {
        return;
    }
    for (const kit::DirectoryEntry& entry : *entries) {
        if (entry.name == "package.json") {
            packages.push_back(directory);
        } else if (entry.type == S_IFDIR && depth > 0 && entry.name != "node_modules" &&
                   !entry.name.starts_with('.')) {
            collect_packages(kit::join_path(directory, entry.name), depth - 1, packages);
        }
    }
}

std::vector<std::string> PackageScriptRunner::find_matching_packages(std::string_view filter) {
    const std::string_view directory = m_state->get_directory();
    if (directory.empty()) {
        return {};
    }
    const std::string root =
        (m_state->get_launch().is_local() ? kit::find_ancestor_containing(directory, ".git")
                                          : std::nullopt)
            .value_or(std::string(directory));
    const auto [workspace, is_new] = m_cache->workspaces.try_emplace(root);
    if (is_new) {
        collect_packages(root, k_max_workspace_depth, workspace->second);
        std::ranges::sort(workspace->second);
    }
    filter.remove_prefix(filter.starts_with("...") ? 3 : 0);
    filter.remove_suffix(filter.ends_with("...") ? 3 : 0);
    std::vector<std::string> packages = workspace->second;
    std::erase_if(packages, [&](const std::string& package) {
        const std::string_view name = read_manifest(package)["name"].text();
        return !kit::glob_matches(filter, name) && filter != kit::get_base_name(name) &&
               !kit::glob_matches(kit::make_absolute_path(directory, filter), package);
    });
    return packages;
}

} // namespace gatehouse::analysis
