// The declare phase: converts rule files to checks and to the data that each check receives.
#pragma once

#include <gatehouse/sdk/secrets.hpp>

namespace gatehouse::guardrails {

struct EditRule {
    std::string_view name{};
    std::string_view file{};
    std::string_view message{};
    /// If empty, the rule applies to every file.
    std::vector<std::string_view> file_globs{};
    bool is_reminder = false;
    std::uint32_t cooldown_seconds = 0;
    /// If true, the pattern is registered again at the next index, so that the check can search the
    /// lines after a heading.
    bool skips_headings = false;
    /// If set, the rule matches the secrets of this kind that the host finds, and has no pattern.
    std::optional<sdk::SecretKind> secret_kind{};
};

/// The data that is stored with a check.
struct RuleSet {
    /// Rule directories. Their files are exempt, because they quote the text that they ban.
    std::vector<std::string_view> directories{};
    /// A `kit::PackedTable` of `EditRule`, indexed by pattern number.
    std::string_view rules{};
    /// The rules have a `secret_kind` instead of a pattern.
    bool has_secret_rules = false;
};

void declare_rules(sdk::Declare& plan);

} // namespace gatehouse::guardrails
