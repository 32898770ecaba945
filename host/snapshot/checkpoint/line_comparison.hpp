// Decides from contents alone whether a version of a file has been lost.
#pragma once

#include <gatehouse/kit/git.hpp>

#include <span>

namespace gatehouse::snapshot {

/// The distinct lines of texts, without white space and the punctuation that formatters change.
class LineSet {
public:
    LineSet() = default;
    explicit LineSet(std::span<const std::string_view> texts);

    bool has_line(std::string_view normalized_line) const;

private:
    std::vector<std::uint64_t> m_hashes;
};

struct VersionComparison {
    std::string_view before;
    /// The committed version. Its lines are not unsaved.
    std::string_view baseline{};
    /// Empty if the file was deleted.
    std::string_view after{};
    /// Other places that may have the content, such as the index or a new commit.
    std::vector<std::string_view> copies{};
};

bool is_binary_content(std::string_view bytes);
/// Returns whether `after` may lack a line of `before`.
bool has_missing_line(std::string_view before, std::string_view after);
/// Returns whether over half of the unsaved lines are in neither `after`, a copy nor `moved_lines`.
/// A version whose words all remain in order, as after a formatter, is not lost.
bool is_version_lost(const VersionComparison& versions, const LineSet& moved_lines = {});

/// Returns the content of each of `names`, such as "HEAD:a.txt", from one git process. That of a
/// missing object is empty.
kit::Result<std::vector<std::string>> read_git_blobs(const kit::Git& git,
                                                     std::span<const std::string> names);

} // namespace gatehouse::snapshot
