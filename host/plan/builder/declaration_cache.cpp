#include "plan/builder/declaration_cache.hpp"

#include "plan/builder/build_cache.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>

#include <algorithm>

namespace gatehouse::plan {
namespace {

using kit::packing::encode_value;

/// Unlike JSON, includes the line numbers, which warnings repeat.
void append_value_key(std::string& key, const gh_value& value) {
    encode_value(key, value.type);
    encode_value(key, value.line);
    encode_value(key, sdk::abi::view(value.key));
    encode_value(key, sdk::abi::view(value.text));
    encode_value(key, value.count);
    for (const gh_value& item : std::span(value.items, value.count)) {
        append_value_key(key, item);
    }
}

std::string make_request_key(const DeclareRequest& request) {
    const state::Directories& directories = state::get_directories();
    std::string key = kit::pack(std::vector<std::string_view>{
        request.library, directories.home, directories.config, directories.state});
    encode_value(key, request.is_managed_only);
    for (const config::ConfigLayer& layer : request.layers) {
        if (const sdk::Value value = layer.value["plugins"][request.name]; !value.is_null()) {
            append_value_key(key, value.raw());
            encode_value(key,
                         std::vector<std::string_view>{layer.file, layer.directory, layer.preset});
            encode_value(key, layer.is_trusted);
            encode_value(key, layer.is_managed);
        }
    }
    encode_value(key, std::vector(std::from_range, request.rule_directories));
    encode_value(key, std::vector(std::from_range, request.config_directories));
    encode_value(key, std::vector(std::from_range, request.facts));
    return key;
}

bool is_input_current(const support::TrackedInput& input) {
    const auto status = kit::get_file_status(input.path);
    return input.stamp == (status ? support::compute_stamp(*status, input.watch_mode) : 0);
}

} // namespace

PluginDeclaration load_or_declare_plugin(const DeclareRequest& request) {
    const BuildCacheEntry entry("declarations", make_request_key(request));
    if (const auto bytes = entry.read_bytes()) {
        auto cached = kit::unpack<PluginDeclaration>(*bytes);
        if (std::ranges::all_of(cached.inputs, is_input_current)) {
            return cached;
        }
    }
    support::InputTracker library;
    library.watch_content(request.library);
    PluginDeclaration declaration = declare_plugin(request);
    declaration.inputs.append_range(library.get_inputs());
    if (declaration.failure.empty() && !declaration.has_racy_input && !library.has_racy_input()) {
        entry.write_bytes(kit::pack(declaration));
    }
    return declaration;
}

} // namespace gatehouse::plan
