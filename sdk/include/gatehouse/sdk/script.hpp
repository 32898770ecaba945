// Shell text as checks see it. plugin.h documents each field.
#pragma once

#include <gatehouse/sdk/abi.hpp>

namespace gatehouse::sdk {

struct Word {
    std::string_view text{};
    bool known = true;
    bool many = false;
    bool globbed = false;
    bool temporary = false;
    /// Of an unknown word, how many leading bytes are certain.
    std::uint32_t known_size = 0;
    Index producer{};
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    bool is(std::string_view spelling) const { return known && text == spelling; }
    std::string_view known_prefix() const { return known ? text : text.substr(0, known_size); }

    static Word from(const gh_word& raw) {
        return {.text = abi::view(raw.text),
                .known = !abi::has(raw.flags, GH_WORD_UNKNOWN),
                .many = abi::has(raw.flags, GH_WORD_MANY),
                .globbed = abi::has(raw.flags, GH_WORD_GLOBBED),
                .temporary = abi::has(raw.flags, GH_WORD_TEMPORARY),
                .known_size = raw.known_size,
                .producer = abi::index(raw.producer),
                .begin = raw.begin,
                .end = raw.end};
    }

    gh_word raw() const {
        return {.text = abi::str(text),
                .flags = abi::flag(!known, GH_WORD_UNKNOWN) | abi::flag(many, GH_WORD_MANY) |
                         abi::flag(globbed, GH_WORD_GLOBBED) |
                         abi::flag(temporary, GH_WORD_TEMPORARY),
                .known_size = static_cast<std::uint32_t>(known_prefix().size()),
                .producer = producer.value_or(GH_NONE),
                .begin = begin,
                .end = end};
    }
};

struct Redirect {
    enum class Kind : std::uint8_t {
        read = GH_REDIRECT_READ,
        write = GH_REDIRECT_WRITE,
        append = GH_REDIRECT_APPEND
    };

    Kind kind = Kind::read;
    Word target{};
    std::string_view path{};

    static Redirect from(const gh_redirect& raw) {
        return {.kind = static_cast<Kind>(raw.kind),
                .target = Word::from(raw.target),
                .path = abi::view(raw.path)};
    }
};

/// A view of a `gh_launch`. It is false, with every field empty, for a command that is not
/// launched.
class Launch {
public:
    Launch() = default;
    explicit Launch(const gh_launch* raw) : m_raw(raw) {}

    explicit operator bool() const { return m_raw != nullptr; }
    bool operator==(const Launch&) const = default;

    bool is_inferred() const { return abi::has(get_fields().flags, GH_LAUNCH_INFERRED); }
    /// Returns true unless the command runs on a remote host or in a container.
    bool is_local() const { return get_host().empty() && get_container().empty(); }
    std::string_view get_host() const { return abi::view(get_fields().host); }
    std::string_view get_container() const { return abi::view(get_fields().container); }
    Word get_target() const { return Word::from(get_fields().target); }
    std::string_view get_script_file() const { return abi::view(get_fields().script_file); }
    std::string_view get_script_name() const { return abi::view(get_fields().script_name); }
    std::uint32_t get_script_line() const { return get_fields().script_line; }
    std::string_view get_environment_provider() const {
        return abi::view(get_fields().environment_provider);
    }
    std::vector<std::string_view> get_env_files() const {
        return abi::texts(get_fields().env_files);
    }
    std::span<const gh_mount> get_mounts() const {
        return {get_fields().mounts, get_fields().mount_count};
    }

    const gh_launch& get_fields() const { return m_raw == nullptr ? k_empty : *m_raw; }
    const gh_launch* raw() const { return m_raw; }

private:
    static constexpr gh_launch k_empty{};

    const gh_launch* m_raw = nullptr;
};

struct Channel {
    enum class Kind : std::uint8_t {
        call = GH_CHANNEL_CALL,
        pipe = GH_CHANNEL_PIPE,
        file = GH_CHANNEL_FILE,
        capture = GH_CHANNEL_CAPTURE
    };

