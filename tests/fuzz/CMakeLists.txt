# Only the sanitize preset can link libFuzzer. Other builds compile these for the warnings.
add_library(fuzz_targets OBJECT entry.cpp stored_data.cpp targets.cpp)
target_include_directories(fuzz_targets PRIVATE .. ${PROJECT_SOURCE_DIR}/plugins
    ${PROJECT_SOURCE_DIR}/plugins/command-rules)
target_compile_definitions(fuzz_targets PRIVATE GATEHOUSE_RULES_DIR="${PROJECT_SOURCE_DIR}/rules"
    SAMPLE_PLUGIN="$<TARGET_FILE:crashing>")
add_dependencies(fuzz_targets crashing)
target_compile_options(fuzz_targets PRIVATE -O0)
target_link_libraries(fuzz_targets PUBLIC host_hold host_plan_builder)

if(GATEHOUSE_SANITIZE)
    # The plugins export no parser, so the fuzzer compiles their sources.
    set(plugins ${PROJECT_SOURCE_DIR}/plugins)
    add_executable(fuzz ${plugins}/guardrails/file_globs.cpp ${plugins}/guardrails/rule_set.cpp
        ${plugins}/shellgate/databases/connection.cpp ${plugins}/shellgate/databases/sql.cpp
        ${plugins}/shellgate/databases/mongo_script.cpp ${plugins}/command-rules/hookify/parser.cpp
        ${plugins}/command-rules/rule_parser.cpp ${plugins}/command-rules/rule_reader.cpp
        ${plugins}/command-rules/trigger_pattern.cpp)
    target_include_directories(fuzz PRIVATE ${plugins}/shellgate ${plugins}/command-rules)
    target_compile_options(fuzz PRIVATE "SHELL:-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr")
    target_link_libraries(fuzz PRIVATE fuzz_targets)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=opendir)

    file(GLOB seed_files CONFIGURE_DEPENDS seeds/*.txt)
    foreach(seed_file IN LISTS seed_files)
        cmake_path(GET seed_file STEM target)
        # A short run that tries the same inputs each time.
        add_test(NAME fuzz/${target}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${target} -seed=1 -runs=2000 -max_total_time=5)
    endforeach()
endif()
