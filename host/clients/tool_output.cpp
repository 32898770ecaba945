#include "clients/tool_output.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::clients {

void write_output_value(json::JsonWriter& out, const OutputReplacement& output) {
    out.write_source(output.json);
}

void write_output_text(json::JsonWriter& out, const OutputReplacement& output,
                       std::string_view prefix, std::string_view suffix) {
    out.write_source(kit::concat('"', json::escape_string(prefix), output.escaped_text,
                                 json::escape_string(suffix), '"'));
}

sdk::Value make_string_value(std::string_view text, kit::Arena& arena) {
    return sdk::Value(arena.make_object(
        gh_value{.type = GH_STRING, .text = sdk::abi::str(arena.copy_string(text))}));
}

} // namespace gatehouse::clients
