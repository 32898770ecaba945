#pragma once

#include <span>
#include <string>
#include <vector>

namespace gatehouse::secrets {

/// Matches git's pathspecs without git, since a file may not exist until the call runs.
class Pathspecs {
public:
    /// `texts` are relative to `directory`, which is in `work_tree`. Both have no symbolic links.
    Pathspecs(std::span<const std::string> texts, std::string_view directory,
              std::string_view work_tree);

    bool matches_path(std::string_view path) const;

private:
    struct Pattern {
        std::string path;
        bool is_excluded = false;
        bool is_glob = false;
        bool ignores_case = false;
    };

    /// Absolute paths, which a command may list by the thousand.
    std::vector<std::string> m_sorted_paths;
    std::vector<Pattern> m_patterns;
};

} // namespace gatehouse::secrets
