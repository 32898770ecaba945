#include "clients/environment.hpp"

#include "clients/adapter.hpp"
#include "support/ownership.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/dotenv.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <cstdlib>

namespace gatehouse::clients {
namespace {

using kit::concat;
using VariableNames = std::vector<std::string>;

constexpr std::size_t k_max_dotenv_size = 16 * kit::k_mebibyte;

bool is_dotenv(const SettingsFile& file) {
    return file.format == sdk::SettingsFormat::dotenv;
}

VariableNames list_set_variables() {
    VariableNames names;
    const auto add_if_set = [&](std::string name) {
        if (!kit::get_environment_variable(name.c_str()).empty()) {
            names.push_back(std::move(name));
        }
    };
    for (const LaunchSwitch& variable : k_control_variables) {
        add_if_set(std::string(variable.name));
    }
    // Removals under TMPDIR are not held, so it is discarded here. Projects set it legitimately, so
    // neither self-guard nor `doctor` reports it.
    add_if_set("TMPDIR");
    return names;
}

/// Returns those of `names` whose current value may have been read from the file at `path`.
VariableNames find_loaded_variables(const Client& client, const std::string& path,
                                    const VariableNames& names) {
    const auto status = kit::get_file_status(path);
    if (!status || !S_ISREG(status->st_mode)) {
        return {};
    }
    if (std::cmp_greater(status->st_size, k_max_dotenv_size)) {
        return names;
    }
    // The client runs as the same user, so it cannot load a file that is unreadable here.
    const std::string text = kit::read_file(path, k_max_dotenv_size).value_or("");
    VariableNames loaded = names;
    std::erase_if(loaded, [&](const std::string& name) {
        return std::ranges::none_of(kit::find_dotenv_values(text, name), [&](const auto& value) {
            return client.dotenv_overrides || !value.is_literal ||
                   value.text == kit::get_environment_variable(name.c_str());
        });
    });
    return loaded;
}

void restore_home(const Client& client, sdk::Value payload) {
    const auto find_home = client.adapter->find_original_home;
    const std::string home(find_home == nullptr ? "" : find_home(payload));
    if (home.empty() || home == kit::get_environment_variable("HOME")) {
        return;
    }
    for (const SettingsFile& file : client.files) {
        const std::string path = concat(home, '/', client.directory, '/', file.path);
        if (is_dotenv(file) && !find_loaded_variables(client, path, {"HOME"}).empty()) {
            setenv("HOME", home.c_str(), 1);
        }
    }
}

/// A client retains a variable after its dotenv file changes, as on a branch switch. The discarded
/// `names` are therefore recorded per session, at a path that depends on none of them.
VariableNames merge_with_session_record(VariableNames names, std::string_view session_key) {
    constexpr std::chrono::days k_max_age{30};
    constexpr std::size_t k_max_record_count = 200;
    const std::string directory = concat(kit::get_environment_variable("HOME"),
                                         "/.local/state/gatehouse/discarded-variables");
    const std::string path = concat(directory, '/', state::hash_to_hex(session_key));
    const std::string record = kit::read_file(path).value_or("");
    for (const std::string_view name : kit::split_lines(record)) {
        names.emplace_back(name);
    }
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    if (const std::string text = kit::join(names, "\n"); text != record) {
        std::ignore = kit::replace_file(path, text);
        state::prune_directory(directory, k_max_age, k_max_record_count);
    }
    return names;
}

} // namespace

std::vector<std::string> list_dotenv_paths(const Client& client, std::string_view directory) {
    const std::string_view home = kit::get_environment_variable("HOME");
    std::vector<std::string> paths;
    for (const SettingsFile& file : client.files) {
        if (!is_dotenv(file)) {
            continue;
        }
        if (file.scope == SettingsScope::project) {
            for (auto ancestor = directory; ancestor.size() > 1;
                 ancestor = kit::get_parent_path(ancestor)) {
                paths.push_back(kit::make_absolute_path(ancestor, file.path));
            }
            paths.push_back(kit::make_absolute_path("/", file.path));
        } else if (home.starts_with('/')) {
            paths.push_back(client.resolve_path(file, directory));
        }
    }
    std::ranges::sort(paths);
    paths.erase(std::ranges::unique(paths).begin(), paths.end());
    return paths;
}

void discard_file_variables(const Client& client, sdk::Value payload) {
    if (std::ranges::none_of(client.files, is_dotenv)) {
        return;
    }
    restore_home(client, payload);
    const VariableNames names = list_set_variables();
    if (names.empty()) {
        return;
    }
    const std::string directory = state::make_absolute_path(payload["cwd"].text());
    VariableNames loaded;
    for (const std::string& path : list_dotenv_paths(client, directory)) {
        loaded.append_range(find_loaded_variables(client, path, names));
    }
    const std::string_view session = payload["session_id"].text();
    if (!session.empty() && kit::get_environment_variable("HOME").starts_with('/')) {
        loaded = merge_with_session_record(std::move(loaded), concat(session, '\0', directory));
    }
    for (const std::string& name : loaded) {
        unsetenv(name.c_str());
    }
}

bool has_off_variable() {
    return kit::get_environment_variable("GATEHOUSE") == "off";
}

bool is_hook_disabled() {
    if (!has_off_variable()) {
        return false;
    }
    const auto status = kit::get_file_status(state::k_managed_directory);
    return !status || !support::check_owner(*status, support::OwnerPolicy::root_only);
}

} // namespace gatehouse::clients
