# gatehouse_add_plugin(NAME SOURCE...) builds NAME.so: one exported symbol, no undefined ones, and
# its own C++ runtime, so that it loads quickly and under any host.
function(gatehouse_add_plugin name)
    add_library(${name} MODULE ${ARGN})
    set_target_properties(${name} PROPERTIES
        PREFIX ""
        C_VISIBILITY_PRESET hidden
        CXX_VISIBILITY_PRESET hidden
        VISIBILITY_INLINES_HIDDEN ON
        CXX_SCAN_FOR_MODULES OFF
        SKIP_BUILD_RPATH ON)
    target_link_libraries(${name} PRIVATE gatehouse::sdk)
    target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
    if(APPLE)
        target_link_options(${name} PRIVATE LINKER:-exported_symbol,_gatehouse_plugin,-dead_strip)
        return()
    endif()
    target_link_options(${name} PRIVATE
        $<$<LINK_LANGUAGE:CXX>:-static-libstdc++ -static-libgcc>
        "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map"
        LINKER:-z,defs,--gc-sections,--as-needed,--strip-debug)
endfunction()
