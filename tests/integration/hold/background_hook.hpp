#pragma once

#include "support/sandbox.hpp"

#include <thread>

namespace gatehouse::test {

inline constexpr std::chrono::seconds k_timeout{60};

/// Polls `condition` until it is true. Returns false if k_timeout expires first.
template <class Condition> bool wait_until(Condition condition) {
    const kit::Deadline deadline = kit::make_deadline(k_timeout);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(40));
    }
    return true;
}

inline RunOptions make_unattended_options(std::string cwd = ".") {
    return {.cwd = std::move(cwd), .environment = {"CLAUDE_CODE_SESSION_ATTENDED=0"}};
}

/// A hook process that runs in the background.
class BackgroundHook {
public:
    BackgroundHook(const Sandbox& sandbox, std::string_view command, RunOptions options = {})
        : m_sandbox(&sandbox), m_process(start_process(sandbox, command, options)) {}

    HookReply wait_for_reply() {
        return HookReply::parse_output(
            m_process.wait_for_exit(kit::make_deadline(k_timeout)).value().output);
    }
    /// Sends the signal `name` to the most recently started hook, but not to its children.
    void send_signal(const std::string& name) const {
        m_sandbox->run_script("kill -" + name + " $(cat ~/hook.pid)");
    }

private:
    static kit::Process start_process(const Sandbox& sandbox, std::string_view command,
                                      RunOptions& options) {
        options.input =
            sandbox.make_tool_event("Bash", Json::make_object({{"command", command}}), options)
                .format_json();
        const auto* const script = "echo $$ > ~/hook.pid; exec \"$0\" hook";
        return kit::Process::start(
                   sandbox.make_process_options({"sh", "-c", script, k_gatehouse_path}, options))
            .value();
    }

    const Sandbox* m_sandbox;
    kit::Process m_process;
};

/// Returns true if gatehouse, git, or a `sleep` that mocks one of them is running in `sandbox`.
inline bool has_orphan_process(const Sandbox& sandbox) {
    return !sandbox
                .run_script(R"(home=$HOME; unset HOME
                      for found in $(grep -lsxzF "HOME=$home" /proc/[0-9]*/environ); do
                          grep -sxE 'gatehouse.*|git|sleep' "${found%environ}comm" || true
                      done)")
                .empty();
}

/// Returns the outcome of the last finding in the log, or "" if the log is empty.
inline std::string read_last_outcome(const Sandbox& sandbox) {
    const auto entries = Json::parse(sandbox.run_gatehouse({"log", "--json"}).output).get_items();
    return entries.empty() ? "" : entries.back()["outcome"].get_text();
}

} // namespace gatehouse::test
