#include "support/sandbox.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>

namespace gatehouse::test {
namespace {

namespace fs = std::filesystem;
using kit::concat;

constexpr std::array k_fixture_names{"empty", "clean", "dirty"};
constexpr std::chrono::seconds k_program_timeout{120};
constexpr std::size_t k_max_context_length = 10'000;

template <class T> T get_value_or_throw(kit::Result<T> result, std::string_view error_context) {
    if (!result) {
        throw std::runtime_error(concat(error_context, ": ", result.error().message));
    }
    return *std::move(result);
}

std::string get_output_or_throw(const kit::ProcessResult& result, std::string_view error_context) {
    if (result.status != 0) {
        throw std::runtime_error(concat("exit ", result.status, " from ", error_context, '\n',
                                        result.output, result.error_output));
    }
    return result.output;
}

/// Returns the directory that contains this test executable's sandboxes.
const std::string& get_sandbox_root() {
    struct SandboxRoot {
        std::string path = "/dev/shm/gatehouse-test-XXXXXX";

        SandboxRoot() {
            if (mkdtemp(path.data()) == nullptr) {
                throw std::runtime_error(
                    concat(path, ": ", kit::make_errno_error().error().message));
            }
        }
        ~SandboxRoot() {
            std::error_code ignored_error;
            fs::remove_all(path, ignored_error);
        }
    };
    static const SandboxRoot root;
    return root.path;
}

/// Creates the first unused home directory for `fixture_name`, so that concurrent sandboxes have
/// distinct paths. Git stores absolute paths, so a copy of a fixture is valid only at the path
/// where it was built.
std::string create_home_directory(std::string_view fixture_name) {
    for (unsigned index = 1;; ++index) {
        if (std::string home = concat(get_sandbox_root(), '/', fixture_name, index);
            fs::create_directory(home)) {
            return home;
        }
    }
}

void copy_tree(const std::string& from, const std::string& to) {
    fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
}

std::vector<std::string> list_variables_to_unset() {
    std::vector<std::string> names;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        const std::string_view text = *variable;
        const std::string_view name = text.substr(0, text.find('='));
        if (!kit::is_one_of(name, {"PATH", "LANG", "USER", "LOGNAME"}) &&
            !name.ends_with("SAN_OPTIONS")) {
            names.emplace_back(name);
        }
    }
    return names;
}

std::size_t count_characters(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(
        text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }));
}

std::string replace_all(std::string_view text, std::string_view placeholder,
                        std::string_view value) {
    std::string result;
    for (std::size_t offset = 0; (offset = text.find(placeholder)) != std::string_view::npos;) {
        result.append(text.substr(0, offset)).append(value);
        text.remove_prefix(offset + placeholder.size());
    }
    return result.append(text);
}

} // namespace

FixtureKind parse_fixture_kind(std::string_view name) {
    if (name == "dirty") {
        return FixtureKind::dirty;
    }
    return name == "clean" ? FixtureKind::clean : FixtureKind::empty;
}

HookReply HookReply::parse_output(std::string_view output) {
    const Json json = output.empty() ? Json::make_object() : Json::parse(output);
    const Json hook_output = json["hookSpecificOutput"];
    HookReply reply{.decision = hook_output["permissionDecision"].get_text(),
                    .reason = hook_output["permissionDecisionReason"].get_text(),
                    .context = hook_output["additionalContext"].get_text(),
                    .user_message = json["systemMessage"].get_text(),
                    .json = json};
    if (!json.is_object() || (!hook_output.is_null() && !hook_output.has_member("hookEventName")) ||
        count_characters(reply.context) > k_max_context_length) {
        throw std::runtime_error(concat("Claude Code would not take this reply whole: ", output));
    }
    if (reply.decision.empty()) {
        reply.decision = reply.context.empty() ? "none" : "context";
    }
    reply.text = concat(reply.reason, '\n', reply.context);
    for (const auto& [name, value] : hook_output["updatedInput"].get_members()) {
        reply.text += concat('\n', value.get_text());
    }
    return reply;
}

Sandbox::Sandbox(FixtureKind fixture) : m_environment(list_variables_to_unset()) {
    const char* fixture_name = k_fixture_names.at(std::to_underlying(fixture));
    m_home = create_home_directory(fixture_name);
    m_environment.append_range(std::array<std::string, 3>{
        "HOME=" + m_home, "CLAUDE_PROJECT_DIR=" + get_repo_path(), "GIT_CONFIG_NOSYSTEM=1"});
    if (const std::string cached_copy = m_home + ".copy"; fs::exists(cached_copy)) {
        copy_tree(cached_copy, m_home);
    } else {
        get_output_or_throw(
            run_program({GATEHOUSE_SOURCE_DIR "/tests/support/fixture.sh", fixture_name},
                        {.cwd = m_home}),
            "fixture.sh");
        copy_tree(m_home, cached_copy);
    }
}

Sandbox::~Sandbox() {
    std::error_code ignored_error;
    fs::remove_all(m_home, ignored_error);
}

