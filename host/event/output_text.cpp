#include "event/output_text.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse {
namespace {

using Role = OutputString::Role;

/// A shorter member name cannot be a token, and a shorter `type` is an enumerator.
constexpr std::size_t k_min_token_length = 16;

std::span<const gh_value> get_children(sdk::Value value) {
    return {value.raw().items, value.is_map() || value.is_list() ? value.raw().count : 0};
}

bool is_encoded_binary(std::string_view text) {
    return text.find_first_of(" \n") == std::string_view::npos;
}

bool is_media_block(sdk::Value map) {
    return map["mimeType"].is_string() || map["media_type"].is_string() ||
           map["mime_type"].is_string() || map["type"].text().starts_with("image");
}

/// Returns true for a string that is no text for the model: a block's type, or encoded media.
bool is_skipped_string(std::string_view key, std::string_view text, bool is_in_media_block) {
    if (key == "type" || key == "mode") {
        return text.size() < k_min_token_length;
    }
    return (key == "base64" || key == "image_data" || text.starts_with("data:image/") ||
            (is_in_media_block && (key == "data" || key == "blob"))) &&
           is_encoded_binary(text);
}

class OutputFlattener {
public:
    void add_value(sdk::Value value, std::string_view hidden_key = {}) {
        if (value.is_string()) {
            add_text(value.text());
        }
        const bool is_media = value.is_map() && is_media_block(value);
        for (const gh_value& raw_child : get_children(value)) {
            const sdk::Value child(&raw_child);
            if (value.is_list()) {
                add_value(child);
            } else if (hidden_key.empty() || child.key() != hidden_key) {
                add_member(child, is_media);
            }
        }
    }

    OutputText finish_text(kit::Arena& arena) && {
        if (m_parts.size() <= 1) {
            return {.text = m_parts.empty() ? "" : m_parts.front(),
                    .strings = std::move(m_strings)};
        }
        return {.text = arena.copy_string(kit::join(m_parts, "")), .strings = std::move(m_strings)};
    }

private:
    void add_member(sdk::Value member, bool is_in_media_block) {
        const std::string_view key = member.key();
        if (!member.is_string() || member.text().empty()) {
            if (key.size() > k_min_token_length) {
                add_member_name(key);
            }
            add_value(member);
        } else if (is_skipped_string(key, member.text(), is_in_media_block)) {
            return;
        } else if (kit::is_one_of(
                       key, {"text", "stdout", "stderr", "content", "output", "llmContent"})) {
            add_text(member.text());
        } else {
            add_member_name(key);
            add_part(" \"");
            add_string(member.text(), Role::member_value);
            add_part("\"");
        }
    }

    void add_text(std::string_view text) {
        if (!text.empty()) {
            start_line();
            add_string(text, Role::text);
        }
    }

    void add_member_name(std::string_view key) {
        start_line();
        add_part("\"");
        add_string(key, Role::member_name);
        add_part("\":");
    }

    void start_line() {
        if (!m_parts.empty()) {
            add_part("\n");
        }
    }

    void add_string(std::string_view value, Role role) {
        if (!value.empty()) {
            m_strings.push_back({.value = value, .offset = m_size, .role = role});
            add_part(value);
        }
    }

    void add_part(std::string_view part) {
        m_parts.push_back(part);
        m_size += part.size();
    }

    /// They are joined only at the end, since most results have one part, which needs no copy.
    std::vector<std::string_view> m_parts;
    std::size_t m_size = 0;
    std::vector<OutputString> m_strings;
};

} // namespace

OutputText flatten_output(const ToolOutput& output, kit::Arena& arena) {
    OutputFlattener flattener;
    flattener.add_value(output.value, output.hidden_key);
    return std::move(flattener).finish_text(arena);
}

} // namespace gatehouse
