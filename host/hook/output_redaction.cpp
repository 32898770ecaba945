#include "hook/output_redaction.hpp"

#include "engine/log/log.hpp"
#include "hook/loss_notices.hpp"
#include "support/state/session.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/secrets.hpp>

#include <ranges>
#include <set>

namespace gatehouse::hook {
namespace {

constexpr std::size_t k_max_secret_name_count = 10;
constexpr std::size_t k_max_forwarded_text_length = 4000;
constexpr std::string_view k_unchecked_output_name = "unchecked-output";

constexpr std::string_view k_redaction_guidance =
    "gatehouse replaced each secret in this output with [redacted:NAME]. The real value is intact "
    "and nothing needs repair. Use it without printing it: pass \"$NAME\" to the command, load its "
    "file with `source .env` or `--env-file`, or capture it with $(...). Never write the marker to "
    "a file, and edit only the lines around it.";

/// Returns the distinct names of `redactions`, in order of first use.
std::vector<std::string_view> list_secret_names(std::span<const Redaction> redactions) {
    std::vector<std::string_view> names;
    std::set<std::string_view> seen_names;
    for (const Redaction& redaction : redactions) {
        if (seen_names.insert(redaction.name).second) {
            names.emplace_back(redaction.name);
        }
    }
    return names;
}

std::string format_secret_names(std::span<const std::string_view> names) {
    const std::string list = kit::join(names | std::views::take(k_max_secret_name_count), ", ");
    return (names.size() == 1 ? "the secret " : "the secrets ") +
           kit::escape_control_characters(list) +
           (names.size() > k_max_secret_name_count
                ? kit::concat(" and ", names.size() - k_max_secret_name_count, " more")
                : "");
}

class RedactionHandler {
public:
    RedactionHandler(const Event& event, const OutputText& output,
                     std::span<const Redaction> redactions, Reply& reply)
        : m_event(event), m_output(output), m_redactions(redactions),
          m_names(list_secret_names(redactions)), m_reply(reply) {}

    void replace_output(const PayloadSource& source) {
        m_reply.output =
            make_output_replacement(m_event.output.value, m_output, m_redactions, source);
        write_log_entries(false);
        // A subagent has the session's id, but not its context.
        if (state::Session(m_event.session)
                .record_occurrence(kit::concat("redaction ", m_event.agent))) {
            send_notice(m_event, Recipient::agent, k_redaction_guidance, m_reply);
        }
    }

    void block_prompt() {
        write_log_entries(false);
        m_reply.decision = Decision::deny;
        if (m_event.phase == HookPhase::user_prompt) {
            m_reply.reason = kit::concat(
                "gatehouse did not send this prompt, because an attached file contains ",
                format_secret_names(m_names),
                ". Name the file without `@`: the agent then reads it with the secrets redacted.");
            return;
        }
        m_reply.reason = kit::concat(
            "gatehouse kept a background task's notification from the model, because it contains ",
            format_secret_names(m_names), '.');
        send_notice(
            m_event, Recipient::user,
            kit::concat(
                m_reply.reason,
                " The local transcript may still have the value: rotate it if that is shared."),
            m_reply);
        defer_notice(m_event, Recipient::agent,
                     "gatehouse delayed this notification to redact its secrets:\n" +
                         kit::truncate_text(format_redacted_text(), k_max_forwarded_text_length));
    }

    void report_exposure() {
        write_log_entries(true);
        if (!state::Session(m_event.session).record_occurrence(make_exposure_key())) {
            return;
        }
        const std::string names = format_secret_names(m_names);
        send_notice(
            m_event, Recipient::user,
            kit::concat("gatehouse: ", names, " reached the model in ",
                        m_event.phase == HookPhase::tool_failed ? "a failed call's" : "a call's",
                        " output, which this client cannot replace. Rotate ",
                        m_names.size() == 1 ? "this credential." : "these credentials."),
            m_reply);
        send_notice(
            m_event, Recipient::agent,
            kit::concat(
                "gatehouse could not redact ", names,
                " in this output. Do not repeat or store the value, and tell the user to rotate "
                "it.",
                m_event.phase == HookPhase::tool_failed && m_event.command
                    ? " To run this command again, append `|| echo \"exit $?\"`: the output "
                      "of a command that succeeds is redacted."
                    : ""),
            m_reply);
    }

private:
    void write_log_entries(bool is_exposed) const {
        log::write_entry(m_event, log::SecretEntry{.names = m_names, .is_exposed = is_exposed});
    }

    std::string format_redacted_text() const {
        return sdk::redact_secrets(
            m_output.text, sdk::abi::each(m_redactions, [](const Redaction& redaction) {
                return sdk::Secret{
                    .begin = redaction.begin, .end = redaction.end, .name = redaction.name};
            }));
    }

    /// Tells two values of one name apart by 16 bits of their checksums, which reveal neither.
    std::string make_exposure_key() const {
        std::set<std::string> keys;
        for (const Redaction& redaction : m_redactions) {
            const std::string_view value =
                m_output.text.substr(redaction.begin, redaction.end - redaction.begin);
            keys.insert(kit::concat(redaction.name, ' ', state::compute_checksum(value) & 0xffffU));
        }
        return "exposure " + kit::join(keys, " ");
    }

    const Event& m_event;
    const OutputText& m_output;
    std::span<const Redaction> m_redactions;
    std::vector<std::string_view> m_names;
    Reply& m_reply;
};

/// Handles output that a failed check may have left secrets in.
void withhold_output(const Event& event, const OutputText& output, const PayloadSource& source,
                     Reply& reply) {
    if (event.output.control == OutputControl::block) {
        reply.decision = Decision::deny;
        reply.reason = "gatehouse could not check this text for secrets, so the model did not "
                       "receive it. Run `gatehouse doctor`.";
        return;
    }
    if (event.output.control == OutputControl::none) {
        send_notice(
            event, Recipient::user,
            "gatehouse could not check a call's output for secrets, and the model received it.",
            reply);
        return;
    }
    std::vector<Redaction> redactions;
    for (const OutputString& string : output.strings) {
        if (string.role != OutputString::Role::member_name) {
            redactions.emplace_back(string.offset, string.get_end_offset(),
                                    std::string(k_unchecked_output_name));
        }
    }
    reply.output = make_output_replacement(event.output.value, output, redactions, source);
    send_notice(
        event, Recipient::agent,
        "gatehouse could not check this output for secrets, so it is withheld. The call did run. "
        "Print less, or ask the user to run `gatehouse doctor`.",
        reply);
}

} // namespace

void apply_redactions(const Event& event, const engine::Evaluation& evaluation,
                      const PayloadSource& source, Reply& reply) {
    const OutputText& output = evaluation.analyzed_event.output;
    if (evaluation.results.is_output_unchecked) {
        withhold_output(event, output, source, reply);
    } else if (!evaluation.results.redactions.empty()) {
        const std::vector<Redaction> redactions = merge_redactions(evaluation.results.redactions);
        RedactionHandler handler(event, output, redactions, reply);
        switch (event.output.control) {
        case OutputControl::replace: handler.replace_output(source); break;
        case OutputControl::block: handler.block_prompt(); break;
        case OutputControl::none: handler.report_exposure(); break;
        }
    }
}

} // namespace gatehouse::hook
