#pragma once

#include <gatehouse/kit/files.hpp>

namespace gatehouse::plugin_dev {

/// Writes a plugin project from the installed template to the new directory `name`.
kit::Result<> write_plugin_project(std::string_view name);

} // namespace gatehouse::plugin_dev
