// The serialized data that the hook needs for events in one directory: a sequence of sections,
// followed by their index. A section is read and verified only when an event needs it.
#pragma once

#include "support/settings.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/plugin.h>

namespace gatehouse::plan {

struct PlanSection {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    /// The length of the prefix that `checksum` covers.
    std::uint32_t verified_size = 0;
    std::uint64_t checksum = 0;
};

struct PluginRecord {
    std::string_view name;
    bool is_bundled = false;
    bool may_allow = false;
    /// Its refusals ask the agent to send the steps of a call separately.
    bool splits_calls = false;
    /// The plugin was declared with only the managed layer. Another record may have the same name.
    bool is_managed = false;
    /// The environment variable that disables the plugin when set to `off`, or empty.
    std::string_view disable_variable;
    std::string_view library;
    /// The error from the declare phase. If set, the plugin has fallback checks that always fail.
    std::string_view failure;
    /// The plugin's options as JSON.
    PlanSection options;
};

struct CheckRecord {
    std::uint32_t plugin_index = 0;
    std::uint32_t index_in_plugin = 0;
    std::uint32_t events = 0;
    std::uint32_t flags = 0;
    PlanSection data;
};

/// The check that declared a pattern, and the pattern's index in that check.
struct PatternOwner {
    std::uint32_t check_index = 0;
    std::uint32_t pattern_index = 0;
};

/// A set of patterns that are matched in one pass.
struct PatternDatabase {
    /// The union of the events of the checks that own a pattern in this database.
    std::uint32_t events = 0;
    PlanSection patterns;
    /// A kit::PackedTable with the owners of each pattern. Only shared streams can have several.
    PlanSection owners;
};

struct SecretSettings {
    std::vector<std::string_view> disabled_names;
    std::vector<std::string_view> credential_file_globs;
};

inline constexpr std::uint32_t k_stream_count = GH_STREAM_OUTPUT + 1;

struct PlanIndex {
    support::Settings settings;
    PlanSection inputs;
    /// Rule files, which affect only events that add lines.
    PlanSection inputs_for_added_lines;
    /// The Unix time in seconds at which a plugin that timed out is retried. 0 means never.
    std::int64_t expiry_time = 0;
    /// An analysis::LauncherTable.
    PlanSection launchers;
    /// The table for the managed plugins, if other layers' entries make `launchers` differ from it.
    PlanSection managed_launchers;
    /// The table of a secrets::Detector, and the packed `SecretSettings`.
    PlanSection secret_table;
    PlanSection secret_settings;
    std::vector<PluginRecord> plugins;
    std::vector<CheckRecord> checks;
    /// One per stream, in GH_STREAM_* order, followed by one per check. GH_STREAM_OWN's is empty.
    std::vector<PatternDatabase> databases;
    /// A kit::PackedTable of `ReadOnlyRule`.
    PlanSection read_only_rules;
    /// Shown to the user once per session.
    std::string_view warnings;
    /// The error message of each unusable config file.
    std::vector<std::string_view> config_errors;
    /// If not empty, this plan has only `inputs`, and the plan of this ancestor applies.
    std::string_view shared_directory;
    /// False if a subdirectory without config files may need a different plan.
    bool is_shareable = false;
    /// The clients' settings in a project, one relative path on each line. If one is a symlink,
    /// self-guard watches its target, so that directory needs its own plan.
    PlanSection client_paths;

    const PatternDatabase& get_check_database(std::size_t check_index) const {
        return databases[k_stream_count + check_index];
    }
};

/// Thrown when a plan's bytes fail a format, bounds or checksum test.
struct CorruptPlanError {};

class Plan {
public:
    /// Views `bytes`, which must be aligned for a PatternSet. Throws CorruptPlanError.
    explicit Plan(std::string_view bytes);
    /// These also throw CorruptPlanError. They never unmap their pages, because a process reads
    /// only a few plans before it exits.
    static Plan copy_bytes(std::string_view bytes);
    static Plan map_file(const kit::FileDescriptor& file, std::size_t size);

    std::string_view get_bytes() const { return m_bytes; }
    const PlanIndex& get_index() const { return m_index; }
    /// Returns the bytes of `section`. Throws CorruptPlanError.
    std::string_view operator[](const PlanSection& section) const;

private:
    std::string_view m_bytes;
    PlanIndex m_index;
};

/// Serializes the sections and the index of a plan.
class PlanEncoder {
public:
    /// The reader of the bytes past `verified_size` must verify them itself.
    PlanSection add_section(std::string_view bytes, std::size_t verified_size = SIZE_MAX);
    std::string finish_plan(const PlanIndex& index) &&;

private:
    std::string m_bytes;
};

} // namespace gatehouse::plan
