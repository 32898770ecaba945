#include <gatehouse/kit/process.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/toml.hpp>

namespace gatehouse::kit {

Result<std::string> convert_toml_to_json(std::string_view text, std::string_view prefix) {
    constexpr std::chrono::seconds k_timeout{10};
    auto result =
        run_process({.arguments = {concat(prefix, "/lib/gatehouse/toml-to-json")}, .input = text},
                    make_deadline(k_timeout));
    if (!result) {
        return std::unexpected(std::move(result.error()));
    }
    if (result->status != 0) {
        return make_error(std::errc::io_error,
                          result->error_output.empty()
                              ? concat("toml-to-json exited with status ", result->status)
                              : result->error_output);
    }
    return std::move(result->output);
}

} // namespace gatehouse::kit
