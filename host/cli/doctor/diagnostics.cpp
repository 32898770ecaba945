#include "cli/doctor/diagnostics.hpp"

#include "cli/install/managed.hpp"
#include "cli/install/script.hpp"
#include "match/runtime/regex.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::cli {
namespace {

using kit::concat;

/// Returns `pattern`, or the files that match it if its last component starts with `*`.
std::vector<std::string> expand_pattern(const std::string& pattern) {
    const std::string_view name = kit::get_base_name(pattern);
    if (!name.starts_with('*')) {
        return {pattern};
    }
    const auto entries = kit::read_sorted_names(kit::get_parent_path(pattern));
    if (!entries) {
        return {}; // The client, which runs as the same user, loads no settings from there either.
    }
    std::vector<std::string> paths;
    for (const std::string& entry : *entries) {
        if (entry.ends_with(name.substr(1))) {
            paths.push_back(kit::make_absolute_path(kit::get_parent_path(pattern), entry));
        }
    }
    return paths;
}

/// Returns whether `matcher`, a list of names or a regex, matches `matcher_input`.
bool matches_hook_matcher(std::string_view matcher, std::string_view matcher_input) {
    if (matcher.empty() || matcher == "*") {
        return true;
    }
    if (!matcher.contains('.') && matcher.find_first_of("^$*+?([\\") == std::string_view::npos) {
        return std::ranges::any_of(kit::split(matcher, '|'), [&](std::string_view names) {
            return std::ranges::contains(kit::split(names, ','), matcher_input, kit::trim);
        });
    }
    match::MatchWorkspace workspace;
    auto regex = match::Regex::compile_pattern(matcher, match::Regex::InputMode::raw);
    return regex && regex->search_text(matcher_input, 0, workspace).found;
}

std::string format_source_paths(std::span<const RegisteredHandler> registered) {
    std::set<std::string> paths;
    for (const RegisteredHandler& registration : registered) {
        paths.insert(abbreviate_home_path(registration.source->path));
    }
    return kit::join(paths, " and ");
}

class ClientDiagnostics {
public:
    ClientDiagnostics(const Client& client, const std::string& project)
        : m_client(&client), m_project(project) {
        for (const SettingsFile& file : client.files) {
            if (file.format != sdk::SettingsFormat::dotenv) {
                read_sources(file, client.resolve_path(file, project));
            }
        }
        read_package_hooks();
        for (const SettingsSource& source : m_sources) {
            if (source.file->role > SettingsFile::Role::registration ||
                source.is_script() != client.has_script_registration()) {
                continue;
            }
            for (HookHandler& handler : list_handlers(source.document, client.hook_file_format)) {
                if (handler.is_gatehouse_handler()) {
                    m_registered_handlers.push_back({&source, std::move(handler)});
                }
            }
        }
    }

    std::vector<DiagnosticResult> run_checks() && {
        if (m_registered_handlers.empty()) {
            record_failure("gatehouse is not registered",
                           "Run: " + m_client->format_command("install", SettingsScope::user));
            m_checks.append_range(check_dotenv_files(*m_client, m_project));
            return std::move(m_checks);
        }
        const std::size_t previous_check_count = m_checks.size();
        check_coverage();
        check_handlers();
        check_hook_file_validity();
        check_scripts();
        if (m_checks.size() == previous_check_count) {
            m_checks.push_back({DiagnosticStatus::ok,
                                "Registered in " + format_source_paths(m_registered_handlers)});
        }
        if (std::ranges::any_of(m_registered_handlers, [](const RegisteredHandler& registration) {
                return registration.source->get_scope() == SettingsScope::managed;
            })) {
            m_checks.push_back(
                {has_managed_bypass(*m_client) ? DiagnosticStatus::note : DiagnosticStatus::ok,
                 "The registration is managed. " + format_managed_bypass(*m_client)});
        }
        m_checks.append_range(
            check_off_switches(*m_client, m_sources, m_registered_handlers, m_project));
        // A successful probe is reported only if the client would run the command.
        probe_commands(
            !std::ranges::contains(m_checks, DiagnosticStatus::failed, &DiagnosticResult::status));
        m_checks.append_range(check_dotenv_files(*m_client, m_project));
        return std::move(m_checks);
    }

private:
    void record_failure(std::string text, std::string repair_hint) {
        if (!std::ranges::contains(m_checks, text, &DiagnosticResult::message)) {
            m_checks.push_back({DiagnosticStatus::failed, std::move(text), std::move(repair_hint)});
        }
    }

