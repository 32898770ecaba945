#pragma once

#include <cstdint>
#include <string_view>

namespace gatehouse::plan {

/// One entry of rules/read-only.yaml, which documents the fields. Lists are separated by spaces,
/// except for `subcommands`, which is separated by commas.
struct ReadOnlyRule {
    std::string_view tools{};
    std::string_view programs{};
    std::string_view global_options{};
    std::string_view subcommands{};
    std::string_view denied_options{};
    std::string_view denied_text{};
    /// If false, any option that is not denied is accepted, and the other fields are unused.
    bool has_option_list = false;
    std::string_view options{};
    std::uint32_t max_operand_count = UINT32_MAX;
    std::string_view first_operand_pattern{};
};

} // namespace gatehouse::plan
