#include "cli/client_flag.hpp"
#include "cli/install/empty_containers.hpp"
#include "cli/install/files.hpp"
#include "cli/install/git_exclude.hpp"
#include "cli/install/managed.hpp"
#include "cli/install/registration.hpp"
#include "cli/install/script.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/clients.hpp>

#include <unistd.h>

namespace gatehouse::cli {
namespace {

using kit::concat;

/// One client's settings file.
struct InstallTarget {
    const Client* client;
    SettingsScope scope;
    std::string project;

    const SettingsFile& get_file() const { return client->get_registration_file(scope); }
    bool is_managed() const { return scope == SettingsScope::managed; }
    /// An administrator's variables say nothing about the managed file that users' clients read.
    std::string get_path() const {
        return is_managed() ? std::string(get_file().path)
                            : client->resolve_path(get_file(), project);
    }
    std::string format_unchanged_message() const {
        return concat(format_path(get_path()), " was left as it is");
    }
    JsonDocument load_document() const {
        return unwrap_or_throw(load_settings(*client, get_path()), format_unchanged_message());
    }
    /// Returns the file content that is equivalent to `document`, which has gatehouse's handlers.
    std::string format_content(const JsonDocument& document) const {
        return client->has_script_registration()
                   ? format_script(*client,
                                   list_handlers(document, client->hook_file_format).back().value)
                   : document.get_text();
    }