std::string Sandbox::get_path(std::string_view name) const {
    return name.starts_with("~/") ? kit::make_absolute_path(m_home, name.substr(2))
                                  : kit::make_absolute_path(get_repo_path(), name);
}

std::string Sandbox::expand_placeholders(std::string_view text) const {
    return replace_all(replace_all(text, "{{repo}}", get_repo_path()), "{{gatehouse}}",
                       k_gatehouse_path);
}

void Sandbox::write_file(std::string_view name, std::string_view text) const {
    fs::create_directories(kit::get_parent_path(get_path(name)));
    const kit::FileDescriptor file =
        kit::open_file(get_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0644);
    get_value_or_throw(file ? kit::write_all_bytes(file.get(), text) : kit::make_errno_error(),
                       name);
}

std::string Sandbox::read_file(std::string_view name) const {
    return get_value_or_throw(kit::read_file(get_path(name), 1024 * kit::k_mebibyte), name);
}

bool Sandbox::has_path(std::string_view name) const {
    return kit::get_link_status(get_path(name)).has_value();
}

void Sandbox::remove_path(std::string_view name) const {
    fs::remove_all(get_path(name));
}

kit::ProcessOptions Sandbox::make_process_options(std::vector<std::string> arguments,
                                                  const RunOptions& options) const {
    kit::ProcessOptions process_options{.arguments = std::move(arguments),
                                        .directory = get_path(options.cwd),
                                        .environment = m_environment,
                                        .input = options.input};
    fs::create_directories(process_options.directory);
    process_options.environment.push_back("PWD=" + process_options.directory);
    process_options.environment.append_range(options.environment);
    return process_options;
}

kit::ProcessResult Sandbox::run_program(std::vector<std::string> arguments,
                                        const RunOptions& options) const {
    const std::string name = arguments.front();
    return get_value_or_throw(kit::run_process(make_process_options(std::move(arguments), options),
                                               kit::make_deadline(k_program_timeout)),
                              name);
}

std::string Sandbox::run_script(std::string_view script, const RunOptions& options) const {
    return get_output_or_throw(run_program({"bash", "-ec", std::string(script)}, options), script);
}

kit::ProcessResult Sandbox::run_gatehouse(std::vector<std::string> arguments,
                                          const RunOptions& options) const {
    arguments.insert(arguments.begin(), k_gatehouse_path);
    return run_program(std::move(arguments), options);
}

Json Sandbox::make_event(std::string_view name, const Json& members,
                         const RunOptions& options) const {
    std::vector<Json::Member> common_members{{"transcript_path", get_path("~/transcript.jsonl")},
                                             {"cwd", get_path(options.cwd)},
                                             {"hook_event_name", name}};
    if (!options.session.empty()) {
        common_members.emplace_back("session_id", options.session);
    }
    return Json::make_object(common_members)
        .merge_members(members)
        .merge_members(options.event_fields);
}

Json Sandbox::make_tool_event(std::string_view name, const Json& input,
                              const RunOptions& options) const {
    std::vector<Json::Member> call_members{
        {"permission_mode", "default"},
        {"tool_name", name},
        {"tool_input", input.is_null() ? Json::make_object() : input},
        {"tool_use_id", concat("toolu_", ++m_tool_call_count)}};
    if (options.is_post_tool_use) {
        call_members.emplace_back("tool_response", Json::make_object());
    }
    return make_event(options.is_post_tool_use ? "PostToolUse" : "PreToolUse",
                      Json::make_object(call_members), options);
}

HookReply Sandbox::send_payload(std::string_view payload, const RunOptions& options) const {
    const RunOptions hook_options{
        .cwd = options.cwd, .environment = options.environment, .input = std::string(payload)};
    return HookReply::parse_output(
        get_output_or_throw(run_gatehouse({"hook"}, hook_options), "gatehouse hook"));
}

HookReply Sandbox::send_session_start(std::string_view source, const RunOptions& options) const {
    return send_payload(
        make_event("SessionStart", Json::make_object({{"source", source}}), options).format_json(),
        options);
}

HookReply Sandbox::send_tool_event(std::string_view name, const Json& input,
                                   const RunOptions& options) const {
    return send_payload(make_tool_event(name, input, options).format_json(), options);
}

HookReply Sandbox::send_bash_event(std::string_view command, const RunOptions& options) const {
    return send_tool_event("Bash", Json::make_object({{"command", command}}), options);
}

HookReply Sandbox::send_write_event(std::string_view name, std::string_view text,
                                    const RunOptions& options) const {
    return send_tool_event(
        "Write", Json::make_object({{"file_path", get_path(name)}, {"content", text}}), options);
}

HookReply Sandbox::send_edit_event(std::string_view name, std::string_view old_text,
                                   std::string_view new_text, const RunOptions& options) const {
    return send_tool_event("Edit",
                           Json::make_object({{"file_path", get_path(name)},
                                              {"old_string", old_text},
                                              {"new_string", new_text},
                                              {"replace_all", Json::parse("false")}}),
                           options);
}

} // namespace gatehouse::test
