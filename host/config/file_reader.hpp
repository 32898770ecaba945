#pragma once

#include "config/config.hpp"
#include "support/json/reader.hpp"

namespace gatehouse::config {

/// Reads config files of any format, and records their errors and warnings in a Config.
class ConfigFileReader {
public:
    using ParseFunction = kit::Result<sdk::Value> (*)(std::string_view, kit::Arena&);
    /// How an unusable file is reported.
    enum class ProblemSeverity : std::uint8_t { warning, error };

    ConfigFileReader(support::InputTracker& inputs, kit::Arena& arena, Config& config)
        : m_inputs(&inputs), m_arena(&arena), m_config(&config) {}

    support::InputTracker& get_inputs() const { return *m_inputs; }
    kit::Arena& get_arena() const { return *m_arena; }

    /// Selects the owners whose files later calls accept.
    void set_owner_policy(support::OwnerPolicy policy) { m_owner_policy = policy; }

    /// Returns nullopt if the file at `path` is missing, has an untrusted owner or is invalid.
    std::optional<sdk::Value> read_map(const std::string& path, ParseFunction parse,
                                       ProblemSeverity severity);
    /// Returns true, and warns that `path` is ignored, if the owner policy rejects it.
    bool has_untrusted_owner(const std::string& path);

    void report_problem(ProblemSeverity severity, ConfigProblem problem);
    void report_warning(ConfigProblem problem) {
        report_problem(ProblemSeverity::warning, std::move(problem));
    }
    /// Returns true if further warnings about `file` would be discarded.
    bool has_reached_warning_limit(const std::string& file);

private:
    void report_untrusted_owner(const std::string& path, const kit::Error& error);

    support::InputTracker* m_inputs;
    kit::Arena* m_arena;
    Config* m_config;
    support::OwnerPolicy m_owner_policy = support::OwnerPolicy::user_or_root;
    std::map<std::string, std::size_t> m_warning_count_by_file;
};

} // namespace gatehouse::config
