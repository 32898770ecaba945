#include "cli/command.hpp"
#include "cli/command_rule_template.hpp"
#include "cli/install/files.hpp"
#include "cli/json_output.hpp"
#include "cli/parse.hpp"
#include "cli/project_paths.hpp"
#include "cli/synthetic_event.hpp"
#include "cli/terminal.hpp"
#include "engine/evaluation.hpp"
#include "match/runtime/owned_set.hpp"
#include "plan/builder/resolved_config.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <functional>

namespace gatehouse::cli {
namespace {

using kit::concat;
using kit::escape_control_characters;
using sdk::RuleEntry;
using State = RuleEntry::State;

struct StatusLabel {
    std::string_view text;
    TextStyle style;
};

StatusLabel get_status_label(State state) {
    constexpr std::array<StatusLabel, 4> k_labels{{{"active", TextStyle::success},
                                                   {"overridden", TextStyle::dim},
                                                   {"disabled", TextStyle::dim},
                                                   {"skipped", TextStyle::error}}};
    return k_labels.at(std::to_underlying(state));
}

std::string format_rule_path(std::string_view file) {
    return format_path(file, get_last_working_directory());
}

std::string format_rule_source(std::string_view file) {
    const std::string bundled_directory = state::get_directories().get_rules_directory();
    if (kit::is_in_directory(file, bundled_directory + "/packs")) {
        return concat("pack ", kit::get_base_name(kit::get_parent_path(file)));
    }
    return kit::is_in_directory(file, bundled_directory) ? "built in" : format_rule_path(file);
}

/// Returns the rules for the working directory, sorted by name and then nearest layer first.
std::vector<RuleEntry> load_applicable_rules() {
    const plan::ResolvedConfig resolved_config = plan::resolve_config(get_working_directory());
    std::vector<RuleEntry> rules;
    for (const plan::PluginEntry& plugin : resolved_config.plugins) {
        rules.append_range(plugin.declaration.rules);
    }
    std::ranges::stable_sort(rules, {}, &RuleEntry::name);
    for (const auto* problems :
         {&resolved_config.config.errors, &resolved_config.config.warnings}) {
        for (const config::ConfigProblem& problem : *problems) {
            if (!std::ranges::contains(rules, problem.file, &RuleEntry::file)) {
                print_warning(problem.format_message());
            }
        }
    }
    if (rules.empty()) {
        print_warning("all rules are switched off here");
    }
    return rules;
}

void write_rule(json::JsonWriter& out, const RuleEntry& rule) {
    out.write_key("name").write_string(rule.name).write_key("state").write_string(
        get_status_label(rule.state).text);
    out.write_key("file").write_string(rule.file).write_key("note").write_string(rule.note);
    out.write_nonempty_member("pattern", rule.pattern);
}

TableRow make_rule_row(const RuleEntry& rule) {
    const auto [state, style] = get_status_label(rule.state);
    return {apply_style(escape_control_characters(rule.name), TextStyle::identifier),
            apply_style(state, style), format_rule_source(rule.file),
            escape_control_characters(rule.note)};
}

ExitCode run_rules_list(const CommandInvocation& invocation) {
    const std::vector<RuleEntry> rules = load_applicable_rules();
    invocation.has_flag("json") ? print_json_list(rules, write_rule)
                                : print_table(sdk::abi::each(rules, make_rule_row));
    return ExitCode::ok;
}

/// Returns whether a rule matches `sample`, or nullopt if the search exceeds the match limit.
using SampleMatcher = std::function<std::optional<bool>(const std::string& sample)>;

/// Returns one message for each sample of `rule` that gets the wrong result.
std::vector<std::string> test_samples(const RuleEntry& rule, const SampleMatcher& match_sample) {
    std::vector<std::string> errors;
    for (const bool should_match : {true, false}) {
        for (const std::string& sample : should_match ? rule.should_match : rule.should_pass) {
            const std::optional<bool> is_match = match_sample(sample);
            if (!is_match) {
                errors.push_back("runs past the match limit: " + sample);
            } else if (*is_match != should_match) {
                errors.push_back(concat(should_match ? "should match: " : "should pass: ", sample));
            }
        }
    }
    return errors;
}

std::vector<std::string> test_command_samples(const RuleEntry& rule) {
    if (rule.state == State::disabled && !rule.should_match.empty()) {
        return {concat("cannot be tested while it is disabled ", rule.note)};
    }
    return test_samples(rule, [&](const std::string& sample) {
        kit::Arena arena;
        Event event = make_shell_event(sample, arena);
        event.tested_rule = rule.name;
        return std::ranges::any_of(
            engine::evaluate_event(event, sdk::Event::before_shell, arena).results.findings,
            [&](const engine::PluginFinding& found) { return found.finding.rule == rule.name; });
    });
}

/// Returns one message for each error in `rule` or its samples.
std::vector<std::string> validate_rule(const RuleEntry& rule) {
    if (rule.state == State::skipped) {
        return {"skipped: " + rule.note};
    }
    if (rule.pattern.empty()) {
        return test_command_samples(rule);
    }
    const auto pattern = match::translate_pattern(rule.pattern, sdk::Syntax::python);
    if (!pattern) {
        return {"invalid pattern: " + pattern.error().message};
    }
    if (rule.should_match.empty() && rule.should_pass.empty()) {
        return {};
    }
    match::OwnedPatternSet pattern_set(match::compile_patterns({&*pattern, 1}));
    return test_samples(rule, [&](const std::string& sample) {
        const std::vector<match::PatternMatch> hits = pattern_set->find_first_lines(sample);
        return !hits.empty() && hits.front().undecided ? std::nullopt
                                                       : std::optional(!hits.empty());
    });
}

/// Whether `name` is the name of `rule`, or of its file in `FILE/RULE`.
bool is_rule_named(const RuleEntry& rule, std::string_view name) {
    return rule.name == name || rule.name.starts_with(concat(name, '/'));
}

/// Returns the rules in `names`, or all active and skipped rules if `names` is empty.
std::vector<RuleEntry> select_rules(const std::vector<std::string>& names) {
    std::vector<RuleEntry> rules = load_applicable_rules();
    const auto rule_names =
        sdk::abi::each(rules, [](const RuleEntry& rule) { return std::string_view(rule.name); });
    for (const std::string& name : names) {
        if (std::ranges::none_of(
                rules, [&](const RuleEntry& rule) { return is_rule_named(rule, name); })) {
            throw UsageError(
                concat("there is no rule '", name, "'", format_suggestion(name, rule_names)));
        }
    }
    std::erase_if(rules, [&](const RuleEntry& rule) {
        return rule.state == State::overridden ||
               (names.empty() ? rule.state == State::disabled
                              : std::ranges::none_of(names, [&](const std::string& name) {
                                    return is_rule_named(rule, name);
                                }));
    });
    return rules;
}

struct RuleTestResult {
    const RuleEntry* rule;
    std::vector<std::string> errors;

