// The repositories that one call's commands use.
#pragma once

#include "repository.hpp"

namespace gatehouse::git {

/// Opens each work tree once. The functions throw `MeasurementError` if git fails.
class RepositoryPool {
public:
    explicit RepositoryPool(kit::Deadline deadline) : m_deadline(deadline) {}

    /// As `kit::Git::open`.
    Repository& open_location(const kit::GitLocation& location);
    /// As `kit::Git::open_other_repository`.
    Repository& open_other_repository(const std::string& directory);

private:
    kit::Deadline m_deadline;
    std::map<std::string, Repository> m_by_location;
    /// By the key of a location whose directory is the root of the work tree.
    std::map<std::string, const Repository*> m_by_root;
};

} // namespace gatehouse::git
