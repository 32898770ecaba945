include("${CMAKE_CURRENT_LIST_DIR}/gatehouse-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/gatehouse-plugin.cmake")

# gatehouse_test_plugin(NAME CASES) gives CTest two tests: that NAME.so is fit to be loaded, and
# that it judges the events in the JSON file CASES as that file expects.
function(gatehouse_test_plugin name cases)
    set(program "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin/gatehouse")
    cmake_path(ABSOLUTE_PATH cases)
    add_test(NAME ${name}-check COMMAND "${program}" plugin check $<TARGET_FILE:${name}>)
    add_test(NAME ${name}-cases COMMAND "${program}" plugin test $<TARGET_FILE:${name}> "${cases}")
endfunction()
