#include "config/import/yaml.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/line_endings.hpp>
#include <gatehouse/kit/text.hpp>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <set>
#include <sstream>

namespace gatehouse::importer {
namespace {

/// The maximum size that aliases may add to a file. Each value counts as its length plus one.
constexpr std::size_t k_max_alias_expansion_size = kit::k_mebibyte;
/// yaml-cpp buffers an entire flow collection, at over 200 bytes per token.
constexpr std::ptrdiff_t k_max_flow_indicator_count = 200'000;

std::uint32_t get_line_number(const YAML::Mark& mark) {
    return static_cast<std::uint32_t>(mark.line + 1);
}

bool is_yaml_integer(std::string_view text) {
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    return text == "0" || (!text.starts_with('0') && kit::is_number(text));
}

/// A value, with its size and height after alias expansion.
struct YamlNode {
    gh_value value{};
    std::size_t expanded_size = 1;
    std::size_t height = 0;
};

/// Used instead of json::TreeBuilder, which cannot return an anchor's subtree for aliases to share.
class YamlTreeBuilder final : public YAML::EventHandler {
public:
    explicit YamlTreeBuilder(kit::Arena& arena) : m_arena(&arena) {}

    sdk::Value get_root_value() const {
        return sdk::Value(m_arena->make_object(m_root.value_or(gh_value{.type = GH_MAP})));
    }

    /// Returns the line number of the last completely parsed value.
    std::uint32_t get_last_line() const { return m_last_line; }

    /// yaml-cpp parses a stray comma as an endless sequence of empty documents at one position.
    void OnDocumentStart(const YAML::Mark& mark) override {
        if (std::exchange(m_document_start, mark.pos) == mark.pos) {
            throw YAML::ParserException(mark, "this is neither a key nor a value");
        }
    }
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add_node(mark, anchor,
                 {{.type = GH_NULL, .line = get_line_number(mark), .text = sdk::abi::str("null")}});
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& text) override {
        gh_value value{.type = GH_STRING,
                       .line = get_line_number(mark),
                       .text = sdk::abi::str(m_arena->copy_string(text))};
        const bool is_plain_scalar = tag == "?";
        if (is_plain_scalar &&
            kit::is_one_of(text, {"true", "True", "TRUE", "false", "False", "FALSE"})) {
            value.text = sdk::abi::str(m_arena->copy_string(kit::to_lowercase(text)));
            value.type = kit::to_lowercase(text) == "true" ? GH_TRUE : GH_FALSE;
        } else if (is_plain_scalar && is_yaml_integer(text)) {
            value.type = GH_NUMBER;
        }
        add_node(mark, anchor, {.value = value, .expanded_size = text.size() + 1});
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = m_anchors.find(anchor);
        if (found == m_anchors.end()) {
            throw YAML::ParserException(mark, "an alias stands inside its own anchor");
        }
        if (m_alias_expansion_size += found->second.expanded_size;
            m_alias_expansion_size > k_max_alias_expansion_size) {
            throw YAML::ParserException(mark, "aliases add more than the limit of 1 MiB");
        }
        check_depth(mark, found->second.height);
        add_node(mark, YAML::NullAnchor, found->second);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open_container(mark, anchor, GH_LIST);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open_container(mark, anchor, GH_MAP);
    }
    void OnSequenceEnd() override { close_container(); }
    void OnMapEnd() override { close_container(); }

private:
    struct OpenContainer {
        YAML::Mark mark;
        YAML::anchor_t anchor;
        YamlNode node;
        /// A map's keys and values alternate.
        std::vector<gh_value> children{};
    };

    void check_depth(const YAML::Mark& mark, std::size_t added_depth) const {
        if (m_open_containers.size() + added_depth > json::k_max_nesting_depth) {
            throw YAML::ParserException(mark,
                                        kit::concat("values are nested deeper than the limit of ",
                                                    json::k_max_nesting_depth));
        }
    }

    void open_container(const YAML::Mark& mark, YAML::anchor_t anchor, std::uint32_t type) {
        check_depth(mark, 1);
        m_open_containers.push_back(
            {mark, anchor, {.value = {.type = type, .line = get_line_number(mark)}, .height = 1}});
    }

    void close_container() {
        OpenContainer container = std::move(m_open_containers.back());
        m_open_containers.pop_back();
        const auto children = m_arena->copy_range(container.node.value.type == GH_MAP
                                                      ? make_map_members(container.children)
                                                      : container.children);
        container.node.value.items = children.data();
        container.node.value.count = children.size();
        add_node(container.mark, container.anchor, container.node);
    }

