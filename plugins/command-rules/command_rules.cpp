// Holds commands whose effect no snapshot can undo, according to YAML rule files.
#include "hookify/hookify.hpp"
#include "matcher.hpp"
#include "rule_loader.hpp"
#include "targets/target.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace gatehouse::command_rules {
namespace {

sdk::Finding make_finding(const RuleFile& file, const Rule& rule) {
    return {.verdict = rule.verdict,
            .rule = kit::concat(file.name, '/', rule.name),
            .reason = std::string(rule.reason),
            .impact = std::string(rule.impact),
            .lesson = std::string(rule.lesson),
            .alternative = std::string(rule.alternative),
            .rule_file = std::string(file.path),
            .irreversible = rule.irreversible && rule.verdict == sdk::Verdict::hold};
}

std::string format_words(std::span<const sdk::Word> words, std::string_view separator) {
    const auto texts = sdk::abi::each(words, [](const sdk::Word& word) { return word.text; });
    return kit::join(texts, separator);
}

/// Expands `{operands}` and `{--option}` in `text`. Other braces are literal.
std::string format_impact(std::string_view text, const Invocation& invocation,
                          std::span<const sdk::Word> operands) {
    std::string impact;
    while (text.contains('{') && text.substr(text.find('{')).contains('}')) {
        impact += kit::take_field(text, '{');
        const std::string_view name = kit::take_field(text, '}');
        if (name == "operands") {
            impact += operands.empty() ? "what the command selects" : format_words(operands, " ");
        } else if (name.starts_with('-') && name.find_first_not_of('-') <= 2 &&
                   !name.contains('|')) {
            impact +=
                invocation.find_setting({name}).value_or(Setting{.value = "the default"}).value;
        } else {
            impact += kit::concat('{', name, '}');
        }
    }
    return impact.append(text);
}

struct Candidate {
    sdk::Finding finding;
    bool certain = true;

    auto get_priority() const { return std::tuple(finding.verdict, finding.irreversible, certain); }
};

/// `command` is an element of the call's script.
bool is_output_printed(const sdk::Call& call, const sdk::Command& command) {
    const auto index = static_cast<std::uint32_t>(&command - call.script().commands.data());
    return sdk::abi::has(sdk::predict_destinations(call, index), GH_DESTINATION_OUTPUT);
}

std::optional<Candidate> evaluate_rule(const sdk::Call& call, const sdk::Command& command,
                                       const RuleFile& file, const Rule& rule) {
    const std::string_view tested_rule = call.get_tested_rule();
    if (!has_program(rule, command.program()) ||
        (!tested_rule.empty() && tested_rule != kit::concat(file.name, '/', rule.name))) {
        return std::nullopt;
    }
    const Invocation invocation(call, command, file, rule);
    const auto match = match_command(file, rule, invocation);
    if (!match || (rule.with_output && !(match->certain && is_output_printed(call, command)))) {
        return std::nullopt;
    }
    const std::span<const sdk::Word> words = invocation.get_arguments().operands;
    const auto operands = words.subspan(match->subcommand_length);
    const Target target = resolve_target(rule.target, invocation, operands);
    if (target.is_local) {
        return std::nullopt;
    }
    sdk::Finding finding = make_finding(file, rule);
    finding.title = kit::trim(kit::concat(
        command.program(), ' ', format_words(words.first(match->subcommand_length), " ")));
    if (!match->certain) {
        finding.reason += " A word of this command is unknown until run time, and may match.";
    }
    finding.impact = format_impact(rule.impact, invocation, operands);
    finding.impact_items = target.details;
    finding.affected_targets = target.list_names(invocation);
    if (rule.target != TargetKind::none && rule.target != TargetKind::machine &&
        target.details.empty()) {
        finding.impact_items = {"a target that no option, variable or local file names"};
    }
    if (finding.impact.empty() && !target.details.empty()) {
        finding.impact = "affect";
    }
    return Candidate{.finding = std::move(finding), .certain = match->certain};
}

/// Whether an earlier plugin holds the command of `finding` at least as strictly.
bool is_already_held(std::span<const sdk::Finding> earlier_findings, const sdk::Finding& finding) {
    return finding.verdict == sdk::Verdict::hold &&
           std::ranges::any_of(earlier_findings, [&](const sdk::Finding& earlier) {
               return earlier.command == finding.command && earlier.verdict == sdk::Verdict::hold &&
                      !earlier.pass_if_saved && (earlier.irreversible || !finding.irreversible);
           });
}

/// Reports the strictest of `candidates`, and of equals the first. If that is a hold, which
/// `hold.except` may lift, the strictest hold or ask of each other file follows as a fallback.
void report_candidates(sdk::Call& call, std::vector<Candidate>& candidates,
                       std::span<const sdk::Finding> earlier_findings) {
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::get_priority);
    std::set<std::string_view> reported_files;
    for (Candidate& candidate : candidates) {
        sdk::Finding& finding = candidate.finding;
        if (!reported_files.insert(finding.rule_file).second) {
            continue;
        }
        finding.is_fallback = &candidate != &candidates.front();
        if ((finding.is_fallback && (finding.verdict < sdk::Verdict::ask ||
                                     candidates.front().finding.verdict != sdk::Verdict::hold)) ||
            (call.get_tested_rule().empty() && is_already_held(earlier_findings, finding))) {
            return;
        }
        call.report(finding);
    }
}

void check_commands(sdk::Call& call, const kit::PackedTable<RuleFile>& table) {
    std::map<std::uint32_t, RuleFile> files;
    std::map<std::uint32_t, std::vector<Candidate>> candidates_by_command;
    for (const sdk::Match& match : call.matches()) {
        if (!files.contains(match.pattern)) {
            files.emplace(match.pattern, table[match.pattern]);
        }
        const RuleFile& file = files.at(match.pattern);
        const sdk::Command& command = call.script().commands.at(match.subject);
        if (command.function) {
            continue;
        }
        for (const Rule& rule : file.rules) {
            if (auto candidate = evaluate_rule(call, command, file, rule)) {
                candidate->finding.command = match.subject;
                candidates_by_command[match.subject].push_back(std::move(*candidate));
            }
        }
    }
    const std::vector<sdk::Finding> earlier_findings = call.findings();
    for (auto& [index, candidates] : candidates_by_command) {
        report_candidates(call, candidates, earlier_findings);
    }
}

void check_tool(sdk::Call& call, const kit::PackedTable<RuleFile>& table) {
    for (const sdk::Match& match : call.matches()) {
        const RuleFile file = table[match.pattern];
        for (const Rule& rule : file.rules) {
            if (matches_tool(rule, call.tool(), call.tool_input())) {
                sdk::Finding finding = make_finding(file, rule);
                finding.title = call.tool();
                call.report(finding);
            }
        }
    }
}

struct CommandRules {
    static constexpr const char* summary = "Holds commands that no snapshot can undo";
    static constexpr std::uint32_t flags = GH_PLUGIN_MERGES_LAYERS;

    static void declare(sdk::Declare& plan) { declare_rules(plan); }

    static void check(sdk::Call& call) {
        if (call.check() == k_hookify_check_index) {
            hookify::check_rules(call);
            return;
        }
        const kit::PackedTable<RuleFile> table(call.data());
        (call.event() == sdk::Event::before_shell ? check_commands : check_tool)(call, table);
    }
};

} // namespace
} // namespace gatehouse::command_rules

GATEHOUSE_PLUGIN(gatehouse::command_rules::CommandRules);
