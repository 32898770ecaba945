// Tells the pruner which chunks a running process relies on, without either waiting for the other.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <set>

namespace gatehouse::snapshot {

/// The length of a chunk's name.
inline constexpr std::size_t k_chunk_name_length = 32;

using ChunkNames = std::set<std::string, std::less<>>;

/// Inserts each name in `content`, a concatenation of chunk names, into `names`.
void insert_chunk_names(ChunkNames& names, std::string_view content);

/// A private directory whose `pins` file lists chunk names. The owner holds the directory's flock,
/// so a lease that can be locked belongs to a dead process.
class Lease {
public:
    /// Creates a lease in `parent_directory`. Never blocks.
    static kit::Result<Lease> create_in_directory(const std::string& parent_directory);

    Lease(const Lease&) = delete;
    Lease(Lease&&) noexcept = default;
    Lease& operator=(const Lease&) = delete;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    /// Returns a directory for temporary files, which is removed with the lease.
    const std::string& get_directory() const { return m_directory; }
    /// Pins the chunks in `content`. Call it before testing whether they exist.
    kit::Result<> pin_chunks(std::string_view content) const;

private:
    Lease(std::string directory, kit::FileDescriptor lock);

    std::string m_directory;
    kit::FileDescriptor m_lock;
    kit::FileDescriptor m_pins;
};

/// Returns the chunks that the live leases in `parent_directory` pin, and removes the dead leases.
kit::Result<ChunkNames> collect_pinned_chunks(const std::string& parent_directory);

} // namespace gatehouse::snapshot
