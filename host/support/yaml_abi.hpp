#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/plugin.h>

/// The SDK's `parse_yaml`. The result and `error->cause` are stored in `arena`. The hook does not
/// link yaml-cpp, and loads this function from yaml.so when a check first calls it.
extern "C" [[gnu::visibility("default")]] const gh_value*
gatehouse_parse_yaml(gh_str text, gatehouse::kit::Arena* arena, gh_parse_error* error);
