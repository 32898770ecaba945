#include "secrets/detector/machine_values.hpp"

#include "secrets/detector/characters.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_max_directory_count = 64;

/// Relative to the home directory. Paths with the same first component are adjacent, so that one
/// failed lookup skips them all.
constexpr auto k_credential_paths = std::to_array<std::string_view>({
    ".aws/credentials",
    ".cache/huggingface/token",
    ".cargo/credentials.toml",
    ".config/gcloud/application_default_credentials.json",
    ".config/gh/hosts.yml",
    ".docker/config.json",
    ".gem/credentials",
    ".git-credentials",
    ".kube/config",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".ssh/id_ecdsa",
    ".ssh/id_ed25519",
    ".ssh/id_rsa",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
});

bool is_dotenv_name(std::string_view name) {
    const bool is_dotenv = name.starts_with(".env.") || name.ends_with(".env") ||
                           kit::is_one_of(name, {".envrc", ".dev.vars", ".flaskenv"});
    return is_dotenv &&
           !has_substring(name, {"example", "sample", "template", ".dist", ".tpl", ".schema"});
}

bool is_existing_path(const std::string& path) {
    return access(path.c_str(), F_OK) == 0;
}

class ValueReader {
public:
    MachineValues read_values(const ValueSources& sources) && {
        // The first source of a value names it.
        for (const std::string_view directory : list_dotenv_directories(sources)) {
            read_matching_files(directory, is_dotenv_name);
        }
        collect_environment(kit::get_environment(), m_result.values);
        for (const std::string_view glob : sources.credential_file_globs) {
            read_listed_files(glob, sources);
        }
        if (!sources.home_directory.empty()) {
            read_home_files(sources.home_directory);
        }
        return std::move(m_result);
    }

private:
    static std::vector<std::string_view> list_dotenv_directories(const ValueSources& sources) {
        std::vector<std::string_view> directories{sources.project_directory};
        for (std::string_view directory : sources.working_directories) {
            for (; directories.size() < k_max_directory_count &&
                   kit::is_in_directory(directory, sources.project_directory) &&
                   !std::ranges::contains(directories, directory);
                 directory = kit::get_parent_path(directory)) {
                directories.push_back(directory);
            }
        }
        return directories;
    }

    /// Only the last component of `glob` is expanded, so that no event walks a tree.
    void read_listed_files(std::string_view glob, const ValueSources& sources) {
        const bool is_in_home = glob.starts_with("~/");
        glob.remove_prefix(is_in_home ? 2 : 0);
        glob.remove_prefix(glob.starts_with("**/") ? 3 : 0);
        const std::string path = kit::make_absolute_path(
            is_in_home ? sources.home_directory : sources.project_directory, glob);
        read_matching_files(kit::get_parent_path(path), [&](std::string_view name) {
            return kit::glob_matches(kit::get_base_name(path), name);
        });
    }

    void read_home_files(std::string_view home_directory) {
        std::string_view component;
        bool has_component = false;
        for (const std::string_view relative_path : k_credential_paths) {
            if (const std::string_view first = relative_path.substr(0, relative_path.find('/'));
                first != component) {
                component = first;
                has_component = is_existing_path(kit::join_path(home_directory, component));
            }
            if (has_component) {
                read_credential_file(kit::join_path(home_directory, relative_path));
            }
        }
    }

    template <class Predicate>
    void read_matching_files(std::string_view directory, Predicate is_selected) {
        auto entries = kit::read_directory(directory);
        if (!entries) {
            record_error(directory, entries.error());
            return;
        }
        std::erase_if(*entries, [&](const auto& entry) { return !is_selected(entry.name); });
        std::ranges::sort(*entries, {}, &kit::DirectoryEntry::name);
        for (const kit::DirectoryEntry& entry : *entries) {
            read_credential_file(kit::join_path(directory, entry.name));
        }
    }

    /// A `.env` may also be a virtual environment, or a secret manager's pipe.
    void read_credential_file(const std::string& path) {
        if (const auto status = kit::get_file_status(path); !status || !S_ISREG(status->st_mode)) {
            return;
        }
        if (const auto text = kit::read_file(path)) {
            collect_file_text(*text, m_result.values);
        } else {
            record_error(path, text.error());
        }
    }

    void record_error(std::string_view path, const kit::Error& error) {
        using enum std::errc;
        if (error.code != no_such_file_or_directory && error.code != not_a_directory &&
            error.code != permission_denied && error.code != filename_too_long) {
            m_result.errors.push_back(kit::concat("The secret values in ", path,
                                                  " are not redacted: ", error.message, '.'));
        }
    }

    MachineValues m_result;
};

} // namespace

MachineValues read_machine_values(const ValueSources& sources) {
    return ValueReader().read_values(sources);
}

} // namespace gatehouse::secrets
