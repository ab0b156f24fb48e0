find_package(Vulkan REQUIRED)
find_package(pugixml REQUIRED)

add_subdirectory(registry)
add_custom_command(OUTPUT structure_table.cpp
                   COMMAND write-structure-table ${VULKAN_REGISTRY} structure_table.cpp
                   DEPENDS write-structure-table ${VULKAN_REGISTRY})

# A driver inherits the search path of the loader that opens it. A copy of the loader in a folder of its own keeps the
# libraries beside the original from shadowing a driver's.
set(loader ${PROJECT_BINARY_DIR}/lib/vkvet/libvulkan.so.1)
configure_file(${Vulkan_LIBRARY} ${loader} COPYONLY)

vkvet_library(vkvet_vulkan vkvet_kernels vkvet_protocol)
target_sources(vkvet_vulkan PRIVATE structure_table.cpp)
target_link_libraries(vkvet_vulkan PRIVATE Vulkan::Headers ${loader})
