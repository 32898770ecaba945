#pragma once

#include <gatehouse/sdk/script.hpp>

#include <string>

namespace gatehouse::analysis {

struct CodeRead {
    /// As the code spells it, so it may be relative.
    std::string path;
    /// The code prints the whole text, and not only something computed from it.
    bool is_printed = false;
};

/// Returns the files with a known path that the inline Python or JavaScript of `command` reads.
std::vector<CodeRead> list_code_reads(const sdk::Command& command);

} // namespace gatehouse::analysis
