// The description of one client, shared by `install`, `doctor`, the hook and self-guard.
#pragma once

#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/clients.hpp>
#include <gatehouse/sdk/value.hpp>

#include <initializer_list>
#include <span>

// A macro, so that it can be joined to a file's name in a constant.
#ifdef __APPLE__
#define GATEHOUSE_MANAGED_DIRECTORY(linux_name, macos_name)                                        \
    "/Library/Application Support/" macos_name
#else
#define GATEHOUSE_MANAGED_DIRECTORY(linux_name, macos_name) "/etc/" linux_name
#endif

namespace gatehouse::clients {

struct Adapter;
struct HookPackage;
struct Installation;
struct InstalledHook;
struct LoadedSettings;
struct SkipReason;

/// Returns the hexadecimal SHA-256 of its argument. It is passed in, so that the hook, which links
/// the descriptors, links no cryptography library.
using Sha256Function = std::string (*)(std::string_view);

/// Descriptors are constants, so their lists need no initialization at run time.
template <class Item> using ConstantList = std::initializer_list<Item>;

enum class SettingsScope : std::uint8_t { user, project, managed };
enum class CommentPolicy : std::uint8_t { rejected, allowed };

/// A file that affects whether or how the client runs hooks.
struct SettingsFile {
    enum class Role : std::uint8_t {
        /// The file may contain hooks and off switches.
        settings,
        /// As `settings`, and `install` writes to the file. There is one for user scope, one for
        /// project scope, and at most one for managed scope.
        registration,
        /// The file belongs to another client, but its off switches apply to this one.
        switches_only,
        /// The file applies only to sessions that select it.
        profile
    };

    SettingsScope scope = SettingsScope::user;
    /// Relative to the client's user directory or the project, or absolute if `scope` is managed.
    /// The last component may be `*` and a suffix. A project's dotenv file may be in any ancestor.
    std::string_view path;
    sdk::SettingsFormat format = sdk::SettingsFormat::json;
    Role role = Role::settings;
    /// The environment variable that overrides `path`, or null.
    const char* path_variable = nullptr;
};

/// A setting that makes the client skip hooks.
struct OffSwitch {
    /// Key paths in the format of `kit::find_settings`. All are aliases of one setting.
    ConstantList<std::string_view> keys;
    sdk::OffCondition condition = sdk::OffCondition::is_true;
    bool exempts_managed_hooks = false;
    /// For `lists_hashes`, returns the item that identifies a hook.
    std::string (*compute_hook_key)(const InstalledHook&, Sha256Function) = nullptr;
    /// In a project's settings, it affects only the hooks that the project registers.
    bool is_limited_to_project_hooks = false;
};

/// A variable or command-line option with which a session runs without the user's hooks.
struct LaunchSwitch {
    std::string_view name;
    sdk::OffCondition condition = sdk::OffCondition::is_set;
    /// The operand of `condition`. For a path variable, its default relative to the home directory.
    std::string_view operand{};
};

/// One handler to register.
struct HookDefinition {
    std::string_view event;
    /// An empty matcher matches everything.
    std::string_view matcher;
    /// The names that an existing matcher must match to be equivalent to `matcher`. Never empty.
    ConstantList<std::string_view> matcher_inputs;
    /// A hold may block the handler until the user responds.
    bool may_wait_for_approval = false;
    /// The call is blocked if the hook itself fails.
    bool blocks_on_failure = false;
};

/// The format of a client's hook configuration.
struct HookFileFormat {
    /// Handlers are in groups, each with a matcher.
    bool has_matcher_groups = true;
    std::string_view command_key = "command";
    /// The client executes the program without a shell if the handler has `args`.
    bool supports_args = false;
    std::string_view timeout_key = "timeout";
    std::int64_t timeout_units_per_second = 1;
    std::int64_t default_timeout_seconds = 600;
    /// It does not apply to the files in a directory named `hooks`, which have no comments.
    CommentPolicy comment_policy = CommentPolicy::rejected;
    bool allows_byte_order_mark = false;
    /// The client ignores a file with an unknown or duplicate key, or with invalid UTF-8.
    bool is_strict = false;
    /// The client also runs another client's hooks, with the same payload, so the registered
    /// command sets `k_registration_variable`.
    bool is_command_marked = false;
};

/// Its value is the name of the client whose own registration started the hook.
inline constexpr const char* k_registration_variable = "GATEHOUSE_REGISTRATION";

/// The JSON members of the events that `doctor` sends, and the key paths of the results in a reply.
/// The defaults are Claude Code's.
struct SampleEvents {
    std::string_view common_members;
    std::string_view start = R"("hook_event_name": "SessionStart", "source": "startup")";
    /// Writes the line BANNED to sample.py.
    std::string_view edit;
    std::string_view shell = R"("hook_event_name": "PreToolUse", "tool_name": "Bash",
                                "tool_input": {"command": "git reset --hard"})";
    std::string_view context_key = "hookSpecificOutput.additionalContext";
    std::string_view decision_key = "hookSpecificOutput.permissionDecision";
};

