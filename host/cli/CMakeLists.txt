add_executable(gatehouse-tool main.cpp)
target_compile_definitions(gatehouse-tool PRIVATE GATEHOUSE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gatehouse-tool PRIVATE host_cli)
# Relocating a position-independent program would dirty 25 pages at each start.
target_link_options(gatehouse-tool PRIVATE $<$<PLATFORM_ID:Linux>:-no-pie>)
target_precompile_headers(gatehouse-tool REUSE_FROM host_platform)
gatehouse_install_program(gatehouse-tool ${GATEHOUSE_PRIVATE_DIR})

add_subdirectory(completions)
add_subdirectory(install)
