#include "config/trust/third_party.hpp"

#include "config/file_reader.hpp"
#include "platform/shared_library.hpp"
#include "support/json/writer.hpp"
#include "support/ownership.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/file_system.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::trust {
namespace {

using config::ConfigLayer;
using kit::concat;

constexpr std::errc k_pending_trust_code = std::errc::operation_in_progress;

std::unexpected<kit::Error> make_pending_trust_error() {
    return kit::make_error(k_pending_trust_code, "waits for 'gatehouse trust'");
}

constexpr std::size_t k_max_file_plugin_count = 100;
constexpr std::size_t k_max_plugin_name_length = 64;

/// One layer's value for a plugin.
struct PluginConfigEntry {
    const ConfigLayer* layer;
    sdk::Value value;
};

/// Nearest first.
using PluginConfigEntries = std::span<const PluginConfigEntry>;

struct PluginSource {
    std::string path;
    /// The user's config selects this file, so its code needs no approval.
    bool is_user_selected = false;
    bool is_managed = false;
};

std::optional<PluginSource> find_configured_source(const PluginConfigEntry& entry) {
    const std::string_view path = entry.value["path"].text();
    if (path.empty()) {
        return std::nullopt;
    }
    const std::string& home = state::get_directories().home;
    return PluginSource{
        path.starts_with("~/") && !home.empty() && !entry.layer->is_managed
            ? kit::make_absolute_path(home, concat('.', path.substr(1)))
            : kit::make_absolute_path(kit::get_parent_path(entry.layer->file), path),
        entry.layer->is_trusted, entry.layer->is_managed};
}

std::string format_options_description(sdk::Value options) {
    const auto members = options.members();
    const bool has_options =
        std::ranges::any_of(members, [](auto member) { return member.key() != "path"; });
    return has_options
               ? "give it the options " + json::JsonWriter().write_value(options).take_json()
               : "give it no options";
}

std::string format_code_request(const PluginConfigEntry& entry, std::string_view path) {
    return concat("run the native code in ", kit::relative_to(path, entry.layer->directory),
                  ", which can do all that you can\n", format_options_description(entry.value));
}

class PluginResolver {
public:
    PluginResolver(config::Config& config, std::span<const std::string_view> bundled_names,
                   TrustStore& trust_store, support::InputTracker& inputs)
        : m_config(&config), m_bundled_names(bundled_names), m_trust_store(&trust_store),
          m_inputs(&inputs) {}

    std::vector<ThirdPartyPlugin> resolve_plugins() {
        std::vector<ThirdPartyPlugin> plugins;
        for (const auto& [name, entries] : group_entries_by_name()) {
            ThirdPartyPlugin plugin{.name = std::string(name)};
            for (std::size_t index = entries.size(); index-- > 0;) {
                apply_config_entry(plugin, PluginConfigEntries(entries).subspan(index));
            }
            for (const PluginConfigEntry& entry : entries) {
                plugin.config_files.push_back(entry.layer->file);
            }
            plugins.push_back(std::move(plugin));
        }
        return plugins;
    }

private:
    std::map<std::string_view, std::vector<PluginConfigEntry>> group_entries_by_name() {
        std::map<std::string_view, std::vector<PluginConfigEntry>> entries_by_name;
        for (const ConfigLayer& layer : m_config->layers) {
            const auto members = layer.value["plugins"].members();
            if (members.size() > k_max_file_plugin_count) {
                report_warning({&layer, members[k_max_file_plugin_count]},
                               concat("third-party plugins past the limit of ",
                                      k_max_file_plugin_count, " in a file are ignored"));
            }
            std::map<std::string_view, sdk::Value> last_value_by_key;
            for (const sdk::Value member : members | std::views::take(k_max_file_plugin_count)) {
                last_value_by_key[member.key()] = member;
            }
            for (const auto& [name, value] : last_value_by_key) {
                if (std::ranges::contains(m_bundled_names, name) ||
                    (!value.is_map() && !value.boolean())) {
                    continue;
                }
                if (is_plugin_name(name)) {
                    entries_by_name[name].push_back({&layer, value});
                } else {
                    report_warning({&layer, value},
                                   concat('"', kit::truncate_text(name, k_max_plugin_name_length),
                                          "\" is ignored: ", k_plugin_name_rule));
                }
            }
        }
        return entries_by_name;
    }

