# The plugins that test-sdk loads.
target_sources(test-sdk PRIVATE fixtures/layout.c)
set_source_files_properties(fixtures/layout.c TARGET_DIRECTORY test-sdk
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_compile_definitions(test-sdk PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}"
    CMAKE="${CMAKE_COMMAND}"
    OWN_CC="${CMAKE_C_COMPILER}" OWN_CXX="${CMAKE_CXX_COMPILER}")

function(add_fixture name source)
    gatehouse_add_plugin(${name} ${source})
    target_compile_definitions(${name} PRIVATE ${ARGN})
    add_dependencies(test-sdk ${name})
endfunction()

add_fixture(faulty fixtures/bad_plugin.c)
add_fixture(second-edition fixtures/bad_plugin.c EDITION=second)
add_fixture(too-new fixtures/bad_plugin.c MINOR=99)
add_fixture(other-major fixtures/bad_plugin.c MAJOR=2 MINOR=0)
add_fixture(too-short fixtures/bad_plugin.c SIZE=16)
add_fixture(no-entry fixtures/bad_plugin.c ENTRY=another_name)
add_fixture(crash-on-load fixtures/bad_plugin.c CRASH_ON_LOAD)
add_fixture(bad-pattern fixtures/bad_plugin.c BAD_PATTERN)
add_fixture(effects fixtures/effects_plugin.c)
add_fixture(output fixtures/output_plugin.c)
add_fixture(throwing fixtures/throwing_plugin.cpp)

add_fixture(with-rpath fixtures/bad_plugin.c)
target_link_options(with-rpath PRIVATE LINKER:-rpath,/opt/elsewhere)
add_library(helper-library SHARED fixtures/layout.c)
target_link_libraries(helper-library PRIVATE gatehouse::sdk)
add_fixture(with-library fixtures/bad_plugin.c)
target_link_libraries(with-library PRIVATE -Wl,--no-as-needed helper-library)

add_fixture(frozen-1.0 frozen/1.0/sample.c)
target_include_directories(frozen-1.0 BEFORE PRIVATE frozen/1.0)
add_fixture(frozen-1.1 frozen/1.1/sample.c)
target_include_directories(frozen-1.1 BEFORE PRIVATE frozen/1.1)
add_fixture(frozen-1.2 frozen/1.2/sample.c)
target_include_directories(frozen-1.2 BEFORE PRIVATE frozen/1.2)

# The tests build the examples against an install. This only shows them to clang-tidy and editors.
file(GLOB examples ${PROJECT_SOURCE_DIR}/sdk/examples/*/*.c ${PROJECT_SOURCE_DIR}/sdk/examples/*/*.cpp)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(examples PRIVATE gatehouse::sdk)
