find_package(Catch2 2.13 CONFIG REQUIRED)
include(Catch)

# gatehouse_add_tests(DIRECTORY [WITH_LATEST_GIT] [LIBRARIES library...])
#
# Builds the sources in DIRECTORY, such as unit/shell, as the Catch2 program test-unit-shell, and
# registers each of its cases with CTest. The prefix integration/ is left out of the program's name.
# WITH_LATEST_GIT registers each case again, with the git of `./bootstrap test` first on PATH.
function(gatehouse_add_tests directory)
    cmake_parse_arguments(PARSE_ARGV 1 tests WITH_LATEST_GIT "" LIBRARIES)
    string(REPLACE integration/ "" area ${directory})
    string(REPLACE / - area ${area})
    set(target test-${area})
    add_executable(${target})
    gatehouse_list_sources(sources ${directory})
    list(FILTER sources EXCLUDE REGEX /fixtures/)
    gatehouse_add_sources(${target} ${sources})
    target_link_libraries(${target} PRIVATE test_support ${tests_LIBRARIES})
    target_precompile_headers(${target} REUSE_FROM test_support)
    add_dependencies(${target} product)
    catch_discover_tests(${target} TEST_PREFIX ${area}/ EXTRA_ARGS --warn NoTests
        PROPERTIES SKIP_REGULAR_EXPRESSION TEST.SKIPPED:)
    if(tests_WITH_LATEST_GIT AND EXISTS ${PROJECT_SOURCE_DIR}/build/latest-git/bin/git)
        # Two discoveries of one program must differ in TEST_SPEC or EXTRA_ARGS.
        catch_discover_tests(${target} TEST_SPEC * TEST_PREFIX latest-git/${area}/
            EXTRA_ARGS --warn NoTests PROPERTIES ENVIRONMENT_MODIFICATION
            PATH=path_list_prepend:${PROJECT_SOURCE_DIR}/build/latest-git/bin)
    endif()
endfunction()

# Only the product is instrumented. The tests link the sanitizers' runtime for its libraries.
if(GATEHOUSE_SANITIZE)
    add_compile_options(-fno-sanitize=all -g0)
endif()

add_subdirectory(support)

gatehouse_add_tests(unit/analysis LIBRARIES host_analysis)
gatehouse_add_tests(unit/kit)
gatehouse_add_tests(unit/match LIBRARIES host_match_compile)
gatehouse_add_tests(unit/secrets LIBRARIES host_plan_builder)
gatehouse_add_tests(unit/shell LIBRARIES host_analysis)
gatehouse_add_tests(unit/shellgate)
gatehouse_add_tests(unit/support LIBRARIES host_support)

gatehouse_add_tests(integration/chaining)
gatehouse_add_tests(integration/checkpoint WITH_LATEST_GIT)
gatehouse_add_tests(integration/cli)
gatehouse_add_tests(integration/clients)
gatehouse_add_tests(integration/command-rules LIBRARIES yaml)
gatehouse_add_tests(integration/config LIBRARIES host_config)
gatehouse_add_tests(integration/destructive-fs)
gatehouse_add_tests(integration/destructive-git WITH_LATEST_GIT)
gatehouse_add_tests(integration/engine LIBRARIES host_engine)
gatehouse_add_tests(integration/guardrails)
gatehouse_add_tests(integration/hold LIBRARIES host_hold)
gatehouse_add_tests(integration/hook LIBRARIES host_hook host_plan_builder)
gatehouse_add_tests(integration/launchers LIBRARIES host_support)
gatehouse_add_tests(integration/managed)
gatehouse_add_tests(integration/output)
gatehouse_add_tests(integration/plan)
gatehouse_add_tests(integration/sdk)
gatehouse_add_tests(integration/secret-detector)
gatehouse_add_tests(integration/secrets WITH_LATEST_GIT)
gatehouse_add_tests(integration/self-guard)
gatehouse_add_tests(integration/shellgate)
gatehouse_add_tests(integration/snapshot WITH_LATEST_GIT LIBRARIES host_snapshot_restore)

set_property(TARGET test-checkpoint test-snapshot APPEND PROPERTY COMPILE_DEFINITIONS
    GATEHOUSE_PLATFORM="${GATEHOUSE_PLATFORM}")

set(shellgate ${PROJECT_SOURCE_DIR}/plugins/shellgate)
target_sources(test-unit-shellgate PRIVATE
    ${shellgate}/databases/connection.cpp ${shellgate}/databases/sql.cpp)
target_include_directories(test-unit-shellgate PRIVATE ${shellgate})

gatehouse_add_plugin(crashing integration/engine/crashing.c)
add_dependencies(test-engine crashing)
target_compile_definitions(test-engine PRIVATE CRASHING_PLUGIN="$<TARGET_FILE:crashing>"
    CMAKE_PROGRAM="${CMAKE_COMMAND}"
    CHECK_INCLUDES_SCRIPT="${PROJECT_SOURCE_DIR}/cmake/check-includes.cmake")

add_subdirectory(agents)
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(integration/sdk)

add_dependencies(test-managed faulty second-edition)
target_compile_definitions(test-managed PRIVATE FIRST_PLUGIN="$<TARGET_FILE:faulty>"
    SECOND_PLUGIN="$<TARGET_FILE:second-edition>")
