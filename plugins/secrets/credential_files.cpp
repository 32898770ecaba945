#include "credential_files.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::secrets {
namespace {

/// Globs for the last components of a path.
constexpr std::string_view k_credential_globs =
    // Environment files.
    "*.env .env.* .env-* .env_* .envrc .envrc.* .dev.vars .dev.vars.* .flaskenv .secrets "
    // Private keys.
    "id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.ppk .ssh/* "
    // Clouds and clusters.
    "credentials credentials.* .credentials.json *_credentials.json *-credentials.json "
    "secrets.json secrets.yml secrets.yaml secrets.toml service-account*.json "
    "service_account*.json "
    "serviceAccount*.json client_secret*.json *-adminsdk-*.json *.tfvars *.tfvars.json *.tfstate "
    "*.tfstate.backup .terraformrc .boto .s3cfg rclone.conf .aws/config .azure/*.json .kube/config "
    "kubeconfig kubeconfig.* *.kubeconfig .vault-token .databrickscfg "
    // Registries.
    ".npmrc .yarnrc.yml .pypirc .dockercfg .docker/config.json auth.json .m2/settings.xml "
    ".gradle/gradle.properties huggingface/token "
    // Git and databases.
    ".git-credentials .git/config .netrc gh/hosts.yml .pgpass .my.cnf";

/// A command may search one of these, or name a file after changing to it.
constexpr std::string_view k_credential_directory_pattern =
    R"(/\.(?:aws|azure|docker|kube|ssh)/?(?![^ ]))";

/// Returns a regex for `glob` as the end of a word.
std::string translate_name_glob(std::string_view glob) {
    const bool has_open_start = glob.starts_with('*');
    glob.remove_prefix(std::min(glob.find_first_not_of('*'), glob.size()));
    std::string pattern = has_open_start ? "" : R"((?<![\w.-]))";
    while (!glob.empty()) {
        const char character = glob.front();
        glob.remove_prefix(1);
        if (std::string_view("*?[").contains(character)) {
            // The literal prefix is enough for a trigger.
            return pattern;
        }
        pattern.append(std::string_view(R"(\.^$|(){}]+)").contains(character) ? "\\" : "") +=
            character;
    }
    return pattern + R"((?![\w-]))";
}

/// Returns the part of a user's `glob` that a command has even if it names a relative path.
std::string_view get_distinctive_part(std::string_view glob) {
    while (glob.contains('/') &&
           kit::get_base_name(glob).find_first_not_of("*?.") == std::string_view::npos) {
        glob = glob.substr(0, glob.rfind('/'));
    }
    return kit::get_base_name(glob);
}

bool matches_credential_glob(std::string_view path) {
    const std::string_view name = kit::get_base_name(path);
    const std::string_view parent_and_name = path.substr(kit::get_parent_path(path).rfind('/') + 1);
    for (std::string_view globs = k_credential_globs; !globs.empty();) {
        const std::string_view glob = kit::take_field(globs, ' ');
        const std::string_view text = glob.contains('/') ? parent_and_name : name;
        // A search tests every file of a tree, so most globs are rejected without fnmatch.
        const bool may_match = glob.starts_with('*')
                                   ? text.ends_with(glob.substr(glob.rfind('*') + 1))
                                   : text.starts_with(glob.substr(0, glob.find('*')));
        if (may_match && kit::glob_matches(glob, text)) {
            return true;
        }
    }
    return false;
}

bool is_source_file(std::string_view path) {
    return kit::is_one_of(path.substr(path.rfind('.') + 1),
                          {"c",  "cc", "cpp", "cs",  "go", "h",  "hpp", "html", "java",  "js",
                           "kt", "md", "php", "pub", "py", "rb", "rs",  "rst",  "swift", "ts"});
}

} // namespace

bool is_credential_file(const sdk::Call& call, const Settings& settings, std::string_view path) {
    return (!is_source_file(path) && matches_credential_glob(path)) ||
           settings.is_listed_credential_file(call, path);
}

bool is_example_file(std::string_view path) {
    constexpr std::array<std::string_view, 6> k_parts{"example", "sample", "template",
                                                      ".dist",   ".tpl",   ".schema"};
    return std::ranges::any_of(
        k_parts, [&](std::string_view part) { return kit::get_base_name(path).contains(part); });
}

std::string make_credential_file_pattern(const Settings& settings) {
    std::vector<std::string> patterns =
        sdk::abi::each(kit::split(k_credential_globs, ' '), translate_name_glob);
    for (const std::string_view glob : settings.credential_file_globs) {
        patterns.push_back(translate_name_glob(get_distinctive_part(glob)));
    }
    patterns.emplace_back(k_credential_directory_pattern);
    return kit::join(patterns, "|");
}

std::vector<sdk::Secret> find_file_secrets(const sdk::Call& call, const Settings& settings,
                                           std::string_view path, std::string_view text) {
    // A `.env` often starts as a copy of its example, whose values are then this machine's too.
    if (is_example_file(path) && !settings.is_listed_credential_file(call, path)) {
        return sdk::find_secrets(call, text, sdk::KnownValues::none);
    }
    return sdk::find_secrets(call, text,
                             is_credential_file(call, settings, path)
                                 ? sdk::KnownValues::credential_file
                                 : sdk::KnownValues::machine);
}

std::string format_path(const sdk::Call& call, std::string_view path) {
    return kit::escape_control_characters(
        kit::format_display_path(path, call.directory(), call.places().home));
}

} // namespace gatehouse::secrets
