#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "cli/project_paths.hpp"
#include "cli/synthetic_event.hpp"
#include "cli/terminal.hpp"
#include "engine/evaluation.hpp"
#include "engine/reply_format.hpp"
#include "hold/origins.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::cli {
namespace {

using engine::Evaluation;
using kit::concat;
using kit::escape_control_characters;
using sdk::Verdict;

/// Returns `none` for a hold that passes once its stakes are saved, since it needs no user action.
Verdict get_effective_verdict(const sdk::Finding& finding) {
    return finding.pass_if_saved ? Verdict::none : finding.verdict;
}

std::string_view get_waiver_setting(engine::HoldWaiver waiver) {
    constexpr std::array k_settings{"", "hold.recoverable", "hold.except"};
    return k_settings.at(std::to_underlying(waiver));
}

/// Says why a hold passes, or which setting would pass it.
std::string format_pass_explanation(const engine::PluginFinding& plugin_finding) {
    const sdk::Finding& finding = plugin_finding.finding;
    if (finding.verdict != Verdict::hold) {
        return "";
    }
    if (!finding.pass_if_saved) {
        return "Rule: " + engine::format_rule_text(std::array{&plugin_finding});
    }
    const std::string setting = concat(get_waiver_setting(plugin_finding.waiver), " in ",
                                       format_path(plugin_finding.waiver_file));
    if (plugin_finding.waiver == engine::HoldWaiver::exception) {
        return concat(setting, " lifts this hold. What can be saved for `gatehouse undo` is.");
    }
    return concat("That is saved for `gatehouse undo`, and the call goes on",
                  plugin_finding.waiver == engine::HoldWaiver::none ? "" : ", by " + setting, '.');
}

void write_command(json::JsonWriter& out, const sdk::Command& command) {
    out.write_key("argv").write_string_list(command.words |
                                            std::views::transform(&sdk::Word::text));
    out.write_key("known").write_boolean(!command.opaque &&
                                         std::ranges::all_of(command.words, &sdk::Word::known));
    out.write_nonempty_member("directory", command.directory)
        .write_key("step")
        .write_integer(command.step);
    if (command.launch) {
        out.write_key("launched").write_boolean(true);
        out.write_nonempty_member("host", command.launch.get_host())
            .write_nonempty_member("container", command.launch.get_container())
            .write_nonempty_member("script", command.launch.get_script_name());
    }
}

void write_stake(json::JsonWriter& out, const sdk::Stake& stake) {
    constexpr std::array k_kinds{"path", "staged", "ref", "stash", "remote-ref", "unsavable"};
    const auto kind = std::min<std::size_t>(std::to_underlying(stake.kind), k_kinds.size() - 1);
    out.write_key("kind").write_string(k_kinds.at(kind));
    out.write_nonempty_member("path", stake.path).write_nonempty_member("name", stake.name);
    out.write_nonempty_member("object", stake.object).write_nonempty_member("remote", stake.remote);
}

void write_finding(json::JsonWriter& out, const engine::PluginFinding& plugin_finding) {
    const sdk::Finding& finding = plugin_finding.finding;
    out.write_key("plugin").write_string(plugin_finding.plugin);
    out.write_key("verdict").write_string(engine::get_verdict_name(get_effective_verdict(finding)));
    out.write_key("reason").write_string(finding.reason);
    out.write_nonempty_member("rule", finding.rule)
        .write_nonempty_member("ruleFile", finding.rule_file);
    out.write_nonempty_member("title", finding.title)
        .write_nonempty_member("impact", finding.impact);
    out.write_key("impactItems").write_string_list(finding.impact_items);
    out.write_nonempty_member("lesson", finding.lesson)
        .write_nonempty_member("alternative", finding.alternative);
    if (finding.command) {
        out.write_key("command").write_integer(*finding.command);
    }
    out.write_key("managed").write_boolean(plugin_finding.is_managed);
    out.write_key("irreversible").write_boolean(finding.irreversible);
    out.write_key("savedSilently")
        .write_boolean(finding.pass_if_saved && plugin_finding.waiver == engine::HoldWaiver::none);
    out.write_key("recoverable").write_boolean(finding.is_recoverable);
    out.write_nonempty_member("passedBy", get_waiver_setting(plugin_finding.waiver))
        .write_nonempty_member("passedByFile", plugin_finding.waiver_file)
        .write_nonempty_member("passesWith", finding.passing_setting);
    out.write_key("paths").write_string_list(finding.affected_paths);
    out.write_key("branches").write_string_list(finding.affected_branches);
    out.write_key("targets").write_string_list(finding.affected_targets);
    write_map_list(out.write_key("stakes"), finding.stakes, write_stake);
}

void write_evaluation(json::JsonWriter& out, const Evaluation& evaluation) {
    const AnalyzedEvent& analyzed_event = evaluation.analyzed_event;
    out.write_key("verdict").write_string(
        engine::get_verdict_name(evaluation.results.get_strictest_verdict()));
    out.write_key("parsed").write_boolean(analyzed_event.event != nullptr &&
                                          analyzed_event.script.unread.empty());
    out.write_key("unread").write_string_list(analyzed_event.script.unread);
    write_map_list(out.write_key("commands"), analyzed_event.get_full_script().commands,
                   write_command);
    out.write_key("writes").write_string_list(analyzed_event.writes |
                                              std::views::transform(&sdk::Write::path));
    out.write_key("rewrites").open_map();
    for (const InputRewrite& rewrite : evaluation.results.rewrites) {
        out.write_key(rewrite.key).write_string(rewrite.text);
    }
    out.close_container();
    write_map_list(out.write_key("findings"), evaluation.results.findings, write_finding);
}

std::string format_styled_verdict(Verdict verdict) {
    constexpr std::array k_styles{TextStyle::success, TextStyle::identifier, TextStyle::success,
                                  TextStyle::warning, TextStyle::warning,    TextStyle::error};
    return apply_style(engine::get_verdict_name(verdict), k_styles.at(std::to_underlying(verdict)));
}

std::string format_command_words(const sdk::Command& command) {
    const auto words = sdk::abi::each(command.words, [](const sdk::Word& word) {
        return word.known ? escape_control_characters(kit::quote_shell_word(word.text))
                          : apply_style(concat("‹", escape_control_characters(word.text), "›"),
                                        TextStyle::warning);
    });
    return words.empty() ? apply_style(escape_control_characters(command.source), TextStyle::dim)
                         : kit::join(words, " ");
}

std::string format_command_location(const sdk::Command& command) {
    if (const std::string_view container = command.launch.get_container(); !container.empty()) {
        return "the container " + escape_control_characters(container);
    }
    if (const std::string_view host = command.launch.get_host(); !host.empty()) {
        return "a directory on " + escape_control_characters(host);
    }
    return command.directory.empty() ? "an unknown directory" : format_path(command.directory);
}

void print_event_analysis(const AnalyzedEvent& analyzed_event, std::string_view directory) {
    std::vector<std::size_t> depths;
    for (const sdk::Command& command : analyzed_event.get_full_script().commands) {
        const bool is_nested = command.parent && *command.parent < depths.size();
        depths.push_back(is_nested ? depths[*command.parent] + 1 : 0);
        const std::string display_directory = format_command_location(command);
        print_line(concat(apply_style("runs    ", TextStyle::dim),
                          std::string(2 * depths.back(), ' '), format_command_words(command),
                          command.directory == directory && command.launch.is_local()
                              ? ""
                              : apply_style("  in " + display_directory, TextStyle::dim)));
    }
    for (const std::string_view text : analyzed_event.script.unread) {
        print_line(concat(apply_style("unread  ", TextStyle::warning),
                          escape_control_characters(kit::truncate_text(text, 200))));
    }
    for (const sdk::Write& write : analyzed_event.writes) {
        print_line(
            concat(apply_style("writes  ", TextStyle::dim), format_path(write.path, directory)));
    }
}

void print_finding(const engine::PluginFinding& plugin_finding) {
    const sdk::Finding& finding = plugin_finding.finding;
    const auto print_detail = [](std::string_view label, std::string_view text) {
        for (const std::string_view line : kit::split_lines(text)) {
            print_line(concat("  ", std::exchange(label, ""), escape_control_characters(line)));
        }
    };
    print_line();
    print_line(concat(
        format_styled_verdict(get_effective_verdict(finding)), "  ",
        apply_style(escape_control_characters(finding.title), TextStyle::bold),
        apply_style(concat("  from ", escape_control_characters(plugin_finding.plugin),
                           finding.rule_file.empty() ? "" : ", ", format_path(finding.rule_file),
                           plugin_finding.is_managed ? " (managed)" : ""),
                    TextStyle::dim)));
    print_detail("", finding.reason);
    print_detail("It would ", finding.impact);
    for (const std::string& item : finding.impact_items) {
        print_detail("  ", escape_control_characters(item));
    }
    print_detail("", format_pass_explanation(plugin_finding));
    print_detail("Why: ", finding.lesson);
    print_detail("Instead: ", finding.alternative);
}

std::string format_verdict_explanation(const engine::CheckResults& results) {
    constexpr std::array k_descriptions{"no opinion, so the client's own permission flow decides",
                                        "the call goes on, and the agent gets a note",
                                        "the call runs without a prompt",
                                        "the client asks the user",
                                        "a person decides, seeing the impact",
                                        "the call does not run"};
    const Verdict verdict = results.get_strictest_verdict();
    std::string text = k_descriptions.at(std::to_underlying(verdict));
    if (verdict != Verdict::none &&
        results.filter_by_verdict(verdict).size() < results.findings.size()) {
        text +=
            concat(". Of ", results.findings.size(), " findings the strictest decides, from ",
                   escape_control_characters(results.filter_by_verdict(verdict).front()->plugin));
    }
    return text;
}

void print_evaluation(const Evaluation& evaluation, std::string_view directory) {
    print_event_analysis(evaluation.analyzed_event, directory);
    for (const InputRewrite& rewrite : evaluation.results.rewrites) {
        print_line(concat(apply_style("becomes ", TextStyle::dim),
                          escape_control_characters(rewrite.text)));
    }
    std::ranges::for_each(evaluation.results.findings, print_finding);
    print_line();
    print_line(concat(apply_style("Verdict: ", TextStyle::bold),
                      format_styled_verdict(evaluation.results.get_strictest_verdict()), " (",
                      format_verdict_explanation(evaluation.results), ')'));
}

kit::Result<std::vector<gh_origin>>
read_latest_session_origins(const Event& event, std::span<const std::string> paths) {
    return hold::read_raw_origins({.directory = event.directory}, paths);
}

ExitCode run_explain(const CommandInvocation& invocation) {
    const std::string& operand = invocation.operands.front();
    const std::string text =
        operand == "-" ? unwrap_or_throw(kit::read_all_bytes(STDIN_FILENO, 64 * kit::k_mebibyte),
                                         "standard input")
                       : operand;
    kit::Arena arena;
    const auto file = invocation.find_flag_value("file");
    Event event = file ? make_write_event(*file, text, arena) : make_shell_event(text, arena);
    Evaluation evaluation =
        engine::evaluate_event(event, *classify_event(event), arena, read_latest_session_origins);
    // Reminders about added lines are produced in the after-tool phase.
    if (evaluation.analyzed_event.has_added_lines() &&
        evaluation.results.get_strictest_verdict() != Verdict::refuse) {
        event.phase = HookPhase::after_tool;
        evaluation.results.findings.append_range(
            engine::evaluate_event(event, *classify_event(event), arena).results.findings);
    }
    if (evaluation.plan) {
        std::ranges::for_each(kit::split_lines(evaluation.plan->get_index().warnings),
                              print_stderr_line);
    }
    std::ranges::for_each(evaluation.results.failures, print_warning);
    if (invocation.has_flag("json")) {
        print_json_map([&](json::JsonWriter& out) { write_evaluation(out, evaluation); });
    } else {
        print_evaluation(evaluation, event.directory);
    }
    return evaluation.results.get_strictest_verdict() >= Verdict::ask ? ExitCode::failed
                                                                      : ExitCode::ok;
}

} // namespace

Command make_explain_command() {
    return {.name = "explain",
            .summary = "Show what the hook would do with a command or a file, and why",
            .description = "Nothing is run or logged. Who wrote a file is judged for the project's "
                           "latest session. "
                           "The status is 1 if the call would be asked about, held or refused.",
            .flags = {{.name = "file",
                       .value_name = "FILE",
                       .help = "Judge TEXT as the new content of this file"},
                      make_json_flag()},
            .operands = {{.name = "TEXT",
                          .help = "The command as one argument, or - for standard input"}},
            .examples = {{"gatehouse explain 'git reset --hard'", "What would be lost here"},
                         {"gatehouse explain --file app.py - < draft.py",
                          "Which edit rules would fire"}},
            .handler = run_explain};
}

} // namespace gatehouse::cli
