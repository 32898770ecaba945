// Answers many per-path queries, as a loop over files makes them, from one listing of the tree.
#pragma once

#include <gatehouse/kit/git.hpp>

#include <functional>
#include <map>

namespace gatehouse::git {

/// Where the path is in a record of git's `-z` output.
enum class ListingFormat : std::uint8_t {
    /// `status --porcelain=v2`
    status,
    /// `ls-files -v`
    flags,
    /// `ls-files -s`
    stages,
    /// `diff-index --raw --no-renames`
    raw_diff,
    /// `--numstat --no-renames`
    line_counts
};

struct ListingQuery {
    /// Equal for two queries only if they differ in nothing but their pathspecs.
    std::string key;
    ListingFormat format;
    /// Starts git with the pathspecs in its argument. Output paths must be relative to the work
    /// tree's root.
    std::function<kit::GitJob(const std::vector<std::string>&)> start;
};

/// Output that is either known already or still being produced by git.
class PendingListing {
public:
    explicit PendingListing(kit::GitJob job) : m_job(std::move(job)) {}
    explicit PendingListing(kit::Result<std::string> output) : m_output(std::move(output)) {}

    kit::Result<std::string> read_output() {
        return m_job ? m_job->wait_for_output() : std::move(m_output);
    }

private:
    std::optional<kit::GitJob> m_job;
    kit::Result<std::string> m_output;
};

class ListingCache {
public:
    /// Returns the records of `query` that match `pathspecs`, which are relative to the directory
    /// of `git`. The first few uses of a query run git on those pathspecs alone, which is faster
    /// in a large repository. So does a use with pathspec magic that is not matched here.
    PendingListing start_listing(const kit::Git& git, const ListingQuery& query,
                                 const std::vector<std::string>& pathspecs);

private:
    /// The output for each path.
    using Records = std::map<std::string, std::string, std::less<>>;

    struct CacheEntry {
        std::size_t use_count = 0;
        std::optional<kit::Result<Records>> records{};
    };

    std::map<std::string, CacheEntry> m_entries;
};

} // namespace gatehouse::git
