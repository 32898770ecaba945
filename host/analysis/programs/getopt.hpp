// Predicts the output of util-linux's `getopt`, with which scripts parse their options.
#pragma once

#include <gatehouse/sdk/script.hpp>

#include <optional>
#include <string>

namespace gatehouse::analysis {

/// Returns nullopt if one of `arguments` is unknown, or if `getopt` would report an error.
std::optional<std::string> predict_getopt_output(std::span<const sdk::Word> arguments);

} // namespace gatehouse::analysis
