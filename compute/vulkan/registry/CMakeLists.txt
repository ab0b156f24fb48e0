add_executable(write-structure-table write_structure_table.cpp)
target_link_libraries(write-structure-table PRIVATE pugixml::pugixml)
set_target_properties(write-structure-table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
