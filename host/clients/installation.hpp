// The input and output of the checks that only one client needs in `gatehouse doctor`.
#pragma once

#include "clients/descriptor.hpp"

namespace gatehouse::clients {

struct LoadedSettings {
    std::string_view path;
    const SettingsFile* file = nullptr;
    sdk::Value root;
};

/// A gatehouse handler in a settings file.
struct InstalledHook {
    std::string_view path;
    SettingsScope scope = SettingsScope::user;
    std::string_view event;
    std::string_view matcher;
    sdk::Value handler;
    std::size_t group_index = 0;
    std::size_t handler_index = 0;
};

struct Installation {
    std::string_view project;
    /// Sorted by ascending precedence.
    std::vector<LoadedSettings> settings;
    std::vector<InstalledHook> hooks;
    Sha256Function compute_sha256 = nullptr;
};

/// A package of the client's own kind that registers gatehouse, as an alternative to `install`.
struct HookPackage {
    std::string directory;
    /// Relative to `directory`.
    std::string_view hook_file;
    /// The text that stands for `directory` at the start of a handler's command.
    std::string_view directory_placeholder;
};

/// Why a client does not run registered hooks.
struct SkipReason {
    /// False if the client itself will ask the user to resolve it.
    bool is_failure = true;
    std::string_view message{};
    std::string_view repair_hint{};
    /// If not null, this member of the file `path` is the cause, and there is no `message`.
    sdk::Value setting{};
    std::string_view path{};
};

} // namespace gatehouse::clients
