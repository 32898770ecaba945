#include "support/json/writer.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <optional>

namespace gatehouse::json {
namespace {

/// RapidJSON's writer would either copy an invalid byte or reject the whole string.
std::string replace_invalid_utf8(std::string_view text) {
    std::string sanitized;
    sanitized.reserve(text.size());
    while (!text.empty()) {
        rapidjson::MemoryStream bytes(text.data(), text.size());
        unsigned code_point = 0;
        const bool is_valid = rapidjson::UTF8<>::Decode(bytes, &code_point);
        sanitized += is_valid ? text.substr(0, bytes.Tell()) : "\uFFFD";
        text.remove_prefix(is_valid ? bytes.Tell() : 1);
    }
    return sanitized;
}

} // namespace

struct JsonWriter::State {
    /// A RapidJSON output stream that appends to a string.
    struct StringOutput {
        using Ch = char;

        // NOLINTBEGIN(readability-identifier-naming): RapidJSON requires these names.
        void Put(char byte) { text += byte; }
        void Flush() {}
        // NOLINTEND(readability-identifier-naming)

        std::string text;
    };

    /// Calls `write` with the writer in use. They have no common virtual interface.
    void apply_to_writer(auto write) {
        if (pretty_writer) {
            write(*pretty_writer);
        } else {
            write(compact_writer);
        }
    }

    StringOutput output;
    rapidjson::Writer<StringOutput> compact_writer{output};
    std::optional<rapidjson::PrettyWriter<StringOutput>> pretty_writer;
    std::vector<rapidjson::Type> open_containers;
};

JsonWriter::JsonWriter(unsigned indent) : m_state(std::make_unique<State>()) {
    if (indent != 0) {
        m_state->pretty_writer.emplace(m_state->output).SetIndent(' ', indent);
    }
}

JsonWriter::JsonWriter(JsonWriter&&) noexcept = default;
JsonWriter& JsonWriter::operator=(JsonWriter&&) noexcept = default;
JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::open_map() {
    m_state->open_containers.push_back(rapidjson::kObjectType);
    m_state->apply_to_writer([](auto& writer) { writer.StartObject(); });
    return *this;
}

JsonWriter& JsonWriter::open_list() {
    m_state->open_containers.push_back(rapidjson::kArrayType);
    m_state->apply_to_writer([](auto& writer) { writer.StartArray(); });
    return *this;
}

JsonWriter& JsonWriter::close_container() {
    const bool is_map = m_state->open_containers.back() == rapidjson::kObjectType;
    m_state->open_containers.pop_back();
    m_state->apply_to_writer(
        [&](auto& writer) { return is_map ? writer.EndObject() : writer.EndArray(); });
    return *this;
}

JsonWriter& JsonWriter::write_key(std::string_view name) {
    return write_string(name);
}

JsonWriter& JsonWriter::write_string(std::string_view string) {
    std::string sanitized;
    // RapidJSON rejects the null pointer that an empty view may have.
    if (string.empty() ||
        std::ranges::any_of(string, [](unsigned char byte) { return byte >= 0x80; })) {
        sanitized = replace_invalid_utf8(string);
        string = sanitized;
    }
    m_state->apply_to_writer([&](auto& writer) {
        writer.String(string.data(), static_cast<rapidjson::SizeType>(string.size()));
    });
    return *this;
}

JsonWriter& JsonWriter::write_integer(std::int64_t integer) {
    m_state->apply_to_writer([&](auto& writer) { writer.Int64(integer); });
    return *this;
}

JsonWriter& JsonWriter::write_boolean(bool flag) {
    m_state->apply_to_writer([&](auto& writer) { writer.Bool(flag); });
    return *this;
}

JsonWriter& JsonWriter::write_value(sdk::Value tree) {
    if (tree.is_map()) {
        open_map();
        for (const sdk::Value member : tree.members()) {
            write_key(member.key()).write_value(member);
        }
        return close_container();
    }
    if (tree.is_list()) {
        open_list();
        for (const sdk::Value item : tree.items()) {
            write_value(item);
        }
        return close_container();
    }
    if (const auto flag = tree.boolean()) {
        return write_boolean(*flag);
    }
    if (tree.is_string()) {
        return write_string(tree.text());
    }
    // A number keeps its source text, which a conversion to double might change.
    return write_source(tree.is_null() ? "null" : tree.text());
}

JsonWriter& JsonWriter::write_source(std::string_view json) {
    // RapidJSON uses the type only to assert that a key is a string.
    m_state->apply_to_writer(
        [&](auto& writer) { writer.RawValue(json.data(), json.size(), rapidjson::kStringType); });
    return *this;
}

std::string JsonWriter::take_json() {
    return std::move(m_state->output.text);
}

std::string escape_string(std::string_view text) {
    const std::string quoted = JsonWriter().write_string(text).take_json();
    return quoted.substr(1, quoted.size() - 2);
}

} // namespace gatehouse::json
