#include "analysis/programs/yaml_loader.hpp"

#include "support/state/directories.hpp"

#include <dlfcn.h>

namespace gatehouse::analysis {

kit::Result<decltype(&gatehouse_parse_yaml)> load_yaml_parser() {
    const std::string path = state::get_directories().prefix + "/lib/gatehouse/yaml.so";
    void* library = dlopen(path.c_str(), RTLD_NOW);
    void* symbol = library == nullptr ? nullptr : dlsym(library, "gatehouse_parse_yaml");
    if (symbol == nullptr) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "cannot load the YAML parser: ", dlerror());
    }
    return reinterpret_cast<decltype(&gatehouse_parse_yaml)>(symbol);
}

} // namespace gatehouse::analysis
