#pragma once

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {

struct CodeBlock {
    std::string language;
    std::string text{};
};

/// Returns the fenced code blocks of the Markdown file at `path`, for testing documented examples.
inline std::vector<CodeBlock> read_code_blocks(std::string_view path) {
    constexpr std::string_view k_fence = "```";
    const std::string markdown = kit::read_file(path).value();
    std::vector<CodeBlock> blocks;
    bool is_in_block = false;
    for (const std::string_view line : kit::split_lines(markdown)) {
        if (line.starts_with(k_fence)) {
            if (is_in_block = !is_in_block; is_in_block) {
                blocks.push_back({std::string(line.substr(k_fence.size()))});
            }
        } else if (is_in_block) {
            blocks.back().text += kit::concat(line, '\n');
        }
    }
    return blocks;
}

} // namespace gatehouse::test
