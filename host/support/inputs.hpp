#pragma once

#include "support/ownership.hpp"
#include "support/stamp.hpp"

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/kit/files.hpp>

#include <map>

namespace gatehouse::support {

struct TrackedInput {
    std::string path;
    WatchMode watch_mode = WatchMode::content;
    /// Zero if the path does not exist.
    std::uint64_t stamp = 0;
};

/// File system access for building a plan. Records each queried path, so that the plan is rebuilt
/// when one changes. Every event costs one stat(2) per existing path, and one per directory for
/// all of its missing paths.
class InputTracker {
public:
    /// Records the existence, type, mode and owner of `path`, but not its content.
    std::optional<struct stat> watch_presence(std::string_view path) {
        return record_path(path, WatchMode::presence);
    }
    /// Records the content stamp of `path`, without reading the file.
    std::optional<struct stat> watch_content(std::string_view path) {
        return record_path(path, WatchMode::content);
    }
    /// The returned text is valid for the lifetime of this object.
    kit::Result<std::string_view> read_file(std::string_view path,
                                            OwnerPolicy owner_policy = OwnerPolicy::any);
    /// Returns the sorted entry names of the directory `path`, or none if it does not exist.
    kit::Result<std::vector<std::string>> list_directory(std::string_view path);

    void add_input(const TrackedInput& input);
    std::vector<TrackedInput> get_inputs() const;
    /// Returns the packed stamp groups for `has_current_stamps`.
    std::string pack_stamps() const;
    /// Returns true if an input changed so recently that a second change could have the same
    /// timestamp. A plan built from such an input must not be cached.
    bool has_racy_input() const { return m_has_racy_input; }

private:
    std::optional<struct stat> record_path(std::string_view path, WatchMode watch_mode);

    kit::Arena m_file_contents;
    std::map<std::string, TrackedInput> m_inputs_by_path;
    /// Descendants of this path need no lookup.
    std::string m_last_missing_path;
    bool m_has_racy_input = false;
};

} // namespace gatehouse::support
