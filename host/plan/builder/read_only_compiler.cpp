#include "plan/builder/read_only_compiler.hpp"

#include "config/import/yaml.hpp"
#include "plan/reader/read_only_rule.hpp"
#include "read_only_yaml.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <stdexcept>

namespace gatehouse::plan {

std::string compile_read_only_rules() {
    kit::Arena arena;
    const auto document = importer::parse_yaml(k_read_only_yaml, arena);
    if (!document) {
        throw std::runtime_error(kit::concat("rules/read-only.yaml:", document.error().line, ": ",
                                             document.error().message));
    }
    const auto parse_rule = [&](sdk::Value entry) {
        return ReadOnlyRule{
            .tools = entry["tools"].text(),
            .programs = entry["programs"].text(),
            .global_options = entry["globalOptions"].text(),
            .subcommands = arena.copy_string(kit::join(entry["subcommands"].strings(), ",")),
            .denied_options = entry["deniedOptions"].text(),
            .denied_text = entry["deniedText"].text(),
            .has_option_list = !entry["options"].is_null(),
            .options = entry["options"].text(),
            .max_operand_count =
                static_cast<std::uint32_t>(entry["maxOperands"].integer().value_or(UINT32_MAX)),
            .first_operand_pattern = entry["firstOperand"].text()};
    };
    return kit::PackedTable<ReadOnlyRule>::pack_items(
        sdk::abi::each((*document)["rules"].items(), parse_rule));
}

} // namespace gatehouse::plan
