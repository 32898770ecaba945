#pragma once

#include <gatehouse/sdk/abi.hpp>

namespace gatehouse::sdk {

/// gatehouse's directories on this machine. plugin.h documents each.
struct Places {
    std::string_view home, config, state, cache, prefix, rules;
    /// Empty before SDK 1.2.
    std::string_view managed{};

    static Places from(const gh_places& raw) {
        return {.home = abi::view(raw.home),
                .config = abi::view(raw.config),
                .state = abi::view(raw.state),
                .cache = abi::view(raw.cache),
                .prefix = abi::view(raw.prefix),
                .rules = abi::view(raw.rules),
                .managed = raw.size > offsetof(gh_places, managed) ? abi::view(raw.managed) : ""};
    }
};

} // namespace gatehouse::sdk
