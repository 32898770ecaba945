#include "platform/shared_library.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::platform {

std::vector<std::string> SharedLibrary::find_external_dependencies() const {
    std::vector<std::string> problems;
    for (const std::string_view name : needed_libraries) {
        if (!is_system_library(name)) {
            problems.push_back(
                kit::concat("the library needs ", name,
                            ", which is not a system library; link that statically"));
        }
    }
    for (const std::string_view path : search_paths) {
        problems.push_back(kit::concat("the library searches for dependencies in ", path,
                                       "; link it without -rpath"));
    }
    return problems;
}

} // namespace gatehouse::platform
