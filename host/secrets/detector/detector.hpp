// Finds secrets in arbitrary bytes, in linear time.
#pragma once

#include "secrets/detector/known_values.hpp"
#include "secrets/detector/table.hpp"

#include <gatehouse/sdk/secrets.hpp>

#include <span>

namespace gatehouse::secrets {

using sdk::Secret;
using sdk::SecretKind;

/// Which values in a secret's position, such as after `password=`, are secrets.
enum class ValuePolicy : std::uint8_t {
    /// Those that look random. For text that the agent reads, which a false positive corrupts.
    random,
    /// All but expansions and keywords.
    any_literal
};

class Detector {
public:
    /// Uses the result of `compile_table` in place, at any alignment, so `table` must outlive the
    /// detector. Throws std::out_of_range if it is truncated.
    explicit Detector(std::string_view table);

    /// Returns the secrets in `text`, sorted and disjoint. A name is a view of the table, of
    /// `known_values` or of a constant, never of `text`.
    std::vector<Secret> find_secrets(std::string_view text,
                                     std::span<const KnownValue> known_values = {},
                                     ValuePolicy policy = ValuePolicy::random) const;

private:
    DetectorTable m_table;
};

} // namespace gatehouse::secrets
