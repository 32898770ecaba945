#include "team/file_content.hpp"

#include <gatehouse/kit/line_endings.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

/// Replaces wide characters with `_`, since keywords and host names are ASCII. `bytes` without a
/// UTF-16 byte order mark are not converted.
std::string convert_utf16_to_ascii(Text bytes) {
    const bool is_little_endian = bytes.starts_with("\xff\xfe");
    if (!is_little_endian && !bytes.starts_with("\xfe\xff")) {
        return std::string(kit::strip_bom(bytes));
    }
    std::string text;
    for (std::size_t index = 2; index + 1 < bytes.size(); index += 2) {
        text += bytes[is_little_endian ? index + 1 : index] == 0
                    ? bytes[is_little_endian ? index : index + 1]
                    : '_';
    }
    return text;
}

} // namespace

FileContent predict_file_text(const sdk::Call& call, std::uint32_t command_index, Text path) {
    FileContent content = sdk::predict_content(call, command_index, path);
    // Such a path has an unresolved variable, so the real file may exist.
    if (content.state == FileContent::ReadState::missing && path.contains('$')) {
        content.state = FileContent::ReadState::unknown;
    }
    content.text = convert_utf16_to_ascii(content.text);
    if (kit::has_cr_line_endings(content.text)) {
        content.text = kit::normalize_line_endings(content.text);
    }
    return content;
}

} // namespace gatehouse::shellgate::team
