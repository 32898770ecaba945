#include "cli/doctor/diagnostics.hpp"
#include "cli/install/files.hpp"
#include "support/json/reader.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/key_paths.hpp>
#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>
#include <stdexcept>

namespace gatehouse::cli {
namespace {

using kit::concat;

constexpr std::chrono::seconds k_probe_timeout{60};

/// Writes a config and a rule under which each sample event has a deterministic reply and opens no
/// prompt.
kit::Result<> create_sample_project(const std::string& project_directory) {
    constexpr std::string_view k_config = R"({"hold": {"via": "refuse"}, "plugins":
        {"guardrails": true, "destructive-git": true, "guidance": true}})";
    return kit::replace_file(project_directory + "/gatehouse/config.json", k_config).and_then([&] {
        return kit::replace_file(project_directory + "/gatehouse/rules/doctor-sample.md",
                                 "---\npattern: BANNED\n---\nA sample.\n");
    });
}

kit::Result<std::string> send_event(const std::vector<std::string>& command_line,
                                    std::string_view members,
                                    const std::string& project_directory) {
    const std::string event =
        concat('{', members, R"(, "cwd": )",
               json::JsonWriter().write_string(project_directory).take_json(), "}\n");
    const auto result =
        kit::run_process({.arguments = command_line,
                          .directory = project_directory,
                          .environment = {"XDG_CONFIG_HOME=" + project_directory,
                                          concat("XDG_STATE_HOME=", project_directory, "/state"),
                                          concat("XDG_CACHE_HOME=", project_directory, "/cache"),
                                          "CLAUDE_PROJECT_DIR", "GATEHOUSE", "SHIPD_GUARDRAILS",
                                          "TMUX", "TMUX_PANE"},
                          .input = event},
                         kit::make_deadline(k_probe_timeout));
    if (result && result->status != 0) {
        return kit::make_error(std::errc::io_error, "exited with status ", result->status, ": ",
                               kit::trim(result->error_output));
    }
    return result.transform(
        [](const kit::ProcessResult& process_result) { return process_result.output; });
}

/// Returns the value at `key_path` in the last line of `output`.
std::string extract_reply_value(std::string_view output, std::string_view key_path) {
    // Progress lines may precede the reply.
    std::string reply(output.empty() ? "" : kit::split_lines(output).back());
    kit::Arena arena;
    const sdk::Value root = json::parse_json_in_place(reply, arena).value_or(sdk::Value());
    return std::string(kit::get_nested_value(root, key_path).text());
}

struct ProbeCase {
    std::string_view name;
    std::string_view event;
    std::string_view key_path;
    std::string_view expected_value;
    /// Distinguishes the expected denial from one that a plugin failure causes.
    std::string_view expected_substring;
};

} // namespace

DiagnosticResult send_sample_events(const Client& client,
                                    const std::vector<std::string>& command_line) {
    const clients::SampleEvents& samples = client.samples;
    const TemporaryDirectory temporary_directory("doctor");
    if (const auto creation_result = create_sample_project(temporary_directory.get_path());
        !creation_result) {
        throw std::runtime_error("cannot make a sample project: " +
                                 creation_result.error().message);
    }
    const std::array probe_cases{
        ProbeCase{"a session start", samples.start, samples.context_key, "gatehouse", ""},
        ProbeCase{"a banned line", samples.edit, samples.decision_key, "deny", "doctor-sample"},
        ProbeCase{"a hard reset", samples.shell, samples.decision_key, "deny", "reset --hard"}};
    for (const ProbeCase& probe_case : probe_cases) {
        const auto reply =
            send_event(command_line, concat(samples.common_members, ", ", probe_case.event),
                       temporary_directory.get_path());
        if (!reply) {
            return {DiagnosticStatus::failed, concat("The registered command failed on ",
                                                     probe_case.name, ": ", reply.error().message)};
        }
        if (!extract_reply_value(*reply, probe_case.key_path).contains(probe_case.expected_value) ||
            !reply->contains(probe_case.expected_substring)) {
            return {DiagnosticStatus::failed,
                    concat("The registered command answered ", probe_case.name, " wrongly: ",
                           reply->empty() ? "the reply was empty"
                                          : kit::truncate_text(kit::trim(*reply), 400))};
        }
    }
    return {DiagnosticStatus::ok,
            "The registered command gave the guidance, refused a banned line and "
            "stopped a hard reset"};
}

} // namespace gatehouse::cli