    static std::vector<gh_value> make_map_members(std::span<const gh_value> keys_and_values) {
        std::vector<gh_value> members;
        std::vector<sdk::Value> merged_maps;
        for (std::size_t index = 0; index + 1 < keys_and_values.size(); index += 2) {
            const gh_value& key = keys_and_values[index];
            const sdk::Value value(&keys_and_values[index + 1]);
            if (sdk::abi::view(key.text) == "<<") {
                merged_maps.append_range(value.is_map() ? std::vector{value} : value.items());
            } else {
                members.push_back(value.raw());
                members.back().key = key.text;
                members.back().line = key.line;
            }
        }
        if (!merged_maps.empty()) {
            add_merged_members(members, merged_maps);
        }
        return members;
    }

    static void add_merged_members(std::vector<gh_value>& members,
                                   std::span<const sdk::Value> maps) {
        std::set<std::string_view> keys;
        for (const gh_value& member : members) {
            keys.insert(sdk::abi::view(member.key));
        }
        for (const sdk::Value map : maps) {
            for (const sdk::Value member : map.members()) {
                if (keys.insert(member.key()).second) {
                    members.push_back(member.raw());
                }
            }
        }
    }

    void add_node(const YAML::Mark& mark, YAML::anchor_t anchor, const YamlNode& node) {
        m_last_line = std::max(m_last_line, get_line_number(mark));
        if (anchor != YAML::NullAnchor) {
            m_anchors[anchor] = node;
        }
        if (!m_open_containers.empty()) {
            OpenContainer& parent = m_open_containers.back();
            parent.children.push_back(node.value);
            parent.node.expanded_size += node.expanded_size;
            parent.node.height = std::max(parent.node.height, node.height + 1);
        } else if (node.value.type != GH_NULL) {
            if (m_root) {
                throw YAML::ParserException(mark,
                                            "a second document starts here; a file holds one");
            }
            m_root = node.value;
        }
    }

    kit::Arena* m_arena;
    std::vector<OpenContainer> m_open_containers;
    std::map<YAML::anchor_t, YamlNode> m_anchors;
    std::size_t m_alias_expansion_size = 0;
    std::uint32_t m_last_line = 1;
    int m_document_start = -1;
    std::optional<gh_value> m_root;
};

/// Converts line endings to LF, because yaml-cpp does not recognize a lone CR. Appends a comment,
/// because yaml-cpp accepts an unclosed quote in a file that ends in a line break.
std::string normalize_yaml_text(std::string_view text) {
    const std::string normalized = kit::normalize_line_endings(text);
    return normalized + (normalized.ends_with('\n') ? "#" : "\n#");
}

kit::Error make_yaml_parse_error(const YAML::Exception& error, std::string_view text,
                                 const YamlTreeBuilder& handler) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
        return kit::make_parse_error(std::errc::bad_message, handler.get_last_line(),
                                     "a quote on or after this line is never closed")
            .error();
    }
    const std::vector<std::string_view> lines = kit::split_lines(text);
    const auto last_line = static_cast<std::uint32_t>(lines.size() - 1);
    kit::Error parse_error{
        .code = std::make_error_code(std::errc::bad_message),
        .message = error.msg,
        .line = std::clamp(get_line_number(error.mark), 1U, std::max(last_line, 1U))};
    const std::string_view line = lines[parse_error.line - 1];
    if (line.substr(0, line.find_first_not_of(" \t")).contains('\t')) {
        parse_error.message += "; indent with spaces, not tabs";
    } else if (error.msg == YAML::ErrorMsg::UNKNOWN_ANCHOR) {
        parse_error.message += "; text that starts with * needs quotes";
    }
    return parse_error;
}

} // namespace

kit::Result<sdk::Value> parse_yaml(std::string_view text, kit::Arena& arena) {
    if (text.contains('\0')) {
        return kit::make_parse_error(
            std::errc::illegal_byte_sequence, 1,
            "the text contains NUL bytes, as UTF-16 does; save it as UTF-8");
    }
    if (std::ranges::count_if(text, [](char character) {
            return std::string_view("[]{},").contains(character);
        }) > k_max_flow_indicator_count) {
        return kit::make_error(std::errc::value_too_large, "the text is over the limit of ",
                               k_max_flow_indicator_count, " brackets and commas");
    }
    std::istringstream stream(normalize_yaml_text(text));
    YamlTreeBuilder handler(arena);
    try {
        YAML::Parser parser(stream);
        while (parser.HandleNextDocument(handler)) {
        }
        return handler.get_root_value();
    } catch (const YAML::Exception& error) {
        return std::unexpected(make_yaml_parse_error(error, stream.view(), handler));
    }
}

} // namespace gatehouse::importer
