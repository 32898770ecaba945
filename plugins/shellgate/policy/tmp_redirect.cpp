#include "policy/tmp_redirect.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::shellgate::policy {
namespace {

constexpr std::string_view k_tmp_prefix = "/tmp/";

/// Returns the direct child of /tmp that is or contains `path`. Empty if none or unknown.
std::string_view get_tmp_entry(const sdk::Word& path) {
    const std::string_view known = path.known_prefix();
    const std::size_t end = known.find('/', k_tmp_prefix.size());
    const bool is_complete = path.known || end != std::string_view::npos;
    return known.starts_with(k_tmp_prefix) && is_complete && !path.temporary ? known.substr(0, end)
                                                                             : "";
}

/// An existing `entry` is not redirected, nor are its descendants: it may be the project.
bool should_redirect_entry(std::string_view entry, std::string_view target) {
    return !entry.empty() && !kit::is_in_directory(target, entry) && !kit::get_link_status(entry);
}

bool has_parent_component(std::string_view path) {
    return path.contains("/../") || path.ends_with("/..");
}

/// Returns true if the argument at `index` is a message, a pattern, or a path on another machine.
bool is_non_path_argument(const sdk::Command& command, std::size_t index, bool first_operand) {
    const std::string_view program = command.program();
    const std::string_view text = command.words[index].text;
    if (kit::is_one_of(program, {"ssh", "docker", "podman", "kubectl", "adb"}) ||
        text.contains('\n') ||
        (kit::is_one_of(program, {"echo", "printf"}) && text.contains(' '))) {
        return true;
    }
    const std::string_view previous_word = index == 0 ? "" : command.words[index - 1].text;
    if (kit::is_one_of(program, {"grep", "egrep", "fgrep", "rg", "ag", "sed", "awk", "gawk"})) {
        return kit::is_one_of(previous_word, {"-e", "--regexp"}) ||
               (first_operand && previous_word != "-f");
    }
    return kit::is_one_of(program, {"git", "gh"}) &&
           kit::is_one_of(previous_word, {"-m", "-am", "--message", "--grep", "grep", "-S", "-G",
                                          "-e", "--title", "--body"});
}

/// Finds the /tmp paths in a script's source, and rewrites them to the target directory.
class TmpPathRewriter {
public:
    explicit TmpPathRewriter(const sdk::Script& script) : m_source(script.source) {
        for (const sdk::Command& command : script.commands) {
            if (!command.launch.is_local() || command.launch.is_inferred()) {
                continue;
            }
            record_words(command);
            for (const sdk::Redirect& redirect : command.redirects) {
                record_path(redirect.target);
            }
        }
    }

    std::optional<std::string> rewrite_source(std::string_view directory) const {
        std::string text;
        std::size_t copied = 0;
        for (const auto& [begin, entry] : m_paths) {
            if (!m_non_path_offsets.contains(begin) && !m_excluded_entries.contains(entry) &&
                should_redirect_entry(entry, directory)) {
                const std::size_t offset = m_source.find(k_tmp_prefix, begin);
                text.append(m_source.substr(copied, offset - copied)).append(directory).append("/");
                copied = offset + k_tmp_prefix.size();
            }
        }
        if (copied == 0 || !create_tmp_target(directory)) {
            return std::nullopt;
        }
        return text.append(m_source.substr(copied));
    }

private:
    void record_words(const sdk::Command& command) {
        std::size_t operand_count = 0;
        for (std::size_t index = 0; index < command.words.size(); ++index) {
            const sdk::Word& word = command.words[index];
            const bool is_operand = index > 0 && !word.text.starts_with('-');
            operand_count += is_operand ? 1 : 0;
            if (const std::size_t equals = word.text.find("=/tmp/");
                equals != std::string_view::npos) {
                m_excluded_entries.insert(get_tmp_entry({.text = word.text.substr(equals + 1)}));
            } else if (!word.text.starts_with(k_tmp_prefix)) {
                continue;
            } else if (is_non_path_argument(command, index, is_operand && operand_count == 1)) {
                m_non_path_offsets.insert(word.begin);
            } else {
                record_path(word);
            }
        }
    }

    void record_path(const sdk::Word& word) {
        const std::string_view entry = get_tmp_entry(word);
        std::string_view source_text = m_source.substr(word.begin, word.end - word.begin);
        if (source_text.starts_with('"') || source_text.starts_with('\'')) {
            source_text.remove_prefix(1);
        }
        if (!source_text.starts_with(k_tmp_prefix) || has_parent_component(word.text) ||
            word.globbed) {
            m_excluded_entries.insert(entry);
        } else if (const auto [existing, inserted] = m_paths.emplace(word.begin, entry);
                   !inserted && existing->second != entry) {
            m_excluded_entries.insert(
                {existing->second, entry}); // A loop gives one word several values.
        }
    }

    std::string_view m_source;
    /// The /tmp entry that each word names, keyed by the word's source offset.
    std::map<std::uint32_t, std::string_view> m_paths;
    /// Offsets of words that are not paths. A wrapper command repeats them without that context.
    std::set<std::uint32_t> m_non_path_offsets;
    /// Entries that also have a reference that cannot be rewritten, such as one through a variable.
    /// Rewriting only some references would make them refer to different files.
    std::set<std::string_view> m_excluded_entries;
};

} // namespace

std::string_view get_tmp_target(sdk::Value redirect) {
    const std::string_view configured = redirect["tmpTarget"].text();
    return configured.empty() ? "/tmp/claude"
                              : configured.substr(0, configured.find_last_not_of('/') + 1);
}

bool is_valid_tmp_target(std::string_view directory) {
    constexpr std::string_view k_safe_characters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+@";
    return directory.starts_with(k_tmp_prefix) &&
           kit::make_absolute_path("/", directory) == directory &&
           directory.find_first_not_of(k_safe_characters) == std::string_view::npos;
}

bool create_tmp_target(std::string_view directory) {
    // Each level is verified before the next is created, so another user's symlink is never
    // followed.
    for (std::size_t end = k_tmp_prefix.size(); end < directory.size();) {
        end = directory.find('/', end + 1);
        const std::string level(directory.substr(0, end));
        mkdir(level.c_str(), S_IRWXU);
        const auto status = kit::get_link_status(level);
        if (!status || !S_ISDIR(status->st_mode) || status->st_uid != geteuid()) {
            return false;
        }
    }
    return true;
}

std::optional<std::string> redirect_tmp_path(std::string_view path, std::string_view directory) {
    if (has_parent_component(path) ||
        !should_redirect_entry(get_tmp_entry({.text = path}), directory) ||
        !create_tmp_target(directory)) {
        return std::nullopt;
    }
    return kit::concat(directory, '/', path.substr(k_tmp_prefix.size()));
}

std::optional<std::string> redirect_tmp_paths(const sdk::Script& script,
                                              std::string_view directory) {
    return script.source.contains(k_tmp_prefix) ? TmpPathRewriter(script).rewrite_source(directory)
                                                : std::nullopt;
}

} // namespace gatehouse::shellgate::policy