    Kind kind = Kind::call;
    std::uint32_t number = 0;
    std::string_view path{};

    bool operator==(const Channel&) const = default;

    static Channel from(const gh_channel& raw) {
        return {
            .kind = static_cast<Kind>(raw.kind), .number = raw.number, .path = abi::view(raw.path)};
    }

    gh_channel raw() const {
        return {.kind = static_cast<std::uint32_t>(kind), .number = number, .path = abi::str(path)};
    }
};

struct Command {
    std::string_view source{};
    std::vector<Word> words{};
    std::vector<Redirect> redirects{};
    const gh_variable* environment = nullptr;
    /// Empty if not known until run time.
    std::string_view directory{};
    std::optional<Word> input{};
    Index piped_from{};
    Index parent{};
    std::uint32_t step = 0;
    bool assigns = false;
    bool wraps = false;
    bool opaque = false;
    bool function = false;
    Launch launch{};
    Channel input_channel{};
    Channel output_channel{};

    /// The first word without its directory.
    std::string_view program() const {
        const std::string_view path = words.empty() ? "" : words.front().text;
        return path.substr(path.rfind('/') + 1);
    }

    std::span<const Word> arguments() const {
        return std::span(words).subspan(words.empty() ? 0 : 1);
    }

    /// What the script sets `name` to for this command. Nothing if it leaves the variable alone.
    std::optional<Word> variable(std::string_view name) const {
        for (const gh_variable* link = environment; link != nullptr; link = link->previous) {
            if (abi::view(link->name) == name) {
                return Word::from(link->value);
            }
        }
        return std::nullopt;
    }

    static Command from(const gh_command* raw) {
        return {
            .source = abi::view(raw->source),
            .words = abi::each(std::span(raw->words, raw->word_count), Word::from),
            .redirects = abi::each(std::span(raw->redirects, raw->redirect_count), Redirect::from),
            .environment = raw->environment,
            .directory = abi::view(raw->directory),
            .input = abi::has(raw->flags, GH_COMMAND_INPUT) ? std::optional(Word::from(raw->input))
                                                            : std::nullopt,
            .piped_from = abi::index(raw->piped_from),
            .parent = abi::index(raw->parent),
            .step = raw->step,
            .assigns = abi::has(raw->flags, GH_COMMAND_ASSIGNS),
            .wraps = abi::has(raw->flags, GH_COMMAND_WRAPS),
            .opaque = abi::has(raw->flags, GH_COMMAND_OPAQUE),
            .function = abi::has(raw->flags, GH_COMMAND_FUNCTION),
            .launch = Launch(raw->launch),
            .input_channel = Channel::from(raw->input_channel),
            .output_channel = Channel::from(raw->output_channel)};
    }
};

struct Step {
    enum class Join : std::uint8_t {
        always = GH_JOIN_ALWAYS,
        on_success = GH_JOIN_AND,
        on_failure = GH_JOIN_OR,
        background = GH_JOIN_BACKGROUND
    };
    enum class Role : std::uint8_t {
        works = GH_STEP_WORKS,
        prepares = GH_STEP_PREPARES,
        excuses = GH_STEP_EXCUSES
    };

    std::string_view source{};
    Join join = Join::always;
    Role role = Role::works;

    static Step from(const gh_step& raw) {
        return {.source = abi::view(raw.source),
                .join = static_cast<Join>(raw.join),
                .role = static_cast<Role>(raw.role)};
    }
};

struct Script {
    std::string_view source{};
    std::vector<Command> commands{};
    std::vector<Step> steps{};
    std::vector<std::string_view> unread{};
    /// The host's own form, for its callbacks. Null in a script that the plugin built itself.
    const gh_script* raw = nullptr;

    static Script from(const gh_script& raw) {
        return {.source = abi::view(raw.source),
                .commands = abi::each(std::span(raw.commands, raw.command_count), Command::from),
                .steps = abi::each(std::span(raw.steps, raw.step_count), Step::from),
                .unread = abi::texts(raw.unread),
                .raw = &raw};
    }
};

} // namespace gatehouse::sdk
