#pragma once

#include "support/yaml_abi.hpp"

#include <gatehouse/kit/error.hpp>

namespace gatehouse::analysis {

/// Loads yaml.so from the installation and returns its parser.
kit::Result<decltype(&gatehouse_parse_yaml)> load_yaml_parser();

} // namespace gatehouse::analysis
