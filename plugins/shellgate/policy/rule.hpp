// The policy as stored in the plan. All strings are views into the layers or the check's data.
#pragma once

#include <gatehouse/kit/pack.hpp>

#include <utility>

namespace gatehouse::shellgate::policy {

/// Ordered by strictness. `none` outranks `allow`: a call is allowed only if every command is.
enum class Decision : std::uint8_t { allow, none, ask, deny };

/// Each enumerator's comment describes the rule's `subject`.
enum class RuleKind : std::uint8_t {
    tool,        // a glob on the tool's name
    path,        // the access
    prefix,      // a command's first words
    check,       // a regex on the whole command
    normalise,   // the first words of the commands to strip
    arguments,   // globs on the program
    redirects,   // the mode
    host,        // a glob on ssh's destination
    interpreter, // a program that runs inline code
    call,        // globs on the callee
    import,      // globs on the module
    writes       // unused
};
inline constexpr std::size_t k_kind_count = std::to_underlying(RuleKind::writes) + 1;

struct RuleRegex {
    std::string_view text;
    std::uint32_t line = 0;
    /// The pattern ID that the host assigned.
    std::uint32_t pattern_id = 0;
};

struct PolicyRule {
    RuleKind kind = RuleKind::prefix;
    Decision decision = Decision::none;
    std::string_view subject{};
    /// True if `roots` or the regex must match every argument, false if one argument suffices.
    bool requires_all_arguments = false;
    std::vector<std::string_view> roots{};
    std::vector<RuleRegex> regexes{};
    std::string_view glob{};
    std::string_view language{};
    std::string_view description{};
    std::string_view alternative{};
    /// The rule's index in `Policy::origins`.
    std::uint32_t origin_index = 0;
};

/// Identifies the owner of a rule: 0 for the user, including approved layers, and 1 or more for
/// each untrusted repository directory.
using OwnerId = std::uint32_t;
inline constexpr OwnerId k_user_owner = 0;

struct RuleOrigin {
    OwnerId owner = k_user_owner;
    std::string_view file;
    std::string_view preset;
};

/// One owner's decisions for when no rule matches or a command cannot be analyzed.
struct FallbackDecisions {
    Decision unmatched = Decision::none;
    Decision on_error = Decision::none;
};

struct Policy {
    std::vector<RuleOrigin> origins;
    /// Indexed by `OwnerId`.
    std::vector<FallbackDecisions> fallbacks;
    /// Indexed by `RuleKind`, outermost layer first. Prefix rules are also sorted by first word.
    std::vector<std::string_view> tables;
    /// The directory that new /tmp paths are redirected to. Empty if redirection is disabled.
    std::string_view temporary_directory;
    bool offer_manual_run = true;

    kit::PackedTable<PolicyRule> get_rule_table(RuleKind kind) const {
        return kit::PackedTable<PolicyRule>(tables[std::to_underlying(kind)]);
    }

    template <class Visit> void for_each_rule(RuleKind kind, Visit visit) const {
        const kit::PackedTable<PolicyRule> rules = get_rule_table(kind);
        for (std::size_t index = 0; index < rules.size(); ++index) {
            visit(rules[index]);
        }
    }

    OwnerId get_owner(const PolicyRule& rule) const { return origins[rule.origin_index].owner; }
};

constexpr std::string_view get_first_word(std::string_view prefix) {
    return prefix.substr(0, prefix.find(' '));
}

} // namespace gatehouse::shellgate::policy
