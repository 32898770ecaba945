# `./bootstrap test` installs the agents.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME agents COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_agents.py)
add_test(NAME agents-more COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_more_agents.py)
set_property(TEST agents agents-more PROPERTY ENVIRONMENT
    GATEHOUSE_BUILD_DIR=${PROJECT_BINARY_DIR} GATEHOUSE_AGENTS_DIR=${PROJECT_SOURCE_DIR}/build/agents)