    void read_sources(const SettingsFile& file, const std::string& pattern) {
        for (const std::string& path : expand_pattern(pattern)) {
            if (!kit::get_file_status(path) ||
                !m_visited_paths.insert(kit::resolve_path(path)).second) {
                continue;
            }
            if (auto document = load_settings(*m_client, path)) {
                m_sources.push_back({path, &file, std::move(*document)});
            } else if (file.role != SettingsFile::Role::switches_only) {
                record_failure(concat(abbreviate_home_path(path),
                                      " cannot be read: ", document.error().message),
                               concat("Repair it. ", m_client->title, " takes no hooks from it."));
            }
        }
    }

    /// The hooks of gatehouse's package for the client count as a registration.
    void read_package_hooks() {
        if (m_client->find_hook_package != nullptr) {
            m_package = m_client->find_hook_package(list_loaded_settings(m_sources));
        }
        if (m_package) {
            read_sources(m_client->get_registration_file(SettingsScope::user),
                         kit::join_path(m_package->directory, m_package->hook_file));
        }
    }

    /// Returns whether `source` is the file that `install` writes for its scope.
    bool is_install_target(const SettingsSource& source) const {
        const SettingsFile* file = m_client->find_registration_file(source.get_scope());
        return file != nullptr && source.path == m_client->resolve_path(*file, m_project);
    }

    std::string format_repair_hint(const SettingsSource& source) const {
        const std::string install = m_client->format_command("install", source.get_scope());
        return is_install_target(source)
                   ? "Run: " + install
                   : concat("Remove gatehouse from that file, then run: ", install);
    }

    std::string format_duplicate_hint(const SettingsSource& first,
                                      const SettingsSource& last) const {
        if (&first == &last) {
            return format_repair_hint(last);
        }
        if (last.get_scope() == SettingsScope::managed &&
            first.get_scope() != SettingsScope::managed) {
            return format_duplicate_hint(last, first);
        }
        if (is_install_target(first) && is_install_target(last)) {
            return "Run: " + m_client->format_command("uninstall", last.get_scope());
        }
        return "Remove it from " +
               abbreviate_home_path((is_install_target(last) ? first : last).path);
    }

    std::vector<RegisteredHandler> find_matching_handlers(const HookDefinition& hook,
                                                          std::string_view matcher_input) const {
        std::vector<RegisteredHandler> matching_handlers = m_registered_handlers;
        std::erase_if(matching_handlers, [&](const RegisteredHandler& registration) {
            const HookHandler& handler = registration.handler;
            return handler.event != hook.event ||
                   !matches_hook_matcher(handler.get_matcher(), matcher_input) ||
                   !handler.is_unconditional();
        });
        return matching_handlers;
    }

    void check_coverage() {
        std::vector<std::string> missing_events;
        for (const HookDefinition& hook : m_client->hooks) {
            for (const std::string_view matcher_input : hook.matcher_inputs) {
                const std::vector<RegisteredHandler> matching_handlers =
                    find_matching_handlers(hook, matcher_input);
                if (matching_handlers.empty()) {
                    missing_events.push_back(hook.may_wait_for_approval
                                                 ? concat(hook.event, " (", matcher_input, ')')
                                                 : std::string(hook.event));
                } else if (matching_handlers.size() > 1) {
                    record_failure("gatehouse is registered twice, in " +
                                       format_source_paths(matching_handlers),
                                   format_duplicate_hint(*matching_handlers.front().source,
                                                         *matching_handlers.back().source));
                }
            }
        }
        missing_events.erase(std::ranges::unique(missing_events).begin(), missing_events.end());
        if (!missing_events.empty()) {
            record_failure("gatehouse is not registered for " + kit::join(missing_events, ", "),
                           format_repair_hint(*m_registered_handlers.front().source));
        }
    }

    void check_handlers() {
        for (const HookDefinition& hook : m_client->hooks) {
            for (const auto& [source, handler] :
                 find_matching_handlers(hook, *hook.matcher_inputs.begin())) {
                const std::string file = abbreviate_home_path(source->path);
                const std::int64_t seconds =
                    handler.get_timeout_seconds(m_client->hook_file_format);
                if (hook.may_wait_for_approval && seconds < k_hook_timeout_seconds) {
                    record_failure(concat("The timeout in ", file, " is ", seconds, " s, not ",
                                          k_hook_timeout_seconds,
                                          ": a held call would run when it expires"),
                                   format_repair_hint(*source));
                }
                if (hook.blocks_on_failure && handler.value["onFailure"].text() != "block") {
                    record_failure(concat(file,
                                          " lacks \"onFailure\": \"block\", so commands would run "
                                          "unchecked if the hook broke"),
                                   format_repair_hint(*source));
                }
            }
        }
    }

