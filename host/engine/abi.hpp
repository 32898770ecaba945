// Host-side helpers for the conventions of the C ABI.
#pragma once

#include <algorithm>
#include <cstring>

namespace gatehouse::engine {

/// Copies `source`, whose first field is its size, into the host's version of the struct. Fields
/// that an older plugin lacks are zero.
template <class Sized> Sized copy_sized_struct(const Sized* source) {
    Sized result{};
    if (source != nullptr) {
        std::memcpy(&result, source, std::min<std::size_t>(source->size, sizeof result));
    }
    return result;
}

template <auto Method> struct MethodCallback;

/// `MethodCallback<&Host::method>::invoke_method` is the C function that calls `method`. `Host`
/// must derive from the C struct.
template <class Host, class Result, class... Arguments, Result (Host::*Method)(Arguments...)>
struct MethodCallback<Method> {
    template <class Raw> static Result invoke_method(Raw* host, Arguments... arguments) noexcept {
        return (static_cast<Host*>(host)->*Method)(arguments...);
    }
};

} // namespace gatehouse::engine
