// Finds, adds and removes gatehouse's handlers in a client's settings file.
#pragma once

#include "cli/install/document.hpp"

namespace gatehouse::cli {

using clients::Client;
using clients::HookDefinition;
using clients::HookFileFormat;
using clients::SettingsFile;
using clients::SettingsScope;

/// The maximum hold duration plus 60 seconds. A client runs the call if the hook times out.
inline constexpr std::int64_t k_hook_timeout_seconds = 660;

struct HookHandler {
    std::string_view event;
    /// The handler's matcher group, or the handler itself if the format has no groups.
    sdk::Value group;
    sdk::Value value;
    JsonPath json_path;

    std::string_view get_matcher() const { return group["matcher"].text(); }
    /// Returns whether the client runs the handler, and waits for it, whenever its matcher matches.
    bool is_unconditional() const {
        return value["if"].is_null() && value["async"].boolean() != true &&
               value["enabled"].boolean() != false;
    }
    /// Returns the command line that the client executes for this handler.
    std::vector<std::string> get_command_line() const;
    /// Returns whether the handler runs only `gatehouse hook`.
    bool is_gatehouse_handler() const;
    std::int64_t get_timeout_seconds(const HookFileFormat& file_format) const;
};

/// Parses the file at `path`, converting TOML or a script to JSON. Returns an empty document if the
/// file is missing.
kit::Result<JsonDocument> load_settings(const Client& client, const std::string& path);

/// Returns the violation of `file_format` that makes the client ignore all hooks in `document`, if
/// any.
std::optional<std::string> find_format_error(const JsonDocument& document,
                                             const HookFileFormat& file_format);

/// Returns all handlers in `document`, including those of other programs.
std::vector<HookHandler> list_handlers(const JsonDocument& document,
                                       const HookFileFormat& file_format);

/// Returns the command line of the handlers that `install` writes for `client` and `scope`.
std::vector<std::string> make_hook_command_line(const Client& client, SettingsScope scope);

/// Makes gatehouse's handlers in `document` equal to `client.hooks`, preserving those that already
/// match.
kit::Result<> add_hooks(JsonDocument& document, const Client& client, SettingsScope scope);
/// Removes gatehouse's handlers, and the containers that become empty, except those in
/// `preserved_key_paths`.
void remove_hooks(JsonDocument& document, const Client& client,
                  std::span<const std::string> preserved_key_paths);

} // namespace gatehouse::cli
