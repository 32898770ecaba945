#include "support/json.hpp"

#include <gatehouse/kit/text.hpp>

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <stdexcept>

namespace gatehouse::test {
namespace {

using JsonAllocator = rapidjson::CrtAllocator;
using JsonValue = rapidjson::GenericValue<rapidjson::UTF8<>, JsonAllocator>;
using JsonDocument = rapidjson::GenericDocument<rapidjson::UTF8<>, JsonAllocator>;

JsonAllocator json_allocator;

JsonValue make_string_value(std::string_view text) {
    return {text.empty() ? "" : &text.front(), static_cast<rapidjson::SizeType>(text.size()),
            json_allocator};
}

std::string get_string_text(const JsonValue& string) {
    return {string.GetString(), string.GetStringLength()};
}

} // namespace

struct Json::Node {
    JsonValue value;

    static std::shared_ptr<const Node> make_node(JsonValue value) {
        return std::make_shared<const Node>(std::move(value));
    }
    static Json copy_value(const JsonValue& value) {
        return Json(make_node(JsonValue(value, json_allocator)));
    }
};

Json::Json() : m_node(Node::make_node({})) {}

Json::Json(std::string_view text) : m_node(Node::make_node(make_string_value(text))) {}

Json Json::parse(std::string_view text) {
    JsonDocument document;
    if (document.Parse(std::string(text).c_str()).HasParseError()) {
        throw std::runtime_error(kit::concat(rapidjson::GetParseError_En(document.GetParseError()),
                                             " Not JSON: ", kit::truncate_text(text, 1000)));
    }
    return Node::copy_value(document);
}

Json Json::make_object(const std::vector<Member>& members) {
    JsonValue object(rapidjson::kObjectType);
    for (const auto& [name, value] : members) {
        object.EraseMember(make_string_value(name));
        object.AddMember(make_string_value(name), JsonValue(value.m_node->value, json_allocator),
                         json_allocator);
    }
    return Json(Node::make_node(std::move(object)));
}

bool Json::is_null() const {
    return m_node->value.IsNull();
}

bool Json::is_string() const {
    return m_node->value.IsString();
}

bool Json::is_object() const {
    return m_node->value.IsObject();
}

bool Json::is_true() const {
    return m_node->value.IsTrue();
}

std::string Json::get_text() const {
    if (is_null()) {
        return {};
    }
    return is_string() ? get_string_text(m_node->value) : format_json();
}

double Json::get_number() const {
    return m_node->value.IsNumber() ? m_node->value.GetDouble() : 0;
}

std::string Json::format_json() const {
    rapidjson::StringBuffer buffer;
    rapidjson::Writer writer(buffer);
    m_node->value.Accept(writer);
    return {buffer.GetString(), buffer.GetSize()};
}

bool Json::has_member(std::string_view name) const {
    return is_object() && m_node->value.HasMember(make_string_value(name));
}

Json Json::operator[](std::string_view name) const {
    return has_member(name) ? Node::copy_value(m_node->value[make_string_value(name)]) : Json();
}

std::vector<Json> Json::get_items() const {
    std::vector<Json> result;
    if (m_node->value.IsArray()) {
        for (const JsonValue& item : m_node->value.GetArray()) {
            result.push_back(Node::copy_value(item));
        }
    }
    return result;
}

std::vector<std::string> Json::get_strings() const {
    std::vector<std::string> result;
    for (const Json& item : get_items()) {
        result.push_back(item.get_text());
    }
    return result;
}

std::vector<Json::Member> Json::get_members() const {
    std::vector<Member> result;
    if (is_object()) {
        for (const auto& member : m_node->value.GetObject()) {
            result.emplace_back(get_string_text(member.name), Node::copy_value(member.value));
        }
    }
    return result;
}

Json Json::merge_members(const Json& overrides) const {
    std::vector<Member> merged_members = get_members();
    merged_members.append_range(overrides.get_members());
    return make_object(merged_members);
}

bool Json::operator==(const Json& other) const {
    return m_node->value == other.m_node->value;
}

} // namespace gatehouse::test
