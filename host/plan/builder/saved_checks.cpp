#include "plan/builder/saved_checks.hpp"

#include "support/json/reader.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::plan {
namespace {

constexpr std::int64_t k_version = 1;
constexpr std::size_t k_max_record_size = 64 * kit::k_mebibyte;

std::string make_record_path(std::string_view plugin_name, std::string_view config_file) {
    return kit::concat(state::get_directories().state, "/checks/", plugin_name, '-',
                       state::hash_to_hex(kit::resolve_path(config_file)), ".json");
}

/// Patterns are kept as their source text, so that a later release can translate them again.
std::string format_record(std::span<const DeclaredCheck> checks) {
    json::JsonWriter writer;
    writer.open_map().write_key("version").write_integer(k_version).write_key("checks").open_list();
    for (const DeclaredCheck& check : checks) {
        writer.open_map()
            .write_key("events")
            .write_integer(check.events)
            .write_key("flags")
            .write_integer(check.flags);
        writer.write_key("patterns").open_list();
        for (const DeclaredPattern& pattern : check.patterns) {
            if (pattern.stream != GH_STREAM_OWN) {
                writer.open_map().write_key("stream").write_integer(pattern.stream);
                writer.write_key("syntax")
                    .write_integer(pattern.syntax)
                    .write_key("text")
                    .write_string(pattern.text)
                    .close_container();
            }
        }
        writer.close_container().close_container();
    }
    return writer.close_container().close_container().take_json() + '\n';
}

std::uint32_t get_uint32_value(sdk::Value value) {
    return static_cast<std::uint32_t>(value.integer().value_or(0));
}

kit::Result<std::vector<DeclaredCheck>> parse_record(std::string_view text) {
    kit::Arena arena;
    const sdk::Value record = json::parse_jsonc(text, arena).value_or(sdk::Value());
    if (record["version"].integer() != k_version) {
        return kit::make_error(std::errc::bad_message, "not a record of version ", k_version);
    }
    std::vector<DeclaredCheck> checks;
    for (const sdk::Value saved : record["checks"].items()) {
        DeclaredCheck& check = checks.emplace_back(get_uint32_value(saved["events"]),
                                                   get_uint32_value(saved["flags"]));
        for (const sdk::Value pattern : saved["patterns"].items()) {
            const std::uint32_t stream = get_uint32_value(pattern["stream"]);
            const std::uint32_t syntax = get_uint32_value(pattern["syntax"]);
            if (stream == GH_STREAM_OWN || stream > GH_STREAM_OUTPUT ||
                syntax > GH_SYNTAX_JAVASCRIPT) {
                return kit::make_error(std::errc::invalid_argument,
                                       "a pattern has an invalid stream or syntax");
            }
            auto translated =
                match::translate_pattern(pattern["text"].text(), static_cast<sdk::Syntax>(syntax));
            if (!translated) {
                return std::unexpected(translated.error());
            }
            check.patterns.emplace_back(stream, std::move(*translated));
        }
    }
    return checks;
}

} // namespace

kit::Result<> save_checks(std::string_view plugin_name, std::string_view config_file,
                          std::span<const DeclaredCheck> checks) {
    if (state::get_directories().state.empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "neither HOME nor XDG_STATE_HOME is set");
    }
    const std::string path = make_record_path(plugin_name, config_file);
    const std::string record = format_record(checks);
    return kit::read_file(path, k_max_record_size) == record ? kit::Result<>()
                                                             : kit::replace_file(path, record);
}

kit::Result<std::vector<DeclaredCheck>>
read_saved_checks(std::string_view plugin_name, std::span<const std::string> config_files) {
    for (const std::string& config_file : config_files) {
        const std::string path = make_record_path(plugin_name, config_file);
        if (!state::get_directories().state.empty() && kit::get_link_status(path)) {
            return kit::read_file(path, k_max_record_size)
                .and_then(parse_record)
                .transform_error(kit::make_error_wrapper(kit::concat("cannot read ", path)));
        }
    }
    return {};
}

} // namespace gatehouse::plan
