#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gatehouse::support {

/// The channel through which the user answers a hold: the config key `hold.via`.
enum class ApprovalChannel : std::uint8_t { automatic, client, refuse };

/// The config key `checkpoints`.
struct CheckpointOptions {
    bool is_enabled = true;
    std::uint32_t max_file_mebibytes = 64;
    std::vector<std::string_view> exclude{};
};

/// No setting lifts a hold of this plugin, which protects the settings themselves.
inline constexpr std::string_view k_self_guard_plugin = "self-guard";

/// The config layer that a setting comes from.
struct SettingOrigin {
    std::string_view file{};
    /// The repository directory that `file` configures. Empty if it applies to every project.
    std::string_view repository{};
    bool is_managed = false;
};

/// One entry of `hold.except`. With no globs, it covers every hold of `rule`.
struct HoldException {
    /// A plugin, or a rule or group of rules below it: "command-rules/kubectl".
    std::string_view rule{};
    std::vector<std::string_view> paths{};
    std::vector<std::string_view> branches{};
    std::vector<std::string_view> targets{};
    SettingOrigin origin{};
};

/// The config's top-level keys, after merging the layers and applying trust.
struct Settings {
    std::string_view name{};
    bool teaching = false;
    ApprovalChannel via = ApprovalChannel::automatic;
    std::uint32_t timeout_seconds = 600;
    CheckpointOptions checkpoints{};
    /// Set if `hold.recoverable` is "save": the outermost layer from which that value is in force.
    std::optional<SettingOrigin> save_recoverable{};
    std::vector<HoldException> exceptions{};
    /// `hold.notify`: a program and its arguments, or empty.
    std::vector<std::string_view> notify_command{};
};

} // namespace gatehouse::support
