// Parses a shared library without loading it, because loading would execute its code.
#pragma once

#include <gatehouse/kit/files.hpp>

#include <cstdint>

namespace gatehouse::platform {

/// The one symbol that a plugin exports.
inline constexpr const char* k_entry = "gatehouse_plugin";
inline constexpr std::size_t k_max_library_size = 64 * kit::k_mebibyte;

struct SdkVersion {
    std::uint32_t major = 0;
    std::uint32_t minor = 0;
};

/// The string views point into the library's bytes.
struct SharedLibrary {
    /// Every library that the dynamic loader would load with this one.
    std::vector<std::string_view> needed_libraries;
    /// The run-time search paths (rpaths) that are embedded in the library.
    std::vector<std::string_view> search_paths;
    std::vector<std::string_view> exported_symbols;
    /// The SDK version that the plugin requires, if its entry symbol is a constant.
    std::optional<SdkVersion> sdk_version;

    /// Fails unless `bytes` is a complete shared library for this architecture.
    static kit::Result<SharedLibrary> parse_library(std::string_view bytes);

    /// Returns a message, with a fix, for each way to load code outside the library's digest.
    std::vector<std::string> find_external_dependencies() const;
};

/// Returns true if `name`, from `needed_libraries`, is the C or C++ runtime.
bool is_system_library(std::string_view name);

} // namespace gatehouse::platform
