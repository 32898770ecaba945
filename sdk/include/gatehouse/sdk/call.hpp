// The second phase: a check looks at one event.
#pragma once

#include <gatehouse/sdk/declare.hpp>
#include <gatehouse/sdk/finding.hpp>
#include <gatehouse/sdk/script.hpp>
#include <gatehouse/sdk/write.hpp>

namespace gatehouse::sdk {

struct Match {
    std::uint32_t pattern = 0;
    /// The position of the command or write.
    std::uint32_t subject = 0;
    std::uint32_t line = 0;
    /// The search ran past its limit, so the line may not match.
    bool undecided = false;
    std::string_view text{};

    static Match from(const gh_match& raw) {
        return {.pattern = raw.pattern,
                .subject = raw.subject,
                .line = raw.line,
                .undecided = raw.undecided != 0,
                .text = abi::view(raw.text)};
    }
};

struct Search {
    bool found = false;
    bool undecided = false;
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// The event and the host, while a check runs. plugin.h documents each call.
class Call {
public:
    explicit Call(gh_call& host)
        : m_host(&host), m_script(Script::from(*host.script)),
          m_writes(abi::each(std::span(host.writes, host.write_count), Write::from)) {}

    Event event() const { return static_cast<Event>(m_host->event); }
    std::uint32_t check() const { return m_host->check; }
    Places places() const { return Places::from(*m_host->places); }
    Value options() const { return Value(m_host->options); }
    std::string_view data() const { return abi::view(m_host->data); }
    std::string_view directory() const { return abi::view(m_host->directory); }
    std::string_view project() const { return abi::view(m_host->project); }
    std::string_view tool() const { return abi::view(m_host->tool); }
    Value tool_input() const { return Value(m_host->tool_input); }
    const Script& script() const { return m_script; }
    const std::vector<Write>& writes() const { return m_writes; }
    std::vector<Match> matches() const { return convert(m_host->matches); }
    std::int64_t session_start() const { return m_host->session_start(m_host); }

    /// Returns one item for each of `paths`, or nullopt if the checkpoints cannot be read.
    std::optional<std::span<const gh_origin>> read_origins(std::span<const gh_str> paths) const {
        const gh_origin* origins =
            m_host->read_origins(m_host, {.items = paths.data(), .count = paths.size()});
        return origins == nullptr ? std::nullopt : std::optional(std::span(origins, paths.size()));
    }

    bool is_session_loss(std::string_view id) const {
        return m_host->is_session_loss(m_host, abi::str(id)) != 0;
    }

    /// What the other checks found, for a check that runs last.
    std::vector<Finding> findings() const {
        return abi::each(std::span(m_host->findings, m_host->finding_count),
                         [](const gh_finding* raw) { return abi::finding_from(*raw); });
    }

    void report(const Finding& finding) {
        m_host->report(m_host, abi::RawFinding(finding, *m_host->script).get());
    }

    std::vector<Match> scan(std::string_view text) const {
        return convert(m_host->scan(m_host, abi::str(text)));
    }

    Search find(std::uint32_t pattern, std::string_view text, std::size_t from = 0) const {
        Search search{.begin = from};
        const auto result =
            m_host->find(m_host, pattern, abi::str(text), &search.begin, &search.end);
        search.found = result == GH_FOUND;
        search.undecided = result == GH_UNDECIDED;
        return search;
    }

    std::optional<Script> read_shell(std::string_view text, std::string_view directory,
                                     const gh_variable* environment = nullptr) const {
        const gh_script* raw =
            m_host->read_shell(m_host, abi::str(text), abi::str(directory), environment);
        return raw == nullptr ? std::nullopt : std::optional(Script::from(*raw));
    }

    std::optional<Value> parse_json(std::string_view text) const {
        const gh_value* raw = m_host->parse_json(m_host, abi::str(text));
        return raw == nullptr ? std::nullopt : std::optional(Value(raw));
    }

    std::string_view get_tested_rule() const { return abi::view(m_host->tested_rule); }

    ParseResult parse_yaml(std::string_view text) const { return abi::parse_yaml(m_host, text); }

    void rewrite(std::string_view key, std::string_view text) {
        m_host->rewrite(m_host, abi::str(key), abi::str(text));
    }

    std::string_view get_output() const { return abi::view(m_host->output->text); }

    void redact_output(std::size_t begin, std::size_t end, std::string_view name) {
        m_host->redact_output(m_host, begin, end, abi::str(name));
    }

    /// For the functions of effects.hpp and code.hpp.
    gh_call* raw() const { return m_host; }

private:
    static std::vector<Match> convert(gh_matches raw) {
        return abi::each(std::span(raw.items, raw.count), Match::from);
    }

    gh_call* m_host;
    Script m_script;
    std::vector<Write> m_writes;
};

} // namespace gatehouse::sdk
