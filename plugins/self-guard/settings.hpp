// Extracts the settings that affect gatehouse from another program's settings file.
#pragma once

#include "protected_paths.hpp"

#include <gatehouse/sdk/call.hpp>

namespace gatehouse::self_guard {

/// Each item is a human-readable line that is independent of formatting and key order.
struct ClientSettingsSummary {
    /// The settings that run or configure gatehouse.
    std::vector<std::string> entries{};
    /// The settings that prevent gatehouse from running as registered.
    std::vector<std::string> off_switches{};
    /// The settings that gatehouse requires in order to run. Only their removal is reported.
    std::vector<std::string> trust_grants{};
    /// Whether Claude Code would run gatehouse before a shell command.
    bool guards_shell = false;

    std::vector<std::string> list_switches_and_entries() const;
};

ClientSettingsSummary parse_client_settings(std::string_view text, ProtectedPathKind path_kind,
                                            const ClientFacts& facts, const sdk::Call& call);

} // namespace gatehouse::self_guard
