add_library(test_support STATIC generated_secrets.cpp json.cpp main.cpp scenario_runner.cpp sandbox.cpp)
target_include_directories(test_support PUBLIC ..)
target_compile_definitions(test_support PUBLIC
    GATEHOUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GATEHOUSE_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC Catch2::Catch2 gatehouse::kit PRIVATE rapidjson)
# Tests spend their time in the programs that they start, so build them for a quick build.
target_compile_options(test_support PUBLIC -O0)
target_precompile_headers(test_support PRIVATE ${GATEHOUSE_COMMON_HEADERS} <catch2/catch.hpp>)
set_source_files_properties(main.cpp scenario_runner.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
