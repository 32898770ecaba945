// Caches the slow parts of building a plan, which most changes to its inputs do not affect.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <functional>

namespace gatehouse::plan {

/// One file of the cache. It stays locked, so that concurrent builders compute its content once.
class BuildCacheEntry {
public:
    /// `kind` names a subdirectory of the cache directory.
    BuildCacheEntry(std::string_view kind, std::string_view key);

    /// Returns nothing if the entry is missing or damaged, or if others could have written it.
    std::optional<std::string> read_bytes() const;
    /// A write error only costs a rebuild.
    void write_bytes(std::string_view bytes) const;

private:
    std::string m_directory;
    kit::FileDescriptor m_file;
};

std::string load_or_compute(std::string_view kind, std::string_view key,
                            const std::function<std::string()>& compute);

} // namespace gatehouse::plan
