find_package(Vulkan REQUIRED)

vkvet_tests(cases vkvet_probe)
add_dependencies(cases_test vkvet vkvet-worker vkvet_lookup VkLayer_vkvet_fault)
target_compile_definitions(
  cases_test PRIVATE GLSLC="${GLSLC}" CMAKE_COMMAND="${CMAKE_COMMAND}" VULKAN_INCLUDE="${Vulkan_INCLUDE_DIR}"
                     C_COMPILER="${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}")

# Only so that the lint knows how to compile it.
add_library(own_kernels_example OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/own_kernels/own_kernels.c)
target_link_libraries(own_kernels_example PRIVATE vkvet::lookup Vulkan::Headers)
