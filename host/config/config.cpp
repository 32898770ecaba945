#include "config/config.hpp"

#include "config/extends.hpp"
#include "config/import/fencepost.hpp"
#include "config/import/shipd.hpp"
#include "config/plugin_aliases.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <ranges>

namespace gatehouse::config {
namespace {

using kit::join_path;

/// The search paths for one directory's or the user's config files. An empty path is skipped.
struct ConfigLocation {
    std::string directory;
    bool is_trusted = false;
    bool is_managed = false;
    /// Contains config.json and rules/.
    std::string gatehouse_directory;
    /// Contains .shipd-config.json and .shipd/.
    std::string shipd_directory{};
    /// Contains .claude/.
    std::string fencepost_directory{};
    /// `gatehouse_directory` and all that it extends, nearest first.
    std::vector<LoadedDirectory> loaded_directories{};
};

ConfigLocation get_user_config_location() {
    const state::Directories& directories = state::get_directories();
    // A relative FENCEPOST_HOME is ignored: it would make each repository's files trusted.
    const std::string_view fencepost_home = kit::get_environment_variable("FENCEPOST_HOME");
    return {.directory = directories.home.empty() ? directories.config : directories.home,
            .is_trusted = true,
            .gatehouse_directory = directories.config,
            .shipd_directory = directories.home,
            .fencepost_directory = fencepost_home.starts_with('/')
                                       ? kit::make_absolute_path("/", fencepost_home)
                                       : directories.home};
}

bool is_same_directory(std::string_view first_path, std::string_view second_path) {
    return !second_path.empty() && kit::resolve_path(first_path) == kit::resolve_path(second_path);
}

/// Returns the locations that apply in `directory`, nearest first.
std::vector<ConfigLocation> list_config_locations(std::string_view directory) {
    const ConfigLocation user_location = get_user_config_location();
    std::vector<ConfigLocation> locations;
    for (std::string ancestor = kit::make_absolute_path("/", directory);;
         ancestor = kit::get_parent_path(ancestor)) {
        if (!is_same_directory(ancestor, state::get_directories().home)) {
            locations.push_back({.directory = ancestor,
                                 .gatehouse_directory = join_path(ancestor, ".gatehouse"),
                                 .shipd_directory = ancestor,
                                 .fencepost_directory =
                                     is_same_directory(ancestor, user_location.fencepost_directory)
                                         ? ""
                                         : ancestor});
        }
        if (ancestor == "/") {
            break;
        }
    }
    locations.push_back(user_location);
    return locations;
}

class ConfigLoader {
public:
    ConfigLoader(support::InputTracker& inputs, kit::Arena& arena)
        : m_reader(inputs, arena, m_config) {}

    /// Loads `locations`, which are nearest first, and the managed layer beyond them.
    Config load_layers(std::vector<ConfigLocation> locations) && {
        add_managed_location(locations);
        ExtendsResolver resolver(m_reader);
        for (ConfigLocation& location : locations | std::views::reverse) {
            if (!location.gatehouse_directory.empty()) {
                location.loaded_directories = resolver.load_directory_tree(
                    {.path = location.gatehouse_directory,
                     .repository = location.is_trusted ? "" : location.directory,
                     .is_managed = location.is_managed});
            }
        }
        m_reader.set_owner_policy(support::OwnerPolicy::user_or_root);
        for (const ConfigLocation& location : locations) {
            importer::PresetImporter importer(m_reader);
            add_gatehouse_layers(location, importer);
            read_shipd_layer(location);
            read_fencepost_layers(location, importer);
            if (!location.is_trusted) {
                m_config.directories.push_back(location.directory);
            }
        }
        m_config.has_custom_rule_directory = m_shipd_directory_name.value_or(".shipd") != ".shipd";
        m_implied_defaults.insert_implied_layer(m_config.layers, m_reader.get_arena());
        for (const ConfigLocation& location : locations) {
            for (const LoadedDirectory& loaded : location.loaded_directories) {
                m_config.config_directories.push_back(loaded.directory);
                m_reader.set_owner_policy(get_owner_policy(loaded.directory));
                add_rule_directory(loaded.directory.path, "rules");
            }
            add_rule_directory(location.shipd_directory,
                               join_path(location.is_trusted
                                             ? ".shipd"
                                             : m_shipd_directory_name.value_or(".shipd"),
                                         "rules"));
        }
        return std::move(m_config);
    }

private:
    static ConfigLayer make_layer(const ConfigLocation& location, std::string file,
                                  sdk::Value value) {
        return {.value = value,
                .file = std::move(file),
                .directory = location.directory,
                .is_trusted = location.is_trusted,
                .is_managed = location.is_managed};
    }

