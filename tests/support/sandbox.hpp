// A temporary home directory and git project for running this build's gatehouse.
//
//     const Sandbox sandbox(FixtureKind::dirty);
//     sandbox.write_file(".gatehouse/config.json", R"({"teaching": true})");
//     const HookReply reply = sandbox.send_bash_event("git reset --hard");
//     CHECK(reply.decision == "ask");
//     CHECK_THAT(reply.text, Catch::Contains("src/app.py"));
//
// An error in the sandbox itself throws an exception, which fails the test.
#pragma once

#include "support/json.hpp"

#include <gatehouse/kit/process.hpp>

#include <cstdint>

namespace gatehouse::test {

inline constexpr const char* k_gatehouse_path = GATEHOUSE_BUILD_DIR "/bin/gatehouse";

/// fixture.sh defines the contents of each fixture.
enum class FixtureKind : std::uint8_t { empty, clean, dirty };

/// Returns FixtureKind::empty unless `name` is "clean" or "dirty".
FixtureKind parse_fixture_kind(std::string_view name);

/// The hook's output, parsed as Claude Code parses it.
struct HookReply {
    /// "deny", "ask", "allow", "context" (additional context without a decision) or "none".
    std::string decision;
    /// The concatenation of `reason`, `context` and the values of `updatedInput`.
    std::string text;
    std::string reason;
    std::string context;
    /// The value of `systemMessage`.
    std::string user_message;
    Json json;

    /// Throws if the client would reject or truncate `output`.
    static HookReply parse_output(std::string_view output);

    bool is_blocking() const { return decision == "deny" || decision == "ask"; }
};

/// Options for running one program or sending one event.
struct RunOptions {
    /// The working directory, resolved by Sandbox::get_path. It is created if it does not exist.
    std::string cwd = ".";
    /// "NAME=value" sets a variable and "NAME" removes it.
    std::vector<std::string> environment{};
    /// A program's standard input.
    std::string input{};
    /// The event's `session_id`. If empty, the member is omitted.
    std::string session = "session-1";
    /// If true, the event is PostToolUse instead of PreToolUse.
    bool is_post_tool_use = false;
    /// Members to add to the event or replace in it.
    Json event_fields{};
};

/// The sandbox is in /dev/shm, because gatehouse treats files in /tmp as disposable. Programs
/// inherit only PATH, LANG and the user name, so they see neither tmux nor the user's settings.
/// Each fixture is built once per test executable and then restored from a copy.
class Sandbox {
public:
    explicit Sandbox(FixtureKind fixture = FixtureKind::empty);
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;
    ~Sandbox();

    const std::string& get_home() const { return m_home; }
    /// Returns the absolute path of ~/code/project.
    std::string get_repo_path() const { return m_home + "/code/project"; }
    /// Returns the absolute path of `name`, which is absolute, starts with `~/`, or is relative to
    /// the project.
    std::string get_path(std::string_view name) const;
    /// Returns `text` with each `{{repo}}` replaced by the project path.
    std::string expand_placeholders(std::string_view text) const;
    /// Applies `assignment` to all later programs: "NAME=value" sets a variable and "NAME" unsets
    /// it.
    void set_environment(std::string assignment) { m_environment.push_back(std::move(assignment)); }

    /// Overwrites the file `name` in place, creating missing parent directories.
    void write_file(std::string_view name, std::string_view text) const;
    std::string read_file(std::string_view name) const;
    bool has_path(std::string_view name) const;
    void remove_path(std::string_view name) const;

    /// Returns the options for starting a kit::Process, for tests that act while the program runs.
    /// The result references `options`, which must outlive it.
    kit::ProcessOptions make_process_options(std::vector<std::string> arguments,
                                             const RunOptions& options = {}) const;
    kit::ProcessResult run_program(std::vector<std::string> arguments,
                                   const RunOptions& options = {}) const;
    /// Executes `script` with `bash -e` and returns its standard output. Throws on a nonzero exit
    /// status.
    std::string run_script(std::string_view script, const RunOptions& options = {}) const;
    kit::ProcessResult run_gatehouse(std::vector<std::string> arguments,
                                     const RunOptions& options = {}) const;

    /// Returns Claude Code's event payload for a call of the tool `name`.
    Json make_tool_event(std::string_view name, const Json& input,
                         const RunOptions& options = {}) const;

    // These methods send an event to `gatehouse hook` and throw on a nonzero exit status. The tool
    // call is not executed.
    HookReply send_payload(std::string_view payload, const RunOptions& options = {}) const;
    HookReply send_session_start(std::string_view source = "startup",
                                 const RunOptions& options = {}) const;
    HookReply send_tool_event(std::string_view name, const Json& input,
                              const RunOptions& options = {}) const;
    HookReply send_bash_event(std::string_view command, const RunOptions& options = {}) const;
    HookReply send_write_event(std::string_view name, std::string_view text,
                               const RunOptions& options = {}) const;
    HookReply send_edit_event(std::string_view name, std::string_view old_text,
                              std::string_view new_text, const RunOptions& options = {}) const;

private:
    Json make_event(std::string_view name, const Json& members, const RunOptions& options) const;

    std::string m_home;
    std::vector<std::string> m_environment;
    mutable unsigned m_tool_call_count = 0;
};

} // namespace gatehouse::test
