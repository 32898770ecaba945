// Collects the rules that match one command or tool call, and selects the deciding rule.
#pragma once

#include "policy/rule.hpp"

#include <gatehouse/sdk/call.hpp>

#include <algorithm>
#include <array>

namespace gatehouse::shellgate::policy {

enum class MatchResult : std::uint8_t { no, maybe, yes };

constexpr MatchResult make_match_result(bool is_match) {
    return is_match ? MatchResult::yes : MatchResult::no;
}

inline MatchResult get_regex_result(const RuleRegex& regex, std::span<const sdk::Match> matches) {
    const auto found = std::ranges::find(matches, regex.pattern_id, &sdk::Match::pattern);
    if (found == matches.end()) {
        return MatchResult::no;
    }
    return found->undecided ? MatchResult::maybe : MatchResult::yes;
}

struct PolicyDecision {
    enum class DecisionBasis : std::uint8_t {
        rule,
        uncertain_match, // Whether the rule matches cannot be determined.
        unlisted_host,
        unmatched,
        analysis_error
    };

    Decision decision = Decision::none;
    DecisionBasis basis = DecisionBasis::rule;
    std::optional<PolicyRule> rule{};
};

/// The first priority level that has a match determines the decision.
enum class MatchPriority : std::uint8_t { deny, uncertain, scoped_allow, ask, allow };

class MatchCollector {
public:
    explicit MatchCollector(const Policy& policy) : m_policy(&policy) {}

    /// Ignores subsequent allow rules. The `default` setting can still allow.
    void disable_allow_rules() { m_allow_rules_disabled = true; }

    /// `allow_priority` is the priority of `rule` if its decision is allow.
    void add_match(const PolicyRule& rule, MatchResult result,
                   MatchPriority allow_priority = MatchPriority::allow) {
        if (rule.decision == Decision::allow) {
            if (result == MatchResult::yes) {
                add_allow(m_policy->get_owner(rule), allow_priority);
            }
        } else if (result == MatchResult::yes) {
            add_decision(rule.decision == Decision::deny ? MatchPriority::deny : MatchPriority::ask,
                         {.decision = rule.decision, .rule = rule});
        } else if (result == MatchResult::maybe) {
            add_decision(MatchPriority::uncertain,
                         {Decision::ask, PolicyDecision::DecisionBasis::uncertain_match, rule});
        }
    }

    /// An allow rule of an untrusted `owner` only overrides that owner's `default`.
    void add_allow(OwnerId owner, MatchPriority priority) {
        if (m_allow_rules_disabled) {
            return;
        }
        if (owner == k_user_owner) {
            add_decision(priority, {.decision = Decision::allow});
        } else {
            m_allowing_owners.push_back(owner);
        }
    }

    void add_decision(MatchPriority priority, PolicyDecision get_decision) {
        if (auto& first = m_decisions_by_priority.at(std::to_underlying(priority)); !first) {
            first = std::move(get_decision);
        }
    }

    std::optional<PolicyDecision> find_matched_decision() const {
        const auto* first = std::ranges::find_if(
            m_decisions_by_priority, [](const auto& decision) { return decision.has_value(); });
        return first == m_decisions_by_priority.end() ? std::nullopt : *first;
    }

    PolicyDecision get_decision() const {
        return find_matched_decision().value_or(get_fallback_decision(
            &FallbackDecisions::unmatched, PolicyDecision::DecisionBasis::unmatched));
    }

    /// Returns the user's fallback, unless another owner's fallback is ask or deny and is stricter.
    PolicyDecision get_fallback_decision(Decision FallbackDecisions::* field,
                                         PolicyDecision::DecisionBasis basis) const {
        Decision strictest = m_policy->fallbacks[k_user_owner].*field;
        for (OwnerId owner = k_user_owner + 1; owner < m_policy->fallbacks.size(); ++owner) {
            const Decision owner_decision = m_policy->fallbacks[owner].*field;
            if (owner_decision >= Decision::ask &&
                !std::ranges::contains(m_allowing_owners, owner)) {
                strictest = std::max(strictest, owner_decision);
            }
        }
        return {.decision = strictest, .basis = basis};
    }

private:
    const Policy* m_policy;
    std::array<std::optional<PolicyDecision>, std::to_underlying(MatchPriority::allow) + 1>
        m_decisions_by_priority;
    std::vector<OwnerId> m_allowing_owners;
    bool m_allow_rules_disabled = false;
};

/// The context in which the policy's rules are matched against one command.
struct RuleContext {
    const sdk::Call& call;
    const Policy& policy;
    const sdk::Script& script;
    /// An element of `script.commands`.
    const sdk::Command& command;
    MatchCollector& collector;
};

} // namespace gatehouse::shellgate::policy