    void add_managed_location(std::vector<ConfigLocation>& locations) {
        const std::string path(state::k_managed_directory);
        m_reader.set_owner_policy(support::OwnerPolicy::root_only);
        if (!m_reader.get_inputs().watch_presence(path) || m_reader.has_untrusted_owner(path)) {
            return;
        }
        // Its files would otherwise seem to be missing.
        if (!kit::is_directory(path) || access(path.c_str(), X_OK) != 0) {
            m_reader.report_problem(ConfigFileReader::ProblemSeverity::error,
                                    {path, 0, "not a directory that you can read"});
        }
        if (!locations.empty() && is_same_directory(path, locations.back().gatehouse_directory)) {
            locations.back().gatehouse_directory.clear();
        }
        locations.push_back({.directory = path,
                             .is_trusted = true,
                             .is_managed = true,
                             .gatehouse_directory = path});
    }

    void add_gatehouse_layers(const ConfigLocation& location, importer::PresetImporter& importer) {
        for (const auto& [directory, document] : location.loaded_directories) {
            if (document) {
                const ConfigLayer layer =
                    make_layer(location, join_path(directory.path, "config.json"),
                               expand_plugin_aliases(*document, m_reader.get_arena()));
                m_config.layers.push_back(layer);
                m_config.layers.append_range(importer.import_presets({&layer, 1}));
            }
        }
    }

    void read_shipd_layer(const ConfigLocation& location) {
        if (location.shipd_directory.empty()) {
            return;
        }
        const std::string file = join_path(location.shipd_directory, ".shipd-config.json");
        if (const auto shipd = importer::read_shipd_config(m_reader, file)) {
            m_config.layers.push_back(make_layer(location, file, shipd->value));
            m_shipd_directory_name =
                m_shipd_directory_name ? m_shipd_directory_name : shipd->directory_name;
        }
    }

    void read_fencepost_layers(const ConfigLocation& location, importer::PresetImporter& importer) {
        if (location.fencepost_directory.empty()) {
            return;
        }
        std::vector<ConfigLayer> layers;
        for (const std::string& file :
             importer::list_fencepost_files(m_reader, location.fencepost_directory)) {
            if (const auto value = importer::read_fencepost_config(m_reader, file)) {
                layers.push_back(make_layer(location, file, *value));
                m_implied_defaults.record_layer(layers.back());
            }
        }
        m_config.layers.append_range(layers);
        m_config.layers.append_range(importer.import_presets(layers));
    }

    void add_rule_directory(std::string_view parent_directory, std::string_view name) {
        std::string directory = join_path(parent_directory, name);
        if (!parent_directory.empty() && !m_reader.has_untrusted_owner(directory)) {
            m_config.rule_directories.push_back(std::move(directory));
        }
    }

    Config m_config;
    ConfigFileReader m_reader;
    importer::ImpliedDefaults m_implied_defaults;
    std::optional<std::string_view> m_shipd_directory_name;
};

} // namespace

std::string ConfigProblem::format_message() const {
    const std::string location = line == 0 ? file : kit::concat(file, ':', line);
    return kit::escape_control_characters(file.empty() ? message
                                                       : kit::concat(location, ": ", message));
}

bool Config::has_managed_layer() const {
    return std::ranges::any_of(config_directories, &ConfigDirectory::is_managed);
}

std::vector<std::string> Config::format_problems() const {
    std::vector<std::string> texts(std::from_range,
                                   errors | std::views::transform(&ConfigProblem::format_message));
    texts.append_range(warnings | std::views::transform(&ConfigProblem::format_message));
    return texts;
}

Config load_config(std::string_view directory, support::InputTracker& inputs, kit::Arena& arena) {
    return ConfigLoader(inputs, arena).load_layers(list_config_locations(directory));
}

Config load_managed_config(support::InputTracker& inputs, kit::Arena& arena) {
    return ConfigLoader(inputs, arena).load_layers({});
}

bool is_managed_path(std::span<const ConfigDirectory> directories, std::string_view path) {
    return std::ranges::any_of(directories, [&](const ConfigDirectory& directory) {
        return directory.is_managed && kit::is_in_directory(path, directory.path);
    });
}

} // namespace gatehouse::config
