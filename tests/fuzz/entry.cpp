// The libFuzzer entry point. The environment variable FUZZ_TARGET selects the target.
#include "fuzz/targets.hpp"

#include <gatehouse/kit/paths.hpp>

#include <dirent.h>

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): external names
extern "C" {

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto target =
        gatehouse::fuzz::find_target(gatehouse::kit::get_environment_variable("FUZZ_TARGET"));
    if (target == nullptr) {
        std::abort();
    }
    target({reinterpret_cast<const char*>(data), size});
    return 0;
}

DIR* __real_opendir(const char* path);

/// Restricts globs to the working directory, so that a failing input reproduces on every machine.
DIR* __wrap_opendir(const char* path) {
    using namespace gatehouse::kit;
    static const std::string k_root = resolve_path("/proc/self/cwd");
    return is_in_directory(resolve_path(make_absolute_path(k_root, path)), k_root)
               ? __real_opendir(path)
               : nullptr;
}
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