    bool has_failed() const { return !errors.empty(); }
};

void write_rule_test_result(json::JsonWriter& out, const RuleTestResult& result) {
    out.write_key("name")
        .write_string(result.rule->name)
        .write_key("file")
        .write_string(result.rule->file);
    out.write_key("passed")
        .write_boolean(!result.has_failed())
        .write_key("faults")
        .write_string_list(result.errors);
}

void print_rule_test_result(const RuleTestResult& result) {
    const RuleEntry& rule = *result.rule;
    const std::size_t sample_count = rule.should_match.size() + rule.should_pass.size();
    const std::string samples =
        sample_count == 0 ? "no samples" : kit::format_count(sample_count, "sample");
    print_line(concat(
        format_test_status(!result.has_failed()), "  ", escape_control_characters(rule.name), "  ",
        result.has_failed() ? format_rule_path(rule.file) : apply_style(samples, TextStyle::dim)));
    for (const std::string& error : result.errors) {
        print_line("        " + escape_control_characters(error));
    }
}

ExitCode run_rules_test(const CommandInvocation& invocation) {
    const std::vector<RuleEntry> rules = select_rules(invocation.operands);
    const auto results = sdk::abi::each(
        rules, [](const RuleEntry& rule) { return RuleTestResult{&rule, validate_rule(rule)}; });
    const auto failure_count = std::ranges::count_if(results, &RuleTestResult::has_failed);
    if (invocation.has_flag("json")) {
        print_json_list(results, write_rule_test_result);
    } else {
        std::ranges::for_each(results, print_rule_test_result);
        print_line(concat('\n', kit::format_count(rules.size(), "rule"), " tested, ", failure_count,
                          " failed"));
    }
    return failure_count == 0 ? ExitCode::ok : ExitCode::failed;
}

/// The flags of `rules new` that are keys of the rule file's header, in header order.
constexpr std::array k_rule_header_keys{"pattern", "mode", "files", "should-match", "should-pass"};

/// Adds the default --mode and, if --pattern is missing, a working example pattern with samples.
CommandInvocation add_default_rule_flags(CommandInvocation invocation) {
    if (!invocation.has_flag("pattern")) {
        invocation.flags.insert(invocation.flags.end(),
                                {{"pattern", R"(\breplace_me\()"},
                                 {"should-match", "x = replace_me(1)"},
                                 {"should-pass", "x = do_not_replace_me(1)"}});
    }
    if (!invocation.has_flag("mode")) {
        invocation.flags.emplace_back("mode", "deny");
    }
    return invocation;
}

std::string format_rule_file(const CommandInvocation& invocation) {
    std::string text = "---\n";
    for (const std::string_view key : k_rule_header_keys) {
        for (const std::string& value : invocation.get_flag_values(key)) {
            const bool has_outer_whitespace = key == "pattern" && kit::trim(value) != value;
            if (value.contains('\n') || kit::trim(value).empty() || has_outer_whitespace) {
                throw UsageError(concat("--", key, " takes one line, with no blank at either end",
                                        has_outer_whitespace ? ". Write such a blank as [ ]" : ""));
            }
            text += concat(key, ": ", value, '\n');
        }
    }
    const std::string message = invocation.find_flag_value("message").value_or("");
    return concat(text, "---\n",
                  kit::trim(message).empty()
                      ? "This project does not allow this. Write it another way."
                      : kit::trim(message),
                  '\n');
}

ExitCode create_command_rule(const CommandInvocation& invocation, std::string_view name) {
    for (const std::string_view flag : k_rule_header_keys) {
        if (invocation.has_flag(flag)) {
            throw UsageError(
                concat("--", flag, " is for edit rules, and cannot be used with --command"));
        }
    }
    const std::string text =
        format_command_rule_file(invocation.find_flag_value("command").value_or(""),
                                 invocation.find_flag_value("message").value_or(""));
    const std::string path =
        concat(get_config_directory(invocation.has_flag("user")), "/commands/", name, ".yaml");
    const std::string built_in_path =
        concat(state::get_directories().get_rules_directory(), "/commands/", name, ".yaml");
    if (kit::get_file_status(built_in_path)) {
        throw UsageError(concat("a file named ", name, " would replace the built-in ", name,
                                " rules; choose another NAME, such as my-", name));
    }
    unwrap_or_throw(create_file(path, text), format_rule_path(path));
    print_line("Wrote " + format_rule_path(path));
    print_stderr_line("It is in force. Check it with: gatehouse rules test " +
                      kit::quote_shell_word(name));
    return ExitCode::ok;
}

ExitCode run_rules_new(const CommandInvocation& original_invocation) {
    std::string_view name = original_invocation.operands.front();
    name.remove_suffix(name.ends_with(".md") ? 3 : 0);
    if (name.empty() || name.starts_with('.') || name.starts_with('-') || name.contains('/') ||
        escape_control_characters(name) != name) {
        throw UsageError("NAME must be a plain file name, such as no-eval");
    }
    if (original_invocation.has_flag("command")) {
        name.remove_suffix(name.ends_with(".yaml") ? 5 : 0);
        return create_command_rule(original_invocation, name);
    }
    const CommandInvocation invocation = add_default_rule_flags(original_invocation);
    const std::string text = format_rule_file(invocation);
    const std::vector<std::string> errors =
        validate_rule({.pattern = invocation.find_flag_value("pattern").value_or(""),
                       .should_match = invocation.get_flag_values("should-match"),
                       .should_pass = invocation.get_flag_values("should-pass")});
    if (!errors.empty()) {
        throw UsageError("the rule was not written: " + errors.front());
    }
    const std::string path =
        concat(get_config_directory(invocation.has_flag("user")), "/rules/", name, ".md");
    unwrap_or_throw(create_file(path, text), format_rule_path(path));
    print_line("Wrote " + format_rule_path(path));
    print_stderr_line(concat(original_invocation.has_flag("pattern")
                                 ? "It is in force. Check it"
                                 : "Fill in its pattern, samples and message, then check it",
                             " with: gatehouse rules test ", kit::quote_shell_word(name)));
    return ExitCode::ok;
}

Command make_rules_new_command() {
    return {
        .name = "new",
        .summary = "Write a rule file",
        .description = "Writes NAME.md in the project's .gatehouse/rules. With no --pattern it "
                       "holds an example to fill in. With --command it writes a command rule, "
                       "NAME.yaml in .gatehouse/commands.",
        .flags = {{.name = "command",
                   .value_name = "COMMAND",
                   .help = "The program, subcommand and options to hold"},
                  {.name = "pattern",
                   .value_name = "REGEX",
                   .help = "What to look for in each added line, in Python's syntax"},
                  {.name = "message",
                   .short_name = 'm',
                   .value_name = "TEXT",
                   .help = "What to tell the agent"},
                  {.name = "mode",
                   .value_name = "MODE",
                   .help = "Block the edit, or comment on it afterwards",
                   .choices = {"deny", "remind"}},
                  {.name = "files",
                   .value_name = "GLOBS",
                   .help = "Only in files that match one of these, with commas between"},
                  {.name = "should-match",
                   .value_name = "LINE",
                   .help = "A sample that it must catch",
                   .is_repeatable = true},
                  {.name = "should-pass",
                   .value_name = "LINE",
                   .help = "A sample that it must leave alone",
                   .is_repeatable = true},
                  {.name = "user", .help = "Write it among your own rules, for every project"}},
        .operands = {{.name = "NAME", .help = "The rule's name"}},
        .examples = {{"gatehouse rules new no-sleep"},
                     {R"(gatehouse rules new no-eval --pattern '\beval\(' -m 'Parse the text.')"},
                     {"gatehouse rules new deployer --command 'deployer data wipe --force'"}},
        .handler = run_rules_new,
    };
}

} // namespace

Command make_rules_command() {
    return {
        .name = "rules",
        .summary = "List, write and test edit rules and command rules",
        .examples = {{"gatehouse rules list"},
                     {"gatehouse rules new no-eval"},
                     {"gatehouse rules test"}},
        .subcommands =
            {{.name = "list",
              .summary = "Show each rule, its source, and whether it is in force",
              .flags = {make_json_flag()},
              .examples = {{"gatehouse rules list"}},
              .handler = run_rules_list},
             make_rules_new_command(),
             {.name = "test",
              .summary = "Check rules against their samples",
              .description = "Exits 1 if a should-match line is missed, a should-pass "
                             "line is caught, or a rule file is skipped.",
              .flags = {make_json_flag()},
              .operands = {{.name = "NAME",
                            .help = "A rule, or a file of command rules (default: all in force)",
                            .arity = OperandArity::any}},
              .examples = {{"gatehouse rules test"}, {"gatehouse rules test no-eval"}},
              .handler = run_rules_test}},
    };
}

} // namespace gatehouse::cli
