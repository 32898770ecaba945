#include "hookify/hookify.hpp"

#include "hookify/parser.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <utility>

namespace gatehouse::command_rules::hookify {
namespace {

using RuleState = sdk::RuleEntry::State;

constexpr std::string_view k_file_prefix = "hookify.";
constexpr std::string_view k_file_suffix = ".local.md";

void list_rule(sdk::Declare& plan, const HookifyRule& rule, RuleState state, std::string note) {
    plan.list_rule({.state = state, .name = rule.name, .file = rule.path, .note = std::move(note)});
}

void report_error(sdk::Declare& plan, const HookifyRule& rule, const FormatError& error) {
    plan.warn(rule.path, error.line, "this Hookify rule is skipped: " + error.cause);
    list_rule(plan, rule, RuleState::skipped, error.cause);
}

/// Returns nothing, after a warning, if the file is unreadable or malformed.
std::optional<HookifyRule> read_rule(sdk::Declare& plan, const std::string& path) {
    std::string_view stem = kit::get_base_name(path).substr(k_file_prefix.size());
    stem.remove_suffix(k_file_suffix.size());
    const auto text = plan.read_file(path);
    auto rule = text.value ? parse_rule(*text.value)
                           : std::unexpected(FormatError{.cause = std::string(text.error)});
    if (!rule) {
        report_error(plan, {.name = kit::concat(k_group_name, '/', stem), .path = path},
                     rule.error());
        return std::nullopt;
    }
    rule->name = kit::concat(k_group_name, '/', rule->name.empty() ? stem : rule->name);
    rule->path = path;
    return std::move(*rule);
}

std::vector<HookifyRule> read_rules(sdk::Declare& plan,
                                    std::span<const std::string_view> repositories) {
    const std::string glob = kit::concat(k_file_prefix, '*', k_file_suffix);
    std::vector<HookifyRule> rules;
    for (const std::string_view repository : repositories) {
        const std::string directory = kit::make_absolute_path(repository, ".claude");
        for (const std::string_view name : plan.list_folder(directory)) {
            if (auto rule = kit::glob_matches(glob, name)
                                ? read_rule(plan, kit::concat(directory, '/', name))
                                : std::nullopt) {
                rules.push_back(std::move(*rule));
            }
        }
    }
    return rules;
}

/// Adds the regexes of `rule` to `check`. Returns false, after a warning, if one is rejected.
bool add_patterns(sdk::Declare& plan, const sdk::Check& check, HookifyRule& rule) {
    for (Condition& condition : rule.conditions) {
        if (condition.comparison != Operator::regex_match) {
            continue;
        }
        const auto added = check.try_watch(sdk::Stream::own, "(?i)" + condition.pattern);
        if (!added.value) {
            report_error(plan, rule, {.line = condition.line, .cause = std::string(added.error)});
            return false;
        }
        condition.pattern_index = *added.value;
    }
    return true;
}

/// `write` is null for a shell call.
std::string get_field_text(const sdk::Call& call, const sdk::Write* write, Field field) {
    if (write == nullptr) {
        return std::string(call.script().source);
    }
    if (field == Field::file_path) {
        return std::string(write->path);
    }
    if (field != Field::old_text && write->edits.empty()) {
        return std::string(write->added);
    }
    return kit::join(sdk::abi::each(write->edits,
                                    [&](const sdk::Edit& edit) {
                                        return field == Field::old_text ? edit.before : edit.after;
                                    }),
                     "\n");
}

bool matches_condition(const sdk::Call& call, const sdk::Write* write, const Condition& condition) {
    const std::string text = get_field_text(call, write, condition.field);
    switch (condition.comparison) {
    case Operator::regex_match: {
        const sdk::Search search = call.find(condition.pattern_index, text);
        return search.found || search.undecided;
    }
    case Operator::contains: return text.contains(condition.pattern);
    case Operator::not_contains: return !text.contains(condition.pattern);
    case Operator::equals: return text == condition.pattern;
    case Operator::starts_with: return text.starts_with(condition.pattern);
    case Operator::ends_with: return text.ends_with(condition.pattern);
    }
    std::unreachable();
}

bool matches_rule(const sdk::Call& call, const HookifyRule& rule) {
    const auto matches_conditions = [&](const sdk::Write* write) {
        return std::ranges::all_of(rule.conditions, [&](const Condition& condition) {
            return matches_condition(call, write, condition);
        });
    };
    if (rule.tools != "*" && !std::ranges::contains(kit::split(rule.tools, '|'), call.tool())) {
        return false;
    }
    if (call.event() == sdk::Event::before_shell) {
        return rule.matches_shell && matches_conditions(nullptr);
    }
    return rule.matches_edits && std::ranges::any_of(call.writes(), [&](const sdk::Write& write) {
               return matches_conditions(&write);
           });
}

} // namespace

void declare_rules(sdk::Declare& plan, std::span<const std::string_view> repositories,
                   const DisablingFileLookup& find_disabling_file) {
    std::vector<HookifyRule> enabled_rules;
    for (HookifyRule& rule : read_rules(plan, repositories)) {
        if (const auto file = find_disabling_file(rule.name); file || !rule.is_enabled) {
            list_rule(plan, rule, RuleState::disabled,
                      kit::concat("by ", file.value_or("its header")));
        } else if (!rule.unsupported_reason.empty()) {
            list_rule(plan, rule, RuleState::skipped, rule.unsupported_reason);
        } else {
            enabled_rules.push_back(std::move(rule));
        }
    }
    // The rules match a call's source text, which no stream has, so the check always runs.
    sdk::CheckOptions options{.always = true};
    if (std::ranges::any_of(enabled_rules, &HookifyRule::matches_shell)) {
        options.on.push_back(sdk::Event::before_shell);
    }
    if (std::ranges::any_of(enabled_rules, &HookifyRule::matches_edits)) {
        options.on.push_back(sdk::Event::before_edit);
    }
    if (options.on.empty()) {
        return;
    }
    const sdk::Check check = plan.add_check(options);
    std::vector<HookifyRule> active_rules;
    for (HookifyRule& rule : enabled_rules) {
        if (add_patterns(plan, check, rule)) {
            list_rule(plan, rule, RuleState::active, rule.is_blocking ? "block" : "warn");
            active_rules.push_back(std::move(rule));
        }
    }
    check.keep(kit::pack(active_rules));
}

void check_rules(sdk::Call& call) {
    for (const HookifyRule& rule : kit::unpack<std::vector<HookifyRule>>(call.data())) {
        if (matches_rule(call, rule)) {
            call.report(
                {.verdict = rule.is_blocking ? sdk::Verdict::refuse : sdk::Verdict::remind,
                 .rule = rule.name,
                 .title = rule.name,
                 .reason = rule.message.empty() ? "This call matches the rule." : rule.message,
                 .rule_file = rule.path});
        }
    }
}

} // namespace gatehouse::command_rules::hookify
