// Stores the checks that each third-party plugin last declared in the state directory. While the
// plugin's `declare` fails, the saved checks match the same calls and report a failure.
#pragma once

#include "plan/builder/declaration.hpp"

namespace gatehouse::plan {

/// Saves `checks`, keyed by `plugin_name` and by `config_file`, which supplies the options that the
/// patterns may depend on.
kit::Result<> save_checks(std::string_view plugin_name, std::string_view config_file,
                          std::span<const DeclaredCheck> checks);

/// Returns the checks saved for the first of `config_files` that has a record, without their data
/// and private patterns.
kit::Result<std::vector<DeclaredCheck>>
read_saved_checks(std::string_view plugin_name, std::span<const std::string> config_files);

} // namespace gatehouse::plan
