// Trust checks for the repository settings that require the user's approval.
#pragma once

#include "config/config.hpp"
#include "config/trust/records.hpp"
#include "support/settings.hpp"

namespace gatehouse::trust {

/// Checks requests against the user's trust records, and records each request.
class TrustStore {
public:
    explicit TrustStore(support::InputTracker& inputs) : m_inputs(&inputs) {}

    /// Returns true if `layer` is trusted, or if the user has approved exactly this request.
    bool request_trust(const config::ConfigLayer& layer, std::string_view subject,
                       std::string_view description, std::string_view library = {});
    /// Returns the digest of the library with which the user approved this request, or nullopt.
    std::optional<std::string> find_approved_library(const config::ConfigLayer& layer,
                                                     std::string_view subject,
                                                     std::string_view description);

    const std::vector<TrustRequest>& get_requests() const { return m_requests; }

private:
    const TrustRecord& load_record(const std::string& directory);

    support::InputTracker* m_inputs;
    std::map<std::string, TrustRecord> m_records;
    std::vector<TrustRequest> m_requests;
};

/// Returns the name of `via` in config.json.
std::string_view get_channel_name(support::ApprovalChannel via);

/// Returns true if `name` is a value of `hold.via` that is less strict than `via`.
bool is_softer_channel_name(std::string_view name, support::ApprovalChannel via);

/// Returns the effective values of the top-level keys of `config`.
support::Settings resolve_settings(const config::Config& config, TrustStore& trust_store);

} // namespace gatehouse::trust
