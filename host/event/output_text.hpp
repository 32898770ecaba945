// Flattens a tool's result, of any JSON shape, into the one text that checks search.
#pragma once

#include "event/event.hpp"

namespace gatehouse {

/// A nonempty string of the result.
struct OutputString {
    enum class Role : std::uint8_t {
        /// Free text, such as standard output or an MCP text block.
        text,
        /// The name and the value of a member of structured data.
        member_name,
        member_value
    };

    /// A view of the string in `ToolOutput::value`.
    std::string_view value;
    /// Its offset in `OutputText::text`.
    std::size_t offset = 0;
    Role role = Role::text;

    std::size_t get_end_offset() const { return offset + value.size(); }
};

struct OutputText {
    /// In the format of `gh_output.text`.
    std::string_view text{};
    /// In document order.
    std::vector<OutputString> strings{};
};

/// The result points into `output.value` and `arena`.
OutputText flatten_output(const ToolOutput& output, kit::Arena& arena);

} // namespace gatehouse
