# A separate program, so that neither the hook nor a plugin pays for loading toml++.
find_path(tomlplusplus_INCLUDE_DIR toml++/toml.h REQUIRED)
add_executable(toml-to-json main.cpp)
target_include_directories(toml-to-json SYSTEM PRIVATE ${tomlplusplus_INCLUDE_DIR})
gatehouse_install_program(toml-to-json ${GATEHOUSE_PRIVATE_DIR})
