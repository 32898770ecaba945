#include "engine/log/log.hpp"

#include "engine/hold_waivers.hpp"
#include "secrets/finding_masking.hpp"
#include "secrets/secrets.hpp"
#include "secrets/shell_masking.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <ranges>

namespace gatehouse::log {
namespace {

constexpr off_t k_max_file_size = 4 * kit::k_mebibyte;
constexpr std::size_t k_max_finding_count = 100;
constexpr std::size_t k_max_item_count = 10;
constexpr std::size_t k_max_command_length = 2000;
constexpr std::size_t k_max_text_length = 400;
constexpr std::size_t k_max_reason_length = 2000;

/// The kernel serializes appends, so only rotation takes the lock, and nothing waits for it.
void append_lines(std::string lines) {
    const std::string& directory = state::get_directories().state;
    const std::string path = kit::concat(directory, k_current_file);
    const kit::FileDescriptor file =
        directory.empty() ? kit::FileDescriptor() : state::open_private_file(path, O_APPEND);
    struct stat file_status{};
    if (!file || fstat(file.get(), &file_status) != 0) {
        return;
    }
    // Terminates a line that a full disk truncated, so that it does not merge with the next.
    if (char last = 0; pread(file.get(), &last, 1, file_status.st_size - 1) == 1 && last != '\n') {
        lines.insert(0, "\n");
    }
    std::ignore = kit::write_all_bytes(file.get(), lines);
    if (file_status.st_size > k_max_file_size && flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
        // Another hook may have rotated the file since this one opened it.
        if (const auto path_status = kit::get_link_status(path);
            path_status && path_status->st_ino == file_status.st_ino) {
            std::ignore =
                std::rename(path.c_str(), kit::concat(directory, k_previous_file).c_str());
        }
    }
}

json::JsonWriter start_log_line(std::chrono::nanoseconds time, const HoldOutcome& outcome) {
    json::JsonWriter line;
    line.open_map().write_key("version").write_integer(k_format_version);
    line.write_key("time").write_integer(
        std::chrono::floor<std::chrono::milliseconds>(time).count());
    line.write_nonempty_member("outcome", outcome.answer)
        .write_nonempty_member("hold", outcome.hold_id);
    line.write_nonempty_member("snapshot", outcome.snapshot_id);
    return line;
}

std::string finish_log_line(json::JsonWriter& line, const Event& event, std::string_view project) {
    line.write_key("project").write_string(project);
    line.write_key("directory").write_string(event.directory);
    line.write_nonempty_member("client", event.client);
    line.write_nonempty_member("session", kit::truncate_text(event.session, k_max_text_length));
    return line.close_container().take_json() + '\n';
}

bool is_secret_rule(std::string_view rule) {
    const std::string name = kit::to_lowercase(rule);
    return std::ranges::any_of(std::to_array({"secret", "token", "passw", "credential", "key"}),
                               [&](const char* word) { return name.contains(word); });
}

/// Returns the masked reason of `finding`. An edit rule's reason ends with `In PATH: LINE`, and
/// LINE is a secret if the rule detects secrets.
std::string format_reason(const sdk::Finding& finding) {
    const std::string full_reason = secrets::remove_truncated_words(finding.reason);
    std::string_view message = kit::trim(full_reason);
    std::string quotation;
    const std::size_t start = message.rfind("\nIn ");
    if (const std::size_t colon = message.find(": ", start);
        finding.line != 0 && colon != std::string_view::npos) {
        const std::string line = make_masked_excerpt(message.substr(colon + 2), k_max_text_length);
        quotation = kit::concat(
            kit::truncate_text(message.substr(start, colon - start), k_max_text_length), ": ",
            is_secret_rule(finding.rule)
                ? "***"
                : secrets::mask_ranges(line, secrets::find_long_words(line)));
        message = message.substr(0, start);
    }
    std::string reason = make_masked_excerpt(message, k_max_reason_length);
    if (reason.ends_with("…") && !message.ends_with("…")) {
        // Drop the incomplete sentence.
        for (std::size_t end = reason.size() - 1; end > 0; --end) {
            if (reason[end - 1] == '.' && (reason[end] == ' ' || reason[end] == '\n')) {
                return kit::concat(reason.substr(0, end), " …", quotation);
            }
        }
    }
    return reason + quotation;
}

void add_finding(json::JsonWriter& line, const engine::PluginFinding& plugin_finding) {
    const sdk::Finding& finding = plugin_finding.finding;
    line.write_key("verdict")
        .write_string(engine::get_verdict_name(finding.verdict))
        .write_key("plugin")
        .write_string(plugin_finding.plugin);
    line.write_nonempty_member("rule", make_masked_excerpt(finding.rule, k_max_text_length));
    line.write_nonempty_member("title", make_masked_excerpt(finding.title, k_max_text_length));
    line.write_nonempty_member("reason", format_reason(finding));
    line.write_nonempty_member("impact", make_masked_excerpt(finding.impact, k_max_text_length));
    if (!finding.impact_items.empty()) {
        line.write_key("items").open_list();
        for (const std::string& item : finding.impact_items | std::views::take(k_max_item_count)) {
            line.write_string(make_masked_excerpt(item, k_max_text_length));
        }
        line.close_container();
    }
}

/// Adds the limits of an entry of `hold.except` that would lift `held`, if any entry would. They
/// are empty if only an entry for the whole rule would, or if they are too many to log.
void add_exception_limits(json::JsonWriter& line, const engine::PluginFinding& held,
                          std::string_view project) {
    if (!engine::may_waive_hold({}, held)) {
        return;
    }
    const sdk::Finding& finding = held.finding;
    const std::array limits{
        std::pair("paths",
                  engine::make_path_globs(finding.affected_paths, kit::resolve_path(project))),
        std::pair("branches", sdk::abi::each(finding.affected_branches, engine::escape_glob)),
        std::pair("targets", sdk::abi::each(finding.affected_targets, engine::escape_glob))};
    const bool is_loggable = std::ranges::all_of(
        limits, [](const auto& limit) { return limit.second.size() <= k_max_item_count; });
    line.write_key("except").open_map();
    for (const auto& [key, globs] : limits) {
        if (is_loggable && !globs.empty()) {
            line.write_key(key).write_string_list(
                sdk::abi::each(globs, [](const std::string& glob) {
                    return make_masked_excerpt(glob, k_max_text_length);
                }));
        }
    }
    line.close_container();
}

} // namespace

std::string make_masked_excerpt(std::string_view text, std::size_t limit) {
    // The context that identifies a secret may come after `limit`.
    constexpr std::size_t k_look_ahead = 16UZ * 1024;
    return kit::truncate_text(secrets::mask_shell_secrets(text.substr(0, limit + k_look_ahead)),
                              limit);
}

void write_entry(const Event& event, const engine::CheckResults& results,
                 const HoldOutcome& outcome) {
    // The steps of a refused chain are logged when the agent sends them separately.
    auto loggable_findings =
        results.findings | std::views::filter([&](const engine::PluginFinding& plugin_finding) {
            const sdk::Verdict level = plugin_finding.finding.verdict;
            const bool is_deferred =
                results.is_split && (level == sdk::Verdict::ask || level == sdk::Verdict::hold);
            return level != sdk::Verdict::allow && !is_deferred &&
                   (level != sdk::Verdict::remind || event.phase != HookPhase::start);
        });
    if (loggable_findings.empty()) {
        return;
    }
    const std::chrono::nanoseconds time = state::get_current_time();
    const std::string project = get_project_directory(event);
    const std::string command =
        make_masked_excerpt(event.command.value_or(""), k_max_command_length);
    const std::string_view written_path = event.writes.empty() ? "" : event.writes.front().path;
    std::string lines;
    for (const engine::PluginFinding& plugin_finding :
         loggable_findings | std::views::take(k_max_finding_count)) {
        const sdk::Finding& finding = plugin_finding.finding;
        json::JsonWriter line =
            start_log_line(time, finding.verdict >= sdk::Verdict::ask ? outcome : HoldOutcome{});
        add_finding(line, plugin_finding);
        add_exception_limits(line, plugin_finding, project);
        line.write_nonempty_member("command", command).write_nonempty_member("tool", event.tool);
        line.write_nonempty_member(
            "path", kit::truncate_text(finding.path.empty() ? written_path : finding.path,
                                       k_max_command_length));
        lines += finish_log_line(line, event, project);
    }
    append_lines(std::move(lines));
}

void write_entry(const Event& event, const LossEntry& loss) {
    json::JsonWriter line = start_log_line(state::get_current_time(),
                                           {.answer = "lost", .snapshot_id = loss.snapshot_id});
    add_finding(line, {"checkpoints",
                       {.verdict = sdk::Verdict::remind,
                        .rule = "loss",
                        .title = "unsaved work was lost",
                        .reason = std::string(loss.summary),
                        .impact_items = {loss.items.begin(), loss.items.end()}}});
    line.write_nonempty_member("command", loss.command);
    append_lines(finish_log_line(line, event, loss.project));
}

void write_entry(const Event& event, const SecretEntry& entry) {
    const std::chrono::nanoseconds time = state::get_current_time();
    const std::string project = get_project_directory(event);
    std::string lines;
    // The command is omitted: it may spell the value in a form that masking does not recognize.
    for (const std::string_view name : entry.names | std::views::take(k_max_finding_count)) {
        json::JsonWriter line =
            start_log_line(time, {.answer = entry.is_exposed ? "exposed" : "redacted"});
        add_finding(line,
                    {"secrets",
                     {.verdict = sdk::Verdict::remind,
                      .rule = std::string(name),
                      .title = std::string(name),
                      .reason = entry.is_exposed ? "The model received this credential. Rotate it."
                                                 : "This credential was kept from the model."}});
        line.write_nonempty_member("tool", event.tool);
        lines += finish_log_line(line, event, project);
    }
    append_lines(std::move(lines));
}

void write_entry(const HoldOutcome& outcome) {
    append_lines(start_log_line(state::get_current_time(), outcome).close_container().take_json() +
                 '\n');
}

} // namespace gatehouse::log
