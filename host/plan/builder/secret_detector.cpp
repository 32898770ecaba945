#include "plan/builder/secret_detector.hpp"

#include "config/import/yaml.hpp"
#include "plan/builder/build_cache.hpp"
#include "plan/reader/plan.hpp"
#include "secret_formats_yaml.hpp"

#include <gatehouse/kit/pack.hpp>

#include <stdexcept>

namespace gatehouse::plan {
namespace {

constexpr std::string_view k_secrets_plugin = "secrets";
/// Bounds the work for each byte of output, since a repository's formats need no trust.
constexpr std::size_t k_max_configured_pattern_count = 1000;

std::vector<std::string_view> find_shared_list(const ResolvedConfig& resolved_config,
                                               std::string_view fact_name) {
    const auto plugin =
        std::ranges::find(resolved_config.plugins, k_secrets_plugin, &PluginEntry::name);
    if (plugin == resolved_config.plugins.end()) {
        return {};
    }
    const std::vector<SharedFact>& facts = plugin->declaration.facts;
    const auto fact = std::ranges::find(facts, fact_name, &SharedFact::name);
    return fact == facts.end() ? std::vector<std::string_view>()
                               : kit::unpack<std::vector<std::string_view>>(fact->text);
}

SecretSettings get_secret_settings(const ResolvedConfig& resolved_config) {
    return {.disabled_names = find_shared_list(resolved_config, "secrets.disable"),
            .credential_file_globs = find_shared_list(resolved_config, "secrets.files")};
}

template <class T> T get_bundled_value(kit::Result<T> result) {
    if (!result) {
        throw std::runtime_error(kit::concat("a file in rules/secrets, line ", result.error().line,
                                             ": ", result.error().message));
    }
    return *std::move(result);
}

} // namespace

std::vector<secrets::Format> parse_bundled_formats() {
    kit::Arena arena;
    std::vector<secrets::Format> formats;
    for (const char* text : k_secret_formats_yaml) {
        const sdk::Value document = get_bundled_value(importer::parse_yaml(text, arena));
        for (const sdk::Value member : document.members()) {
            formats.push_back(get_bundled_value(secrets::parse_format(member)));
        }
    }
    return formats;
}

std::vector<secrets::Format> parse_configured_formats(config::Config& config) {
    std::vector<secrets::Format> formats;
    std::size_t pattern_count = 0;
    // The user's own layers come last, and must not be displaced by a repository's.
    for (const config::ConfigLayer& layer : config.layers | std::views::reverse) {
        for (const sdk::Value member :
             layer.value["plugins"][k_secrets_plugin]["formats"].members()) {
            auto format = secrets::parse_format(member);
            pattern_count += format ? secrets::count_triggers(*format) : 0;
            if (format && pattern_count > k_max_configured_pattern_count) {
                format = kit::make_parse_error(std::errc::value_too_large, member.line(),
                                               "the formats have more than ",
                                               k_max_configured_pattern_count, " patterns");
            }
            if (format) {
                formats.push_back(*std::move(format));
            } else {
                config.warnings.emplace_back(layer.file, format.error().line,
                                             "this secret format is skipped: " +
                                                 format.error().message);
            }
        }
    }
    return formats;
}

std::string compile_secret_table(const ResolvedConfig& resolved_config) {
    return load_or_compute("tables", "secrets" + kit::pack(resolved_config.secret_formats), [&] {
        std::vector<secrets::Format> formats = parse_bundled_formats();
        formats.append_range(resolved_config.secret_formats);
        return secrets::compile_table(formats);
    });
}

std::string pack_secret_settings(const ResolvedConfig& resolved_config) {
    SecretSettings settings = get_secret_settings(resolved_config);
    // All checks share one detector, so it must find what either declaration of the plugin would.
    if (resolved_config.find_managed_plugin(k_secrets_plugin) != nullptr) {
        const SecretSettings managed = get_secret_settings(*resolved_config.managed);
        settings.disabled_names = managed.disabled_names;
        for (const std::string_view glob : managed.credential_file_globs) {
            if (!std::ranges::contains(settings.credential_file_globs, glob)) {
                settings.credential_file_globs.push_back(glob);
            }
        }
    }
    return kit::pack(settings);
}

} // namespace gatehouse::plan
