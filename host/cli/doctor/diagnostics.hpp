// The diagnostics that `gatehouse doctor` runs for one client.
#pragma once

#include "cli/install/registration.hpp"
#include "clients/installation.hpp"

#include <gatehouse/kit/key_paths.hpp>

namespace gatehouse::cli {

enum class DiagnosticStatus : std::uint8_t { ok, note, failed };

struct DiagnosticResult {
    DiagnosticStatus status = DiagnosticStatus::ok;
    std::string message;
    std::string repair_hint{};
};

/// A parsed settings file that the client reads for the current project.
struct SettingsSource {
    std::string path;
    const SettingsFile* file;
    JsonDocument document;

    SettingsScope get_scope() const { return file->scope; }
    bool is_script() const { return file->format == sdk::SettingsFormat::script; }
    sdk::Value get_setting(std::string_view key_path) const {
        return kit::get_nested_value(document.get_value(), key_path);
    }
};

/// A gatehouse handler and the settings file that contains it.
struct RegisteredHandler {
    const SettingsSource* source;
    HookHandler handler;
};

/// Returns `path` with the home directory replaced by `~`.
std::string abbreviate_home_path(std::string_view path);

/// Returns `sources` as a descriptor's callbacks take them.
std::vector<clients::LoadedSettings> list_loaded_settings(std::span<const SettingsSource> sources);

/// Checks the registration of `client`, then sends sample events to the registered commands.
std::vector<DiagnosticResult> diagnose_client(const Client& client, const std::string& project);

/// Reports the settings that prevent `client` from running the `registered` hooks. `sources` is
/// sorted by ascending precedence.
std::vector<DiagnosticResult> check_off_switches(const Client& client,
                                                 std::span<const SettingsSource> sources,
                                                 std::span<const RegisteredHandler> registered,
                                                 const std::string& project);

/// Reports the control variables in the dotenv files that `client` may load in `project`, or in the
/// working directory.
std::vector<DiagnosticResult> check_dotenv_files(const Client& client, const std::string& project);

/// Sends a session start, a banned line and a hard reset to `command_line` in the format of
/// `client`. They are evaluated in a temporary project, without the user's settings or state.
DiagnosticResult send_sample_events(const Client& client,
                                    const std::vector<std::string>& command_line);

} // namespace gatehouse::cli
