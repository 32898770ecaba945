// File creation and replacement for CLI commands.
#pragma once

#include <gatehouse/kit/files.hpp>

namespace gatehouse::cli {

/// Creates `path` with `text`, and any missing parent directories. Fails if `path` exists.
kit::Result<> create_file(std::string_view path, std::string_view text);

/// Replaces the file at `path`, or its symlink target, preserving its mode and owner. `mode`
/// applies only to a new file.
kit::Result<> rewrite_file(std::string_view path, std::string_view text,
                           mode_t mode = kit::k_private_file_mode);

/// A temporary directory that the destructor removes recursively. The constructor throws if it
/// cannot be created.
class TemporaryDirectory {
public:
    explicit TemporaryDirectory(std::string_view name_prefix);
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    /// Returns the path with symlinks resolved.
    const std::string& get_path() const { return m_path; }

private:
    std::string m_path;
};

} // namespace gatehouse::cli
