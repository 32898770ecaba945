# What the host and several plugins have in common. Third parties may link it too.
add_library(gatehouse_kit STATIC)
add_library(gatehouse::kit ALIAS gatehouse_kit)
gatehouse_list_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
gatehouse_add_sources(gatehouse_kit ${sources})
gatehouse_check_includes(gatehouse_kit "${sources}" "")
set_target_properties(gatehouse_kit PROPERTIES EXPORT_NAME kit POSITION_INDEPENDENT_CODE ON)
target_include_directories(gatehouse_kit
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE .)
target_link_libraries(gatehouse_kit
    PUBLIC gatehouse::sdk
    PRIVATE $<BUILD_LOCAL_INTERFACE:rapidjson>)
target_precompile_headers(gatehouse_kit PRIVATE ${GATEHOUSE_COMMON_HEADERS})
