#include "plan/builder/launchers.hpp"

#include "analysis/programs/launcher_table.hpp"
#include "support/json/reader.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"

#include <stdexcept>

namespace gatehouse::plan {
namespace {

/// Any entry can hide a command that would otherwise be found, so a repository's need trust.
std::string describe_launcher_grants(sdk::Value layer) {
    std::vector<std::string> grants;
    for (const sdk::Value entry : layer["launchers"].items()) {
        grants.push_back("read commands through the launcher " +
                         json::JsonWriter().write_value(entry).take_json());
    }
    for (const std::string_view program : layer["textPrograms"].strings()) {
        grants.push_back(kit::concat("treat the operands of ", program, " as text"));
    }
    return kit::join(sdk::abi::each(grants, kit::escape_control_characters), "\n");
}

sdk::Value read_builtin_launchers(ResolvedConfig& resolved_config) {
    const std::string path = kit::concat(state::get_directories().get_rules_directory(), '/',
                                         analysis::k_launchers_file_name);
    const auto text = resolved_config.inputs.read_file(path);
    if (!text) {
        throw std::runtime_error(text.error().message);
    }
    const auto document = json::parse_jsonc(*text, resolved_config.arena);
    if (!document) {
        throw std::runtime_error(kit::concat(path, ": not valid JSON"));
    }
    return *document;
}

} // namespace

std::string compile_launchers(ResolvedConfig& resolved_config, trust::TrustStore& trust_store) {
    std::vector<sdk::Value> documents;
    for (const config::ConfigLayer& layer : resolved_config.config.layers) {
        const std::string grants = describe_launcher_grants(layer.value);
        if (!grants.empty() && trust_store.request_trust(layer, "launchers", grants)) {
            documents.push_back(layer.value);
        }
    }
    documents.push_back(read_builtin_launchers(resolved_config));
    return analysis::LauncherTable::compile_documents(documents);
}

} // namespace gatehouse::plan
