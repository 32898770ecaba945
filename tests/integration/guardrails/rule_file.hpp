#pragma once

#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::test {

/// Writes the project rule file `name`, with `extra_header_lines` appended to its front matter.
inline void add_rule(const Sandbox& sandbox, std::string_view name, std::string_view pattern,
                     std::string_view extra_header_lines = "") {
    sandbox.write_file(kit::concat(".gatehouse/rules/", name, ".md"),
                       kit::concat("---\npattern: ", pattern, '\n', extra_header_lines,
                                   "\n---\nAbout ", name, ".\n"));
}

inline void write_guardrails_config(const Sandbox& sandbox, std::string_view options) {
    sandbox.write_file(".gatehouse/config.json",
                       kit::concat(R"({"plugins": {"guardrails": )", options, "}}"));
}

} // namespace gatehouse::test
