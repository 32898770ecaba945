#include "cli/plugin_dev/inspection.hpp"

#include "config/trust/third_party.hpp"
#include "engine/library.hpp"
#include "plan/builder/resolved_config.hpp"
#include "platform/fault_isolation.hpp"
#include "platform/shared_library.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <filesystem>
#include <format>

namespace gatehouse::plugin_dev {
namespace {

using kit::concat;

constexpr std::size_t k_max_listed_name_count = 5;

std::string format_truncated_names(std::span<const std::string_view> names) {
    const std::string listed_names =
        kit::join(names | std::views::take(k_max_listed_name_count), ", ");
    if (names.size() > k_max_listed_name_count) {
        return concat(listed_names, " and ", names.size() - k_max_listed_name_count, " more");
    }
    return names.empty() ? "nothing" : listed_names;
}

/// Adds the properties and problems of `elf` to `inspection`. Returns true if it can be loaded.
bool inspect_library(const platform::SharedLibrary& elf, PluginInspection& inspection) {
    const std::string host_sdk_version = concat(GH_SDK_MAJOR, '.', GH_SDK_MINOR);
    if (elf.sdk_version) {
        inspection.properties.emplace_back(
            "SDK", concat(elf.sdk_version->major, '.', elf.sdk_version->minor,
                          " (this gatehouse has ", host_sdk_version, ')'));
    }
    inspection.properties.emplace_back("Exports", format_truncated_names(elf.exported_symbols));
    inspection.properties.emplace_back("Needs", format_truncated_names(elf.needed_libraries));
    inspection.problems.append_range(elf.find_external_dependencies());

    std::vector<std::string_view> extra_exports = elf.exported_symbols;
    if (std::erase(extra_exports, platform::k_entry) == 0) {
        inspection.problems.push_back(
            concat("the library does not export ", platform::k_entry,
                   "; define that constant, or use GATEHOUSE_PLUGIN(Type) in C++"));
        return false;
    }
    if (!extra_exports.empty()) {
        inspection.problems.push_back(
            concat("the library also exports ", format_truncated_names(extra_exports),
                   ", which may clash; build it with gatehouse_add_plugin, or pkg-config's flags"));
    }
    if (elf.sdk_version &&
        (elf.sdk_version->major != GH_SDK_MAJOR || elf.sdk_version->minor > GH_SDK_MINOR)) {
        inspection.problems.push_back(concat("the plugin needs SDK ", elf.sdk_version->major, '.',
                                             elf.sdk_version->minor,
                                             ", and this gatehouse has SDK ", host_sdk_version,
                                             "; build it against this one, or upgrade gatehouse"));
        return false;
    }
    return true;
}

kit::Result<std::string> measure_load_time(std::string_view library) {
    return platform::run_in_child_process([&] {
        const auto start = std::chrono::steady_clock::now();
        std::ignore = engine::load_plugin(library);
        const std::chrono::duration<double, std::milli> elapsed =
            std::chrono::steady_clock::now() - start;
        return std::format("{:.2f} ms", elapsed.count());
    });
}

bool is_runnable_check(const plan::DeclaredCheck& check) {
    return check.events != 0 &&
           (sdk::abi::has(check.flags, GH_CHECK_ALWAYS | GH_CHECK_LAST | GH_CHECK_OVERWRITES |
                                           GH_CHECK_SECRETS) ||
            std::ranges::any_of(check.patterns, [](const auto& candidate) {
                return candidate.stream != GH_STREAM_OWN;
            }));
}

void inspect_declaration(std::string_view name, std::string_view library,
                         PluginInspection& inspection) {
    const auto load_time = measure_load_time(library);
    if (!load_time) {
        inspection.problems.push_back(concat("loading it failed: ", load_time.error().message,
                                             "; move its start-up work into declare or check"));
        return;
    }
    const plan::PluginDeclaration declaration =
        plan::declare_plugin({.name = name, .library = library});
    if (!declaration.failure.empty()) {
        inspection.problems.push_back(
            concat("the declare phase failed with no options set: ", declaration.failure,
                   "; repair that and build it again"));
        return;
    }
    std::size_t pattern_count = 0;
    for (const plan::DeclaredCheck& check : declaration.checks) {
        pattern_count += check.patterns.size();
    }
    // A single check that cannot run is not an error: its patterns may come from options.
    if (!declaration.checks.empty() &&
        std::ranges::none_of(declaration.checks, is_runnable_check)) {
        inspection.problems.emplace_back(
            "no check can ever run; give one an event, and a pattern or `always`");
    }
    for (const config::ConfigProblem& warning : declaration.warnings) {
        inspection.problems.push_back(warning.format_message());
    }
    inspection.properties.emplace_back("Load time", *load_time);
    inspection.properties.emplace_back("Summary", declaration.summary);
    inspection.properties.emplace_back(
        "Declares", concat(kit::format_count(declaration.checks.size(), "check"), " and ",
                           kit::format_count(pattern_count, "pattern"), ", with no options set"));
}

} // namespace

kit::Result<std::string> resolve_loadable_library(const std::string& path,
                                                  const std::string& directory) {
    const std::string resolved_path = kit::resolve_path(path);
    bool is_repository_library =
        path.contains("/.gatehouse/") || resolved_path.contains("/.gatehouse/");
    std::vector<trust::TrustRequest> requests;
    for (const std::string_view config_directory :
         std::set<std::string_view>{directory, kit::get_parent_path(path)}) {
        const plan::ResolvedConfig resolved_config = plan::resolve_config(config_directory);
        is_repository_library = is_repository_library || trust::is_repository_plugin_path(
                                                             resolved_config.config, resolved_path);
        requests.append_range(resolved_config.requests);
    }
    if (!is_repository_library) {
        return path;
    }
    const std::string digest =
        trust::compute_sha256(kit::read_file(path, platform::k_max_library_size).value_or(""));
    if (std::ranges::any_of(requests, [&](const auto& candidate) {
            return candidate.is_approved && candidate.library_digest == digest;
        })) {
        return trust::get_stored_library_path(digest);
    }
    return kit::make_error(
        std::errc::permission_denied,
        "the library belongs to a repository and is not approved, so it was not loaded; name it "
        "in that repository's config and run 'gatehouse trust' there");
}

std::string get_plugin_name(std::string_view path) {
    return std::filesystem::path(path).stem();
}

PluginInspection inspect_plugin(const std::string& path, const std::string& directory) {
    PluginInspection inspection;
    const auto bytes = kit::read_file(path, platform::k_max_library_size);
    const auto elf = bytes.and_then(
        [](const std::string& content) { return platform::SharedLibrary::parse_library(content); });
    if (!elf) {
        inspection.problems.push_back(
            elf.error().message +
            "; name the .so that gatehouse_add_plugin builds on this machine");
    } else if (inspect_library(*elf, inspection)) {
        if (const auto library = resolve_loadable_library(path, directory)) {
            inspect_declaration(get_plugin_name(path), *library, inspection);
        } else {
            inspection.problems.push_back(library.error().message);
        }
    }
    return inspection;
}

} // namespace gatehouse::plugin_dev