    /// Applies the first of `entries` to `plugin`, which has the result of the outer entries.
    void apply_config_entry(ThirdPartyPlugin& plugin, PluginConfigEntries entries) {
        const PluginConfigEntry& entry = entries.front();
        if (entry.value.is_false()) {
            disable_plugin(plugin, entries);
            return;
        }
        const auto source = find_source(plugin.name, entries);
        const auto library = source ? resolve_library(plugin.name, entry, *source)
                                    : kit::make_error(std::errc::no_such_file_or_directory,
                                                      format_not_found_error(plugin.name));
        if (library) {
            add_trusted_layer(plugin, entry);
        } else if (library.error().code != k_pending_trust_code) {
            plugin.error =
                plugin.library.empty() && plugin.unloaded_reason != UnloadedReason::disabled
                    ? library.error().message
                    : "";
            report_warning(entry, concat("the plugin ", plugin.name,
                                         " is not loaded: ", library.error().message));
        }
        // A library that cannot be loaded does not override one that can.
        if (library || plugin.library.empty()) {
            plugin.source = source ? source->path : "";
            plugin.library = library.value_or("");
            plugin.status_message = library ? "" : library.error().message;
            plugin.unloaded_reason = !library && library.error().code == k_pending_trust_code
                                         ? UnloadedReason::pending_trust
                                         : UnloadedReason::failed;
        }
    }

    void disable_plugin(ThirdPartyPlugin& plugin, PluginConfigEntries entries) {
        const PluginConfigEntry& entry = entries.front();
        const bool is_enabled_elsewhere = std::ranges::any_of(
            entries, [](const PluginConfigEntry& other) { return !other.value.is_false(); });
        if (is_enabled_elsewhere &&
            !m_trust_store->request_trust(*entry.layer, plugin.name, "switch it off")) {
            return;
        }
        add_trusted_layer(plugin, entry);
        plugin.library.clear();
        plugin.status_message = "switched off in " + entry.layer->file;
        plugin.unloaded_reason = UnloadedReason::disabled;
        // Another team member's plugin may not be installed here, so warn only of a likely typo.
        if (!is_enabled_elsewhere && kit::find_closest_match(plugin.name, m_bundled_names) &&
            !find_source(plugin.name, entries)) {
            report_warning(entry, concat("there is no plugin ", plugin.name,
                                         format_name_suggestion(plugin.name)));
        }
    }

    static void add_trusted_layer(ThirdPartyPlugin& plugin, const PluginConfigEntry& entry) {
        plugin.error.clear();
        plugin.layers.insert(plugin.layers.begin(), *entry.layer)->is_trusted = true;
    }

    std::optional<PluginSource> find_source(std::string_view name, PluginConfigEntries entries) {
        if (auto configured_source = find_configured_source(entries.front())) {
            return configured_source;
        }
        const std::string file = concat("plugins/", name, ".so");
        const ConfigLayer& layer = *entries.front().layer;
        for (const config::ConfigDirectory& directory : m_config->config_directories) {
            std::string path = kit::join_path(directory.path, file);
            if (!layer.is_trusted && kit::is_in_directory(layer.directory, directory.repository) &&
                m_inputs->watch_presence(path)) {
                return PluginSource{std::move(path)};
            }
        }
        for (const PluginConfigEntry& outer_entry : entries) {
            if (auto configured_source = find_configured_source(outer_entry)) {
                return configured_source;
            }
        }
        for (const config::ConfigDirectory& directory : m_config->config_directories) {
            std::string path = kit::join_path(directory.path, file);
            if (directory.repository.empty() && (directory.is_managed || !layer.is_managed) &&
                m_inputs->watch_presence(path)) {
                return PluginSource{std::move(path), true, directory.is_managed};
            }
        }
        return std::nullopt;
    }

    kit::Result<std::string> resolve_library(std::string_view name, const PluginConfigEntry& entry,
                                             const PluginSource& source) {

        if (!m_inputs->watch_content(source.path)) {
            // A new worktree lacks a library that git ignores.
            const bool is_approved =
                !source.is_user_selected &&
                m_trust_store->find_approved_library(*entry.layer, name,
                                                     format_code_request(entry, source.path));
            return is_approved ? resolve_approved_copy(name, entry, source.path)
                               : kit::make_error(std::errc::no_such_file_or_directory, source.path,
                                                 ": no such file");
        }
        const auto owner_check =
            kit::open_regular_file(source.path).and_then([&](const kit::RegularFile& file) {
                return support::check_owner(file.status, source.is_managed
                                                             ? support::OwnerPolicy::root_only
                                                             : support::OwnerPolicy::user_or_root);
            });
        if (!owner_check) {
            return kit::wrap_error(owner_check.error(), source.path);
        }
        if (!source.is_user_selected) {
            return resolve_approved_copy(name, entry, source.path);
        }
        const std::string description =
            "run your own plugin of this name\n" + format_options_description(entry.value);
        if (!m_trust_store->request_trust(*entry.layer, name, description)) {
            return make_pending_trust_error();
        }
        return source.path;
    }

