cmake_minimum_required(VERSION 4.4)
project(gatehouse VERSION 0.2.0 DESCRIPTION "A fast guard for coding agents" LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)
option(GATEHOUSE_UNITY_BUILD "Compile each directory as one translation unit" ON)
option(GATEHOUSE_SANITIZE "Build with ASan, UBSan and the fuzzer; set by the sanitize preset" OFF)

include(cmake/platform.cmake)

if(GATEHOUSE_SANITIZE)
    include(cmake/sanitize/instrument.cmake)
elseif(APPLE)
    # Homebrew's C++ libraries are built against libc++, which GCC does not use.
    if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 20)
        message(FATAL_ERROR "On macOS gatehouse needs LLVM's Clang 20 or newer, but the compiler is "
            "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. ./bootstrap install sets it up.")
    endif()
elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "gatehouse needs GCC 16 or newer, but the compiler is "
        "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Set CC and CXX to choose another.")
endif()

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
    -ffunction-sections -fdata-sections)
if(APPLE)
    add_link_options(LINKER:-dead_strip)
else()
    # GCC 16's runtime is newer than the system's, and loading it would cost more than the hook.
    add_link_options($<$<LINK_LANGUAGE:CXX>:-static-libstdc++> -static-libgcc
        LINKER:--gc-sections,--as-needed $<$<CONFIG:Release>:LINKER:--strip-debug>)
endif()

# Parsing these would be half of the build's time, so the kit, the host and the tests each
# precompile them once.
set(GATEHOUSE_COMMON_HEADERS <algorithm> <array> <charconv> <chrono> <expected> <functional> <map>
    <memory> <memory_resource> <optional> <ranges> <set> <span> <string> <vector>)

# The programs find everything else from their own path, and the build tree has this shape too.
set(GATEHOUSE_PRIVATE_DIR lib/gatehouse)
set(GATEHOUSE_DATA_DIR share/gatehouse)

# The programs and the bundled plugins, without the tests.
add_custom_target(product)

include(cmake/libraries.cmake)
include(cmake/manifests.cmake)
include(cmake/modules.cmake)
add_subdirectory(sdk)
add_subdirectory(host)
add_subdirectory(plugins)
add_subdirectory(cmake/package)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${GATEHOUSE_DATA_DIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/rules ${PROJECT_BINARY_DIR}/${GATEHOUSE_DATA_DIR}/rules
    SYMBOLIC)
install(DIRECTORY rules DESTINATION ${GATEHOUSE_DATA_DIR})

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
