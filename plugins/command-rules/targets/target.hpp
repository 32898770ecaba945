// What a command would reach, from its options, its variables and local files. No tool is run.
#pragma once

#include "invocation.hpp"

namespace gatehouse::command_rules {

using Operands = std::span<const sdk::Word>;

struct Target {
    /// True only if the target is known to be on this machine.
    bool is_local = false;
    /// One line each: "context live-eu (from /home/a/.kube/config)".
    std::vector<std::string> details{};
    /// The settings that identify the target for `hold.except`. One without a value is unknown.
    std::vector<std::optional<Setting>> identifiers{};

    /// Adds a line for `setting`, if it has a value.
    void add_detail(std::string_view label, const std::optional<Setting>& setting);
    /// As `add_detail`, for a setting that identifies the target.
    void add_identifier(std::string_view label, const std::optional<Setting>& setting);
    /// Returns the values of `identifiers`, or none unless each is certain when `invocation` runs.
    std::vector<std::string> list_names(const Invocation& invocation) const;
};

/// `operands` are those after the subcommand.
Target resolve_target(TargetKind kind, const Invocation& invocation, Operands operands);

/// Names the host, container and cluster that run the command. Local unless one of them is remote.
Target resolve_machine_target(const Invocation& invocation);
Target resolve_kubernetes_target(const Invocation& invocation);
Target resolve_terraform_target(const Invocation& invocation);
Target resolve_aws_target(const Invocation& invocation);
Target resolve_gcloud_target(const Invocation& invocation);
Target resolve_azure_target(const Invocation& invocation);
Target resolve_compose_target(const Invocation& invocation);
/// Local unless an operand names all the content of a named volume of the enclosing container.
Target resolve_volume_target(const Invocation& invocation, Operands operands);
Target resolve_npm_target(const Invocation& invocation, Operands operands);
Target resolve_cargo_target(const Invocation& invocation);
Target resolve_python_target(const Invocation& invocation);
Target resolve_repository_target(const Invocation& invocation, Operands operands);

/// Returns the Kubernetes kinds in `operands` and in the `--filename` manifests, without their API
/// groups. An unreadable manifest gives an empty kind.
std::vector<std::string> list_resource_kinds(const Invocation& invocation, Operands operands);

/// Returns nothing if `value` is empty.
std::optional<Setting> make_setting(std::string_view value, std::string_view source);
/// Returns `key` in `[section]` of an INI file, or a one-line string in a TOML table. An empty
/// `section` is the part before the first header.
std::optional<Setting> read_ini_setting(const Invocation& invocation, std::string_view path,
                                        std::string_view section, std::string_view key);
/// Whether `url` is known, and its host is this machine.
bool is_loopback_url(const std::optional<Setting>& url);
/// Returns the first of `candidates` that has a value.
std::optional<Setting> select_first(std::initializer_list<std::optional<Setting>> candidates);
std::string get_value_or(const std::optional<Setting>& setting, std::string_view fallback);

} // namespace gatehouse::command_rules
