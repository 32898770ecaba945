// The header-only C++ layer over plugin.h. A plugin is a struct and one macro:
//
//     struct NoDemo {
//         static constexpr const char* summary = "Refuses the demo command";
//         static void declare(Declare& plan);
//         static void check(Call& call);
//     };
//     GATEHOUSE_PLUGIN(NoDemo);
//
// It may also have `static constexpr std::uint32_t flags`, a mask of GH_PLUGIN_*.
#pragma once

#include <gatehouse/sdk/call.hpp>
#include <gatehouse/sdk/code.hpp>
#include <gatehouse/sdk/effects.hpp>
#include <gatehouse/sdk/reads.hpp>
#include <gatehouse/sdk/secrets.hpp>

#include <concepts>
#include <exception>

namespace gatehouse::sdk {

template <class T>
concept Plugin = requires(Declare& plan, Call& call) {
    { T::summary } -> std::convertible_to<const char*>;
    T::declare(plan);
    T::check(call);
};

namespace abi {

/// Runs one phase, so that no exception reaches the host.
template <class Phase, class Host, class Body> void enter(Host* host, Body body) noexcept {
    try {
        Phase phase(*host);
        body(phase);
    } catch (const std::exception& error) {
        host->fail(host, str(error.what()));
    } catch (...) {
        host->fail(host, str("it threw an exception"));
    }
}

template <Plugin T> consteval gh_plugin describe() noexcept {
    std::uint32_t flags = 0;
    if constexpr (requires { T::flags; }) {
        flags = T::flags;
    }
    return {.size = sizeof(gh_plugin),
            .sdk_major = GH_SDK_MAJOR,
            .sdk_minor = GH_SDK_MINOR,
            .flags = flags,
            .summary = T::summary,
            .declare = [](gh_declare* host) { enter<Declare>(host, T::declare); },
            .check = [](gh_call* host) { enter<Call>(host, T::check); }};
}

} // namespace abi
} // namespace gatehouse::sdk

/// Exports `Type` as this library's plugin. Use it once, outside any namespace.
#define GATEHOUSE_PLUGIN(Type)                                                                     \
    extern "C" constinit const gh_plugin gatehouse_plugin = ::gatehouse::sdk::abi::describe<Type>()
