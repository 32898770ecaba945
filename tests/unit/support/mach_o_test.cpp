// Parses libraries that LLVM links for macOS.
#include "platform/mach_o.hpp"
#include "support/sandbox.hpp"

#include <gatehouse/kit/text.hpp>

#include <catch2/catch.hpp>

namespace gatehouse::platform {
namespace {

constexpr std::uint32_t k_arm64 = 0x0100'000c;
using NameList = std::vector<std::string_view>;

std::string link_mach_o_plugin(const test::Sandbox& sandbox) {
    sandbox.run_script(R"sh(
        link() { clang-22 --target=arm64-apple-macos14 -fuse-ld=lld -nostdlib "$@"; }
        echo 'int helper(void) { return 1; }' > helper.c
        link -dynamiclib -install_name @rpath/libhelper.dylib helper.c -o libhelper.dylib
        cat > plugin.c <<'END'
int helper(void);
__attribute__((visibility("hidden"))) int hidden(void) { return helper(); }
int extra(void) { return hidden(); }
const unsigned gatehouse_plugin[] = {40, 1, 7, 0};
END
        link -bundle plugin.c libhelper.dylib -Wl,-rpath,/opt/lib -o plugin.so)sh");
    return sandbox.read_file("plugin.so");
}

TEST_CASE("a Mach-O plugin's exports, dependencies and SDK version are read") {
    const test::Sandbox sandbox;
    const std::string bytes = link_mach_o_plugin(sandbox);
    auto library = parse_mach_o(bytes, k_arm64);
    REQUIRE(library);
    std::ranges::sort(library->exported_symbols);
    CHECK(library->exported_symbols == NameList{"extra", "gatehouse_plugin"});
    CHECK(library->needed_libraries == NameList{"@rpath/libhelper.dylib"});
    CHECK(library->search_paths == NameList{"/opt/lib"});
    CHECK(library->sdk_version.value_or(SdkVersion{}).minor == 7);
    CHECK_THAT(parse_mach_o(bytes, k_arm64 + 1).error().message, Catch::Contains("architecture"));

    for (std::size_t size = 0; size < bytes.size(); size += 97) {
        REQUIRE_FALSE(parse_mach_o(bytes.substr(0, size), k_arm64));
    }
}

} // namespace
} // namespace gatehouse::platform
