#include "policy/evaluator.hpp"

#include "policy/command_rules.hpp"
#include "policy/inline_rules.hpp"
#include "policy/operands.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <map>

namespace gatehouse::shellgate::policy {
namespace {

void match_ssh_destination(const RuleContext& context, sdk::Launch launch) {
    const sdk::Word destination = launch.get_target();
    const std::string host = kit::to_lowercase(launch.get_host());
    // For each owner: nullopt if it has no allow list, else whether the list has `destination`.
    std::vector<std::optional<bool>> listed(context.policy.fallbacks.size());
    context.policy.for_each_rule(RuleKind::host, [&](const PolicyRule& rule) {
        const bool matches = matches_name(rule.subject, destination.text);
        if (rule.decision == Decision::allow) {
            auto& found = listed[context.policy.get_owner(rule)];
            found = found == true || (matches && destination.known);
        } else if (matches || matches_name(kit::to_lowercase(rule.subject), host)) {
            context.collector.add_match(rule, MatchResult::yes);
        } else if (!destination.known) {
            context.collector.add_match(rule, MatchResult::maybe);
        }
    });
    if (listed[k_user_owner] != true && std::ranges::contains(listed, std::optional(false))) {
        context.collector.add_decision(
            MatchPriority::uncertain,
            {Decision::ask, PolicyDecision::DecisionBasis::unlisted_host});
    }
}

/// Detects whether a script modifies an inherited environment variable, such as PATH.
class InheritedVariableTracker {
public:
    bool has_changed_variable(const gh_variable* environment) {
        const gh_variable* variable = environment;
        for (; variable != nullptr && !m_cache.contains(variable); variable = variable->previous) {
            const std::string name(sdk::abi::view(variable->name));
            if (!name.ends_with("PWD") && !kit::get_environment_variable(name.c_str()).empty()) {
                return m_cache[environment] = true;
            }
        }
        const bool changed = variable != nullptr && m_cache[variable];
        return m_cache[environment] = changed;
    }

private:
    /// Cached results: each command's variable list usually extends the previous command's.
    std::map<const gh_variable*, bool> m_cache;
};

/// Returns true if `script` assigns variables for `command`. They can make it run arbitrary code.
bool has_variable_assignments(const sdk::Script& script, const sdk::Command& command) {
    const sdk::Command* inner = &command;
    while (!inner->assigns && inner->parent) {
        const sdk::Command& wrapper = script.commands[*inner->parent];
        if (wrapper.launch != inner->launch) {
            return false;
        }
        if (wrapper.environment != inner->environment) {
            return true;
        }
        inner = &wrapper;
    }
    return inner->assigns;
}

bool is_empty_command(const sdk::Command& command) {
    return command.words.empty() && command.redirects.empty();
}

/// Returns the commands that the command at `index` runs remotely, if it is ssh.
std::span<const sdk::Command> list_ssh_commands(const sdk::Script& script, std::uint32_t index) {
    const sdk::Command& ssh = script.commands[index];
    const auto later_commands = std::span(script.commands).subspan(index + 1);
    if (ssh.program() != "ssh" || ssh.function) {
        return {};
    }
    const auto is_remote_child = [&](const sdk::Command& command) {
        return command.parent >= index && command.launch != ssh.launch;
    };
    return {later_commands.begin(), std::ranges::find_if_not(later_commands, is_remote_child)};
}

class PolicyEvaluator {
public:
    PolicyEvaluator(const sdk::Call& call, const Policy& policy)
        : m_call(&call), m_policy(&policy) {}

    std::vector<CommandDecision> collect_decisions(const sdk::Script& script) && {
        evaluate_script(script);
        if (m_decisions.empty()) {
            m_decisions.push_back({script.source, {}, MatchCollector(*m_policy).get_decision()});
        }
        return std::move(m_decisions);
    }

private:
    PolicyDecision get_error_decision() const {
        return MatchCollector(*m_policy).get_fallback_decision(
            &FallbackDecisions::on_error, PolicyDecision::DecisionBasis::analysis_error);
    }

    void evaluate_script(const sdk::Script& script) {
        // An allow rule for a launcher covers what it launches, which only other rules can stop.
        // ssh is different: its remote commands take its place.
        std::vector<bool> is_covered(script.commands.size());
        for (std::uint32_t index = 0; index < script.commands.size(); ++index) {
            const sdk::Command& command = script.commands[index];
            if (command.parent) {
                const sdk::Command& parent = script.commands[*command.parent];
                is_covered[index] = is_covered[*command.parent] ||
                                    (parent.launch != command.launch && parent.program() != "ssh");
            }
            if (is_empty_command(command)) {
                continue;
            }
            PolicyDecision result = evaluate_command(script, index, is_covered[index]);
            if (!is_covered[index] || result.decision >= Decision::ask) {
                m_decisions.push_back({command.source, index, std::move(result)});
            }
        }
        for (const std::string_view text : script.unread) {
            m_decisions.push_back({text, {}, get_error_decision()});
        }
    }

    PolicyDecision evaluate_command(const sdk::Script& script, std::uint32_t index,
                                    bool is_covered) {
        const sdk::Command& command = script.commands[index];
        MatchCollector collector(*m_policy);
        const RuleContext context{*m_call, *m_policy, script, command, collector};
        const bool has_assignments = has_variable_assignments(script, command) ||
                                     m_variable_tracker.has_changed_variable(command.environment);
        if (has_assignments && !is_covered) {
            collector.disable_allow_rules();
        }
        bool is_opaque = command.opaque;
        if (!command.words.empty()) {
            match_command_rules(context);
            match_argument_rules(context);
            is_opaque =
                !match_inline_code_rules(context) || is_opaque || !command.words.front().known;
        }
        if (command.launch.get_container().empty()) {
            match_redirect_rules(context);
        }
        const auto remote_commands = list_ssh_commands(script, index);
        if (!remote_commands.empty()) {
            match_ssh_destination(context, remote_commands.front().launch);
        }
        if (is_covered) {
            return collector.find_matched_decision().value_or(PolicyDecision());
        }
        PolicyDecision result = collector.get_decision();
        if (!std::ranges::all_of(remote_commands, is_empty_command) &&
            result.basis == PolicyDecision::DecisionBasis::unmatched && !has_assignments &&
            command.words.front().is("ssh")) {
            result = {.decision = Decision::allow}; // The remote commands determine the decision.
        }
        return is_opaque && get_error_decision().decision > result.decision ? get_error_decision()
                                                                            : result;
    }

    const sdk::Call* m_call;
    const Policy* m_policy;
    InheritedVariableTracker m_variable_tracker;
    std::vector<CommandDecision> m_decisions;
};

} // namespace

std::vector<CommandDecision> evaluate_policy(const sdk::Call& call, const Policy& policy,
                                             const sdk::Script& script) {
    return PolicyEvaluator(call, policy).collect_decisions(script);
}

} // namespace gatehouse::shellgate::policy
