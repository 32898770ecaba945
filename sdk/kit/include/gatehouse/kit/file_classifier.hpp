// Classifies the files that git has no copy of. A file is lost with its path unless it is known to
// be regenerable. Everything but `find_irreplaceable_files` and `is_work_tree` is free of I/O.
#pragma once

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/process.hpp>

#include <cstdint>
#include <span>

namespace gatehouse::kit {

/// The total size up to which ignored files of no known kind are saved without a hold.
inline constexpr std::uint64_t k_max_silent_save_bytes = 256 * k_mebibyte;

/// Determines which files of a directory count as lost. Ordered from most to least protected.
enum class DirectoryClass : std::uint8_t {
    /// In a work tree and not ignored: every file.
    versioned,
    /// In no repository: every file.
    unversioned,
    /// Ignored: every file that is not known to be regenerable.
    ignored,
    /// Build output and logs: keys, local settings, databases and repositories.
    output,
    /// Caches and vendored code: repositories, and keys and local settings at the top level.
    cache,
    /// Only repositories.
    temporary,
    /// Nothing, whether or not git ignores it, as for `node_modules`. It is never searched.
    regenerable
};

enum class FileClass : std::uint8_t {
    regenerable,
    /// Ignored, and of no known kind.
    unclassified,
    /// A key, local settings, a database, or any file that git does not ignore.
    irreplaceable
};

/// What is known of a directory from its ancestors and its own entries.
struct DirectoryContext {
    DirectoryClass directory_class = DirectoryClass::ignored;
    /// The number of levels below the directory where `directory_class` began.
    unsigned depth = 0;
    /// False in an ignored directory with no build manifest, where a subdirectory named `out` or
    /// `target` is as likely to hold data as build output.
    bool may_have_output = true;

    /// Returns the context of the subdirectory `name`. Without `entries`, no marker file is seen.
    DirectoryContext enter_subdirectory(std::string_view name,
                                        std::span<const DirectoryEntry> entries = {}) const;
    /// Classifies this directory's regular file or symbolic link `name`.
    FileClass classify_file(std::string_view name) const;
    bool is_regenerable() const { return directory_class >= DirectoryClass::output; }
};

/// Whether a walk may skip the directory `name`. `location` is `ignored` if git ignores it,
/// `versioned` if git does not, and `unversioned` if it is in no repository. If the result is true
/// for empty `entries`, it is true for any, so the directory need not even be read.
inline bool is_regenerable_directory(std::string_view name, std::span<const DirectoryEntry> entries,
                                     DirectoryClass location) {
    return DirectoryContext{.directory_class = location}
        .enter_subdirectory(name, entries)
        .is_regenerable();
}

struct IrreplaceableFile {
    std::string path{};
    /// The class of the parent directory.
    DirectoryClass directory_class = DirectoryClass::ignored;
    FileClass file_class = FileClass::irreplaceable;
    /// Set for an unclassified file.
    std::uint64_t byte_count = 0;
    /// `path` is the root of a work tree, which was not searched.
    bool is_repository = false;
};

struct FileSearchResult {
    std::vector<IrreplaceableFile> files{};
    /// The topmost paths that contain none of `files`.
    std::vector<std::string> regenerable_paths{};
};

/// Searches `path`, whose S_IFMT is `type` and whose parent has the context `parent`. Follows no
/// symbolic link. Fails if a directory cannot be read or `deadline` passes.
Result<FileSearchResult> find_irreplaceable_files(const std::string& path, mode_t type,
                                                  DirectoryContext parent, Deadline deadline);

/// Whether `directory` has a `.git` that git would accept.
bool is_work_tree(std::string_view directory);

} // namespace gatehouse::kit
