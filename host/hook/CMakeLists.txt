# Links what the hook loads so that an everyday event touches few of its pages. Any further
# arguments are linker scripts in this directory.
function(gatehouse_lay_out target)
    if(APPLE)
        return()
    endif()
    target_link_options(${target} PRIVATE LINKER:-z,noseparate-code)
    foreach(script hot-functions.ld ${ARGN})
        set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${script})
        target_link_options(${target} PRIVATE -T${path})
        set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${path})
    endforeach()
endfunction()

add_executable(gatehouse main.cpp)
target_link_libraries(gatehouse PRIVATE host_hook)
target_precompile_headers(gatehouse REUSE_FROM host_platform)
# Every event pays for each relocation, mapping and page that starting the program takes.
target_link_options(gatehouse PRIVATE $<$<PLATFORM_ID:Linux>:-no-pie>)
gatehouse_lay_out(gatehouse engines-apart.ld)
gatehouse_install_program(gatehouse bin)
