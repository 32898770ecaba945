add_library(gatehouse_sdk INTERFACE)
add_library(gatehouse::sdk ALIAS gatehouse_sdk)
set_target_properties(gatehouse_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(gatehouse_sdk INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(gatehouse_sdk INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)

include(cmake/gatehouse-plugin.cmake)
add_subdirectory(kit)
target_compile_features(gatehouse_kit INTERFACE $<INSTALL_INTERFACE:cxx_std_23>)

# The packages carry the SDK's version, which is what a plugin depends on.
file(STRINGS include/gatehouse/plugin.h sdk_version REGEX "^#define GH_SDK_M")
string(REGEX MATCHALL "[0-9]+" sdk_version "${sdk_version}")
list(JOIN sdk_version . sdk_version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/gatehouse/plugin.h)

set(package_dir lib/cmake/gatehouse)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(gatehouse-config-version.cmake
    VERSION ${sdk_version} COMPATIBILITY SameMajorVersion)
if(APPLE)
    set(plugin_link_flags "-bundle -Wl,-exported_symbol,_gatehouse_plugin")
else()
    set(plugin_link_flags
        "-shared -Wl,-z,defs -Wl,--version-script=\${prefix}/${package_dir}/plugin.map")
endif()
configure_file(cmake/gatehouse.pc.in gatehouse.pc @ONLY)

install(TARGETS gatehouse_sdk gatehouse_kit EXPORT gatehouse-targets
    ARCHIVE DESTINATION ${GATEHOUSE_PRIVATE_DIR} INCLUDES DESTINATION include)
install(EXPORT gatehouse-targets NAMESPACE gatehouse:: DESTINATION ${package_dir})
install(FILES cmake/gatehouse-config.cmake cmake/gatehouse-plugin.cmake cmake/plugin.map
    ${CMAKE_CURRENT_BINARY_DIR}/gatehouse-config-version.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gatehouse.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/ kit/include/ DESTINATION include)
install(DIRECTORY examples template DESTINATION ${GATEHOUSE_DATA_DIR} PATTERN .clang-tidy EXCLUDE)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${GATEHOUSE_DATA_DIR})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/template
    ${PROJECT_BINARY_DIR}/${GATEHOUSE_DATA_DIR}/template SYMBOLIC)
