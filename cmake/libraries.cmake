# Debian's libraries, all linked statically: each shared one would cost every event its loading.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS program_options)

function(gatehouse_find_static target library header)
    set(names lib${library}.a)
    if(APPLE)
        list(APPEND names ${library}) # Homebrew has some of them only as dynamic libraries.
    endif()
    find_library(${target}_LIBRARY NAMES ${names} REQUIRED)
    find_path(${target}_INCLUDE_DIR ${header} REQUIRED)
    add_library(${target} UNKNOWN IMPORTED)
    set_target_properties(${target} PROPERTIES
        IMPORTED_LOCATION ${${target}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE_DIR})
endfunction()

gatehouse_find_static(hyperscan hs hs/hs.h)
gatehouse_find_static(hyperscan_runtime hs_runtime hs/hs_runtime.h)
gatehouse_find_static(nettle nettle nettle/sha2.h)
gatehouse_find_static(pcre2 pcre2-8 pcre2.h)
gatehouse_find_static(unistring unistring uniname.h)
gatehouse_find_static(xxhash xxhash xxhash.h)
gatehouse_find_static(yaml yaml-cpp yaml-cpp/yaml.h)
target_compile_definitions(pcre2 INTERFACE PCRE2_CODE_UNIT_WIDTH=8)

find_path(rapidjson_INCLUDE_DIR rapidjson/reader.h REQUIRED)
add_library(rapidjson INTERFACE IMPORTED)
target_include_directories(rapidjson INTERFACE ${rapidjson_INCLUDE_DIR})
# RapidJSON 1.1.0 has a mistake in a template that nothing instantiates.
target_compile_options(rapidjson INTERFACE -Wno-template-body)
