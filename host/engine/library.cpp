#include "engine/library.hpp"

#include "engine/abi.hpp"
#include "platform/shared_library.hpp"

#include <gatehouse/kit/text.hpp>

#include <boost/dll/shared_library.hpp>

namespace gatehouse::engine {
namespace {

kit::Result<gh_plugin> validate_plugin(const gh_plugin& plugin) {
    if (plugin.sdk_major != GH_SDK_MAJOR || plugin.sdk_minor > GH_SDK_MINOR) {
        return kit::make_error(std::errc::executable_format_error, "the plugin needs SDK ",
                               plugin.sdk_major, '.', plugin.sdk_minor,
                               ", and this gatehouse has SDK ", GH_SDK_MAJOR, '.', GH_SDK_MINOR);
    }
    if (plugin.declare == nullptr || plugin.check == nullptr) {
        return kit::make_error(std::errc::executable_format_error, "the symbol ", platform::k_entry,
                               " lacks its size, declare or check");
    }
    return plugin;
}

} // namespace

kit::Result<gh_plugin> load_plugin(std::string_view path) try {
    // Never closed: unloading would take time and run plugin code, with no benefit.
    const auto* library = new boost::dll::shared_library(path, boost::dll::load_mode::rtld_now);
    if (!library->has(platform::k_entry)) {
        return kit::make_error(std::errc::executable_format_error, "the library does not export ",
                               platform::k_entry);
    }
    return validate_plugin(copy_sized_struct(&library->get<const gh_plugin>(platform::k_entry)));
} catch (const std::system_error& error) {
    // Boost embeds the dlerror text in the middle of its message.
    constexpr std::string_view k_dlerror_prefix = "(dlerror system message: ";
    std::string_view cause = error.what();
    if (const std::size_t start = cause.find(k_dlerror_prefix); start != std::string_view::npos) {
        cause = cause.substr(0, cause.rfind(')')).substr(start + k_dlerror_prefix.size());
    }
    return kit::make_error(std::errc::executable_format_error, "cannot load the library: ", cause);
}

} // namespace gatehouse::engine
