// The database that an invocation targets, and the hold for a non-local database.
#pragma once

#include "databases/connection.hpp"
#include "team/rules.hpp"

namespace gatehouse::shellgate::team {

struct DatabaseTarget {
    DatabaseAddress address{};
    /// The source of the host, as in `SourcedValue::source`.
    std::string source{};
    /// No variable can change the address, so a launcher that provides variables does not either.
    bool ignores_environment = false;
};

/// `url` is a URL or a .NET connection string. If it is entirely unknown, the host is unknown.
DatabaseTarget make_url_target(const SourcedValue& url);
DatabaseTarget make_host_target(const SourcedValue& host, std::string_view database = {});
/// A framework's URL overrides its other settings, so `host` applies only if `url` has no host.
DatabaseTarget make_url_or_host_target(const std::optional<SourcedValue>& url,
                                       const std::optional<SourcedValue>& host,
                                       std::string_view database);

/// Returns the first non-local host of `target`, or else the remote ssh host or pod of
/// `invocation`. If a launcher supplies the target, returns the launcher's name.
std::optional<std::string_view> find_remote_host(const ToolInvocation& invocation,
                                                 const DatabaseTarget& target);

struct DestructiveAction {
    /// The config key that enables the rule.
    std::string_view rule = "databases";
    std::string title{};
    /// The text between "It would" and the database description: "drop every table in".
    std::string_view verb_phrase{};
    std::vector<std::string> details{};
};

inline constexpr std::string_view k_empty_tables_phrase = "drop or empty every table in";

/// `source` is as in `SourcedValue::source`.
sdk::Finding make_database_hold(const DestructiveAction& action,
                                std::string_view database_description, std::string_view source);
/// Returns nullopt if `find_remote_host` finds no host.
OptionalFinding make_hold_if_remote(const ToolInvocation& invocation,
                                    const DestructiveAction& action, const DatabaseTarget& target);

/// Returns true if `words` contains `sequence` as consecutive words.
bool has_word_sequence(std::span<const sdk::Word> words,
                       std::initializer_list<std::string_view> sequence);

/// Returns the remote hosts that reaching `target` involves, or none if one of them is unknown.
std::vector<std::string> list_affected_hosts(const ToolInvocation& invocation,
                                             const DatabaseTarget& target);
/// Returns the first hold that exists, with the hosts of both, so that an exception must cover all.
OptionalFinding merge_database_holds(OptionalFinding first, OptionalFinding second);

} // namespace gatehouse::shellgate::team
