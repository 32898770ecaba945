#include "clients/tool_input.hpp"

#include "event/writes.hpp"
#include "support/json/reader.hpp"
#include "support/json/writer.hpp"

#include <charconv>

namespace gatehouse::clients {
namespace {

sdk::Edit parse_edit(sdk::Value edit_input) {
    return {.before = edit_input["old_string"].text(),
            .after = edit_input["new_string"].text(),
            .everywhere = edit_input["replace_all"].boolean() == true};
}

} // namespace

std::string_view find_first_string(sdk::Value map, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
        if (const sdk::Value value = map[key]; value.is_string() && !value.text().empty()) {
            return value.text();
        }
    }
    return "";
}

sdk::Value decode_json_object(sdk::Value value, kit::Arena& arena) {
    if (!kit::trim(value.text()).starts_with('{')) {
        return value;
    }
    // The first parser accepts any JSON that JavaScript emits; the result of the second outlives
    // `text`.
    std::string text(value.text());
    return json::parse_json_in_place(text, arena)
        .and_then([&](sdk::Value parsed_value) {
            return json::parse_jsonc(json::JsonWriter().write_value(parsed_value).take_json(),
                                     arena);
        })
        .value_or(value);
}

std::string decode_percent_escapes(std::string_view path) {
    constexpr int k_base = 16;
    std::string decoded;
    for (std::size_t index = 0; index < path.size(); ++index) {
        auto byte = static_cast<unsigned char>(path[index]);
        if (byte == '%') {
            const std::string_view digits = path.substr(index + 1, 2);
            if (std::from_chars(digits.begin(), digits.end(), byte, k_base).ptr - digits.begin() !=
                2) {
                return std::string(path);
            }
            index += 2;
        }
        decoded += static_cast<char>(byte);
    }
    return decoded;
}

sdk::Write make_edit_or_create_write(std::string_view path, const sdk::Edit& edit) {
    return edit.before.empty() ? make_replace_write(path, edit.after)
                               : make_edit_write(path, {edit});
}

std::optional<sdk::Write> parse_file_tool_write(std::string_view tool, sdk::Value input) {
    const std::string_view path = input["file_path"].text();
    if (tool == "Write") {
        return make_replace_write(path, input["content"].text());
    }
    if (tool == "Edit") {
        return make_edit_or_create_write(path, parse_edit(input));
    }
    if (tool == "MultiEdit") {
        return make_edit_write(path, sdk::abi::each(input["edits"].items(), parse_edit));
    }
    if (tool == "NotebookEdit") {
        return sdk::Write{.kind = sdk::Write::Kind::edit,
                          .path = input["notebook_path"].text(),
                          .added = input["new_source"].text()};
    }
    return std::nullopt;
}

void set_command_directory(Event& event, std::string_view directory, kit::Arena& arena) {
    if (event.command && !directory.empty()) {
        event.project = arena.copy_string(get_project_directory(event));
        event.directory = arena.copy_string(kit::make_absolute_path(event.directory, directory));
    }
}

} // namespace gatehouse::clients
