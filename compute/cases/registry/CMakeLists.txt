find_package(pugixml REQUIRED)

add_executable(write-enabler-table write_enabler_table.cpp)
target_link_libraries(write-enabler-table PRIVATE pugixml::pugixml ${SPIRV_TOOLS})
set_target_properties(write-enabler-table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
