// Writes the log: one JSON line for each finding, and one for each later outcome.
#pragma once

#include "engine/check_results.hpp"

namespace gatehouse::log {

/// Relative to the state directory. A full `k_current_file` is renamed to `k_previous_file`.
inline constexpr std::string_view k_current_file = "/log.jsonl";
inline constexpr std::string_view k_previous_file = "/log.previous.jsonl";
inline constexpr std::int64_t k_format_version = 1;

/// The outcome of a held call.
struct HoldOutcome {
    std::string_view answer{};
    /// The id that `gatehouse approve` takes. It links a later outcome to the findings.
    std::string_view hold_id{};
    /// The id that `gatehouse undo` takes.
    std::string_view snapshot_id{};
};

/// Logs the findings in `results`, except allows and session guidance. Write errors are ignored.
void write_entry(const Event& event, const engine::CheckResults& results,
                 const HoldOutcome& outcome = {});
/// Updates the outcome of the latest hold with `outcome.hold_id`.
void write_entry(const HoldOutcome& outcome);

/// What a call destroyed without a hold.
struct LossEntry {
    std::string_view snapshot_id{};
    std::string_view project{};
    /// With secrets masked.
    std::string_view command{};
    std::string_view summary{};
    std::span<const std::string> items{};
};

/// Logs `loss`, which was detected at `event`.
void write_entry(const Event& event, const LossEntry& loss);

/// The secrets in one output, by the NAME of their markers.
struct SecretEntry {
    std::span<const std::string_view> names{};
    /// The model received them.
    bool is_exposed = false;
};

/// Logs a line with the outcome `exposed` or `redacted` for each name, which is its `rule`.
void write_entry(const Event& event, const SecretEntry& entry);

/// Returns `text` with secrets masked, truncated to about `limit` bytes.
std::string make_masked_excerpt(std::string_view text, std::size_t limit);

} // namespace gatehouse::log
