#include "support/yaml_abi.hpp"

#include "config/import/yaml.hpp"

const gh_value* gatehouse_parse_yaml(gh_str text, gatehouse::kit::Arena* arena,
                                     gh_parse_error* error) {
    namespace abi = gatehouse::sdk::abi;
    const auto document = gatehouse::importer::parse_yaml(abi::view(text), *arena);
    if (document) {
        return &document->raw();
    }
    if (error != nullptr) {
        *error = {.line = document.error().line,
                  .cause = abi::str(arena->copy_string(document.error().message))};
    }
    return nullptr;
}
