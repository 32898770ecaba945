// The options of common programs: their aliases, and whether they take a value.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gatehouse::shellgate::policy {

enum class Arity : std::uint8_t { unknown, no_value, attached_value, required_value };

struct OptionDefinition {
    /// The canonical name, shared by all aliases of the option.
    std::string_view name;
    Arity arity = Arity::unknown;
};

/// The options of one program, or of one subcommand.
class OptionTable {
public:
    OptionTable() = default;
    /// `command` is a program's name, or that and a subcommand. An unlisted one has no options.
    explicit OptionTable(std::string_view command);

    /// `trait` is one of the `+` words that option_table.cpp describes.
    bool has_trait(std::string_view trait) const { return m_entries.contains(trait); }
    /// `alias` has no dashes. With `allows_prefix`, it may abbreviate a long option.
    std::optional<OptionDefinition> find_option(std::string_view alias, bool allows_prefix) const;

private:
    std::string_view m_entries;
};

} // namespace gatehouse::shellgate::policy