    /// Reads `path` once, so that the hashed bytes are the stored bytes. A modified file needs a
    /// new approval, and the previously approved copy is used until then.
    kit::Result<std::string> resolve_approved_copy(std::string_view name,
                                                   const PluginConfigEntry& entry,
                                                   const std::string& path) {
        const ConfigLayer& layer = *entry.layer;
        const std::string description = format_code_request(entry, path);
        const kit::Result<std::string> bytes = read_self_contained_library(path);
        const std::string digest = bytes ? compute_sha256(*bytes) : "";
        if (bytes && m_trust_store->request_trust(layer, name, description, digest)) {
            std::string stored_path = get_stored_library_path(digest);
            return (is_library_stored(digest) ? kit::Result<>()
                                              : kit::replace_file(stored_path, *bytes))
                .transform([&] { return stored_path; })
                .transform_error(kit::make_error_wrapper(stored_path));
        }
        const auto approved_digest = m_trust_store->find_approved_library(layer, name, description);
        if (approved_digest && is_library_stored(*approved_digest)) {
            report_warning(
                entry,
                concat(path, " has changed since you approved it, so the approved copy still runs",
                       bytes ? "" : "; " + bytes.error().message));
            return get_stored_library_path(*approved_digest);
        }
        return bytes ? make_pending_trust_error() : kit::wrap_error(bytes.error(), path);
    }

    static kit::Result<std::string> read_self_contained_library(const std::string& path) {
        kit::Result<std::string> bytes = support::read_owned_file(
            path, support::OwnerPolicy::user_or_root, platform::k_max_library_size);
        if (!bytes) {
            return bytes;
        }
        const auto elf = platform::SharedLibrary::parse_library(*bytes);
        const auto problems =
            elf ? elf->find_external_dependencies() : std::vector{elf.error().message};
        if (!problems.empty()) {
            return kit::make_error(std::errc::executable_format_error, problems.front());
        }
        return bytes;
    }

    bool is_library_stored(std::string_view digest) {
        const std::string stored_path = get_stored_library_path(digest);
        // Copies are created and deleted atomically, so watching their directory covers all of
        // them.
        m_inputs->watch_content(kit::get_parent_path(stored_path));
        const auto bytes = support::read_owned_file(stored_path, support::OwnerPolicy::user_private,
                                                    platform::k_max_library_size);
        return bytes && compute_sha256(*bytes) == digest;
    }

    std::string format_name_suggestion(std::string_view name) const {
        const auto closest_match = kit::find_closest_match(name, m_bundled_names);
        return closest_match ? concat("; did you mean ", *closest_match, '?') : "";
    }

    std::string format_not_found_error(std::string_view name) const {
        return concat("the entry has no \"path\", and there is no plugins/", name,
                      ".so beside this file or a farther one", format_name_suggestion(name));
    }

    void report_warning(const PluginConfigEntry& entry, std::string message) {
        m_config->warnings.push_back({entry.layer->file, entry.value.line(), std::move(message)});
    }

    config::Config* m_config;
    std::span<const std::string_view> m_bundled_names;
    TrustStore* m_trust_store;
    support::InputTracker* m_inputs;
};

} // namespace

bool is_plugin_name(std::string_view name) {
    return !name.empty() && name.size() <= k_max_plugin_name_length &&
           (kit::is_letter(name.front()) || kit::is_digit(name.front())) &&
           std::ranges::all_of(name, [](char character) {
               return kit::is_word_character(character) || character == '-' || character == '.';
           });
}

bool is_repository_plugin_path(const config::Config& config, std::string_view real_path) {
    return std::ranges::any_of(config.layers, [&](const ConfigLayer& layer) {
        return std::ranges::any_of(layer.value["plugins"].members(), [&](sdk::Value value) {
            const auto source = find_configured_source({&layer, value});
            return source && !source->is_user_selected &&
                   kit::resolve_path(source->path) == real_path;
        });
    });
}

std::vector<ThirdPartyPlugin>
find_third_party_plugins(config::Config& config, std::span<const std::string_view> bundled_names,
                         TrustStore& trust_store, support::InputTracker& inputs) {
    return PluginResolver(config, bundled_names, trust_store, inputs).resolve_plugins();
}

} // namespace gatehouse::trust
