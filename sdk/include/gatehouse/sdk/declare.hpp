// The first phase: a plugin reads its options and says what it watches.
#pragma once

#include <gatehouse/sdk/places.hpp>
#include <gatehouse/sdk/value.hpp>

#include <string>

namespace gatehouse::sdk {

enum class Event : std::uint16_t {
    before_shell = GH_BEFORE_SHELL,
    before_edit = GH_BEFORE_EDIT,
    before_other_tool = GH_BEFORE_OTHER_TOOL,
    after_shell = GH_AFTER_SHELL,
    after_edit = GH_AFTER_EDIT,
    start = GH_START,
    settings_changed = GH_SETTINGS_CHANGED,
    scan = GH_SCAN,
    after_other_tool = GH_AFTER_OTHER_TOOL,
    after_failure = GH_AFTER_FAILURE,
    attachment = GH_ATTACHMENT
};

enum class Stream : std::uint8_t {
    commands = GH_STREAM_COMMANDS,
    paths = GH_STREAM_PATHS,
    added = GH_STREAM_ADDED,
    tool = GH_STREAM_TOOL,
    own = GH_STREAM_OWN,
    output = GH_STREAM_OUTPUT
};

enum class Syntax : std::uint8_t { python = GH_SYNTAX_PYTHON, javascript = GH_SYNTAX_JAVASCRIPT };

enum class EffectScope : std::uint8_t {
    /// Commands that remove or overwrite files.
    destructive = GH_SCOPE_DESTRUCTIVE,
    /// Also those that edit or move files, or change their attributes.
    modifying = GH_SCOPE_MODIFYING
};

/// A value, or why there is none.
template <class T> struct Outcome {
    std::optional<T> value{};
    std::string_view error{};
};

/// A parsed document, or the line and cause of the syntax error.
struct ParseResult {
    std::optional<Value> value{};
    std::uint32_t error_line = 0;
    std::string_view error{};
};

namespace abi {

template <class Host> ParseResult parse_yaml(Host* host, std::string_view text) {
    gh_parse_error error{};
    if (const gh_value* raw = host->parse_yaml(host, str(text), &error)) {
        return {.value = Value(raw)};
    }
    return {.error_line = error.line, .error = view(error.cause)};
}

} // namespace abi

struct Layer {
    std::uint32_t index = 0;
    bool trusted = false;
    Value value{};
    std::string_view file{}, folder{}, preset{};
    bool managed = false;
};

/// A directory that is laid out as `.gatehouse/` is.
struct ConfigDirectory {
    std::string_view path{};
    /// The directory for `ask_file_trust`. Empty if it needs no trust.
    std::string_view repository{};
    bool managed = false;
};

struct CheckOptions {
    std::vector<Event> on{};
    /// Runs whether or not a pattern matches.
    bool always = false;
    /// Its failure refuses the call, and unread shell text that it matches is held.
    bool guards = false;
    /// Runs after the others, if one of them asked, held or refused.
    bool last = false;
    /// Also runs when a write removes a file that exists, or the shell may replace one.
    bool overwrites = false;
    /// Also sees the commands that run on a remote host or in a container.
    bool remote = false;
    /// Also sees a container's commands on bind mounts, with this machine's paths.
    bool local_files = false;
    /// Also runs when the added lines or the tool's output contain a secret.
    bool secrets = false;
    /// Its `Stream::paths` patterns match the targets of `<` and a reading tool's paths, not
    /// writes.
    bool reads = false;
};

struct RuleEntry {
    enum class State : std::uint8_t {
        active = GH_RULE_ACTIVE,
        overridden = GH_RULE_OVERRIDDEN,
        disabled = GH_RULE_DISABLED,
        skipped = GH_RULE_SKIPPED
    };

    State state = State::active;
    std::string name{}, file{}, note{}, pattern{};
    std::vector<std::string> should_match{}, should_pass{};
};

class Check {
public:
    Check(gh_declare& host, std::uint32_t number) : m_host(&host), m_number(number) {}

    /// As `Call::check` gives it.
    std::uint32_t number() const { return m_number; }

    /// Runs the check when `pattern` matches. If the pattern is rejected, the user is warned.
    const Check& watch(Stream stream, std::string_view pattern) const {
        add(stream, pattern, Syntax::python, nullptr);
        return *this;
    }

    /// Like `watch`, for a pattern that a user wrote: gives its number, or why it is rejected.
    Outcome<std::uint32_t> try_watch(Stream stream, std::string_view pattern,
                                     Syntax syntax = Syntax::python) const {
        gh_str error{};
        const Index added = abi::index(add(stream, pattern, syntax, &error));
        return {.value = added, .error = abi::view(error)};
    }

    /// Runs the check for the commands that may have effects in `scope`, redirections aside.
    const Check& watch_effects(EffectScope scope) const {
        m_host->watch_effects(m_host, m_number, static_cast<std::uint32_t>(scope));
        return *this;
    }

