// The inputs of a scan: whole files, or the lines that a change adds.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <cstdint>

namespace gatehouse::scan {

struct ScanFile {
    std::string path{};
    /// Git listed it, so it is skipped if it turns out to be missing, a symlink or a directory.
    bool is_unverified = false;

    auto operator<=>(const ScanFile&) const = default;
};

/// Returns the file at the absolute `path`, or the files under it. Omits symlinks, nested
/// repositories and git-ignored files, unless `path` itself names them.
kit::Result<std::vector<ScanFile>> list_files_to_scan(const std::string& path);

/// The lines that a change adds to one file, excluding moved lines.
struct FileChange {
    std::string path{};
    /// Each line ends in a line feed.
    std::string added_lines{};
    /// The line number of each added line in the new file.
    std::vector<std::uint32_t> line_numbers{};
    /// Git reports the file as binary, with no lines.
    bool is_binary = false;
};

/// This and `read_range_changes` cover the whole repository that contains `directory`.
kit::Result<std::vector<FileChange>> read_staged_changes(const std::string& directory);
/// Returns the changes from the merge base of `range` (A..B) to B. An omitted revision is HEAD.
kit::Result<std::vector<FileChange>> read_range_changes(std::string_view range,
                                                        const std::string& directory);

} // namespace gatehouse::scan