    /// An error elsewhere in a file can make the client ignore all hooks in that file.
    void check_hook_file_validity() {
        for (const SettingsSource& source : m_sources) {
            if (source.file->format == sdk::SettingsFormat::toml ||
                !std::ranges::contains(m_registered_handlers, &source,
                                       &RegisteredHandler::source)) {
                continue;
            }
            if (const auto format_error =
                    find_format_error(source.document, m_client->hook_file_format)) {
                record_failure(concat(m_client->title, " takes no hooks from ",
                                      abbreviate_home_path(source.path), ": ", *format_error),
                               "Repair the file.");
            }
            for (const HookHandler& handler :
                 list_handlers(source.document, m_client->hook_file_format)) {
                const sdk::Value timeout = handler.value[m_client->hook_file_format.timeout_key];
                if (!timeout.is_null() && timeout.raw().type != GH_NUMBER) {
                    record_failure(
                        concat(abbreviate_home_path(source.path), ':', timeout.line(),
                               ": a timeout that is not a number switches off the hooks beside it"),
                        handler.is_gatehouse_handler() ? format_repair_hint(source)
                                                       : "Write it as a number.");
                }
            }
        }
    }

    void check_scripts() {
        for (const SettingsSource& source : m_sources) {
            if (source.is_script() && kit::read_file(source.path).transform([&](const auto& text) {
                    return is_script_current(*m_client, text);
                }) != true) {
                record_failure(abbreviate_home_path(source.path) + " is out of date or was edited",
                               format_repair_hint(source));
            }
        }
    }

    void probe_commands(bool reports_success) {
        const std::vector<std::string> path_lookup_command{"/bin/sh", "-c", "gatehouse hook"};
        std::set<std::vector<std::string>> probed_commands;
        for (const auto& [source, handler] : m_registered_handlers) {
            std::vector<std::string> command_line = handler.get_command_line();
            const bool is_expected_command =
                command_line == make_hook_command_line(*m_client, source->get_scope()) ||
                command_line == path_lookup_command;
            if (!probed_commands.insert(command_line).second) {
                continue;
            }
            // Do not execute an arbitrary program that a cloned repository specifies.
            if (source->get_scope() == SettingsScope::project && !is_expected_command) {
                record_failure(
                    concat(abbreviate_home_path(source->path), " runs another gatehouse than ",
                           abbreviate_home_path(state::get_directories().get_program_path()),
                           ", which was not tried"),
                    format_repair_hint(*source));
                continue;
            }
            if (m_package && command_line.front().starts_with(m_package->directory_placeholder)) {
                command_line.front().replace(0, m_package->directory_placeholder.size(),
                                             m_package->directory);
            }
            DiagnosticResult result = send_sample_events(*m_client, command_line);
            if (result.status == DiagnosticStatus::failed) {
                record_failure(std::move(result.message),
                               is_expected_command
                                   ? "Install the program again: a part is missing or broken."
                                   : format_repair_hint(*source));
            } else if (reports_success) {
                m_checks.push_back(std::move(result));
            }
        }
    }

    const Client* m_client;
    std::string m_project;
    std::optional<clients::HookPackage> m_package;
    std::set<std::string> m_visited_paths;
    std::vector<SettingsSource> m_sources;
    std::vector<RegisteredHandler> m_registered_handlers;
    std::vector<DiagnosticResult> m_checks;
};

} // namespace

std::string abbreviate_home_path(std::string_view path) {
    return kit::format_display_path(path, {}, state::get_directories().home);
}

std::vector<clients::LoadedSettings> list_loaded_settings(std::span<const SettingsSource> sources) {
    return sdk::abi::each(sources, [](const SettingsSource& source) {
        return clients::LoadedSettings{source.path, source.file, source.document.get_value()};
    });
}

std::vector<DiagnosticResult> diagnose_client(const Client& client, const std::string& project) {
    return ClientDiagnostics(client, project).run_checks();
}

} // namespace gatehouse::cli