/// What lets a user switch off a hook that is registered in managed scope.
struct ManagedBypass {
    /// Completes "A user can still switch it off ...". Empty if a user cannot.
    std::string_view description{};
    /// The managed file and the key in it that, when true, prevents the bypass. Empty if none does.
    std::string_view pin_file{};
    std::string_view pin_key{};
};

struct Client {
    const Adapter* adapter = nullptr;
    /// The value of the --client option.
    std::string_view name;
    std::string_view title;
    std::string_view program;
    /// Its other executables and its npm packages, separated by spaces.
    std::string_view aliases{};
    /// The client's directory relative to the home directory, the environment variable that
    /// overrides it, and a path to append to that variable's value. XDG_CONFIG_HOME overrides a
    /// leading `.config`.
    std::string_view directory;
    const char* directory_variable = nullptr;
    std::string_view variable_subdirectory{};
    /// Sorted by ascending precedence.
    ConstantList<SettingsFile> files;
    /// The client's dotenv files override variables that are already set.
    bool dotenv_overrides = false;
    /// Checks the client's own conditions for running hooks, such as trust. May be null.
    std::optional<SkipReason> (*find_skip_reason)(const Installation&) = nullptr;
    /// Finds gatehouse among the client's own packages. May be null.
    std::optional<HookPackage> (*find_hook_package)(std::span<const LoadedSettings>) = nullptr;
    ConstantList<OffSwitch> off_switches;
    /// `directory_variable` and each `path_variable` are included implicitly.
    ConstantList<LaunchSwitch> off_variables;
    ConstantList<LaunchSwitch> off_options;
    /// Subcommands that start no session, separated by spaces.
    std::string_view management_commands{};
    /// Space-separated argument lists that disable hooks permanently.
    ConstantList<std::string_view> off_commands;
    HookFileFormat hook_file_format{};
    ConstantList<HookDefinition> hooks;
    SampleEvents samples;
    /// The instructions printed after `install`, and the additional ones after `install --project`.
    std::string_view next_step;
    std::string_view next_step_in_project{};
    ManagedBypass managed_bypass{};

    /// Throws if neither `directory_variable` nor HOME is set.
    std::string get_user_directory() const;
    /// Returns null if `install` cannot register the client in `scope`.
    const SettingsFile* find_registration_file(SettingsScope scope) const;
    /// Throws if there is none.
    const SettingsFile& get_registration_file(SettingsScope scope) const;
    /// Returns the absolute path of `file`, with any `*` unexpanded.
    std::string resolve_path(const SettingsFile& file, std::string_view project) const;
    /// Returns whether `install` writes a JavaScript module instead of settings.
    bool has_script_registration() const {
        return get_registration_file(SettingsScope::user).format == sdk::SettingsFormat::script;
    }
    /// Returns whether `program` is on PATH or the user directory exists.
    bool is_installed() const;
    /// Returns "gatehouse SUBCOMMAND --client NAME", with --project or --managed for that `scope`.
    std::string format_command(std::string_view subcommand, SettingsScope scope) const;
};

} // namespace gatehouse::clients
