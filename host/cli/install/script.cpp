#include "cli/install/script.hpp"

#include "client_scripts.hpp"
#include "support/json/writer.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::cli {
namespace {

constexpr std::string_view k_script_prefix =
    "// Written by `gatehouse install`, which replaces any change to this file.\n"
    "const HANDLER = ";

std::string_view get_script_code(const clients::Client& client) {
    return std::ranges::find(k_client_scripts, client.name, &ClientScript::client)->text;
}

} // namespace

std::string format_script(const clients::Client& client, sdk::Value handler) {
    return kit::concat(k_script_prefix, json::JsonWriter().write_value(handler).take_json(), '\n',
                       get_script_code(client));
}

kit::Result<std::string> convert_script_to_json(const clients::Client& client,
                                                std::string_view text) {
    if (text.empty()) {
        return "";
    }
    if (!text.starts_with(k_script_prefix)) {
        return kit::make_error(std::errc::invalid_argument,
                               "its first two lines are not those that `gatehouse install` writes");
    }
    text.remove_prefix(k_script_prefix.size());
    return kit::concat(R"({"version": 1, "hooks": {")", client.hooks.begin()->event, "\": [",
                       kit::take_line(text), "]}}");
}

bool is_script_current(const clients::Client& client, std::string_view text) {
    kit::take_line(text);
    kit::take_line(text);
    return text == get_script_code(client);
}

} // namespace gatehouse::cli
