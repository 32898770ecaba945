// Evaluates one event against the policy, and reports the decisions as findings.
#include "policy/evaluator.hpp"
#include "policy/operands.hpp"
#include "policy/path_rules.hpp"
#include "policy/policy.hpp"
#include "policy/rule_parser.hpp"
#include "policy/tmp_redirect.hpp"

#include <gatehouse/kit/text.hpp>

#include <ranges>

namespace gatehouse::shellgate::policy {
namespace {

/// A longer command would be truncated in the reply.
constexpr std::size_t k_max_quoted_length = 600;

std::string format_decision_reason(const PolicyDecision& result) {
    const std::string_view verb = result.decision == Decision::deny ? "denies" : "asks about";
    switch (result.basis) {
    case PolicyDecision::DecisionBasis::rule:
        return result.rule->description.empty()
                   ? kit::concat("The policy ", verb, ' ', describe_rule(*result.rule), '.')
                   : std::string(result.rule->description);
    case PolicyDecision::DecisionBasis::uncertain_match:
        return kit::concat("It cannot be told beforehand whether the rule for ",
                           describe_rule(*result.rule), " applies.");
    case PolicyDecision::DecisionBasis::unlisted_host:
        return "The destination is not in the policy's ssh.allow list.";
    case PolicyDecision::DecisionBasis::unmatched:
        return kit::concat("No rule matches, and by default the policy ", verb, " it.");
    case PolicyDecision::DecisionBasis::analysis_error:
        return kit::concat("What it runs cannot be worked out, and the policy's onError ", verb,
                           " that.");
    }
    std::unreachable();
}

std::string format_rule_name(const PolicyDecision& result) {
    if (result.rule) {
        const PolicyRule& rule = *result.rule;
        return kit::concat("policy: ", rule.kind == RuleKind::prefix || rule.kind == RuleKind::tool
                                           ? std::string(rule.subject)
                                           : describe_rule(rule));
    }
    if (result.basis == PolicyDecision::DecisionBasis::unlisted_host) {
        return "policy: ssh.allow";
    }
    return result.basis == PolicyDecision::DecisionBasis::unmatched ? "policy: default"
                                                                    : "policy: onError";
}

sdk::Finding make_finding(const Policy& policy, const CommandDecision& command_decision) {
    const PolicyDecision& result = command_decision.result;
    sdk::Finding finding{
        .verdict = result.decision == Decision::deny ? sdk::Verdict::refuse : sdk::Verdict::ask,
        .command = command_decision.command_index,
        .rule = format_rule_name(result),
        .title = "policy",
        .reason =
            kit::concat(format_decision_reason(result), " This concerns `",
                        kit::truncate_text(command_decision.text, k_max_quoted_length), "`.")};
    if (result.rule) {
        const RuleOrigin& origin = policy.origins[result.rule->origin_index];
        finding.alternative = result.rule->alternative;
        finding.rule_file = origin.file;
        if (!origin.preset.empty()) {
            finding.title = kit::concat("preset ", origin.preset);
        }
    }
    return finding;
}

std::string format_manual_run_offer(std::string_view command) {
    // A multi-line command is not quoted, because the reply would escape its newlines.
    const bool quotable =
        command.size() <= k_max_quoted_length && kit::escape_control_characters(command) == command;
    return kit::concat(
        "If it is needed all the same, offer it in a code block for the user to run themselves",
        quotable ? kit::concat(": ! ", command) : ", with `! ` before it.");
}

/// `offered_command` is the command that a refusal offers for a manual run. It may be empty.
void report_decisions(sdk::Call& call, const Policy& policy,
                      std::span<const CommandDecision> decisions,
                      std::string_view offered_command) {
    const auto get_decision = [](const CommandDecision& command_decision) {
        return command_decision.result.decision;
    };
    if (std::ranges::max(decisions | std::views::transform(get_decision)) == Decision::allow) {
        call.report({.verdict = sdk::Verdict::allow,
                     .rule = "policy: allow",
                     .title = "policy",
                     .reason = "The policy allows it."});
        return;
    }
    for (const CommandDecision& command_decision : decisions) {
        if (get_decision(command_decision) < Decision::ask) {
            continue;
        }
        sdk::Finding finding = make_finding(policy, command_decision);
        if (get_decision(command_decision) == Decision::deny && !offered_command.empty()) {
            finding.alternative +=
                kit::concat(finding.alternative.empty() ? "" : " ",
                            format_manual_run_offer(std::exchange(offered_command, "")));
        }
        call.report(finding);
    }
}

void check_shell_call(sdk::Call& call, const Policy& policy) {
    const sdk::Script& original_script = call.script();
    const auto redirected = policy.temporary_directory.empty()
                                ? std::nullopt
                                : redirect_tmp_paths(original_script, policy.temporary_directory);
    const auto rewritten =
        redirected ? call.read_shell(*redirected, call.directory()) : std::nullopt;
    if (rewritten) {
        call.rewrite("command", *redirected);
    }
    report_decisions(call, policy,
                     evaluate_policy(call, policy, rewritten ? *rewritten : original_script),
                     policy.offer_manual_run ? kit::trim(original_script.source) : "");
}

void check_tool_call(sdk::Call& call, const Policy& policy) {
    const std::string_view tool = call.tool();
    if (!policy.temporary_directory.empty() &&
        kit::is_one_of(tool, {"Read", "Write", "Edit", "MultiEdit", "NotebookEdit"})) {
        const std::string_view key = tool == "NotebookEdit" ? "notebook_path" : "file_path";
        if (const auto redirected =
                redirect_tmp_path(call.tool_input()[key].text(), policy.temporary_directory)) {
            call.rewrite(key, *redirected);
        }
    }
    MatchCollector collector(policy);
    policy.for_each_rule(RuleKind::tool, [&](const PolicyRule& rule) {
        collector.add_match(rule, make_match_result(matches_name(rule.subject, tool)));
    });
    report_decisions(call, policy, std::array{CommandDecision{tool, {}, collector.get_decision()}},
                     "");
}

} // namespace

void check_call(sdk::Call& call) {
    if (call.event() == sdk::Event::start) {
        create_tmp_target(call.data());
        return;
    }
    const auto policy = kit::unpack<Policy>(call.data());
    (call.event() == sdk::Event::before_shell ? check_shell_call : check_tool_call)(call, policy);
    for (const PathViolation& violation : find_path_violations(call, policy)) {
        sdk::Finding finding = make_finding(
            policy, {violation.display_path, violation.command_index, violation.result});
        finding.path = violation.path;
        call.report(finding);
    }
}

} // namespace gatehouse::shellgate::policy
