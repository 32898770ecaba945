// The one error type of the host, the kit and the bundled plugins.
#pragma once

#include <gatehouse/kit/text.hpp>

#include <cstdint>
#include <expected>
#include <string>
#include <system_error>

namespace gatehouse::kit {

struct Error {
    /// For callers that handle one cause differently from another.
    std::error_code code;
    /// For the user: lowercase, without a final period. A function that takes one path reports only
    /// the cause, and its caller adds the path with `wrap_error`.
    std::string message;
    /// The 1-based line of a syntax error in the parsed text, or 0.
    std::uint32_t line = 0;

    bool operator==(const Error&) const = default;
};

template <class T = void> using Result = std::expected<T, Error>;

/// Returns an error with `code`, whose message is the concatenation of `parts`.
template <class... Parts> std::unexpected<Error> make_error(std::errc code, const Parts&... parts) {
    return std::unexpected(Error{.code = std::make_error_code(code), .message = concat(parts...)});
}

/// As `make_error`, for an error at `line` of a parsed text.
template <class... Parts>
std::unexpected<Error> make_parse_error(std::errc code, std::uint32_t line, const Parts&... parts) {
    return std::unexpected(
        Error{.code = std::make_error_code(code), .message = concat(parts...), .line = line});
}

/// Returns `error` with the concatenation of `context` and a colon before its message.
template <class... Parts>
std::unexpected<Error> wrap_error(const Error& error, const Parts&... context) {
    return std::unexpected(Error{.code = error.code,
                                 .message = concat(context..., ": ", error.message),
                                 .line = error.line});
}

/// Returns a function for `transform_error` that wraps an error with `context`.
inline auto make_error_wrapper(std::string context) {
    return [prefix = std::move(context)](const Error& error) {
        return wrap_error(error, prefix).error();
    };
}

/// Returns an error with the code and the message of the current errno.
std::unexpected<Error> make_errno_error();

} // namespace gatehouse::kit
