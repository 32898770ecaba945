// A write to a file that has several hard links replaces the content under each of its names.
#pragma once

#include <gatehouse/sdk/effects.hpp>

#include <set>

namespace gatehouse::fs {

/// Repeats each of `effects` that overwrites a file in place for the file's other names, which are
/// searched for near the file, then in `project` and `home`. Returns the overwritten paths that
/// have a name which was not found.
std::set<std::string> add_hard_link_effects(std::vector<sdk::FileEffect>& effects,
                                            std::string_view project, std::string_view home);

} // namespace gatehouse::fs
