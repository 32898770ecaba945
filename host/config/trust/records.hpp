// Stores the user's approvals in the state directory: `trust/` has one JSON file per repository
// directory, and `plugins/` has a copy of each approved library, named by its SHA-256.
#pragma once

#include "support/inputs.hpp"

#include <set>

namespace gatehouse::trust {

/// An aggregate, so that it can be serialized through a pipe.
struct TrustRequest {
    std::string file;
    std::string directory;
    /// The plugin or top-level key.
    std::string subject;
    /// The requested permissions in human-readable form, one per line.
    std::string description;
    bool is_approved = false;
    /// The SHA-256 of the native library to run, or empty.
    std::string library_digest{};
};

struct TrustRecord {
    /// A digest of each approved request.
    std::set<std::string> approval_digests;
    std::set<std::string> library_digests;

    bool has_approval(const TrustRequest& request) const;
};

/// Returns the SHA-256 of `bytes` in hexadecimal.
std::string compute_sha256(std::string_view bytes);

/// Returns an empty record unless `directory` has a valid one that only the user can write.
TrustRecord read_trust_record(std::string_view directory, support::InputTracker& inputs);
/// Replaces the approvals of each directory in `requests` with those requests.
kit::Result<> approve_requests(std::span<const TrustRequest> requests);
/// Deletes the record of `directory`. Returns true if there was one.
kit::Result<bool> revoke_trust(std::string_view directory);

/// Returns the path of the stored copy of the approved library with `digest`.
std::string get_stored_library_path(std::string_view digest);

} // namespace gatehouse::trust
