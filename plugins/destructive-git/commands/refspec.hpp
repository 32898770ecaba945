// Refspecs, and the remote settings that contain them.
#pragma once

#include "repository.hpp"

namespace gatehouse::git {

struct Refspec {
    std::string_view source, destination;
    bool is_forced = false;

    static Refspec parse(std::string_view text) {
        const bool is_forced = text.starts_with('+');
        text.remove_prefix(is_forced ? 1 : 0);
        const std::size_t colon = text.rfind(':');
        return {.source = text.substr(0, colon),
                .destination = colon == std::string_view::npos ? "" : text.substr(colon + 1),
                .is_forced = is_forced};
    }
};

/// Maps `name` from `source_pattern` to `destination_pattern`, each of which may have one `*`.
/// Returns nullopt if `name` does not match.
std::optional<std::string> map_ref_name(std::string_view name, std::string_view source_pattern,
                                        std::string_view destination_pattern);
StringList get_remote_settings(const Repository& repo, std::string_view remote,
                               std::string_view key);
/// Returns the configured remote whose URL is `name_or_url`, or else `name_or_url` itself.
std::string resolve_remote_name(const Repository& repo, std::string_view name_or_url);
std::string_view strip_branch_prefix(std::string_view branch);

} // namespace gatehouse::git
