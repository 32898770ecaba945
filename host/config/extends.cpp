#include "config/extends.hpp"

#include "config/import/fencepost.hpp"
#include "config/schema.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <array>

namespace gatehouse::config {
namespace {

constexpr std::size_t k_max_extends_depth = 8;
constexpr std::size_t k_max_extends_entry_count = 100;
constexpr std::size_t k_max_quoted_entry_length = 200;

std::vector<sdk::Value> list_extends_entries(sdk::Value document) {
    const sdk::Value value = document["extends"];
    std::vector<sdk::Value> entries = value.is_string() ? std::vector{value} : value.items();
    std::erase_if(entries, [](sdk::Value entry) { return !entry.is_scalar(); });
    return entries;
}

} // namespace

support::OwnerPolicy get_owner_policy(const ConfigDirectory& directory) {
    return directory.is_managed ? support::OwnerPolicy::root_only
                                : support::OwnerPolicy::user_or_root;
}

std::vector<LoadedDirectory>
ExtendsResolver::load_directory_tree(const ConfigDirectory& directory) {
    std::vector<LoadedDirectory> loaded;
    load_directory(directory, loaded);
    std::ranges::reverse(loaded);
    return loaded;
}

void ExtendsResolver::load_directory(const ConfigDirectory& directory,
                                     std::vector<LoadedDirectory>& loaded) {
    const std::optional<sdk::Value> document = read_document(directory);
    m_open_paths.push_back(kit::resolve_path(directory.path));
    m_visited_paths.insert(m_open_paths.back());
    const auto report_ignored_entry = [&](sdk::Value entry, std::string_view cause) {
        m_reader->report_warning(
            {kit::join_path(directory.path, "config.json"), entry.line(),
             kit::concat(R"("extends" entry ")",
                         kit::truncate_text(entry.text(), k_max_quoted_entry_length),
                         R"(" is ignored: )", cause)});
    };
    std::vector<sdk::Value> entries = list_extends_entries(document.value_or(sdk::Value()));
    if (entries.size() > k_max_extends_entry_count) {
        report_ignored_entry(entries[k_max_extends_entry_count],
                             kit::concat("it and later entries exceed the limit of ",
                                         k_max_extends_entry_count, " in a file"));
        entries.resize(k_max_extends_entry_count);
    }
    for (const sdk::Value entry : entries) {
        const auto path = resolve_entry(directory, entry.text());
        if (!path) {
            report_ignored_entry(entry, path.error().message);
            continue;
        }
        const ConfigDirectory extended{*path, directory.repository, directory.is_managed};
        if (const auto checked = check_directory(extended); !checked) {
            report_ignored_entry(entry, checked.error().message);
            // It takes effect as soon as it is created, so self-guard must know it.
            if (checked.error().code == std::errc::no_such_file_or_directory) {
                loaded.push_back({extended});
            }
        } else if (!m_visited_paths.contains(kit::resolve_path(*path))) {
            load_directory(extended, loaded);
        }
    }
    m_open_paths.pop_back();
    loaded.push_back({directory, document});
}

std::optional<sdk::Value> ExtendsResolver::read_document(const ConfigDirectory& directory) {
    const std::string file = kit::join_path(directory.path, "config.json");
    m_reader->set_owner_policy(get_owner_policy(directory));
    const auto document =
        m_reader->read_map(file, json::parse_jsonc, ConfigFileReader::ProblemSeverity::error);
    if (!document || !importer::validate_policy_defaults(
                         *m_reader, file, (*document)["plugins"][importer::k_policy_plugin])) {
        return std::nullopt;
    }
    ConfigSchema::get_root_schema().validate_value(*m_reader, file, *document);
    return document;
}

kit::Result<std::string> ExtendsResolver::resolve_entry(const ConfigDirectory& parent,
                                                        std::string_view entry) const {
    constexpr std::errc k_code = std::errc::invalid_argument;
    if (kit::trim(entry).empty() || entry.contains('\0')) {
        return kit::make_error(k_code, "not a path");
    }
    if (entry.contains("://") || entry.starts_with("git@")) {
        return kit::make_error(k_code, "gatehouse fetches nothing; name a clone or a submodule");
    }
    const bool is_in_home = entry == "~" || entry.starts_with("~/");
    const std::string& home = state::get_directories().home;
    if (is_in_home && (parent.is_managed || home.empty())) {
        return kit::make_error(k_code, parent.is_managed ? "the managed layer cannot use ~"
                                                         : "HOME is not set");
    }
    const std::string base_directory = entry.starts_with('/') ? "" : parent.path;
    const std::string path =
        is_in_home ? kit::concat(home, entry.substr(1)) : kit::concat(base_directory, '/', entry);
    const std::string real_path = kit::resolve_path(path);
    if (std::ranges::contains(m_open_paths, real_path)) {
        return kit::make_error(k_code, "it forms a cycle through ", real_path);
    }
    if (m_open_paths.size() > k_max_extends_depth && !m_visited_paths.contains(real_path)) {
        return kit::make_error(k_code, "it is nested more than ", k_max_extends_depth, " deep");
    }
    // Symlinks stay in the path, so that the plan becomes stale when one is retargeted, unless a
    // `..` follows one.
    const std::string lexical_path = kit::make_absolute_path("/", path);
    return kit::resolve_path(lexical_path) == real_path ? lexical_path : real_path;
}

kit::Result<> ExtendsResolver::check_directory(const ConfigDirectory& directory) {
    const std::string& path = directory.path;
    support::InputTracker& inputs = m_reader->get_inputs();
    const auto status = inputs.watch_presence(path);
    if (!status) {
        return kit::make_error(std::errc::no_such_file_or_directory, "there is no directory ",
                               path);
    }
    if (!S_ISDIR(status->st_mode)) {
        return kit::make_error(std::errc::not_a_directory, path, " is not a directory");
    }
    if (auto owned = support::check_owner(*status, get_owner_policy(directory)); !owned) {
        return kit::wrap_error(owned.error(), path);
    }
    if (access(path.c_str(), X_OK) != 0) {
        return kit::wrap_error(kit::make_errno_error().error(), path);
    }
    const auto has_entry = [&](std::string_view name) {
        return inputs.watch_presence(kit::join_path(path, name)).has_value();
    };
    if (std::ranges::none_of(std::array{"config.json", "rules", "commands", "plugins"},
                             has_entry)) {
        return kit::make_error(std::errc::no_such_file_or_directory, path,
                               " has no config.json, rules, commands or plugins",
                               has_entry(".gatehouse") ? "; name its .gatehouse directory" : "");
    }
    return {};
}

} // namespace gatehouse::config
