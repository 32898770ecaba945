# The modules, lowest first. Each may include only the modules that it uses, and what those use.
gatehouse_add_module(platform)
gatehouse_add_module(support USES platform LIBRARIES Boost::headers rapidjson xxhash)
gatehouse_add_module(match/runtime USES support LIBRARIES hyperscan_runtime pcre2)
gatehouse_add_module(match/compile USES match/runtime LIBRARIES hyperscan unistring)
gatehouse_add_module(shell USES support)
gatehouse_add_module(event USES support)
gatehouse_add_module(config USES support LIBRARIES nettle yaml)
gatehouse_add_module(snapshot DIRECTORIES snapshot/store snapshot/capture snapshot/checkpoint USES support)
gatehouse_add_module(snapshot/restore USES snapshot)
gatehouse_add_module(clients USES event)
gatehouse_add_module(plan/reader USES match/runtime)
gatehouse_add_module(engine USES plan/reader shell event)
gatehouse_add_module(plan/builder USES engine config clients match/compile)
gatehouse_add_module(hold USES engine snapshot LIBRARIES unistring)
gatehouse_add_module(hook USES hold clients)
gatehouse_add_module(cli USES hold plan/builder snapshot/restore LIBRARIES Boost::program_options)

target_compile_definitions(host_engine PRIVATE BOOST_DLL_USE_STD_FS)

add_subdirectory(cli)
add_subdirectory(config)
add_subdirectory(hook)
add_subdirectory(support/toml)

# The YAML parser for checks. Linking it into the hook would add start-up work to every event.
add_library(yaml_module MODULE config/import/yaml.cpp config/import/yaml_abi.cpp)
target_link_libraries(yaml_module PRIVATE gatehouse::kit yaml)
target_include_directories(yaml_module PRIVATE .)
target_link_options(yaml_module PRIVATE LINKER:--exclude-libs,ALL,--no-undefined,-Bsymbolic)
set_target_properties(yaml_module PROPERTIES PREFIX "" OUTPUT_NAME yaml UNITY_BUILD ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GATEHOUSE_PRIVATE_DIR})
add_dependencies(product yaml_module)
install(TARGETS yaml_module LIBRARY DESTINATION ${GATEHOUSE_PRIVATE_DIR})
