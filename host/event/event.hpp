// Client-independent representations of a hook event and its reply.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/sdk/declare.hpp>
#include <gatehouse/sdk/write.hpp>

namespace gatehouse {

enum class HookPhase : std::uint8_t {
    /// No check runs for this phase.
    other,
    before_tool,
    after_tool,
    /// The tool ran and failed.
    tool_failed,
    /// A session or subagent starts.
    start,
    settings_changed,
    /// The client is displaying its permission prompt for a call.
    prompt_open,
    /// The user sends a prompt.
    user_prompt,
    /// The client reports on a background call, which has ended if `Event::call_id` names it, or
    /// resumes the turn with a hook's note.
    notification,
    turn_end,
    /// The user interrupts the turn, or the session ends.
    interrupt,
    /// `gatehouse scan` reads a file.
    scan
};

/// What a client lets a hook do about output that is about to reach the model.
enum class OutputControl : std::uint8_t {
    none,
    /// `Reply::output` takes its place.
    replace,
    /// `Decision::deny` discards it, with the prompt that carries it.
    block
};

/// A tool's result or error, a background task's lines, or the text of a prompt's attached files.
struct ToolOutput {
    /// The part of the payload that the model receives, of any JSON shape. Null if there is none.
    /// A string is a whole string of the payload, or is stored outside the payload.
    sdk::Value value{};
    OutputControl control = OutputControl::none;
    /// The file that has the whole output, if `value` has only its start.
    std::string_view full_output_path{};
    /// A member of `value` that the model does not receive.
    std::string_view hidden_key{};
};

/// The string views point into the payload or an arena.
struct Event {
    HookPhase phase = HookPhase::other;
    /// The adapter's name, and the client-specific name of the event.
    std::string_view client{};
    std::string_view name{};
    std::string_view session{};
    /// The subagent's ID. Empty unless the event comes from a subagent.
    std::string_view agent{};
    std::string_view directory{};
    /// Empty if the client does not provide it. See `get_project_directory`.
    std::string_view project{};
    /// The tool's name, normalized to the Claude Code name if there is one.
    std::string_view tool{};
    sdk::Value tool_input{};
    /// The client's ID for this tool call. Empty if the client does not provide one.
    std::string_view call_id{};
    /// The command text, if the tool is a shell.
    std::optional<std::string_view> command{};
    /// An adapter may leave paths relative, `real_path` empty, and `added` empty for an edit.
    std::vector<sdk::Write> writes{};
    /// Before a tool that reads or searches files: the words of an equivalent command.
    std::vector<std::string> read_command{};
    /// The client has a reliable permission prompt, and a user is present to answer it.
    bool can_ask = false;
    /// The client lets the hook run for a hold's whole timeout. If not, a hold must not block.
    bool can_wait = true;
    /// The client only wants a verdict: the call will not run, and no later event follows it.
    bool is_review_only = false;
    /// The tool acts on another file system, so local files say nothing about its targets.
    bool is_remote = false;
    /// The rule whose sample `command` is, during `gatehouse rules test`.
    std::string_view tested_rule{};
    /// The adapter derived `call_id` from the input, so a rewrite changes it.
    bool is_call_id_derived = false;
    /// The text of a `user_prompt` event.
    std::string_view prompt{};
    /// After a call or an interrupt: the call's process is still running.
    bool is_still_running = false;
    /// The client delivers `Reply::user_message` and `Reply::context`, respectively, for this
    /// event.
    bool can_notify_user = true;
    bool can_notify_agent = true;
    ToolOutput output{};
};

/// Returns the SDK event kind that corresponds to `event`, or nullopt if there is none.
std::optional<sdk::Event> classify_event(const Event& event);

/// Returns `event.project` if set, else the nearest directory that has `.git`, else
/// `event.directory`.
std::string get_project_directory(const Event& event);

enum class Decision : std::uint8_t { none, allow, ask, deny };

/// A new value for a string in the tool's input.
struct InputRewrite {
    std::string key;
    std::string text;
};

/// Starts each loss notice for the agent. Some clients send the notice back as a prompt.
inline constexpr std::string_view k_loss_notice_prefix =
    "gatehouse detected a loss of unsaved work.";

/// `ToolOutput::value` after redaction, in the two forms that clients take. Both are JSON source,
/// so that what was not redacted keeps its bytes. See clients/tool_output.hpp.
struct OutputReplacement {
    /// A value of the same shape.
    std::string json{};
    /// Its text, as the content of a JSON string without the quotes.
    std::string escaped_text{};
};

struct Reply {
    Decision decision = Decision::none;
    std::string reason{};
    /// Additional context for the agent.
    std::string context{};
    std::string user_message{};
    std::vector<InputRewrite> rewrites{};
    /// Set only for an event with `OutputControl::replace`.
    std::optional<OutputReplacement> output{};
};

} // namespace gatehouse