    void print_outcome(std::string_view outcome) const {
        print_line(concat(apply_style(client->title, TextStyle::bold), ": ", outcome, ' ',
                          format_path(get_path())));
    }
};

void print_next_step(std::string_view step) {
    if (!step.empty()) {
        print_line(concat("  ", step));
    }
}

void check_project_file(const InstallTarget& target) {
    const Client& client = *target.client;
    if (kit::resolve_path(target.project) ==
        kit::resolve_path(kit::get_environment_variable("HOME"))) {
        throw std::runtime_error("the home directory is not a project; leave out --project");
    }
    if (is_tracked(target.project, target.get_file().path)) {
        throw std::runtime_error(
            concat(target.format_unchanged_message(),
                   ": it is committed, and would block teammates who lack gatehouse. "
                   "Run instead: ",
                   client.format_command("install", SettingsScope::user)));
    }
}

/// Returns the target for the same client in `scope`, if gatehouse is registered there.
std::optional<InstallTarget> find_registration(InstallTarget target, SettingsScope scope) {
    target.scope = scope;
    if (target.client->find_registration_file(scope) == nullptr) {
        return std::nullopt;
    }
    const auto document = load_settings(*target.client, target.get_path());
    const bool is_registered =
        document && std::ranges::any_of(list_handlers(*document, target.client->hook_file_format),
                                        &HookHandler::is_gatehouse_handler);
    return is_registered ? std::optional(target) : std::nullopt;
}

/// Returns the target for the same client in another scope, if gatehouse is registered there.
std::optional<InstallTarget> find_other_registration(const InstallTarget& target) {
    using enum SettingsScope;
    for (const SettingsScope scope : {user, project, managed}) {
        if (auto other = scope == target.scope ? std::nullopt : find_registration(target, scope);
            other && kit::resolve_path(other->get_path()) != kit::resolve_path(target.get_path())) {
            return other;
        }
    }
    return std::nullopt;
}

void write_registration(const InstallTarget& target, std::string_view content) {
    constexpr mode_t k_world_readable_mode = 0644;
    const std::string path = target.get_path();
    unwrap_or_throw(target.is_managed() ? create_managed_parents(path).and_then([&] {
        return rewrite_file(path, content, k_world_readable_mode);
    })
                                        : rewrite_file(path, content),
                    target.format_unchanged_message());
    target.print_outcome("registered in");
    print_next_step(target.is_managed() ? "" : target.client->next_step);
    print_next_step(target.scope == SettingsScope::project ? target.client->next_step_in_project
                                                           : "");
}

void install_hooks(const InstallTarget& target) {
    const Client& client = *target.client;
    const bool is_project_scope = target.scope == SettingsScope::project;
    if (const auto managed = find_registration(target, SettingsScope::managed);
        managed && !target.is_managed()) {
        managed->print_outcome("already registered for every user in");
        return;
    }
    if (is_project_scope) {
        check_project_file(target);
    }
    JsonDocument document = target.load_document();
    if (std::ranges::none_of(list_handlers(document, client.hook_file_format),
                             &HookHandler::is_gatehouse_handler)) {
        if (const auto saved = record_empty_containers(target.get_path(), document); !saved) {
            print_warning(concat("cannot record the empty containers in ",
                                 format_path(target.get_path()), ": ", saved.error().message));
        }
    }
    unwrap_or_throw(add_hooks(document, client, target.scope), target.format_unchanged_message());
    if (const std::string content = target.format_content(document);
        kit::read_file(target.get_path()) == content) {
        target.print_outcome("already registered in");
    } else {
        write_registration(target, content);
    }
    print_next_step(target.is_managed() ? format_managed_bypass(client) : "");
    if (const auto validation_error = find_format_error(document, client.hook_file_format)) {
        print_warning(concat(client.title, " takes no hooks from that file until you repair it: ",
                             *validation_error));
    }
    if (is_project_scope && unwrap_or_throw(add_git_exclude(target.project, target.get_file().path),
                                            "cannot keep it out of commits")) {
        print_next_step("It is listed in .git/info/exclude, so that it is not committed.");
    }
    if (const auto other = find_other_registration(target)) {
        print_warning(concat("gatehouse is in ", format_path(other->get_path()),
                             " too, and would run twice here. Run: ",
                             client.format_command("uninstall", target.is_managed()
                                                                    ? other->scope
                                                                    : SettingsScope::project)));
    }
}

/// Returns true if the file existed only for gatehouse. False for a user's main settings file.
bool is_removable_settings_file(const InstallTarget& target, const JsonDocument& document) {
    const auto members = document.get_value().members();
    const bool has_only_version = members.size() == 1 && members[0].key() == "version";
    const bool is_empty =
        has_only_version || (document.is_empty_container({}) &&
                             (target.scope == SettingsScope::project ||
                              kit::get_base_name(target.get_path()) == "gatehouse.json"));
    return target.client->has_script_registration() ||
           (is_empty && !kit::read_link_target(target.get_path()));
}

void remove_registration(const InstallTarget& target) {
    const Client& client = *target.client;
    const std::string path = target.get_path();
    JsonDocument document = target.load_document();
    const std::string original_text = document.get_text();
    remove_hooks(document, client, read_empty_containers(path));
    if (document.get_text() == original_text) {
        target.print_outcome("not registered in");
        return;
    }
    unlink(concat(state::get_directories().state, '/', sdk::k_accepted_settings_name).c_str());
    if (is_removable_settings_file(target, document)) {
        unwrap_or_throw(unlink(path.c_str()) == 0 ? kit::Result<>() : kit::make_errno_error(),
                        target.format_unchanged_message());
    } else {
        unwrap_or_throw(rewrite_file(path, document.get_text()), target.format_unchanged_message());
    }
    remove_empty_container_record(path);
    target.print_outcome("removed from");
    if (target.scope == SettingsScope::project) {
        unwrap_or_throw(remove_git_exclude(target.project, target.get_file().path),
                        ".git/info/exclude");
    }
}

void uninstall_hooks(const InstallTarget& target) {
    remove_registration(target);
    if (const auto other = find_other_registration(target)) {
        print_next_step(concat("It is still in ", format_path(other->get_path()),
                               ". To remove that too, run: ",
                               target.client->format_command("uninstall", other->scope)));
    }
}

SettingsScope parse_scope(const CommandInvocation& invocation) {
    if (!invocation.has_flag("managed")) {
        return invocation.has_flag("project") ? SettingsScope::project : SettingsScope::user;
    }
    invocation.check_exclusive_flags({"managed", "project"});
    if (geteuid() != 0) {
        throw std::runtime_error("--managed changes files in /etc, so run it as root");
    }
    return SettingsScope::managed;
}

/// Which clients the machine's users have is not known, so the default is every client that has
/// managed settings.
std::vector<const Client*> select_managed_clients(const CommandInvocation& invocation) {
    const bool is_explicit = invocation.has_flag("client");
    std::vector<const Client*> selected =
        is_explicit ? select_clients(invocation)
                    : std::vector<const Client*>(std::from_range, clients::get_clients());
    std::erase_if(selected, [&](const Client* client) {
        if (client->find_registration_file(SettingsScope::managed) != nullptr) {
            return false;
        }
        const std::string message =
            concat(client->title,
                   ": has no managed settings for hooks, so each user manages its registration");
        if (is_explicit) {
            throw std::runtime_error(message);
        }
        print_line(message);
        return true;
    });
    return selected;
}

std::vector<const Client*> select_target_clients(const CommandInvocation& invocation) {
    return parse_scope(invocation) == SettingsScope::managed ? select_managed_clients(invocation)
                                                             : select_clients(invocation);
}

/// Calls `apply_change` for each of `clients`, and continues after an error.
ExitCode apply_to_clients(std::span<const Client* const> clients,
                          const CommandInvocation& invocation,
                          void (*apply_change)(const InstallTarget&)) {
    const SettingsScope scope = parse_scope(invocation);
    const std::string project = find_project_root(
        scope == SettingsScope::project ? get_working_directory() : get_last_working_directory());
    ExitCode exit_code = ExitCode::ok;
    for (const Client* client : clients) {
        try {
            apply_change({client, scope, project});
        } catch (const std::runtime_error& error) {
            print_error(concat(client->title, ": ", error.what()));
            exit_code = ExitCode::failed;
        }
    }
    return exit_code;
}

ExitCode run_install(const CommandInvocation& invocation) {
    std::vector<const Client*> clients = select_target_clients(invocation);
    if (clients.empty()) {
        clients.push_back(clients::get_clients().front());
        print_line(concat("No agent was found, so this is for ", clients.front()->title,
                          ". --client names another."));
    }
    const ExitCode exit_code = apply_to_clients(clients, invocation, install_hooks);
    if (const auto path =
            invocation.has_flag("managed") ? find_replaceable_program_path() : std::nullopt) {
        print_warning(concat("a user other than root can change ", *path,
                             ", and so replace the hook. Install gatehouse in /usr or /usr/local"));
    }
    if (exit_code == ExitCode::ok) {
        print_line("\nRun 'gatehouse doctor' to check that it works.");
    }
    return exit_code;
}

ExitCode run_uninstall(const CommandInvocation& invocation) {
    std::vector<const Client*> clients = select_target_clients(invocation);
    // A project may still have the settings file of a client that is no longer installed.
    if (!invocation.has_flag("client") && invocation.has_flag("project")) {
        for (const Client* client : clients::get_clients()) {
            const InstallTarget target{client, SettingsScope::project,
                                       find_project_root(get_working_directory())};
            if (!client->is_installed() && kit::get_file_status(target.get_path())) {
                clients.push_back(client);
            }
        }
    }
    if (clients.empty()) {
        print_line("No agent was found, so there is nothing to remove.");
    }
    return apply_to_clients(clients, invocation, uninstall_hooks);
}

std::vector<FlagDefinition> make_install_flags() {
    return {
        make_client_flag(),
        {.name = "project", .help = "For this project alone, in a file that is not committed"},
        {.name = "managed", .help = "For every user, in the agents' managed settings; needs root"}};
}

} // namespace

Command make_install_command() {
    return {
        .name = "install",
        .summary = "Register the hook with your agents",
        .description =
            "Finds the agents that are installed, and adds gatehouse to "
            "their settings. Everything else in those files stays as it is, and a second "
            "run changes nothing. Run it again after moving gatehouse.",
        .flags = make_install_flags(),
        .examples = {{"gatehouse install", "Every agent, in every project"},
                     {"gatehouse install --client codex --project", "One agent, here only"},
                     {"gatehouse install --managed", "Every user of this machine"}},
        .handler = run_install,
    };
}

Command make_uninstall_command() {
    return {
        .name = "uninstall",
        .summary = "Remove the hook from your agents' settings",
        .description = "Your config, rules, log and snapshots stay, and so does the program.",
        .flags = make_install_flags(),
        .examples = {{"gatehouse uninstall"}, {"gatehouse uninstall --client gemini --project"}},
        .handler = run_uninstall,
    };
}

} // namespace gatehouse::cli
