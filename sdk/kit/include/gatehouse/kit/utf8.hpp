#pragma once

#include <string>

namespace gatehouse::kit {

inline void append_utf8(std::string& bytes, char32_t code_point) {
    if (code_point < 0x80) {
        bytes += static_cast<char>(code_point);
        return;
    }
    unsigned continuation_count =
        1U + (code_point >= 0x800 ? 1U : 0U) + (code_point >= 0x10000 ? 1U : 0U);
    bytes +=
        static_cast<char>(0xff80U >> continuation_count | code_point >> (6 * continuation_count));
    while (continuation_count-- > 0) {
        bytes += static_cast<char>(0x80U | (code_point >> (6 * continuation_count) & 0x3fU));
    }
}

} // namespace gatehouse::kit
