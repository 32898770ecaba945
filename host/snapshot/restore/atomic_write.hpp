// Writes into the user's directories so that an interruption leaves the old file or the new one.
#pragma once

#include "snapshot/store/store.hpp"

#include <csignal>

namespace gatehouse::snapshot {

/// Defers SIGINT, SIGTERM and SIGHUP for its lifetime. A git child is killed with this process, and
/// would leave its lock files behind.
class DeferredSignals {
public:
    DeferredSignals();
    DeferredSignals(const DeferredSignals&) = delete;
    DeferredSignals& operator=(const DeferredSignals&) = delete;
    ~DeferredSignals();

private:
    sigset_t m_previous_mask{};
};

/// Passes a file's contents to the sink, chunk by chunk.
using ContentSource = std::function<kit::Result<>(const SnapshotStore::ChunkSink&)>;

/// Both functions replace any existing `path`, including a non-empty directory.
kit::Result<> write_file_atomically(const std::string& path, mode_t mode,
                                    const ContentSource& source);
kit::Result<> write_symlink_atomically(const std::string& path, const std::string& target);

/// Removes `path` and its descendants. It is no error if `path` does not exist.
kit::Result<> remove_recursively(const std::string& path);

} // namespace gatehouse::snapshot
