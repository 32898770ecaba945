#include "config/import/shipd.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::importer {
namespace {

bool is_directory_name(sdk::Value directory_name) {
    return directory_name.is_string() && !kit::is_one_of(directory_name.text(), {"", ".", ".."}) &&
           !directory_name.text().contains('/') && !directory_name.text().contains('\0');
}

} // namespace

std::optional<ShipdConfig> read_shipd_config(config::ConfigFileReader& reader,
                                             const std::string& file) {
    const auto document = reader.read_map(file, json::parse_jsonc,
                                          config::ConfigFileReader::ProblemSeverity::warning);
    if (!document) {
        return std::nullopt;
    }
    json::TreeBuilder builder(reader.get_arena());
    builder.open_container(GH_MAP);
    builder.set_next_key("plugins");
    builder.open_container(GH_MAP);
    // An explicit null still has a key: it declares `guardrails`, overriding an outer `false`.
    if (const sdk::Value guardrails = (*document)["guardrails"]; !guardrails.key().empty()) {
        builder.set_next_key("guardrails", guardrails.line());
        if (guardrails.is_map() || guardrails.is_false()) {
            builder.add_subtree(guardrails);
        } else {
            builder.add_scalar(GH_TRUE, "true");
        }
    }
    builder.close_container();
    builder.close_container();

    ShipdConfig shipd{.value = builder.finish_tree()};
    if (const sdk::Value directory_name = (*document)["dir"]; is_directory_name(directory_name)) {
        shipd.directory_name = directory_name.text();
    } else if (!directory_name.is_null()) {
        reader.report_warning({file, directory_name.line(),
                               "\"dir\" is ignored: it should be one directory name, with no /"});
    }
    return shipd;
}

} // namespace gatehouse::importer