    /// Stores bytes that come back as `Call::data`.
    const Check& keep(std::string_view data) const {
        m_host->set_data(m_host, m_number, abi::str(data));
        return *this;
    }

private:
    std::uint32_t add(Stream stream, std::string_view text, Syntax syntax, gh_str* error) const {
        const gh_pattern pattern{.size = sizeof(gh_pattern),
                                 .stream = static_cast<std::uint32_t>(stream),
                                 .syntax = static_cast<std::uint32_t>(syntax),
                                 .text = abi::str(text)};
        return m_host->add_pattern(m_host, m_number, &pattern, error);
    }

    gh_declare* m_host;
    std::uint32_t m_number;
};

/// The host, while a plugin declares. plugin.h documents each call.
class Declare {
public:
    explicit Declare(gh_declare& host) : m_host(&host) {}

    Value options() const { return Value(m_host->options); }
    Places places() const { return Places::from(*m_host->places); }
    std::vector<std::string_view> rule_folders() const { return abi::texts(m_host->rule_folders); }

    /// Nearest first.
    std::vector<Layer> layers() const {
        std::uint32_t index = 0;
        return abi::each(std::span(m_host->layers, m_host->layer_count), [&](const gh_layer* raw) {
            return Layer{.index = index++,
                         .trusted = raw->trusted != 0,
                         .value = Value(raw->value),
                         .file = abi::view(raw->file),
                         .folder = abi::view(raw->folder),
                         .preset = abi::view(raw->preset),
                         .managed = raw->size > offsetof(gh_layer, managed) && raw->managed != 0};
        });
    }

    /// Nearest first.
    std::vector<ConfigDirectory> list_config_directories() const {
        return abi::each(std::span(m_host->config_directories, m_host->config_directory_count),
                         [](const gh_config_directory* raw) {
                             return ConfigDirectory{.path = abi::view(raw->path),
                                                    .repository = abi::view(raw->repository),
                                                    .managed = raw->managed != 0};
                         });
    }

    /// True in the declaration that has only the managed layer.
    bool is_managed_only() const { return m_host->managed_only != 0; }

    Check add_check(const CheckOptions& options) {
        gh_check check{.size = sizeof(gh_check),
                       .events = 0,
                       .flags = abi::flag(options.always, GH_CHECK_ALWAYS) |
                                abi::flag(options.guards, GH_CHECK_GUARDS) |
                                abi::flag(options.last, GH_CHECK_LAST) |
                                abi::flag(options.overwrites, GH_CHECK_OVERWRITES) |
                                abi::flag(options.remote, GH_CHECK_REMOTE) |
                                abi::flag(options.local_files, GH_CHECK_LOCAL_FILES) |
                                abi::flag(options.secrets, GH_CHECK_SECRETS) |
                                abi::flag(options.reads, GH_CHECK_READS)};
        for (const Event event : options.on) {
            check.events |= static_cast<std::uint32_t>(event);
        }
        return {*m_host, m_host->add_check(m_host, &check)};
    }

    Outcome<std::string_view> read_file(std::string_view path) {
        gh_str text{};
        if (m_host->read_file(m_host, abi::str(path), &text) == 0) {
            return {.error = abi::view(text)};
        }
        return {.value = abi::view(text)};
    }

    std::vector<std::string_view> list_folder(std::string_view path) {
        return abi::texts(m_host->list_folder(m_host, abi::str(path)));
    }

    void warn(std::string_view file, std::uint32_t line, std::string_view message) {
        m_host->warn(m_host, abi::str(file), line, abi::str(message));
    }

    /// True for the user's own layers, and once the user has approved exactly `what`.
    bool ask_trust(const Layer& layer, std::string_view what) {
        return m_host->ask_trust(m_host, layer.index, abi::str(what)) != 0;
    }

    /// `ask_trust` for a `file` that is not a layer, in the repository `directory`.
    bool ask_file_trust(std::string_view file, std::string_view directory, std::string_view what) {
        return m_host->ask_file_trust(m_host, abi::str(file), abi::str(directory),
                                      abi::str(what)) != 0;
    }

    ParseResult parse_yaml(std::string_view text) const { return abi::parse_yaml(m_host, text); }

    void list_rule(const RuleEntry& entry) {
        const auto should_match = abi::each(entry.should_match, abi::str);
        const auto should_pass = abi::each(entry.should_pass, abi::str);
        const gh_rule rule{.size = sizeof(gh_rule),
                           .state = static_cast<std::uint32_t>(entry.state),
                           .name = abi::str(entry.name),
                           .file = abi::str(entry.file),
                           .note = abi::str(entry.note),
                           .pattern = abi::str(entry.pattern),
                           .should_match = abi::strs(should_match),
                           .should_pass = abi::strs(should_pass)};
        m_host->list_rule(m_host, &rule);
    }

    void share(std::string_view name, std::string_view fact) {
        m_host->share(m_host, abi::str(name), abi::str(fact));
    }

    std::string_view shared(std::string_view name) const {
        return abi::view(m_host->shared(m_host, abi::str(name)));
    }

private:
    gh_declare* m_host;
};

} // namespace gatehouse::sdk
